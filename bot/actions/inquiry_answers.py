"""How an inquiry is answered, and followed to its end. Code, not the model, says when the owner is needed."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, select

from bot.actions import workflow_edits
from bot.actions.inquiry_rounds import ASKERS, MOST_ROUNDS, NEEDS, rounds_of
from bot.actions.refresh import up_to_date
from bot.decisions import cards
from bot.decisions.models import LONGEST_QUESTION, Option, Question, answer_of, options_of
from bot.decisions.questions import Prepared, ask
from bot.lib import clock, phrases
from bot.metrics.status.sentence import sentence
from bot.policy.permissions import Need, quorum_of, unmet
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import is_thinking
from bot.workflows import log
from bot.workflows.budget import past_budget
from pulse.errors import Conflict, Refusal
from storage.queries import first
from storage.tables import Decision, DecisionState, Inquiry, LogEntry, NextMove, TurnKind, Workflow

GO_AHEAD, NO = "Go ahead", "Not now"


def ask_back(tx: Session, workflow: Workflow, inquiry: Inquiry, question: str) -> None:
    if len(inquiry.rounds) >= MOST_ROUNDS:
        raise Refusal("This is the last round, so it must end in a decision.")
    _answer(tx, workflow, inquiry, answer=question, ends_in="question")


def decline(tx: Session, workflow: Workflow, inquiry: Inquiry, answer: str) -> None:
    """Answers no. Nothing is to be done, so the owner has nothing to approve."""
    _answer(tx, workflow, inquiry, answer=answer, ends_in="decision")
    inquiry.next_move = NextMove.NOBODY


def decide(
    tx: Session,
    workflow: Workflow,
    inquiry: Inquiry,
    answer: str,
    levels: Sequence[str] = (),
    *,
    for_the_owner: bool = False,
    by_rule: bool = False,
) -> None:
    inquiry.levels = sorted({*inquiry.levels, *levels})
    because = _why_the_owner(tx, workflow, inquiry) or (Need.OWNERS.value if for_the_owner else None)
    needed = f"It {because}." if because else None
    _answer(tx, workflow, inquiry, answer=answer, ends_in="decision", owner_needed=needed, by_rule=by_rule)
    if because:
        _ask_the_owner(tx, workflow, inquiry, because)


def answer_by_rule(tx: Session, workflow: Workflow, inquiry: Inquiry) -> None:
    if inquiry.next_move is NextMove.PULSE and not inquiry.decision_id:
        status = sentence(up_to_date(tx, workflow))
        cause = "The goal is paused" if workflow.paused_at else "No model is there to judge this"
        said = f"{cause}, so here is only where things stand. {status}"
        decide(tx, workflow, inquiry, said, by_rule=True)


def owner_answered(tx: Session, workflow: Workflow, decision: Decision) -> bool:
    """Follows the owner's answer to an inquiry's card. True if Pulse is woken to make the change itself."""
    if not (inquiry := first(tx, select(Inquiry).where(Inquiry.decision_id == decision.id))):
        return False
    answer = answer_of(decision)
    if not (answer and answer.option == options_of(decision)[0].label):
        inquiry.next_move = NextMove.NOBODY
        cards.close(tx, workflow, decision, DecisionState.APPLIED, "Nothing was approved.")
        return False
    # Whatever goes beyond a change is the asker's to do, and so the whole of it is.
    may_change = inquiry.levels == ["change"] and not unmet(tx, workflow, {Need.CHANGE})
    if not (may_change and is_thinking(tx, workflow) and not workflow.paused_at):
        inquiry.next_move = NextMove.ASKER
        return False
    inquiry.next_move, decision.collected_at = NextMove.PULSE, clock.now()
    approved = f"The owner approved: {agent_queue.quoted(decision.question, 4_500)}"
    advice = f"You had said: {agent_queue.quoted(rounds_of(inquiry)[-1].answer, 1_500)}"
    conversation = agent_queue.goal_conversation(tx, workflow)
    agent_queue.wake(tx, conversation, TurnKind.CARRY_OUT, f"{approved} {advice}", about=inquiry.id)
    return True


def carried_out(tx: Session, workflow: Workflow, inquiry: Inquiry, began_at: datetime | None) -> None:
    """Settles an approved change by what Pulse really did: it is made, or is left to the asker."""
    if inquiry.next_move is not NextMove.PULSE:
        return
    decision = tx.get_one(Decision, inquiry.decision_id)
    if done := _own_changes(tx, workflow, began_at) if began_at else None:
        inquiry.next_move = NextMove.NOBODY
        cards.close(tx, workflow, decision, DecisionState.APPLIED, f"{'. '.join(done).rstrip('.')}.")
    else:
        inquiry.next_move, decision.collected_at = NextMove.ASKER, None


def report(tx: Session, workflow: Workflow, inquiry: Inquiry, text: str) -> Inquiry:
    if inquiry.report == text:
        return inquiry
    if inquiry.next_move is not NextMove.ASKER or rounds_of(inquiry)[-1].ends_in != "decision":
        raise Conflict("That thread has nothing for you to do, so there is nothing to report; read it again.")
    inquiry.report, inquiry.next_move = text, NextMove.NOBODY
    told = f"{ASKERS[inquiry.asker]} reports: {phrases.one_line(text, 400)}"
    tx.get_one(LogEntry, inquiry.log_entry_id).outcome = told
    log.tell_daily(tx, workflow, told, quiet=True)
    if inquiry.decision_id:
        cards.close(tx, workflow, tx.get_one(Decision, inquiry.decision_id), DecisionState.APPLIED, told)
    if "change" in inquiry.levels:
        workflow_edits.record_fix(tx, workflow, told, rounds_of(inquiry)[0].asked)
    return inquiry


def _own_changes(tx: Session, workflow: Workflow, since: datetime) -> Sequence[str]:
    own = select(LogEntry.what).where(LogEntry.workflow_id == workflow.id, col(LogEntry.by_pulse))
    changes = own.where(LogEntry.at >= since, col(LogEntry.evaluate_at).is_not(None))
    return tx.exec(changes.where(col(LogEntry.hypothesis).is_(None))).all()


def _answer(tx: Session, workflow: Workflow, inquiry: Inquiry, **fields: object) -> None:
    answered = rounds_of(inquiry)[-1].model_copy(update=fields)
    inquiry.rounds = [*inquiry.rounds[:-1], answered.model_dump(mode="json")]
    inquiry.next_move = NextMove.ASKER
    tx.get_one(LogEntry, inquiry.log_entry_id).why = f"I answered: {answered.answer}"


def _why_the_owner(tx: Session, workflow: Workflow, inquiry: Inquiry) -> str | None:
    needs = {NEEDS[level] for level in inquiry.levels}
    starts_work = bool(needs - {Need.CHANGE, Need.DELETION})
    if starts_work and past_budget(tx, workflow):
        needs.add(Need.BUDGET)
    if missing := unmet(tx, workflow, needs):
        return phrases.listed([need for need in Need if need in missing])
    stopped = (starts_work and workflow.held_at) or (needs and workflow.paused_at)
    return "would act while the workflow is on hold or paused" if stopped else None


def _ask_the_owner(tx: Session, workflow: Workflow, inquiry: Inquiry, because: str) -> None:
    asker = ASKERS[inquiry.asker]
    question = Question(
        question=phrases.trimmed(_as_a_dialogue(inquiry), LONGEST_QUESTION),
        options=[GO_AHEAD, NO],
        run=inquiry.run,
        blocks=f"{asker.replace('The', 'the')}’s work",
    )
    needs = {NEEDS[level] for level in inquiry.levels}
    options = [Option(label=GO_AHEAD, quorum=quorum_of(tx, needs)), Option(label=NO)]
    spends = Need.SPEND in needs or past_budget(tx, workflow)
    prepared = Prepared(options, owner_only=True, asked_because=because, advised=True, spends=spends)
    decision = ask(tx, workflow, question, inquiry.asker, prepared)[1]
    inquiry.decision_id, inquiry.next_move = decision.id, NextMove.OWNER


def _as_a_dialogue(inquiry: Inquiry) -> str:
    """The thread, with each speech on one line so that no line of the asker's can pass for Pulse's."""
    lines: list[str] = []
    for each in rounds_of(inquiry):
        speaker = "It went on" if lines else f"{ASKERS[inquiry.asker]} asks"
        lines.append(f"{speaker}: {' '.join((each.unmasked or each.asked).split())}")
        if each.answer and not each.by_rule:
            did = "I asked back" if each.ends_in == "question" else "I answered"
            lines.append(f"{did}: {' '.join(each.answer.split())}")
    return "\n".join(lines)
