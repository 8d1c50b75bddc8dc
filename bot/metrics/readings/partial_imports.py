"""Finds the goals that hold only a part of a long file just now, and so are not to be judged or read."""

from datetime import UTC, datetime

from sqlalchemy import select
from sqlmodel import Session, col

from bot.lib import clock
from bot.workflows import uptime
from storage.queries import rows
from storage.tables import Import, ImportState

UNDER_WAY = (ImportState.STORING, ImportState.UNDOING)
# An import that has made no progress for this long must not keep its goal's alarms waiting.
WAITED_FOR = clock.MINUTE

_UNDER_WAY = select(col(Import.workflow_id), col(Import.due_at)).where(
    # A range is read from the index.
    col(Import.due_at) > datetime.fromtimestamp(0, UTC),
    col(Import.state).in_(UNDER_WAY),
)


def workflow_ids(tx: Session) -> set[int]:
    found = rows(tx, _UNDER_WAY)
    return {id for id, due_at in found if uptime.extended(tx, due_at, due_at + WAITED_FOR) > clock.now()}
