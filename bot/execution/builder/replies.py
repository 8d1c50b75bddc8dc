"""What follows from the Builder's reply, however late it comes."""

from sqlmodel import Session

from bot.actions import workflow_edits
from bot.decisions import cards
from bot.decisions.basis import basis
from bot.lib import clock, phrases
from bot.memory import memory
from bot.messages import outbox
from bot.policy.card_text import PAST_BUDGET
from bot.spec.actions import Fix
from bot.wakeups import agent_queue
from storage.tables import (
    Decision,
    DecisionState,
    Errand,
    ErrandKind,
    ErrandState,
    LogEntry,
    Section,
    Source,
    Workflow,
)

FIXES_SHOWN_FOR = 14 * clock.DAY
LONGEST_REPLY = 8_000


def settle(
    tx: Session, workflow: Workflow, errand: Errand, state: ErrandState, reply: str, *, stopped: bool = False
) -> None:
    was_running = errand.state is ErrandState.TAKEN and not errand.in_inbox
    may_have_edited = errand.kind is ErrandKind.FIX and (state is ErrandState.DONE or was_running)
    errand.state, errand.reply, errand.chase_at = state, phrases.trimmed(reply, LONGEST_REPLY), None
    told = _in_words(errand)
    if may_have_edited:
        _record_revision(tx, workflow, errand, told)
    if state is ErrandState.DONE:
        _remember(tx, workflow, errand)
    _close_the_record(tx, workflow, errand, told)
    if workflow.paused_at or workflow.archived_at:
        return
    if stopped:
        # Woken, the agent might send again what someone has just stopped.
        agent_queue.tell(tx, workflow, told, errand.address)
        return
    asked, said = agent_queue.quoted(errand.text, 300), agent_queue.quoted(errand.reply, 3_000)
    news = f"The Builder’s {errand.kind} {asked} is {state}: {said}"
    agent_queue.reply_came(tx, workflow, errand.conversation_id, news, told, errand.address)


def _record_revision(tx: Session, workflow: Workflow, errand: Errand, told: str) -> None:
    """The fix's own revision does not void its approval, or Retry could only ever ask again."""
    fix = Fix(request=errand.text, to_builder=True)
    before = basis(workflow, fix)
    workflow_edits.record_fix(tx, workflow, told, errand.text)
    decision = tx.get(Decision, errand.decision_id) if errand.decision_id else None
    if decision and decision.basis.removesuffix(PAST_BUDGET) == before:
        decision.basis = decision.basis.replace(before, basis(workflow, fix))


def _in_words(errand: Errand) -> str:
    reply = phrases.one_line(errand.reply or "", 400)
    if errand.state is ErrandState.UNKNOWN:
        return f"I do not know what the Builder did: {reply}"
    if errand.kind is ErrandKind.QUESTION:
        did = "answered" if errand.state is ErrandState.DONE else "could not answer"
    else:
        did = "made the fix" if errand.state is ErrandState.DONE else "did not finish the fix"
    return f"The Builder {did}: {reply}"


def _remember(tx: Session, workflow: Workflow, errand: Errand) -> None:
    said = f"{phrases.one_line(errand.text, 150)} → {phrases.one_line(errand.reply or '', 400)}"
    is_a_fix = errand.kind is ErrandKind.FIX
    line = memory.keep(tx, workflow, Section.DECISIONS if is_a_fix else Section.LESSONS, said, Source.BUILDER)
    line.shown_until = clock.now() + FIXES_SHOWN_FOR if is_a_fix else None


def _close_the_record(tx: Session, workflow: Workflow, errand: Errand, told: str) -> None:
    if errand.log_entry_id:
        entry = tx.get_one(LogEntry, errand.log_entry_id)
        entry.outcome = told
        entry.judge_at = entry.judge_at if errand.state is ErrandState.DONE else None
        outbox.changed(tx, "goal", workflow.id)
    decision = tx.get(Decision, errand.decision_id) if errand.decision_id else None
    if decision and decision.state in (DecisionState.ANSWERED, DecisionState.UNKNOWN):
        states = {ErrandState.DONE: DecisionState.APPLIED, ErrandState.FAILED: DecisionState.FAILED}
        cards.close(tx, workflow, decision, states.get(errand.state, DecisionState.UNKNOWN), told)
