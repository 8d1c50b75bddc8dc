"""What a message says to the person who reads it, and what it leaves out.

The messages that matter most are pinned whole here, and the status sentences in goals/test_status.py.
Other tests check a message's facts, so that a rewording breaks few of them.
"""

from datetime import timedelta

import pytest

from bot.lib import phrases
from tests.agent.kit import newsletter
from tests.decisions.kit import carded
from tests.goals.kit import DAY, ON_PACE, TOO_SLOW, at, fail_twice, job, measured, posts, steady, until
from tests.world import BEN

ALARM_BUTTONS = ["I’m on it", "Snooze a day", "Snooze a week", "Pause the goal"]
TRACEBACK = 'Traceback (most recent call last):\n  File "job.py", line 3, in <module>\n    main()\n'


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (f"{TRACEBACK}HTTPError: 401", "HTTPError: 401"),
        (f"exit 1: {TRACEBACK}HTTPError: 401".replace("\n", "\r\n"), "exit 1: HTTPError: 401"),
        (
            f"{TRACEBACK}KeyError: 'a'\n\nDuring handling of the above exception:\n\n{TRACEBACK}Oops",
            "KeyError: 'a' Oops",
        ),
        ("Error: no login\n    at main (/srv/job.js:3:9)\n    at run (node:internal:1:1)", "Error: no login"),
        ("Not valid:\n  - the title is missing", "Not valid: - the title is missing"),
        ("  at capacity", "at capacity"),
    ],
)
def test_an_error_is_told_without_its_stack_trace(error, cause):
    assert phrases.cause(error, 200) == cause


async def test_an_alarm_gives_the_cause_of_a_crash_and_not_its_stack_trace(world):
    await fail_twice(await job(world), error=f"{TRACEBACK}HTTPError: 401")
    assert "failed 2 times in a row: HTTPError: 401\n" in world.news()[0].shown


async def test_a_daily_message_says_once_that_readings_stopped_and_takes_the_next(world):
    await measured(world, [3, 5, 40], kind="count")
    await until(world, at(world, 8))
    daily = world.news()[-1]
    assert daily.shown.splitlines() == [
        ":white_circle: Substack is not measured: no reading since 4 January, which added 40 subscribers.",
        ":rotating_light: Type the next reading in.",
        "Type a reading",
        "Snooze a week",
    ]
    assert [block["type"] for block in daily.blocks] == ["section", "actions"]


async def test_a_workflow_that_waits_on_a_card_is_not_taken_for_broken(world):
    letter = await job(world)
    await letter.ask(blocks="the issue")
    await world.wait(days=3, step=DAY)
    alarm = next(each for each in world.news() if "has gone quiet" in each.shown)
    assert "it has asked a question that blocks its work" in alarm.shown


async def test_a_hold_is_named_as_why_readings_stopped_and_a_pause_as_stopping_the_runs(world):
    await newsletter(world, no_run_after="off")
    await world.say("hold substack", user=BEN)
    assert world.news() == []
    assert world.dms()[-1].buttons == ["Lift the hold"]
    await world.wait(days=3, step=DAY)
    alarm = next(each for each in world.news() if "no longer being measured" in each.shown)
    assert "It is on hold, so no run of mine measures it." in alarm.shown
    await world.command("pause substack 5d")
    assert "I will say nothing until 12 Jan 2027, 10:00 UTC. I start no runs.\n" in alarm.shown


async def test_a_collaborator_is_offered_nothing_that_only_the_owner_may_do(world):
    goal = await job(world, no_run_after="off")
    await fail_twice(goal)
    await fail_twice(goal, route="second")
    await world.wait(days=1, step=DAY)
    [copy] = world.news(BEN)
    assert not {"Pause the goal", "Resume"} & set(copy.buttons)
    await world.click(copy, "Snooze a day", user=BEN)
    assert (copy.shown.count("Snoozed until"), copy.shown.count("no answer")) == (1, 0)

    await world.command("pause substack")
    assert copy.buttons == []
    for word in ("status", "focus"):
        assert (await world.command(f"{word} substack", user=BEN)).buttons == []


