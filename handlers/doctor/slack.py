"""The doctor's look at Slack: the tokens, the scopes and the digests' channels."""

import asyncio
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML
from sqlmodel import col, select

from bot.config.settings import Settings
from bot.lib import phrases
from handlers.doctor.findings import Finding, Health
from jobs.services import Services
from jobs.slack.web_api import BAD_TOKEN, Rejected, SlackApi, Unavailable, unfit_for_posts
from storage.tables import Digest

MANIFEST = Path(__file__).parents[2] / "manifest.yml"
APPS = "https://api.slack.com/apps"
BOT_TOKEN = f"copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions at {APPS} into SLACK_BOT_TOKEN"
APP_TOKEN = f"set it to an app-level token (xapp-…) with connections:write, from Basic Information at {APPS}"
REINSTALL = f"paste manifest.yml into App Manifest at {APPS}, and reinstall the app"
GO_PUBLIC = "put Pulse behind an HTTPS proxy or a tunnel, and set PULSE_PUBLIC_URL"


async def credentials(settings: Settings, slack: SlackApi) -> list[Finding]:
    if not settings.slack_bot_token:
        says = f"SLACK_BOT_TOKEN is not set; {BOT_TOKEN}. To look around first, run `pulse demo`."
        return [Finding("Bot token", Health.BROKEN, says)]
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
    accepted = Finding("Bot token", Health.GOOD, f"Slack accepts it, as @{reply['user']} in {reply['team']}.")
    return [accepted, _scopes(granted)]


def _scopes(granted: str) -> Finding:
    if not granted.strip():
        cause = "Slack’s reply does not list them, as when a proxy drops the X-OAuth-Scopes header"
        return Finding("Scopes", Health.NOTE, f"{cause}; `pulse doctor --live` tries the main ones.")
    if missing := [scope for scope in _scopes_used() if scope not in granted.replace(" ", "").split(",")]:
        return Finding("Scopes", Health.BROKEN, f"The app lacks {phrases.listed(missing)}; {REINSTALL}.")
    return Finding("Scopes", Health.GOOD, "The app has all that it uses.")


async def _way_in(settings: Settings, slack: SlackApi) -> Finding:
    if not settings.slack_app_token:
        if settings.slack_signing_secret:
            return _http_mode(settings)
        says = f"SLACK_APP_TOKEN is not set; {APP_TOKEN} (or set SLACK_SIGNING_SECRET for HTTP mode)."
        return Finding("Events", Health.BROKEN, says)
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


async def digests(services: Services) -> list[Finding]:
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


@cache
def _scopes_used() -> list[str]:
    return list(YAML(typ="safe").load(MANIFEST)["oauth_config"]["scopes"]["bot"])
