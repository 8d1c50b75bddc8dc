"""What follows from the Builder's reply, however late it comes."""

from sqlmodel import Session

from bot.actions import workflow_edits
from bot.decisions import cards
from bot.decisions.models import basis
from bot.lib import clock, phrases
from bot.memory import memory
from bot.spec.actions import Fix
from bot.wakeups import agent_queue
from storage.tables import (
    BuilderTask,
    BuilderTaskKind,
    BuilderTaskState,
    Decision,
    DecisionState,
    LogEntry,
    Section,
    Source,
    Workflow,
)

FIXES_SHOWN_FOR = 14 * clock.DAY
LONGEST_REPLY = 8_000


def settle(
    tx: Session,
    workflow: Workflow,
    task: BuilderTask,
    state: BuilderTaskState,
    reply: str,
    *,
    stopped: bool = False,
) -> None:
    was_running = task.state is BuilderTaskState.TAKEN and not task.in_inbox
    may_have_edited = task.kind is BuilderTaskKind.FIX and (state is BuilderTaskState.DONE or was_running)
    task.state, task.reply, task.chase_at = state, phrases.trimmed(reply, LONGEST_REPLY), None
    told = _in_words(task)
    if may_have_edited:
        _record_revision(tx, workflow, task, told)
    if state is BuilderTaskState.DONE:
        _remember(tx, workflow, task)
    _close_the_record(tx, workflow, task, told)
    if workflow.paused_at or workflow.archived_at:
        return
    if stopped:
        # Woken, the agent might send again what someone has just stopped.
        agent_queue.tell(tx, workflow, told, task.address)
        return
    asked, said = agent_queue.quoted(task.text, 300), agent_queue.quoted(task.reply, 3_000)
    news = f"The Builder’s {task.kind} {asked} is {state}: {said}"
    agent_queue.reply_came(tx, workflow, task.conversation_id, news, told, task.address)


def _record_revision(tx: Session, workflow: Workflow, task: BuilderTask, told: str) -> None:
    """Records the fix as a revision that does not void its own approval, or Retry would only ask again."""
    fix = Fix(request=task.text, to_builder=True)
    before = basis(workflow, fix)
    workflow_edits.record_fix(tx, workflow, told, task.text)
    decision = tx.get(Decision, task.decision_id) if task.decision_id else None
    if decision and decision.basis == before:
        decision.basis = basis(workflow, fix)


def _in_words(task: BuilderTask) -> str:
    reply = phrases.one_line(task.reply or "", 400)
    if task.state is BuilderTaskState.UNKNOWN:
        return f"I do not know what the Builder did: {reply}"
    if task.kind is BuilderTaskKind.QUESTION:
        did = "answered" if task.state is BuilderTaskState.DONE else "could not answer"
    else:
        did = "made the fix" if task.state is BuilderTaskState.DONE else "did not finish the fix"
    return f"The Builder {did}: {reply}"


def _remember(tx: Session, workflow: Workflow, task: BuilderTask) -> None:
    said = f"{phrases.one_line(task.text, 150)} → {phrases.one_line(task.reply or '', 400)}"
    is_a_fix = task.kind is BuilderTaskKind.FIX
    line = memory.keep(tx, workflow, Section.DECISIONS if is_a_fix else Section.LESSONS, said, Source.BUILDER)
    line.shown_until = clock.now() + FIXES_SHOWN_FOR if is_a_fix else None


def _close_the_record(tx: Session, workflow: Workflow, task: BuilderTask, told: str) -> None:
    if task.log_entry_id:
        entry = tx.get_one(LogEntry, task.log_entry_id)
        entry.outcome = told
        entry.evaluate_at = entry.evaluate_at if task.state is BuilderTaskState.DONE else None
    decision = tx.get(Decision, task.decision_id) if task.decision_id else None
    if decision and decision.state in (DecisionState.ANSWERED, DecisionState.UNKNOWN):
        states = {BuilderTaskState.DONE: DecisionState.APPLIED, BuilderTaskState.FAILED: DecisionState.FAILED}
        cards.close(tx, workflow, decision, states.get(task.state, DecisionState.UNKNOWN), told)
