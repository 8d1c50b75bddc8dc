"""Leases keep a job's key to one replica, on PostgreSQL's clock. Writes are serial, so each is atomic."""

from collections.abc import Collection, Sequence
from contextvars import ContextVar
from datetime import timedelta

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, func, select, update
from sqlmodel.sql.expression import SelectOfScalar
from sqlmodel.sql.sqltypes import UTCDateTime

from storage.queries import first
from storage.tables.replicas import Lease

LENGTH = timedelta(seconds=30)
# The job under which each server holds a lease for as long as it runs.
SERVING = "serving"
NOW = func.statement_timestamp(type_=UTCDateTime())

# The lease under which the present task works. Each of its writes checks it.
held: ContextVar[Lease | None] = ContextVar("held", default=None)


class LeaseLost(BaseException):
    """The work is another replica's now, and must stop. Like a cancellation, it passes `except Exception`."""


def keys_taken(job: str) -> SelectOfScalar[str]:
    return select(Lease.key).where(Lease.job == job)


def claim(tx: Session, job: str, key: str, replica: str, fence: str) -> Lease | None:
    """Takes the key, unless it has a lease. One that has run out counts, until it is tidied away."""
    if tx.get(Lease, (job, key)):
        return None
    until = tx.exec(select(NOW + LENGTH)).one()
    tx.add(lease := Lease(job=job, key=key, replica=replica, fence=fence, until=until))
    return lease


def is_held(tx: Session, lease: Lease) -> bool:
    return first(tx, select(Lease).where(_live(), Lease.fence == lease.fence)) is not None


def renew(tx: Session, fences: Collection[str]) -> set[str]:
    """Extends these leases. Gives the fences of those that had not run out."""
    renewed = update(Lease).where(_live(), col(Lease.fence).in_(fences)).values(until=NOW + LENGTH)
    return set(tx.connection().scalars(renewed.returning(col(Lease.fence))))


def give_back(tx: Session, fence: str) -> None:
    tx.exec(delete(Lease).where(col(Lease.fence) == fence))


def deserted(tx: Session, replica: str, in_use: Collection[str]) -> Sequence[Lease]:
    """The leases that ran out, and those that this replica could not give back after its work."""
    forgotten = (col(Lease.replica) == replica) & col(Lease.fence).not_in(in_use)
    return tx.exec(select(Lease).where(~_live() | forgotten)).all()


def servers(tx: Session) -> int:
    return len(tx.exec(keys_taken(SERVING).where(_live())).all())


def _live() -> ColumnElement[bool]:
    return col(Lease.until) > NOW
