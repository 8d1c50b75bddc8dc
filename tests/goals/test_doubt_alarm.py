"""A reading in doubt is an alarm, which asks whether it is real."""

from tests.facts import Mentions
from tests.goals.kit import measured

FLOOR = {"target": 99, "keep": True, "unit": "%"}


async def doubted(world):
    goal = await measured(world, [99.9] * 8, **FLOOR)
    await world.wait(hours=1)
    await goal.report(0)
    [alarm] = world.news()
    return goal, alarm


async def test_the_owner_is_asked_at_once_and_a_real_number_counts(world):
    goal, alarm = await doubted(world)
    assert alarm.shown == Mentions("of 0%", "subscribers", "after 99.9%")
    assert await goal.alarms() == ["unusual"]
    await world.click(alarm, "It’s real")
    assert alarm.shown == Mentions("Ana said", "is real")
    assert (await goal.status())["status"] == "off_track"


async def test_a_broken_source_keeps_the_alarm_open_as_not_measured(world):
    goal, alarm = await doubted(world)
    await world.wait(hours=1)
    assert await world.click(alarm, "The source is broken") == []
    assert await goal.alarms() == ["not_measured"]
    assert "not being measured" in alarm.shown


async def test_a_sound_reading_ends_the_doubt(world):
    goal, alarm = await doubted(world)
    await world.wait(hours=1)
    await goal.report(99.9)
    assert await goal.alarms() == []
    assert alarm.buttons == []


async def test_a_supporting_metric_in_doubt_alarms_and_is_answered_from_the_status(world):
    goal = await world.goal(metrics={"subscribers": {}, "opens": {"unusual": True}})
    await goal.history([500] * 8 + [0], "opens")
    [alarm] = world.news()
    assert "0 opens" in alarm.shown
    await world.click(await world.command("status substack"), "It’s real")
    assert await goal.alarms() == []
