"""Schedules given as a period, or as one of systemd's calendar events."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.lib.validation import validated
from bot.spec import ScheduleSpec
from pulse.errors import Refusal
from tests.facts import Mentions
from tests.goals.kit import DAY, alarms_begin_at, at, job, until
from tests.world import START


async def test_a_period_runs_from_the_last_run_with_one_more_as_its_grace(world):
    goal = await job(world, {"route": "poll", "every": "5m"})
    await world.wait(minutes=3)
    await goal.run(route="poll")
    assert await alarms_begin_at(world, goal, at(world, 4, 10, 13)) == ["no_run"]
    await goal.run(route="poll")
    assert await goal.alarms() == []


async def test_a_calendar_event_knows_its_weekdays_and_its_zone(world):
    goal = await job(world, {"route": "report", "oncalendar": "Tue,Fri 08:30 America/New_York"})
    await until(world, at(world, 5, 13, 30))
    await goal.run(route="report")
    assert await alarms_begin_at(world, goal, at(world, 8, 14, 30)) == ["no_run"]


@pytest.mark.parametrize(
    ("times", "last", "upcoming"),
    [
        ({"oncalendar": "daily"}, "2027-01-04 00:00", "2027-01-05 00:00"),
        ({"oncalendar": "*-*~1 23:00"}, "2026-12-31 23:00", "2027-01-31 23:00"),
        ({"oncalendar": "Sat *-*-1..7 18:00"}, "2027-01-02 18:00", "2027-02-06 18:00"),
        ({"oncalendar": "*:0/15"}, "2027-01-04 09:45", "2027-01-04 10:15"),
        ({"every": "6h"}, "2027-01-04 06:00", "2027-01-04 12:00"),
    ],
)
def test_the_times_on_either_side_of_a_moment(times, last, upcoming):
    schedule = validated(ScheduleSpec, times)
    found = schedule.last_occurrence(START, "UTC"), schedule.next_occurrence(START, "UTC")
    assert found == tuple(datetime.fromisoformat(each).replace(tzinfo=UTC) for each in (last, upcoming))


@pytest.mark.parametrize(
    ("times", "facts"),
    [
        ({"every": "20s"}, ["1m or more"]),
        ({"every": "5m", "cron": "@daily"}, ["remove either cron or every"]),
        ({"oncalendar": "Funday 08:00"}, ["Funday", "not a calendar event"]),
        ({"oncalendar": "2027-03-01 08:00"}, ["would end"]),
        ({"oncalendar": "*-02-30 08:00"}, ["hardly ever"]),
        ({"oncalendar": "08:00 Asia/Tokyo", "timezone": "UTC"}, ["time zone already"]),
    ],
)
def test_a_mistake_is_named(times, facts):
    with pytest.raises(Refusal) as refused:
        validated(ScheduleSpec, times)
    assert str(refused.value) == Mentions(*facts)


async def test_pulse_starts_a_route_at_each_period_but_not_while_the_job_is_paused(world):
    goal = await job(world, {"route": "tick", "every": "12h"}, steps={"tick": {"command": ["true"]}})
    await world.wait(days=1, step=timedelta(hours=2))
    assert (await goal.get("/v1/runs?route=tick"))["total"] == 2
    [listed] = await world.say("jobs substack")
    await world.choose(listed, "Pause")
    await world.wait(days=2, step=DAY)
    await world.choose(listed, "Resume")
    assert ((await goal.get("/v1/runs"))["total"], await goal.alarms()) == (2, [])


async def test_an_edit_to_another_job_excuses_no_missed_run(world):
    backup = {"route": "backup", "cron": "0 11 4 * *", "external": True}
    await (await job(world, backup)).run(route="backup")
    await until(world, at(world, 4, 11, 30))
    goal = await job(world, backup, {"route": "other", "cron": "0 0 1 6 *", "external": True})
    await until(world, at(world, 4, 12, 1))
    assert await goal.alarms() == ["no_run"]
