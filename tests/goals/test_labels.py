"""Labels split a metric into parts, and its days are still judged as wholes."""

from datetime import date

import pytest

from bot.metrics.readings import day_sums, time_series
from bot.workflows.queries import named, spec_of
from tests.facts import Mentions
from tests.goals.kit import DAY

REDDIT, ADS = '{"channel":"reddit"}', '{"channel":"ads"}'


async def goal_of(world, kind, **metric):
    return await world.goal(metrics={"subscribers": {"kind": kind, **metric}}, no_run_after="off")


async def split(goal, at=None, key="channel", **values):
    """Reports one reading for each value of the label, and gives the warnings."""
    shared = {"metric": "subscribers", "at": at and str(at)}
    sent = [shared | {"value": value, "labels": {key: name}} for name, value in values.items()]
    return (await goal.post("/v1/readings", sent))["warnings"]


async def read(world, how, *range):
    def look(tx):
        goal = named(tx, "substack")
        return dict(how(tx, goal, "subscribers", spec_of(goal).metrics["subscribers"].kind, *range))

    return list((await world.pulse.services.database.read(look)).values())


async def days(world):
    return await read(world, time_series.daily, date.min)


async def parts(world):
    return await read(world, time_series.by_labels, date.min, date.max)


async def test_a_counts_day_is_the_sum_of_its_labels_and_a_correction_replaces_only_its_own(world):
    goal, day = await goal_of(world, "count"), world.now.date() - DAY
    assert await split(goal, day, reddit=410, ads=14) == []
    assert await split(goal, day, key=" Channel", reddit=41) == [Mentions("channel=reddit", "replaced 410")]
    assert await split(goal, day, reddit=41, ads=14) == []
    assert (await days(world), await parts(world)) == ([55], [{REDDIT: 41, ADS: 14}])
    listed = (await goal.get("/v1/readings"))["readings"]
    assert [each["labels"] for each in listed] == [{"channel": "reddit"}, {"channel": "ads"}]


async def test_whoever_sends_a_total_or_a_second_split_beside_the_parts_is_warned(world):
    goal, day = await goal_of(world, "count"), world.now.date() - DAY
    await split(goal, day, reddit=41, ads=14)
    assert (await goal.report(55, at=str(day)))["warnings"] == [Mentions("adds to the 55", "by channel")]
    await goal.report(70, at=str(day - DAY))
    assert await split(goal, day - DAY, reddit=50, ads=20) == [Mentions("adds to the 70", "no labels")]
    await split(goal, day - 2 * DAY, reddit=5)
    assert await split(goal, day - 2 * DAY, key="country", de=5) == [Mentions("adds to the 5", "by channel")]


async def test_a_level_keeps_the_labels_that_are_not_yet_read_only_while_it_is_today(world):
    goal = await goal_of(world, "level")
    await split(goal, reddit=1000, ads=5)
    await world.wait(days=2, step=DAY)
    await split(goal, ads=6)
    assert await days(world) == [1005, 1006]
    assert (await goal.status())["value"] == 1006
    await world.wait(days=1, step=DAY)
    assert await days(world) == [1005, 6]
    await split(goal, key="country", de=1010)
    assert await days(world) == [1005, 6, 1010]


@pytest.mark.parametrize(("kind", "alone"), [("level", 8), ("rate", 4)])
async def test_a_level_or_rate_with_no_labels_is_the_whole_and_the_labels_only_explain_it(world, kind, alone):
    goal, day = await goal_of(world, kind), world.now.date()
    await split(goal, day, reddit=3, ads=5)
    assert await days(world) == [alone]
    assert (await goal.report(900, at=str(day)))["warnings"] == []
    await split(goal, day, ads=6)
    assert (await days(world), await parts(world)) == ([900], [{"": 900, REDDIT: 3, ADS: 6}])


async def test_days_that_are_kept_added_up_keep_their_parts(world):
    goal, today = await goal_of(world, "level"), world.now.date()
    many = {f"c{each}": 1 for each in range(day_sums.MOST_UNSUMMED // 2)}
    for ago in (2, 1):
        await split(goal, today - ago * DAY, reddit=41, **many)
    await split(goal, today - 2 * DAY, reddit=50)
    await split(goal, reddit=60)
    assert await days(world) == [200, 191, 210]
    assert [each[REDDIT] for each in await parts(world)] == [50, 41, 60]
