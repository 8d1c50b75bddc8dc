"""Finds the steps that were handed to other services."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.spec import StepSpec
from storage.queries import first
from storage.tables import Run, Workflow
from storage.tables.connectors import RemoteStep, RemoteStepState

# How long GitHub is still asked about a step that Pulse gave up on.
HOPED_FOR = clock.DAY


def under_way(tx: Session, workflow: Workflow) -> RemoteStep | None:
    """There is at most one, since a workflow's runs never overlap."""
    query = select(RemoteStep).where(
        RemoteStep.workflow_id == workflow.id, RemoteStep.state == RemoteStepState.WAITING
    )
    return first(tx, query)


def of_run(tx: Session, key: str) -> Sequence[RemoteStep]:
    return tx.exec(select(RemoteStep).join(Run).where(Run.key == key).order_by(col(RemoteStep.id))).all()


def on_file(tx: Session, workflow: Workflow, repo: str, file: str) -> list[RemoteStep]:
    """Those dispatched to a GitHub workflow whose end is not known, newest first."""
    lately = (col(RemoteStep.state) == RemoteStepState.STUCK) & (
        col(RemoteStep.sent_at) > clock.now() - HOPED_FOR
    )
    unended = select(RemoteStep).where(
        RemoteStep.workflow_id == workflow.id, (col(RemoteStep.state) == RemoteStepState.WAITING) | lately
    )
    return [
        each
        for each in tx.exec(unended.order_by(col(RemoteStep.id).desc()))
        if (to := steps_of(each)[0].github) and (to.repo.lower(), to.workflow) == (repo.lower(), file)
    ]


def unended(tx: Session, run: Run) -> RemoteStep | None:
    query = select(RemoteStep).where(RemoteStep.run_id == run.id, RemoteStep.state != RemoteStepState.ENDED)
    return first(tx, query)


def cannot_stop(remote_step: RemoteStep) -> str:
    where = "on GitHub" if steps_of(remote_step)[0].github else "on another service"
    return (
        f"The step {remote_step.step} is running {where}, and I cannot stop it: do that there. "
        "I wait for its end before I start anything else, unless you say `stop` once more."
    )


def steps_of(remote_step: RemoteStep) -> list[StepSpec]:
    return [StepSpec.model_validate(step) for step in remote_step.still_to_run]
