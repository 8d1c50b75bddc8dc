"""A run that reports a day's amounts again."""

from datetime import timedelta
from uuid import uuid4

import pytest

from tests.agent.kit import step
from tests.facts import Mentions
from tests.history.kit import counted

DAY = timedelta(days=1)
REVENUE = {"revenue": {"kind": "count", "unit": "$"}}


async def shop(world, prints="echo METRIC: revenue=500", **settings):
    steps = {"takings": step("run", prints, measures=["revenue"])}
    return await world.goal(metrics=REVENUE, steps=steps, routes={"nightly": ["takings"]}, **settings)


def cards(world):
    return [each for each in world.dms() if "The day’s total" in each.buttons]


async def run(world, times=1):
    for _ in range(times):
        await world.say("run takings")


@pytest.mark.parametrize(("answer", "then", "later"), [("The day’s total", 1, 1), ("More on top", 3, 4)])
async def test_a_rerun_adds_nothing_until_the_owner_has_said_once_what_it_gives(world, answer, then, later):
    goal = await shop(world, "echo METRIC: revenue=300; echo METRIC: revenue=200")
    await run(world, 3)
    [card] = cards(world)
    assert card.shown == Mentions("$500", "4 January")
    assert await counted(goal, "revenue") == [300, 200]
    await world.click(card, answer)
    assert (await goal.status())["value"] == 500 * then
    await run(world)
    assert ((await goal.status())["value"], cards(world)) == (500 * later, [])


async def test_the_question_comes_again_once_its_answer_is_removed_from_memory(world):
    goal = await shop(world)
    await run(world, 2)
    await world.click(cards(world)[0], "More on top")
    await world.choose(await world.command("memory substack"), "Remove")
    await run(world)
    assert ((await goal.status())["value"], len(cards(world))) == (1000, 1)


async def test_a_days_total_leaves_other_days_and_other_sources_alone(world):
    goal = await shop(world)
    await run(world)
    await world.wait(days=1, step=DAY)
    await goal.report(7, "revenue")
    await run(world, 2)
    await world.click(cards(world)[0], "The day’s total")
    assert (await goal.status())["value"] == 1007


@pytest.mark.parametrize(("cron", "total", "asked"), [("0 * * * *", 1500, 0), ("0 11 * * *", 500, 1)])
async def test_a_scheduled_run_is_a_rerun_only_if_it_is_due_once_a_day(world, cron, total, asked):
    goal = await shop(world, schedules=[{"cron": cron, "route": "nightly"}])
    await run(world)
    await world.wait(hours=2, step=timedelta(hours=1))
    assert ((await goal.status())["value"], len(cards(world))) == (total, asked)


async def test_a_step_that_dates_its_figure_can_be_run_again_unasked(world):
    goal = await shop(world, "echo METRIC: revenue=500 at=2027-01-03")
    await run(world, 2)
    assert (await counted(goal, "revenue"), cards(world)) == ([500], [])


async def outside_run(world, goal, amount):
    """As `pulse run` reports one."""
    key = (await goal.run())["id"]
    return await goal.report(amount, "revenue", run=key, id=key, at=world.now)


async def test_a_job_that_runs_elsewhere_and_prints_the_same_amount_again_is_asked_about(world):
    goal = await world.goal(metrics=REVENUE)
    await outside_run(world, goal, 500)
    assert "from a rerun" in (await outside_run(world, goal, 500))["warnings"][0]
    assert ((await goal.status())["value"], len(cards(world))) == (500, 1)


@pytest.mark.parametrize(("every", "total", "asked"), [(DAY, 303, 1), (DAY / 24, 408, 0)])
async def test_a_job_with_no_schedule_is_known_by_its_rhythm(world, every, total, asked):
    goal = await world.goal(metrics=REVENUE)
    for amount in (100, 101, 102):
        await world.wait(seconds=every.total_seconds(), step=every)
        await outside_run(world, goal, amount)
    await outside_run(world, goal, 105)
    assert ((await goal.status())["value"], len(cards(world))) == (total, asked)


async def test_a_failed_try_that_gave_nothing_does_not_make_reruns_a_habit(world):
    goal = await world.goal(metrics=REVENUE)
    for amount in (100, 101):
        await goal.run("failed")
        await outside_run(world, goal, amount)
        await world.wait(days=1, step=DAY)
    for amount in (102, 105):
        await outside_run(world, goal, amount)
    assert ((await goal.status())["value"], len(cards(world))) == (303, 1)


@pytest.mark.parametrize(
    ("signals", "named", "amounts", "total", "asked"),
    [
        ([], True, (500, 500), 500, 1),
        (["/start"], True, (500, 520), 500, 1),
        ([], True, (1, 1, 1), 3, 0),
        ([], True, (49, 9, 20), 78, 0),
        ([], False, (9, 9), 18, 0),
    ],
)
async def test_a_new_jobs_rerun_is_asked_about_and_single_sales_add_up(
    world, signals, named, amounts, total, asked
):
    goal = await world.goal(metrics=REVENUE)
    for amount in amounts:
        rid = uuid4() if named else ""
        for ending in (*(f"{each}?rid={rid}" for each in signals), f"?rid={rid}&metric=revenue:{amount}"):
            await world.http.post(goal.ping_url + ending)
            await world.wait(minutes=1)
    assert ((await goal.status())["value"], len(cards(world))) == (total, asked)
