"""Sending the Builder a question or a fix. It goes to a command that Pulse starts, or else to the inbox."""

import secrets
from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.messages.outbox import Address
from bot.runs import launches
from bot.workflows.budget import past_budget
from bot.workflows.queries import spec_of
from pulse.errors import Conflict, NotAllowed, Refusal
from storage.queries import count, first, insert
from storage.tables import Authority, BuilderTask, BuilderTaskKind, BuilderTaskState, Token, Workflow

# The Builder's reply wakes the agent, which could otherwise ask again for ever.
UNASKED_A_DAY = 5
CHASED_AFTER = clock.DAY
# No route can have this name.
LAUNCH_NAME = "the Builder"
NO_BUILDER = (
    "No Builder is connected, so nobody answers a question. A fix can still be asked for: "
    "it becomes a card, and then waits for whoever maintains the workflow."
)
UNANSWERED = (BuilderTaskState.WAITING, BuilderTaskState.TAKEN)


def has_builder(tx: Session, workflow: Workflow) -> bool:
    """Whether a Builder is connected. One that reads the inbox is known by its token."""
    lasting = select(Token.id).where(Token.workflow_id == workflow.id, col(Token.run).is_(None))
    return bool(spec_of(workflow).builder or first(tx, lasting.where(col(Token.builder))))


def is_at_daily_limit(tx: Session, workflow: Workflow, kind: BuilderTaskKind) -> bool:
    recent = BuilderTask.workflow_id == workflow.id, BuilderTask.at > clock.now() - clock.DAY
    unasked = BuilderTask.kind == kind, col(BuilderTask.decision_id).is_(None)
    return count(tx, select(BuilderTask.id).where(*recent, *unasked)) >= UNASKED_A_DAY


def unanswered(tx: Session, workflow: Workflow) -> Sequence[BuilderTask]:
    query = select(BuilderTask).where(
        BuilderTask.workflow_id == workflow.id, col(BuilderTask.state).in_(UNANSWERED)
    )
    return tx.exec(query.order_by(col(BuilderTask.id))).all()


def send(
    tx: Session,
    workflow: Workflow,
    kind: BuilderTaskKind,
    text: str,
    *,
    authority: Authority = Authority.AUTONOMY,
    conversation_id: int | None = None,
    address: Address | None = None,
) -> BuilderTask:
    """Gives the Builder a task. A fix comes here only through the gate."""
    if not has_builder(tx, workflow):
        raise Refusal(NO_BUILDER)
    if any((each.kind, each.text) == (kind, text) for each in unanswered(tx, workflow)):
        raise Conflict("The Builder has that already, and has not answered yet.")
    task = BuilderTask(
        workflow_id=workflow.id,
        key=secrets.token_hex(8),
        kind=kind,
        text=text,
        at=clock.now(),
        in_inbox=spec_of(workflow).builder is None,
        conversation_id=conversation_id,
        address=address.stored if address else None,
    )
    insert(tx, task)
    if task.in_inbox:
        _put_in_inbox(task)
    else:
        # In the queue of runs, so that no script is edited while it runs.
        launch = launches.draft(workflow, LAUNCH_NAME, authority)
        launch.builder_task_id, launch.conversation_id = task.id, conversation_id
        launches.enqueue(tx, launch)
    return task


def offer_again(tx: Session, workflow: Workflow, decision_id: int) -> bool:
    """Puts a retried fix back in the inbox under its old id, so that a late reply settles both tries."""
    earlier = select(BuilderTask).where(BuilderTask.decision_id == decision_id, col(BuilderTask.in_inbox))
    task = first(tx, earlier.where(BuilderTask.state == BuilderTaskState.UNKNOWN))
    if task is None or spec_of(workflow).builder:
        return False
    _put_in_inbox(task)
    return True


def _put_in_inbox(task: BuilderTask) -> None:
    task.state, task.reply = BuilderTaskState.WAITING, None
    task.chase_at = clock.now() + CHASED_AFTER


def ask(
    tx: Session, workflow: Workflow, question: str, conversation_id: int, address: Address | None
) -> None:
    if workflow.paused_at:
        raise NotAllowed("The Builder is asked nothing while the goal is paused.")
    if past_budget(tx, workflow) and spec_of(workflow).builder:
        raise NotAllowed("The month’s budget is used up, and starting the Builder would add to it.")
    if is_at_daily_limit(tx, workflow, BuilderTaskKind.QUESTION):
        raise Refusal(f"The Builder has had {UNASKED_A_DAY} questions in the last day, which is its limit.")
    send(tx, workflow, BuilderTaskKind.QUESTION, question, conversation_id=conversation_id, address=address)
