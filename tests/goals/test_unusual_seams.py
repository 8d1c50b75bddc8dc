"""Unusual days meet corrections, other doubts, late answers and figures that arrive in parts."""

from tests.facts import Mentions
from tests.goals.kit import DAY, around, measured
from tests.goals.test_unusual import COUNT, dropped, next_day


async def test_a_low_but_usual_day_ends_a_broken_source(world):
    goal, alarm = await dropped(world)
    await world.click(alarm, "The source is broken")
    await next_day(world, goal, 95)
    assert await goal.alarms() == []


async def test_a_correction_to_a_low_but_usual_figure_ends_the_alarm(world):
    goal = await measured(world, **COUNT)
    days = [
        {"metric": "subscribers", "value": value, "at": str(world.now.date() - ago * DAY)}
        for ago, value in enumerate([55, *reversed(around(100))], 1)
    ]
    await goal.post("/v1/readings", days)
    assert await goal.alarms() == ["unusual"]
    await goal.report(95, at=days[0]["at"])
    assert await goal.alarms() == []


async def test_confirming_a_later_drop_does_not_answer_for_an_older_amount(world):
    goal, _ = await dropped(world, to=5000)
    for value in (100, 55):
        await next_day(world, goal, value)
    status = await world.command("status substack")
    assert status.shown == Mentions("fell to 55")
    await world.click(status, "It’s real")
    assert await goal.alarms() == ["unusual"]
    assert (await world.command("status substack")).shown == Mentions("5,000", "Is it real?")


async def test_a_long_drop_that_is_confirmed_and_then_ends_is_no_new_normal(world):
    goal, alarm = await dropped(world)
    for value in around(55, 15):
        await next_day(world, goal, value)
    await world.click(alarm, "It’s real")
    await next_day(world, goal, 100)
    await world.wait(days=1, step=DAY)
    assert "back to the usual" in world.news()[0].shown


async def test_a_drop_after_an_unanswered_spike_is_a_message_of_its_own(world):
    goal, spike = await dropped(world, to=550)
    [drop] = [each for each in await next_day(world, goal, 55) if "fell to 55" in each.shown]
    assert "It’s real" in drop.buttons
    assert "It’s real" not in spike.buttons
    assert "back to the usual" not in spike.shown


async def test_the_parts_of_a_late_day_may_come_in_requests_of_their_own(world):
    goal = await measured(world, **COUNT, fresh_for="5d")

    def part(ago, value, channel):
        at = str(world.now.date() - ago * DAY)
        return {"metric": "subscribers", "value": value, "at": at, "labels": {"channel": channel}}

    days = list(enumerate(around(100), 3))
    await goal.post("/v1/readings", [part(*day, channel) for day in days for channel in ("ads", "reddit")])
    await goal.post("/v1/readings", [part(2, 100, "ads")])
    assert await goal.alarms() == []
    await world.wait(minutes=11)
    assert await goal.alarms() == ["unusual"]
