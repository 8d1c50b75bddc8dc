"""Finds the steps that were handed to other services."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.spec import StepSpec
from bot.spec.connectors import Feed
from storage.queries import first
from storage.tables import Run, Workflow
from storage.tables.connectors import RemoteStep, RemoteStepState

# How long a service is still asked about a step that Pulse gave up on.
HOPED_FOR = clock.DAY

_WAITING = col(RemoteStep.state) == RemoteStepState.WAITING
_STUCK = col(RemoteStep.state) == RemoteStepState.STUCK


def under_way(tx: Session, workflow: Workflow) -> RemoteStep | None:
    """The step that is waited for. There is at most one, since a workflow's runs never overlap."""
    return first(tx, select(RemoteStep).where(RemoteStep.workflow_id == workflow.id, _WAITING))


def of_run(tx: Session, key: str) -> Sequence[RemoteStep]:
    return tx.exec(select(RemoteStep).join(Run).where(Run.key == key).order_by(col(RemoteStep.id))).all()


def of_remote_run(tx: Session, workflow: Workflow, key: str, number: int, attempt: int) -> RemoteStep | None:
    """The step that a service's run is. A re-run begun after the step has ended is a run of its own."""
    query = select(RemoteStep).where(RemoteStep.workflow_id == workflow.id, RemoteStep.remote_run == number)
    for each in tx.exec(query):
        is_its_try = attempt <= each.remote_attempt or each.state is not RemoteStepState.ENDED
        if is_its_try and each.still_to_run[0].get(key):
            return each
    return None


def on_feed(tx: Session, workflow: Workflow, feed: Feed) -> list[RemoteStep]:
    """The steps that were started on one workflow file and whose end is not known, newest first."""
    hoped_for = _STUCK & (col(RemoteStep.sent_at) > clock.now() - HOPED_FOR)
    unended = select(RemoteStep).where(RemoteStep.workflow_id == workflow.id, _WAITING | hoped_for)
    return [each for each in tx.exec(unended.order_by(col(RemoteStep.id).desc())) if feed_of(each) == feed]


def unended(tx: Session, run_id: int) -> RemoteStep | None:
    query = select(RemoteStep).where(RemoteStep.run_id == run_id, RemoteStep.state != RemoteStepState.ENDED)
    return first(tx, query)


def cannot_stop(remote_step: RemoteStep) -> str:
    where = feed.connector if (feed := feed_of(remote_step)) else "another service"
    return (
        f"The step {remote_step.step} is running on {where}, and I cannot stop it: do that there. "
        "I wait for its end before I start anything else, unless you say `stop` once more."
    )


def feed_of(remote_step: RemoteStep) -> Feed | None:
    remote = StepSpec.model_validate(remote_step.still_to_run[0]).remote
    return remote.feed if remote else None


def steps_of(remote_step: RemoteStep) -> list[StepSpec]:
    return [StepSpec.model_validate(step) for step in remote_step.still_to_run]
