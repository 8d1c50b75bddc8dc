"""The ping URL, with clients that we did not write."""

import asyncio
import os
import uuid

import httpx
import pytest
from healthchecks_io import CheckNotFoundError, Client

from tests.api.kit import assert_nothing_stored, readings, runs

RID, OTHER_RID = str(uuid.UUID(int=0xA)), str(uuid.UUID(int=0xB))


async def sh(line, folder=None):
    """Gives the exit status and what was printed."""
    shell = await asyncio.create_subprocess_shell(
        line, cwd=folder, env={"PATH": os.environ["PATH"]}, stdout=asyncio.subprocess.PIPE
    )
    printed, _ = await shell.communicate()
    return shell.returncode, printed.decode()


async def ping(letter, ending="", method="GET", **how):
    async with letter.world.http.request(method, letter.ping_url + ending, **how) as reply:
        return reply.status, await reply.text()


async def test_curl_sends_a_start_a_line_of_log_and_an_end(world, letter):
    for ending, body in (("/start", ""), ("/log", "-d halfway"), ("/fail", "-d 'No login'")):
        assert await sh(f"curl -fsS {body} '{letter.ping_url}{ending}?rid={RID}&route=nightly'") == (0, "OK")

    [run] = await runs(letter)
    expected = {
        "id": RID,
        "route": "nightly",
        "status": "failed",
        "error": "No login",
        "log": "halfway\nNo login",
    }
    assert run.items() >= expected.items()


async def test_curl_reports_a_metric_whose_name_is_not_ascii(world):
    letter = await world.goal(metrics={"abonnés": {}})

    assert await sh(f"curl -fsS '{letter.ping_url}?metric=abonn%C3%A9s:5'") == (0, "OK")
    assert (await letter.status())["value"] == 5


async def test_a_malformed_request_leaves_no_ping_url_in_the_log(letter, caplog):
    status, _ = await sh(f"curl -fs '{letter.ping_url}?metric=abonnés:5'")

    assert status != 0
    assert letter.ping_url.rpartition("/")[2] not in caplog.text


async def test_the_healthchecks_client_works(world, letter):
    key = letter.ping_url.rpartition("/")[2]

    def job():
        with httpx.Client(trust_env=False) as http:
            client = Client(ping_url=f"{world.url}/ping/", api_url=f"{world.url}/api/", client=http)
            replies = [
                client.start_ping(key),
                client.success_ping(key, data="12 sent"),
                client.fail_ping(key, data="No login"),
                client.exit_code_ping(0, key),
                client.exit_code_ping(137, key),
            ]
            with pytest.raises(CheckNotFoundError):
                client.success_ping(RID)
            return replies

    assert await asyncio.to_thread(job) == [(True, "OK")] * 5
    assert [(each["status"], each["error"], each["log"]) for each in reversed(await runs(letter))] == [
        ("succeeded", None, "12 sent"),
        ("failed", "No login", "No login"),
        ("succeeded", None, None),
        ("failed", "Exit status 137", None),
    ]


async def test_each_method_and_each_way_to_say_success_counts(letter):
    ways = [("", "HEAD"), ("/", "GET"), ("/0", "POST"), ("?create=1", "PUT"), ("?rid=", "GET")]
    for ending, method in ways:
        assert (await ping(letter, ending, method))[0] == 200

    assert [each["status"] for each in await runs(letter)] == ["succeeded"] * len(ways)


async def test_the_reply_has_the_protocols_headers(world, letter):
    async with world.http.get(letter.ping_url) as reply:
        assert reply.headers["Ping-Body-Limit"] == "10000"
        assert reply.headers["Access-Control-Allow-Origin"] == "*"
        assert reply.headers["Cache-Control"] == "no-store"


async def test_overlapping_runs_are_paired_by_their_ids(letter):
    for ending in (f"/start?rid={RID}", f"/start?rid={OTHER_RID}", f"/2?rid={RID.upper()}"):
        await ping(letter, ending)

    assert {each["id"]: each["status"] for each in await runs(letter)} == {
        RID: "failed",
        OTHER_RID: "started",
    }


