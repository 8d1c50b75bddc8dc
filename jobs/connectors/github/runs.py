"""Runs on GitHub Actions. A dispatch, its hook events and polling may tell of one in any order."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field
from sqlmodel import Session, select

from bot.execution.connectors import remote_steps
from bot.lib import clock, phrases
from bot.runs import polls, remote_waits, runs
from bot.runs.run_reports import RunReport
from bot.runs.step_orders import StepResult
from bot.spec.connectors import Feed
from bot.spec.github import GitHubSpec
from bot.workflows.queries import spec_of
from storage.queries import first
from storage.tables import RunStatus, Workflow
from storage.tables.connectors import RemoteStep

CONCLUSIONS = {
    "success": (RunStatus.SUCCEEDED, None),
    "neutral": (RunStatus.SUCCEEDED, None),
    "cancelled": (RunStatus.INTERRUPTED, "it was cancelled on GitHub"),
    "stale": (RunStatus.INTERRUPTED, "it went stale on GitHub"),
    "skipped": (RunStatus.INTERRUPTED, "GitHub skipped it"),
    "timed_out": (RunStatus.FAILED, "it timed out on GitHub"),
    "startup_failure": (RunStatus.FAILED, "GitHub could not start it"),
    # It waits for someone's approval there, and then goes on as the same attempt.
    "action_required": (RunStatus.STARTED, None),
    None: (RunStatus.STARTED, None),
}
# By when a dispatch has had its reply, unless Pulse went down meanwhile.
REPLY_WITHIN = clock.MINUTE
CLOCKS_DIFFER_BY = timedelta(seconds=10)
# A run that has not ended after this long no longer makes each poll page back to it.
FOLLOWED_FOR = clock.WEEK

RunId = Annotated[int, Field(gt=0, lt=2**63)]


class Repository(BaseModel):
    full_name: str


class GitHubRun(BaseModel):
    id: RunId
    run_attempt: int = Field(default=1, gt=0, lt=10_000)
    path: str
    event: str
    status: str | None = None
    conclusion: str | None = None
    head_branch: str | None = None
    head_repository: Repository | None = None
    html_url: str = ""
    created_at: AwareDatetime
    run_started_at: AwareDatetime | None = None
    updated_at: AwareDatetime

    @property
    def key(self) -> str:
        return f"github-{self.id}-{self.run_attempt}"

    @property
    def file(self) -> str:
        return self.path.partition("@")[0].rpartition("/")[2]

    @property
    def started_at(self) -> datetime:
        """When this attempt began. A re-run's `created_at` is still that of its first attempt."""
        return self.run_started_at if self.run_started_at and self.run_attempt > 1 else self.created_at

    @property
    def result(self) -> StepResult:
        conclusion = self.conclusion if self.status == "completed" else None
        status, error = CONCLUSIONS.get(conclusion, (RunStatus.FAILED, "it failed on GitHub"))
        link = phrases.trimmed(self.html_url, 300)
        return StepResult(status, error and f"{error} ({link})", link)

    @property
    def ended(self) -> bool:
        return self.result.status is not RunStatus.STARTED


def hear(tx: Session, workflow: Workflow, repo: str, run: GitHubRun, *, quietly: bool = False) -> bool:
    """Stores a run, as a step that Pulse started or as a watched one. False if it is neither."""
    if remote_step := _dispatched(tx, workflow, run):
        _follow(tx, remote_step, run)
    elif remote_step := _maybe_dispatched(tx, workflow, repo, run):
        if remote_step.confirmed is None and clock.now() < remote_step.sent_at + REPLY_WITHIN:
            remote_step.overheard = [*remote_step.overheard, run.model_dump_json()]
        else:
            _follow(tx, remote_step, run)
    elif route := _route_of(workflow, repo, run):
        _record(tx, workflow, route, run, quietly=quietly)
    else:
        return False
    return True


