"""A workflow of jobs alone, and the schedules that are expected of it, from Slack's forms."""

import re

import pytest

from bot.workflows.queries import named, spec_of
from tests.facts import Mentions
from tests.world import ANA

JOBS = {"Name": "Cron", "source": "There is no number: only watch its jobs"}
STARTED = {"steps": {"send": {"command": ["true"]}}}


async def schedules(world):
    spec = await world.pulse.services.database.read(lambda tx: spec_of(named(tx, "substack")))
    return [each.model_dump(mode="json", exclude_defaults=True) for each in spec.schedules]


async def edit(world, lines):
    await world.command("edit")
    return await world.submit({"Expected schedules": lines})


async def test_a_workflow_of_jobs_needs_only_a_name_and_is_told_how_to_ping(world):
    await world.command("new")
    assert "only jobs" in (await world.submit(JOBS | {"number": "runs"}))["number"]
    assert await world.submit({"number": ""}) == {}
    [welcome] = world.dms()
    assert welcome.shown == Mentions(
        "I now watch the jobs of Cron", "\n", "\n", "./your-job; curl", "\n", "route=nightly"
    )
    assert "spreadsheet" not in welcome.shown
    await world.command("edit")
    assert await world.submit() == {}
    assert "Changed" not in (await world.command("log")).shown


async def test_a_job_that_misses_the_schedule_typed_for_it_is_told_by_name(world):
    await world.command("new")
    assert await world.submit(JOBS | {"Expected schedules": "backup 0 11 * * *\nsync: 0 11 * * *"}) == {}
    url = re.search(r"0 11 \* \* \* .*(/ping/[\w-]+)", world.slack.modal(ANA).shown)[1]
    world.news()
    await world.wait(hours=1)
    async with world.http.get(f"{url}?route=sync") as reply:
        assert reply.status == 200
    await world.wait(hours=2)
    [alarm] = world.news()
    assert "backup" in alarm.shown
    assert "sync" not in alarm.shown


async def test_each_way_to_write_a_schedule_is_read_and_reads_back(world):
    await world.goal()
    lines = 'a 0 3 * * *\n\nb: every 5m\nc OnCalendar=Mon..Fri 09:00\nd "@daily"\ne weekly\nSat 10:00'
    assert await edit(world, lines) == {}
    stored = await schedules(world)
    assert stored == [
        {"external": True} | each
        for each in (
            {"route": "a", "cron": "0 3 * * *"},
            {"route": "b", "every": "5m"},
            {"route": "c", "oncalendar": "Mon..Fri 09:00"},
            {"route": "d", "cron": "@daily"},
            {"route": "e", "oncalendar": "weekly"},
            {"oncalendar": "Sat 10:00"},
        )
    ]
    await world.command("edit")
    form = world.slack.modal(ANA)
    written = form.state()["values"]["schedules"]["value"]["value"]
    assert await world.submit({"schedules": f"{written}\n# nothing new"}) == {}
    assert await schedules(world) == stored


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sync 0 25 * * *", "hour"),
        ("sync 0 3 * *", "five fields"),
        ("sync every 5", "not a duration"),
        ("sync", "has no schedule"),
        ("a/b: every 5m", "cannot be a name"),
        ("backup: 0 3 * * *", "says the same"),
        ("send 0 4 * * *", "I start send myself"),
    ],
)
async def test_a_bad_line_is_named_and_nothing_is_stored(world, line, cause):
    own = [{"route": "send", "cron": "0 8 * * *"}]
    await world.goal(**STARTED, schedules=own)
    assert (await edit(world, f"backup 0 3 * * *\n\n{line}"))["schedules"] == Mentions("Line 3", cause)
    assert await schedules(world) == own


async def test_what_a_line_cannot_say_and_what_pulse_starts_both_stay(world):
    own = {"route": "send", "cron": "0 8 * * *"}
    backup = {"route": "backup", "external": True, "grace": "3h", "fail_after": 2, "timezone": "Asia/Tokyo"}
    await world.goal(**STARTED, schedules=[backup | {"cron": "0 3 * * *"}, own], no_run_after="off")
    assert await edit(world, "backup: 0 4 * * *") == {}
    assert await schedules(world) == [own, backup | {"cron": "0 4 * * *"}]
    assert (await world.command("log")).shown == Mentions("0 3 * * *", "0 4 * * *")
    assert await edit(world, "") == {}
    assert await schedules(world) == [own]
