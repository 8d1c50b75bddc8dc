"""Checks the set-up, and says how to mend each thing that is wrong."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import aiohttp
from ruamel.yaml import YAML
from sqlmodel import Session, col, select

from bot import phrases
from bot.errors import Refusal
from bot.goals.lookup import active
from bot.people import admins
from bot.settings import Settings
from jobs.services import Services
from jobs.slack_api import BAD_TOKEN, Rejected, SlackApi, Unavailable, unfit_for_posts
from storage.queries import count
from storage.tables import Digest, Membership, Message, Person, Workflow

logger = logging.getLogger(__name__)

MANIFEST = Path(__file__).parent.parent / "manifest.yml"
APPS = "https://api.slack.com/apps"
BOT_TOKEN = f"copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions at {APPS} into SLACK_BOT_TOKEN"
APP_TOKEN = f"set it to an app-level token (xapp-…) with connections:write, from Basic Information at {APPS}"
PATIENCE_SECONDS = 2


class Health(StrEnum):
    GOOD = "ok"
    NOTE = "note"
    # Slack did not answer, which says nothing about the set-up.
    UNKNOWN = "unknown"
    BROKEN = "broken"


@dataclass(frozen=True)
class Finding:
    about: str
    health: Health
    says: str


async def examine(services: Services) -> list[Finding]:
    settings = services.settings
    channels = await services.database.read(lambda tx: tx.exec(select(Digest.channel)).all())
    slack, server, *digests = await asyncio.gather(
        credentials(settings, services.slack),
        _server(settings),
        *(_channel(services.slack, channel) for channel in channels),
    )
    none = (
        []
        if channels
        else [Finding("Digest", Health.NOTE, "No channel has one; say `/pulse digest here` in one.")]
    )
    stored = await services.database.read(_store)
    model = Finding("Model", Health.NOTE, "None is used: this version runs on rules alone.")
    return [*slack, *(each for found in digests for each in found), *none, *server, *stored, model]


async def require_credentials(services: Services) -> None:
    """A wrong token stops the start. Slack being down does not, since reports can be stored meanwhile."""
    for finding in await credentials(services.settings, services.slack):
        if finding.health is Health.BROKEN:
            raise Refusal(finding.says)
        if finding.health is Health.UNKNOWN:
            logger.warning("%s: %s", finding.about, finding.says)


def written(findings: Sequence[Finding]) -> str:
    marks = {Health.GOOD: "✓", Health.NOTE: "•", Health.UNKNOWN: "?", Health.BROKEN: "✗"}
    return "\n".join(f"{marks[each.health]} {each.about}: {each.says}" for each in findings)


async def credentials(settings: Settings, slack: SlackApi) -> list[Finding]:
    if not settings.slack_bot_token:
        return [
            Finding(
                "Bot token",
                Health.BROKEN,
                f"SLACK_BOT_TOKEN is not set; {BOT_TOKEN}. To look around first, run `pulse demo`.",
            )
        ]
    return [
        *await _bot_token(settings.slack_bot_token.get_secret_value(), slack),
        await _way_in(settings, slack),
    ]


async def _bot_token(token: str, slack: SlackApi) -> list[Finding]:
    if not (token.startswith(("xoxb-", "xoxe.xoxb-")) and token.isascii() and token.isprintable()):
        return [Finding("Bot token", Health.BROKEN, f"SLACK_BOT_TOKEN is not a bot token; {BOT_TOKEN}.")]
    try:
        reply = await slack.call("auth.test")
    except (Rejected, Unavailable) as trouble:
        return [_trouble("Bot token", trouble, f"Slack refuses SLACK_BOT_TOKEN ({trouble}); {BOT_TOKEN}.")]
    granted = {name.lower(): value for name, value in reply.headers.items()}.get("x-oauth-scopes", "")
    wanted = YAML(typ="safe").load(MANIFEST)["oauth_config"]["scopes"]["bot"]
    found = [Finding("Bot token", Health.GOOD, f"It is {reply['user']}’s, in {reply['team']}.")]
    if missing := [scope for scope in wanted if scope not in granted.replace(" ", "").split(",")]:
        mend = f"paste manifest.yml into App Manifest at {APPS}, and reinstall the app"
        return [*found, Finding("Scopes", Health.BROKEN, f"The app lacks {phrases.listed(missing)}; {mend}.")]
    return [*found, Finding("Scopes", Health.GOOD, "The app has all that it uses.")]


async def _way_in(settings: Settings, slack: SlackApi) -> Finding:
    if not settings.slack_app_token:
        if settings.slack_signing_secret:
            return Finding("Events", Health.GOOD, f"Slack must post them to {settings.url}/slack/events.")
        return Finding(
            "Events",
            Health.BROKEN,
            f"SLACK_APP_TOKEN is not set; {APP_TOKEN} (or set SLACK_SIGNING_SECRET for HTTP mode).",
        )
    token = settings.slack_app_token.get_secret_value()
    if not (token.startswith("xapp-") and token.isascii() and token.isprintable()):
        return Finding("Events", Health.BROKEN, f"SLACK_APP_TOKEN is not an app-level token; {APP_TOKEN}.")
    try:
        await slack.call("apps.connections.open", app_token=token)
    except (Rejected, Unavailable) as trouble:
        return _trouble("Events", trouble, f"Slack refuses SLACK_APP_TOKEN ({trouble}); {APP_TOKEN}.")
    return Finding("Events", Health.GOOD, "Slack accepts the app token for Socket Mode.")


def _trouble(about: str, trouble: Rejected | Unavailable, if_refused: str) -> Finding:
    if isinstance(trouble, Rejected) or trouble.error in (*BAD_TOKEN, "missing_scope"):
        return Finding(about, Health.BROKEN, if_refused)
    return Finding(
        about, Health.UNKNOWN, f"It could not be checked: {trouble}; check the network and SLACK_API_URL."
    )


async def _channel(slack: SlackApi, channel: str) -> list[Finding]:
    try:
        info = (await slack.call("conversations.info", channel=channel))["channel"]
    except (Rejected, Unavailable) as trouble:
        return [
            _trouble(
                "Digest", trouble, f"Pulse cannot see channel {channel} ({trouble}); `/invite @Pulse` there."
            )
        ]
    if unfit := unfit_for_posts(info):
        return [Finding("Digest", Health.BROKEN, f"#{info.get('name')}: {unfit}")]
    return [Finding("Digest", Health.GOOD, f"Pulse can post in #{info.get('name')}.")]


async def _server(settings: Settings) -> list[Finding]:
    try:
        timeout = aiohttp.ClientTimeout(PATIENCE_SECONDS)
        async with aiohttp.request("GET", f"{settings.local_url}/healthz", timeout=timeout) as reply:
            slack = (await reply.json())["slack"]
        health = Health.GOOD if reply.ok else Health.BROKEN
        server = Finding("Server", health, f"It runs at {settings.local_url}, and Slack is {slack}.")
    except (aiohttp.ClientError, TimeoutError, KeyError):
        server = Finding(
            "Server",
            Health.NOTE,
            f"Pulse is not answering at {settings.local_url}; start it with `pulse serve`.",
        )
    if settings.reachable:
        return [server, Finding("Address", Health.GOOD, f"Workflows are told to report to {settings.url}.")]
    mend = "put it behind an HTTPS proxy or a tunnel, and set PULSE_PUBLIC_URL"
    return [
        server,
        Finding(
            "Address", Health.NOTE, f"Cloud services and other machines cannot reach Pulse; for them, {mend}."
        ),
    ]


def _store(tx: Session) -> list[Finding]:
    found = [
        Finding(
            "Database", Health.GOOD, f"It opens, and holds {phrases.counted(count(tx, active()), 'goal')}."
        )
    ]
    overdue = col(Message.due_at).is_not(None), col(Message.ts).is_(None), Message.attempts > 0
    if waiting := count(tx, select(Message.id).where(*overdue)):
        found.append(
            Finding(
                "Outbox",
                Health.BROKEN,
                f"Slack has not taken {phrases.counted(waiting, 'message')} yet; the server’s log says why.",
            )
        )
    gone = col(Person.membership).in_([Membership.DEACTIVATED, Membership.OUTSIDER])
    for goal in tx.exec(active().where(col(Workflow.owner).in_(select(Person.id).where(gone)))):
        mend = f"`/pulse transfer {goal.slug} @someone`"
        found.append(
            Finding("Owner", Health.BROKEN, f"The owner of {goal.name} is not a full, active member; {mend}.")
        )
    if not admins(tx):
        found.append(
            Finding("Admins", Health.NOTE, "Pulse knows none to tell of trouble; name one in PULSE_ADMINS.")
        )
    return found
