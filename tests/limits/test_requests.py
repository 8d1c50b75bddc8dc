"""How large and how frequent a request may be, on each way in."""

import asyncio
import gzip
import os

from tests.api.kit import assert_nothing_stored, assert_one_sentence, readings, runs
from tests.connectors.kit import REPO, event_of, hook
from tests.facts import Mentions
from tests.limits.kit import MCP, READING, attempt, tool_call
from tests.mail.kit import mailed_question, visit
from tests.operating.machine import BIN

HOOKED = {"repo": REPO, "workflows": {"nightly.yml": "nightly"}, "hook_secret": "${HOOK_SECRET}"}
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
MEGABYTE = 1024**2


async def test_every_way_in_counts_once_against_one_workflows_rate(github, stopped_world):
    world = stopped_world
    await world.start(pulse_rate_limit=5)
    noisy, quiet = await world.goal(github=HOOKED), await world.goal("quiet")
    report = tool_call("report_reading", **READING)
    assert await hook(world, event_of(github.add()), secret="a stranger’s") == 401

    assert (await attempt(noisy, "POST", "/v1/readings", READING))[0] == 200
    assert await attempt(noisy, "GET", noisy.ping_url) == (200, None, "OK")
    assert await hook(world, event_of(github.add())) == 200
    assert "stored" in (await attempt(noisy, "POST", "/mcp", report, **MCP))[2]
    assert (await attempt(noisy, "POST", "/mcp", LIST_TOOLS, **MCP))[0] == 200

    assert (await attempt(noisy, "POST", "/v1/readings", READING))[:2] == (429, "12")
    status, retry_after, sentence = await attempt(noisy, "GET", noisy.ping_url)
    assert (status, retry_after) == (429, "12")
    assert_one_sentence(sentence, "5 requests a minute")
    assert await hook(world, event_of(github.add())) == 429
    assert "5 requests a minute" in (await attempt(noisy, "POST", "/mcp", report, **MCP))[2]
    assert (await attempt(noisy, "POST", "/mcp", LIST_TOOLS, **MCP))[:2] == (429, "12")
    await quiet.report(1)

    await world.wait(seconds=12)
    assert len(await readings(noisy)) == 2
    await noisy.get("/v1/runs", expect=429)
    await world.wait(seconds=12)
    assert len(await runs(noisy)) == 2


async def test_the_command_keeps_a_refused_report_and_sends_it_later(stopped_world):
    world = stopped_world
    await world.start(pulse_rate_limit=3)
    letter = await world.goal()
    env = {"PULSE_URL": world.url, "PULSE_TOKEN": letter.token, "PULSE_SPOOL": str(world.home / "spool")}

    async def report(value):
        process = await asyncio.create_subprocess_exec(
            *(BIN / "pulse", "report", f"subscribers={value}", "--at", f"2027-01-0{value}"),
            cwd=world.home,
            env=os.environ | env,
            stderr=asyncio.subprocess.PIPE,
        )
        _, said = await process.communicate()
        assert process.returncode == 0
        return said.decode()

    for _ in range(3):
        await letter.status()
    said = await report(1)
    assert said == Mentions("3 requests", "a minute") and "is kept" in said
    await world.wait(minutes=1)
    await report(2)
    assert [each["value"] for each in await readings(letter)] == [2, 1]


async def test_a_mails_link_has_its_own_rate_and_size(office, stopped_world):
    world = stopped_world
    mail = {"pulse_smtp_url": office.url, "pulse_smtp_from": "pulse@example.com"}
    await world.start(pulse_rate_limit=5, pulse_public_url="https://pulse.example.com", **mail)
    goal, asked, mail = await mailed_question(world, office, recommend="Publish")
    link = mail.links["Accept"]
    while (await attempt(goal, "GET", "/v1/goal"))[0] == 200:
        pass

    status, words = await visit(world, link, "POST", option="0", reason="x" * MEGABYTE)
    assert (status, "too long" in words) == (400, True)
    assert [(await visit(world, link))[0] for _ in range(4)] == [200] * 4
    status, words = await visit(world, link, "POST", option="0")
    assert (status, "Nothing was changed" in words) == (429, True)
    await world.wait(minutes=1)
    assert (await goal.decision(asked))["state"] == "open"
    assert (await visit(world, link, "POST", option="0"))[0] == 200


async def test_a_body_that_is_too_large_or_too_deep_is_refused_on_every_way_in(github, world):
    letter = await world.goal(github=HOOKED)
    large, deep = b" " * (MEGABYTE + 1), b'{"a":' * 300 + b"1" + b"}" * 300
    for path in ("/v1/readings", "/v1/runs", "/mcp", "/hooks/github/substack"):
        for body, more in ((large, {}), (gzip.compress(large), {"Content-Encoding": "gzip"})):
            status, _, text = await attempt(letter, "POST", path, body, **MCP | more)
            assert (status, "over 1 MB" in text) == (413, True), path
    for path in ("/v1/readings", "/v1/runs", "/mcp"):
        status, _, text = await attempt(letter, "POST", path, deep, **MCP)
        assert (status, "200 levels" in text) == (400, True), path
    assert await hook(world, deep) == 400
    assert (await attempt(letter, "GET", f"{letter.ping_url}?route={'a' * 8_200}"))[0] == 400
    await assert_nothing_stored(letter)


async def test_a_time_from_github_that_no_run_can_have_is_refused(github, world):
    letter = await world.goal(github=HOOKED)
    for at in ("0001-01-01T00:00:00+23:00", "1200-01-01T00:00:00Z", "9999-12-31T23:59:59-23:00"):
        assert await hook(world, event_of(github.add(created_at=at, updated_at=at))) == 400
    assert await runs(letter) == []
