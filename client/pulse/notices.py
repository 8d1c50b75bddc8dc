"""What Pulse itself says. It goes to stderr, because stdout belongs to the workflow."""

import sys
from contextlib import suppress
from functools import cache


@cache  # A run sends several reports, and one fault would be told for each.
def tell(sentence: str) -> None:
    with suppress(OSError):
        if sys.stderr:
            sys.stderr.write(f"pulse: {sentence}\n")