async def test_a_daily_messages_notification_says_that_a_decision_waits(world):
    await (await steady(world)).ask()
    await until(world, at(world, 5))
    assert world.news()[0].text.startswith("Substack is on track, with 1 decision waiting: 6,490 subscribers")


async def test_an_old_message_that_is_drawn_again_says_how_new_its_numbers_are(world):
    letter = await steady(world, ON_PACE)
    await letter.ask(recommend="Publish")
    await world.command("digest here")
    await until(world, at(world, 5))
    [daily], [digest] = world.news(), posts(world)
    assert "up to date" not in daily.shown + digest.shown
    await world.wait(hours=20, step=timedelta(hours=20))
    await letter.report(6510)
    await world.click(daily, "Accept")
    for message in (daily, digest):
        assert "6,510 subscribers" in message.shown
        assert "Brought up to date: 06 Jan 2027, 05:00 UTC" in message.shown


async def test_a_digest_does_not_count_a_decision_that_it_shows_as_answered(world):
    await (await steady(world)).ask(recommend="Publish")
    await world.command("digest now")
    [digest] = posts(world)
    assert "1 decision waiting" in digest.shown
    await world.click(digest, "Accept")
    assert "1 decision waiting" not in digest.shown


async def test_a_misspelt_word_gets_the_one_that_was_meant(world):
    await steady(world)
    reply = await world.command("statsu substack")
    assert reply.shown.endswith("is not one of my commands. Did you mean status? help lists them all.")


def lines(message):
    return message.shown.splitlines()


async def test_the_alarm_for_a_reading_in_doubt(world):
    goal = await measured(world, [99.9] * 8, target=99, keep=True, unit="%")
    await world.wait(hours=1)
    await goal.report(0)
    assert lines(world.news()[0]) == [
        ":rotating_light: Substack has a reading in doubt",
        "A reading of 0% for subscribers, after 99.9%, is far from the usual. Is it real?",
        "Until someone says whether it is real, I do not trust this number.",
        "It’s real",
        "The source is broken",
        "This is the new normal",
        *ALARM_BUTTONS,
    ]


async def test_the_alarm_for_a_failure_to_measure(world):
    goal = await measured(world, [5])
    await world.wait(hours=1)
    await goal.report(unavailable="The login has expired.")
    assert lines(world.news()[0]) == [
        ":rotating_light: Substack is not being measured",
        "The workflow could not measure subscribers: The login has expired.",
        "Check the step that measures it. Meanwhile, the number can be typed in.",
        "Type a reading",
        *ALARM_BUTTONS,
    ]


async def test_the_alarm_for_readings_that_stopped(world):
    await measured(world, [5], fresh_for="2h")
    await world.wait(hours=2)
    assert lines(world.news()[0]) == [
        ":rotating_light: Substack is no longer being measured",
        "The last reading, 5 subscribers, was on 04 Jan 2027, 10:00 UTC.",
        "Type the next reading in.",
        "Type a reading",
        *ALARM_BUTTONS,
    ]


async def test_the_alarm_for_a_missed_schedule(world):
    await (await job(world, {"cron": "0 10 * * *", "external": True})).run()
    await until(world, at(world, 6, 8))
    assert lines(world.news()[0]) == [
        ":rotating_light: Substack has gone quiet",
        "The workflow has missed its schedule: it last ran on 04 Jan 2027, 10:00 UTC.",
        "Check that its schedule is on. If you stopped it on purpose, pause the goal.",
        *ALARM_BUTTONS,
    ]


async def test_the_alarm_for_a_stuck_run(world):
    await (await job(world)).run("started")
    await world.wait(hours=1)
    assert lines(world.news()[0]) == [
        ":rotating_light: Substack is stuck",
        "The workflow started a run on 04 Jan 2027, 10:00 UTC, and it has not ended.",
        "Check whether it is still running. The next run to finish ends this alarm.",
        "I’m on it",
        "Read the log",
        *ALARM_BUTTONS[1:],
    ]


