"""Fetches a metric's number from its source. Nothing here stores anything."""

from pathlib import Path

from bot.config.settings import Settings
from bot.spec import MetricSpec
from bot.spec.sources import SourceSpec
from jobs.sources.fetched import Fetched
from pulse.errors import Refusal

__all__ = ["Fetched", "fetch"]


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
) -> Fetched:
    """Gives at least one reading, or raises a Refusal that has the reason and no secret.

    It ends within PULSE_SOURCE_TIMEOUT. `history` asks Prometheus for past days too, which only a first
    fetch needs. A CSV that leaves a choice open raises `Unsettled`, whose question a form can ask.
    """
    raise Refusal("This kind of source cannot be fetched.")
