"""How each target ended, judged by the target as it was then and by the readings as they are now."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum

from sqlmodel import Session, col, select

from bot import forecast
from bot.lib import clock
from bot.metrics.readings import time_series
from bot.metrics.readings.time_series import Series
from bot.metrics.status.freshness import USUAL, fresh_for
from bot.metrics.status.missing_days import length_of, missing_days
from bot.metrics.status.sides import beyond
from bot.spec import Kind, MetricSpec, Period
from bot.spec.actions import TARGET
from bot.spec.metrics import is_ceiling, period_around
from bot.workflows import targets
from bot.workflows.queries import spec_of
from storage.tables import PastMetrics, Workflow

AIM = {*TARGET, "kind", "direction"}


class Outcome(StrEnum):
    MET = "met"
    MISSED = "missed"
    # It was replaced or removed before its time, and had not been reached.
    CHANGED = "changed"
    # Too little was measured to say.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Result:
    name: str
    metric: MetricSpec
    first: date
    last: date
    outcome: Outcome
    # For a `keep` target, on how many of the `measured` days it was kept.
    value: float | None
    measured: int = 0
    unreported: int = 0
    # What the target was earlier in the period.
    earlier: Sequence[float] = ()


@dataclass(frozen=True)
class _Spell:
    """A target, and the first and the last day at whose end it stood."""

    metric: MetricSpec
    first: date
    last: date


@dataclass(frozen=True)
class _Record:
    name: str
    series: Series
    fresh_for: timedelta
    watched_from: date
    today: date

    def between(self, first: date, last: date) -> Series:
        return [reading for reading in self.series if first <= reading[0] <= last]


def results_of(tx: Session, workflow: Workflow) -> list[Result]:
    """Newest first."""
    today, results = clock.today(workflow.timezone), list[Result]()
    for name, spells in _spells(tx, workflow).items():
        freshness = fresh_for(workflow, name) if name in spec_of(workflow).metrics else USUAL
        since = min(min(each.first - 100 * clock.DAY, each.metric.start or each.first) for each in spells)
        for kind in {each.metric.kind for each in spells}:
            series = time_series.daily(tx, workflow, name, kind, since)
            record = _Record(
                name, series, freshness, clock.day_of(workflow.created_at, workflow.timezone), today
            )
            for spell in (each for each in spells if each.metric.kind is kind):
                results += _dated(record, spell) if spell.metric.by else _periodic(record, spell, spells)
    return sorted(results, key=lambda each: (each.last, each.first), reverse=True)


def _spells(tx: Session, workflow: Workflow) -> dict[str, list[_Spell]]:
    """By metric, oldest first. A target that was corrected on the day it was set has none."""
    past = tx.exec(
        select(PastMetrics).where(PastMetrics.workflow_id == workflow.id).order_by(col(PastMetrics.id))
    )
    times = [(targets.METRICS.validate_json(each.metrics), each.since, each.until) for each in past]
    times.append(
        (targets.in_force(workflow), targets.in_force_since(workflow), clock.tomorrow(workflow.timezone))
    )
    spells: dict[str, list[_Spell]] = {}
    for metrics, since, until in times:
        first, last = (
            clock.day_of(since, workflow.timezone),
            clock.day_of(until, workflow.timezone) - clock.DAY,
        )
        for name, metric in metrics.items():
            if metric.target is None or last < first:
                continue
            its = spells.setdefault(name, [])
            if its and its[-1].last + clock.DAY >= first and _aim(its[-1].metric) == _aim(metric):
                its[-1] = _Spell(metric, its[-1].first, last)
            else:
                its.append(_Spell(metric, first, last))
    return spells


def _aim(metric: MetricSpec) -> object:
    return metric.model_dump(include=AIM)


def _dated(record: _Record, spell: _Spell) -> Iterator[Result]:
    metric, by = spell.metric, spell.metric.by or spell.last
    if by < spell.first:
        return
    # A target that was replaced still stood for a part of the next day.
    last = min(by, spell.last + clock.DAY, record.today)
    first = metric.start if metric.kind is Kind.COUNT and metric.start else spell.first
    result = _judged(record, metric, first, last)
    if by < record.today and by <= spell.last:
        yield result
    elif result.outcome is Outcome.MET and not is_ceiling(metric):
        yield _when_reached(record, result)
    elif result.outcome is Outcome.MISSED and is_ceiling(metric):
        yield result
    elif spell.last < record.today:
        yield replace(result, outcome=Outcome.CHANGED)


def _when_reached(record: _Record, result: Result) -> Result:
    """One that is met early ends at its newest reading, and not on whatever day it is looked at."""
    return replace(result, last=max(record.between(date.min, result.last)[-1][0], result.first))


def _periodic(record: _Record, spell: _Spell, spells: Sequence[_Spell]) -> Iterator[Result]:
    """A period is judged by the target at its end. A `keep` target is told month by month."""
    metric, day = spell.metric, spell.first
    while day <= spell.last:
        first, last = period_around(day, metric.per or Period.MONTH)
        day, is_cut_short = last + clock.DAY, spell.last < min(last, record.today)
        if last >= record.today and not is_cut_short:
            continue
        if metric.keep:
            yield _kept(record, metric, max(first, spell.first), min(last, spell.last))
            continue
        alike = [each for each in spells if each.metric.per == metric.per]
        earlier = [each.metric.target or 0 for each in alike if first <= each.last < spell.first]
        if not is_cut_short:
            yield replace(_judged(record, metric, first, last), earlier=earlier)
        elif not any(spell.last < each.first <= last for each in alike):
            yield replace(
                _judged(record, metric, first, spell.last), outcome=Outcome.CHANGED, earlier=earlier
            )


def _judged(record: _Record, metric: MetricSpec, first: date, last: date) -> Result:
    is_sum = metric.kind is Kind.COUNT
    readings = record.between(first if is_sum else date.min, last)
    if not readings:
        return Result(record.name, metric, first, last, Outcome.UNKNOWN, None)
    value = forecast.figure(readings, metric.kind, first)
    outcome, unreported = Outcome.MISSED if beyond(metric, value) else Outcome.MET, 0
    if is_sum:
        up_to_the_end = [*record.between(date.min, last), (last + clock.DAY, 0.0)]
        unreported = length_of(
            missing_days(up_to_the_end, (first, last), record.watched_from, record.fresh_for)
        )
        # Days with no report can only add to a sum.
        is_unsure = unreported > 0 and (outcome is Outcome.MET) == is_ceiling(metric)
    elif is_unsure := last - readings[-1][0] > record.fresh_for:
        unreported = (last - readings[-1][0]).days
    return Result(
        record.name,
        metric,
        first,
        last,
        Outcome.UNKNOWN if is_unsure else outcome,
        value,
        unreported=unreported,
    )


def _kept(record: _Record, metric: MetricSpec, first: date, last: date) -> Result:
    days = record.between(first, last)
    kept = sum(not beyond(metric, value) for _, value in days)
    to_the_end = [*record.between(date.min, last), (last + clock.DAY, 0.0)]
    unreported = length_of(missing_days(to_the_end, (first, last), record.watched_from, record.fresh_for))
    outcome = (
        Outcome.MISSED if kept < len(days) else Outcome.UNKNOWN if unreported or not days else Outcome.MET
    )
    return Result(record.name, metric, first, last, outcome, kept if days else None, len(days), unreported)
