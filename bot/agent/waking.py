"""What wakes the agent. Each wake-up is a row, written with whatever caused it."""

import json
from typing import Any

from sqlmodel import Session, col, select

from bot import clock, outbox, phrases
from bot.agent.presence import has_model, is_thinking
from bot.goals.lookup import spec_of
from bot.outbox import Address
from bot.shows import Say
from storage.queries import count, first, insert
from storage.signals import signal
from storage.tables import (
    Concern,
    Conversation,
    Decision,
    Launch,
    Person,
    Purpose,
    Run,
    RunStatus,
    Turn,
    TurnKind,
    Wake,
    Workflow,
)

FAILED_RUN_TURNS_A_DAY = 3
CHECK_AHEAD = 15 * clock.MINUTE
WORKING = "Looking into it…"
MODEL_DOWN = "The model cannot be reached just now. I have kept your message, and will answer here when it is back. Commands still work."
# A person's turn is dated this far back, which puts it ahead of all scheduled work.
HEAD_START = 365 * clock.DAY


def quoted(text: str | None, length: int = 600) -> str:
    """Someone else's words, which cannot pass for Pulse's own lines."""
    return json.dumps(phrases.trimmed(text or "", length), ensure_ascii=False)


def goal_conversation(tx: Session, workflow: Workflow) -> Conversation:
    return live(tx, workflow, Purpose.GOAL) or begin(tx, workflow, Purpose.GOAL)


def live(tx: Session, workflow: Workflow, purpose: Purpose) -> Conversation | None:
    query = select(Conversation).where(
        Conversation.workflow_id == workflow.id, Conversation.purpose == purpose
    )
    return first(tx, query.where(col(Conversation.ended_at).is_(None)))


def begin(tx: Session, workflow: Workflow, purpose: Purpose) -> Conversation:
    return insert(tx, Conversation(workflow_id=workflow.id, purpose=purpose, began_at=clock.now()))


def waiting(tx: Session, conversation: Conversation) -> list[Wake]:
    """In the order in which they are taken."""
    wakes = tx.exec(select(Wake).where(Wake.conversation_id == conversation.id, col(Wake.turn_id).is_(None)))
    return sorted(wakes, key=lambda each: (list(TurnKind).index(each.kind), each.id))


def wake(tx: Session, conversation: Conversation, kind: TurnKind, text: str = "", **fields: Any) -> Wake:
    made = Wake(
        workflow_id=conversation.workflow_id,
        conversation_id=conversation.id,
        kind=kind,
        at=clock.now(),
        text=text,
        **fields,
    )
    insert(tx, made)
    if kind is TurnKind.TALK or not conversation.failures:
        make_due(tx, conversation)
    return made


def make_due(tx: Session, conversation: Conversation) -> None:
    if conversation.leased_until is None:
        talk = any(each.kind is TurnKind.TALK for each in waiting(tx, conversation))
        conversation.due_at = clock.now() - HEAD_START * talk
        signal(tx, "turns")


def person_wrote(
    tx: Session, workflow: Workflow, who: Person, text: str, address: Address, under: int | None
) -> None:
    """`under` is the decision whose card it was written under."""
    conversation = goal_conversation(tx, workflow)
    placeholder_id = None
    if not any(each.address == address.stored and each.placeholder_id for each in waiting(tx, conversation)):
        sign = Say(text=WORKING if is_thinking(tx, workflow) else MODEL_DOWN, goal=workflow.id)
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
    )


def plan_check(workflow: Workflow) -> None:
    """It comes ahead of the daily message, so that the message never waits for the model."""
    due = clock.next_daily(spec_of(workflow).check_at, workflow.timezone, workflow.thought_for) - CHECK_AHEAD
    workflow.think_at = None if workflow.archived_at else due


def check_is_overdue(tx: Session, workflow: Workflow) -> bool:
    asked = select(Wake).where(Wake.workflow_id == workflow.id, Wake.kind == TurnKind.CHECK)
    last = first(tx, asked.order_by(col(Wake.at).desc(), col(Wake.id).desc()))
    turn = tx.get(Turn, last.turn_id) if last and last.turn_id else None
    return last is not None and not (turn and turn.ended_at) and clock.now() - last.at > CHECK_AHEAD / 2


def check(tx: Session, workflow: Workflow, address: Address | None = None) -> None:
    conversation, stored = goal_conversation(tx, workflow), address.stored if address else None
    if not any(each.kind is TurnKind.CHECK and each.address == stored for each in waiting(tx, conversation)):
        wake(tx, conversation, TurnKind.CHECK, address=stored)


