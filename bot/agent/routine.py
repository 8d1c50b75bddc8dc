"""What the clock asks of the agent: the daily check and the next review."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from sqlmodel import Session

from bot.lib import clock
from bot.memory import focus
from bot.messages.people import person
from bot.reports.daily import JOINED_PAST
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import has_model
from bot.workflows.queries import in_the_care_of, spec_of
from pulse.errors import Refusal
from storage.tables import Workflow


def daily_check(tx: Session, workflow_id: int) -> None:
    workflow = tx.get_one(Workflow, workflow_id)
    if workflow.agent_check_due_at is None or workflow.agent_check_due_at > clock.now():
        return
    message_at = max(clock.now(), workflow.agent_check_due_at + agent_queue.CHECK_AHEAD)
    for goal in _in_the_same_message(tx, workflow, message_at):
        day = clock.day_of(message_at, goal.timezone)
        is_due = goal.agent_checked_on != day
        goal.agent_checked_on = day
        agent_queue.plan_check(goal)
        if is_due and not goal.paused_at:
            _check(tx, goal)


def _in_the_same_message(tx: Session, workflow: Workflow, message_at: datetime) -> Sequence[Workflow]:
    """The goals to check now. Those that share a daily message are all checked ahead of the earliest."""
    reader = person(tx, workflow.on_duty)
    theirs = in_the_care_of(tx, reader.id)
    is_still_to_come = reader.joined_daily_on != clock.day_of(message_at, reader.timezone)
    return theirs if len(theirs) > JOINED_PAST and is_still_to_come else [workflow]


def _check(tx: Session, workflow: Workflow) -> None:
    focus.expire(tx, workflow)
    if not has_model(tx, workflow):
        return
    if spec_of(workflow).primary:
        agent_queue.check(tx, workflow)
    workflow.review_at = workflow.review_at or clock.now() + clock.WEEK
    if clock.day_of(workflow.review_at, workflow.timezone) <= clock.today(workflow.timezone):
        # The last one may still be under way.
        with suppress(Refusal):
            agent_queue.start_review(tx, workflow)
