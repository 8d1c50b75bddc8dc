"""Runs on GitHub Actions. A dispatch, its hook events and polling may tell of one in any order."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field
from sqlmodel import Session, select

from bot.execution.connectors import remote_steps
from bot.lib import clock, phrases
from bot.runs import remote_waits, runs
from bot.runs.run_reports import RunReport
from bot.runs.step_orders import StepResult
from bot.workflows.queries import spec_of
from storage.queries import first
from storage.tables import RunStatus, Workflow
from storage.tables.connectors import RemoteStep, RemoteStepState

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
        """A re-run keeps the time at which its first attempt was made."""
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
    """False for a run that is nothing to this workflow."""
    if remote_step := dispatched(tx, workflow, run.id, run.run_attempt):
        _follow(tx, remote_step, run)
    elif remote_step := _maybe_dispatched(tx, workflow, repo, run):
        if remote_step.confirmed is None and clock.now() < remote_step.sent_at + REPLY_WITHIN:
            remote_step.overheard = [*remote_step.overheard, run.model_dump_json()]
        else:
            _follow(tx, remote_step, run)
    elif route := route_of(workflow, repo, run):
        _record(tx, workflow, route, run, quietly=quietly)
    else:
        return False
    return True


def catch_up(
    tx: Session, workflow: Workflow, repo: str, listed: Sequence[GitHubRun], since: datetime | None
) -> None:
    """Of several runs that ended unseen, only the last is news. Those from before `since` are not taken."""
    ended = [run for run in listed if run.ended and route_of(workflow, repo, run)]
    last = max(ended, key=lambda run: run.updated_at, default=None)
    for run in sorted(listed, key=lambda run: (run.started_at, run.id)):
        watched = since and run.updated_at >= since.replace(microsecond=0)
        ours = dispatched(tx, workflow, run.id, run.run_attempt) or _maybe_dispatched(tx, workflow, repo, run)
        if watched or ours:
            hear(tx, workflow, repo, run, quietly=run is not last)


def replied(tx: Session, remote_step: RemoteStep, repo: str, run_id: int | None) -> None:
    """The dispatch is over, so what was heard meanwhile can be placed. An older GitHub gives no run id."""
    remote_step.github_run = run_id or remote_step.github_run
    overheard, remote_step.overheard = remote_step.overheard, []
    workflow = tx.get_one(Workflow, remote_step.workflow_id)
    for run in map(GitHubRun.model_validate_json, overheard):
        hear(tx, workflow, repo, run)


def dispatched(tx: Session, workflow: Workflow, run_id: int, attempt: int) -> RemoteStep | None:
    """A re-run that someone starts after the step has ended is a run of its own."""
    query = select(RemoteStep).where(RemoteStep.workflow_id == workflow.id, RemoteStep.github_run == run_id)
    remote_step = first(tx, query)
    if remote_step and (
        attempt <= remote_step.github_attempt or remote_step.state is not RemoteStepState.ENDED
    ):
        return remote_step
    return None


def route_of(workflow: Workflow, repo: str, run: GitHubRun) -> str | None:
    watch = spec_of(workflow).github
    if not watch or watch.repo.lower() != repo.lower() or watch.branch not in (None, run.head_branch):
        return None
    # Anyone can open a pull request from a fork, and so cause such a run.
    if run.head_repository and run.head_repository.full_name.lower() != repo.lower():
        return None
    return watch.workflows.get(run.file)


def _maybe_dispatched(tx: Session, workflow: Workflow, repo: str, run: GitHubRun) -> RemoteStep | None:
    """A step whose run has no known id takes the first unclaimed one that fits."""
    if run.event != "workflow_dispatch":
        return None
    for remote_step in remote_waits.on_file(tx, workflow, repo, run.file):
        to, earliest = remote_waits.steps_of(remote_step)[0].github, remote_step.sent_at - CLOCKS_DIFFER_BY
        on_its_ref = to and to.ref.removeprefix("refs/heads/").removeprefix("refs/tags/") == run.head_branch
        in_time = earliest <= run.created_at <= remote_step.sent_at + clock.SKEW
        if not remote_step.github_run and on_its_ref and in_time:
            claimed = first(tx, select(RemoteStep.id).where(RemoteStep.github_run == run.id))
            return None if claimed or runs.by_key(tx, workflow, run.key) else remote_step
    return None


def _follow(tx: Session, remote_step: RemoteStep, run: GitHubRun) -> None:
    remote_step.github_run, remote_step.confirmed = run.id, True
    remote_step.github_attempt = max(remote_step.github_attempt, run.run_attempt)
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
