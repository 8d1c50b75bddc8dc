"""The inbox, where a Builder that Pulse does not start takes its tasks and replies to them."""

from typing import Annotated

from pydantic import Field
from sqlmodel import Session, select

from bot.actions import builder_tasks
from bot.actions.approvals import ask_again_if_void
from bot.execution.builder import replies
from bot.lib import clock, phrases
from bot.lib.validation import shown
from bot.policy.permissions import Need, unmet
from bot.spec.bodies import WORDS, Body
from bot.workflows import log
from bot.workflows.budget import past_budget
from pulse.errors import Conflict, NotFound
from storage.queries import first
from storage.tables import BuilderTask, BuilderTaskKind, BuilderTaskState, Decision, Workflow


class Reply(Body):
    text: Annotated[str, Field(max_length=100_000), WORDS] = Field(
        description="the answer, or what was changed"
    )
    ok: bool = Field(default=True, description="false if it could not be answered or fixed")


def has_new(tx: Session, workflow: Workflow) -> bool:
    return any(each.state is BuilderTaskState.WAITING for each in _listed(tx, workflow))


def take(tx: Session, workflow: Workflow) -> list[tuple[BuilderTask, bool]]:
    """Lists the tasks, each with whether it is new. A taken one stays, or a lost response would lose it."""
    taken = []
    for task in _listed(tx, workflow):
        is_new = task.state is BuilderTaskState.WAITING
        if is_new and (reason := why_not_now(tx, workflow, task)):
            replies.settle(tx, workflow, task, BuilderTaskState.FAILED, reason)
            continue
        if is_new:
            task.state, task.chase_at = BuilderTaskState.TAKEN, clock.now() + builder_tasks.CHASED_AFTER
        taken.append((task, is_new))
    return taken


def why_not_now(tx: Session, workflow: Workflow, task: BuilderTask) -> str | None:
    """Why a task may no longer go to the Builder. An approval that no longer holds is asked for again."""
    if task.decision_id:
        void = ask_again_if_void(tx, workflow, tx.get_one(Decision, task.decision_id))
        return void and f"{void}."
    if not task.in_inbox and past_budget(tx, workflow):
        return "the month’s budget was used up before it began."
    if task.kind is BuilderTaskKind.QUESTION:
        return None
    if workflow.paused_at or workflow.held_at:
        return f"the goal was {'paused' if workflow.paused_at else 'put on hold'} before it began."
    return "the owner no longer allows it without asking." if unmet(tx, workflow, {Need.CHANGE}) else None


def reply(tx: Session, workflow: Workflow, key: str, given: Reply) -> BuilderTask:
    tasks = select(BuilderTask).where(BuilderTask.workflow_id == workflow.id)
    task = first(tx, tasks.where(BuilderTask.key == key))
    if task is None or not task.in_inbox:
        raise NotFound(f"The inbox has nothing with the id {shown(key)}; use an id that it lists.")
    state = BuilderTaskState.DONE if given.ok else BuilderTaskState.FAILED
    if task.state in (*builder_tasks.UNANSWERED, BuilderTaskState.UNKNOWN):
        replies.settle(tx, workflow, task, state, given.text)
    elif (task.state, task.reply) != (state, phrases.trimmed(given.text, replies.LONGEST_REPLY)):
        raise Conflict(
            "That has another reply already, so nothing was changed; use `ask_pulse` to add to it."
        )
    return task


def chase(tx: Session, builder_task_id: int) -> None:
    """Follows up a task that has waited too long. A reply that comes after this is still taken."""
    task = tx.get_one(BuilderTask, builder_task_id)
    if task.chase_at is None or task.chase_at > clock.now():
        return
    workflow = tx.get_one(Workflow, task.workflow_id)
    if task.state is BuilderTaskState.TAKEN:
        silent = "it read the request, and never replied."
        replies.settle(tx, workflow, task, BuilderTaskState.UNKNOWN, silent)
        return
    task.chase_at = clock.now() + clock.WEEK
    waited, what = phrases.span(clock.now() - task.at), phrases.one_line(task.text, 150)
    if not (workflow.paused_at or workflow.archived_at):
        log.tell_daily(tx, workflow, f"The Builder has not read its inbox for {waited}. It holds: {what}")


def _listed(tx: Session, workflow: Workflow) -> list[BuilderTask]:
    return [each for each in builder_tasks.unanswered(tx, workflow) if each.in_inbox]
