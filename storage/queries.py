"""Small things that many queries need."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import Executable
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


def rows(tx: Session, statement: Executable, **values: object) -> Sequence[Any]:
    """Runs a statement that is built once, around `bindparam`s, at a quarter of the cost of a new one."""
    tx.flush()
    return tx.connection().execute(statement, values).all()


def for_each(tx: Session, statement: Executable, values: Sequence[Mapping[str, object]]) -> None:
    """Writes many rows, without the cost of an object for each."""
    if values:
        tx.flush()
        tx.connection().execute(statement, values)


def count(tx: Session, query: SelectOfScalar[T]) -> int:
    return tx.exec(select(func.count()).select_from(query.order_by(None).subquery())).one()
