"""A Builder that Pulse starts. It runs as a step does, and takes its task on standard input."""

import re
from pathlib import Path

from sqlmodel import Session, col, select

from bot.execution.builder import claude_code, inbox, replies
from bot.lib import clock, phrases
from bot.memory import memory
from bot.metrics.status.sentence import sentence
from bot.runs.step_orders import StepOrder, StepResult
from bot.spec import StepSpec
from bot.spec.bodies import cleaned
from bot.wakeups import agent_queue, prompt_files
from bot.workflows import tokens
from bot.workflows.queries import spec_of
from pulse.masking import mask
from storage.queries import first
from storage.tables import BuilderTask, BuilderTaskState, Launch, LaunchState, Run, RunStatus, Workflow

USUAL_TIME_LIMIT = 20 * clock.MINUTE
CUT_OFF = "I went down while it was working."
_COST_LINE = re.compile(r"(?m)^COST:.*\n?")


def order(tx: Session, workflow: Workflow, launch: Launch) -> StepOrder | None:
    """Prepares the Builder's command. None if it is not to start after all."""
    task, spec = tx.get_one(BuilderTask, launch.builder_task_id), spec_of(workflow)
    builder = spec.builder
    reason = launch.reason if launch.stopping else inbox.why_not_now(tx, workflow, task)
    if reason or builder is None:
        _end(tx, workflow, launch, BuilderTaskState.FAILED, reason or "workflow.yml no longer has a Builder.")
        return None
    folder = Path(workflow.folder or "")
    step = StepSpec(
        command=builder.command or claude_code.command(task.kind, folder),
        env=builder.env,
        timeout=builder.timeout or USUAL_TIME_LIMIT,
    )
    made = StepOrder(
        name=task.kind,
        still_to_run=[step],
        spec=spec,
        folder=folder,
        run=_run_key(task),
        route="",
        token=tokens.issue_for_task(tx, workflow, _run_key(task), task.kind),
        stdin=_briefing(tx, workflow, task),
    )
    launch.state, launch.step_ends_at = LaunchState.RUNNING, clock.now() + made.time_limit
    task.state = BuilderTaskState.TAKEN
    return made


def finish(tx: Session, workflow: Workflow, launch: Launch, result: StepResult) -> None:
    task, builder = tx.get_one(BuilderTask, launch.builder_task_id), spec_of(workflow).builder
    preset = builder is not None and builder.preset is not None
    ok = result.status is RunStatus.SUCCEEDED
    task.cost_usd = result.cost_usd
    if preset and (told := claude_code.result_in(result.stdout)):
        ok, words = ok and told.ok, told.words
        task.cost_usd = told.total_cost_usd
    elif not ok:
        words = launch.reason or result.error or ""
    elif preset:
        ok, words = False, "Claude Code ended with no result."
    else:
        words = _COST_LINE.sub("", result.stdout)
    if launch.process_group is None:
        # It could not be started, so it has edited nothing.
        task.state = BuilderTaskState.WAITING
    launch.process_group = None
    reply = cleaned(mask(words, result.secrets)) or "It printed nothing."
    _end(tx, workflow, launch, BuilderTaskState.DONE if ok else BuilderTaskState.FAILED, reply)


def give_up(tx: Session, workflow: Workflow, launch: Launch, because: str = CUT_OFF) -> None:
    """Ends a task that a crash cut off. It may have done its work, so it is not started again."""
    _end(tx, workflow, launch, BuilderTaskState.UNKNOWN, because)


def _end(tx: Session, workflow: Workflow, launch: Launch, state: BuilderTaskState, reply: str) -> None:
    task = tx.get_one(BuilderTask, launch.builder_task_id)
    tokens.revoke_for_run(tx, workflow, _run_key(task))
    launch.state, launch.due_at = LaunchState.ENDED, None
    replies.settle(tx, workflow, task, state, reply, stopped=launch.stopping)
    agent_queue.workflow_is_free(tx, workflow)


def _run_key(task: BuilderTask) -> str:
    return f"builder-{task.key}"


def _briefing(tx: Session, workflow: Workflow, task: BuilderTask) -> str:
    parts = [
        prompt_files.prompt(f"builder_{task.kind}"),
        f"# The {task.kind}\n\n{task.text}",
        *filter(None, [_last_failure(tx, workflow)]),
        f"# The goal\n\n{sentence(workflow)}\n\n{workflow.soul.strip()}",
        memory.as_markdown(tx, workflow),
    ]
    return "\n\n".join(parts)


def _last_failure(tx: Session, workflow: Workflow) -> str | None:
    recent = select(Run).where(Run.workflow_id == workflow.id, Run.started_at > clock.now() - clock.WEEK)
    run = first(tx, recent.where(Run.status == RunStatus.FAILED).order_by(col(Run.started_at).desc()))
    if run is None:
        return None
    lines = [f"| {line}" for line in f"{run.error or ''}\n{(run.log or '')[-4_000:]}".strip().splitlines()]
    return "\n".join([f"# The last failed run, {phrases.ago(run.started_at)}", "", *lines])
