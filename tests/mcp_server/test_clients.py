"""The official MCP client, over stdio to a real `pulse mcp`, and over HTTP to /mcp."""

import json
import re
import shlex
import socket
from contextlib import asynccontextmanager
from string import Template

import httpx2
import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.agent.kit import newsletter
from tests.builder.kit import FIX, approved_fix, coding_agent, connect_window, rules
from tests.facts import Mentions
from tests.operating.machine import BIN, ROOT
from tests.world import ANA, CHANNEL, SOUL

EXAMPLE = ROOT / "examples/coding-agent"
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def on_stdio(url, token, **how):
    """Started as the example's configuration says."""
    text = Template((EXAMPLE / "mcp.json").read_text()).substitute(PULSE_URL=url, PULSE_TOKEN=token)
    server = json.loads(text)["mcpServers"]["pulse"]
    command = str(BIN / server["command"])
    return Client(StdioServerParameters(command=command, args=server["args"], env=server["env"]), **how)


@asynccontextmanager
async def over_http(url, token, **how):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), **how) as client,
    ):
        yield client


async def use(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize("connect", [on_stdio, over_http])
@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_an_agent_follows_the_examples_instructions(model, world, connect, mode, version):
    agent = await coding_agent(world, await newsletter(world))
    fix = await approved_fix(model, world)
    async with connect(world.url, agent.token, mode=mode) as client:
        assert client.protocol_version == version
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert set(re.findall(r"`(\w+)`", (EXAMPLE / "instructions.md").read_text())) <= tools
        assert (await use(client, "get_context"))["soul"] == SOUL

        [item] = (await use(client, "read_inbox"))["inbox"]
        assert item["text"] == FIX
        await use(client, "reply_to_inbox", id=item["id"], text="It reads the new key.")
        await world.settle()
        assert "Applied" in fix.shown

        rules(model, "change", "Tuesday is better.")
        thread = await use(client, "ask_pulse", text="Send on Tuesday?", would=["change"])
        assert (thread["answer"], thread["may_act"]) == ("Tuesday is better.", False)
        await world.settle()
        card = world.news()[-1]
        await world.click(card, "Go ahead")
        assert (await use(client, "get_answer", id=thread["thread"]))["may_act"]
        await use(client, "ask_pulse", thread=thread["thread"], done=True, text="Moved it.")
    await world.settle()
    assert card.shown == Mentions("Builder reports", "Moved it.")


async def test_a_workflow_reports_and_asks_through_the_other_tools(world):
    agent = await coding_agent(world, await world.goal())
    concern = dict.fromkeys(["summary", "impact", "evidence", "reproduction"], "The count is cached.")
    async with over_http(world.url, agent.token) as client:
        await use(client, "report_reading", metric="subscribers", value=6490)
        await use(client, "report_run", id="first", status="succeeded")
        assert (await use(client, "get_status"))["value"] == 6490
        assert (await use(client, "list_readings", metric="subscribers", limit=1))["total"] == 1
        assert [each["id"] for each in (await use(client, "list_runs"))["runs"]] == ["first"]
        await use(client, "raise_concern", severity="high", classification="bug", **concern)

        odd_id = "a/b?c#{d} é%2F"
        await use(client, "ask_owner", id=odd_id, question="Post?", options=["Yes", "No"], blocks="the post")
        await world.settle()
        await world.click(world.news()[-1], "Yes")
        assert (await use(client, "get_decision", id=odd_id, wait=5))["answer"]["option"] == "Yes"
        assert (await use(client, "mark_applied", id=odd_id))["state"] == "applied"
        asked = await use(client, "ask_owner", question="Again?", options=["Yes", "No"])
        assert (await use(client, "withdraw_decision", id=asked["id"], reason="No."))["state"] == "withdrawn"

        assert (await use(client, "put_plan", steps={"export": {}}))["state"] == "asked"
        assert (await use(client, "propose_soul", soul=f"{SOUL}Kinder.", why="It fits."))["state"] == "asked"


async def test_every_call_of_the_api_is_a_tool_with_a_sound_schema(world):
    letter = await world.goal()
    paths = (await letter.get("/openapi.json"))["paths"]
    async with over_http(world.url, letter.token) as client:
        tools = (await client.list_tools()).tools
    assert len(tools) == sum(len(methods) for path, methods in paths.items() if path.startswith("/v1/"))
    manual = (ROOT / "docs/reference/api.md").read_text()
    for tool in tools:
        Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description
        assert f"`{tool.name}`" in manual


async def test_a_mistake_comes_back_as_a_sentence(world):
    letter = await world.goal()
    async with over_http(world.url, letter.token) as client:
        assert "subscribers" in await refusal(client, "report_reading", metric="subscriber", value=1)
        assert "colour" in await refusal(
            client, "report_reading", metric="subscribers", value=1, colour="red"
        )
        assert "id is missing" in await refusal(client, "get_decision", id="..")
        assert "no decision" in await refusal(client, "get_decision", id="../goal")
        assert "no tool" in await refusal(client, "approve")
        assert "--builder" in await refusal(client, "read_inbox")


async def test_the_line_in_the_owners_window_works_as_pasted(world):
    await world.goal()
    *_, url, _, header = shlex.split(re.search(r"claude mcp add .*", await connect_window(world))[0])
    async with over_http(url.removesuffix("/mcp"), header.removeprefix("Authorization: Bearer ")) as client:
        assert await use(client, "read_inbox") == {"inbox": []}


async def test_http_takes_no_request_without_a_live_token(world):
    letter = await world.goal()
    async with world.http.post("/mcp", json=LIST_TOOLS) as reply:
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    await world.click(await world.command("connect substack"), "Revoke all")
    assert "revoked" in (await letter.post("/mcp", LIST_TOOLS, expect=401))["error"]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b'{"jsonrpc": "2.0"}', b"[" * 100_000], ids=len)
