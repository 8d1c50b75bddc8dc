"""A metric and its target."""

from calendar import monthrange
from datetime import date, timedelta
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from bot.lib.durations import Duration
from bot.lib.validation_errors import FieldError
from bot.spec.sources import SourceSpec
from bot.spec.times import Day
from bot.spec.values import ANY_CASE, ONE_LINE, Number, Section


class Kind(StrEnum):
    LEVEL = "level"
    COUNT = "count"
    RATE = "rate"


class Direction(StrEnum):
    UP = "up"
    DOWN = "down"


class Period(StrEnum):
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"


class MetricSpec(Section):
    kind: Annotated[Kind, ANY_CASE] = Kind.LEVEL
    direction: Annotated[Direction, ANY_CASE] = Direction.UP
    unit: Annotated[str, Field(max_length=64), ONE_LINE] = ""
    target: Number | None = None
    by: Day | None = None
    start: Day | None = Field(default=None, alias="from")
    per: Annotated[Period, ANY_CASE] | None = None
    keep: bool = False
    fresh_for: Duration | None = None
    # While unset it shows in no fingerprint, so that a card from before this key existed still holds.
    unusual: bool | None = Field(default=None, repr=False, exclude_if=lambda value: value is None)
    source: SourceSpec | None = Field(default=None, repr=False, exclude_if=lambda value: value is None)

    @model_validator(mode="after")
    def _target_has_one_shape(self) -> Self:
        shapes = [key for key in ("by", "per", "keep") if getattr(self, key)]
        if len(shapes) > 1:
            raise FieldError(f"a target has one shape; remove either {shapes[0]} or {shapes[1]}.", shapes[1])
        if shapes and self.target is None:
            raise FieldError(f"there is no target for it; add a target, or remove {shapes[0]}.", shapes[0])
        if self.target is not None and not shapes:
            raise FieldError(
                "a target needs a shape; add by (a date), per (week, month or quarter) or keep: true.",
                "target",
            )
        if self.per and self.kind is not Kind.COUNT:
            raise FieldError("only a count adds up over a period; set kind: count, or use by or keep.", "per")
        if self.start and not self.by:
            raise FieldError("only a target with a date has a start; add by, or remove from.", "from")
        if self.start and self.by and self.start >= self.by:
            raise FieldError(f"{self.start} is not before by ({self.by}); give an earlier date.", "from")
        return self


def is_ceiling(metric: MetricSpec) -> bool:
    """A sum that must stay low."""
    return metric.kind is Kind.COUNT and metric.direction is Direction.DOWN


def period_around(day: date, period: Period) -> tuple[date, date]:
    """The first and last day of the period that holds `day`. A week starts on Monday."""
    if period is Period.WEEK:
        monday = day - timedelta(days=day.weekday())
        return monday, monday + timedelta(days=6)
    months = 3 if period is Period.QUARTER else 1
    first = (day.month - 1) // months * months + 1
    last = first + months - 1
    return date(day.year, first, 1), date(day.year, last, monthrange(day.year, last)[1])
