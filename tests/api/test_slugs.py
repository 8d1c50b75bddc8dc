"""Pings that name their job in the address, as Healthchecks' slug clients do."""

import asyncio

import httpx
from healthchecks_io import Client

from tests.api.kit import runs
from tests.api.test_ping import RID, ping


def expecting(*routes):
    return [{"cron": "0 3 * * *", "route": route, "external": True} for route in routes]


async def last(letter, ending):
    assert (await ping(letter, ending))[0] == 200
    run = (await runs(letter))[0]
    return run["route"] or None, run["status"]


async def test_the_healthchecks_client_works_in_slug_mode(world):
    letter = await world.goal(schedules=expecting("backup", "sync"))
    key = letter.ping_url.rpartition("/")[2]

    def jobs():
        with httpx.Client(trust_env=False) as http:
            client = Client(ping_key=key, ping_url=f"{world.url}/ping/", api_url=world.url, client=http)
            return [
                client.success_ping(slug="backup"),
                client.start_ping(slug="new_job"),
                client.success_ping(slug="new_job", data="12 sent"),
                client.fail_ping(slug="sync", data="No login"),
                client.exit_code_ping(0, slug="another"),
                client.exit_code_ping(137, slug="backup"),
            ]

    assert await asyncio.to_thread(jobs) == [(True, "OK")] * 6
    assert [(each["route"], each["status"], each["error"]) for each in reversed(await runs(letter))] == [
        ("backup", "succeeded", None),
        ("new_job", "succeeded", None),
        ("sync", "failed", "No login"),
        ("another", "succeeded", None),
        ("backup", "failed", "Exit status 137"),
    ]


async def test_runitors_requests_make_one_run_of_a_new_job(letter):
    for ending, body in (("start", ""), ("log", "halfway"), ("3", "Disk full\n")):
        address = f"/error-report/{ending}?create=1&rid={RID}"
        assert await ping(letter, address, "POST", data=body) == (200, "OK")

    [run] = await runs(letter)
    assert (run["route"], run["error"]) == ("error-report", "Exit status 3: Disk full")
    assert run["log"] == "halfway\nDisk full"


async def test_an_unknown_word_is_a_failure_until_it_is_known_to_name_a_job(letter):
    assert "?create=1" in (await ping(letter, "/nightly"))[1]
    assert await last(letter, "/nightly") == (None, "failed")
    assert await last(letter, "/nightly?create=1") == ("nightly", "succeeded")
    assert await last(letter, "/nightly/") == ("nightly", "succeeded")
    for ending in ("/oom-kill", "/fial", "/TERM", "?state=fail", "/timeout/0"):
        assert await last(letter, f"/nightly{ending}") == ("nightly", "failed")


async def test_a_report_of_failure_never_names_a_job(letter):
    for ending in (
        *("/exit-code/1", "/exit-code", "/timeout/0", "/timeout/fail", "/timeout", "/protocol/0", "/TERM/0"),
        *("/fail/0", "/fail/start", "/3/0", "/False?create=1", "/oom-kill?create=1", "/disk/full", "/disk"),
    ):
        assert await last(letter, ending) == (None, "failed"), ending
    assert await last(letter, "/success/0") == (None, "succeeded")


async def test_a_route_may_be_called_like_an_outcome_but_not_like_an_ending(world):
    letter = await world.goal(schedules=expecting("watchdog", "fail", "1"))

    assert await last(letter, "/watchdog") == ("watchdog", "succeeded")
    assert await last(letter, "/watchdog?route=other") == ("other", "failed")
    assert await last(letter, "/fail") == await last(letter, "/1") == (None, "failed")
    assert await last(await world.goal("third"), "/watchdog") == (None, "failed")
