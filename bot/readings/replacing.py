"""A later word on the same day or moment takes the place of the earlier, until it is retracted."""

from sqlmodel import Session, col, update

from bot import clock
from bot.readings.history import of_metric
from bot.spec import Kind
from storage.tables import Reading, ReadingState, Workflow


def replace_others(tx: Session, workflow: Workflow, reading: Reading, kind: Kind) -> None:
    if kind is Kind.COUNT and reading.whole_day:
        near = col(Reading.at).between(reading.at - clock.DAY, reading.at + 2 * clock.DAY)
        same = [near, col(Reading.day) == reading.day]
    elif reading.key is None:
        same = [col(Reading.at) == reading.at]
    else:
        return
    earlier = of_metric(workflow, reading.metric, ReadingState.COUNTED), col(Reading.id) < reading.id
    tx.exec(
        update(Reading).where(*earlier, *same).values(state=ReadingState.REPLACED, replaced_by=reading.id)
    )


def restore_others(tx: Session, workflow: Workflow, reading: Reading) -> None:
    replaced = of_metric(workflow, reading.metric, ReadingState.REPLACED)
    by_this = update(Reading).where(replaced, col(Reading.replaced_by) == reading.id)
    tx.exec(by_this.values(state=ReadingState.COUNTED, replaced_by=None))
