"""Who hears of an alarm, how often, and what silences it."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, ON_PACE, alarms_begin_at, at, fail_twice, job, measured, posts, until
from tests.history.kit import drop, export
from tests.world import ANA, BEN, CLEO, DEV

HOUR = timedelta(hours=1)


async def failing(world):
    goal = await job(world, no_run_after="off")
    await fail_twice(goal)
    [alarm] = world.news()
    return goal, alarm


async def test_an_alarm_is_announced_once_stays_in_the_daily_message_and_its_end_is_noted(world):
    goal, alarm = await failing(world)
    await goal.run("failed")
    assert world.news() == []
    for day in (5, 6):
        await until(world, at(world, day))
        [daily] = world.news()
        assert "failed 3 times" in daily.shown
    await goal.run()
    assert world.news() == []
    assert "alarm is over" in alarm.shown
    assert alarm.buttons == []
    await until(world, at(world, 9))
    [daily] = world.news()
    assert "succeeding again" in daily.shown


async def test_alarms_minutes_apart_share_a_message_and_a_later_one_has_its_own(world):
    goal, alarm = await failing(world)
    await world.wait(minutes=4)
    await fail_twice(goal, route="second")
    assert world.news() == []
    assert "The second route" in alarm.shown
    await world.wait(minutes=4)
    await fail_twice(goal, route="third")
    assert len(world.news()) == 1


async def test_a_job_that_comes_and_goes_interrupts_twice_a_day_and_hides_no_other_alarm(world):
    goal = await job(world)
    for _ in range(4):
        await world.wait(hours=1)
        await goal.run()
        await fail_twice(goal)
    assert len(world.news()) == 2
    await fail_twice(goal, route="other")
    [other] = world.news()
    assert "The other route" in other.shown


async def test_the_end_of_an_alarm_that_came_back_is_not_noted(world):
    goal, _ = await failing(world)
    await goal.run()
    await fail_twice(goal)
    await until(world, at(world, 5))
    daily = world.news()[-1]
    assert "is in trouble" in daily.shown
    assert "succeeding again" not in daily.shown


async def test_a_snoozed_alarm_is_silent_until_the_snooze_ends(world):
    goal, alarm = await failing(world)
    await world.click(alarm, "Snooze a week")
    assert "Snoozed until" in alarm.shown
    await until(world, at(world, 11))
    [weekly] = world.news()
    assert "1 open alarm" in weekly.shown
    assert world.news(BEN) == []
    assert await goal.alarms() == ["failing"]
    await until(world, at(world, 12))
    reminder, daily = world.news()
    assert "snooze is over" in reminder.shown
    assert "failed 2 times" in daily.shown
    assert "Snooze a day" in alarm.buttons
    await until(world, at(world, 13))
    [copy] = world.news(BEN)
    assert "failed 2 times" in copy.shown


async def test_a_snooze_covers_the_same_alarm_coming_back_but_no_other(world):
    goal, _ = await failing(world)
    await world.command("snooze substack 3d")
    await goal.run()
    await world.wait(hours=1)
    await fail_twice(goal)
    assert world.news() == []
    await fail_twice(goal, route="other")
    assert len(world.news()) == 1


async def test_an_alarm_untouched_for_a_day_goes_once_to_the_collaborators(world):
    goal, _ = await failing(world)
    await world.wait(hours=23, minutes=59, step=DAY)
    assert world.news(BEN) == []
    await world.wait(days=2, step=DAY)
    [copy] = world.news(BEN)
    assert copy.shown == Mentions("1 day", "nobody is on it")
    await goal.run()
    assert copy.shown.count("alarm is over") == 1
    assert "no answer" not in copy.shown


async def test_downtime_is_owned_up_to_and_moves_the_deadline(world):
    goal = await measured(world, ON_PACE)
    await world.restart(after=4 * DAY)
    assert [each.shown[:25] for each in world.news(DEV)] == ["Pulse was down for 4 days"]
    assert await alarms_begin_at(world, goal, at(world, 11, 10)) == ["stale"]


async def test_an_owner_hears_of_downtime_once_however_many_goals_they_have(world):
    for slug in ("one", "two"):
        await world.goal(slug, owner=CLEO)
    await world.restart(after=2 * HOUR)
    await until(world, at(world, 5))
    [daily] = world.news(CLEO)
    assert daily.shown == Mentions("down", "2 hours", "4 January")


async def test_a_restart_in_the_grace_hour_has_the_owner_asked_whether_the_monthly_job_ran(world):
    goal = await job(world, {"cron": "0 8 5 * *"})
    await until(world, at(world, 5, 8, 10))
    await world.restart(after=timedelta(minutes=3))
    assert await alarms_begin_at(world, goal, at(world, 5, 9, 3)) == ["no_run"]
    [alarm] = world.news()
    assert "I was down" in alarm.shown
    await world.click(alarm, "It ran")
    assert alarm.shown == Mentions("Ana said", "went well")
    await world.wait(days=30, step=10 * DAY)
    assert await alarms_begin_at(world, goal, at(world, 5)) == ["no_run"]
    assert "missed its schedule" in world.news()[-1].shown


async def test_a_reading_that_fell_into_downtime_is_asked_for(world):
    goal = await world.goal(schedules=[{"cron": "0 10 * * 1"}])
    await goal.report(5)
    await until(world, at(world, 11, 9, 55))
    world.news()
    await world.restart(after=timedelta(minutes=10))
    await until(world, at(world, 11, 11, 10))
    assert await goal.alarms() == ["no_run", "stale"]
    [alarm] = world.news()
    assert "have been lost" in alarm.shown
    assert {"It ran", "Type a reading"} <= set(alarm.buttons)


async def test_a_frequent_run_that_fell_into_downtime_is_excused_until_the_next(world):
    goal = await job(world, {"cron": "30 * * * *", "grace": "5m"})
    await until(world, at(world, 4, 10, 29))
    await world.restart(after=timedelta(minutes=3))
    assert await alarms_begin_at(world, goal, at(world, 4, 11, 35)) == ["no_run"]
    assert "missed its schedule" in world.news()[0].shown


async def test_the_owner_is_asked_whether_a_run_ended_during_downtime(world):
    goal = await job(world)
    await goal.run("started")
    await world.restart(after=HOUR / 2)
    assert await alarms_begin_at(world, goal, world.now + HOUR) == ["stuck"]
    [alarm] = [each for each in world.news() if "Did it finish?" in each.shown]
    await world.click(alarm, "It finished")
    assert await goal.alarms() == []
    assert [run["status"] for run in (await goal.get("/v1/runs"))["runs"]] == ["succeeded"]


async def pause_and_resume(world):
    await world.command("pause substack")
    await world.wait(days=2, step=DAY)
    await world.command("resume substack")


async def archive_and_unarchive(world):
    await world.command("archive substack")
    await world.command("unarchive substack")


async def change_the_grace(world):
    await world.goal(schedules=[{"cron": "0 8 * * *", "grace": "2h"}, {"cron": "0 9 1 1 *", "route": "b"}])


async def restart(world):
    await world.restart(after=2 * DAY)


async def import_history(world):
    preview = await drop(world, export([10, 20], ending_ago=20), text="substack")
    await world.click(preview, next(label for label in preview.buttons if label.startswith("Import")))


@pytest.mark.parametrize(
    "meanwhile", [pause_and_resume, archive_and_unarchive, change_the_grace, restart, import_history]
)
async def test_only_the_end_of_its_cause_ends_an_alarm(world, meanwhile):
    goal = await world.goal(schedules=[{"cron": "0 8 * * *"}])
    await world.wait(days=4, step=2 * DAY)
    await meanwhile(world)
    assert await goal.alarms() == ["no_run", "not_measured"]
    assert not any("is over" in each.shown or "arriving" in each.shown for each in world.dms())


async def test_an_alarm_that_new_settings_no_longer_raise_is_closed_and_not_over(world):
    goal = await measured(world, [5], fresh_for="1h")
    await world.wait(hours=1)
    [alarm] = world.news()
    await world.command("pause substack")
    goal = await measured(world, fresh_for="9d")
    await world.command("resume substack")
    assert await goal.alarms() == []
    assert "alarm was closed" in alarm.shown
    assert "settings changed" in alarm.shown


async def test_an_open_alarm_outlasts_downtime_and_is_not_announced_again(world):
    goal = await measured(world, [5], fresh_for="1h")
    await world.wait(hours=1)
    world.news()
    await world.restart(after=timedelta(minutes=10))
    assert await goal.alarms() == ["stale"]
    assert world.news() == []


async def test_a_pause_is_said_once_keeps_its_digest_row_and_check_still_works(world):
    goal = await world.goal()
    await goal.history(ON_PACE)
    assert "I cannot stop" in (await world.command("pause substack")).shown
    await fail_twice(goal)
    await world.wait(days=21, minutes=1, step=3 * DAY)
    assert world.news() == []
    status = await goal.status()
    assert (status["paused"], status["held"], status["alarms"]) == (True, True, [])
    assert "Substack is paused" in (await world.command("check substack")).shown
    await world.command("digest now")
    assert posts(world)[0].shown == Mentions("paused 21 days", "\nnot measured")


async def test_pausing_from_an_alarm_says_so_there_and_offers_resume(world):
    goal, alarm = await failing(world)
    await world.click(alarm, "Pause the goal")
    assert "Substack is paused" in alarm.shown
    assert "cannot stop" in alarm.shown
    assert await goal.alarms() == []
    [reminder] = await world.click(alarm, "Resume")
    assert await goal.alarms() == ["failing"]
    assert "Substack keeps failing" in alarm.shown
    assert "still open" in reminder.shown


async def test_only_the_owner_pauses_and_resumes(world):
    goal = await job(world)
    await world.command("pause substack", user=BEN)
    assert (await goal.status())["paused"] is False
    await world.command("pause substack", user=ANA)
    await world.command("resume substack", user=BEN)
    assert (await goal.status())["paused"] is True


async def test_after_a_pause_deadlines_start_afresh_and_held_cards_arrive(world):
    goal = await measured(world, ON_PACE)
    await world.command("pause substack")
    await goal.ask(blocks="the issue")
    await world.wait(days=5, step=DAY)
    assert world.news() == []
    await world.command("resume substack")
    [card] = world.news()
    assert "Publish the draft?" in card.shown
    assert await alarms_begin_at(world, goal, at(world, 12, 10) + timedelta(seconds=world.now.second)) == [
        "stale"
    ]


async def test_a_run_left_open_before_a_pause_hides_no_later_one(world):
    goal = await job(world)
    await goal.run("started")
    await world.command("pause substack 1h")
    await world.wait(hours=2)
    await goal.run("started")
    assert await alarms_begin_at(world, goal, world.now + HOUR) == ["stuck"]


async def test_a_pause_for_a_time_ends_by_itself_and_says_so(world):
    goal = await job(world)
    await world.command("pause substack 2d")
    await until(world, at(world, 6))
    assert (await goal.status())["paused"] is True
    await until(world, at(world, 7))
    [daily] = world.news()
    assert "pause is over" in daily.shown


async def test_an_owner_who_types_the_missing_number_is_not_told_that_it_arrived(world):
    await world.goal(no_run_after="off")
    await world.wait(days=3, minutes=1)
    _request, alarm = world.news()
    await world.say("report 6490")
    assert "arriving" in alarm.shown
    await world.wait(days=1)
    assert world.news() == []
