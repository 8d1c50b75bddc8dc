"""What a job declares about its queue. The jobs themselves are listed in `jobs/table.py`."""

from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, bindparam
from sqlmodel import select
from sqlmodel.sql.expression import SelectOfScalar

from bot.admin.post_restore import RestorePolicy
from bot.lib.retry import RetryPolicy

if TYPE_CHECKING:
    from jobs.services import Services

# Makes the function that works on one key. That must move the key's deadline on, or raise.
Worker = Callable[["Services"], Callable[[Any], Awaitable[object]]]
# Makes the test of whether this replica is fit to take a key, or gives None if it is fit for any.
Fitness = Callable[["Services"], Callable[..., bool] | None]


@dataclass(frozen=True)
class Job:
    """A queue of rows with a deadline, and the work that is done on each when it falls due.

    A key is worked on by one task at a time, and among replicas under a lease. Work whose lease is lost is
    cancelled, and none of its later writes is stored. Its key is still due, so another replica goes on.
    """

    # Its name in health and metrics, and the signal that wakes it before the next tick.
    topic: str
    # An indexed column, which is null while there is nothing to do.
    deadline: Any
    worker: Worker
    # What a restore does with the items that were unfinished in the backup.
    after_restore: RestorePolicy
    _: KW_ONLY
    # Rows that share this column are one key. Without it, a row's key is its id.
    per: Any = None
    # Where two jobs share a table: which of its rows are this one's.
    only: tuple[ColumnElement[bool], ...] = ()
    # How many keys are worked on at a time.
    at_once: int = 16
    # Rows with more in this column go first, and those above 0 have places kept for them.
    priority: Any = None
    retry: RetryPolicy = RetryPolicy()  # noqa: RUF009
    # For health: when an item began to wait, if not at its deadline. Null for one that is not waiting.
    waiting_since: ColumnElement[datetime] | None = None
    # It can take minutes, and goes on from the store after a restart, so stopping does not wait long for it.
    slow: bool = False
    # It sends something and then records that, so like slow work it waits out a full disk in mid-course.
    sends: bool = False
    # The work gets a list of up to this many keys. It is one write, which checks that they are due and so
    # needs no lease.
    batch: int = 0
    # While it has a full batch to do, the other jobs' writes give way.
    urgent: bool = False
    suits: Fitness | None = None

    @property
    def key(self) -> Any:
        return self.deadline.class_.id if self.per is None else self.per

    @property
    def due_keys(self) -> SelectOfScalar[Any]:
        return select(self.key).where(self.deadline <= bindparam("now"), self.key.is_not(None), *self.only)
