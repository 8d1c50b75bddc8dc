"""What a step measured, what it should have, and what the log says of its run."""

import asyncio
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from tests.agent.kit import step
from tests.facts import Mentions
from tests.work.kit import answer_to, begin, finish, last_run
from tests.world import START


async def sales(world, script, **settings):
    measuring = step("run", script, measures=["pipeline"])
    return await world.goal(**{"metrics": {"pipeline": {}}, "steps": {"measure": measuring}} | settings)


async def log_of(world):
    return (await world.command("log substack")).shown


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("""echo 'METRIC: pipeline="$541,000"'""", "is not a plain number"),
        ("echo Done", "no METRIC line"),
        ("echo METRIC: pipline=5", 'no metric "pipline"'),
        ("echo METRIC: pipeline=5 at=yesterday", "not a date"),
        # A real process has the real clock, so it is told the time.
        (
            f"pulse report pipeline --unavailable 'the login expired' --at {START.isoformat()}",
            "the login expired",
        ),
    ],
)
async def test_a_step_that_should_have_measured_says_why_it_did_not(world, script, reason):
    letter = await sales(world, script)
    told = await answer_to(world, "run measure")

    [result] = [each for each in told if each.startswith("The run of measure")]
    [alarm] = [each for each in told if "not being measured" in each]
    assert result.count("not measure pipeline") == 1
    assert (reason in result, reason in alarm, "succeeded" in result) == (True, True, False)
    assert (await letter.status())["status"] == "not_measured"


async def test_the_owner_hears_of_a_scheduled_step_that_missed_a_supporting_metric(world):
    schedule = {"cron": "0 12 * * *", "route": "measure"}
    await sales(world, "true", metrics={"subscribers": {}, "pipeline": {}}, schedules=[schedule])
    await world.wait(days=1, step=timedelta(hours=2))

    assert any("not measure pipeline" in each.shown for each in world.news())


async def test_a_dated_line_is_that_days_figure_however_often_the_step_runs(world):
    script = "echo METRIC: pipeline=120 at=2027-01-03"
    letter = await sales(world, script, metrics={"pipeline": {"kind": "count"}})
    assert "It measured 120 pipeline for 3 January" in (await answer_to(world, "run measure"))[-1]
    assert "The run of measure succeeded." in (await answer_to(world, "run measure"))[-1]

    listed = (await letter.get("/v1/readings"))["readings"]
    assert [(each["day"], each["value"]) for each in listed] == [("2027-01-03", 120)]


async def test_readings_past_the_limit_are_counted_and_told(world):
    letter = await sales(
        world, "yes METRIC: pipeline=1 | head -500000", metrics={"pipeline": {"kind": "count"}}
    )
    told = " ".join(await answer_to(world, "run measure"))

    assert told == Mentions("first 10,000 readings", "490,000 more")
    assert (await letter.get("/v1/readings?limit=1"))["total"] == 10_000


async def test_a_job_under_pulse_run_stores_9000_readings_and_its_failure(world):
    letter = await world.goal(metrics={"sales": {"kind": "count"}})
    job = "yes METRIC: sales=1 | head -9000; echo METRIC: sales=1,5; echo METRIC: seals=1; exit 3"
    process = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("pulse"), "run", "sh", "-c", job),
        env={"PULSE_URL": world.url, "PULSE_TOKEN": letter.token, "HOME": str(world.home)},
        stdout=asyncio.subprocess.DEVNULL,
    )

    assert await process.wait() == 3
    run = await last_run(letter)
    assert (run["status"], (await letter.get("/v1/readings?limit=1"))["total"]) == ("failed", 9_000)
    assert ["'1,5'" in run["warnings"][0], '"seals"' in run["warnings"][1]] == [True, True]


async def test_a_command_that_reports_its_own_failure_and_exits_0_has_failed(world):
    body = '{\\"id\\": \\"$PULSE_RUN\\", \\"status\\": \\"failed\\", \\"error\\": \\"No login\\"}'
    script = f'curl -sS -H "Authorization: Bearer $PULSE_TOKEN" -d "{body}" $PULSE_URL/v1/runs'
    await world.goal(steps={"load": step("run", script)})

    assert "The run of load failed: No login." in await answer_to(world, "run load")


async def test_the_log_says_what_became_of_each_run(world, latch):
    await world.goal(steps={"slow": latch.step(), "load": step("run", "true"), "bad": step("run", "exit 3")})
    await world.say("run load")
    await world.say("run bad")
    await begin(world, latch, "run slow")
    await world.say("run load")
    assert await log_of(world) == Mentions("Queued a run", "load")
    await world.say("stop")
    await finish(world)

    log = await log_of(world)
    assert "load, which succeeded" in log
    assert log == Mentions("bad, which failed", "exit code 3")
    assert log == Mentions("slow, which was", "cut short")
    assert log == Mentions("Asked for", "load", "did not start")
    assert log.count("Started a run of load") == 1
