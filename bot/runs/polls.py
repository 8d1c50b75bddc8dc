"""When a service is asked for a workflow file's runs, and what the owner hears if it will not say."""

from datetime import datetime, timedelta
from typing import Any

from sqlmodel import Session, select

from bot.lib import clock
from bot.lib.retry import RetryPolicy
from bot.messages import outbox
from bot.messages.views import Say
from bot.runs import launches, remote_waits
from bot.spec.connectors import Feed
from bot.workflows import log
from bot.workflows.queries import look_again, spec_of
from storage.queries import insert
from storage.tables import Workflow
from storage.tables.connectors import Poll, RemoteStepState

EVERY = clock.MINUTE
WHILE_A_STEP_WAITS = timedelta(seconds=15)
RETRY = RetryPolicy(first_wait=EVERY, longest_wait=5 * clock.MINUTE)
BEHIND_AFTER = 2 * EVERY
# A service being unreachable for less than this is not worth a message.
PATIENCE = clock.HOUR


def follow_spec(tx: Session, workflow: Workflow) -> None:
    """Starts and stops polling as the workflow's settings now say."""
    watches = () if workflow.archived_at else spec_of(workflow).watches.values()
    tokens = {feed: watch.token for watch in watches if watch.token for feed in watch.routes}
    for feed, poll in _of(tx, workflow).items():
        if feed not in tokens:
            poll.watched_since = None
    for feed, token in tokens.items():
        poll = _poll(tx, workflow, feed, token)
        poll.token, poll.etag = token, None
        poll.watched_since = poll.watched_since or clock.now()
        _look_in(poll, timedelta(0))


def expect(tx: Session, workflow: Workflow, feed: Feed, token: str) -> None:
    """Has a feed polled for a step that is about to be started on it."""
    _look_in(_poll(tx, workflow, feed, token), WHILE_A_STEP_WAITS)


def begin(tx: Session, poll_id: int) -> Poll | None:
    """Gives the poll if it is due. One that neither a watch nor a step needs any longer is put to rest."""
    poll, workflow = load(tx, poll_id)
    if not (poll.watched_since or remote_waits.on_feed(tx, workflow, feed_of(poll))):
        poll.due_at = None
    return poll if poll.due_at and poll.due_at <= clock.now() else None


def load(tx: Session, poll_id: int) -> tuple[Poll, Workflow]:
    poll = tx.get_one(Poll, poll_id)
    return poll, tx.get_one(Workflow, poll.workflow_id)


def feed_of(poll: Poll) -> Feed:
    return Feed(poll.connector, poll.repo, poll.file)


def succeeded(tx: Session, poll_id: int) -> None:
    poll, workflow = load(tx, poll_id)
    if _is_behind(poll):
        _stop_holding_up(tx, workflow)
    if poll.trouble:
        log.tell_daily(
            tx, workflow, f"I can see the runs in {poll.repo} on {poll.connector} again.", quiet=True
        )
    poll.seen_at, poll.failing_since, poll.trouble = clock.now(), None, None
    handed = remote_waits.on_feed(tx, workflow, feed_of(poll))
    waited_on = any(each.state is RemoteStepState.WAITING for each in handed)
    _look_in(poll, WHILE_A_STEP_WAITS if waited_on else EVERY)


def failed(tx: Session, poll_id: int, cause: str, *, lasting: bool) -> None:
    """Puts a poll off, and tells the owner once: at once for a lasting cause, such as a bad token."""
    poll, workflow = load(tx, poll_id)
    blind_for = clock.now() - poll.seen_at
    _look_in(poll, RETRY.longest_wait if lasting else RETRY.bounded(blind_for))
    # The first try after Pulse's own downtime says nothing of how long the service has been away.
    poll.failing_since = poll.failing_since or clock.now()
    if poll.trouble or not (lasting or clock.now() - poll.failing_since >= PATIENCE) or workflow.paused_at:
        return
    if all(other.trouble != cause for other in _of(tx, workflow).values()):
        blind = f"I cannot see {workflow.name}’s runs on {poll.connector}"
        text = f"{blind}: {cause} I keep trying, and will catch up."
        outbox.tell(tx, workflow.on_duty, Say(text=text, goal=workflow.id))
    poll.trouble = cause
    _stop_holding_up(tx, workflow)


def limited(tx: Session, token: str, until: datetime) -> None:
    """Has every poll that uses a token wait out its rate limit."""
    for poll in tx.exec(select(Poll).where(Poll.token == token)):
        poll.limited_until = until
        poll.due_at = poll.due_at and max(poll.due_at, until)


def troubles(tx: Session, workflow: Workflow) -> list[str]:
    return sorted({poll.trouble for poll in _of(tx, workflow).values() if poll.trouble and poll.due_at})


def is_behind_on(tx: Session, workflow: Workflow, feed: Feed) -> bool:
    poll = _of(tx, workflow).get(feed)
    return poll is not None and _is_behind(poll)


def unseen_routes(tx: Session, workflow: Workflow) -> set[str]:
    """Routes that may look silent only because their service has not been heard from lately."""
    routes = {feed: to for watch in spec_of(workflow).watches.values() for feed, to in watch.routes.items()}
    polled = _of(tx, workflow).items() if routes else ()
    return {
        routes[feed] for feed, poll in polled if feed in routes and poll.watched_since and _is_behind(poll)
    }


def _stop_holding_up(tx: Session, workflow: Workflow) -> None:
    """Alarms, and a step's time limit, may have been waiting for this poll."""
    look_again(tx, workflow)
    launches.look_at(tx, workflow, clock.now())


def _is_behind(poll: Poll) -> bool:
    """Whether a poll is overdue and worth waiting for, which ends once the owner has been told why."""
    return not poll.trouble and poll.seen_at < clock.now() - BEHIND_AFTER


def _look_in(poll: Poll, wait: timedelta) -> None:
    poll.due_at = clock.latest(clock.now() + wait, poll.limited_until)


def _of(tx: Session, workflow: Workflow) -> dict[Feed, Poll]:
    return {feed_of(poll): poll for poll in tx.exec(select(Poll).where(Poll.workflow_id == workflow.id))}


def _poll(tx: Session, workflow: Workflow, feed: Feed, token: str) -> Poll:
    """Finds or makes a feed's poll. One that is not in use starts afresh."""
    fresh: dict[str, Any] = {"token": token, "known_until": clock.now(), "seen_at": clock.now()}
    if not (poll := _of(tx, workflow).get(feed)):
        return insert(tx, Poll(workflow_id=workflow.id, **feed._asdict(), **fresh))
    return poll if poll.due_at else poll.sqlmodel_update(fresh)
