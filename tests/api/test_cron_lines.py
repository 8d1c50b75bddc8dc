"""The lines that `connect` gives, run with sh and curl."""

import re
from datetime import timedelta

import pytest

from tests.api.kit import assert_nothing_stored, readings, runs
from tests.api.test_ping import sh
from tests.facts import Mentions


async def cron_lines(world, naming, script):
    """The commands of the lines by their schedules, and a program for them to run."""
    write_program(world.home / naming, script)
    shown = (await world.command("connect substack")).shown
    lines = re.findall(r"^(\d+ \d+ \S+ \S+ \S+) (.*)$", shown, re.MULTILINE)
    assert not any("%" in line for _, line in lines)  # Cron would read it as the end of the command.
    return {when: line for when, line in lines if f"./{naming}" in line}


async def cron_line(world, naming, script):
    return (await cron_lines(world, naming, script))["0 9 * * *"]


def write_program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("printed", "value"), [("6490", 6490), ("0", 0), ("-1.5", -1.5), ("7.500", 7.5), ("1.2e+06", 1_200_000)]
)
async def test_the_measuring_line_reports_a_number(world, letter, printed, value):
    assert await sh(await cron_line(world, "measure", f"echo {printed}"), world.home) == (0, "")

    assert (await letter.status())["value"] == value


async def test_a_measure_that_prints_nothing_is_not_a_zero_and_the_owner_hears(world, letter):
    status, _ = await sh(await cron_line(world, "measure", "exit 1"), world.home)
    await world.wait(days=1, step=timedelta(days=1))

    assert status != 0
    assert await readings(letter) == []
    assert any(each.shown == Mentions("subscribers", "no value") for each in world.news())


async def test_the_measuring_line_does_not_hide_a_jobs_failures(world, letter):
    job, measure = await cron_line(world, "your-job", "exit 3"), await cron_line(world, "measure", "echo 5")
    for line in (job, measure, job, measure):
        await sh(line, world.home)
    await world.settle()

    assert await letter.alarms() == ["failing"]
    assert "Exit status 3" in world.news()[0].shown


async def test_the_measuring_line_works_for_a_name_that_is_not_ascii(world):
    letter = await world.goal(metrics={"abonnés": {}})

    assert await sh(await cron_line(world, "measure", "echo 12"), world.home) == (0, "")
    assert (await letter.status())["value"] == 12


async def test_a_retry_counts_once_and_the_next_run_counts_again(world):
    letter = await world.goal(metrics={"signups": {"kind": "count"}})
    job, measure = await cron_line(world, "your-job", "true"), await cron_line(world, "measure", "echo 40")
    retrying = 'curl() { command curl "$@"; command curl "$@"; }; '

    for times in (1, 2):
        assert await sh(f"{retrying}{job}; {measure}", world.home) == (0, "")
        assert len(await runs(letter)) == times
        assert [each["value"] for each in await readings(letter)] == [40] * times


async def test_each_route_that_is_expected_has_its_line(world):
    schedules = [{"cron": "0 3 * * *", "route": "nightly"}, {"cron": "0 8 * * 1", "route": "résumé"}]
    letter = await world.goal(schedules=[each | {"external": True} for each in schedules])
    lines = await cron_lines(world, "your-job", "true")

    for each in schedules:
        assert await sh(lines[each["cron"]], world.home) == (0, "")
        assert (await runs(letter))[0]["route"] == each["route"]


async def test_one_line_can_be_pasted_into_a_terminal(world, letter):
    [line] = re.findall(r"^curl .*$", (await world.command("connect substack")).shown, re.MULTILINE)

    assert await sh(line) == (0, "OK")
    await assert_nothing_stored(letter)
