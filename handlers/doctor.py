"""Checks the set-up, and says how to mend each thing that is wrong."""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path

import aiohttp
from pydantic import ValidationError
from ruamel.yaml import YAML
from sqlmodel import Session, col, select

from bot import phrases
from bot.agent.exchange import Down, Refused
from bot.agent.meter import PRICES, spent, this_month
from bot.agent.presence import model_state
from bot.connectors import polls
from bot.connectors.needs import needs
from bot.errors import Refusal
from bot.goals.lookup import active, spec_of
from bot.people import admins
from bot.settings import Settings
from handlers.findings import Finding, Health
from handlers.mail_doctor import examine_mail
from jobs.services import Services
from jobs.slack_api import BAD_TOKEN, Rejected, SlackApi, Unavailable, unfit_for_posts
from jobs.vitals import HealthView
from storage.queries import count
from storage.tables import Digest, Membership, Message, Person, Workflow

__all__ = ["Finding", "Health", "examine", "require_credentials", "written"]

logger = logging.getLogger(__name__)

MANIFEST = Path(__file__).parent.parent / "manifest.yml"
APPS = "https://api.slack.com/apps"
BOT_TOKEN = f"copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions at {APPS} into SLACK_BOT_TOKEN"
APP_TOKEN = f"set it to an app-level token (xapp-…) with connections:write, from Basic Information at {APPS}"
GO_PUBLIC = "put Pulse behind an HTTPS proxy or a tunnel, and set PULSE_PUBLIC_URL"
PATIENCE_SECONDS = 2


async def examine(services: Services) -> list[Finding]:
    settings = services.settings
    slack, server, model, mail = await asyncio.gather(
        credentials(settings, services.slack), _server(settings), _model(services), examine_mail(services)
    )
    # Without a working token every channel would look lost.
    digests = await _digests(services) if slack[0].health is Health.GOOD else []
    stored = await services.database.read(_store)
    connectors = await services.database.read(_connectors, settings)
    return [*slack, *digests, server, _address(settings), *stored, *connectors, model, *mail]


async def require_credentials(services: Services) -> None:
    """A wrong token stops the start. Slack being down does not, since reports can be stored meanwhile."""
    findings = await credentials(services.settings, services.slack)
    if broken := next((each for each in findings if each.health is Health.BROKEN), None):
        raise Refusal(broken.says)
    if unknown := next((each for each in findings if each.health is Health.UNKNOWN), None):
        logger.warning("%s Meanwhile, Pulse stores reports and holds its messages.", unknown.says)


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
    token = settings.slack_bot_token.get_secret_value()
    bot, way_in = await asyncio.gather(_bot_token(token, slack), _way_in(settings, slack))
    return [*bot, way_in]


async def _bot_token(token: str, slack: SlackApi) -> list[Finding]:
    if not (token.startswith(("xoxb-", "xoxe.xoxb-")) and token.isascii() and token.isprintable()):
        return [Finding("Bot token", Health.BROKEN, f"SLACK_BOT_TOKEN is not a bot token; {BOT_TOKEN}.")]
    try:
        reply = await slack.call("auth.test")
    except (Rejected, Unavailable) as trouble:
        return [_trouble("Bot token", trouble, f"Slack refuses SLACK_BOT_TOKEN ({trouble}); {BOT_TOKEN}.")]
    granted = {name.lower(): value for name, value in reply.headers.items()}.get("x-oauth-scopes", "")
    wanted = YAML(typ="safe").load(MANIFEST)["oauth_config"]["scopes"]["bot"]
    found = [Finding("Bot token", Health.GOOD, f"Slack accepts it, as @{reply['user']} in {reply['team']}.")]
    if missing := [scope for scope in wanted if scope not in granted.replace(" ", "").split(",")]:
        mend = f"paste manifest.yml into App Manifest at {APPS}, and reinstall the app"
        return [*found, Finding("Scopes", Health.BROKEN, f"The app lacks {phrases.listed(missing)}; {mend}.")]
    return [*found, Finding("Scopes", Health.GOOD, "The app has all that it uses.")]


async def _way_in(settings: Settings, slack: SlackApi) -> Finding:
    if not settings.slack_app_token:
        if settings.slack_signing_secret:
            return _http_mode(settings)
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


def _http_mode(settings: Settings) -> Finding:
    if settings.public:
        return Finding("Events", Health.GOOD, f"Slack must post them to {settings.url}/slack/events.")
    # A proxy that Pulse was not told of may still bring them.
    return Finding("Events", Health.NOTE, f"In HTTP mode Slack needs a public address; {GO_PUBLIC}.")


