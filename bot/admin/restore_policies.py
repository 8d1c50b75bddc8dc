"""What a restore does with a queue's unfinished items. Each job names its policy in `jobs/table.py`.

What was unfinished in a backup may have been finished since, so nothing with an effect is done again.
"""

from collections.abc import Sequence

from sqlmodel import Session, col, select, update
from sqlmodel.sql.expression import SelectOfScalar

from bot.actions import builder_tasks
from bot.admin.post_restore import RESTORED, Undone
from bot.agent import compaction, turns
from bot.decisions import cards
from bot.execution import recovery
from bot.execution.builder import commands, replies
from bot.execution.connectors import remote_steps
from bot.inbox import inbox
from bot.inbox.inbox import Typed
from bot.lib import clock
from bot.messages import mailboxes, outbox
from bot.messages.people import person
from bot.messages.views import Say
from bot.policy import schedules
from bot.reports import digest
from bot.runs import launch_end, launches, remote_waits
from bot.wakeups import agent_queue
from bot.workflows.queries import active, spec_of
from storage.queries import first
from storage.tables import (
    BuilderTask,
    BuilderTaskState,
    Conversation,
    Decision,
    DecisionKey,
    DecisionState,
    Digest,
    Incoming,
    Inquiry,
    Launch,
    Message,
    NextMove,
    RunStatus,
    Upload,
    Workflow,
)
from storage.tables.after_run import Chore, ChoreKind, ChoreState
from storage.tables.connectors import Callback
from storage.tables.messages import Mail

MAY_HAVE_RUN = f"{RESTORED}, and it may have run since that was made"
MAY_BE_APPLIED = f"{RESTORED}, and this may have been carried out since that was made."


def keep(_tx: Session, _: Undone) -> None:
    """For work that goes by the present state, and so does no harm if it was done since."""


def settle_decisions(tx: Session, undone: Undone) -> None:
    unsettled = col(Decision.state).in_([DecisionState.OPEN, DecisionState.ANSWERED])
    for workflow in _goals(tx, select(Decision.workflow_id).where(unsettled)):
        for decision in cards.unapplied(tx, workflow):
            decision.collected_at = clock.now()
            cards.close(tx, workflow, decision, DecisionState.UNKNOWN, MAY_BE_APPLIED)
            undone.answers.add(decision.id)
            undone.actions[workflow.id] += 1
        _settle_open_questions(tx, workflow)


def _settle_open_questions(tx: Session, workflow: Workflow) -> None:
    """Drops defaults, and expires questions silently, since each may have been answered after the backup."""
    for decision in cards.open_decisions(tx, workflow):
        if decision.expires_at and decision.expires_at <= clock.now():
            cards.close(tx, workflow, decision, DecisionState.EXPIRED, None)
        else:
            decision.default_at = None


def end_tasks(tx: Session, undone: Undone) -> None:
    for workflow in _goals(tx, select(BuilderTask.workflow_id)):
        for task in builder_tasks.unanswered(tx, workflow):
            undone.add(workflow, task.decision_id)
        for launch in launches.unfinished(tx, workflow):
            if launch.builder_task_id:
                commands.give_up(tx, workflow, launch, MAY_BE_APPLIED)
        for task in builder_tasks.unanswered(tx, workflow):
            replies.settle(tx, workflow, task, BuilderTaskState.UNKNOWN, MAY_BE_APPLIED)


def end_launches(tx: Session, undone: Undone) -> None:
    for workflow in _goals(tx, select(Launch.workflow_id)):
        for launch in launches.unfinished(tx, workflow):
            if not launch.builder_task_id:
                undone.add(workflow, launch.decision_id)
        # As for any step that Pulse stops waiting for, a late report still mends the record.
        if remote_step := remote_waits.under_way(tx, workflow):
            remote_steps.give_up(tx, remote_step, RESTORED)
        recovery.all_clear(tx, workflow.id)
        for launch in launches.unfinished(tx, workflow):
            launch_end.end(tx, workflow, launch, RunStatus.INTERRUPTED, MAY_HAVE_RUN)


def skip_missed_runs(tx: Session, undone: Undone) -> None:
    for workflow in tx.exec(select(Workflow).where(col(Workflow.next_run_at).is_not(None))).all():
        if workflow.next_run_at and workflow.next_run_at <= clock.now():
            undone.actions.setdefault(workflow.id, 0)
        workflow.next_run_at = None
        schedules.plan_ahead(workflow)


def skip_digests(tx: Session, _: Undone) -> None:
    for due in tx.exec(select(Digest).where(Digest.due_at <= clock.now())).all():
        digest.plan_next(due)