def take_pages(tx: Session, poll_id: int, pages: Sequence[Sequence[GitHubRun]], etag: str | None) -> None:
    """Stores what a poll found. All pages at once, so that no alarm is judged on half of what was missed."""
    (poll, workflow), listed = polls.load(tx, poll_id), [run for page in pages for run in page]
    _catch_up(tx, workflow, poll.repo, listed, poll.watched_since)
    unended = [run for run in listed if not run.ended and run.started_at > clock.now() - FOLLOWED_FOR]
    newest = max((run.created_at for run in listed), default=poll.known_until)
    poll.known_until = min((run.created_at for run in unended), default=max(newest, poll.known_until))
    # The tag covers the first page alone, and would hide a run that could not be placed yet.
    unplaced = any(each.overheard for each in remote_waits.on_feed(tx, workflow, polls.feed_of(poll)))
    poll.etag = etag if all(run in pages[0] for run in unended) and not unplaced else None
    polls.succeeded(tx, poll_id)


def replied(tx: Session, remote_step: RemoteStep) -> None:
    """Places the runs that were heard of while a dispatch waited for its reply."""
    overheard, remote_step.overheard = remote_step.overheard, []
    if overheard and (feed := remote_waits.feed_of(remote_step)):
        workflow = tx.get_one(Workflow, remote_step.workflow_id)
        for run in map(GitHubRun.model_validate_json, overheard):
            hear(tx, workflow, feed.repo, run)


def _catch_up(
    tx: Session, workflow: Workflow, repo: str, listed: Sequence[GitHubRun], since: datetime | None
) -> None:
    """Stores the listed runs, but no watched one from before `since`. Only the last to end is news."""
    ended = [run for run in listed if run.ended and _route_of(workflow, repo, run)]
    last = max(ended, key=lambda run: run.updated_at, default=None)
    for run in sorted(listed, key=lambda run: (run.started_at, run.id)):
        watched = since and run.updated_at >= since.replace(microsecond=0)
        if watched or _dispatched(tx, workflow, run) or _maybe_dispatched(tx, workflow, repo, run):
            hear(tx, workflow, repo, run, quietly=run is not last)


def _dispatched(tx: Session, workflow: Workflow, run: GitHubRun) -> RemoteStep | None:
    return remote_waits.of_remote_run(tx, workflow, "github", run.id, run.run_attempt)


def _route_of(workflow: Workflow, repo: str, run: GitHubRun) -> str | None:
    watch = spec_of(workflow).github
    if not watch or watch.repo.lower() != repo.lower() or watch.branch not in (None, run.head_branch):
        return None
    # Anyone can open a pull request from a fork, and so cause such a run.
    if run.head_repository and run.head_repository.full_name.lower() != repo.lower():
        return None
    return watch.workflows.get(run.file)


def _maybe_dispatched(tx: Session, workflow: Workflow, repo: str, run: GitHubRun) -> RemoteStep | None:
    """Finds a waiting step whose run has no known id, and which this unclaimed run fits."""
    if run.event != "workflow_dispatch":
        return None
    for remote_step in remote_waits.on_feed(tx, workflow, Feed(GitHubSpec.connector, repo.lower(), run.file)):
        to, earliest = remote_waits.steps_of(remote_step)[0].github, remote_step.sent_at - CLOCKS_DIFFER_BY
        on_its_ref = to and to.ref.removeprefix("refs/heads/").removeprefix("refs/tags/") == run.head_branch
        in_time = earliest <= run.created_at <= remote_step.sent_at + clock.SKEW
        if not remote_step.remote_run and on_its_ref and in_time:
            claimed = first(tx, select(RemoteStep.id).where(RemoteStep.remote_run == run.id))
            return None if claimed or runs.by_key(tx, workflow, run.key) else remote_step
    return None


def _follow(tx: Session, remote_step: RemoteStep, run: GitHubRun) -> None:
    remote_step.remote_run, remote_step.confirmed = run.id, True
    remote_step.remote_attempt = max(remote_step.remote_attempt, run.run_attempt)
    if run.ended:
        remote_steps.finish(tx, remote_step, run.result)


def _record(tx: Session, workflow: Workflow, route: str, run: GitHubRun, *, quietly: bool) -> None:
    result, skipped = run.result, run.conclusion == "skipped"
    report = RunReport(
        id=run.key,
        status=result.status,
        route=route,
        started_at=run.started_at,
        ended_at=max(run.started_at, run.updated_at) if run.ended else None,
        error=result.error,
        log=result.log if run.ended else None,
    )
    stored = runs.record(tx, workflow, report, quietly=quietly or skipped)
    stored.stopped = stored.stopped or skipped