def _trouble(about: str, trouble: Rejected | Unavailable, if_refused: str) -> Finding:
    if isinstance(trouble, Rejected) or trouble.error in (*BAD_TOKEN, "missing_scope"):
        return Finding(about, Health.BROKEN, if_refused)
    cause = trouble.error if " " in trouble.error else f"Slack is not answering ({trouble})"
    return Finding(about, Health.UNKNOWN, f"{cause}; check the network and SLACK_API_URL.")


async def _digests(services: Services) -> list[Finding]:
    in_channels = select(Digest.channel).where(~col(Digest.by_email))
    channels = await services.database.read(lambda tx: tx.exec(in_channels).all())
    if not channels:
        return [Finding("Digest", Health.NOTE, "There is none yet; say `/pulse digest here` in a channel.")]
    return await asyncio.gather(*(_channel(services.slack, channel) for channel in channels))


async def _channel(slack: SlackApi, channel: str) -> Finding:
    try:
        info = (await slack.call("conversations.info", channel=channel))["channel"]
    except (Rejected, Unavailable) as trouble:
        lost = f"Pulse cannot see channel {channel} ({trouble}); `/invite @Pulse` there."
        return _trouble("Digest", trouble, lost)
    if unfit := unfit_for_posts(info):
        return Finding("Digest", Health.BROKEN, f"#{info.get('name')}: {unfit}")
    return Finding("Digest", Health.GOOD, f"Pulse can post in #{info.get('name')}.")


async def _model(services: Services) -> Finding:
    if services.model is None:
        return Finding("Model", Health.NOTE, "ANTHROPIC_API_KEY is not set, so Pulse goes by rules alone.")
    try:
        name = await services.model.check(PATIENCE_SECONDS)
    except Down as trouble:
        return Finding("Model", Health.BROKEN if trouble.needs_an_admin else Health.UNKNOWN, str(trouble))
    except Refused as refusal:
        return Finding("Model", Health.BROKEN, str(refusal))
    works = f"The key works, for {name}."
    if services.settings.pulse_model not in PRICES:
        works += " Its price is not known, so it is metered at the dearest."
    return await services.database.read(_model_in_use, services.settings, works)


def _model_in_use(tx: Session, settings: Settings, works: str) -> Finding:
    """Looking a model up is free, so only the server's own requests show an account that cannot pay."""
    state = model_state(tx)
    if state and state.mend:
        return Finding("Model", Health.BROKEN, f"The server’s last request failed. {state.mend}")
    if spent(tx, this_month()) >= settings.pulse_monthly_usd:
        used_up = "This month’s PULSE_MONTHLY_USD is used up; to go on sooner, raise it and restart."
        return Finding("Model", Health.NOTE, f"{works} {used_up}")
    return Finding("Model", Health.GOOD, works)


async def _server(settings: Settings) -> Finding:
    url, timeout = settings.local_url, aiohttp.ClientTimeout(PATIENCE_SECONDS)
    try:
        async with aiohttp.request("GET", f"{url}/healthz", timeout=timeout) as reply:
            health = HealthView.model_validate_json(await reply.read())
    except (aiohttp.ClientError, TimeoutError):
        return Finding(
            "Server", Health.NOTE, f"Pulse is not answering at {url}; start it with `pulse serve`."
        )
    except ValidationError:
        return Finding("Server", Health.BROKEN, f"Another program answers at {url}; change PULSE_PORT.")
    if health.ok:
        return Finding("Server", Health.GOOD, f"It runs at {url}.")
    return Finding("Server", Health.BROKEN, f"It runs at {url}, but {health.trouble}; its log says why.")


def _address(settings: Settings) -> Finding:
    if settings.public:
        return Finding("Address", Health.GOOD, f"Workflows are told to report to {settings.url}.")
    return Finding(
        "Address", Health.NOTE, f"Cloud services cannot reach {settings.url}; for them, {GO_PUBLIC}."
    )


def _connectors(tx: Session, settings: Settings) -> list[Finding]:
    found = []
    for goal in tx.exec(active().where(~col(Workflow.private))).all():
        says = [(Health.NOTE, need) for need in needs(spec_of(goal), settings)]
        says += [(Health.BROKEN, trouble) for trouble in polls.troubles(tx, goal)]
        found += [Finding("Connectors", health, f"{goal.name}: {words}") for health, words in says]
    return found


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
