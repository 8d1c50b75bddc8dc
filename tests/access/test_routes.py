"""The table's rows for HTTP and MCP."""

import gc
import hmac
import json
from urllib.parse import urlencode

import pytest
from aiohttp import web

from tests.access.keys import TASK, every_token, judge, request
from tests.access.stage import ABE, ASH, ERROR, OBJECTIVE, OLA, PEOPLE, QUESTION, SLUG
from tests.access.table import entry_point, entry_points, section
from tests.connectors.kit import HOOK_SECRET, REPO, event_of
from tests.mail.kit import mailed_digest, mailed_question, sign_up, visit
from tests.world import BEN, CHANNEL, GUEST, OUTSIDER

pytestmark = pytest.mark.sqlite

METRICS_TOKEN = "a-long-token-for-prometheus"
KEYED = "Routes with a key of their own"


@pytest.fixture(autouse=True)
def _everything_on(office, stopped_world):
    stopped_world.usual_settings |= {
        "pulse_smtp_url": office.url,
        "pulse_smtp_from": "pulse@example.com",
        "pulse_public_url": "https://pulse.example.com",
        "pulse_metrics_token": METRICS_TOKEN,
    }


def served(world):
    """From the router of the server that is listening. HEAD is whatever GET is."""
    runners = [each for each in gc.get_objects() if type(each) is web.AppRunner]
    [runner] = [each for each in runners if any(at[1] == world.settings.pulse_port for at in each.addresses)]
    routes = runner.app.router.routes()
    return {f"{each.method.replace('HEAD', 'GET')} {each.resource.canonical}" for each in routes}


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


async def mcp(stage, token, message):
    return await request(stage, "POST", "/mcp", token, {"Accept": "application/json"}, json=message)


async def test_every_route_and_tool_has_a_row(stopped_world):
    world = stopped_world
    await world.start()
    assert served(world) == entry_points("Calls", KEYED, "Links in email")
    headers = {"Authorization": f"Bearer {(await world.goal()).token}", "Accept": "application/json"}
    async with world.http.post("/mcp", json=rpc("tools/list"), headers=headers) as reply:
        tools = {tool["name"] for tool in (await reply.json())["result"]["tools"]}
    assert tools == {cells["Tool"] for cells in section("Calls").values()} - {""}


