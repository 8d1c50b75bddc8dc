"""What wakes the agent. Each wake-up is a row, written with whatever caused it."""

import json
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.outbox import Address
from bot.messages.views import Say
from bot.wakeups.model_availability import has_model, is_thinking, make_due, why_no_model
from bot.wakeups.setting import Setting
from bot.workflows import log
from bot.workflows.queries import latest_review, spec_of
from pulse.errors import Conflict, Refusal
from storage.queries import count, first, insert, rows
from storage.tables import (
    Concern,
    Conversation,
    Decision,
    Launch,
    Person,
    Purpose,
    Review,
    Run,
    RunStatus,
    Turn,
    TurnKind,
    Wakeup,
    Workflow,
)

FAILED_RUN_TURNS_A_DAY = 3
ADVISED_AN_HOUR = 50
CHECK_AHEAD = 15 * clock.MINUTE
WORKING = "Looking into it…"
MODEL_DOWN = (
    "I cannot reach the model just now. I have kept your message, and will answer here when it is back. "
    "Commands still work."
)
_FOR_FAILURES = select(Wakeup.id).where(
    Wakeup.workflow_id == bindparam("workflow"), Wakeup.at > bindparam("since"), col(Wakeup.for_failure)
)


def quoted(text: str | None, length: int = 600) -> str:
    """Quotes someone else's words for the model, so that they cannot pass for Pulse's own lines."""
    return json.dumps(phrases.trimmed(text or "", length), ensure_ascii=False)


def goal_conversation(tx: Session, workflow: Workflow) -> Conversation:
    return ongoing(tx, workflow, Purpose.GOAL)


def ongoing(tx: Session, workflow: Workflow, purpose: Purpose) -> Conversation:
    return live(tx, workflow, purpose) or begin(tx, workflow, purpose)


def live(tx: Session, workflow: Workflow, purpose: Purpose) -> Conversation | None:
    ours = select(Conversation).where(Conversation.workflow_id == workflow.id)
    return first(tx, ours.where(Conversation.purpose == purpose, col(Conversation.ended_at).is_(None)))


def begin(tx: Session, workflow: Workflow, purpose: Purpose) -> Conversation:
    return insert(tx, Conversation(workflow_id=workflow.id, purpose=purpose, began_at=clock.now()))


def waiting(tx: Session, conversation: Conversation) -> list[Wakeup]:
    """The wake-ups that no turn has yet, in the order in which they are taken."""
    untaken = select(Wakeup).where(Wakeup.conversation_id == conversation.id, col(Wakeup.turn_id).is_(None))
    return sorted(tx.exec(untaken), key=lambda each: (list(TurnKind).index(each.kind), each.id))


def wake(tx: Session, conversation: Conversation, kind: TurnKind, text: str = "", **fields: Any) -> Wakeup:
    made = Wakeup(
        workflow_id=conversation.workflow_id,
        conversation_id=conversation.id,
        kind=kind,
        at=clock.now(),
        text=text,
        **fields,
    )
    insert(tx, made)
    # A conversation that is waiting for the model keeps its time, unless a person writes.
    if made.person or not conversation.failures:
        make_due(tx, conversation)
    else:
        tell_plainly(tx, made)
    return made


def tell(tx: Session, workflow: Workflow, text: str, address: str | None) -> None:
    """Gives a result where it was asked for, or else in the daily message."""
    if address:
        outbox.post(tx, Say(text=text, goal=workflow.id), Address.read(address))
    else:
        log.tell_daily(tx, workflow, phrases.one_line(text, 400))


def tell_plainly(tx: Session, wakeup: Wakeup) -> None:
    """Gives a wake-up's result as code worded it, once, for when the model will not report it."""
    if wakeup.plain:
        tell(tx, tx.get_one(Workflow, wakeup.workflow_id), wakeup.plain, wakeup.address)
        wakeup.plain = None


def person_wrote(
    tx: Session,
    workflow: Workflow,
    who: Person,
    text: str,
    address: Address,
    under: int | None,
    setting: Setting | None = None,
) -> None:
    """Wakes the agent with a message. `under` is the decision whose card it was written under."""
    conversation = goal_conversation(tx, workflow)
    placeholder_id, thinking = None, is_thinking(tx, workflow)
    if not any(each.address == address.stored and each.placeholder_id for each in waiting(tx, conversation)):
        sign = Say(text=WORKING if thinking else MODEL_DOWN, goal=workflow.id)
        placeholder_id = outbox.post(tx, sign, address).id
    wake(
        tx,
        conversation,
        TurnKind.TALK,
        text,
        about=under,
        person=who.id,
        address=address.stored,
        placeholder_id=placeholder_id,
        told_to_wait=not thinking,
        setting=setting.model_dump_json() if setting else None,
    )


