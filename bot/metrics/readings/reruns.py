"""Holds back the amounts of a rerun, until a person says whether they replace the day's or add to it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import Row, bindparam
from sqlmodel import Session, col, func, select

from bot.decisions.models import Option, Question, chosen_action
from bot.decisions.questions import Prepared, ask
from bot.lib import clock, phrases
from bot.metrics.readings import entries
from bot.metrics.readings.corrections import restate
from bot.metrics.readings.labels import UNLABELLED
from bot.metrics.readings.model import ReadingRow
from bot.spec.actions import CountReruns
from bot.workflows.queries import metric_named, spec_of, unit_of
from storage.queries import rows
from storage.tables import (
    Author,
    Authority,
    Decision,
    DecisionKind,
    Launch,
    MemoryLine,
    Reading,
    ReadingState,
    Run,
    Workflow,
)
from storage.tables.readings import Restates

# A rerun is about the last few days. Each day of a longer list would cost a query.
LOOKS_BACK = clock.WEEK
RUNS_COMPARED = 3
RHYTHM_SHOWS_IN = 5 * clock.WEEK

_RUN = (
    select(Run.route, Run.started_at, Run.ended_at, Launch.authority)
    .outerjoin(Launch, col(Launch.run_id) == Run.id)
    .where(col(Run.workflow_id) == bindparam("workflow"), col(Run.key) == bindparam("key"))
)
_OTHER_RUN_BEFORE = (
    select(col(Reading.at), col(Reading.day), col(Reading.run))
    .where(
        col(Reading.workflow_id) == bindparam("workflow"),
        col(Reading.metric) == bindparam("metric"),
        col(Reading.state) == ReadingState.COUNTED,
        col(Reading.at).between(bindparam("first"), bindparam("last")),
        col(Reading.day) < bindparam("day"),
        # Amounts from before sources were kept have none.
        func.coalesce(Reading.source, bindparam("source")) == bindparam("source"),
        col(Reading.run).is_not(None),
        col(Reading.run).not_in(bindparam("seen", expanding=True)),
    )
    .order_by(col(Reading.at).desc())
    .limit(1)
)
_LAST_FROM_SOURCE = (
    entries.OF_METRIC.where(
        col(Reading.at).between(bindparam("first"), bindparam("last")),
        col(Reading.source) == bindparam("source"),
        func.coalesce(Reading.labels, UNLABELLED) == bindparam("label_set"),
        col(Reading.state) != ReadingState.RETRACTED,
    )
    .order_by(col(Reading.at).desc(), col(Reading.id).desc())
    .limit(1)
)
_STANDING = (
    select(Decision)
    .join(MemoryLine, col(MemoryLine.standing_decision_id) == Decision.id)
    .where(col(MemoryLine.workflow_id) == bindparam("workflow"), col(Decision.asker) == Author.RULE)
)


def hold_back(tx: Session, workflow: Workflow, amounts: Sequence[ReadingRow], step: str | None) -> None:
    """Marks those of a count's new amounts that come from a rerun, before they are stored."""
    since, by_run = clock.today(workflow.timezone) - LOOKS_BACK, defaultdict(list)
    for each in amounts:
        if each.run and each.state is ReadingState.COUNTED and each.day >= since:
            by_run[each.run, each.day].append(each)
    for (key, _), new in by_run.items():
        for run in rows(tx, _RUN, workflow=workflow.id, key=key):
            # A job may run once for each label, so only the same labels again are a rerun.
            by_labels = defaultdict(list)
            for each in new:
                each.source = step or run.route
                by_labels[each.labels].append(each)
            waiting = [
                each for its in by_labels.values() if _must_wait(tx, workflow, its, run) for each in its
            ]
            for each in waiting:
                each.state = ReadingState.WAITING
            if any(each.restates for each in waiting):
                _ask(tx, workflow, waiting)


def apply(tx: Session, workflow: Workflow, answer: CountReruns) -> str:
    """Counts what waited for the answer, and says so."""
    every = entries.in_state(tx, workflow, answer.metric, ReadingState.WAITING)
    waiting = [each for each in every if each.source == answer.source]
    for each in [] if answer.total else waiting:
        each.restates = None
    restate(tx, workflow, waiting, ReadingState.COUNTED)
    does = "replaces what earlier runs gave for the day" if answer.total else "adds to the day"
    return f"From now on a rerun {does}.{' What waited is counted in that way.' * bool(waiting)}"


def rerun_question(action: CountReruns) -> tuple[str, str]:
    """The question, and the label of the option that gives this answer."""
    who = f"“{action.source}”" if action.source else "the job"
    asked = f"Does {who} report {action.metric} as the day’s total, or as more on top?"
    return asked, "The day’s total" if action.total else "More on top"


