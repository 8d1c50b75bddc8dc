"""Checks the set-up, and says how to mend each thing that is wrong."""

import asyncio
import logging
from collections.abc import Sequence

from sqlmodel import Session

from bot.config.prices import known_price
from bot.config.settings import Settings
from bot.wakeups.meter import spent, this_month
from bot.wakeups.model_availability import model_state
from bot.wakeups.model_calls import Down, Refused
from handlers.doctor.findings import Finding, Health
from handlers.doctor.mail import examine_mail
from handlers.doctor.server import examine_server
from handlers.doctor.slack import GO_PUBLIC, credentials, digests
from handlers.doctor.sources import examine_sources
from handlers.doctor.steps import examine_steps
from handlers.doctor.store import examine_store
from jobs.services import Services
from pulse.errors import Refusal

__all__ = ["Finding", "Health", "examine", "require_credentials", "written"]

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 2


async def examine(services: Services) -> list[Finding]:
    settings = services.settings
    slack, server, redis, model, mail = await asyncio.gather(
        credentials(settings, services.slack),
        examine_server(settings),
        _redis(settings),
        _model(services),
        examine_mail(services),
    )
    # Without a working token every channel would look lost.
    channels = await digests(services) if slack[0].health is Health.GOOD else []
    stored = await services.database.read(examine_store, settings)
    steps = await services.database.read(examine_steps, settings)
    sources = await services.database.read(examine_sources)
    return [*slack, *channels, server, _address(settings), *stored, *steps, *sources, *redis, model, *mail]


async def require_credentials(services: Services) -> None:
    """Stops the start on a wrong token. Not on Slack being down, since reports can still be stored."""
    findings = await credentials(services.settings, services.slack)
    if broken := next((each for each in findings if each.health is Health.BROKEN), None):
        raise Refusal(broken.says)
    if unknown := next((each for each in findings if each.health is Health.UNKNOWN), None):
        logger.warning("%s Meanwhile, Pulse stores reports and holds its messages.", unknown.says)


def written(findings: Sequence[Finding]) -> str:
    marks = {Health.GOOD: "✓", Health.NOTE: "•", Health.UNKNOWN: "?", Health.BROKEN: "✗"}
    return "\n".join(f"{marks[each.health]} {each.about}: {each.says}" for each in findings)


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
    if not known_price(services.settings.pulse_model, services.settings.pulse_model_price):
        works += " Its price is not known, so it is metered at the dearest; PULSE_MODEL_PRICE sets it."
    return await services.database.read(_model_in_use, services.settings, works)


def _model_in_use(tx: Session, settings: Settings, works: str) -> Finding:
    """Judges by the server's own requests. A look-up is free, and so works on an account that cannot pay."""
    state = model_state(tx)
    if state and state.mend:
        return Finding("Model", Health.BROKEN, f"The server’s last request failed. {state.mend}")
    if spent(tx, this_month()) >= settings.pulse_monthly_usd:
        used_up = "This month’s PULSE_MONTHLY_USD is used up; to go on sooner, raise it and restart."
        return Finding("Model", Health.NOTE, f"{works} {used_up}")
    return Finding("Model", Health.GOOD, works)


async def _redis(settings: Settings) -> list[Finding]:
    if not settings.pulse_redis_url:
        return []
    from jobs.replicas.redis_link import trouble_with

    if trouble := await trouble_with(settings.pulse_redis_url.get_secret_value()):
        return [Finding("Redis", Health.BROKEN, trouble)]
    return [Finding("Redis", Health.GOOD, "It answers.")]


def _address(settings: Settings) -> Finding:
    if settings.public:
        return Finding("Address", Health.GOOD, f"Workflows are told to report to {settings.url}.")
    says = f"Cloud services cannot reach {settings.url}; for them, {GO_PUBLIC}."
    return Finding("Address", Health.NOTE, says)
