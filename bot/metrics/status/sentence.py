"""An assessment in words: the verdict first, then the number, then what it would take."""

from datetime import date

from bot.lib import clock, phrases
from bot.metrics.status import changes
from bot.metrics.status.assessment import Assessment, Course, Ending, Gap, assessment_of
from bot.metrics.status.bands import percent
from bot.metrics.status.missing_days import length_of
from bot.spec import Direction, Kind, MetricSpec
from bot.spec.metrics import is_ceiling
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Status, Workflow

STILL_DAYS_TOLD = 7
MOST_SPANS_TOLD = 3
MOST_JOBS_NAMED = 3


def label(workflow: Workflow) -> str:
    assessment = assessment_of(workflow)
    if workflow.archived_at:
        return "archived"
    if workflow.paused_at:
        return "paused"
    if assessment.metric is None:
        return "in trouble" if workflow.open_alarms else "being watched"
    if assessment.in_doubt and assessment.status is Status.AT_RISK:
        return "in doubt"
    return "too new to judge" if assessment.provisional else assessment.status.replace("_", " ")


def verdict(workflow: Workflow) -> str:
    return f"{workflow.name} is {label(workflow)}"


def sentence(workflow: Workflow) -> str:
    return f"{verdict(workflow)}: {grounds(workflow)}"


def grounds(workflow: Workflow) -> str:
    if workflow.archived_at:
        return "I no longer watch it."
    assessment = assessment_of(workflow)
    if assessment.metric is None:
        alarms = workflow.open_alarms
        said = "it has no metric, so only its runs are judged."
        if alarms and not workflow.paused_at:
            said = f"{phrases.counted(alarms, 'alarm')} {'is' if alarms == 1 else 'are'} open."
    else:
        said = describe(workflow, assessment)
    said = f"{said} {paused_jobs(workflow)}".rstrip()
    return f"{paused} so far; {said}" if (paused := paused_for(workflow)) else said


def paused_jobs(workflow: Workflow) -> str:
    """Names the paused jobs, so that no verdict passes for one on them."""
    if workflow.paused_at or not (routes := workflow.paused_routes):
        return ""
    if len(routes) > MOST_JOBS_NAMED:
        return f"{len(routes):,} of its jobs are paused."
    names = phrases.listed([each or "with no name" for each in routes])
    return f"The jobs {names} are paused." if len(routes) > 1 else f"The job {names} is paused."


def paused_for(workflow: Workflow) -> str:
    """How long the goal has been paused, or nothing on the first day."""
    days = (clock.now() - workflow.paused_at).days if workflow.paused_at else 0
    return phrases.counted(days, "day") if days else ""


def describe(workflow: Workflow, assessment: Assessment) -> str:
    name = assessment.metric or ""
    metric = spec_of(workflow).metrics[name]
    today, unit = clock.today(workflow.timezone), unit_of(name, metric)
    if assessment.gap:
        said = [_unmeasured(assessment, name, metric, today)]
    else:
        said = [
            _measured(assessment, name, metric, today),
            changes.week(assessment.week_change, metric.kind, unit),
            changes.jump(assessment, metric.kind, unit, today),
            _missing(assessment, metric, today),
        ]
    if assessment.doubted is not None:
        odd = phrases.amount(assessment.doubted, unit)
        said.append(f"A reading of {odd} is far from the usual, and is not counted until it is confirmed.")
    elif assessment.unusual and not assessment.jump:
        said.append("Its latest figures are unusual, and nobody has said yet whether they are real.")
    return " ".join(filter(None, said))


