"""Brings the stored readings of a day into line with the model, after one arrives or changes its state."""

from collections.abc import Collection, Sequence

from sqlmodel import Session

from bot.metrics.readings import entries
from bot.metrics.readings.model import REPLACEABLE, Place, ReadingRow, successors
from bot.spec import Kind
from bot.workflows.queries import spec_of
from storage.tables import ReadingState, Workflow


def kind_of(workflow: Workflow, metric: str) -> Kind:
    """A metric's kind. One that has been removed keeps its readings, and counts as a level."""
    known = spec_of(workflow).metrics.get(metric)
    return known.kind if known else Kind.LEVEL


def after_arrival(
    tx: Session, workflow: Workflow, places: Collection[Place]
) -> dict[Place, list[ReadingRow]]:
    """Replaces what new readings correct. Gives these days' earlier and new readings, as they now are."""
    days = entries.on_days(tx, workflow, places, REPLACEABLE)
    _settle(tx, workflow, days)
    return days


def restate(tx: Session, workflow: Workflow, readings: Sequence[ReadingRow], state: ReadingState) -> None:
    """Changes the state of stored readings. What they replace, or no longer replace, follows."""
    for each in readings:
        each.state, each.former_state, each.replaced_by = state, None, None
    entries.save(tx, workflow, readings)
    places = {each.place for each in readings}
    _settle(tx, workflow, entries.on_days(tx, workflow, places, (*REPLACEABLE, ReadingState.REPLACED)))


def _settle(tx: Session, workflow: Workflow, days: dict[Place, list[ReadingRow]]) -> None:
    changed = []
    for (metric, _), day in days.items():
        replaced = successors(day, kind_of(workflow, metric))
        for each in day:
            later = replaced[each].id if each in replaced else None
            if later != each.replaced_by:
                own = each.own_state
                each.state, each.former_state = (ReadingState.REPLACED, own) if later else (own, None)
                each.replaced_by = later
                changed.append(each)
    entries.save(tx, workflow, changed)