def skip_daily_messages(tx: Session, _: Undone) -> None:
    for workflow in tx.exec(active().where(col(Workflow.daily_due_at) <= clock.now())).all():
        at, owner = spec_of(workflow).check_at, person(tx, workflow.on_duty)
        workflow.daily_due_at = clock.next_daily(at, workflow.timezone, workflow.checked_on)
        # A joined message goes at the first of its goals' times, for the later ones too.
        if clock.day_of(workflow.daily_due_at - clock.DAY, owner.timezone) == clock.today(owner.timezone):
            owner.joined_daily_on = clock.today(owner.timezone)


def skip_checks(tx: Session, _: Undone) -> None:
    """Skips the goal checks whose time has passed, since one may have started a run."""
    for workflow in tx.exec(active().where(col(Workflow.agent_check_due_at) <= clock.now())).all():
        while (due := workflow.agent_check_due_at) and due <= clock.now():
            workflow.agent_checked_on = clock.day_of(due + agent_queue.CHECK_AHEAD, workflow.timezone)
            agent_queue.plan_check(workflow)


def end_turns(tx: Session, undone: Undone) -> None:
    """Ends each turn as a failed one, which answers an inquiry by rule and closes a review."""
    due = select(Conversation).where(col(Conversation.due_at).is_not(None)).order_by(col(Conversation.id))
    # The end of one can wake another.
    while conversation := first(tx, due):
        turns.abandon_all(tx, conversation, RESTORED)
        if agent_queue.waiting(tx, conversation):
            _call_off_qa(tx, conversation)
    # A turn's end can pass an approval on, but whoever asked may act on it only if the owner presses Retry.
    approved = col(Inquiry.decision_id).in_(undone.answers)
    tx.exec(update(Inquiry).where(approved).values(next_move=NextMove.NOBODY))


def _call_off_qa(tx: Session, qa: Conversation) -> None:
    """Ends QA that waits for a run started elsewhere: no turn of it can begin, even to fail."""
    compaction.close(tx, qa)
    qa.due_at = None
    agent_queue.tell(
        tx, tx.get_one(Workflow, qa.workflow_id), f"QA could not finish: {RESTORED}.", qa.address
    )


def hold_callbacks(tx: Session, _: Undone) -> None:
    """Deletes the callbacks that are due, keeping only those that Retry on an unknown outcome can use."""
    due = select(Callback, Decision, DecisionKey).where(
        col(Callback.due_at).is_not(None),
        Decision.id == Callback.decision_id,
        DecisionKey.id == Callback.key_id,
    )
    for callback, decision, key in tx.exec(due).all():
        if decision.state is DecisionState.UNKNOWN and not key.withdrawn:
            callback.due_at, callback.unsure_tries = None, callback.unsure_tries + 1
        else:
            tx.delete(callback)


def skip_chores(tx: Session, _: Undone) -> None:
    """Skips all but a dashboard, which only shows the present, and may have to come down as private."""
    owed = col(Chore.state) == ChoreState.WAITING, col(Chore.kind) != ChoreKind.PUBLISH
    tx.exec(update(Chore).where(*owed).values(state=ChoreState.SKIPPED, due_at=None, reason=RESTORED))


def drop_mail(tx: Session, _: Undone) -> None:
    """Drops unsent mail, which cannot be looked for as a post can. Whoever waits for a code is told."""
    for mail in tx.exec(select(Mail).where(col(Mail.due_at).is_not(None))).all():
        mail.due_at, mail.failure = None, RESTORED
        if mail.view is None and mailboxes.awaited(tx, mail.user_id):
            text = f"{RESTORED}. If your code has not come, {mailboxes.GIVE_AN_ADDRESS} again."
            outbox.tell(tx, mail.user_id, Say(text=text))


def drop_exports(tx: Session, _: Undone) -> None:
    """A card's files are sent again, since nobody could ask for them."""
    for export in tx.exec(
        select(Upload).where(col(Upload.due_at).is_not(None), col(Upload.view).is_not(None))
    ).all():
        export.due_at = None
        text = f"{RESTORED}. If the spreadsheet that you asked for has not come, ask for it again."
        outbox.tell(tx, export.person, Say(text=text, goal=export.workflow_id))


def drop_typed_messages(tx: Session, _: Undone) -> None:
    for typed in tx.exec(select(Incoming).where(col(Incoming.waiting_in).is_not(None))).all():
        inbox.finish(tx, Typed.model_validate_json(typed.body or ""), keep_words=False)


def look_before_posting(tx: Session, _: Undone) -> None:
    """Delivery looks in Slack for a message that it is unsure of, and posts it only if it is not there."""
    unsent = col(Message.due_at).is_not(None), col(Message.ts).is_(None), col(Message.unsure_since).is_(None)
    tx.exec(update(Message).where(*unsent).values(unsure_since=Message.created_at))


def _goals(tx: Session, ids: SelectOfScalar[int]) -> Sequence[Workflow]:
    return tx.exec(select(Workflow).where(col(Workflow.id).in_(ids))).all()
