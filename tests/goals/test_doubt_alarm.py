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


async def test_an_unanswered_doubt_hides_no_later_drop_and_is_asked_again_after_it(world):
    goal = await world.goal("shop", no_run_after="off", metrics={"signups": {"kind": "count"}})
    await goal.history([100 + day * 7 % 9 for day in range(21)], "signups")
    await world.say("report shop 1010 yesterday")
    await world.command("snooze shop 7d")
    for value in (101, 102, 20):
        await world.wait(days=1)
        world.news()
        await goal.report(value, "signups")

    [alarm] = world.news()
    assert "fell to 20" in alarm.shown
    await world.click(alarm, "It’s real")
    assert "1,010 signups is far from the usual" in (await world.command("status shop")).shown
    assert await goal.alarms() == ["unusual"]
