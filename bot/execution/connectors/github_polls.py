"""One round of asking GitHub for a workflow file's runs."""

from collections.abc import Sequence

from sqlmodel import Session

from bot.execution.connectors import github
from bot.execution.connectors.github import GitHubRun
from bot.lib import clock
from bot.runs import polls, remote_waits
from storage.tables import Workflow
from storage.tables.connectors import Poll

# A run that has not ended after this long no longer makes each round page back to it.
FOLLOWED_FOR = clock.WEEK


def begin(tx: Session, poll_id: int) -> Poll | None:
    poll = tx.get_one(Poll, poll_id)
    if not polls.is_wanted(tx, tx.get_one(Workflow, poll.workflow_id), poll):
        poll.due_at = None
    return poll if poll.due_at and poll.due_at <= clock.now() else None


def unchanged(tx: Session, poll_id: int) -> None:
    poll = tx.get_one(Poll, poll_id)
    polls.succeeded(tx, tx.get_one(Workflow, poll.workflow_id), poll)


def listed(tx: Session, poll_id: int, pages: Sequence[Sequence[GitHubRun]], etag: str | None) -> None:
    """All pages at once, so that no alarm is judged on half of what was missed."""
    poll, runs = tx.get_one(Poll, poll_id), [run for page in pages for run in page]
    workflow = tx.get_one(Workflow, poll.workflow_id)
    github.catch_up(tx, workflow, poll.repo, runs, poll.watched_since)
    unended = [run for run in runs if not run.ended and run.started_at > clock.now() - FOLLOWED_FOR]
    newest = max((run.created_at for run in runs), default=poll.known_until)
    poll.known_until = min((run.created_at for run in unended), default=max(newest, poll.known_until))
    # The tag covers the first page alone, and would hide a run that could not be placed yet.
    unplaced = any(each.overheard for each in remote_waits.on_file(tx, workflow, poll.repo, poll.file))
    poll.etag = etag if all(run in pages[0] for run in unended) and not unplaced else None
    polls.succeeded(tx, workflow, poll)