def plan_check(workflow: Workflow) -> None:
    """Sets the next daily check, ahead of the daily message so that it never waits for the model."""
    message_at = clock.next_daily(spec_of(workflow).check_at, workflow.timezone, workflow.agent_checked_on)
    workflow.agent_check_due_at = None if workflow.archived_at else message_at - CHECK_AHEAD


def check_is_overdue(tx: Session, workflow: Workflow) -> bool:
    asked = select(Wakeup).where(Wakeup.workflow_id == workflow.id, Wakeup.kind == TurnKind.CHECK)
    last = first(tx, asked.order_by(col(Wakeup.at).desc(), col(Wakeup.id).desc()))
    turn = tx.get(Turn, last.turn_id) if last and last.turn_id else None
    return last is not None and not (turn and turn.ended_at) and clock.now() - last.at > CHECK_AHEAD / 2


def last_checked(tx: Session, workflow: Workflow) -> datetime | None:
    """When the last check that finished began."""
    checks = select(Turn.began_at).where(Turn.workflow_id == workflow.id, Turn.kind == TurnKind.CHECK)
    finished = checks.where(col(Turn.ended_at).is_not(None), col(Turn.failure).is_(None))
    return first(tx, finished.order_by(col(Turn.began_at).desc()))


def check(tx: Session, workflow: Workflow, address: Address | None = None) -> None:
    conversation, stored = goal_conversation(tx, workflow), address.stored if address else None
    if not any(each.kind is TurnKind.CHECK and each.address == stored for each in waiting(tx, conversation)):
        wake(tx, conversation, TurnKind.CHECK, address=stored)


def start_review(tx: Session, workflow: Workflow, address: Address | None = None) -> None:
    if reason := why_no_model(tx, workflow):
        raise Refusal(f"A review takes the model. {reason}")
    if (last := latest_review(tx, workflow)) and not last.ended_at:
        raise Conflict(f"A review of {workflow.name} is already under way.")
    has_goal = spec_of(workflow).primary is not None
    conversation = goal_conversation(tx, workflow) if has_goal else begin(tx, workflow, Purpose.REVIEW)
    review = Review(workflow_id=workflow.id, conversation_id=conversation.id, began_at=clock.now())
    review.address = address.stored if address else None
    # Should it never reach its last turn, the next is still due within the week.
    workflow.review_at = clock.now() + clock.WEEK
    wake(tx, conversation, TurnKind.REVIEW_GATE, about=insert(tx, review).id)


def news(tx: Session, workflow: Workflow, text: str, **fields: Any) -> bool:
    """Wakes the goal's agent with something that happened. False if there is no agent to hear it."""
    if attends := _attends(tx, workflow):
        wake(tx, goal_conversation(tx, workflow), TurnKind.NEWS, text, **fields)
    return attends


def question_raised(tx: Session, workflow: Workflow, decision: Decision) -> bool:
    """Asks the agent for advice on a question. False if it gets none."""
    questions = Wakeup.kind == TurnKind.NEWS, col(Wakeup.about).is_not(None)
    if _recent(tx, workflow, clock.HOUR, *questions) >= ADVISED_AN_HOUR:
        return False
    text = f"The {decision.asker} raised decision {decision.id}: {quoted(decision.question, 200)}"
    return news(tx, workflow, text, about=decision.id)


def answered(
    tx: Session,
    workflow: Workflow,
    decision: Decision,
    who: Person,
    said: str,
    reason: str | None,
    *,
    prompted_by: str | None = None,
) -> None:
    role = "The owner" if who.id == workflow.owner else "A collaborator"
    because = f", giving the reason {quoted(reason, 1_000)}" if reason else ""
    text = f"{role} answered decision {decision.id}, {quoted(said, 3_000)}{because}."
    news(tx, workflow, f"{text} Memory has it.", prompted_by=prompted_by)