async def test_which_token_may_make_each_call(far, stage):
    tokens, world, letter = await every_token(stage, far), stage.world, stage.letter
    await letter.ask("Send the plover issue?", id="answered", blocks="the issue")
    await world.click(world.dms(OLA)[-1], "Publish", user=OLA)
    await letter.post("/v1/ask", {"text": "How are we doing?", "id": "thread"})
    task = stage.sql("select key from buildertask")
    concern = dict.fromkeys(("summary", "impact", "evidence", "reproduction"), "Slow.")
    soul = "## Objective\n\nSell binoculars.\n\n## Success Criteria\n\nSales.\n"
    # The id in its path, its body, and what comes back or is stored.
    calls = {
        "GET /v1/goal": (None, None, "4,321"),
        "GET /v1/context": (None, None, OBJECTIVE),
        "GET /v1/readings": (None, None, "4321"),
        "POST /v1/readings": (None, {"metric": "subscribers", "value": 4400}, "'value': 4400.0"),
        "GET /v1/runs": (None, None, ERROR),
        "POST /v1/runs": (None, {"id": "new", "status": "failed", "error": "No ink."}, "No ink."),
        "POST /v1/files": (None, {"run": "new", "name": "out.md", "content": "SGk="}, "('attachment', "),
        "POST /v1/notes": (None, {"text": "Deployed."}, "('note', "),
        "POST /v1/concerns": (None, concern | {"severity": "low", "classification": "bug"}, "('concern', "),
        "POST /v1/decisions": (None, {"question": "Print?", "options": ["Yes", "No"]}, "('decision', "),
        "GET /v1/decisions/{id}": ("open", None, QUESTION),
        "POST /v1/decisions/{id}/applied": ("answered", {}, "'state': 'applied'"),
        "POST /v1/decisions/{id}/withdraw": ("open", {"reason": "Moot."}, "'state': 'withdrawn'"),
        "POST /v1/ask": (None, {"text": "What next?"}, "('inquiry', "),
        "POST /v1/ask, with the owner's words": (
            None,
            {"text": "So?", "owner_said": "Go."},
            "('memoryline', ",
        ),
        "GET /v1/ask/{id}": ("thread", None, "4,321"),
        "PUT /v1/plan": (None, {"steps": {"export": {}}}, "('decision', "),
        "PUT /v1/plan, naming a step that Pulse starts": (None, {"steps": {"publish": {}}}, ""),
        "POST /v1/soul": (None, {"soul": soul, "why": "It pays."}, "('decision', "),
        "GET /v1/inbox": (None, None, TASK),
        "POST /v1/inbox/{id}/reply": (task, {"text": "It waits."}, "'reply': 'It waits.'"),
    }

    async def as_a_tool(token, tool, arguments):
        reply = await mcp(stage, token, rpc("tools/call", name=tool, arguments=arguments))
        failed = reply["status"] == 200 and json.loads(reply["body"])["result"].get("isError")
        return reply | {"status": 403} if failed else reply

    for row, cells in section("Calls").items():
        tool = cells.pop("Tool")
        for column, cell in cells.items():
            token, where = tokens[column], f"{row}: {column}"
            if not tool:
                await judge(stage, where, cell, "get_status", mcp(stage, token, rpc("tools/list")))
                continue
            id, body, proof = calls[row]
            method, path = entry_point(row).format(id=id).split()
            await judge(stage, where, cell, proof, request(stage, method, path, token, json=body))
            arguments = (body or {}) | ({"id": id} if id else {})
            await judge(stage, f"{tool} for {where}", cell, proof, as_a_tool(token, tool, arguments))
    stage.check()


def signature(secret, text):
    return hmac.digest(secret.encode(), text.encode(), "sha256").hex()


async def test_a_route_with_a_key_of_its_own_takes_no_other(far, github, bare_stage):
    stage, world = bare_stage, bare_stage.world
    await world.start()
    watch = {"repo": REPO, "workflows": {"nightly.yml": "nightly"}, "hook_secret": "${HOOK_SECRET}"}
    letter = await stage.goal(github=watch, steps={"draft": {"webhook": far.url, "effect": "run"}})
    await stage.neighbour()
    await letter.report(4321)
    old_ping, _ = stage.credentials
    tokens = await every_token(stage, far)
    event = json.dumps(event_of(github.add(conclusion="success")))

    def ping(key, token):
        return request(stage, "POST", f"/ping/{key or '-'}?metric=subscribers:4400", token)

    def hook(key, token):
        signed = {"X-Hub-Signature-256": f"sha256={signature(key, event)}"} if key else {}
        headers = {"X-GitHub-Event": "workflow_run"} | signed
        return request(stage, "POST", f"/hooks/github/{SLUG}", token, headers, data=event)

    def from_slack(key, token):
        fields = {"command": "/pulse", "text": f"pause {SLUG}", "user_id": OLA, "channel_id": CHANNEL}
        body = urlencode(fields | {"trigger_id": "1.2", "response_url": stage.slack.origin})
        now = str(int(world.now.timestamp()))
        signed = {"X-Slack-Signature": f"v0={signature(key, f'v0:{now}:{body}')}"} if key else {}
        headers = {"Content-Type": "application/x-www-form-urlencoded", "X-Slack-Request-Timestamp": now}
        return request(stage, "POST", "/slack/events", token, headers | signed, data=body)

    def get(path):
        return lambda key, _token: request(stage, "GET", path, key)

    # How it is called, its key, an old one, and what comes back or is stored.
    routes = {
        "* /ping/{key}{signal}": (ping, stage.credentials[0], old_ping, "'value': 4400.0"),
        "POST /hooks/github/{slug}": (hook, HOOK_SECRET, "an old secret", "'key': 'github-"),
        "POST /slack/events": (from_slack, stage.slack.signing_secret, "an old secret", "Paused the goal"),
        "GET /metrics": (get("/metrics"), METRICS_TOKEN, "an-old-token", "# TYPE pulse_"),
        "GET /healthz": (get("/healthz"), None, "an-old-token", '"ok":true'),
        "GET /client.pyz": (get("/client.pyz"), None, "an-old-token", "pulse/cli.py"),
        "GET /openapi.json": (get("/openapi.json"), None, "an-old-token", "/v1/readings"),
    }
    for row, cells in section(KEYED).items():
        call, present, old, proof = routes[row]
        keys = tokens | {"its key": present, "old key": old}
        for column, cell in cells.items():
            action = call(keys[column], tokens.get(column))
            await judge(stage, f"{row}: {column}", cell, proof, action, anonymous=row.startswith("GET"))
    stage.check()

    await world.restart(pulse_metrics_token=None)
    assert (await request(stage, "GET", "/metrics", METRICS_TOKEN))["status"] == 404


