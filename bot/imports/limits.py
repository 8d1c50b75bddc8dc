"""How much a spreadsheet may hold, and what its sender is told past that."""

MEGABYTE = 1_000_000
LARGEST_FILE = 20 * MEGABYTE
LARGEST_UNZIPPED = 100 * MEGABYTE
MOST_ROWS = 200_000
MOST_CELLS = 4_000_000
# A file's figures wait in one row of the store, which each of its parts rewrites.
MOST_LABELLED = 20_000
# A little more than Excel's own sheet holds, and exactly what its row does.
MOST_LINES = 1_100_000
MOST_IN_A_ROW = 16_384
MOST_TEXTS = 1_000_000
# Of the process that reads a long file: bytes, and seconds.
MOST_MEMORY = 1_000 * MEGABYTE
MOST_SECONDS = 300

_SMALLER = "export a shorter period or fewer columns, and import the parts one by one"
_AS_CSV = "copy the dates and numbers into a new file, or save it as CSV"
TOO_LARGE = f"The file is over {LARGEST_FILE // MEGABYTE} MB; {_SMALLER}."
TOO_LARGE_UNZIPPED = f"The file unzips to over {LARGEST_UNZIPPED // MEGABYTE} MB; {_SMALLER}."
TOO_MANY_ROWS = f"The file has over {MOST_ROWS:,} rows; {_SMALLER}."
TOO_MANY_CELLS = f"The file has over {MOST_CELLS:,} cells; {_SMALLER}."
TOO_LONG = f"The file has over {MOST_LINES:,} rows, counting empty ones; delete those."
TOO_WIDE = f"The file has a row of over {MOST_IN_A_ROW:,} cells; give it one row for each date."
TOO_MANY_TEXTS = f"The workbook has over {MOST_TEXTS:,} different texts; {_SMALLER}."
TOO_INTRICATE = f"The workbook has too much formatting, or a text that is too long; {_AS_CSV}."
TOO_COSTLY = (
    f"The file takes over {MOST_MEMORY // MEGABYTE:,} MB or {MOST_SECONDS // 60} minutes to read; {_SMALLER}."
)
