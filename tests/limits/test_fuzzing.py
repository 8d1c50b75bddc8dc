"""schemathesis against /openapi.json. FUZZ_SECONDS=600 makes it a long run, and FUZZ_SEED another one."""

import asyncio
import json
import os
import sys
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from bot.workflows import tokens
from handlers.mcp.tools import TOOLS
from tests.connectors.kit import HOOK_SECRET, REPO, FarSide
from tests.limits.kit import in_store
from tests.operating.machine import BIN, ROOT

SECONDS = os.environ.get("FUZZ_SECONDS")
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


class Fence:
    """While it is up, this process can look up no name and connect to nothing but the allowed ports."""

    def __init__(self):
        self.ports, self.stopped = None, []
        sys.addaudithook(self._hear)

    def _hear(self, event, arguments):
        if self.ports and event in ("socket.connect", "socket.getaddrinfo"):
            host, port = (arguments[1] if event == "socket.connect" else arguments)[:2]
            if host != "127.0.0.1" or port not in self.ports:
                self.stopped.append((host, port))
                raise PermissionError(f"{host}:{port} is outside the test.")


@pytest.fixture
async def trap():
    """A server that Pulse may not call, and whose address many of the questions give as their callback."""
    trap = FarSide()
    await trap.start()
    yield trap
    await trap.server.close()


@pytest.fixture
def fence():
    fence = Fence()
    yield fence
    fence.ports = None


def port_of(url):
    return urlsplit(url).port


async def schemathesis(world, token, given):
    length = ["--max-time", SECONDS] if SECONDS else ["-n", "3", "--phases", "fuzzing"]
    process = await asyncio.create_subprocess_exec(
        *(BIN / "schemathesis", "run", f"{world.url}/openapi.json", "-H", f"Authorization: Bearer {token}"),
        *("--checks", ",".join(CHECKS), "--seed", os.environ.get("FUZZ_SEED", "1"), *length),
        *("--generation-database", "none", "--suppress-health-check", "all", "--warnings", "off"),
        *("--no-shrink", "--continue-on-failure", "--max-redirects", "0", "--request-timeout", "120"),
        cwd=world.home,
        env={"SCHEMATHESIS_HOOKS": str(ROOT / "tests/limits/fuzz_hooks.py"), "FUZZ_GIVEN": json.dumps(given)},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    report, _ = await process.communicate()
    return process.returncode, report.decode()


async def test_nothing_that_is_sent_causes_a_fault_or_a_call_to_anywhere(github, stopped_world, trap, fence):
    world = stopped_world
    await world.start(pulse_rate_limit=0)
    watched = {"repo": REPO, "workflows": {"nightly.yml": "nightly"}, "hook_secret": "${HOOK_SECRET}"}
    builder = await world.goal(github=watched)
    builder.token = await in_store(world, lambda tx, goal: tokens.issue(tx, goal, for_owner=True))
    await builder.ask(id="known")
    await builder.post("/v1/ask", {"id": "known", "text": "How are we doing?"})
    given = {
        "ping_key": builder.ping_url.rpartition("/")[2],
        "hook_secret": HOOK_SECRET,
        "tools": list(TOOLS),
    }
    given |= {"repo": REPO, "file": "nightly.yml", "trap": f"{trap.url}/resume"}
    fence.ports = {port_of(url) for url in (world.url, world.slack.api_url)}

    status, report = await schemathesis(world, builder.token, given)
    print(report)
    # What was stored must also be judged, drawn and sent without a fault.
    await world.wait(days=1, step=timedelta(days=1))
    await world.open_home()

    assert status == 0
    assert trap.received == fence.stopped == []
    assert (await builder.get("/v1/runs"))["total"] > 0
