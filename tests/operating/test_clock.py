"""A clock that leaps, and a process that stands still, silence nothing and raise no false alarm."""

import asyncio
from datetime import timedelta

import pytest

from bot.actions import refresh
from bot.admin.retention import GONE
from bot.workflows.queries import look_again, named
from tests.agent.kit import step
from tests.goals.kit import job, posts
from tests.world import ANA, CHANNEL, DEV

MONTH, YEAR = timedelta(days=30), timedelta(days=365)
NIGHTLY = {"cron": "0 2 * * *", "external": True, "grace": "1h"}


async def a_minute_ahead(world, by, *, meanwhile=None):
    await world.restart(after=by)
    if meanwhile:
        await meanwhile()
    await world.wait(minutes=1)
    await world.restart(after=-by)


def told(world, words, user=ANA):
    return [each for each in world.dms(user) if words in each.shown]


@pytest.mark.parametrize("by", [timedelta(hours=20), MONTH, YEAR])
async def test_after_a_minute_ahead_alarms_messages_and_runs_come_on_time(world, by):
    nightly = await job(world, NIGHTLY)
    own = await world.goal(
        "own",
        metrics={},
        steps={"draft": step("run", "true")},
        routes={"daily": ["draft"]},
        schedules=[{"cron": "0 6 * * *", "route": "daily"}],
    )
    await world.command("digest here", user=DEV, channel=CHANNEL)
    await a_minute_ahead(world, by, meanwhile=nightly.run)
    assert len(told(world, "has been put right", DEV)) == 1
    digests, runs = len(posts(world)), (await own.get("/v1/runs"))["total"]
    world.news()

    await world.wait_until(world.now.replace(day=5, hour=3, minute=1))
    assert await nightly.alarms() == ["no_run"]
    assert "missed its schedule" in world.news()[0].shown
    await world.wait_until(world.now.replace(hour=9, minute=1))
    assert (await own.get("/v1/runs"))["total"] == runs + 1
    assert len(posts(world)) == digests + 1
    assert len(world.news()) == 1
    async with world.http.get("/healthz") as reply:
        assert reply.status == 200


async def test_a_reading_taken_under_the_wrong_clock_counts_for_the_true_day(world):
    letter = await world.goal()
    dated = world.now - timedelta(hours=1)

    async def report():
        await letter.report(6400, at=dated)
        await letter.report(6490)

    await a_minute_ahead(world, MONTH, meanwhile=report)
    readings = (await letter.get("/v1/readings"))["readings"]
    assert [(each["value"], each["at"][:16]) for each in readings] == [
        (6490, "2027-01-04T10:00"),
        (6400, "2027-01-04T09:00"),
    ]
    await world.wait(days=3, minutes=5, step=timedelta(days=1))
    assert "stale" in await letter.alarms()


async def test_a_goal_that_was_made_under_the_wrong_clock_alarms_on_time(stopped_world):
    world = stopped_world
    await world.restart(after=MONTH)
    letter = await world.goal()
    await world.restart(after=-MONTH)
    await world.wait(days=3, minutes=5, step=timedelta(days=1))
    assert "not_measured" in await letter.alarms()


async def test_a_year_ahead_erases_no_log_and_real_downtime_counts_after_a_week(world):
    letter = await world.goal()
    await letter.run(log="fresh")

    async def log():
        return (await letter.get("/v1/runs"))["runs"][0]["log"]

    await a_minute_ahead(world, YEAR)
    assert await log() == "fresh"
    await world.restart(after=YEAR)
    await world.wait(days=8, step=timedelta(days=8))
    await world.restart()
    assert await log() == GONE


async def test_a_clock_that_is_corrected_while_pulse_runs_does_not_stop_its_timers(world):
    nightly = await job(world, NIGHTLY)
    await world.restart(after=MONTH)
    world._frozen.tick(-MONTH)
    # Nothing here makes it tick.
    await world.slack.until(lambda: told(world, "has been put right", DEV), 30)
    await world.wait(days=1)
    assert await nightly.alarms() == ["no_run"]


async def test_a_clock_that_falls_behind_rewrites_nothing_and_is_no_secret(world):
    letter = await world.goal()
    await world.wait(days=10, step=timedelta(days=5))
    await letter.report(6490)
    before = await letter.get("/v1/readings")
    await world.restart(after=-YEAR)
    await world.restart()
    assert len(told(world, "Correct the clock", DEV)) == 1
    async with world.http.get("/healthz") as reply:
        assert reply.status == 503
    await world.restart(after=YEAR)
    assert await letter.get("/v1/readings") == before
    assert told(world, "was down", DEV) == []


@pytest.mark.parametrize("when", ["before the write", "inside the write"])
async def test_a_pause_just_after_a_ping_raises_no_alarm(world, monkeypatch, when):
    minutely = await job(world, {"cron": "* * * * *", "external": True, "grace": "1m"})
    await minutely.run()
    loop = asyncio.get_running_loop()
    loop_time = loop.time

    def stand_still():
        world._frozen.tick(timedelta(seconds=125))
        monkeypatch.setattr(loop, "time", lambda: loop_time() + 125)

    def survey(tx):
        if when == "inside the write":
            stand_still()
        look_again(tx, workflow := named(tx, "substack"))
        refresh.up_to_date(tx, workflow)

    if when == "before the write":
        stand_still()
    await world.pulse.services.database.write(survey)
    await world.pulse.schedule.sign()
    await world.settle()
    assert await minutely.alarms() == []
    assert world.news() == []
