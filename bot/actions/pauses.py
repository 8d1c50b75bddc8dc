"""Pauses and resumes a goal. A pause silences it until its owner, or the time that they set, ends that."""

from datetime import timedelta

from sqlmodel import Session

from bot.decisions.cards import send_held_cards
from bot.lib import clock, phrases
from bot.policy import holds
from bot.runs import launches
from bot.workflows import log
from pulse.errors import Conflict
from storage.tables import Workflow
from storage.tables.alarms import Pause


def pause(tx: Session, workflow: Workflow, length: timedelta | None, person: str) -> None:
    if workflow.paused_at and not length and not workflow.paused_until:
        raise Conflict(f"{workflow.name} is already paused; `resume` ends that.")
    workflow.paused_at = workflow.paused_at or clock.now()
    workflow.paused_until = clock.now() + length if length else None
    launches.stop(tx, workflow, "the goal was paused")
    for_how_long = f" for {phrases.exact_span(length)}" if length else ""
    log.record(tx, workflow, f"Paused the goal{for_how_long}", person=person)


def resume(tx: Session, workflow: Workflow, person: str | None) -> None:
    """Ends the pause. The owner's word lifts a hold too; a pause that runs out does not."""
    if not (workflow.paused_at or workflow.held_at):
        raise Conflict(f"{workflow.name} is not paused or on hold, so nothing was changed.")
    if workflow.held_at and person:
        holds.lift(tx, workflow, person)
    if not workflow.paused_at:
        return
    tx.add(Pause(workflow_id=workflow.id, began_at=workflow.paused_at, ended_at=clock.now()))
    workflow.paused_at = workflow.paused_until = None
    log.record(tx, workflow, "Resumed the goal" if person else "The pause ran out", person=person)
    if person is None:
        log.tell_daily(tx, workflow, "The pause is over, so I am watching again.")
    send_held_cards(tx, workflow)
