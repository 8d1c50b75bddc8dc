"""Finds the steps that were handed to other services."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.spec import StepSpec
from storage.queries import first
from storage.tables import Run, Workflow
from storage.tables.connectors import Handoff, HandoffState

# How long GitHub is still asked about a step that Pulse gave up on.
HOPED_FOR = clock.DAY


def under_way(tx: Session, workflow: Workflow) -> Handoff | None:
    """There is at most one, since a workflow's runs never overlap."""
    query = select(Handoff).where(Handoff.workflow_id == workflow.id, Handoff.state == HandoffState.WAITING)
    return first(tx, query)


def of_run(tx: Session, key: str) -> Sequence[Handoff]:
    return tx.exec(select(Handoff).join(Run).where(Run.key == key).order_by(col(Handoff.id))).all()


def on_file(tx: Session, workflow: Workflow, repo: str, file: str) -> list[Handoff]:
    """Those dispatched to a GitHub workflow whose end is not known, newest first."""
    lately = (col(Handoff.state) == HandoffState.STUCK) & (col(Handoff.sent_at) > clock.now() - HOPED_FOR)
    unended = select(Handoff).where(
        Handoff.workflow_id == workflow.id, (col(Handoff.state) == HandoffState.WAITING) | lately
    )
    return [
        each
        for each in tx.exec(unended.order_by(col(Handoff.id).desc()))
        if (to := steps_of(each)[0].github) and (to.repo.lower(), to.workflow) == (repo.lower(), file)
    ]


def unended(tx: Session, run: Run) -> Handoff | None:
    query = select(Handoff).where(Handoff.run_id == run.id, Handoff.state != HandoffState.ENDED)
    return first(tx, query)


def cannot_stop(handoff: Handoff) -> str:
    where = "on GitHub" if steps_of(handoff)[0].github else "on another service"
    return (
        f"The step {handoff.step} is running {where}, and I cannot stop it: do that there. "
        "I wait for its end before I start anything else, unless you say `stop` once more."
    )


def steps_of(handoff: Handoff) -> list[StepSpec]:
    return [StepSpec.model_validate(step) for step in handoff.still_to_run]