async def test_whose_link_from_an_email_works(office, bare_stage):
    stage, world, slack = bare_stage, bare_stage.world, bare_stage.slack
    await world.start()
    slack.users[GUEST].guest = slack.users[OUTSIDER].outsider = False
    letter = await stage.goal(private=False, collaborators=[each for each in PEOPLE.values() if each != OLA])
    await letter.report(4321)
    await letter.ask(QUESTION)

    async def links_of(user):
        await sign_up(world, office, user)
        links = (await mailed_digest(world, office, user)).links.values()
        paths = [each.removeprefix(world.settings.url).partition("?")[0] for each in links]
        return {path.split("/")[2]: path for path in paths}

    links = {"revoked": await links_of(BEN)}
    links |= {role: await links_of(user) for role, user in PEOPLE.items()}
    links |= {
        column: {kind: f"/email/{kind}/{token}" for kind in ("answer", "stop")}
        for column, token in (("workflow", letter.token), ("none", ""))
    }
    await stage.goal(collaborators=[BEN, ABE, ASH, GUEST, OUTSIDER])
    await stage.owner_goes_away()
    slack.users[GUEST].guest = slack.users[OUTSIDER].outsider = True
    await world.wait(minutes=2)
    for user in (GUEST, OUTSIDER):
        await world.command("help", user=user)

    proofs = {
        "GET /email/answer/{token}": QUESTION,
        "POST /email/answer/{token}": "'state': 'answered'",
        "GET /email/stop/{token}": "Stop these emails?",
        "POST /email/stop/{token}": "'address': None",
    }
    for row, cells in section("Links in email", private=stage.private).items():
        method, path = entry_point(row).split()
        stage.sql("update decision set owner_only = ?", "the owner's alone" in row)
        stage.sql("update decision set approvers = ?", json.dumps([ABE]) if "approvers" in row else None)
        stage.sql("update decision set draft_version = ?", "draft" in row)
        for column, cell in cells.items():
            form = {"option": "0"} if method == "POST" else None
            action = request(stage, method, links[column][path.split("/")[2]], data=form)
            member = column in ("owner", "collaborator", "asker") or (
                column in ("member", "admin", "stand-in") and not stage.private
            )
            await judge(
                stage, f"{row}: {column}", cell, proofs[entry_point(row)], action, knows_its_name=member
            )
    stage.check()


async def test_a_link_shows_nothing_to_someone_who_has_since_become_a_guest(office, stopped_world):
    world = stopped_world
    await world.start()
    *_, mail = await mailed_question(world, office, user=BEN)
    world.slack.users[BEN].guest = True
    await world.wait(minutes=2)
    status, _ = await visit(world, next(each for each in mail.links.values() if "/answer/" in each))
    assert status == 403
