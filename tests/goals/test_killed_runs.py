"""A run that starts and never ends is told, though later runs succeed."""

from datetime import timedelta
from uuid import uuid4

import pytest

from tests.facts import Mentions
from tests.goals.kit import job


async def ping(world, goal, ending, then=timedelta(minutes=1)):
    await world.http.post(goal.ping_url + ending)
    await world.wait(seconds=then.total_seconds())


async def statuses(goal):
    return [run["status"] for run in reversed((await goal.get("/v1/runs"))["runs"])]


@pytest.mark.parametrize("named", [True, False])
async def test_an_overtaken_run_counts_as_failed_once_it_is_past_its_time(world, named):
    goal = await job(world)
    killed, sound = (f"?rid={uuid4()}" * named for _ in range(2))
    for ending in (f"/start{killed}", f"/start{sound}", f"/0{sound}"):
        await ping(world, goal, ending)
    await world.wait(minutes=56)
    assert world.news() == []
    await world.wait(minutes=1)
    [alarm] = world.news()
    assert alarm.shown == Mentions("never reported", "end")
    assert await statuses(goal) == ["interrupted", "succeeded"]


async def test_a_frequent_route_whose_runs_are_often_killed_keeps_failing(world):
    goal = await job(world, {"cron": "*/30 * * * *"})
    for number in range(8):
        run = await goal.run("started")
        if number % 2:
            await goal.run(id=run["id"])
        await world.wait(minutes=30)
    assert await goal.alarms() == ["failing"]


async def test_an_end_that_comes_late_still_stands(world):
    goal = await job(world)
    slow = await goal.run("started")
    await world.wait(minutes=5)
    await goal.run()
    await world.wait(hours=1)
    await goal.run(id=slow["id"])
    assert await statuses(goal) == ["succeeded", "succeeded"]


async def test_a_run_that_was_told_as_stuck_is_not_told_again(world):
    goal = await job(world)
    await goal.run("started")
    await world.wait(hours=2)
    await goal.run()
    assert len(world.news()) == 1


@pytest.mark.parametrize(
    ("apart", "endings"), [(11, ["/start", "/start", ""]), (60, ["/start", "/start", "", ""])]
)
async def test_retried_or_overlapping_starts_with_no_run_id_are_no_failures(world, apart, endings):
    goal = await job(world)
    for ending in endings:
        await ping(world, goal, ending, timedelta(seconds=apart))
    await world.wait(hours=2)
    assert world.news() == []
    assert "interrupted" not in await statuses(goal)
