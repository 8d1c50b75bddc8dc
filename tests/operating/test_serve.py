"""`pulse serve`: starting, stopping, and what keeps it from starting."""

import json
import signal
import sqlite3
import stat
import sys
import time
from contextlib import closing

import aiohttp
import pytest
from slack_sdk.signature import SignatureVerifier

from tests.facts import Mentions
from tests.operating.machine import ROOT
from tests.storage.kit import contents, sql
from tests.world import ANA, CHANNEL


@pytest.mark.sqlite
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
async def test_app_py_serves_and_a_signal_stops_it_cleanly(machine, slack, how):
    server = await machine.serve(sys.executable, ROOT / "app.py")
    assert "status" in (await slack.command(ANA, CHANNEL, "help")).shown
    ended = await server.stop(how)
    assert (ended.code, ended.err) == (0, "")
    assert sorted(each.name for each in machine.database.parent.iterdir()) == ["pulse.db", "serve.lock"]


async def test_the_example_settings_serve_once_the_tokens_are_in_and_the_store_is_private(machine):
    settings = (ROOT / ".env.example").read_text()
    for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"):
        settings = settings.replace(f"{name}=", f"{name}={machine.env.pop(name)}")
    (machine.folder / ".env").write_text(settings)
    await machine.serve()
    await machine.slack.connected()
    home = machine.database.parent
    assert {stat.S_IMODE(each.stat().st_mode) for each in (home, *home.iterdir())} == {0o700, 0o600}


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("SLACK_BOT_TOKEN", "", "SLACK_BOT_TOKEN is not set; copy the Bot User OAuth Token"),
        ("SLACK_BOT_TOKEN", "xoxp-a-user-token", "SLACK_BOT_TOKEN is not a bot token; copy"),
        ("SLACK_BOT_TOKEN", "xoxb-revoked", "Slack refuses SLACK_BOT_TOKEN (invalid_auth); copy"),
        ("SLACK_APP_TOKEN", "", "SLACK_APP_TOKEN is not set; set it to an app-level token"),
        ("SLACK_APP_TOKEN", "xoxb-swapped", "SLACK_APP_TOKEN is not an app-level token; set it to"),
        ("SLACK_APP_TOKEN", "xapp-revoked", "Slack refuses SLACK_APP_TOKEN (invalid_auth); set it to"),
        ("PULSE_PORT", "eighty", 'PULSE_PORT must be a whole number, not "eighty".'),
        ("PULSE_HOME", "/dev/null/pulse", "set PULSE_HOME to a folder that you can write to."),
    ],
)
async def test_a_wrong_setting_stops_it_with_the_step_to_take(machine, name, value, says):
    assert says in (await machine.pulse("serve", **{name: value})).refusal


async def test_in_http_mode_it_answers_the_challenge_with_which_slack_verifies_its_address(machine, slack):
    machine.use_http_mode()
    await machine.serve()
    body, stamp = json.dumps({"type": "url_verification", "challenge": "sesame"}), str(int(time.time()))
    signature = SignatureVerifier(slack.signing_secret).generate_signature(timestamp=stamp, body=body)
    headers = {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": signature}
    async with aiohttp.request("POST", slack.events_url, data=body, headers=headers) as reply:
        assert await reply.json() == {"challenge": "sesame"}


async def test_a_missing_scope_is_named(machine, slack):
    slack.scopes.remove("im:write")
    assert (await machine.pulse("serve")).refusal == Mentions("lacks im:write", "manifest.yml")


async def test_a_busy_port_is_named(machine, busy_port):
    ended = await machine.pulse("serve", PULSE_PORT=busy_port)
    assert ended.refusal == Mentions(f"127.0.0.1:{busy_port}", "in use")


@pytest.mark.sqlite
async def test_a_second_server_on_one_store_is_refused_and_the_first_goes_on(machine):
    first = await machine.serve()
    assert (await machine.pulse("serve", PULSE_PORT="0")).refusal.startswith("Another Pulse")
    assert (await first.get("/healthz"))[0] == 200


async def test_a_newer_database_is_refused_untouched(machine, database_url):
    await machine.goal()
    store = database_url or machine.database
    sql(store, "UPDATE alembic_version SET version_num = '9999'")
    before = contents(store)
    for words in (["serve"], ["token", "letter"]):
        assert (await machine.pulse(*words)).refusal == Mentions("newer Pulse", "upgrade")
    assert (contents(store), sql(store, "SELECT * FROM alembic_version")) == (before, [("9999",)])


@pytest.mark.sqlite
@pytest.mark.parametrize("table", [None, "workflow"])
async def test_a_damaged_database_is_refused_and_left_as_it_is(machine, table):
    await machine.goal()
    with closing(sqlite3.connect(machine.database)) as database:
        pages = dict(database.execute("SELECT name, rootpage FROM sqlite_master"))
        [size] = database.execute("PRAGMA page_size").fetchone()
    damaged = bytearray(machine.database.read_bytes())
    start = (pages[table] - 1) * size if table else 0
    damaged[start : start + size] = b"?" * size
    machine.database.write_bytes(damaged)
    for words in (["serve"], ["token", "letter"]):
        assert "from a backup" in (await machine.pulse(*words)).refusal
    assert machine.database.read_bytes() == damaged


async def test_with_slack_unreachable_it_starts_stores_reports_and_delivers_later(machine, slack):
    await slack.stop()
    server = await machine.serve(connected=False)
    ping_url = await machine.goal()
    for _ in range(2):
        async with aiohttp.request("GET", f"{ping_url}/fail?metric=subscribers:6490") as reply:
            assert reply.status == 200
    assert (await server.get("/healthz"))[0] == 503

    await slack.start(int(slack.origin.rpartition(":")[2]))
    await machine.told("fail")
    await slack.connected()
    assert (await machine.api("/v1/goal"))["value"] == 6490
    log = (await server.stop()).err
    assert log == Mentions("stores reports", "holds its messages")
    assert slack.app_token not in log
