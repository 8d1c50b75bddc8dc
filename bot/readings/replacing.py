"""A later word on the same day or moment takes the place of the earlier, until it is retracted."""

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot import clock
from bot.readings.history import of_metric
from bot.readings.sums import Place
from bot.spec import Kind
from storage.tables import Reading, ReadingState, Workflow

_EARLIER = select(Reading).where(
    col(Reading.workflow_id) == bindparam("workflow"),
    col(Reading.metric) == bindparam("metric"),
    col(Reading.state) == ReadingState.COUNTED,
    col(Reading.at).between(bindparam("first"), bindparam("last")),
)


def replace_others(tx: Session, workflow: Workflow, reading: Reading, kind: Kind) -> set[Place]:
    """Gives the days whose sums must be revised."""
    whole_day = kind is Kind.COUNT and reading.whole_day
    if not (whole_day or reading.key is None):
        return set()
    first, last = (
        (reading.at - clock.DAY, reading.at + 2 * clock.DAY) if whole_day else (reading.at, reading.at)
    )
    near = {"workflow": workflow.id, "metric": reading.metric, "first": first, "last": last}
    replaced = [
        each
        for each in tx.exec(_EARLIER, params=near)
        if each.id < reading.id and (each.day == reading.day or not whole_day)
    ]
    for each in replaced:
        each.state, each.replaced_by = ReadingState.REPLACED, reading.id
    return {(each.metric, each.day) for each in replaced if each.id <= workflow.summed_up_to}


def restore_others(tx: Session, workflow: Workflow, reading: Reading) -> set[Place]:
    replaced = of_metric(workflow, reading.metric, ReadingState.REPLACED)
    restored = tx.exec(select(Reading).where(replaced, col(Reading.replaced_by) == reading.id)).all()
    for each in restored:
        each.state, each.replaced_by = ReadingState.COUNTED, None
    return {(each.metric, each.day) for each in restored}