def _must_wait(tx: Session, workflow: Workflow, new: Sequence[ReadingRow], run: Row[Any]) -> bool:
    """For a run's amounts of one day and label set. Marks the first if they may replace earlier runs'."""
    if not (earlier := _last_from_source(tx, workflow, new[0])):
        return False
    if earlier.run == new[0].run:
        return earlier.state is ReadingState.WAITING
    if (total := _remembered(tx, workflow, new[0])) is not None:
        new[0].restates = Restates.SOURCE if total else None
        return False
    by_itself = run.authority in (None, Authority.SCHEDULE)
    if (
        by_itself
        and earlier.state is not ReadingState.WAITING
        and _plainly_adds(tx, workflow, new[-1], earlier, run)
    ):
        return False
    new[0].restates = Restates.SOURCE
    return True


def _last_from_source(tx: Session, workflow: Workflow, reading: ReadingRow) -> ReadingRow | None:
    first, last = (clock.start_of(day, workflow.timezone) for day in (reading.day, reading.day + clock.DAY))
    which = {"metric": reading.metric, "source": reading.source, "first": first, "last": last}
    found = entries.load(tx, workflow, _LAST_FROM_SOURCE, **which, label_set=reading.labels or UNLABELLED)
    return next((each for each in found if each.day == reading.day), None)


def _remembered(tx: Session, workflow: Workflow, reading: ReadingRow) -> bool | None:
    """Whether the source gives a day's total, if an answer stands."""
    for answer in map(chosen_action, tx.exec(_STANDING, params={"workflow": workflow.id})):
        if isinstance(answer, CountReruns) and (answer.metric, answer.source) == (
            reading.metric,
            reading.source,
        ):
            return answer.total
    return None


def _plainly_adds(
    tx: Session, workflow: Workflow, amount: ReadingRow, earlier: ReadingRow, run: Row[Any]
) -> bool:
    """Whether a second run of the day is this job's habit, or is one signup or sale among many."""
    zone = workflow.timezone
    if its := [each for each in spec_of(workflow).schedules if each.route == run.route]:
        if any(each.every and each.every < clock.DAY for each in its):
            return True
        day = clock.day_of(run.started_at, workflow.timezone)
        midnight = clock.start_of(day, workflow.timezone)
        first = min(each.next_occurrence(midnight - clock.MINUTE, zone) for each in its)
        second = min(each.next_occurrence(first, zone) for each in its)
        return clock.day_of(second, workflow.timezone) == day
    # A job that reports its start is no single event.
    may_be_event = run.started_at == run.ended_at
    if may_be_event and amount.value == 1:
        return True
    if (frequent := _is_frequent(tx, workflow, amount)) is not None:
        return frequent
    # With no rhythm to go by, the sign of a rerun is a run that names itself and gives the same amount.
    return may_be_event and not ((amount.timed or amount.key) and amount.value == earlier.value)


def _is_frequent(tx: Session, workflow: Workflow, amount: ReadingRow) -> bool | None:
    """Whether two of the last runs that gave this metric on earlier days share a day, if enough did."""
    last = clock.start_of(amount.day, workflow.timezone)
    which = {"workflow": workflow.id, "metric": amount.metric, "source": amount.source, "day": amount.day}
    which["first"] = last - RHYTHM_SHOWS_IN
    days: dict[str, date] = {}
    while len(days) < RUNS_COMPARED and (
        found := rows(tx, _OTHER_RUN_BEFORE, **which, last=last, seen=list(days))
    ):
        last, day, run = found[0]
        if day in days.values():
            return True
        days[run] = day
    return False if len(days) > 1 else None


def _ask(tx: Session, workflow: Workflow, new: Sequence[ReadingRow]) -> None:
    name, metric = metric_named(workflow, new[0].metric)
    answers = [CountReruns(metric=name, source=new[0].source or "", total=each) for each in (True, False)]
    options = [Option(label=rerun_question(each)[1], action=each) for each in answers]
    subject, _ = rerun_question(answers[0])
    amount = phrases.amount(sum(each.value or 0 for each in new), unit_of(name, metric))
    when = phrases.day(new[0].day, clock.today(workflow.timezone))
    question = Question(
        question=f"{subject}\nIt ran again, and gave {amount} for {when}, which it had already reported. "
        "I add nothing from its reruns until you answer.",
        subject=subject,
        options=[each.label for each in options],
        kind=DecisionKind.PREFERENCE,
    )
    ask(tx, workflow, question, Author.RULE, Prepared(options, may_stand=True, at_once=True))
