"""What a message says to the person who reads it, and what it leaves out."""

from datetime import timedelta

import pytest

from bot.lib import phrases
from tests.agent.kit import newsletter
from tests.goals.kit import DAY, ON_PACE, at, fail_twice, job, measured, posts, steady, until
from tests.world import BEN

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
