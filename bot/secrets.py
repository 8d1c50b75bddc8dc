"""Takes secrets out of text before it is stored or shown. Workflows import this: standard library only."""

import re
from collections.abc import Iterable, Iterator

MASK = "[masked]"

_SECRET_NAME = r"(?i:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)"

# Where a shape has a group, only the group is secret. To stay linear, a shape that can still fail
# after an unbounded repeat must be unable to start again inside that repeat.
_SHAPES = (
    r"pulse_[\w-]{43,}",
    r"(?:/ping|hc-ping\.com)/([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})",
    r"/email/(?:answer|stop)/([\w.]{40,})",
    r"x(?:oxe\.xox[a-z]|ox[a-z]|app|wfp)-[\w%-]{8,}",
    r"hooks\.slack(?:-gov)?\.com/[a-z]{1,12}/([\w/-]{16,})",
    r"whsec_[\w+/=]{24,}",
    r"/webhook-waiting/([^\s\"']+)",
    r"sk-ant-[\w-]{8,}",
    r"\bsk-[\w-]{32,}",
    r"[sr]k_(?:live|test)_\w{16,}",
    r"gh[pousr]_\w{30,}|github_pat_\w{22,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"AIza[\w-]{35}",
    r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(.+?)(?:-----END|\Z)",
    r"(?i)authorization[\"']?[:=] {0,4}[\"']?(?:bearer|basic|token) {1,4}([^\s\"']+)",
    r"(?i)bearer {1,4}([\w.~+/=-]{16,})",
    r"://[^\s:/\"]*+:([^\s/\"]+)@",
    rf"{_SECRET_NAME}=([^\s&\"']+)",
    rf"{_SECRET_NAME}[\"']? ?[:=] ?\"([^\"\n]+)",
    rf"{_SECRET_NAME}[\"']? ?[:=] ?'([^'\n]+)",
    # A digit tells a value from prose such as "bad token: authentication failed".
    rf"{_SECRET_NAME} ?[:=] (?=\S{{0,40}}\d)([^\s\"']{{8,}})",
)


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Replaces each known value, and whatever has the shape of a credential."""
    pieces: list[str] = []
    done = 0
    # All are found before any is replaced, so that masking one cannot expose half of another.
    for start, end in sorted(_spans(text, known)):
        if start > done or not pieces:
            pieces += text[done:start], MASK
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _spans(text: str, known: Iterable[str]) -> Iterator[tuple[int, int]]:
    for pattern in (*_SHAPES, *(re.escape(value) for value in known if value.strip() and value in text)):
        for match in re.finditer(pattern, text, re.ASCII):
            yield match.span(match.lastindex or 0)