def _measured(assessment: Assessment, name: str, metric: MetricSpec, today: date) -> str:
    number, unit = key_number(assessment, name, metric), unit_of(name, metric)
    aim = target(name, metric, today)
    against = f", against {aim}" if aim else ""
    if assessment.met_from_start:
        return f"{number}{against}. {met_from_start(metric)}"
    if assessment.setback or (assessment.has_odd_number and assessment.status is not Status.OFF_TRACK):
        return f"{number}{against}."
    if assessment.provisional:
        return f"{number}{against}. There is too little data for a verdict yet."
    if assessment.rests_on:
        moved = "" if assessment.pace is None else f", {changes.pace(assessment.pace, unit)}"
        days = phrases.counted(assessment.rests_on, "day")
        return f"{number}{moved}{against}. It has readings on only {days}, which is too few to be sure."
    if metric.keep:
        side = "beyond" if assessment.status is Status.OFF_TRACK else "within"
        if metric.direction is Direction.UP:
            side = "below" if assessment.status is Status.OFF_TRACK else "meeting"
        nearing = ", but heading past it within a week" if assessment.status is Status.AT_RISK else ""
        return f"{number}, {side} {aim}{nearing}."
    if assessment.ending and assessment.on_the_date not in (None, assessment.value):
        how = "met" if assessment.ending is Ending.REACHED else "missed"
        return f"{number}. The target of {aim} was {how}, at {phrases.amount(assessment.on_the_date or 0)}."
    if assessment.ending:
        return f"{number}, which {_outcome(assessment, metric, today)} {aim}."
    if assessment.pace_needed is None:
        return f"{number}, {_course(assessment, metric, unit)}."
    pace, needed = changes.paces(assessment.pace or 0, assessment.pace_needed, unit)
    if assessment.still_for >= STILL_DAYS_TOLD:
        still = f"unchanged for {assessment.still_for} days"
        # Standing still cannot explain a good chance of getting somewhere.
        resumes = (assessment.chance or 0) >= 0.5 and not is_ceiling(metric)
        pace = f"{still} but likely to average {pace}" if resumes else still
    chance = "" if assessment.chance is None else f" ({percent(assessment.chance)}% chance)"
    return f"{number}, {pace}, and {aim} {'allows' if is_ceiling(metric) else 'needs'} {needed}{chance}."


def _course(assessment: Assessment, metric: MetricSpec, unit: str) -> str:
    if assessment.course is Course.STALLED:
        return f"and no longer {'rising' if metric.direction is Direction.UP else 'falling'}"
    if assessment.course is Course.STEADY or not assessment.pace:
        return "with no clear trend"
    if metric.kind is Kind.COUNT:
        return f"and {'rising' if assessment.pace > 0 else 'falling'}"
    return changes.pace(assessment.pace, unit)


def met_from_start(metric: MetricSpec) -> str:
    better = "higher" if metric.direction is Direction.UP else "lower"
    return f"With {better} taken as better, that was met from the start, so it may be the wrong way round."


def _missing(assessment: Assessment, metric: MetricSpec, today: date) -> str:
    if (
        metric.per
        and assessment.start
        and assessment.measured_on
        and assessment.measured_on < assessment.start
    ):
        return f"Nothing has been reported for this {metric.per} yet."
    if not assessment.missing:
        return ""
    spans = [phrases.days(*span, today) for span in assessment.missing[:MOST_SPANS_TOLD]]
    if others := length_of(assessment.missing[MOST_SPANS_TOLD:]):
        spans.append(phrases.counted(others, "other day"))
    could = "pass the limit" if is_ceiling(metric) else "close the gap"
    matters = f", and at this pace what is missing would {could}" * assessment.missing_matters
    return f"Nothing was reported for {phrases.listed(spans)}{matters}."


def key_number(assessment: Assessment, name: str, metric: MetricSpec) -> str:
    number = phrases.amount(assessment.value or 0, unit_of(name, metric))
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
    figure = phrases.amount(metric.target, changes.symbol(unit_of(name, metric)))
    if metric.keep:
        return f"the {'floor' if metric.direction is Direction.UP else 'limit'} of {figure}"
    figure = f"the limit of {figure}" if is_ceiling(metric) else figure
    return f"{figure} by {phrases.day(metric.by, today)}" if metric.by else f"{figure} a {metric.per}"


def _outcome(assessment: Assessment, metric: MetricSpec, today: date) -> str:
    if is_ceiling(metric):
        return "is within" if assessment.ending is Ending.REACHED else "is over"
    if assessment.ending is Ending.MISSED:
        return "misses the target of"
    # Nothing was measured near the date, so nobody knows whether it was there in time.
    later = metric.by and metric.by < today and metric.kind is not Kind.COUNT
    return (
        "now meets the past target of" if later and assessment.on_the_date is None else "meets the target of"
    )


def _unmeasured(assessment: Assessment, name: str, metric: MetricSpec, today: date) -> str:
    words = name.replace("_", " ")
    if assessment.gap is Gap.UNAVAILABLE:
        return f"{words} could not be measured ({phrases.one_line(assessment.reason or '').rstrip('.')})."
    if assessment.measured_on is None:
        return f"no reading of {words} has arrived yet."
    last = phrases.amount(assessment.recent[-1], unit_of(name, metric))
    # One day's count is not the total that the goal is about.
    then = f"which added {last}" if metric.kind is Kind.COUNT else f"when it was {last}"
    return f"no reading since {phrases.day(assessment.measured_on, today)}, {then}."
