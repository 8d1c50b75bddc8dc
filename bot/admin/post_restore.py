"""What was unfinished in a backup may have been finished since, so a restore does none of it again."""

from datetime import datetime
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select, update

from bot.actions import builder_tasks
from bot.agent import transcript, turns
from bot.decisions import cards
from bot.execution import recovery
from bot.execution.builder import commands, replies
from bot.execution.connectors import remote_steps
from bot.inbox import inbox
from bot.inbox.inbox import Typed
from bot.lib import clock, phrases
from bot.messages import mailboxes, outbox
from bot.messages.people import person
from bot.messages.views import Say
from bot.policy import schedules
from bot.runs import launch_end, launches, remote_waits
from bot.wakeups import agent_queue
from bot.workflows import log, uptime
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
    LogExport,
    Message,
    NextMove,
    Outage,
    RunStatus,
    Workflow,
)
from storage.tables.after_run import Chore, ChoreKind, ChoreState
from storage.tables.connectors import Callback
from storage.tables.messages import Mail

RESTORED = "I was restored from a backup"
MAY_HAVE_RUN = f"{RESTORED}, and it may have run since that was made"
MAY_BE_APPLIED = f"{RESTORED}, and this may have been carried out since that was made."


def settle(tx: Session) -> int:
    """Gives how many runs, answers and tasks were unfinished. Each part may add to those after it."""
    answered = select(Decision).where(Decision.state == DecisionState.ANSWERED)
    approved = tx.exec(answered.where(col(Decision.id).in_(select(Inquiry.decision_id)))).all()
    unfinished = _settle_goals(tx)
    _skip_daily_messages(tx)
    _end_turns(tx)
    for decision in approved:
        _withhold_approval(tx, decision)
    _hold_callbacks(tx)
    _skip_chores(tx)
    _drop_mail_and_exports(tx)
    for typed in tx.exec(select(Incoming).where(col(Incoming.waiting_in).is_not(None))).all():
        inbox.finish(tx, Typed.model_validate_json(typed.body or ""), keep_words=False)
    # Delivery then looks in Slack for each before it posts.
    unsent = col(Message.due_at).is_not(None), col(Message.ts).is_(None), col(Message.unsure_since).is_(None)
    tx.exec(update(Message).where(*unsent).values(unsure_since=Message.created_at))
    _excuse_the_gap(tx)
    return unfinished


def _excuse_the_gap(tx: Session) -> None:
    """No workflow is blamed for lost reports, and nobody is told that Pulse was down all that time."""
    last_known = uptime.last_sign(tx, uptime.RUNNING)
    if last_known and clock.now() - last_known >= uptime.SHORTEST_OUTAGE:
        tx.add(Outage(began_at=last_known, ended_at=clock.now()))
        uptime.sign(tx, uptime.RUNNING)
    uptime.sign(tx, uptime.RESTORED)


def _settle_goals(tx: Session) -> int:
    unsettled = col(Decision.state).in_([DecisionState.OPEN, DecisionState.ANSWERED])
    of_work = (
        select(Decision.workflow_id).where(unsettled),
        select(Launch.workflow_id),
        select(BuilderTask.workflow_id),
    )
    with_work = {id for query in of_work for id in tx.exec(query.distinct())}
    last_known, unfinished = uptime.last_sign(tx, uptime.RUNNING) or clock.now(), 0
    for workflow in tx.exec(select(Workflow)).all():
        its_unfinished = _settle_work(tx, workflow) if workflow.id in with_work else 0
        missed_a_run = workflow.next_run_at is not None and workflow.next_run_at <= clock.now()
        workflow.next_run_at = None
        schedules.plan_ahead(workflow)
        _tell_owner(tx, workflow, last_known, left_undone=bool(its_unfinished or missed_a_run))
        unfinished += its_unfinished
    return unfinished


def _settle_work(tx: Session, workflow: Workflow) -> int:
    answers, asked = cards.unapplied(tx, workflow), builder_tasks.unanswered(tx, workflow)
    runs = [launch for launch in launches.unfinished(tx, workflow) if not launch.builder_task_id]
    for decision in answers:
        decision.collected_at = clock.now()
        cards.close(tx, workflow, decision, DecisionState.UNKNOWN, MAY_BE_APPLIED)
    _settle_open_questions(tx, workflow)
    _end_tasks(tx, workflow)
    # As for any step that Pulse stops waiting for, a late report still mends the record.
    if remote_step := remote_waits.under_way(tx, workflow):
        remote_steps.give_up(tx, remote_step, RESTORED)
    recovery.all_clear(tx, workflow.id)
    for launch in launches.unfinished(tx, workflow):
        launch_end.end(tx, workflow, launch, RunStatus.INTERRUPTED, MAY_HAVE_RUN)
    approvals = [launch.decision_id for launch in runs] + [task.decision_id for task in asked]
    # A run or a task that was approved is counted with its answer.
    return len(answers) + sum(id not in {each.id for each in answers} for id in approvals)