async def test_a_retry_with_a_run_id_adds_nothing(world):
    letter = await world.goal(metrics={"signups": {"kind": "count"}, "opens": {}})
    for _ in range(2):
        assert await ping(letter, f"?rid={RID}&metric=signups:3&metric=opens:9") == (200, "OK")

    assert len(await runs(letter)) == 1
    assert [(each["value"], each["run"]) for each in await readings(letter)] == [(3, RID)]
    assert (await letter.get("/v1/readings?metric=opens"))["total"] == 1


async def test_a_reading_sent_to_log_is_no_run_and_is_not_credited_to_one_that_is_over(letter):
    await ping(letter, "/fail")
    await ping(letter, "/log?metric=subscribers:5")

    assert [each["status"] for each in await runs(letter)] == ["failed"]
    assert [(each["value"], each["run"]) for each in await readings(letter)] == [(5, None)]


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"\xff\x00 broken", "\ufffd broken"),
        (b"x\n" * 400_000 + b"the end\n", "the end"),
        (b"10%\r50%\r\x1b[31mDisk full\n\x1b[0m\n", "Disk full"),
        (b"-----BEGIN " + b"PRIVATE KEY-----\nMIIEvQIBADANBg", "-----BEGIN " + "PRIVATE KEY-----[masked]"),
    ],
    ids=["not text", "long", "terminal", "secret"],
)
async def test_a_failures_error_is_the_last_line_of_any_body(letter, body, error):
    assert await ping(letter, "/fail", "POST", data=body) == (200, "OK")

    [run] = await runs(letter)
    assert run["error"] == error
    assert run["log"].endswith(error)
    assert len(run["log"]) <= 10_000


async def test_a_link_preview_changes_nothing(letter):
    for headers in (
        {"User-Agent": "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"},
        {"User-Agent": "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5"},
        {"User-Agent": "facebookexternalhit/1.1 Facebot Twitterbot/1.0"},
        {"Sec-Purpose": "prefetch;prerender"},
    ):
        for method in ("GET", "HEAD"):
            assert (await ping(letter, "/fail?metric=subscribers:5", method, headers=headers))[0] == 200
    await ping(letter, method="OPTIONS")

    await assert_nothing_stored(letter)


@pytest.mark.parametrize("headers", [{"Sec-Fetch-Mode": "navigate"}, {"Upgrade-Insecure-Requests": "1"}])
async def test_opening_the_address_in_a_browser_is_no_run_but_can_report_a_failure(letter, headers):
    for ending in ("", "/start", "/0?metric=subscribers:5"):
        status, said = await ping(letter, ending, headers=headers)
        assert (status, "nothing was recorded" in said) == (400, True)
    await assert_nothing_stored(letter)

    assert await ping(letter, "/fail", headers=headers) == (200, "OK")
    # Node's fetch names its mode too.
    assert await ping(letter, headers={"Sec-Fetch-Mode": "cors"}) == (200, "OK")
    assert sorted(run["status"] for run in await runs(letter)) == ["failed", "succeeded"]


async def test_an_unknown_ping_url_is_not_found(letter):
    for ending in ("0", "%ff"):
        status, sentence = await ping(letter, ending)
        assert (status, sentence.startswith("not found")) == (404, True)

    await assert_nothing_stored(letter)


async def test_a_ping_labels_its_readings_and_a_faulty_label_costs_only_those(letter):
    both = "metric=subscribers{plan=a:b}:41&metric=subscribers:3&label=Channel:failed"
    for _ in range(2):
        assert await ping(letter, f"?rid={RID}&{both}") == (200, "OK")
    status, said = await ping(letter, f"/fail?rid={OTHER_RID}&metric=subscribers:5&label=reddit")

    assert (status, "such as channel:reddit" in said) == (200, True)
    assert [(each["value"], each["labels"]) for each in await readings(letter)] == [
        (3, {"channel": "failed"}),
        (41, {"channel": "failed", "plan": "a:b"}),
    ]
    assert [each["status"] for each in await runs(letter)] == ["failed", "succeeded"]
