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
    history: bool
    # These two have their secrets filled in.
    address: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    # By the event loop's clock.
    deadline: float

    @property
    def seconds(self) -> float:
        return self.settings.pulse_source_timeout.total_seconds()
