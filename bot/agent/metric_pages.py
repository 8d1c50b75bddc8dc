"""What the agent can read of one metric: its days and months, its forecast, and why it moved."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby
from math import fsum

from sqlmodel import Session

from bot.lib import clock, phrases
from bot.lib.numbers import tidy
from bot.metrics.readings import time_series
from bot.metrics.readings.time_series import Series
from bot.metrics.status.bands import percent
from bot.metrics.status.rules import judge
from bot.metrics.status.sentence import describe
from bot.reports.why import explanation
from bot.spec import Kind
from bot.wakeups.agent_queue import quoted
from bot.workflows.queries import metric_named
from pulse.errors import Refusal
from storage.tables import Workflow

HISTORY_DAYS = 120


def history(tx: Session, workflow: Workflow, name: str | None) -> Iterator[str]:
    name, metric = metric_named(workflow, name)
    since = clock.today(workflow.timezone) - HISTORY_DAYS * clock.DAY
    # The oldest month is read whole, or its total would be wrong.
    series = time_series.daily(tx, workflow, name, metric.kind, since.replace(day=1))
    if not (shown := [each for each in series if each[0] >= since]):
        yield f"Unknown: {name} has no reading in the last {HISTORY_DAYS} days. `query` reaches further back."
        return
    yield f"{name} ({metric.kind}) over {HISTORY_DAYS} days, newest first. A day not listed is unknown."
    for month, days in groupby(reversed(series), lambda each: f"{each[0]:%B %Y}"):
        yield f"{month}: {_summed_up(list(days), metric.kind)}."
    yield from (f"{day:%a} {day} {tidy(value):.15g}" for day, value in reversed(shown))


def forecast(tx: Session, workflow: Workflow, name: str | None) -> Iterator[str]:
    assessment = judge(tx, workflow, metric_named(workflow, name)[0])
    yield f"{assessment.metric} is {assessment.status.replace('_', ' ')}: {describe(workflow, assessment)}"
    if assessment.chance is None:
        yield "There is no chance to give: that takes a target to reach, and enough fresh readings."
    else:
        yield f"Chance of meeting the target: {percent(assessment.chance)}%."
    figures = {"Change a day": assessment.pace, "Change a day that the target needs": assessment.pace_needed}
    yield from (f"{what}: {figure:.4g}." for what, figure in figures.items() if figure is not None)
    if assessment.by:
        yield f"Days left until {assessment.by}: {(assessment.by - clock.today(workflow.timezone)).days}."


def why(tx: Session, workflow: Workflow, name: str | None) -> Iterator[str]:
    metric, *dated = re.split(r"[ ,]*(\d{4}-\d\d-\d\d)[ ,]*", name or "", maxsplit=1)
    try:
        day = date.fromisoformat(dated[0]) if dated else None
    except ValueError:
        raise Refusal(f"{dated[0]} is not on the calendar.") from None
    if day and not date(1970, 1, 1) <= day <= clock.today(workflow.timezone):
        raise Refusal("Give today, or a day before it.")
    name = metric_named(workflow, metric or "".join(dated[1:]) or None)[0]
    yield from (quoted(line, 2_000) for line in explanation.answer(tx, workflow, name, day))


def _summed_up(newest_first: Series, kind: Kind) -> str:
    values, days = [value for _, value in newest_first], phrases.counted(len(newest_first), "day")
    if kind is Kind.LEVEL:
        return f"from {tidy(values[-1]):.15g} to {tidy(values[0]):.15g}, on {days} with a reading"
    figure = (
        f"total {tidy(fsum(values)):.15g}"
        if kind is Kind.COUNT
        else f"mean {tidy(fsum(values) / len(values)):.15g}"
    )
    return f"{figure}, of {days} with a reading"
