"""What one value from a database or an API is. A program wrote it, so no local spelling is guessed at."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal

from bot.imports.dates import MILLISECONDS, SECONDS, is_date
from bot.lib import phrases
from bot.lib.numbers import LARGEST
from bot.lib.validation import shown
from bot.spec.bodies import cleaned, without_controls
from bot.spec.times import YEARS
from pulse.errors import Refusal
from pulse.labels import LONGEST_VALUE

_NUMBER = re.compile(r"(?ai)\s*[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d{1,3})?|nan|inf(inity)?)\s*")
_ISO_DAY = re.compile(r"(?a)\d{4}-\d\d-\d\d")
_PERIOD = re.compile(r"(?a)(19|20)\d\d[-/][WQ]?\d\d?")
_LONGEST_DATE = 60


def quoted(cell: object) -> str:
    """A value for a sentence. It is masked before it is cut, so that no half of a secret is left."""
    return shown(cleaned(cell[:10_000]) if isinstance(cell, str) else cell)


def is_number(cell: object) -> bool:
    if isinstance(cell, str):
        return len(cell) < 100 and _NUMBER.fullmatch(cell) is not None
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)


def is_missing(cell: object) -> bool:
    return cell is None or cell == "" or (is_number(cell) and str(cell).strip().lower() == "nan")


def is_nested(cell: object) -> bool:
    return isinstance(cell, dict | list | bytes | memoryview)


def looks_dated(cell: object) -> bool:
    """Whether it is a date or a period in any spelling, and so must not pass for a label."""
    if not isinstance(cell, str):
        return isinstance(cell, date)
    if len(cell) > _LONGEST_DATE or is_number(cell):
        return False
    return bool(_ISO_DAY.match(cell) or _PERIOD.fullmatch(cell)) or is_date(cell)


def number(cell: object) -> float:
    if not is_number(cell):
        raise Refusal(f"The source gave {quoted(cell)}, which is not a number; have it give plain digits.")
    if not abs(value := float(str(cell))) <= LARGEST:
        raise Refusal(f"The source gave {quoted(cell)}, which is too large; keep it within 1e15.")
    return value


def moment(cell: object) -> datetime | None:
    """Reads a date, ISO 8601, 20270331, or Unix time in seconds or milliseconds."""
    found = None
    with suppress(ValueError):
        if isinstance(cell, date):
            found = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        elif not is_number(cell):
            text = str(cell).upper().replace(" UTC", "Z")
            found = datetime.fromisoformat(text) if _ISO_DAY.match(text) else None
        elif len(str(cell)) == len("20270331"):
            found = datetime.fromisoformat(str(cell))
        else:
            for (least, most), in_a_second in ((SECONDS, 1), (MILLISECONDS, 1_000)):
                if least <= float(str(cell)) <= most:
                    found = datetime.fromtimestamp(float(str(cell)) / in_a_second, UTC)
    return found if found and found.year in YEARS else None


def label(cell: object) -> str:
    text = "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)
    # The store masks a label, but could not once its secret was cut in half.
    text = cleaned(text[:10_000]) if len(text) > LONGEST_VALUE else without_controls(text)
    return phrases.one_line(text, LONGEST_VALUE)
