"""Takes secrets out of text before it is stored or shown."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from pulse.secret_shapes import SECRET_NAME, certain_shapes, likely_shapes

MASK = "[masked]"

_WORD = r"(?:[A-Za-z][a-z]{0,14}|[A-Z]{2,12}|[a-z]?\d{1,4})"
# Something short; a few words; a path, a host or a mailbox; or an address whose path and query are words.
_PLAIN_VALUE = (
    rf".{{0,7}}|(?=.{{0,20}}$|.*[/@.])[~./]{{0,3}}{_WORD}(?:[-_ /@.]{_WORD})*/?"
    rf"|\w+://[\w.-]+(?::\d+)?(?=[/?]|$)(?:[-_/.?=&]{_WORD})*/?"
)

# Each gives secrets to mask in all text. A server puts its own here for as long as it runs.
sources: list[Callable[[], Iterable[str]]] = []


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Replaces each known value, and whatever has the shape of a credential."""
    return _masked(text, chain(_known_spans(text, known), _spans(text, likely_shapes(text))))


def mask_known(text: str, known: Iterable[str] = ()) -> str:
    """Replaces only known values and unmistakable keys, so that a link with a token stays whole."""
    return _masked(text, _known_spans(text, known))


def looks_secret(name: str, value: str) -> bool:
    """Whether a variable holds a secret, and not a plain setting that any text may mention."""
    return named_as_secret(name) or not re.fullmatch(_PLAIN_VALUE, value.strip()) or mask(value) != value


def named_as_secret(name: str) -> bool:
    return bool(re.search(f"{SECRET_NAME}$|_PW$|PASSWORD|WEBHOOK", f"_{name}"))


def _known_spans(text: str, known: Iterable[str]) -> Iterator[tuple[int, int]]:
    for value in chain(known, *(source() for source in sources)):
        if value in text and value.strip():
            yield from (match.span() for match in re.finditer(re.escape(value), text))
    yield from _spans(text, certain_shapes(text))


def _spans(text: str, shapes: Iterable[str]) -> Iterator[tuple[int, int]]:
    for shape in shapes:
        yield from (match.span(match.lastindex or 0) for match in re.finditer(shape, text, re.ASCII))


def _masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces: list[str] = []
    done = 0
    # All are found before any is replaced, so that masking one cannot expose half of another.
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += text[done:start], MASK
        done = max(done, end)
    return "".join(pieces) + text[done:]
