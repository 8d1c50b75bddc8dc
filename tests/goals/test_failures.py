"""No failed run passes without its owner hearing of it."""

from datetime import timedelta

import pytest

from bot.runs import runs
from tests.facts import Mentions
from tests.goals.kit import DAY, ON_PACE, at, job, posts, steady, until
from tests.limits.kit import in_store

EVERY_FIVE = {"cron": "*/5 * * * *", "grace": "300d"}
STATUSES = {".": "succeeded", "x": "failed"}


async def play(world, goal, pattern, apart=timedelta(minutes=5), **run):
    """Gives a ! for each run after which the alarm is open."""
    seen = ""
    for mark in pattern:
        await world.wait(seconds=apart.total_seconds(), step=DAY)
        await goal.run(STATUSES[mark], error="Disk full" if mark == "x" else None, **run)
        seen += "!" if "failing" in await goal.alarms() else "-"
    return seen


async def test_one_failed_ping_of_a_monthly_job_alarms(world):
    goal = await job(world, {"cron": "0 10 4 * *"})
    await world.http.post(f"{goal.ping_url}/1", data="Disk full <!channel>")
    await world.settle()
    [alarm] = world.news()
    assert "a failed run" in alarm.shown
    assert await goal.alarms() == ["failing"]


async def test_a_workflow_with_no_metric_is_red_while_its_alarm_is_open(world):
    goal = await job(world)
    await goal.run("failed")
    assert ":red_circle: Substack is in trouble" in (await world.command("status substack")).shown
    assert ":red_circle: Substack · in trouble" in (await world.command("list")).shown
    await goal.run()
    assert ":white_circle: Substack is being watched" in (await world.command("status substack")).shown


async def test_a_failure_alarms_until_its_own_route_succeeds(world):
    goal = await job(world)
    await goal.run("interrupted", route="nightly", error="Disk full <!channel>")
    await goal.run(route="hourly")
    [alarm] = world.news()
    assert "Disk full <!channel>" in alarm.shown
    assert alarm.pings == []
    assert await goal.alarms() == ["failing"]
    await goal.run(route="nightly")
    assert await goal.alarms() == []


@pytest.mark.parametrize(
    ("settings", "minutes", "pattern", "expected"),
    [
        ({}, 24 * 60, ".x.x", "-!-!"),
        ({}, 59, "....x", "----!"),
        ({}, 5, "....x.xx", "-------!"),
        ({"schedules": [{"cron": "@hourly"}]}, 5, "....x", "----!"),
        ({"schedules": [{"cron": "0,30 9 * * *"}]}, 5, "x", "!"),
        ({"schedules": [EVERY_FIVE]}, 5, "xxx.", "-!!-"),
        ({"schedules": [EVERY_FIVE]}, 5, "x.x.x......", "----!!!!!!-"),
        ({"schedules": [EVERY_FIVE], "fail_after": 1}, 5, "x.", "!-"),
        ({"fail_after": 3}, 90, "xx.xxx", "-----!"),
        ({"schedules": [EVERY_FIVE | {"fail_after": 2}], "fail_after": 9}, 5, "x.x.xx", "-----!"),
    ],
)
async def test_how_many_failures_a_route_waits_for(world, settings, minutes, pattern, expected):
    goal = await world.goal(metrics={}, **settings)
    assert await play(world, goal, pattern, timedelta(minutes=minutes)) == expected


async def test_a_frequent_routes_failure_alarms_if_no_run_follows_within_an_hour(world):
    goal = await job(world)
    assert await play(world, goal, "....x") == "-----"
    await world.wait(hours=1)
    [alarm] = world.news()
    assert "Disk full" in alarm.shown


async def test_a_tolerated_failure_is_told_once_in_place_of_the_quiet_week(world):
    goal = await steady(world, ON_PACE, schedules=[EVERY_FIVE])
    await play(world, goal, "x.")
    await world.command("digest now")
    assert "1 recent problem" in posts(world)[0].shown
    await until(world, at(world, 11, 10))
    [daily] = world.news()
    assert daily.shown == Mentions("1 failed run", "too few", "Disk full")
    await until(world, at(world, 18, 10))
    [weekly] = world.news()
    assert "A quiet week" in weekly.shown
    assert "failure" not in weekly.shown


async def test_a_failure_and_its_mend_that_arrive_together_are_told(world):
    goal = await job(world)
    reports = [
        runs.RunReport(id="1", status="failed", error="Disk full"),
        runs.RunReport(id="2", status="succeeded"),
    ]
    await in_store(world, lambda tx, workflow: [runs.record(tx, workflow, each) for each in reports])
    await world.settle()
    [told] = world.news()
    assert "Disk full" in told.text
    assert "is over" not in told.shown
    assert await goal.alarms() == []


async def test_a_failure_that_is_reported_after_later_runs_is_told(world):
    goal = await job(world)
    await goal.run()
    await goal.run("failed", ended_at=world.now - DAY, error="Disk full")
    [told] = world.news()
    assert "Disk full" in told.shown


@pytest.mark.parametrize(("pattern", "alarms"), [("x", ["failing"]), ("x.", [])])
async def test_a_failure_during_a_pause_is_told_on_resuming(world, pattern, alarms):
    goal = await job(world)
    await world.command("pause substack")
    await play(world, goal, pattern)
    assert world.news() == []
    await world.command("resume substack")
    [told] = world.news()
    assert "Disk full" in told.shown
    assert await goal.alarms() == alarms


async def test_the_failure_of_a_step_run_alone_reaches_the_owner_once(world):
    goal = await job(world, steps={"load": {"command": ["false"], "effect": "run"}})
    await world.command("run substack load", user="UBEN")
    [told] = world.news()
    assert "load failed" in told.shown
    await world.command("run substack load")
    assert ["failed" in each.shown for each in world.news()] == [True]
    assert await goal.alarms() == []


async def test_alarms_that_the_limits_kept_quiet_are_in_the_next_daily_message(world):
    goal = await job(world)
    await play(world, goal, "x.x.x.x.", timedelta(hours=1))
    assert len(world.news()) == 2
    await until(world, at(world, 5))
    [daily] = world.news()
    assert daily.shown == Mentions("Disk full", "succeeding again", "2 times")
    await until(world, at(world, 6))
    assert world.news() == []
