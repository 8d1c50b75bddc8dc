"""Asks the owner, in one card, about a target that is reached, out of time or met from the start."""

from datetime import date, timedelta
from math import ceil, floor, log10

from sqlmodel import Session

from bot.decisions import cards
from bot.decisions.lifecycle import withdraw
from bot.decisions.models import Option, Question, options_of
from bot.decisions.questions import Prepared, ask
from bot.lib import clock
from bot.lib.numbers import LARGEST
from bot.metrics.status import changes
from bot.metrics.status.assessment import Assessment, Ending
from bot.metrics.status.sentence import key_number, met_from_start, target
from bot.metrics.status.sides import beyond
from bot.spec import Direction, Kind, MetricSpec
from bot.spec.actions import SetDirection, SetTarget
from bot.spec.bodies import fingerprint_of
from bot.spec.metrics import Period, is_ceiling, period_around
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Author, Decision, Workflow

# A next target is for the end of a quarter or a month that is at least this far off.
SOONEST = {Period.QUARTER: timedelta(days=45), Period.MONTH: timedelta(days=14)}
LONGEST_EXTENSION = 365
# A target that needs the whole of the present pace is a coin toss, and so at risk from its first day.
SAFE_SHARE = 0.8


def ask_whats_next(tx: Session, workflow: Workflow, assessment: Assessment) -> None:
    name = assessment.metric or ""
    metric = spec_of(workflow).metrics.get(name, MetricSpec())
    today = clock.today(workflow.timezone)
    over = metric.by is not None and (assessment.ending is not None or today > metric.by)
    aim = f"{name} {metric.target} {metric.by} {metric.start} {metric.kind} {metric.direction}"
    about = fingerprint_of(aim + f" {metric.per} met from the start" * assessment.met_from_start)
    asked_about, _, asked_at_ending = (workflow.next_card_for or "").partition(" ")
    too_early = not assessment.met_from_start and _is_too_early(asked_at_ending, metric, today)
    if asked_about == about and too_early:
        asked_about, workflow.next_card_for = "", None
        for decision in _open_cards(tx, workflow):
            withdraw(tx, workflow, decision, "The date has not passed after all.")
    if asked_about and (asked_about != about or _overtaken(asked_at_ending, metric, assessment)):
        for decision in _open_cards(tx, workflow):
            asked_about, workflow.next_card_for = "", None
            withdraw(tx, workflow, decision, "The target or the number has changed since.")
    if assessment.met_from_start:
        # Only its options end the doubt, so any other answer leaves the question for the next daily message.
        if not _open_cards(tx, workflow):
            workflow.next_card_for = about
            _ask_direction(tx, workflow, metric, assessment, at_once=asked_about != about)
    elif over and asked_about != about and not assessment.in_doubt:
        workflow.next_card_for = f"{about} {assessment.ending or ''}"
        options, why = _options(name, metric, assessment, today)
        question = Question(
            question=f"{_what_happened(name, metric, assessment, today)} What next?",
            options=[option.label for option in options],
            recommend=options[0].label if why else None,
            why=why,
        )
        ask(tx, workflow, question, Author.RULE, Prepared(options, owner_only=True))


def _open_cards(tx: Session, workflow: Workflow) -> list[Decision]:
    return [
        each
        for each in cards.open_decisions(tx, workflow)
        if each.asker is Author.RULE and isinstance(options_of(each)[0].action, SetTarget | SetDirection)
    ]


def _ask_direction(
    tx: Session, workflow: Workflow, metric: MetricSpec, assessment: Assessment, *, at_once: bool
) -> None:
    name, up = assessment.metric or "", metric.direction is Direction.UP
    better = {Direction.UP: "higher is better", Direction.DOWN: "lower is better"}
    ways = {"Turn it round": Direction.DOWN if up else Direction.UP, "Keep it": metric.direction}
    options = [
        Option(label=f"{verb}: {better[way]}", action=SetDirection(name=name, direction=way))
        for verb, way in ways.items()
    ]
    aim = target(name, metric, clock.today(workflow.timezone))
    question = Question(
        question=(
            f"Which way is better for {name.replace('_', ' ')}?\n"
            f"It stood at {key_number(assessment, name, metric)}, against {aim}. {met_from_start(metric)}"
        ),
        options=[option.label for option in options],
    )
    ask(tx, workflow, question, Author.RULE, Prepared(options, owner_only=True, at_once=at_once))


