"""When GitHub is asked for a workflow file's runs, and what the owner hears if it will not say."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlmodel import Session, select

from bot.lib import clock
from bot.messages import outbox
from bot.messages.views import Say
from bot.runs import launches, remote_waits
from bot.spec import GitHubSpec
from bot.spec.github import USUAL_TOKEN
from bot.workflows import log
from bot.workflows.queries import look_again, spec_of
from storage.queries import insert
from storage.signals import signal
from storage.tables import Workflow
from storage.tables.connectors import Poll, RemoteStepState

EVERY = clock.MINUTE
WHILE_A_STEP_WAITS = timedelta(seconds=15)
WHILE_IN_TROUBLE = 5 * clock.MINUTE
BEHIND_AFTER = 2 * EVERY
# GitHub being unreachable for less than this is not worth a message.
PATIENCE = clock.HOUR


def follow_spec(tx: Session, workflow: Workflow) -> None:
    """Called whenever a workflow's settings take effect."""
    watch, watched = spec_of(workflow).github, []
    if watch and watch.token and not workflow.archived_at:
        watched = [_poll(tx, workflow, watch.repo, file, watch.token) for file in watch.workflows]
    for poll in _of(tx, workflow):
        if poll not in watched:
            poll.watched_since = None
        elif watch and watch.token:
            poll.token, poll.etag = watch.token, None
            poll.watched_since = poll.watched_since or clock.now()
            _look_in(poll, timedelta(0))
            signal(tx, "polls")


def expect(tx: Session, workflow: Workflow, step: GitHubSpec) -> None:
    """A step is about to be dispatched."""
    poll = _poll(tx, workflow, step.repo, step.workflow, step.token or USUAL_TOKEN)
    _look_in(poll, WHILE_A_STEP_WAITS)


def is_wanted(tx: Session, workflow: Workflow, poll: Poll) -> bool:
    return bool(poll.watched_since or remote_waits.on_file(tx, workflow, poll.repo, poll.file))


def succeeded(tx: Session, workflow: Workflow, poll: Poll) -> None:
    if _is_behind(poll):
        _stop_holding_up(tx, workflow)
    if poll.trouble:
        log.note(tx, workflow, f"I can see the runs in {poll.repo} on GitHub again.", quiet=True)
    poll.seen_at, poll.failing_since, poll.trouble = clock.now(), None, None
    handed = remote_waits.on_file(tx, workflow, poll.repo, poll.file)
    waited_on = any(each.state is RemoteStepState.WAITING for each in handed)
    _look_in(poll, WHILE_A_STEP_WAITS if waited_on else EVERY)


def failed(tx: Session, poll_id: int, cause: str, *, lasting: bool) -> None:
    """A lasting cause, such as a bad token, is told at once. Either kind is told once."""
    poll = tx.get_one(Poll, poll_id)
    workflow, blind_for = tx.get_one(Workflow, poll.workflow_id), clock.now() - poll.seen_at
    _look_in(poll, WHILE_IN_TROUBLE if lasting else min(max(EVERY, blind_for), WHILE_IN_TROUBLE))
    # The first try after Pulse's own downtime says nothing of how long GitHub has been away.
    poll.failing_since = poll.failing_since or clock.now()
    if poll.trouble or not (lasting or clock.now() - poll.failing_since >= PATIENCE) or workflow.paused_at:
        return
    if all(other.trouble != cause for other in _of(tx, workflow)):
        text = f"I cannot see {workflow.name}’s runs on GitHub: {cause} I keep trying, and will catch up."
        outbox.tell(tx, workflow.owner, Say(text=text, goal=workflow.id))
    poll.trouble = cause
    _stop_holding_up(tx, workflow)


def limited(tx: Session, token: str, until: datetime) -> None:
    """A rate limit is the token's, so every poll that uses it waits."""
    for poll in tx.exec(select(Poll).where(Poll.token == token)):
        poll.limited_until = until
        poll.due_at = poll.due_at and max(poll.due_at, until)


def troubles(tx: Session, workflow: Workflow) -> list[str]:
    return sorted({poll.trouble for poll in _of(tx, workflow) if poll.trouble and poll.due_at})


def is_behind_on(tx: Session, workflow: Workflow, step: GitHubSpec) -> bool:
    source = step.repo.lower(), step.workflow
    return any(_is_behind(poll) for poll in _of(tx, workflow) if (poll.repo, poll.file) == source)


def unseen_routes(tx: Session, workflow: Workflow) -> set[str]:
    """Routes that may look silent only because GitHub has not been heard from lately."""
    if not (watch := spec_of(workflow).github):
        return set()
    behind = {poll.file for poll in _of(tx, workflow) if poll.watched_since and _is_behind(poll)}
    return {route for file, route in watch.workflows.items() if file in behind}


def _stop_holding_up(tx: Session, workflow: Workflow) -> None:
    """Alarms, and a step's time limit, may have been waiting for this poll."""
    look_again(tx, workflow)
    launches.look_at(tx, workflow, clock.now())


def _is_behind(poll: Poll) -> bool:
    """Once the owner has been told why, nothing waits for it any longer."""
    return not poll.trouble and poll.seen_at < clock.now() - BEHIND_AFTER


def _look_in(poll: Poll, wait: timedelta) -> None:
    poll.due_at = clock.latest(clock.now() + wait, poll.limited_until)


def _of(tx: Session, workflow: Workflow) -> Sequence[Poll]:
    return tx.exec(select(Poll).where(Poll.workflow_id == workflow.id)).all()


def _poll(tx: Session, workflow: Workflow, repo: str, file: str, token: str) -> Poll:
    """One that is not in use starts afresh."""
    poll = next((each for each in _of(tx, workflow) if (each.repo, each.file) == (repo.lower(), file)), None)
    fresh: dict[str, Any] = {"token": token, "known_until": clock.now(), "seen_at": clock.now()}
    if poll is None:
        return insert(tx, Poll(workflow_id=workflow.id, repo=repo.lower(), file=file, **fresh))
    return poll if poll.due_at else poll.sqlmodel_update(fresh)