def news(tx: Session, workflow: Workflow, text: str, **fields: Any) -> bool:
    """False if there is no agent to hear it."""
    if attends := _attends(tx, workflow):
        wake(tx, goal_conversation(tx, workflow), TurnKind.NEWS, text, **fields)
    return attends


def question_raised(tx: Session, workflow: Workflow, decision: Decision) -> bool:
    return news(
        tx,
        workflow,
        f"The {decision.asker} raised decision {decision.id}: {quoted(decision.question, 200)}",
        about=decision.id,
    )


def answered(
    tx: Session, workflow: Workflow, decision: Decision, who: Person, said: str, reason: str | None
) -> None:
    role = "The owner" if who.id == workflow.owner else "A collaborator"
    because = f", giving the reason {quoted(reason, 1_000)}" if reason else ""
    text = f"{role} answered decision {decision.id}, {quoted(said, 3_000)}{because}. Code has acted on that and remembered it."
    news(tx, workflow, text)


def run_failed(tx: Session, workflow: Workflow, run: Run, address: str | None = None) -> bool:
    """False if it gets no turn."""
    if not _attends(tx, workflow) or run.ended_at is None or run.ended_at < clock.now() - clock.DAY:
        return False
    today = select(Wake.id).where(
        Wake.workflow_id == workflow.id, Wake.at > clock.now() - clock.DAY, col(Wake.for_failure)
    )
    if count(tx, today) >= FAILED_RUN_TURNS_A_DAY:
        return False
    text = f"Run {run.id} of {run.route or 'the workflow'} {'failed' if run.status is RunStatus.FAILED else 'was interrupted'}: {quoted(run.error)}"
    if spec_of(workflow).primary:
        made = wake(
            tx, goal_conversation(tx, workflow), TurnKind.FAILED_RUN, text, address=address, noted=True
        )
    else:
        made = start_qa(tx, workflow, text, after_failure=True)
    made.for_failure = True
    return True


def run_ended(
    tx: Session, workflow: Workflow, launch: Launch, run: Run | None, told: str, *, on_purpose: bool
) -> None:
    asker = tx.get(Conversation, launch.conversation_id) if launch.conversation_id else None
    result = f"{quoted(told)} (run {run.id})" if run else quoted(told)
    address = launch.address if asker else None
    if asker and asker.purpose is Purpose.QA and not asker.ended_at:
        wake(tx, asker, TurnKind.QA, f"The run that you started is over: {result}")
    elif (
        run
        and run.status is not RunStatus.SUCCEEDED
        and not on_purpose
        and run_failed(tx, workflow, run, address)
    ):
        return
    elif (
        asker
        and _attends(tx, workflow)
        and not on_purpose
        and (run is None or run.status is RunStatus.SUCCEEDED)
    ):
        news(tx, workflow, f"The run that you started is over: {result}", address=address, noted=True)
    elif address:
        outbox.post(tx, Say(text=told, goal=workflow.id), Address.read(address))


def new_concern(tx: Session, workflow: Workflow, concern: Concern) -> None:
    """A goal's next check sees it. A workflow with no goal has no check, so QA looks at once."""
    if _attends(tx, workflow) and not spec_of(workflow).primary:
        start_qa(
            tx,
            workflow,
            f"The workflow raised concern {concern.id}: {quoted(concern.summary)}",
            after_failure=True,
        )


def start_qa(
    tx: Session,
    workflow: Workflow,
    task: str,
    *,
    after_failure: bool,
    parent: Conversation | None = None,
    address: str | None = None,
) -> Wake:
    """A workflow has one QA at a time, which takes on whatever is asked while it works."""
    qa = live(tx, workflow, Purpose.QA) or begin(tx, workflow, Purpose.QA)
    qa.after_failure = qa.after_failure or after_failure
    qa.parent_id, qa.address = qa.parent_id or (parent.id if parent else None), qa.address or address
    return wake(tx, qa, TurnKind.QA, task)


def qa_today(tx: Session, workflow: Workflow) -> int:
    recent = Conversation.purpose == Purpose.QA, Conversation.began_at > clock.now() - clock.DAY
    return count(tx, select(Conversation.id).where(Conversation.workflow_id == workflow.id, *recent))


def workflow_is_free(tx: Session, workflow: Workflow) -> None:
    if (qa := live(tx, workflow, Purpose.QA)) and waiting(tx, qa):
        make_due(tx, qa)


def _attends(tx: Session, workflow: Workflow) -> bool:
    return not workflow.paused_at and has_model(tx, workflow)
