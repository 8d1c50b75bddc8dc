"""Finds the goals that hold only a part of a long file just now, and so are not to be judged or read."""

from sqlalchemy import bindparam, select
from sqlmodel import Session, col

from bot.lib import clock
from bot.workflows import uptime
from storage.queries import rows
from storage.tables import Import, ImportState

UNDER_WAY = (ImportState.STORING, ImportState.UNDOING)
# An import that has made no progress for this long must not keep its goal's alarms waiting.
WAITED_FOR = clock.MINUTE

_UNDER_WAY = select(col(Import.workflow_id), col(Import.due_at)).where(
    # One that is due later is stranded by a clock that was set back.
    col(Import.due_at) <= bindparam("due_by"),
    col(Import.state).in_(UNDER_WAY),
)


def workflow_ids(tx: Session) -> set[int]:
    found = rows(tx, _UNDER_WAY, due_by=clock.now() + WAITED_FOR)
    return {id for id, due_at in found if uptime.extended(tx, due_at, due_at + WAITED_FOR) > clock.now()}
