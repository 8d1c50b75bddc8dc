"""Which replica may run a workflow: one that has its folder, and never beside a step on another machine."""

import os

from sqlmodel import Session, col, delete, select

from bot.execution import recovery
from bot.lib import clock
from bot.runs import launches
from bot.spec.source_steps import fetched_by
from bot.workflows.queries import spec_of
from storage import leases
from storage.tables import Launch, LaunchState, Workflow
from storage.tables.replicas import Machine, Placement

# A run waits this long for a machine that has its folder to come back, and then fails with the reason.
WAITED_FOR = 10 * clock.MINUTE


def folders_lacking(tx: Session) -> list[str]:
    folders = tx.exec(select(Workflow.folder).distinct())
    return [folder for folder in folders if folder and not _is_here(folder)]


def announce(tx: Session, machine: str, lacks: list[str]) -> None:
    now = tx.exec(select(leases.NOW)).one()
    tx.exec(delete(Machine).where(col(Machine.seen_at) < now - WAITED_FOR))
    tx.merge(Machine(name=machine, seen_at=now, lacks=lacks))


def suits(tx: Session, workflow_id: int, machine: str) -> bool:
    others = select(Machine).where(Machine.name != machine)
    if placed := tx.get(Placement, workflow_id):
        # Only that machine can tell whether a step is left, so it is asked for as long as it answers.
        alive = others.where(Machine.name == placed.machine, Machine.seen_at > leases.NOW - leases.LENGTH)
        if placed.machine == machine or tx.exec(alive).first():
            return placed.machine == machine
    return has_its_folder(tx, workflow_id, machine)


def has_its_folder(tx: Session, workflow_id: int, machine: str) -> bool:
    """Whether the folder is here or not needed. Also if no machine has it: the work may as well fail here."""
    workflow = tx.get_one(Workflow, workflow_id)
    spec = spec_of(workflow)
    uses_it = spec.builder or any(step.command or step.needs or step.produces for step in spec.steps.values())
    return not uses_it or _is_best_placed(tx, workflow, machine)


def suits_source(tx: Session, launch_id: int, machine: str) -> bool:
    """A database may be a file in the workflow's folder. Any machine can fetch an address."""
    launch = tx.get_one(Launch, launch_id)
    workflow = tx.get_one(Workflow, launch.workflow_id)
    metric = fetched_by(spec_of(workflow), launch.name)
    return not (metric and metric.source and metric.source.sql) or _is_best_placed(tx, workflow, machine)


def _is_best_placed(tx: Session, workflow: Workflow, machine: str) -> bool:
    if not workflow.folder or _is_here(workflow.folder):
        return True
    others = tx.exec(select(Machine).where(Machine.name != machine))
    return all(workflow.folder in other.lacks for other in others)


def is_placed(tx: Session, workflow_id: int) -> bool:
    return tx.get(Placement, workflow_id) is not None


def place(tx: Session, workflow_id: int, machine: str) -> bool:
    """Records that it runs here. False while a step on a silent machine may still be within its time."""
    placed = tx.get(Placement, workflow_id)
    if placed and placed.machine != machine and _may_have_a_process(tx, workflow_id):
        if recovery.wait_for_leftover(tx, workflow_id).escaped:
            recovery.all_clear(tx, workflow_id)
            tx.delete(placed)
        return False
    tx.merge(Placement(workflow_id=workflow_id, machine=machine))
    return True


def vacate(tx: Session, workflow_id: int, *, inherited: bool) -> None:
    """Records that it runs nowhere, unless a step `inherited` from a crash may still be there."""
    if not (inherited and _may_have_a_process(tx, workflow_id)):
        tx.exec(delete(Placement).where(col(Placement.workflow_id) == workflow_id))


def _may_have_a_process(tx: Session, workflow_id: int) -> bool:
    if not (workflow := tx.get(Workflow, workflow_id)):
        return False
    running = any(each.state is LaunchState.RUNNING for each in launches.unfinished(tx, workflow))
    return running or bool(launches.leftovers(tx, workflow))


def _is_here(folder: str) -> bool:
    # Unlike Path.is_dir, this is False for a folder that cannot be looked at.
    return os.path.isdir(folder)  # noqa: PTH112
