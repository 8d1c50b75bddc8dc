"""A run that succeeds, but is far from its route's usual in length or cost, raises an alarm."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, job
from tests.goals.test_unusual import COUNT, around
from tests.work.kit import reapply
from tests.world import CLEO

USUAL = 3000


def report(world, seconds, ago=timedelta(0), route="nightly", **more):
    end = world.now - ago
    start = {} if seconds is None else {"started_at": end - timedelta(seconds=seconds)}
    return {"route": route, "ended_at": end} | start | more


async def with_history(world, lengths=(USUAL,) * 8, every=DAY, goal=None, **more):
    goal = goal or await job(world, no_run_after="off")
    for place, seconds in enumerate(lengths):
        await goal.run(**report(world, seconds, (len(lengths) - 1 - place) * every, **more))
    world.news()
    return goal


async def next_run(world, goal, seconds, after=DAY, **more):
    """Gives the messages that it causes."""
    await world.wait(seconds=after.total_seconds(), step=DAY)
    world.news()
    await goal.run(**report(world, seconds, **more))
    return world.news()


async def summaries(goal):
    return [each["summary"] for each in (await goal.status())["alarms"]]


@pytest.mark.parametrize(
    ("seconds", "cost", "says"),
    [
        (6, 2, ["6 seconds", "50 minutes"]),
        (4 * 3600, 2, ["4 hours", "50 minutes"]),
        (USUAL, 9, ["cost $9.00", "$2.00"]),
        (4 * 3600, 9, ["took 4 hours", "cost $9.00"]),
    ],
)
async def test_an_odd_run_is_told_with_the_usual_and_the_next_usual_one_ends_it(world, seconds, cost, says):
    goal = await with_history(world, cost_usd=2)
    [alarm] = await next_run(world, goal, seconds, cost_usd=cost)
    assert alarm.shown == Mentions("unusual run", "\n", "nightly", *says)
    assert await goal.alarms() == ["unusual"]
    assert await next_run(world, goal, seconds, cost_usd=cost) == []
    assert alarm.shown == Mentions("2 unusual runs")
    await next_run(world, goal, USUAL, cost_usd=2)
    assert await goal.alarms() == []
    await world.wait(days=1, step=DAY)
    assert world.news()[0].shown == Mentions("nightly", "back to the usual")


@pytest.mark.parametrize(
    ("lengths", "then", "costs"),
    [
        ([5] * 6, 0.2, (0.01, 0.2)),
        ([1] * 6, 30, (None, 5)),
        ([USUAL] * 4, 6, (1, 9)),
        ([USUAL, 4, USUAL, USUAL, 5, USUAL, USUAL, USUAL], 6, (None, None)),
        ([USUAL] * 6, None, (1, 1)),
        ([None] * 6, USUAL, (1, 1)),
    ],
    ids=["seconds and cents", "quick", "too few", "often a no-op", "no start", "first start"],
)
async def test_noise_is_not_told(world, lengths, then, costs):
    goal = await with_history(world, lengths, cost_usd=costs[0])
    assert await next_run(world, goal, then, cost_usd=costs[1]) == []


async def test_a_weekly_full_run_is_told_only_the_first_time(world):
    goal = await with_history(world, [300] * 6)
    told = [len(await next_run(world, goal, seconds)) for seconds in [7200, *[300] * 6, 7000]]
    assert told == [1, 0, 0, 0, 0, 0, 0, 0]


async def test_a_frequent_route_waits_for_two_in_a_row(world):
    often = timedelta(minutes=10)
    goal = await with_history(world, [200] * 12, often)
    assert [len(await next_run(world, goal, each, often)) for each in (2, 200, 2, 2)] == [0, 0, 0, 1]


@pytest.mark.parametrize(("then", "alarms"), [(USUAL, 0), (None, 1)])
async def test_an_odd_run_is_not_buried_by_another_before_the_next_look(world, then, alarms):
    goal = await with_history(world)
    await world.say("pause substack")
    await next_run(world, goal, 6)
    await next_run(world, goal, then, timedelta(hours=2))
    told = " ".join(each.shown for each in await world.say("resume substack"))
    assert "6 seconds" in told
    assert (len(await goal.alarms()), "back to the usual" in told) == (alarms, not alarms)


async def test_a_real_spell_is_asked_about_once_and_the_next_is_news(world):
    goal = await with_history(world)
    [alarm] = await next_run(world, goal, 6)
    await world.click(alarm, "It’s real", user=CLEO)
    assert len(await goal.alarms()) == 1
    await world.click(alarm, "It’s real")
    assert alarm.shown == Mentions("Ana said", "is real")
    assert [len(await next_run(world, goal, each)) for each in (7, 5, USUAL, 6)] == [0, 0, 0, 1]


async def test_the_new_normal_is_what_later_runs_are_compared_with(world):
    goal = await with_history(world)
    [alarm] = await next_run(world, goal, 120)
    await world.click(alarm, "This is the new normal")
    for _ in range(4):
        assert await next_run(world, goal, 120) == []
    [alarm] = await next_run(world, goal, USUAL)
    assert alarm.shown == Mentions("took 50 minutes", "usual 2 minutes")


async def test_waiting_for_an_answer_is_not_slowness(world):
    goal = await with_history(world)
    await goal.run("started", id="asks", route="nightly")
    await goal.ask(blocks="posting", run="asks")
    [card] = world.news()
    await world.wait(hours=5)
    await world.click(card, "Publish")
    await world.wait(minutes=45)
    await goal.run(id="asks")
    assert await goal.alarms() == []


async def test_pulses_downtime_is_not_slowness(world):
    goal = await with_history(world)
    await goal.run("started", id="spans", route="nightly")
    await world.restart(after=timedelta(hours=6))
    await goal.run(id="spans")
    assert await goal.alarms() == []


async def test_a_run_that_was_told_as_stuck_is_not_told_again_as_slow(world):
    goal = await with_history(world)
    await goal.run("started", id="slow", route="nightly")
    await world.wait(hours=4)
    assert await goal.alarms() == ["stuck"]
    await goal.run(id="slow")
    assert await goal.alarms() == []


@pytest.mark.parametrize("seconds", [6, USUAL])
async def test_a_compared_success_that_turns_out_a_failure_is_told_as_one(world, seconds):
    goal = await with_history(world)
    await next_run(world, goal, seconds, id="both")
    await goal.run("failed", id="both", error="No rows")
    assert await goal.alarms() == ["failing"]


async def test_a_route_and_a_metric_of_one_name_are_answered_apart(world):
    goal = await world.goal(metrics={"subscribers": COUNT}, no_run_after="off")
    await goal.history(around(100))
    await with_history(world, goal=goal, route="subscribers")
    [alarm] = await next_run(world, goal, 6, route="subscribers")
    await goal.report(55)
    assert len(await summaries(goal)) == 2
    await world.click(alarm, "It’s real: subscribers run")
    assert await summaries(goal) == [Mentions("fell to 55")]


async def test_it_can_be_turned_off_and_on_again(world):
    goal = await with_history(world)
    [alarm] = await next_run(world, goal, 6)
    await reapply(world, goal, unusual_runs="off")
    assert alarm.shown == Mentions("settings changed")
    assert await next_run(world, goal, 5 * USUAL) == []
    await reapply(world, goal, unusual_runs="on")
    assert await summaries(goal) == [Mentions("took 4 hours")]
