"""Apprise itself, sending to stand-ins on loopback."""

import logging
from datetime import timedelta

import pytest
from aiohttp import web
from apprise.plugins import opsgenie, pagerduty

from tests.facts import Mentions
from tests.team.kit import cron
from tests.world import DEV


async def fail_and_mend(world, address):
    goal = await cron(world, alerts={"apprise": address})
    await goal.run("failed", error="No disk, @everyone <!here>.")
    await world.restart()
    await goal.run()


async def test_pagerduty_gets_a_trigger_and_a_resolve_with_one_key(far, world, monkeypatch):
    async def as_documented(received):
        """The Events API v2 takes a trigger only with these, and a resolve only with a key."""
        body = received.body
        needed = {"summary", "source", "severity"} <= body.get("payload", {}).keys()
        return (
            202
            if body["routing_key"] and (needed if body["event_action"] == "trigger" else body["dedup_key"])
            else 400
        )

    monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, "us", far.url)
    monkeypatch.setenv("PAGER", "pagerduty://routingkey0123456789@apikey0123456789")
    far.usual = as_documented
    await fail_and_mend(world, ["${PAGER}"])
    opened, ended = (each.body for each in far.received)
    assert (opened["event_action"], ended["event_action"]) == ("trigger", "resolve")
    assert opened["dedup_key"] == ended["dedup_key"] and "No disk" in opened["payload"]["summary"]
    assert "routingkey" not in world.stored()


async def test_opsgenie_is_asked_to_close_what_it_opened_even_after_a_restart(far, world, monkeypatch):
    async def accepted(_):
        return web.json_response({"requestId": "r-1"}, status=202)

    monkeypatch.setitem(opsgenie.OPSGENIE_API_LOOKUP, "us", f"{far.url}/v2/alerts")
    far.usual = accepted
    await fail_and_mend(world, "opsgenie://apikey0123456789")
    assert [each.path.partition("?")[0] for each in far.received] == ["/v2/alerts", "/v2/alerts/r-1/close"]


async def test_a_service_without_incidents_gets_two_messages_that_mention_nobody(far, world):
    await fail_and_mend(world, [far.url.replace("http", "json")])
    opened, ended = (each.body for each in far.received)
    assert (opened["type"], ended["type"]) == ("failure", "success") and ended["title"].startswith("Ended: ")
    assert "No disk" in opened["message"] and not any(
        each in opened["message"] for each in ("@everyone", "<!here")
    )


@pytest.mark.parametrize(("scheme", "cause"), [("json", "500"), ("jsno", "cannot read its URL")])
async def test_admins_get_the_cause_and_not_the_address(far, world, caplog, scheme, cause):
    far.usual = 500
    goal = await cron(world, alerts={"apprise": f"{far.url.replace('http', scheme)}/hunter2hunter2"})
    await goal.run("failed")
    await world.wait(minutes=3, step=timedelta(minutes=3))
    [told] = world.news(DEV)
    # pytest also hears the loggers that pass nothing on, as Apprise's is made to.
    assert not logging.getLogger("apprise").propagate
    caplog.clear()
    assert told.shown == Mentions("cannot send alarms", scheme, cause) and "hunter2" not in told.shown
