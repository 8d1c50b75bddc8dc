"""Writes a spreadsheet in which nobody's words can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

# Excel needs the byte-order mark to read UTF-8.
ENCODING = "utf-8-sig"

# Where semicolons part cells, Excel splits a comma's file at those, quotes or not.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[-=+@－＝＋＠])")
# A spreadsheet would turn 007 into 7, and 3/4 into a date.
_FIGURES = re.compile(r"[\W\d]*\d[\W\deE]*")


def as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, str]], *, figures: Sequence[str]) -> bytes:
    """The columns in `figures` hold Pulse's own dates and numbers. All others stay text."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(name.capitalize() for name in columns)
    writer.writerows(
        [row[name] if name in figures else _as_text(row[name]) for name in columns] for row in rows
    )
    return text.getvalue().encode(ENCODING)


def _as_text(words: str) -> str:
    safe = _FORMULA.sub("'", words)
    return f"'{safe}" if _FIGURES.fullmatch(safe[:64]) and not safe.startswith("'") else safe