async def test_a_malformed_request_is_the_callers_fault(world, body):
    letter = await world.goal()
    headers = {
        "Authorization": f"Bearer {letter.token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    async with world.http.post("/mcp", data=body, headers=headers) as reply:
        assert reply.status == 400


async def test_stdio_outlasts_a_restart_and_says_when_its_token_is_revoked(world):
    letter = await world.goal()
    async with on_stdio(world.url, letter.token) as client:
        await world.restart()
        await use(client, "get_status")
        await world.click(await world.command("connect substack"), "Revoke all")
        assert "revoked" in await refusal(client, "get_status")


async def test_stdio_says_when_pulse_is_down():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        async with on_stdio(f"http://127.0.0.1:{held.getsockname()[1]}", "pulse_token") as client:
            assert "not answering" in await refusal(client, "get_status")


async def test_stdio_does_not_start_without_a_token(machine):
    assert (await machine.pulse("mcp")).refusal == Mentions("PULSE_TOKEN", "not set")


async def test_without_the_extra_pulse_serves_and_each_way_in_says_what_to_install(machine, slack):
    (machine.folder / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(mcp=None, mcp_types=None)"
    )
    machine.env["PYTHONPATH"] = str(machine.folder)
    machine.use_http_mode()
    await machine.goal()
    server = await machine.serve()
    assert ".[mcp]" in (await machine.pulse("mcp")).refusal
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
        headers = {"Authorization": f"Bearer {machine.env['PULSE_TOKEN']}"}
        reply = await http.post(f"{server.url}/mcp", json=LIST_TOOLS, headers=headers)
    assert (reply.status_code, ".[mcp]" in reply.json()["error"]) == (404, True)

    await slack.click(ANA, await slack.command(ANA, CHANNEL, "connect letter"), "Connect a coding agent")
    await slack.until(lambda: slack.modal(ANA) and "PULSE_TOKEN" in slack.modal(ANA).shown, 60)
    assert "admin must install" in slack.modal(ANA).shown
    assert "claude mcp add" not in slack.modal(ANA).shown