async def test_the_alarm_for_a_broken_limit(world):
    await measured(world, [301, 302], target=300, keep=True, direction="down")
    assert lines(world.news()[0]) == [
        ":rotating_light: Substack is out of bounds",
        "Two readings in a row of subscribers went beyond the limit of 300, most recently 302 subscribers.",
        "Two readings in a row within the target end this alarm.",
        *ALARM_BUTTONS,
    ]


async def test_the_alarm_for_failing_runs_and_its_end(world):
    goal = await job(world)
    await fail_twice(goal, error="Disk full")
    [alarm] = world.news()
    assert lines(alarm) == [
        ":rotating_light: Substack keeps failing",
        "The workflow failed 2 times in a row: Disk full",
        "Look at the workflow’s log. The next good run ends this alarm.",
        "I’m on it",
        "Read the log",
        *ALARM_BUTTONS[1:],
    ]
    await goal.run()
    assert lines(alarm) == [
        ":white_check_mark: Substack: this alarm is over",
        "The workflow failed 2 times in a row: Disk full",
        "Runs are succeeding again.",
    ]


async def test_a_card_from_its_question_to_its_outcome(world):
    letter = await steady(world)
    asked, card = await carded(world, letter, recommend="Publish")
    assert lines(card) == [
        "Publish the draft?",
        "The workflow recommends: Publish",
        ":raising_hand: Blocks Monday's issue · Asked on 04 Jan 2027, 10:00 UTC",
        "Accept",
        "Change",
    ]
    await world.click(card, "Accept")
    assert lines(card) == [
        "Publish the draft?",
        "→ Publish",
        "Answered by @Ana · :hourglass_flowing_sand: Waiting for the workflow to pick the answer up",
    ]
    await letter.decision(asked)
    assert card.shown.endswith("The workflow has the answer, and has not applied it yet")
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"ok": False, "result": "No login"})
    assert lines(card)[-1] == "Answered by @Ana · :x: Failed: No login"
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"result": "Sent"})
    assert lines(card)[-1] == "Answered by @Ana · :white_check_mark: Applied: Sent"


async def test_a_card_whose_answer_nobody_picks_up(world):
    _, card = await carded(world, await steady(world))
    await world.click(card, "Publish")
    await world.wait(hours=1)
    assert lines(card) == [
        "Publish the draft?",
        "→ Publish",
        "Answered by @Ana · :warning: Not applied: the workflow has not picked the answer up. "
        "Is it still running?",
        "Stop waiting",
    ]


async def test_a_card_that_expired(world):
    _, card = await carded(world, await steady(world), expires_at=at(world, 4, 11))
    await world.wait(hours=1)
    assert lines(card) == ["Publish the draft?", "Expired with no answer, so nothing was approved"]


async def test_the_daily_message_and_the_digest_of_a_goal_that_is_off_track(world):
    await (await steady(world, TOO_SLOW)).ask()
    await world.command("digest here")
    await until(world, at(world, 5))
    assert lines(world.news()[0]) == [
        ":red_circle: Substack is off track: 6,490 subscribers, +1 subscriber a day, "
        "and 7,500 by 31 March needs +12 (1% chance). Up 7 since last week.",
        "Publish the draft?",
        "Asked on 04 Jan 2027, 10:00 UTC",
        "Publish",
        "Hold",
        "Something else",
    ]
    assert lines(posts(world)[0]) == [
        "Daily digest",
        "1 decision waiting · 1 off track",
        ":red_circle: Substack · off track · 6,490 subscribers, +7 since last week",
        ":raising_hand: 1 to decide · measured on 04 Jan 2027, 10:00 UTC · 1 action in 7 days",
        "Publish the draft?",
        "Asked on 04 Jan 2027, 10:00 UTC",
        "Publish",
        "Hold",
        "Something else",
    ]


async def test_the_weekly_line(world):
    await steady(world)
    await until(world, at(world, 12))
    assert lines(world.news()[0]) == [
        "A quiet week, and I am still watching. Substack is on track: 6,490 subscribers, "
        "+18 subscribers a day, and 7,500 by 31 March needs +12 (83% chance). Up 126 since last week."
    ]
