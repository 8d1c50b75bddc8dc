"""Judges what came of a decision or an experiment. The evaluator is never told why it was proposed."""

from sqlmodel import Session

from bot.agent import compaction
from bot.agent.turn_context import Receipt, TurnContext
from bot.decisions.models import answer_of, without_reasons
from bot.lib import clock, phrases
from bot.memory import memory
from bot.metrics.readings import time_series
from bot.spec import Kind
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import has_model, model_state
from bot.workflows import log
from bot.workflows.queries import spec_of
from storage.tables import Decision, DecisionState, LogEntry, Purpose, Section, Source, TurnKind, Workflow

CANNOT_TELL = "cannot_tell"
OUTCOMES = {
    "helped": "It helped",
    "no_effect": "It had no effect",
    "hurt": "It hurt",
    CANNOT_TELL: "Cannot tell",
}
DAYS_BEFORE = 21 * clock.DAY
MOST_DAYS_AFTER = 90
REMEMBERED_FOR = 60 * clock.DAY


class EvaluationTurn(TurnContext):
    tools = ("conclude",)
    receipts = ("outcome",)
    told_permissions = False

    def conclude(self, receipt: Receipt) -> None:
        _record(self.tx, self.workflow, self.about(LogEntry), receipt.one_of(list(OUTCOMES)), receipt.summary)

    def end(self, words: str) -> None:
        if self.turn.failure:
            because = f"it was not judged, as {self.turn.failure}."
            _record(self.tx, self.workflow, self.about(LogEntry), CANNOT_TELL, because)
        compaction.close(self.tx, self.conversation)


def judge(tx: Session, entry_id: int) -> None:
    entry = tx.get_one(LogEntry, entry_id)
    if entry.evaluate_at is None or entry.evaluate_at > clock.now():
        return
    entry.evaluate_at = None
    workflow = tx.get_one(Workflow, entry.workflow_id)
    spec = spec_of(workflow)
    if not (spec.primary and spec.model and model_state(tx)) or workflow.archived_at:
        return
    if workflow.paused_at or not has_model(tx, workflow):
        # A pause ends and a cap is renewed, so its turn will come.
        entry.evaluate_at = clock.now() + clock.DAY
    else:
        _evaluate(tx, workflow, entry, spec.primary)


def _record(tx: Session, workflow: Workflow, entry: LogEntry, outcome: str, because: str) -> None:
    """Stores the outcome in the log and in memory. The owner is told of harm, and of an experiment's end."""
    entry.outcome = f"{OUTCOMES[outcome]}: {because}"
    if outcome == CANNOT_TELL and not entry.hypothesis:
        return
    what = phrases.one_line(entry.hypothesis or entry.what, 150).rstrip(".")
    about = f"The experiment “{what}” is over" if entry.hypothesis else f"Looking back at: {what}"
    said = f"{about}. {phrases.one_line(entry.outcome, 300)}"
    line = memory.keep(tx, workflow, Section.DECISIONS, said, Source.RESULT)
    line.shown_until = clock.now() + REMEMBERED_FOR
    log.tell_daily(tx, workflow, said, quiet=outcome != "hurt" and not entry.hypothesis)


def _evaluate(tx: Session, workflow: Workflow, entry: LogEntry, name: str) -> None:
    metric, day = spec_of(workflow).metrics[name], clock.day_of(entry.at, workflow.timezone)
    decision = tx.get(Decision, entry.decision_id) if entry.decision_id else None
    if decision and decision.state in (DecisionState.FAILED, DecisionState.STOPPED):
        return _record(tx, workflow, entry, CANNOT_TELL, "it was not carried out.")
    series = time_series.daily(tx, workflow, name, metric.kind, day - DAYS_BEFORE)
    # Today's count is unfinished, and would look like a fall.
    unfinished = clock.today(workflow.timezone) if metric.kind is Kind.COUNT else None
    before = [each for each in series if each[0] < day]
    after = [each for each in series if each[0] > day and each[0] != unfinished]
    if not (before and after):
        missing = "after" if before else "before"
        return _record(tx, workflow, entry, CANNOT_TELL, f"there are no readings from {missing} it.")
    lines = [
        _what_was_done(entry, decision),
        f"That was on {day}. Metric: {name}, a {metric.kind}; {metric.direction} is better.",
        f"Before: {_values(before)}",
        f"That day: {_values([each for each in series if each[0] == day]) or 'unknown'}",
        f"After: {_values(after[:MOST_DAYS_AFTER])}",
    ]
    evaluator = agent_queue.begin(tx, workflow, Purpose.EVALUATION)
    agent_queue.wake(tx, evaluator, TurnKind.EVALUATION, "\n".join(lines), about=entry.id)
    return None


def _what_was_done(entry: LogEntry, decision: Decision | None) -> str:
    if entry.hypothesis:
        return f"An experiment began, with the hypothesis {agent_queue.quoted(entry.hypothesis)}."
    if decision and (answer := answer_of(decision)):
        applied = "was applied" if decision.state is DecisionState.APPLIED else "is not known to be applied"
        question = agent_queue.quoted(without_reasons(decision))
        return f"{question} was answered {agent_queue.quoted(answer.words)}, which {applied}."
    return f"Done: {agent_queue.quoted(entry.what)}."


def _values(series: time_series.Series) -> str:
    return ", ".join(f"{day:%m-%d} {phrases.number(value, 5).replace(',', '')}" for day, value in series)
