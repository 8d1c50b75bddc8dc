"""Measures each part of a workbook before openpyxl reads it: a few kilobytes can hold millions of cells."""

import io
from collections import Counter
from contextlib import suppress
from typing import IO, Any
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile, ZipInfo

from bot.imports import limits
from pulse.errors import Refusal

CHUNK = 2**16
# openpyxl lets go of each row and each shared text once it is read, and holds all else until the part's end.
MOST_ELEMENTS_HELD = 500_000
MOST_BYTES_HELD = 30 * limits.MEGABYTE
ROW, TEXT, CELL = "row", "si", "c"
MOST = {
    ROW: (limits.MOST_LINES, limits.TOO_LONG),
    TEXT: (limits.MOST_TEXTS, limits.TOO_MANY_TEXTS),
    CELL: (limits.MOST_CELLS, limits.TOO_MANY_CELLS),
}


def size_unzipped(content: bytes) -> int:
    """The bytes that a file unzips to; 0 for what is no zip archive."""
    with suppress(BadZipFile, ValueError, NotImplementedError), ZipFile(io.BytesIO(content)) as archive:
        return sum(part.file_size for part in archive.infolist())
    return 0


class Archive(ZipFile):
    """Refuses to open a part that is past a limit. One that nobody opens costs nothing."""

    def __init__(self, content: bytes) -> None:
        super().__init__(io.BytesIO(content))
        if size_unzipped(content) > limits.LARGEST_UNZIPPED:
            raise Refusal(limits.TOO_LARGE_UNZIPPED)
        self._measured: set[str | ZipInfo] = set()
        self._counts = Counter[str]()

    def open(self, name: str | ZipInfo, *args: Any, **options: Any) -> IO[bytes]:
        if name not in self._measured:
            self._measured.add(name)
            # What is no XML, such as a picture, is for its reader to judge.
            with super().open(name) as part, suppress(expat.ExpatError):
                _Measure(self._counts).take(part)
        return super().open(name, *args, **options)


class _Measure:
    """Checks one part against the limits, adding its rows, texts and cells to the workbook's `counts`."""

    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        # Since the last row or text began.
        self._cells = self._elements = self._bytes = 0

    def take(self, part: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.StartDoctypeDeclHandler = self._count, self._refuse_entities
        while chunk := part.read(CHUNK):
            self._bytes += len(chunk)
            parser.Parse(chunk)
            if self._elements > MOST_ELEMENTS_HELD or self._bytes > MOST_BYTES_HELD:
                raise Refusal(limits.TOO_INTRICATE)
            for kind, (most, refusal) in MOST.items():
                if self._counts[kind] > most:
                    raise Refusal(refusal)

    def _count(self, name: str, _attributes: object) -> None:
        kind = name.rpartition(":")[2]
        self._elements += 1
        if kind == CELL:
            self._counts[kind] += 1
            self._cells += 1
            if self._cells > limits.MOST_IN_A_ROW:
                raise Refusal(limits.TOO_WIDE)
        elif kind in MOST:
            self._counts[kind] += 1
            self._cells = self._elements = self._bytes = 0

    def _refuse_entities(self, *_declared: object) -> None:
        """No spreadsheet program declares any, and each can stand for a great deal of text."""
        raise Refusal(limits.TOO_INTRICATE)
