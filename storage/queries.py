"""Small things that many queries need."""

from typing import TypeVar

from sqlmodel import Session, SQLModel, func, select
from sqlmodel.sql.expression import SelectOfScalar

T = TypeVar("T")
Stored = TypeVar("Stored", bound=SQLModel)


def insert(tx: Session, row: Stored) -> Stored:
    """Adds a row and gives it its id."""
    tx.add(row)
    tx.flush()
    return row


def first(tx: Session, query: SelectOfScalar[T]) -> T | None:
    return tx.exec(query.limit(1)).first()


def count(tx: Session, query: SelectOfScalar[T]) -> int:
    return tx.exec(select(func.count()).select_from(query.order_by(None).subquery())).one()
