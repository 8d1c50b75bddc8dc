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


@pytest.mark.parametrize(
    ("labels", "why"),
    [
        ("reddit", "keys with values"),
        (dict.fromkeys("abcdef", 1), "at most 5"),
        ({"a=b": 1}, "cannot name a label"),
        ({"a": 1, "A ": 2}, "given twice"),
        ({"channel": " "}, "no value"),
        ({"channel": None}, "no value"),
        ({"channel": ["a"]}, "must be text"),
        ({"channel": "x" * 101}, "100 characters"),
    ],
)
async def test_faulty_labels_are_refused_with_the_reason(world, labels, why):
    goal = await goal_of(world, "count")
    assert (await goal.report(1, labels=labels, expect=400))["error"] == Mentions("labels", why)


async def test_a_day_takes_two_hundred_label_sets_and_more_readings_of_those(world):
    goal = await goal_of(world, "count")
    await split(goal, **{f"c{each}": 1 for each in range(200)})
    refused = await goal.report(1, labels={"channel": "one more"}, expect=400)
    assert refused["error"] == Mentions("over 200", "labels")
    await split(goal, c7=1)
    await goal.report(1)
    assert await days(world) == [202]


async def test_values_are_text_and_secrets_are_masked_yet_told_apart(world):
    goal, day = await goal_of(world, "count"), str(world.now.date())
    for key in ("ghp_" + "a" * 36, "ghp_" + "b" * 36):
        await goal.report(1, at=day, labels={"paid": True, "seats": 5.0, "who": key})
    listed = [each["labels"] for each in (await goal.get("/v1/readings"))["readings"]]
    assert [(each["paid"], each["seats"], each["who"][:8]) for each in listed] == [
        ("true", "5", "[masked]")
    ] * 2
    assert await days(world) == [2]


async def test_an_id_is_repeated_only_with_the_same_labels(world):
    goal = await goal_of(world, "count")
    await goal.report(1, id="a", labels={"x": 1, "y": 2})
    assert (await goal.report(1, id="a", labels={"Y": "2", "x": "1"}))["repeated"] == 1
    await goal.report(1, id="a", expect=409)
    await goal.report(1, id="b")
    assert (await goal.report(1, id="b", labels={}))["repeated"] == 1


async def test_a_small_label_is_no_slip_beside_a_large_one_nor_is_the_whole(world):
    goal = await goal_of(world, "level")
    assert await split(goal, reddit=2, ads=3, mail=2) + await split(goal, search=90_000) == []
    await split(goal, reddit=2, ads=3, mail=2)
    assert (await goal.report(90_010))["warnings"] == []
    assert await days(world) == [90_010]


async def test_a_floor_goes_by_the_days_figure_and_not_by_its_last_part(world):
    goal = await goal_of(world, "level", target=100, keep=True)
    for reddit, status, alarms in (
        (120, "on_track", []),
        (80, "off_track", []),
        (81, "off_track", ["breach"]),
    ):
        await world.wait(days=1, step=DAY)
        await split(goal, reddit=reddit, ads=3, mail=2)
        now = await goal.status()
        assert (now["value"], now["status"], await goal.alarms()) == (reddit + 5, status, alarms)
    assert world.dms()[-1].shown == Mentions("86")


async def test_a_run_for_each_label_is_no_rerun_but_the_same_labels_again_are(world):
    goal = await goal_of(world, "count")

    async def run(id, **values):
        await goal.run("started", id=id)
        shared = {"metric": "subscribers", "run": id}
        sent = [shared | {"value": value, "labels": {"channel": name}} for name, value in values.items()]
        await goal.post("/v1/readings", sent)
        await world.wait(minutes=1)
        await goal.run(id=id)

    await run("first", reddit=40)
    await run("second", ads=10)
    await run("again", reddit=41, ads=14)
    assert await days(world) == [50]
    [card] = world.news()
    assert card.shown == Mentions("ran again", "55")
    await world.click(card, "The day’s total")
    assert await parts(world) == [{REDDIT: 41, ADS: 14}]
