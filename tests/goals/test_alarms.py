"""When each kind of alarm opens and ends."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, ON_PACE, alarms_begin_at, at, job, measured, until

HOUR = timedelta(hours=1)
LIMIT = {"direction": "down", "target": 300, "keep": True, "unit": "ms"}


async def test_a_workflow_that_never_reports_alarms_in_one_message(world):
    goal = await world.goal()
    assert await alarms_begin_at(world, goal, at(world, 7, 10)) == ["no_run", "not_measured"]
    [alarm] = world.news()
    assert alarm.shown == Mentions("not being measured", "gone quiet")
    assert "never reported" in alarm.shown


async def test_green_runs_with_no_reading_for_20_days_raise_one_alarm(world):
    goal = await world.goal()
    await goal.history(ON_PACE)
    for _ in range(20):
        await goal.run()
        await world.wait(days=1, step=DAY)
    assert sum(each.shown == Mentions("no longer", "measured") for each in world.news()) == 1
    assert await goal.alarms() == ["stale"]


async def test_could_not_measure_alarms_at_once_with_its_reason(world):
    goal = await measured(world, ON_PACE)
    await goal.report(unavailable="The login has expired.")
    [alarm] = world.news()
    assert alarm.shown == Mentions("not measure subscribers", "The login has expired.")
    await goal.report(6500)
    assert await goal.alarms() == []


async def test_a_stated_freshness_lapses_to_the_second(world):
    goal = await measured(world, [5], fresh_for="90m")
    assert await alarms_begin_at(world, goal, at(world, 4, 11, 30)) == ["stale"]


async def test_a_supporting_metric_alarms_only_if_it_states_a_freshness(world):
    metrics = {"subscribers": {"fresh_for": "9d"}, "opens": {}, "p95": {"unit": "ms", "fresh_for": "4d"}}
    goal = await world.goal(metrics=metrics, no_run_after="off")
    for name in metrics:
        await goal.report(5, name)
    assert await alarms_begin_at(world, goal, at(world, 8, 10)) == ["stale"]
    [alarm] = world.news()
    assert alarm.shown == Mentions("missing a supporting", "\n", "p95, 5 ms")


async def test_a_weekly_workflow_is_left_alone_between_its_runs(world):
    goal = await world.goal(schedules=[{"cron": "0 10 * * 1"}])
    await goal.run()
    await goal.report(5)
    assert await alarms_begin_at(world, goal, at(world, 11, 11)) == ["no_run", "stale"]


@pytest.mark.parametrize(
    ("cron", "last_run", "next_due"),
    [("0 8 * * 1-5", 7, 8), ("0 8 * * 1-5", 8, 11), ("0 8 13 * fri", 8, 13), ("0 8 13 * fri", 13, 15)],
)
async def test_a_schedule_means_what_it_does_in_crontab(world, cron, last_run, next_due):
    goal = await job(world, {"cron": cron, "grace": "30m"})
    await until(world, at(world, last_run, 8))
    await goal.run()
    assert await alarms_begin_at(world, goal, at(world, next_due, 8, 30)) == ["no_run"]


async def test_a_schedule_is_in_the_goals_time_zone(world):
    goal = await job(world, {"cron": "0 8 * * *"}, timezone="America/New_York")
    assert await alarms_begin_at(world, goal, at(world, 4, 14)) == ["no_run"]


@pytest.mark.parametrize("nightly", [{"route": "nightly"}, {}])
async def test_a_healthy_hourly_route_cannot_hide_a_dead_one(world, nightly):
    goal = await job(world, {"cron": "0 * * * *", "route": "hourly"}, {"cron": "0 12 * * *"} | nightly)
    for _ in range(3):
        await world.wait(hours=1)
        await goal.run(route="hourly")
    assert [each["subject"] for each in (await goal.status())["alarms"]] == [nightly.get("route")]


@pytest.mark.parametrize("schedules", [[], [{"cron": "0 10 * * *"}]])
async def test_readings_are_a_sign_of_life_where_no_run_is_ever_reported(world, schedules):
    goal = await world.goal(schedules=schedules)
    for value in range(4):
        await world.wait(days=1, step=DAY)
        await goal.report(value)
    assert world.news() == []


async def test_a_goal_logged_by_hand_expects_no_runs(world):
    goal = await measured(world, fresh_for="9d")
    await world.command("report substack 5")
    await world.wait(days=4, step=DAY)
    assert await goal.alarms() == []


async def test_with_no_schedule_a_route_that_ran_is_expected_until_it_is_retired(world):
    goal = await job(world)
    await goal.run(route="once")
    await world.wait(days=2, step=DAY)
    await goal.run(route="daily")
    assert await alarms_begin_at(world, goal, at(world, 7, 10)) == ["no_run"]
    [alarm] = world.news()
    assert alarm.shown == Mentions("once route", "last ran")
    await world.click(alarm, "Stop expecting once")
    assert await goal.alarms() == []


async def test_a_one_off_route_that_failed_can_be_retired(world):
    goal = await job(world, {"cron": "0 8 * * *", "route": "daily"})
    await goal.run("failed", route="backfill")
    await world.click(world.news()[0], "Stop expecting backfill")
    assert await goal.alarms() == []


@pytest.mark.parametrize(("settings", "allowed"), [({}, HOUR), ({"stuck_after": "5h"}, 5 * HOUR)])
async def test_a_run_that_never_ends_is_stuck(world, settings, allowed):
    goal = await job(world, **settings)
    run = await goal.run("started")
    assert await alarms_begin_at(world, goal, world.now + allowed) == ["stuck"]
    await goal.run(id=run["id"])
    assert await goal.alarms() == []


async def test_a_slow_route_is_given_three_times_its_longest_run(world):
    goal = await job(world)
    await goal.run(started_at=world.now - 2 * HOUR)
    await goal.run("started")
    assert await alarms_begin_at(world, goal, world.now + 6 * HOUR) == ["stuck"]


async def test_a_run_that_waits_for_an_answer_is_stuck_only_after_it(world):
    goal = await job(world)
    await goal.run("started")
    await goal.ask(blocks="the issue")
    await world.wait(hours=4, minutes=30)
    await world.click(world.news()[0], "Publish")
    await world.wait(minutes=59)
    assert await goal.alarms() == []
    await world.wait(minutes=1)
    assert await goal.alarms() == ["stuck"]


async def test_a_number_that_hovers_at_its_limit_opens_one_breach(world):
    goal = await measured(world, **LIMIT)
    open_after = []
    for value in (301, 299, 301, 302, 299, 301, 299, 298):
        await goal.report(value)
        open_after.append(await goal.alarms() == ["breach"])
    assert open_after == [False, False, False, True, True, True, True, False]
    assert len(world.news()) == 1


async def test_a_floor_on_a_count_is_breached_by_whole_days_only(world):
    goal = await measured(world, [10, 2, 1], kind="count", target=5, keep=True)
    assert await goal.alarms() == []
    await world.wait(days=1, step=DAY)
    assert await goal.alarms() == ["breach"]


async def test_old_readings_open_no_breach(world):
    goal = await measured(world, **LIMIT)
    old = [{"metric": "subscribers", "value": 400, "at": day} for day in ("2026-11-01", "2026-11-02")]
    await goal.post("/v1/readings", old)
    assert await goal.alarms() == ["stale"]


@pytest.mark.parametrize("order", [("failed", "started"), ("started", "failed", "failed", "started")])
async def test_a_runs_reports_in_any_order_make_one_ended_run(world, order):
    goal = await job(world)
    for status in order:
        await goal.run(status, id="same")
        await world.wait(minutes=1)
    await world.wait(hours=6)
    assert [run["status"] for run in (await goal.get("/v1/runs"))["runs"]] == ["failed"]
    assert await goal.alarms() == ["failing"]


async def test_a_start_that_comes_late_gives_the_run_its_route(world):
    goal = await job(world)
    await goal.run(id="same")
    await goal.run("started", id="same", route="growth", started_at=world.now - HOUR)
    await world.wait(days=3, step=DAY)
    assert [each["subject"] for each in (await goal.status())["alarms"]] == ["growth"]