def _is_too_early(ending: str, metric: MetricSpec, today: date) -> bool:
    """Whether a card for that ending speaks of a date still to come, as after a clock that ran ahead."""
    comes_any_day = Ending.MISSED if is_ceiling(metric) else Ending.REACHED
    return ending != comes_any_day and metric.by is not None and today <= metric.by


def _overtaken(ending: str, metric: MetricSpec, assessment: Assessment) -> bool:
    """Whether a card for that ending now says something untrue. With no sound reading, nobody knows."""
    if assessment.gap or assessment.in_doubt or ending == (assessment.ending or ""):
        return False
    # A number that hovers at its target did reach it. One that was retracted never did.
    touched = metric.kind is not Kind.COUNT and not all(beyond(metric, value) for value in assessment.recent)
    return not (ending == Ending.REACHED and assessment.ending is None and touched)


def _what_happened(name: str, metric: MetricSpec, assessment: Assessment, today: date) -> str:
    aim = target(name, metric, today)
    if assessment.ending is None:
        return f"The date for {aim} has passed, with no fresh reading to judge it by."
    if assessment.on_the_date is not None:
        assessment = assessment.model_copy(update={"value": assessment.on_the_date})
    number, reached = key_number(assessment, name, metric), assessment.ending is Ending.REACHED
    if is_ceiling(metric):
        return f"At {number}, {aim} {'was kept' if reached else 'is broken'}."
    return f"The target of {aim} is {'met' if reached else 'missed'}, at {number}."


def _options(
    name: str, metric: MetricSpec, assessment: Assessment, today: date
) -> tuple[list[Option], str | None]:
    def offer(verb: str, **changed: object) -> Option:
        aimed = metric.model_copy(update=changed)
        label = f"{verb} {target(name, aimed, today)}" if aimed.target is not None else verb
        return Option(label=label, action=SetTarget(name=name, metric=aimed))

    options, why = [], None
    value, pace, aim = assessment.value or 0, assessment.pace or 0, metric.target or 0
    advancing = pace > 0 if metric.direction is Direction.UP else pace < 0
    is_there = assessment.ending is not None and not beyond(metric, value)
    if advancing and is_there:
        for by in dict.fromkeys(period_around(today + ahead, period)[1] for period, ahead in SOONEST.items()):
            further = _rounded(value, SAFE_SHARE * pace * (by - today).days)
            if (further - value) * pace > 0 and further * value >= 0 and abs(further) <= LARGEST:
                options.append(offer("Aim for", target=further, by=by))
    elif advancing and assessment.ending and (days := (aim - value) / pace / SAFE_SHARE) <= LONGEST_EXTENSION:
        later = period_around(today + timedelta(days=ceil(days)), Period.MONTH)[1]
        if not (metric.start and metric.start >= later):
            options.append(offer("Move the date:", by=later))
    if options:
        present = changes.pace(pace, unit_of(name, metric))
        why = f"The present pace of {present} gets there with some to spare."
    if is_there and metric.kind is not Kind.COUNT:
        options.append(offer("Hold it to", by=None, start=None, keep=True))
    options.append(offer("Watch it with no target", target=None, by=None, start=None))
    return [*options, Option(label="I will set the next target myself")], why


def _rounded(value: float, gain: float) -> float:
    """Rounds value + gain as a person would: to two digits of the gain, and whole if it can be."""
    places = 1 - floor(log10(abs(gain)))
    return round(value + gain, min(places, 0) if abs(gain) >= 1 else places)
