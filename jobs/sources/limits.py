"""How much a source may send, and what its owner is told past that. A CSV has the importer's limits."""

from datetime import timedelta

from bot.imports.limits import MEGABYTE, MOST_LABELLED
from bot.lib.durations import format_duration
from pulse.errors import Refusal

# They are stored in one write, which all others wait for.
MOST_ROWS = MOST_LABELLED
# Parsing JSON holds the interpreter's lock throughout, even in a thread.
LARGEST_REPLY = 5 * MEGABYTE
MOST_REDIRECTS = 5

TOO_MANY_ROWS = f"The source gave over {MOST_ROWS:,} rows; add them up by day, or ask for a shorter period."


class TooSlow(Refusal):
    pass


def too_large(largest: int) -> str:
    return f"The source sent over {largest // MEGABYTE} MB; ask for a shorter period, or fewer columns."


def too_slow(limit: timedelta) -> str:
    return (
        f"The source did not finish answering within {format_duration(limit)}; "
        "check that it is up, or have the operator raise PULSE_SOURCE_TIMEOUT."
    )
