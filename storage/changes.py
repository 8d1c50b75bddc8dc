"""The session of every write. It notes which rows change, so that what must follow can follow by itself."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine, event
from sqlalchemy.orm import PassiveFlag
from sqlalchemy.orm.attributes import instance_state
from sqlmodel import Session


class Change(NamedTuple):
    row: Any
    # The column that has a new value, or None if the whole row was added or deleted.
    column: str | None


Follow = Callable[[Session, Sequence[Change]], None]


class TrackedSession(Session):
    """Hands its changes to `follow` each time that it stores some: before a query, a savepoint or the commit.

    So no query sees a change without its consequences, and a rollback takes back both. It does not see
    what a bulk statement changes.
    """

    def __init__(self, bind: Engine | Connection, follow: Follow) -> None:
        super().__init__(bind, join_transaction_mode="create_savepoint", expire_on_commit=False)
        self.follow = follow
        self.changes: list[Change] = []

    def flush(self, objects: Sequence[Any] | None = None) -> None:
        super().flush(objects)
        while changes := self.changes:
            self.changes = []
            self.follow(self, changes)
            super().flush()


@event.listens_for(TrackedSession, "after_flush")
def _note_changes(tx: TrackedSession, _context: object) -> None:
    """New rows have their ids by now, and the others still know their former values."""
    tx.changes += [Change(row, None) for row in (*tx.new, *tx.deleted)]
    for row in tx.dirty:
        state = instance_state(row)
        tx.changes += [
            Change(row, column)
            for column in state.committed_state
            if state.get_history(column, PassiveFlag.PASSIVE_NO_INITIALIZE).has_changes()
        ]
