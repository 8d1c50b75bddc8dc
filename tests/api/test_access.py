"""Tokens, and the two pages that need none."""

import re

import jsonschema
import pytest

from tests.api.kit import assert_nothing_stored, assert_one_sentence, readings, runs, send


async def description(world):
    async with world.http.get("/openapi.json") as reply:
        return await reply.json()


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer pulse_wrong", "Basic YTpi", "Bearer é"])
async def test_every_call_needs_a_token(world, letter, header):
    paths = (await description(world))["paths"]
    calls = [(method, path) for path in paths if path.startswith("/v1") for method in paths[path]]
    assert len(calls) == 19

    for method, path in calls:
        status, answer = await send(letter, method, path, Authorization=header)
        assert status == 401
        assert_one_sentence(answer["error"], "/pulse connect")


async def test_the_ping_key_is_no_token(letter):
    key = letter.ping_url.rpartition("/")[2]

    assert (await send(letter, "GET", "/v1/context", Authorization=f"Bearer {key}"))[0] == 401


async def test_a_token_sees_only_its_own_workflow(world, letter):
    other = await world.goal("podcast")
    await letter.report(5, id="a")
    await letter.run()
    await letter.run()
    await letter.ask(id="a")

    await assert_nothing_stored(other)
    assert (await other.status())["slug"] == "podcast"
    await other.get("/v1/decisions/a", expect=404)
    await other.post("/v1/decisions/a/applied", expect=404)
    await other.post("/v1/decisions/a/withdraw", {"reason": "Mine"}, expect=404)
    await other.get((await letter.get("/v1/runs?limit=1"))["next"], expect=400)


async def test_two_workflows_may_use_the_same_ids(world, letter):
    other = await world.goal("podcast")
    for each, value, status in ((letter, 5, "failed"), (other, 6, "succeeded")):
        await each.report(value, id="a")
        await each.run(status)
        await each.ask(f"{value}?", id="a")

    assert [each["value"] for each in await readings(letter)] == [5]
    assert [each["status"] for each in await runs(letter)] == ["failed"]
    assert (await letter.get("/v1/decisions/a"))["question"] == "5?"


async def test_revoking_ends_the_token_and_the_ping_url(world, letter):
    await world.click(await world.command("connect substack"), "Revoke all")

    await letter.report(5, expect=401)
    assert (await world.http.get(letter.ping_url)).status == 404


async def test_an_archived_goal_takes_no_reports_and_says_how_to_bring_it_back(world, letter):
    await world.command("archive substack")

    assert_one_sentence((await letter.report(5, expect=403))["error"], "unarchive substack")
    assert (await world.http.get(letter.ping_url)).status == 403


async def test_real_requests_and_replies_fit_the_description(world, letter):
    described = await description(world)
    question = {"id": "a", "question": "Go?", "options": ["No", {"label": "Go", "effect": "run"}]}
    calls = [
        ("post", "/v1/readings", {"metric": "subscribers", "value": 5, "at": "2027-01-04"}),
        ("post", "/v1/readings", [{"metric": "subscribers", "unavailable": "No login"}]),
        ("post", "/v1/runs", {"id": "a", "status": "failed", "ended_at": "2027-01-04T09:00:00Z"}),
        ("post", "/v1/decisions", question),
        ("post", "/v1/decisions/{id}/withdraw", {"reason": "Done"}),
        *(("get", f"/v1/{each}", None) for each in ("readings", "runs", "goal", "context", "decisions/{id}")),
        ("get", "/healthz", None),
    ]

    def check(value, part):
        schema = part["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": described["components"]})

    for method, path, body in calls:
        operation = described["paths"][path][method]
        check(await letter.call(method, path.format(id="a"), body), operation["responses"]["200"])
        if body:
            check(body, operation["requestBody"])


async def test_the_description_names_each_part_of_each_path(world):
    for path, operations in (await description(world))["paths"].items():
        for operation in operations.values():
            named = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "path"]
            assert named == re.findall(r"\{(.*?)\}", path)
            assert operation["summary"]


async def test_health_needs_no_token(world):
    async with world.http.get("/healthz") as reply:
        assert reply.status == 200
        assert await reply.json() == {
            "ok": True,
            "slack": "expected over HTTP",
            "database": "ok",
            "queues": "ok",
        }