def run_failed(
    tx: Session, workflow: Workflow, run: Run, address: str | None = None, plain: str | None = None
) -> bool:
    """Has the agent look into a failed run. False if it gets no turn."""
    since = clock.now() - clock.DAY
    if run.ended_at is None or run.ended_at < since:
        return False
    # The cheapest check comes first, since failures can come in floods.
    if len(rows(tx, _FOR_FAILURES, workflow=workflow.id, since=since)) >= FAILED_RUN_TURNS_A_DAY:
        return False
    if not _attends(tx, workflow) or (address is None and run.route in (workflow.paused_routes or ())):
        return False
    how = "failed" if run.status is RunStatus.FAILED else "was interrupted"
    text = f"Run {run.id} of {run.route or 'the workflow'} {how}: {quoted(run.error)}"
    if spec_of(workflow).primary:
        conversation = goal_conversation(tx, workflow)
        made = wake(tx, conversation, TurnKind.FAILED_RUN, text, address=address, noted=True, plain=plain)
    else:
        made = start_qa(tx, workflow, text, after_failure=True, address=address)
    made.for_failure = True
    return True


def run_ended(
    tx: Session, workflow: Workflow, launch: Launch, run: Run | None, told: str, *, on_purpose: bool
) -> None:
    asker = tx.get(Conversation, launch.conversation_id) if launch.conversation_id else None
    result = f"The run that you started is over: {quoted(told)}" + (f" (run {run.id})" if run else "")
    if asker and asker.purpose is Purpose.QA and not asker.ended_at:
        wake(tx, asker, TurnKind.QA, result)
        return
    address = launch.address if asker else None
    plain = told if address else None
    if on_purpose:
        heard = False
    elif run and run.status is not RunStatus.SUCCEEDED:
        heard = run_failed(tx, workflow, run, address, plain)
    else:
        heard = bool(asker) and news(tx, workflow, result, address=address, noted=True, plain=plain)
    if address and not heard:
        tell(tx, workflow, told, address)


def reply_came(
    tx: Session, workflow: Workflow, asker_id: int | None, text: str, plain: str, address: str | None
) -> None:
    """Passes a reply from QA or the Builder to whoever asked, or else to the goal's conversation."""
    asker = tx.get(Conversation, asker_id) if asker_id else None
    if asker and asker.purpose is Purpose.QA and not asker.ended_at:
        wake(tx, asker, TurnKind.QA, text)
    elif not news(tx, workflow, text, address=address, noted=True, plain=plain):
        tell(tx, workflow, plain, address)


def new_concern(tx: Session, workflow: Workflow, concern: Concern) -> None:
    """Starts QA on a concern of a workflow with no goal. A goal's next check sees it instead."""
    if _attends(tx, workflow) and not spec_of(workflow).primary:
        task = f"The workflow raised concern {concern.id}: {quoted(concern.summary)}"
        start_qa(tx, workflow, task, after_failure=True)


def start_qa(
    tx: Session,
    workflow: Workflow,
    task: str,
    *,
    after_failure: bool,
    parent: Conversation | None = None,
    address: str | None = None,
) -> Wakeup:
    """Gives QA a task. A workflow has one QA at a time, which takes on whatever is asked meanwhile."""
    qa = ongoing(tx, workflow, Purpose.QA)
    qa.after_failure = qa.after_failure or after_failure
    qa.parent_id, qa.address = qa.parent_id or (parent.id if parent else None), qa.address or address
    return wake(tx, qa, TurnKind.QA, task)


def qa_today(tx: Session, workflow: Workflow) -> int:
    recent = Conversation.purpose == Purpose.QA, Conversation.began_at > clock.now() - clock.DAY
    return count(tx, select(Conversation.id).where(Conversation.workflow_id == workflow.id, *recent))


def workflow_is_free(tx: Session, workflow: Workflow) -> None:
    if (qa := live(tx, workflow, Purpose.QA)) and waiting(tx, qa):
        make_due(tx, qa)


def _recent(tx: Session, workflow: Workflow, within: timedelta, *conditions: Any) -> int:
    its = select(Wakeup.id).where(Wakeup.workflow_id == workflow.id, Wakeup.at > clock.now() - within)
    return count(tx, its.where(*conditions))


def _attends(tx: Session, workflow: Workflow) -> bool:
    return not workflow.paused_at and has_model(tx, workflow)
