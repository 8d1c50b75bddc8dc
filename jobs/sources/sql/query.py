"""What holds for a query on any database: it is one SELECT, its result is limited, and it can be stopped."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from bot.lib import phrases
from bot.spec.bodies import cleaned
from jobs.sources import limits
from pulse.errors import Refusal

Rows = list[Sequence[object]]
Result = tuple[list[str], Rows]

OWN_STORE = "The source’s database is Pulse’s own store, which no source may read; name another."
ONLY_READS = "A source only reads; make its sql one SELECT."

_COMMENT_OR_QUOTED = re.compile(r"""--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|`[^`]*`|(\$\w*\$).*?\1""", re.DOTALL)
_READS = re.compile(r"(?i)[\s(]*(select|with|values|table|from)\b")
_WRITES = re.compile(r"(?i)\b(insert|update|delete|merge|into|drop|alter|create|grant|exec|execute|commit)\b")


class Stop(threading.Event):
    """Tells a query's thread that nobody waits for it any more."""

    # Wakes the thread from a wait in which it cannot look at the event.
    wake: Callable[[], object] | None = None

    def set(self) -> None:
        super().set()
        if self.wake:
            with suppress(OSError):
                self.wake()


def require_one_select(sql: str, *, can_be_read_only: bool) -> str:
    """Gives the query without its last semicolon, which some drivers refuse."""
    bare = _COMMENT_OR_QUOTED.sub(" ", sql).strip().rstrip("; \n\t")
    if ";" in bare:
        raise Refusal("The source’s sql has several statements; make it one SELECT.")
    if not _READS.match(bare) or (not can_be_read_only and _WRITES.search(bare)):
        raise Refusal(ONLY_READS)
    return sql.rstrip("; \n\t")


def within_limits(result: Iterable[Sequence[object]], stop: Stop) -> Rows:
    rows: Rows = []
    size = 0
    for row in result:
        rows.append(tuple(row))
        size += sum(len(each) if isinstance(each, str | bytes) else len(str(each)) for each in row)
        if len(rows) > limits.MOST_ROWS:
            raise Refusal(limits.TOO_MANY_ROWS)
        if size > limits.LARGEST_REPLY:
            raise Refusal(limits.too_large(limits.LARGEST_REPLY))
        if stop.is_set():
            raise TimeoutError
    return rows


def failed(error: object) -> Refusal:
    return Refusal(f"The query failed: {phrases.one_line(cleaned(str(error)[:10_000]), 300).rstrip('.')}.")
