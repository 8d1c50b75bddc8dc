"""What follows from a change to a row, in the same transaction: one table, applied by the session itself.

A use case changes rows and calls nothing here. Only a bulk statement, which the session cannot see,
declares its change where it is issued: with `outbox.changed`, `look_again` or `signal`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, SQLModel

from bot.actions.refresh import has_come
from bot.alarms import paused_jobs
from bot.decisions import cards
from bot.messages import outbox
from bot.metrics.readings import day_sums
from bot.spec.source_steps import is_source
from bot.workflows.queries import look_again, look_at_alarms
from storage import tables as t
from storage.changes import Change
from storage.signals import signal
from storage.tables.after_run import Chore
from storage.tables.alarms import Pause
from storage.tables.connectors import Callback, Poll
from storage.tables.messages import Mail


@dataclass(eq=False)
class Rule:
    """In a topic, `{0.id}` stands for that column of the row."""

    # A table stands for adding or deleting one of its rows, and a column for giving it a new value.
    on: Sequence[Any]
    when: Callable[[Any], object] = lambda row: True
    # What is done for the row, and then for the workflow that it is or belongs to.
    row: Sequence[Callable[[Session, Any], None]] = ()
    workflow: Sequence[Callable[[Session, t.Workflow], None]] = ()
    # The topics whose messages are drawn again. A message whose look is unchanged is not edited.
    redraws: Sequence[str] = ()
    news: bool = False
    # The queues, and the held requests, that need not wait for their next look.
    wakes: Sequence[str] = ()


def _any_change(table: type[SQLModel], *, but: Sequence[str] = ()) -> list[Any]:
    return [table, *(getattr(table, name) for name in table.model_fields if name not in but)]


def _queue(name: str, deadline: Any, only: Callable[[Any], bool] = lambda row: True) -> Rule:
    """A deadline that has come wakes its queue."""
    causes = [deadline.class_, deadline]
    return Rule(causes, lambda row: only(row) and has_come(getattr(row, deadline.key)), wakes=[name])


GOAL, ITS_GOAL, ITS_ALARMS = "goal:{0.id}", "goal:{0.workflow_id}", "alarms:{0.workflow_id}"
UNANSWERED = (t.DecisionState.WITHDRAWN, t.DecisionState.EXPIRED)

# In the order in which they are applied.
RULES = (
    Rule(
        [t.Workflow.spec, t.Workflow.soul, t.Workflow.timezone, t.Workflow.archived_at, t.Workflow.stand_in],
        redraws=[GOAL, "access:{0.id}"],
    ),
    # A pause is recorded as it ends, when its decisions are no longer held.
    Rule([Pause], redraws=["access:{0.workflow_id}"]),
    Rule(
        [t.Workflow.paused_at, t.Workflow.paused_until],
        workflow=[look_again],
        redraws=[GOAL, "alarms:{0.id}"],
    ),
    Rule([t.Workflow.held_at, t.Workflow.verdict], redraws=[GOAL]),
    Rule([t.Workflow.openings], workflow=[look_again]),
    Rule(
        [
            t.Workflow.ping_key,
            t.Workflow.signing_secret,
            t.Workflow.keeps_reporting,
            t.Workflow.former_ping_key,
            t.Workflow.former_tokens,
        ],
        redraws=["credentials:{0.id}"],
    ),
    Rule([t.Token], lambda token: token.run is None, redraws=["credentials:{0.workflow_id}"]),
    Rule([t.WorkflowUser], redraws=["home:{0.user_id}"]),
    Rule(_any_change(t.Reading), workflow=[day_sums.forget, look_again], redraws=["reading:{0.id}"]),
    Rule(_any_change(t.Anomaly), workflow=[look_at_alarms]),
    Rule([t.Anomaly.answer], workflow=[look_again]),
    Rule([t.Note], redraws=[ITS_GOAL, ITS_ALARMS, "note:{0.id}"]),
    Rule([t.Run, t.Run.status, t.Run.route, t.Run.started_at, t.Run.ended_at], workflow=[look_at_alarms]),
    Rule([t.Route, t.Route.heard_at, t.Alarm.dropped, t.Alarm.ran_at], workflow=[look_at_alarms]),
    Rule([t.Route], lambda route: route.paused_at, workflow=[paused_jobs.note]),
    Rule([t.Route.paused_at], workflow=[paused_jobs.note]),
    Rule([t.Workflow.paused_routes], workflow=[look_at_alarms], redraws=[GOAL, "alarms:{0.id}"]),
    Rule([t.Alarm.snoozed_until], workflow=[look_at_alarms], redraws=[ITS_ALARMS]),
    Rule([t.Alarm.taken_by], workflow=[look_at_alarms], redraws=[ITS_ALARMS, ITS_GOAL]),
    Rule([t.Workflow.number_asked_at], redraws=["request:{0.id}"]),
    Rule([t.Upload.due_at], lambda upload: upload.attachment_id, redraws=["attachment:{0.attachment_id}"]),
    Rule(
        _any_change(t.Decision, but=["due_at", "told", "carded"]),
        row=[cards.set_deadline],
        redraws=["decision:{0.id}", ITS_GOAL],
    ),
    Rule([t.Decision, t.Decision.state], workflow=[cards.count_open]),
    Rule([t.Decision.state], lambda decision: decision.state in UNANSWERED, workflow=[look_again]),
    Rule([t.Reminder, t.Reminder.due_at], redraws=["reminders:{0.workflow_id}"]),
    Rule(_any_change(t.MemoryLine), redraws=["memory:{0.workflow_id}"]),
    Rule(
        [*_any_change(t.Focus), t.LogEntry.why, t.LogEntry.outcome, t.PlanReview.ended_at], redraws=[ITS_GOAL]
    ),
    Rule([t.Import.state, t.Import.content], redraws=["import:{0.id}"], news=True),
    Rule([t.Inquiry.next_move, t.Inquiry.rounds], wakes=["inquiry:{0.id}"]),
    Rule([t.BuilderTask, t.BuilderTask.state, t.BuilderTask.chase_at], wakes=["tasks:{0.workflow_id}"]),
    Rule([t.Launch.reason, t.Launch.step_ends_at], wakes=["stop:{0.workflow_id}"]),
    Rule([t.Incoming], lambda incoming: incoming.waiting_in, wakes=["inbox"]),
    Rule([t.Conversation.priority], lambda conversation: conversation.priority, wakes=["turns"]),
    _queue("watch", t.Workflow.alarms_due_at),
    _queue("plan_reviews", t.Workflow.plan_review_at),
    _queue("decisions", t.Decision.due_at),
    _queue("turns", t.Conversation.due_at),
    _queue("launches", t.Launch.due_at, lambda launch: not is_source(launch.name)),
    _queue("sources", t.Launch.due_at, lambda launch: is_source(launch.name)),
    _queue("outbox", t.Message.due_at),
    _queue("people", t.Person.look_up_at),
    _queue("imports", t.Import.due_at),
    _queue("uploads", t.Upload.due_at),
    _queue("channel_alerts", t.Alert.due_at, lambda alert: alert.via is t.AlertVia.CHANNEL),
    _queue("alerts", t.Alert.due_at, lambda alert: alert.via is not t.AlertVia.CHANNEL),
    _queue("callbacks", Callback.due_at),
    _queue("polls", Poll.due_at),
    _queue("chores", Chore.due_at),
    _queue("mail", Mail.due_at),
)

_RULES_ON: defaultdict[tuple[type, str | None], list[Rule]] = defaultdict(list)
for _rule in RULES:
    for _cause in _rule.on:
        _RULES_ON[(_cause, None) if isinstance(_cause, type) else (_cause.class_, _cause.key)].append(_rule)


def follow(tx: Session, changes: Sequence[Change]) -> None:
    """Applies each rule once to each row that meets it. What that changes is followed in its turn."""
    met: defaultdict[Rule, dict[int, Any]] = defaultdict(dict)
    for row, column in changes:
        for rule in _RULES_ON.get((type(row), column), ()):
            if rule.when(row):
                met[rule][id(row)] = row
    for rule in sorted(met, key=RULES.index):
        _apply(tx, rule, list(met[rule].values()))


def _apply(tx: Session, rule: Rule, rows: Sequence[Any]) -> None:
    for row in rows:
        for step in rule.row:
            step(tx, row)
        for topic in rule.wakes:
            signal(tx, topic.format(row))
    for update in rule.workflow:
        for workflow_id in {row.id if isinstance(row, t.Workflow) else row.workflow_id for row in rows}:
            update(tx, tx.get_one(t.Workflow, workflow_id))
    outbox.redraw_topics(tx, {topic.format(row) for topic in rule.redraws for row in rows}, news=rule.news)
