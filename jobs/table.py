"""The table of jobs: each queue with its deadline, its work, and its retry and restore policies."""

from collections.abc import Awaitable, Callable
from functools import partial

from sqlmodel import case, col, func, select

from bot.actions import absences, approvals, refresh
from bot.admin import restore_policies as restored
from bot.agent import routine, turns
from bot.agent.loop import Agent
from bot.agent.turn_kinds import evaluation
from bot.alarms import alert_delivery, channel_alerts
from bot.decisions import callback_delivery
from bot.execution import broken_plans, placement
from bot.execution.builder import inbox as builder_inbox
from bot.policy import schedules
from bot.reports import daily, digest
from bot.runs import polls
from bot.runs.launches import OF_A_SOURCE
from bot.wakeups import model_availability, reminders
from jobs import alerts
from jobs.after_run.chores import do_chores
from jobs.alerts import pagers
from jobs.commands import source_runner
from jobs.commands.runner import run_next
from jobs.connectors import callbacks, registry
from jobs.job import Fitness, Job, Worker
from jobs.mail import send as mail
from jobs.slack import delivery, files, uploads
from storage.tables import (
    Absence,
    Alert,
    AlertVia,
    BuilderTask,
    Conversation,
    Decision,
    Digest,
    Import,
    Incoming,
    Launch,
    LaunchState,
    LogEntry,
    Message,
    Person,
    Reminder,
    Upload,
    Workflow,
)
from storage.tables.after_run import Chore
from storage.tables.connectors import Callback, Poll
from storage.tables.messages import Mail


def _write(use_case: Callable[..., object]) -> Worker:
    return lambda services: partial(services.database.write, use_case)


def _call(work: Callable[..., Awaitable[object]]) -> Worker:
    return lambda services: partial(work, services)


def _this_machine(suits: Callable[..., bool]) -> Fitness:
    return lambda services: partial(suits, machine=services.leasing.machine)


_survey = _write(refresh.watch_those_due)
_to_a_channel = col(Alert.via) == AlertVia.CHANNEL
_running = select(Launch.workflow_id).where(Launch.state == LaunchState.RUNNING).correlate(None)

# A restore settles the queues in this order, since settling one can add to those below it.
JOBS = (
    Job("decisions", Decision.due_at, _write(approvals.follow), restored.settle_decisions),
    Job("tasks", BuilderTask.chase_at, _write(builder_inbox.chase), restored.end_tasks),
    Job(
        "launches",
        Launch.due_at,
        _call(run_next),
        restored.end_launches,
        per=Launch.workflow_id,
        only=(~OF_A_SOURCE,),
        # A run is due until it ends, and so are those behind it. It has a time limit of its own.
        waiting_since=case((col(Launch.workflow_id).not_in(_running), Launch.due_at)),
        slow=True,
        suits=_this_machine(placement.suits),
    ),
    Job(
        "sources",
        Launch.due_at,
        lambda services: source_runner.SourceRunner(services).run,
        restored.keep,
        only=(OF_A_SOURCE,),
        at_once=source_runner.AT_ONCE,
        slow=True,
        suits=_this_machine(placement.suits_source),
    ),
    # Many fall due in the same minute, and a click waits for all the writes that are ahead of it.
    Job("schedules", Workflow.next_run_at, _write(schedules.fire), restored.skip_missed_runs, at_once=2),
    Job(
        "plan_reviews",
        Workflow.plan_review_at,
        _write(broken_plans.look_over),
        restored.keep,
        suits=_this_machine(placement.has_its_folder),
    ),
    Job("watch", Workflow.alarms_due_at, _survey, restored.keep, batch=refresh.ALARMS_AT_ONCE, urgent=True),
    Job("status", Workflow.status_due_at, _survey, restored.keep, batch=refresh.STATUSES_AT_ONCE),
    Job(
        "channel_alerts",
        Alert.due_at,
        _write(channel_alerts.post),
        restored.keep,
        per=Alert.lane,
        only=(_to_a_channel,),
    ),
    Job(
        "alerts",
        Alert.due_at,
        _call(alerts.send_next),
        restored.keep,
        per=Alert.lane,
        only=(~_to_a_channel,),
        at_once=pagers.AT_ONCE,
        retry=alert_delivery.RETRY,
        # A destination that fails is no fault of this server's, and the admins are told of it.
        waiting_since=case((col(Alert.attempts) == 0, Alert.due_at)),
        slow=True,
    ),
    Job("absences", Absence.until, _write(absences.end_when_due), restored.keep),
    Job("digest", Digest.due_at, _write(digest.send_due), restored.skip_digests),
    Job("daily", Workflow.daily_due_at, _write(daily.check), restored.skip_daily_messages),
    Job("checks", Workflow.agent_check_due_at, _write(routine.daily_check), restored.skip_checks),
    Job("reminders", Reminder.due_at, _write(reminders.give), restored.keep),
    Job("outcomes", LogEntry.evaluate_at, _write(evaluation.judge), restored.keep),
    Job(
        "turns",
        Conversation.due_at,
        lambda services: Agent(services.database, services.model, services.outside).take_turn,
        restored.end_turns,
        priority=Conversation.priority,
        retry=turns.RETRY,
        waiting_since=turns.WAITING_SINCE,
        slow=True,
        # While a key is being rolled out, a replica without it leaves the turns to those that have it.
        suits=lambda services: (
            None if services.model else lambda tx, _: not model_availability.model_state(tx)
        ),
    ),
    Job(
        "callbacks",
        Callback.due_at,
        _call(callbacks.call),
        restored.hold_callbacks,
        retry=callback_delivery.RETRY,
        slow=True,
    ),
    Job("polls", Poll.due_at, _call(registry.poll), restored.keep, retry=polls.RETRY, slow=True),
    Job(
        "chores",
        Chore.due_at,
        _call(do_chores),
        restored.skip_chores,
        per=Chore.workflow_id,
        slow=True,
        suits=_this_machine(placement.has_its_folder),
    ),
    Job(
        "mail",
        Mail.due_at,
        _call(mail.send),
        restored.drop_mail,
        retry=mail.RETRY,
        waiting_since=case((col(Mail.attempts) > 0, Mail.created_at), else_=Mail.due_at),
        slow=True,
    ),
    Job("people", Person.look_up_at, lambda services: services.directory.look_up, restored.keep),
    Job("imports", Import.due_at, _call(files.work_on), restored.keep, slow=True),
    Job("uploads", Upload.due_at, _call(uploads.send), restored.drop_exports, sends=True),
    Job(
        "inbox",
        Incoming.received_at,
        lambda services: services.answer_inbox,
        restored.drop_typed_messages,
        per=Incoming.waiting_in,
    ),
    Job(
        "outbox",
        Message.due_at,
        lambda services: delivery.Delivery(services).send_next,
        restored.look_before_posting,
        per=Message.lane,
        retry=delivery.RETRY,
        waiting_since=func.coalesce(Message.held_since, Message.due_at),
        sends=True,
    ),
)
