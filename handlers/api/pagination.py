"""Lists that come a page at a time, newest first."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy.orm import Mapped
from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.spec.bodies import Body
from handlers.api.calls import Call
from pulse.errors import Refusal
from storage.tables import Reading, Run, Workflow

Listed = TypeVar("Listed", Reading, Run)


class PageQuery(Body):
    limit: int = Field(default=100, ge=1, le=1_000)
    cursor: int | None = Field(default=None, ge=0, lt=2**63, description="as `next` gives it")


class Page(BaseModel):
    total: int
    next: str | None = Field(description="the path of the next page")


def page_of(
    tx: Session,
    workflow: Workflow,
    call: Call,
    table: type[Listed],
    query: SelectOfScalar[Listed],
    time: Mapped[Any],
    total: int,
) -> tuple[Sequence[Listed], Page]:
    limit = call.query.limit
    if call.query.cursor is not None:
        # Not through `query`: the row may have left the list since its page was read.
        last = tx.scalar(select(time).where(table.id == call.query.cursor, table.workflow_id == workflow.id))
        if last is None:
            raise Refusal("cursor is not one of this list; follow the `next` of the page before.")
        query = query.where(time <= last, (time < last) | (col(table.id) < call.query.cursor))
    rows = tx.exec(query.order_by(time.desc(), col(table.id).desc()).limit(limit + 1)).all()
    onward = str(call.request.rel_url.update_query(cursor=rows[limit - 1].id)) if len(rows) > limit else None
    return rows[:limit], Page(total=total, next=onward)
