"""A job that keeps its schedule by another zone's clock gets one card, and no daily false alarm."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, alarms_begin_at, job, until
from tests.work.kit import reapply

NIGHTLY = {"cron": "0 3 * * *", "route": "nightly", "external": True}


def next_at(world, hour, minute=0):
    """In UTC."""
    moment = world.now.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return moment if moment > world.now else moment + DAY


async def arrives(world, goal, hour, minute=0, *, days=1, route="nightly"):
    """Gives the messages of those days."""
    for _ in range(days):
        await world.wait_until(next_at(world, hour, minute) + timedelta(seconds=20), step=timedelta(hours=6))
        await goal.run(route=route)
    return world.news()


def cards(messages):
    return [each for each in messages if "Read the schedule" in each.shown and "Accept" in each.buttons]


async def on_utc(world, zone="Asia/Tokyo"):
    goal = await job(world, NIGHTLY, timezone=zone)
    [card] = cards(await arrives(world, goal, 3, days=2))
    return goal, card


@pytest.mark.parametrize(
    ("zone", "off", "messages"), [("Asia/Tokyo", "9 hours late", 4), ("America/New_York", "5 hours early", 3)]
)
async def test_a_week_on_utc_is_one_card_and_then_quiet(world, zone, off, messages):
    goal = await job(world, NIGHTLY, timezone=zone)
    week = await arrives(world, goal, 3, days=7)
    [card] = cards(week)
    assert card.shown == Mentions("nightly", off, "on time in UTC")
    assert card.shown == Mentions("daily check", f"stay in {zone}")
    assert (len(week), week[-1]) == (messages, card)


@pytest.mark.parametrize(
    ("at", "says"),
    [((21, 30), ["5.5 hours early", "Asia/Kolkata"]), ((8, 0), ["5 hours late", "America/New_York"])],
)
async def test_a_zone_that_nobody_here_uses_is_named_after_three_runs(world, at, says):
    goal = await job(world, NIGHTLY, timezone="UTC")
    assert cards(await arrives(world, goal, *at, days=2)) == []
    [card] = cards(await arrives(world, goal, *at))
    assert card.shown == Mentions(*says)


async def test_a_job_that_runs_through_the_working_day_is_found_by_its_first_and_last_runs(world):
    goal = await job(world, NIGHTLY | {"cron": "0 9-12 * * *", "grace": "20m"}, timezone="Europe/Athens")
    told = [each for hour in (9, 10, 11, 12, 9) for each in await arrives(world, goal, hour)]
    [card] = cards(told)
    assert card.shown == Mentions("2 hours late", "UTC")
    assert [each for hour in (10, 11, 12, 9) for each in await arrives(world, goal, hour)] == []


async def test_a_job_that_is_late_by_varying_amounts_gets_no_card(world):
    goal = await job(world, NIGHTLY, timezone="UTC")
    for hour, minute in ((5, 0), (6, 0), (7, 20), (8, 0)):
        assert cards(await arrives(world, goal, hour, minute)) == []


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York"])
async def test_a_run_that_is_missing_at_its_shifted_time_still_alarms(world, zone):
    goal, _ = await on_utc(world, zone)
    assert await alarms_begin_at(world, goal, next_at(world, 3) + timedelta(hours=1)) == ["no_run"]


async def test_the_mend_holds_across_daylight_saving(world):
    await until(world, datetime(2027, 3, 9, 12, tzinfo=UTC))
    goal = await job(world, NIGHTLY, timezone="UTC")
    [card] = cards(await arrives(world, goal, 8, days=3))
    await world.click(card, "Accept")
    assert card.shown == Mentions("Applied", "America/New_York")
    await arrives(world, goal, 8)
    assert await arrives(world, goal, 7, days=2) == []
    assert await alarms_begin_at(world, goal, next_at(world, 7) + timedelta(hours=1)) == ["no_run"]


async def test_declined_it_is_not_asked_again_and_stays_quiet_until_a_run_is_missing(world):
    goal, card = await on_utc(world)
    await world.click(card, "Change")
    await world.submit({"option": "Leave the schedule"})
    assert card.shown == Mentions("unchanged", "not ask", "only if one is missing")
    assert await arrives(world, goal, 3, days=3) == []
    assert await alarms_begin_at(world, goal, next_at(world, 3) + timedelta(hours=1)) == ["no_run"]
    assert cards(await arrives(world, goal, 3, days=2)) == []


async def test_an_extra_run_leaves_the_card_and_a_return_to_the_schedule_withdraws_it(world):
    goal, card = await on_utc(world)
    await arrives(world, goal, 11, 17)
    assert "Accept" in card.buttons
    await arrives(world, goal, 18)
    assert "Withdrawn" in card.shown
    assert await alarms_begin_at(world, goal, next_at(world, 18) + timedelta(hours=1)) == ["no_run"]


async def test_a_mend_in_the_folder_withdraws_the_card(world):
    goal, card = await on_utc(world)
    await reapply(world, goal, schedules=[NIGHTLY | {"timezone": "utc"}])
    assert "Withdrawn" in card.shown
    assert await arrives(world, goal, 3, days=2) == []


async def test_the_jobs_of_one_crontab_share_a_card(world):
    goal = await job(world, NIGHTLY, NIGHTLY | {"cron": "0 5 * * *", "route": "sync"}, timezone="Asia/Tokyo")
    told = []
    for _ in range(3):
        told += await arrives(world, goal, 3) + await arrives(world, goal, 5, route="sync")
    [card] = cards(told)
    assert card.shown == Mentions("nightly and sync")
    assert told[-1] == card