def _tell_owner(tx: Session, workflow: Workflow, last_known: datetime, *, left_undone: bool) -> None:
    """A move to another database forgets nothing, and is not worth a message of its own."""
    if workflow.archived_at or not (left_undone or clock.now() - last_known >= uptime.WORTH_TELLING):
        return
    local = last_known.astimezone(ZoneInfo(workflow.timezone))
    when = f"{phrases.day(local.date(), clock.today(workflow.timezone))} at {local:%H:%M}"
    news = f"{RESTORED}, and know of no reading, answer, hold or pause after {when}."
    if left_undone:
        news += " What was unfinished or fell due since then, I have not run again."
    log.note(tx, workflow, news)


def _settle_open_questions(tx: Session, workflow: Workflow) -> None:
    """Each may have been answered since, so neither a default nor an expiry may speak for it now."""
    for decision in cards.open_decisions(tx, workflow):
        if decision.expires_at and decision.expires_at <= clock.now():
            cards.close(tx, workflow, decision, DecisionState.EXPIRED, None)
        elif decision.default_at:
            decision.default_at = None
            cards.moved(tx, workflow, decision)


def _skip_daily_messages(tx: Session) -> None:
    """One whose time has passed may have gone, and the goal check before it may have started a run."""
    now = clock.now()
    for digest in tx.exec(select(Digest).where(Digest.due_at <= now)).all():
        digest.due_at = clock.next_daily(digest.at, digest.timezone, digest.sent_on)
    for workflow in tx.exec(active()).all():
        at, zone, owner = spec_of(workflow).check_at, workflow.timezone, person(tx, workflow.owner)
        if workflow.daily_due_at and workflow.daily_due_at <= now:
            workflow.daily_due_at = clock.next_daily(at, zone, workflow.checked_on)
            # A joined message goes at the first of its goals' times, for the later ones too.
            if clock.day_of(workflow.daily_due_at - clock.DAY, owner.timezone) == clock.today(owner.timezone):
                owner.joined_daily_on = clock.today(owner.timezone)
        while workflow.agent_check_due_at and workflow.agent_check_due_at <= now:
            workflow.agent_checked_on = clock.day_of(
                workflow.agent_check_due_at + agent_queue.CHECK_AHEAD, zone
            )
            agent_queue.plan_check(workflow)


def _end_tasks(tx: Session, workflow: Workflow) -> None:
    for launch in launches.unfinished(tx, workflow):
        if launch.builder_task_id:
            commands.give_up(tx, workflow, launch, MAY_BE_APPLIED)
    for task in builder_tasks.unanswered(tx, workflow):
        replies.settle(tx, workflow, task, BuilderTaskState.UNKNOWN, MAY_BE_APPLIED)


def _end_turns(tx: Session) -> None:
    """Each ends as a failed turn does, which answers an inquiry by rule and closes a review."""
    due = select(Conversation).where(col(Conversation.due_at).is_not(None)).order_by(col(Conversation.id))
    # The end of one can wake another.
    while conversation := first(tx, due):
        turns.abandon_all(tx, conversation, RESTORED)
        if agent_queue.waiting(tx, conversation):
            _call_off_qa(tx, conversation)


def _call_off_qa(tx: Session, qa: Conversation) -> None:
    """It waits for a run that started elsewhere, so no turn of it can begin, even to fail."""
    for wakeup in agent_queue.waiting(tx, qa):
        tx.delete(wakeup)
    transcript.clear(tx, qa)
    qa.ended_at, qa.due_at, qa.frame = clock.now(), None, None
    agent_queue.tell(
        tx, tx.get_one(Workflow, qa.workflow_id), f"QA could not finish: {RESTORED}.", qa.address
    )


def _withhold_approval(tx: Session, decision: Decision) -> None:
    """Whoever asked is not told to act on it, unless the owner presses Retry."""
    decision.collected_at = clock.now()
    tx.exec(update(Inquiry).where(col(Inquiry.decision_id) == decision.id).values(next_move=NextMove.NOBODY))


def _hold_callbacks(tx: Session) -> None:
    """Only Retry, on a card whose outcome is unknown, has any more use for the address."""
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


def _skip_chores(tx: Session) -> None:
    """A dashboard is still drawn: it only shows the present, and may have to come down as private."""
    owed = col(Chore.state) == ChoreState.WAITING, col(Chore.kind) != ChoreKind.PUBLISH
    tx.exec(update(Chore).where(*owed).values(state=ChoreState.SKIPPED, due_at=None, reason=RESTORED))


def _drop_mail_and_exports(tx: Session) -> None:
    """Neither can be looked for, as a post can. Whoever asked for one is told how to ask again."""
    for mail in tx.exec(select(Mail).where(col(Mail.due_at).is_not(None))).all():
        mail.due_at, mail.failure = None, RESTORED
        if mail.view is None and mailboxes.awaited(tx, mail.user_id):
            text = f"{RESTORED}. If your code has not come, {mailboxes.GIVE_AN_ADDRESS} again."
            outbox.tell(tx, mail.user_id, Say(text=text))
    for export in tx.exec(select(LogExport).where(col(LogExport.due_at).is_not(None))).all():
        export.due_at = None
        text = f"{RESTORED}. If the file of the decision log has not come, ask for it again."
        outbox.tell(tx, export.person, Say(text=text, goal=export.workflow_id))
