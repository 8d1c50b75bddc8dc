"""Sends a test to each place that alarms go to. A pager really rings, so this is done only when asked for."""

import secrets
from dataclasses import replace

from sqlmodel import Session

from blocks.kit import section
from bot.alarms.alert_delivery import Event, Parcel
from bot.alarms.destinations import Destination, defaults_in, destinations_of, in_words
from bot.lib import clock
from bot.workflows.queries import active, spec_of
from handlers.doctor.findings import Finding, Health
from handlers.doctor.live.visit import Stopped, Visit
from jobs.alerts import deliver
from jobs.slack.web_api import unfit_for_posts
from pulse.errors import Refusal
from storage.tables import AlertVia, Workflow

ABOUT = "Alerts"
TITLE, SUMMARY = "A test by pulse doctor", "Nothing is wrong. This shows that alarms arrive here."


async def probe(visit: Visit) -> list[Finding]:
    own = await visit.services.database.read(_stated_by_goals)
    goals: dict[Destination, Workflow | None] = {**own, **dict.fromkeys(defaults_in(visit.services.settings))}
    found = [await _tried(visit, to, goal) for to, goal in goals.items()]
    return found or [Finding(ABOUT, Health.NOTE, "No goal and no setting names a place for alarms to go.")]


def _stated_by_goals(tx: Session) -> dict[Destination, Workflow]:
    """Each destination, with one goal that names it."""
    return {to: goal for goal in tx.exec(active()) for to in destinations_of(spec_of(goal), {})}


async def _tried(visit: Visit, to: Destination, goal: Workflow | None) -> Finding:
    if to.via is AlertVia.CHANNEL:
        return await _posted(visit, to.address)
    name = f"{goal.slug}: {in_words(to)}" if goal else in_words(to)
    event = Event(
        type="test",
        timestamp=clock.now(),
        key=f"pulse-test-{secrets.token_hex(8)}",
        workflow=goal.slug if goal else "",
        owner=goal.owner if goal else "",
        kind="test",
        subject=None,
        title=TITLE,
        summary=SUMMARY,
        opened_at=clock.now(),
    )
    parcel = Parcel(to, goal.signing_secret if goal else "", event)
    try:
        await deliver(visit.services.settings, parcel)
        if to.via is AlertVia.APPRISE:
            # It has opened an incident, which must not be left open.
            end = event.model_copy(update={"type": "alarm.ended", "ending": "The test is over."})
            await deliver(visit.services.settings, replace(parcel, event=end))
    except Refusal as refusal:
        says = f"{name} did not take the test: {visit.quoted(refusal)}; check its address, and that it is up."
        return Finding(ABOUT, Health.BROKEN, says)
    return Finding(ABOUT, Health.GOOD, f"{name} took the test.")


async def _posted(visit: Visit, channel: str) -> Finding:
    about = f"{ABOUT}, {channel}"
    try:
        described = await visit.call(about, "conversations.info", channel=channel)
        if why := unfit_for_posts(described["channel"]):
            return Finding(about, Health.BROKEN, why)
        text = f"{TITLE}. {SUMMARY}"
        await visit.call(about, "chat.postMessage", channel=channel, text=text, blocks=[section(text)])
    except Stopped as stop:
        return stop.finding
    return Finding(about, Health.GOOD, "The channel took the test.")
