"""Each HTTP route, and each MCP tool."""

import hmac
import json
import uuid
from base64 import b64encode
from collections.abc import Awaitable, Callable
from typing import Any

from benchmarks.speed import controls
from benchmarks.speed.rig import METRICS_TOKEN, Json, Rig
from benchmarks.speed.stores import HOOK_SECRET, MAIN, REPO
from blocks.actions import Action, Target
from bot.actions import builder_tasks, email_links
from bot.lib import clock
from bot.workflows.queries import named
from storage.tables import BuilderTaskKind, Decision
from storage.tables.messages import Mailbox
from tests.world import BEN, SOUL

# Takes the call, its tool, the id in its path and its body.
Send = Callable[[str, str, str | None, Json | None], Awaitable[Any]]
CONCERN = {
    "severity": "low",
    "classification": "bug",
    "impact": "Late.",
    "evidence": "Logs.",
    "reproduction": "Run.",
}


async def over_http(rig: Rig) -> None:
    async def send(call: str, _tool: str, id: str | None, body: Json | None) -> None:
        method, path = call.format(id=id).split()
        with rig.timed(f"HTTP: {call}", read=method == "GET"):
            await rig.call(method, path, body)

    await _every_call(rig, send)


async def over_mcp(rig: Rig) -> None:
    async def send(call: str, tool: str, id: str | None, body: Json | None) -> None:
        wanted = {"name": tool, "arguments": (body or {}) | ({"id": id} if id else {})}
        with rig.timed(f"MCP: {tool}", read=call.startswith("GET")):
            reply = await rig.call(
                "POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": wanted}
            )
        rig.require(not reply["result"].get("isError"), reply)

    await _every_call(rig, send)


def an_hour_later(rig: Rig) -> None:
    """For the limits on questions and edits an hour, which a benchmark would soon reach."""
    for table, column in (("decision", "created_at"), ("inquiry", "last_at"), ("revision", "at")):
        rig.sql(f"update {table} set {column} = datetime({column}, '-2 hours')")


async def _every_call(rig: Rig, send: Send) -> None:
    async def make(call: str, tool: str, body: Json | None = None, id: str | None = None) -> None:
        await send(call, tool, id, body)
        await rig.rest()

    an_hour_later(rig)
    key = f"n{rig.noise.randrange(10**9)}"
    await make("POST /v1/readings", "report_reading", {"metric": "subscribers", "value": 6_400})
    await make("POST /v1/runs", "report_run", {"id": key, "status": "succeeded", "route": "main"})
    content = b64encode(rig.noise.randbytes(100_000)).decode()
    await make("POST /v1/files", "attach_file", {"run": key, "name": "out.bin", "content": content})
    await make("POST /v1/notes", "add_note", {"text": f"Deployed {key}."})
    await make("POST /v1/concerns", "raise_concern", CONCERN | {"summary": f"Step {key} is slow."})
    for what, tool in (("goal", "get_status"), ("context", "get_context"), ("readings", "list_readings")):
        await make(f"GET /v1/{what}", tool)
    await make("GET /v1/runs", "list_runs")

    for id in (key, f"{key}-moot"):
        await make(
            "POST /v1/decisions", "ask_owner", {"id": id, "question": f"Send {id}?", "options": ["Yes", "No"]}
        )
    await make("POST /v1/decisions/{id}/withdraw", "withdraw_decision", {"reason": "Moot."}, f"{key}-moot")
    await make("GET /v1/decisions/{id}", "get_decision", id=key)
    await controls.press(rig, Action.CHOOSE, Target(goal=rig.goal(), id=rig.newest("decision") - 1).value)
    await rig.rest()
    await make("POST /v1/decisions/{id}/applied", "mark_applied", {}, key)

    await make("POST /v1/ask", "ask_pulse", {"id": key, "text": "How are we doing?"})
    await make("GET /v1/ask/{id}", "get_answer", id=key)
    await make("PUT /v1/plan", "put_plan", {"steps": {key: {}}})
    await make("POST /v1/soul", "propose_soul", {"soul": f"{SOUL}\nAnd {key}.\n", "why": "It pays."})
    with rig.store.transaction() as tx:
        task = builder_tasks.send(tx, named(tx, MAIN), BuilderTaskKind.QUESTION, f"Why is {key} slow?").key
    await make("GET /v1/inbox", "read_inbox")
    await make("POST /v1/inbox/{id}/reply", "reply_to_inbox", {"text": "It waits."}, task)


