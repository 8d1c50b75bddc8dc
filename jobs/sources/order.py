"""One fetch, as each kind of source is handed it."""

from dataclasses import dataclass, field
from pathlib import Path

from bot.config.settings import Settings
from bot.spec import MetricSpec
from bot.spec.sources import SourceSpec


@dataclass(frozen=True)
class Order:
    source: SourceSpec
    metric_name: str
    metric: MetricSpec
    timezone: str
    settings: Settings = field(repr=False)
    folder: Path | None
    by_operator: bool
    history: bool = False
    # The rest is filled in as it starts. These two have their secrets.
    address: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    # By the event loop's clock, and as a length.
    deadline: float = 0
    seconds: float = 0
