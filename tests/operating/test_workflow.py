"""The workflow's commands against a real server."""

import signal

import pytest

from tests.facts import Mentions
from tests.world import ANA

PUBLISH = ("decide", "Publish the draft?", "--option", "Publish", "--option", "Hold", "--expect", "Publish")


@pytest.fixture
async def server(machine):
    server = await machine.serve()
    await machine.goal()
    return server


async def test_a_run_is_stored_with_its_readings_and_its_exit_code_passes_through(machine, server):
    ended = await machine.pulse("run", "--", "sh", "-c", "echo METRIC: subscribers=6490; exit 3")
    assert (ended.code, ended.out, ended.err) == (3, "METRIC: subscribers=6490\n", "")
    assert [run["status"] for run in (await machine.api("/v1/runs"))["runs"]] == ["failed"]
    assert (await machine.api("/v1/goal"))["value"] == 6490


async def test_a_report_made_while_pulse_is_stopped_arrives_with_the_next(machine, server):
    await server.stop()
    assert (await machine.pulse("report", "subscribers=6490")).code == 0
    await machine.serve()
    assert (await machine.pulse("report", "subscribers=6500")).code == 0
    readings = (await machine.api("/v1/readings?metric=subscribers"))["readings"]
    assert [each["value"] for each in readings] == [6500, 6490]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
async def test_a_waiting_question_outlasts_the_server_and_its_answer_reaches_memory(machine, server, how):
    waiting = await machine.start("pulse", *PUBLISH)
    card = await machine.told("Publish the draft?")
    await server.stop(how)
    await machine.slack.until(lambda: not machine.slack.delivery.sockets.open)
    await machine.serve()
    await machine.slack.click(ANA, card, "Publish")
    ended = await waiting.ended()
    assert (ended.code, ended.out) == (0, "Publish\n")
    assert await machine.told("Applied") is await machine.told("Publish the draft?") is card
    context = (await machine.pulse("context")).out
    assert "Grow the newsletter." in context
    assert "Publish the draft?" in context


async def test_a_running_server_notices_a_new_goal_and_then_its_revoked_credentials(machine):
    server = await machine.serve()
    ping = (await machine.goal()).removeprefix(server.url)
    await machine.told("Letter")
    assert await server.get(ping) == (200, "OK")
    ended = await machine.pulse("token", "letter", "--revoke")
    assert ended.out == Mentions("letter", "no longer work")
    assert (await server.get(ping))[0] == 404
    assert "token" in (await machine.pulse("report", "subscribers=1")).refusal


async def test_the_lines_that_token_prints_work_in_a_shell(machine, server):
    del machine.env["PULSE_URL"], machine.env["PULSE_TOKEN"]
    shell = await machine.start("sh", "-c", 'eval "$(pulse token letter-pulse)" && pulse context --json')
    assert "Grow the newsletter." in (await shell.ended()).json["soul"]