async def long_lists(rig: Rig) -> None:
    """For a supporting metric, on days that no other round has."""
    start = clock.now() - rig.noise.uniform(400, 4_000) * clock.DAY
    moments = [(start + minute * clock.MINUTE).isoformat() for minute in range(1_000)]
    for name, base in (("new", 500), ("corrections", 600)):
        readings = [{"metric": "opens", "value": base + rig.noise.random(), "at": at} for at in moments]
        with rig.timed(f"HTTP: POST /v1/readings, 1,000 {name}"):
            await rig.call("POST", "/v1/readings", readings)
        await rig.rest()


async def large_enclosures(rig: Rig) -> None:
    key, content = f"n{rig.noise.randrange(10**9)}", b64encode(rig.noise.randbytes(5 * 1024**2)).decode()
    with rig.timed("HTTP: POST /v1/files, 5 MB"):
        await rig.call("POST", "/v1/files", {"run": key, "name": "out.bin", "content": content})
    draft = " ".join(str(rig.noise.random()) for _ in range(1_200))[:20_000]
    files = [{"name": "out.bin", "content": content}]
    with rig.timed("HTTP: POST /v1/decisions, the longest draft and 5 MB"):
        asked = {"id": key, "question": "Send it?", "options": ["Yes"], "draft": draft, "attachments": files}
        await rig.call("POST", "/v1/decisions", asked)
    await rig.call("POST", f"/v1/decisions/{key}/withdraw", {"reason": "Moot."})
    await rig.rest()


async def other_routes(rig: Rig) -> None:
    async def request(name: str, path: str, **how: Any) -> None:
        with rig.timed(f"HTTP: {name}", read=name.startswith("GET /email")):
            async with rig.http.request(name.split()[0], rig.url + path, **how) as reply:
                rig.require(reply.ok, f"{name}: {await reply.text(errors='replace')}")
        await rig.rest()

    ping = f"/ping/{rig.sql('select ping_key from workflow where slug = :slug', slug=MAIN)}"
    rid = uuid.UUID(int=rig.noise.getrandbits(128))
    await request("GET /ping", f"{ping}?route=main")
    await request("GET /ping, start", f"{ping}/start?route=main&rid={rid}")
    await request("POST /ping, log", f"{ping}/log?route=main&rid={rid}", data="Half way.\n" * 100)
    await request("GET /ping, end with a reading", f"{ping}?route=main&rid={rid}&metric=subscribers:6400")
    await request("GET /healthz", "/healthz")
    await request("GET /metrics", "/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"})
    await request("GET /client.pyz", "/client.pyz")
    await request("GET /openapi.json", "/openapi.json")

    event = _github_event(rig.noise.randrange(10**9))
    signature = "sha256=" + hmac.digest(HOOK_SECRET.encode(), event, "sha256").hex()
    headers = {"X-GitHub-Event": "workflow_run", "X-Hub-Signature-256": signature}
    await request("POST /hooks/github", f"/hooks/github/{MAIN}", data=event, headers=headers)

    card = await controls.ask(rig)
    with rig.store.transaction() as tx:
        mailbox = tx.merge(Mailbox(user_id=BEN, address="ben@example.com", secret="a secret", edition=card))
        answer, stop = (
            email_links.answer_path(mailbox, tx.get_one(Decision, card)),
            email_links.stop_path(mailbox),
        )
    for name, path in (("/email/answer", answer), ("/email/stop", stop)):
        await request(f"GET {name}", path)
        await request(f"POST {name}", path, data={"option": "0"})


def _github_event(id: int) -> bytes:
    times = dict.fromkeys(("created_at", "run_started_at", "updated_at"), f"{clock.now():%Y-%m-%dT%H:%M:%SZ}")
    run = {
        "id": id,
        "run_attempt": 1,
        "name": "Build",
        "path": ".github/workflows/build.yml",
        "event": "schedule",
    }
    run |= {
        "head_branch": "main",
        "head_repository": {"full_name": REPO},
        "html_url": "https://github.example/run",
    }
    run |= {"status": "completed", "conclusion": "success"}
    return json.dumps({"workflow_run": run | times, "repository": {"full_name": REPO}}).encode()


PARTS = (over_http, over_mcp, long_lists, large_enclosures, other_routes)
