"""A job with no schedule is still watched, and is offered the one that it keeps."""

from datetime import timedelta
from itertools import islice
from random import Random

import pytest
from cronsim import CronSim

from bot.lib import clock
from bot.runs.rhythms import rhythm_of
from tests.facts import Mentions
from tests.goals.kit import DAY, at, job, until
from tests.world import START


def learned(starts):
    with clock.turned_to(starts[-1] + timedelta(seconds=30)):
        rhythm = rhythm_of(starts, "UTC")
    return rhythm and rhythm.expression


def keeping(cron, runs, late=20):
    dice = Random(runs)
    return [due + timedelta(seconds=dice.uniform(0, late)) for due in islice(CronSim(cron, START), runs)]


@pytest.mark.parametrize(
    ("cron", "runs", "offered"),
    [
        ("* * * * *", 2_100, "every 1m"),
        ("*/5 * * * *", 400, "every 5m"),
        ("17 * * * *", 30, "every 1h"),
        ("0 */6 * * *", 6, "every 6h"),
        ("*/15 9-17 * * *", 100, "*/15 9-17 * * *"),
        ("*/15 9-17 * * 1-5", 300, "*/15 9-17 * * 1-5"),
        ("0 8,17 * * *", 10, "0 8,17 * * *"),
        ("0 3 * * *", 5, "0 3 * * *"),
        ("58 23 * * *", 9, "55 23 * * *"),
        ("30 8 * * 1-5", 8, "30 8 * * 1-5"),
        ("0 9 * * 1,4", 6, "0 9 * * 1,4"),
        ("0 6 * * 0", 3, "0 6 * * 7"),
        ("0 5 1 * *", 3, "0 5 1 * *"),
        # Too few runs, or too short a time to have seen a night.
        ("0 3 * * *", 4, None),
        ("*/5 * * * *", 200, None),
    ],
)
def test_the_schedule_is_read_from_the_runs(cron, runs, offered):
    assert learned(keeping(cron, runs)) == offered


def test_one_missed_run_and_one_by_hand_do_not_hide_it():
    starts = keeping("0 3 * * *", 14, late=600)
    assert learned(sorted([*starts[:5], *starts[6:], starts[9] + timedelta(hours=7)])) == "0 3 * * *"


def test_a_job_that_drifts_gets_a_period():
    assert learned([START + run * timedelta(hours=25) for run in range(8)]) == "every 1d"


@pytest.mark.parametrize("hours_apart", [0.2, 3, 24, 100])
def test_runs_at_random_have_no_rhythm(hours_apart):
    for seed in range(20):
        dice = Random(seed)
        assert (
            learned(sorted(START + timedelta(hours=dice.uniform(0, 200 * hours_apart)) for _ in range(200)))
            is None
        )


async def nights(world, goal, days, *routes):
    for day in days:
        await until(world, at(world, day, 3, 2))
        for route in routes:
            await goal.run(route=route)
        await until(world, at(world, day, 9, 1))


async def test_the_card_comes_with_the_daily_message_and_accepting_it_shortens_the_wait(world):
    goal = await job(world)
    await nights(world, goal, range(5, 9), "backup")
    assert world.news() == []
    await nights(world, goal, [9], "backup")
    [card] = world.news()
    assert card.shown == Mentions("Expect backup at 03:00 every day", "\n", "UTC", "1 hour late")
    await world.click(card, "Accept")
    await until(world, at(world, 10, 4))
    assert "backup has gone quiet" in world.news()[0].shown


async def test_jobs_share_a_card_and_a_refusal_stands(world):
    goal = await job(world)
    await nights(world, goal, range(5, 10), "backup", "sync")
    [card] = world.news()
    assert card.shown == Mentions("these jobs", "\nbackup at 03:00", "\nsync at 03:00")
    await world.click(card, "Change")
    await world.submit({"option": "No schedule"})
    await nights(world, goal, range(10, 15), "backup", "sync")
    assert world.news() == []


async def test_a_job_with_no_schedule_is_still_missed_beside_those_that_have_one(world):
    hourly = {"route": "sync", "every": "30d", "external": True}
    goal = await job(world, hourly, routes={"mend": ["mend"]}, steps={"mend": {}})
    for route in ("sync", "mend", "backup"):
        await goal.run(route=route)
    await world.wait(days=3, minutes=1, step=DAY)
    [alarm] = world.news()
    assert "backup has gone quiet" in alarm.shown
    await world.click(alarm, "Stop expecting backup")
    assert await goal.alarms() == []
