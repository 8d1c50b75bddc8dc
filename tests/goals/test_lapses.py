"""A bad reading is told, though a good one follows it."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, at, measured, until

HOUR = timedelta(hours=1)
FLOOR = {"target": 99, "keep": True, "unit": "%", "fresh_for": "30d"}


async def send_hours(world, goal, values, metric="subscribers"):
    """One list of hourly readings, the last of them now. None could not be measured."""
    await world.wait(hours=len(values), step=DAY)
    readings = [
        {"metric": metric, "at": world.now - ago * HOUR}
        | ({"unavailable": "The login has expired."} if value is None else {"value": value})
        for ago, value in enumerate(reversed(values))
    ]
    await goal.post("/v1/readings", readings)


@pytest.mark.parametrize(
    ("bad", "said"),
    [(50, "12 readings of subscribers went beyond the floor of 99%"), (None, "12 times: The login")],
)
async def test_lapses_in_a_row_inside_a_list_alarm_though_they_are_over(world, bad, said):
    goal = await measured(world, [99.9] * 8, **FLOOR)
    await send_hours(world, goal, [99.9, *[bad] * 12, 99.9, 99.9])
    [alarm] = world.news()
    assert said in alarm.shown
    assert "is over" not in alarm.shown
    assert await goal.alarms() == []
    await until(world, at(world, 6))
    assert world.news() == []


async def test_single_lapses_get_one_daily_line_and_hold_back_the_quiet_week(world):
    goal = await measured(world, [99.9] * 8, **FLOOR)
    await until(world, at(world, 10, 10))
    for value in (40, 99.9, 99.9, 45, 99.9):
        await world.wait(hours=1)
        await goal.report(value)
    assert world.news() == []
    await until(world, at(world, 12))
    [daily] = world.news()
    assert daily.shown == Mentions("2 readings", "subscribers", "floor of 99%", "45%")


async def test_a_lapse_that_is_retracted_is_not_told(world):
    goal = await measured(world, [99.9] * 8, **FLOOR)
    await goal.report(40)
    await world.command("retract substack")
    await until(world, at(world, 5))
    assert world.news() == []


async def test_a_supporting_metric_that_cannot_be_measured_gets_a_daily_line_and_no_alarm(world):
    goal = await world.goal(metrics={"subscribers": FLOOR, "opens": {}}, no_run_after="off")
    await goal.history([99.9] * 8)
    await send_hours(world, goal, [None, None], "opens")
    assert world.news() == []
    await until(world, at(world, 5))
    [daily] = world.news()
    assert daily.shown == Mentions("not measure opens", "2 times")


async def test_days_of_a_count_that_pass_its_limit_inside_a_list_alarm(world):
    goal = await measured(world, [1], kind="count", direction="down", target=5, keep=True, fresh_for="30d")
    await until(world, at(world, 9, 10))
    amounts = [(5, 4), (5, 4), (6, 9), (7, 1), (8, 1)]
    readings = [{"metric": "subscribers", "value": value, "at": at(world, day)} for day, value in amounts]
    await goal.post("/v1/readings", readings)
    [alarm] = world.news()
    assert alarm.shown == Mentions("2 readings", "subscribers", "limit of 5,", "recently 9")
