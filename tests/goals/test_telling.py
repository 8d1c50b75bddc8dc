"""Who hears of an alarm, how often, and what silences it."""

from datetime import timedelta

from tests.goals.kit import DAY, ON_PACE, alarms_begin_at, at, fail_twice, job, measured, posts, until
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
        assert "failed 3 times in a row" in daily.shown
    await goal.run()
    assert world.news() == []
    assert "this alarm is over" in alarm.shown
    assert alarm.buttons == []
    await until(world, at(world, 9))
    [daily] = world.news()
    assert "Runs are succeeding again." in daily.shown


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
    assert [each.shown[:12] for each in world.news()] == ["A quiet week"]
    assert world.news(BEN) == []
    assert await goal.alarms() == ["failing"]
    await until(world, at(world, 12))
    [daily] = world.news()
    assert "failed 2 times" in daily.shown
    assert "Snooze a day" in alarm.buttons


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
    assert "open for a day with no answer" in copy.shown
    await goal.run()
    assert copy.shown.count("this alarm is over") == 1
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
    assert "Pulse was down for 2 hours, and came back on 4 January." in daily.shown


async def test_a_scheduled_report_that_fell_into_downtime_is_excused_until_the_next(world):
    goal = await world.goal(schedules=[{"cron": "0 10 * * 1"}])
    await goal.run()
    await goal.report(5)
    await until(world, at(world, 11, 9, 55))
    await world.restart(after=timedelta(minutes=10))
    assert await alarms_begin_at(world, goal, at(world, 18, 11)) == ["no_run", "stale"]


async def test_a_run_that_may_have_ended_during_downtime_is_not_stuck(world):
    goal = await job(world)
    await goal.run("started")
    await world.restart(after=HOUR / 2)
    await world.wait(hours=6)
    await goal.run("started")
    assert await alarms_begin_at(world, goal, world.now + HOUR) == ["stuck"]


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
    assert "Substack · paused 21 days\nnot measured since" in posts(world)[0].shown


async def test_pausing_from_an_alarm_says_so_there_and_offers_resume(world):
    goal, alarm = await failing(world)
    await world.click(alarm, "Pause the goal")
    assert "Substack is paused" in alarm.shown
    assert "I cannot stop the workflow" in alarm.shown
    await world.click(alarm, "Resume")
    assert (await goal.status())["paused"] is False
    assert "Substack is paused" not in alarm.shown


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
    assert "The pause is over" in daily.shown


async def test_an_owner_who_types_the_missing_number_is_not_told_that_it_arrived(world):
    await world.goal(no_run_after="off")
    await world.wait(days=3, minutes=1)
    [alarm] = world.news()
    await world.say("report 6490")
    assert "arriving" in alarm.shown
    await world.wait(days=1)
    assert world.news() == []
