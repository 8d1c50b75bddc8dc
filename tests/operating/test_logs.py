"""The server's log, and its stop."""

import asyncio
import json
import logging
import sys
from uuid import uuid4

import aiohttp
import pytest
from pydantic import TypeAdapter, ValidationError

from bot.config.settings import Settings
from handlers.cli.server_log import LogFormat
from jobs.commands.environment import with_secrets
from tests.agent.kit import step
from tests.storage.kit import sql
from tests.work.conftest import latch  # noqa: F401
from tests.world import ANA, CHANNEL

# Each holds the word that must not get out.
OWN = {
    "slack_bot_token": "planted-bot",
    "slack_app_token": "planted-app",
    "slack_signing_secret": "planted-signing",
    "anthropic_api_key": "planted-key",
    "pulse_metrics_token": "planted-for-metrics",
    "pulse_database_url": "postgresql://pulse:planted%40db@db.example/pulse",
    "pulse_redis_url": "redis://:planted-redis@cache.example/0",
    "pulse_smtp_url": "smtp://me%40example.com:planted-smtp@mail.example",
    "pulse_heartbeat_url": "https://monitor.example/push/planted-heartbeat",
}
PARTS = ["planted@db", "planted-redis", "planted-smtp", "/push/planted-heartbeat"]
OTHERS = [
    "pulse_planted" + "a" * 43,
    "whsec_planted" + "a" * 32,
    "xoxb-planted-of-another-app",
    "/email/answer/planted" + "a" * 40,
    "https://n8n.example/resume/planted?signature=planted",
    "wss://wss.slack.example/link/?ticket=planted",
    "https://hooks.slack.com/actions/T1/2/planted",
    "{'Authorization': 'Bearer planted'}",
]


def written(fault, *, as_json, message="It failed on %s"):
    try:
        raise RuntimeError("The outer one.") from fault
    except RuntimeError:
        record = logging.LogRecord("jobs", logging.ERROR, "", 0, message, (fault,), sys.exc_info())
    return LogFormat(Settings(_env_file=None, **OWN), as_json=as_json).format(record)


@pytest.mark.parametrize("as_json", [True, False])
def test_no_kind_of_secret_in_a_fault_reaches_the_log(as_json, monkeypatch):
    monkeypatch.setenv("FORGE", "planted by a step")
    keys = [str(uuid4()), "0123456789abcdef" * 4]
    for secret in (*OWN.values(), *PARTS, *OTHERS, *keys, with_secrets("${FORGE}")):
        line = written(ValueError(f"before {secret} after"), as_json=as_json)
        assert [each for each in ("planted", *keys) if each in line] == []
        assert line.count(" after") == 2
    long_secret = "planted" * 30
    with pytest.raises(ValidationError) as cut_short:
        TypeAdapter(int).validate_python(long_secret)
    assert "planted" not in written(cut_short.value, as_json=as_json)
    assert "planted" not in written(ValueError("planted-bot"), as_json=as_json, message="A slip: %d")


def test_nobodys_words_can_pass_for_a_record():
    forged = ValueError("x\n2027-01-04T10:00:00 ERROR forged\x1b[2J")
    assert len(written(forged, as_json=True).splitlines()) == 1
    first, *rest = written(forged, as_json=False).splitlines()
    assert first.endswith("+00:00 ERROR jobs: It failed on x")
    assert all(line.startswith("  ") and "\x1b" not in line for line in rest)


@pytest.mark.sqlite
async def test_a_real_fault_is_one_json_line_with_its_reference_and_no_secret(machine, slack):
    ping_url = await machine.goal()
    secrets = [slack.bot_token, slack.app_token, machine.env["PULSE_TOKEN"], ping_url.rpartition("/")[2]]
    refuse = f"SELECT RAISE(ABORT, 'jammed {' '.join(secrets)}')"
    sql(machine.database, f"CREATE TRIGGER jam BEFORE INSERT ON run BEGIN {refuse}; END")
    server = await machine.serve()
    status, reply = await server.get(f"/ping/{secrets[-1]}")
    server.process.terminate()
    log = (await server.process.communicate())[1].decode()
    [fault] = map(json.loads, log.splitlines())
    assert (status, fault["level"], fault["message"].split()[1] in reply) == (503, "error", True)
    assert "jammed [masked] [masked] [masked] [masked]" in fault["exception"]
    assert [each for each in secrets if each in log] == []


async def test_sigterm_answers_waiting_requests_ends_the_step_and_runs_nothing_twice(machine, slack, latch):  # noqa: F811
    await machine.goal()
    slow = step("run", f"trap 'echo tidied >> ran; exit' TERM; {latch.announce}; {latch.wait}")
    with (machine.folder / "letter/workflow.yml").open("a") as file:
        file.write(f"steps: {json.dumps({'slow': slow})}\n")
    assert (await machine.pulse("apply", "letter")).code == 0
    server = await machine.serve()
    headers = {"Authorization": f"Bearer {machine.env['PULSE_TOKEN']}"}
    async with aiohttp.ClientSession(server.url, headers=headers) as http:
        await http.post("/v1/decisions", json={"id": "a", "question": "Go?", "options": ["Yes", "No"]})
        waiting = asyncio.ensure_future(http.get("/v1/decisions/a?wait=60"))
        # A wait makes it block work, which sends its card.
        await machine.told("Go?")
        await slack.command(ANA, CHANNEL, "run letter slow")
        await latch.reached()
        ended = await server.stop()
        assert (await (await waiting).json())["state"] == "open"
    assert (ended.code, ended.err) == (0, "")
    await latch.deserted()

    await machine.serve()
    await machine.told("The run of slow was cut short")
    assert (machine.folder / "letter/ran").read_text().split() == ["slow", "tidied"]
