"""Fetches a metric's number from its source. Nothing here stores anything."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot.config.settings import Settings
from bot.spec import MetricSpec
from bot.spec.bodies import without_controls
from bot.spec.sources import SourceKind, SourceSpec
from jobs.commands.environment import names_in, spellings, values_of, with_secrets
from jobs.sources import json_api, limits, prometheus, spreadsheet, sql
from jobs.sources.fetched import Fetched
from jobs.sources.order import Order
from jobs.sources.pacing import FETCHES
from jobs.sources.sql.query import Result
from pulse.errors import NotAllowed, Refusal
from pulse.masking import looks_secret, mask

__all__ = ["Fetched", "fetch", "secrets_of", "select"]

FETCHERS: dict[SourceKind, Callable[[Order], Awaitable[Fetched]]] = {
    SourceKind.SQL: sql.fetch,
    SourceKind.JSON: json_api.fetch,
    SourceKind.PROMETHEUS: prometheus.fetch,
    SourceKind.CSV: spreadsheet.fetch,
}


async def fetch(
    source: SourceSpec,
    *,
    metric_name: str,
    metric: MetricSpec,
    timezone: str,
    settings: Settings,
    folder: Path | str | None,
    by_operator: bool,
    history: bool = True,
    databases: Collection[str] = (),
) -> Fetched:
    """Gives at least one reading, or raises a Refusal that has the reason and no secret.

    Call it for every source that is due: it paces them, and each has PULSE_SOURCE_TIMEOUT from its turn.
    `history` asks Prometheus for past days too, which only a first fetch needs. Rows that leave a choice
    open raise `Unsettled`, whose question a form can ask. `databases` are those that anyone's SQL may read.
    """
    if not (by_operator or source.database in databases):
        _require_no_privilege(source)
    asked = Order(
        source, metric_name, metric, timezone, settings, Path(folder) if folder else None, by_operator
    )
    async with _under_way(replace(asked, history=history), settings.pulse_source_timeout) as order:
        fetched = await FETCHERS[source.kind](order)
    secrets = secrets_of(source)
    return replace(fetched, remarks=[mask(without_controls(each), secrets) for each in fetched.remarks])


async def select(
    source: SourceSpec, timezone: str, settings: Settings, folder: str | None, limit: timedelta
) -> Result:
    """Gives the rows of a query that the operator did not write, as they are."""
    asked = Order(source, "", MetricSpec(), timezone, settings, Path(folder) if folder else None, False)
    async with _under_way(asked, limit) as order:
        return await sql.select(order)


@asynccontextmanager
async def _under_way(order: Order, limit: timedelta) -> AsyncIterator[Order]:
    """Gives an order its turn, its secrets and its deadline, and keeps the secrets out of its refusal."""
    address = with_secrets(order.source.address).strip()
    headers = {name: with_secrets(value).strip() for name, value in order.source.headers.items()}
    try:
        async with FETCHES.admitted(), asyncio.timeout(limit.total_seconds()) as timeout:
            deadline, seconds = timeout.when() or 0, limit.total_seconds()
            yield replace(order, address=address, headers=headers, deadline=deadline, seconds=seconds)
    except TimeoutError:
        raise limits.TooSlow(limits.too_slow(limit)) from None
    except Refusal as refusal:
        refusal.args = (mask(without_controls(str(refusal)), secrets_of(order.source)),)
        raise


def secrets_of(source: SourceSpec) -> set[str]:
    """How the secrets that a source is given may be spelt, should it send one back."""
    named = values_of(name for text in source.may_name_secrets for name in names_in(text))
    secrets = {value for name, value in (named | source.headers).items() if looks_secret(name, value)}
    for value in named.values():
        with suppress(ValueError):
            if password := urlsplit(value).password:
                secrets |= {password, unquote(password)}
    return {part for value in secrets for part in spellings(value)}


def _require_no_privilege(source: SourceSpec) -> None:
    mend = "Pulse’s operator can put it in the goal’s workflow.yml"
    if source.kind is SourceKind.SQL:
        raise NotAllowed(f"A source given in Slack cannot be SQL; {mend}.")
    if source.headers or names_in(source.address):
        raise NotAllowed(f"A source given in Slack can have no headers and no ${{NAME}}; {mend}.")
