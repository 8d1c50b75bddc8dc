"""Goals that raise only the alarms that a test is about."""

from datetime import timedelta
from random import Random

from tests.world import CHANNEL

DAY = timedelta(days=1)
TARGET = {"target": 7500, "by": "2027-03-31"}
ON_PACE = [6130 + 18 * day for day in range(21)]
TOO_SLOW = [6470 + day for day in range(21)]
NEARLY = [6270 + 11 * day for day in range(21)]


def around(level, days=42, noise=0.04):
    random = Random(1)
    return [round(level * random.gauss(1, noise)) for _ in range(days)]


async def measured(world, values=(), slug="substack", *, settings=None, **metric):
    """Judged on its number alone."""
    goal = await world.goal(slug, metrics={"subscribers": metric}, no_run_after="off", **settings or {})
    if values:
        await goal.history(values)
    return goal


async def steady(world, values=ON_PACE, slug="substack", **settings):
    """One whose status holds for weeks with no further reading."""
    return await measured(world, values, slug, settings=settings, fresh_for="300d", **TARGET)


async def job(world, *schedules, **settings):
    """Judged on its runs alone."""
    return await world.goal(metrics={}, schedules=schedules, **settings)


async def fail_twice(goal, **run):
    await goal.run("failed", **run)
    await goal.run("failed", **run)


async def until(world, moment):
    await world.wait_until(moment, step=DAY)


async def alarms_begin_at(world, goal, moment):
    """Gives the alarms that open at that second, having checked that none was open before it."""
    await until(world, moment - timedelta(seconds=1))
    assert await goal.alarms() == []
    await until(world, moment)
    return await goal.alarms()


def at(world, day, hour=9, minute=0):
    """In the month that the world is in, in UTC."""
    return world.now.replace(day=day, hour=hour, minute=minute, second=0, microsecond=0)


def posts(world):
    return world.slack.messages(CHANNEL)
