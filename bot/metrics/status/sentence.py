"""A standing in words: the verdict first, then the number, then what it would take."""

from datetime import date

from bot.lib import clock, phrases
from bot.metrics.status.assessment import Ending, Gap, Standing, standing_of
from bot.metrics.status.missing_days import length_of
from bot.spec import Direction, Kind, MetricSpec
from bot.spec.metrics import is_ceiling
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Status, Workflow

STILL_DAYS_TOLD = 7
MOST_SPANS_TOLD = 3


def label(workflow: Workflow) -> str:
    standing = standing_of(workflow)
    if workflow.archived_at:
        return "archived"
    if workflow.paused_at:
        return "paused"
    if standing.metric is None:
        return "in trouble" if workflow.open_alarms else "being watched"
    if standing.in_doubt and standing.status is Status.AT_RISK:
        return "in doubt"
    return "too new to judge" if standing.provisional else standing.status.replace("_", " ")


def verdict(workflow: Workflow) -> str:
    return f"{workflow.name} is {label(workflow)}"


def sentence(workflow: Workflow) -> str:
    return f"{verdict(workflow)}: {grounds(workflow)}"


def grounds(workflow: Workflow) -> str:
    if workflow.archived_at:
        return "I no longer watch it."
    standing = standing_of(workflow)
    if standing.metric is None:
        said = "it has no metric, so only its runs are judged."
    else:
        said = describe(workflow, standing)
    return f"{paused} so far; {said}" if (paused := paused_for(workflow)) else said


def paused_for(workflow: Workflow) -> str:
    """Nothing on the first day of a pause."""
    days = (clock.now() - workflow.paused_at).days if workflow.paused_at else 0
    return phrases.counted(days, "day") if days else ""


def describe(workflow: Workflow, standing: Standing) -> str:
    name = standing.metric or ""
    metric = spec_of(workflow).metrics[name]
    today = clock.today(workflow.timezone)
    if standing.gap:
        said = [_unmeasured(standing, name, metric, today)]
    else:
        said = [_measured(standing, name, metric, today), _missing(standing, metric, today)]
    if standing.doubted is not None:
        odd = phrases.amount(standing.doubted, unit_of(name, metric))
        said.append(f"A reading of {odd} is far from the usual, and is not counted until it is confirmed.")
    return " ".join(filter(None, said))


def _measured(standing: Standing, name: str, metric: MetricSpec, today: date) -> str:
    number = key_number(standing, name, metric)
    aim = target(name, metric, today)
    against = f", against {aim}" if aim else ""
    if standing.met_from_start:
        return f"{number}{against}. {met_from_start(metric)}"
    if standing.doubted is not None and standing.status is not Status.OFF_TRACK:
        return f"{number}{against}."
    if standing.provisional:
        return f"{number}{against}. There is too little data for a verdict yet."
    if standing.rests_on:
        moved = "" if standing.pace is None else f", {phrases.signed(standing.pace)} a day"
        days = phrases.counted(standing.rests_on, "day")
        return f"{number}{moved}{against}. It has readings on only {days}, which is too few to be sure."
    if metric.keep:
        side = "beyond" if standing.status is Status.OFF_TRACK else "within"
        if metric.direction is Direction.UP:
            side = "below" if standing.status is Status.OFF_TRACK else "meeting"
        nearing = ", but heading past it within a week" if standing.status is Status.AT_RISK else ""
        return f"{number}, {side} {aim}{nearing}."
    if standing.ending:
        return f"{number}, which {_outcome(standing, metric, today)} {aim}."
    pace = f"{phrases.signed(standing.pace or 0)} a day"
    if standing.chance is None or standing.pace_needed is None:
        if metric.kind is Kind.COUNT:
            pace = f"and {'rising' if (standing.pace or 0) > 0 else 'falling'}"
        return f"{number}, {'not clearly moving' if standing.status is Status.AT_RISK else pace}."
    if standing.still_for >= STILL_DAYS_TOLD:
        still = f"unchanged for {standing.still_for} days"
        # Standing still cannot explain a good chance of getting somewhere.
        resumes = standing.chance >= 0.5 and not is_ceiling(metric)
        pace = f"{still} but likely to average {pace}" if resumes else still
    takes = "allows" if is_ceiling(metric) else "needs"
    # A forecast is never certain, however it rounds.
    percent = min(99, max(1, round(100 * standing.chance)))
    return f"{number}, {pace}, and {aim} {takes} {phrases.signed(standing.pace_needed)} ({percent}% chance)."


def met_from_start(metric: MetricSpec) -> str:
    better = "higher" if metric.direction is Direction.UP else "lower"
    return f"With {better} taken as better, that was met from the start, so it may be the wrong way round."


def _missing(standing: Standing, metric: MetricSpec, today: date) -> str:
    if metric.per and standing.start and standing.measured_on and standing.measured_on < standing.start:
        return f"Nothing has been reported for this {metric.per} yet."
    if not standing.missing:
        return ""
    spans = [phrases.days(*span, today) for span in standing.missing[:MOST_SPANS_TOLD]]
    if others := length_of(standing.missing[MOST_SPANS_TOLD:]):
        spans.append(phrases.counted(others, "other day"))
    could = "pass the limit" if is_ceiling(metric) else "close the gap"
    matters = f", and at this pace what is missing would {could}" * standing.missing_matters
    return f"Nothing was reported for {phrases.listed(spans)}{matters}."


def key_number(standing: Standing, name: str, metric: MetricSpec) -> str:
    number = phrases.amount(standing.value or 0, unit_of(name, metric))
    if metric.keep:
        return f"{number} in a day" if metric.kind is Kind.COUNT else number
    if metric.per:
        return f"{number} this {metric.per}"
    if metric.kind is Kind.COUNT:
        return f"{number} {'in total' if metric.by else 'in 7 days'}"
    return f"{number} on a 7-day average" if metric.kind is Kind.RATE else number


def target(name: str, metric: MetricSpec, today: date) -> str:
    if metric.target is None:
        return ""
    unit = unit_of(name, metric)
    figure = phrases.amount(metric.target, unit if len(unit) <= 2 else "")
    if metric.keep:
        return f"the {'floor' if metric.direction is Direction.UP else 'limit'} of {figure}"
    figure = f"the limit of {figure}" if is_ceiling(metric) else figure
    return f"{figure} by {phrases.day(metric.by, today)}" if metric.by else f"{figure} a {metric.per}"


def _outcome(standing: Standing, metric: MetricSpec, today: date) -> str:
    if is_ceiling(metric):
        return "is within" if standing.ending is Ending.REACHED else "is over"
    if standing.ending is Ending.MISSED:
        return "misses the target of"
    # The number is today's, and says nothing of whether it was there on the date.
    later = metric.by and metric.by < today and metric.kind is not Kind.COUNT
    return "now meets the past target of" if later else "meets the target of"


def _unmeasured(standing: Standing, name: str, metric: MetricSpec, today: date) -> str:
    words = name.replace("_", " ")
    if standing.gap is Gap.UNAVAILABLE:
        return f"{words} could not be measured ({phrases.one_line(standing.reason or '').rstrip('.')})."
    if standing.measured_on is None:
        return f"no reading of {words} has arrived yet."
    last = phrases.amount(standing.recent[-1], unit_of(name, metric))
    # One day's count is not the total that the goal is about.
    then = f"which added {last}" if metric.kind is Kind.COUNT else f"when it was {last}"
    return f"no reading since {phrases.day(standing.measured_on, today)}, {then}."
