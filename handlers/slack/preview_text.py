"""What a fetch would store, in words for a form's preview."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from itertools import pairwise
from statistics import fmean, median_low

from bot.imports import sentences
from bot.lib import clock, phrases
from bot.metrics.status.freshness import USUAL
from bot.spec import Kind, MetricSpec
from bot.spec.sources import SourceSpec
from jobs.sources import Fetched

Days = list[tuple[date, float]]

RECENT_GAPS = 8


def days_of(fetched: Fetched, metric: MetricSpec) -> Days:
    """Each day's figure, oldest first. Empty for a reading of the present."""
    if fetched.extract:
        return list(fetched.extract.days)
    parts: defaultdict[date, list[float]] = defaultdict(list)
    for each in fetched.readings:
        if isinstance(each.at, date) and each.value is not None:
            parts[each.at.date() if isinstance(each.at, datetime) else each.at].append(each.value)
    return sorted((day, _whole(values, metric)) for day, values in parts.items())


def extent(fetched: Fetched, metric: MetricSpec) -> str:
    if not (days := days_of(fetched, metric)):
        value = _whole([each.value for each in fetched.readings if each.value is not None], metric)
        return f"{phrases.amount(value, metric.unit, exact=True)} as the reading for now"
    first, last = (phrases.full_day(day) for day, _ in (days[0], days[-1]))
    return f"{phrases.counted(len(days), 'day')}, {first}{f' to {last}' * (first != last)}"


def sample(fetched: Fetched, metric: MetricSpec) -> list[str]:
    days = days_of(fetched, metric)
    cut = len(days) > 5
    lines = [
        f"{phrases.full_day(day)}: {phrases.amount(value, metric.unit, exact=True)}"
        for day, value in ([*days[:2], *days[-2:]] if cut else days)
    ]
    return [*lines[:2], "…", *lines[2:]] if cut else lines


def remarks(
    source: SourceSpec, fetched: Fetched, metric: MetricSpec, timezone: str, *, is_new: bool
) -> list[str]:
    days = days_of(fetched, metric)
    said = [*_origin(source, fetched), *fetched.remarks, f"It is taken as {phrases.KINDS[metric.kind]}."]
    if days and not is_new:
        said.append("Where a day has a figure already, this one takes its place.")
    return [*said, *_lateness(days, metric, timezone, is_new=is_new)]


def number_named(source: SourceSpec) -> str:
    """What the source calls its number: its column, or the last key of its path. Empty if it does not say."""
    last_key = re.search(r'(?:^|\.)"?([^\W\d][\w -]*)"?$', source.path or "")
    return " ".join((source.column or (last_key[1] if last_key else "")).replace("_", " ").split())


def how_often(source: SourceSpec) -> str:
    return f"every {phrases.exact_span(source.every).removeprefix('1 ')}" if source.every else "every day"


def _origin(source: SourceSpec, fetched: Fetched) -> Iterator[str]:
    if source.path:
        yield f"Found at “{source.path}”."
    if fetched.extract:
        yield sentences.source(fetched.extract)
        return
    if source.column:
        yield f"Read from “{source.column}”."
    if keys := dict.fromkeys(key for each in fetched.readings for key in each.labels or ()):
        yield f"Labelled by {phrases.listed([f'“{each}”' for each in keys])}."


def _lateness(days: Days, metric: MetricSpec, timezone: str, *, is_new: bool) -> Iterator[str]:
    """Warns of the alarm that would follow from figures that are old, or come seldom."""
    if not days:
        return
    fresh_for = metric.fresh_for or USUAL
    gaps = [later - earlier for (earlier, _), (later, _) in pairwise(days[-RECENT_GAPS:])]
    if gaps and (gap := median_low(gaps)) > fresh_for:
        mend = "say below how often there is a new one" if is_new else "let a reading stay fresh for longer"
        late = f"I would call one late after {phrases.exact_span(fresh_for)}"
        yield f"Its figures are {phrases.span(gap)} apart, but {late}; {mend}."
    elif clock.start_of(days[-1][0] + clock.DAY, timezone) + fresh_for <= clock.now():
        yield "It ends too long ago to give today’s status, which takes a fresh reading."


def _whole(parts: list[float], metric: MetricSpec) -> float:
    return fmean(parts) if metric.kind is Kind.RATE else sum(parts)
