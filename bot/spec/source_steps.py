"""The step and the schedule that Pulse writes for each source. They are derived, and never stored.

A source's runs go under the route `source:METRIC`. No name of the user's can have a colon.
"""

from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from bot.spec import Effect, Kind, MetricSpec, ScheduleSpec, StepSpec, WorkflowSpec
from bot.spec.sources import SourceSpec

PREFIX = "source:"
# The agent's check begins a quarter of an hour before the daily message, and must see the number.
BEFORE_THE_CHECK = timedelta(minutes=30)
DAY_END = time(23, 58)
_AT_DAY_END = ScheduleSpec(cron=f"{DAY_END.minute} {DAY_END.hour} * * *")


def route_of(metric: str) -> str:
    return PREFIX + metric


def is_source(route: str) -> bool:
    return route.startswith(PREFIX)


def metric_of(route: str) -> str:
    return route.removeprefix(PREFIX)


def sources_of(spec: WorkflowSpec) -> dict[str, SourceSpec]:
    """By metric."""
    return {name: metric.source for name, metric in spec.metrics.items() if metric.source}


def source_routes(spec: WorkflowSpec) -> list[str]:
    return [route_of(name) for name in sources_of(spec)]


def fetched_by(spec: WorkflowSpec, route: str) -> MetricSpec | None:
    """The metric that this route fetches, if it is a source's."""
    metric = spec.metrics.get(metric_of(route)) if is_source(route) else None
    return metric if metric and metric.source else None


def source_step(route: str) -> StepSpec:
    return StepSpec(effect=Effect.RUN, measures=[metric_of(route)])


def source_schedules(spec: WorkflowSpec) -> list[ScheduleSpec]:
    return [_schedule(name, source.every, spec.check_at) for name, source in sources_of(spec).items()]


def day_end_schedules(spec: WorkflowSpec, undated: Collection[str]) -> list[ScheduleSpec]:
    """A count with no date is the day's total so far, so it is whole only as the day ends."""
    counts = [name for name in sources_of(spec) if name in undated and spec.metrics[name].kind is Kind.COUNT]
    return [_AT_DAY_END.model_copy(update={"route": route_of(name)}) for name in counts]


def has_only_sources(spec: WorkflowSpec) -> bool:
    """Whether Pulse fetches the goal's number, and the plan shows no other work."""
    return spec.primary in sources_of(spec) and not (
        spec.steps or spec.routes or spec.schedules or spec.watches
    )


@lru_cache(maxsize=1024)
def _schedule(metric: str, every: timedelta | None, check_at: time) -> ScheduleSpec:
    at = datetime.combine(date.max, check_at) - BEFORE_THE_CHECK
    schedule = ScheduleSpec(every=every) if every else ScheduleSpec(cron=f"{at.minute} {at.hour} * * *")
    return schedule.model_copy(update={"route": route_of(metric)})
