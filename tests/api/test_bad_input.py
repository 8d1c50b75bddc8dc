"""Each mistake gets one sentence that names it, and stores nothing."""

import asyncio
import json

import pytest

from tests.api.kit import assert_nothing_stored, assert_one_sentence, send

GOOD = {
    "/v1/readings": {"metric": "subscribers", "value": 5},
    "/v1/runs": {"id": "a", "status": "failed"},
    "/v1/decisions": {"question": "Go?", "options": ["Go", "Wait"]},
}
MISTAKES = {
    "/v1/readings": [
        ({"metric": None}, "metric"),
        ({"metric": "followers"}, '"followers"; use subscribers'),
        ({"value": None}, "either a value, or unavailable"),
        ({"unavailable": "No login"}, "either a value, or unavailable"),
        *(
            ({"value": each}, "value")
            for each in (float("nan"), float("inf"), 10**400, "6,490", "", True, [5])
        ),
        *(({"at": each}, "at:") for each in ("today", 1799056800, "2027-02-30", "9999-12-31", "0001-01-01")),
        ({"at": "2027-01-04T09:00:00"}, "no time zone"),
        ({"vaule": 5}, "did you mean value?"),
        ({"id": ""}, "id"),
        ({"id": "x" * 201}, "id is too long"),
    ],
    "/v1/runs": [
        ({"status": None}, "status must be started, succeeded, failed or interrupted"),
    ],
    "/v1/decisions": [
        ({"question": " \n"}, "question"),
        ({"question": "x" * 20_001}, "20,000"),
        ({"options": []}, "options"),
        ({"options": "Go, Wait"}, "options must be a list"),
        ({"options": ["Go", "Go "]}, "twice"),
        ({"options": ["Go", ""]}, "blank"),
        ({"options": ["Go\non"]}, "several lines"),
        ({"options": list(map(str, range(51)))}, "at most 50"),
        ({"options": [{"label": "Go", "effect": "free"}]}, "run, outward, spend or irreversible"),
        ({"options": [{"name": "Go"}]}, "label"),
        ({"recommend": "Stop"}, "recommend"),
        ({"kind": "wish"}, "approval or preference"),
        ({"expires_at": "2027-01-01T00:00:00Z"}, "already passed"),
        ({"expires_at": "12h"}, "expires_at"),
        ({"default": "Go"}, "default"),
        ({"callback": "http://127.0.0.1/resume"}, "callback"),
        ({"id": ".."}, "id"),
    ],
}
ODD_VALUES = [None, True, -1, 1e308, 10**30, "", "\0", "\ud800", "😀" * 300, [], [[]], [None], {}, {"a": {}}]


async def assert_refused(letter, method, path, data, *naming, **headers):
    status, answer = await send(letter, method, path, data, **headers)
    assert 400 <= status < 500, (path, naming, answer)
    assert_one_sentence(answer["error"], *naming)


@pytest.mark.parametrize("path", MISTAKES)
async def test_a_wrong_field_is_named(letter, path):
    for mistake, named in MISTAKES[path]:
        await assert_refused(letter, "POST", path, json.dumps(GOOD[path] | mistake), named)

    await assert_nothing_stored(letter)


@pytest.mark.parametrize("path", GOOD)
async def test_a_body_that_is_no_report_is_refused(letter, path):
    megabytes = 15 if path == "/v1/decisions" else 1
    for body, named in [
        (b"", "is missing"),
        (b"metric=subscribers&value=5", "not JSON"),
        (b'{"id": "a",}', "not JSON"),
        ('{"id": "é"}'.encode("utf-16"), "UTF-8"),
        (b"[" * 100_000, "200 levels"),
        (b"null", "keys with values"),
        (b'"text"', "keys with values"),
        (b"[5]", "keys with values"),
        (b" " * (megabytes * 1024**2 + 1), f"{megabytes} MB"),
    ]:
        await assert_refused(letter, "POST", path, body, named)

    await assert_nothing_stored(letter)


async def test_too_many_readings_at_once_are_refused(letter):
    await assert_refused(letter, "POST", "/v1/readings", json.dumps([GOOD["/v1/readings"]] * 5_001), "5,000")


async def test_a_wrong_query_or_path_is_named(letter):
    for path, named in [
        ("/v1/readings?limit=0", "limit"),
        ("/v1/readings?limit=ten", "limit"),
        ("/v1/readings?metric=followers", "followers"),
        ("/v1/readings?metrc=a", "did you mean metric?"),
        ("/v1/runs?limit=1001", "limit"),
        ("/v1/runs?cursor=7", "cursor"),
        (f"/v1/runs?cursor={10**30}", "cursor"),
        ("/v1/decisions/a?wait=-1", "wait"),
        ("/v1/decisions/a?wait=nan", "wait"),
        ("/v1/decisions/%ff%00", "no decision"),
        ("/v1/reading", "/openapi.json"),
    ]:
        await assert_refused(letter, "GET", path, None, named)


async def test_a_wrong_method_is_told_the_right_ones(world):
    async with world.http.put("/v1/runs") as reply:
        assert (reply.status, reply.headers["Allow"]) == (405, "GET,HEAD,POST")
        assert_one_sentence((await reply.json())["error"], "method")


@pytest.mark.parametrize("path", GOOD)
async def test_no_value_in_any_field_is_a_fault(world, letter, path):
    described = await (await world.http.get("/openapi.json")).json()
    model = {"/v1/readings": "ReadingReport", "/v1/runs": "RunReport", "/v1/decisions": "Question"}[path]

    for field in described["components"]["schemas"][model]["properties"]:
        for value in ODD_VALUES:
            status, answer = await send(letter, "POST", path, json.dumps(GOOD[path] | {field: value}))
            assert status < 500, (field, value)
            if status != 200:
                assert_one_sentence(answer["error"])


async def test_a_body_that_is_not_packed_as_it_says_is_refused(letter):
    await assert_refused(letter, "POST", "/v1/runs", b"plain", "encoded", **{"Content-Encoding": "gzip"})


async def test_a_body_that_breaks_off_stores_nothing(world, letter):
    for path in ("/v1/runs", letter.ping_url.removeprefix(world.url)):
        reader, writer = await asyncio.open_connection("127.0.0.1", world.settings.pulse_port)
        head = f"POST {path} HTTP/1.1\r\nHost: pulse\r\nAuthorization: Bearer {letter.token}\r\n"
        writer.write(f"{head}Expect: 100-continue\r\nContent-Length: 99\r\n\r\n".encode())
        await reader.readline()
        writer.write(json.dumps(GOOD["/v1/runs"]).encode())
        writer.close()
        await writer.wait_closed()

    await assert_nothing_stored(letter)
