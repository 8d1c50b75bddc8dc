"""Reads a ping's address and body, in the words of Healthchecks or of another monitor."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from urllib.parse import parse_qsl

from aiohttp import web
from pydantic_core import from_json

from bot.lib.validation import nearest, shown
from bot.runs import run_outcomes
from bot.runs.pings import Ping
from bot.runs.run_outcomes import BAD, MOST_FIELDS, Field, Outcome
from bot.runs.run_reports import as_name
from bot.spec.bodies import cleaned, error_head, log_tail
from handlers.api.ping_address import Address, is_outcome
from pulse.errors import Refusal
from pulse.labels import Labels, checked, parse_label
from pulse.metric_lines import cause_of, parse_reading, partition
from storage.tables import RunStatus

OPTIONS = ("rid", "route", "metric", "label", "at")
# Cronitor's and Sentry's names for `rid`, and their and others' for a line of log.
OTHER_IDS = ("series", "check_in_id")
MESSAGES = ("message", "msg", "m")
HEAD_READ = 1024**2
TAIL_READ = 128 * 1024
MOST_READ = 16 * 1024**2
# An order may be cancelled, and a trend down. One level down, these count only in a part that is about a run.
EVERYDAY_WORDS = ("cancelled", "canceled", "terminated", "down", "missed", "bad", "false")
_ABOUT_A_RUN = re.compile(r"(?i)build|run|job|task|execution|pipeline|workflow|deploy|check|monitor|data")
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
_FORM = re.compile(rb"[\w-]{1,64}=[^\n]*")
_PART = re.compile(rb'; name="([\w-]{1,64})"\r\n\r\n([^\r]{0,2000})\r\n')


def names_a_failure(request: web.Request, address: Address) -> bool:
    return any(each.status in BAD for each in _in_address(request, address))


async def read(request: web.Request, key: str, address: Address) -> Ping:
    query, warnings = request.query, list(_misspelt(request))
    head, tail = await _body(request, address, warnings)
    fields, said = _fields(head), list(_in_address(request, address))
    is_log = "log" in address.endings
    if is_log:
        said = [each for each in said if each.status in BAD]
    elif not said:
        # An address that gives the outcome outranks the body, which is then only a log.
        said = [Outcome(RunStatus.SUCCEEDED), *_in_body(fields)]
    outcome = run_outcomes.worst(said)
    warnings += [each.warning for each in said if each.warning]
    message = next((query[name] for name in MESSAGES if query.get(name)), "")
    body = log_tail(f"{tail.decode(errors='replace').rstrip()}\n{message}")
    return Ping(
        key=key,
        status=outcome.status if outcome else None,
        error=_error(outcome, fields, body) if outcome and outcome.status in BAD else None,
        rid=_rid(request, warnings),
        route=address.slug or as_name(query.get("route"), "route", warnings),
        values=_values(request, warnings),
        # The + of an offset arrives as a space.
        at=re.sub(r" (?=\d\d:\d\d$)", "+", cleaned(query["at"])) if "at" in query else None,
        body=body,
        warnings=warnings,
    )


def _of_ending(word: str, address: Address) -> Outcome:
    outcome = run_outcomes.of_word(word)
    if not outcome.warning or word != address.may_be_slug or is_outcome(word):
        return outcome
    mend = "if it names a job, add ?create=1 or give that route a schedule"
    cause = f"{shown(cleaned(word))} is no outcome or route that Pulse knows, so it counts as a failure"
    return Outcome(outcome.status, f"{outcome.error}; {mend}", f"{cause}; {mend}.")


def _in_address(request: web.Request, address: Address) -> Iterator[Outcome]:
    yield from (_of_ending(part, address) for part in address.endings if part != "log")
    yield from run_outcomes.of_fields(request.query.items())
    # A failure under a name that Pulse does not know, such as `?stat=down`, is still one.
    for name, value in islice(request.query.items(), MOST_FIELDS):
        if name not in (*OPTIONS, *MESSAGES) and run_outcomes.is_a_failure_word(value):
            yield run_outcomes.of_word(value)


def _in_body(fields: list[Field]) -> Iterator[Outcome]:
    yield from (each for each in run_outcomes.of_output(fields) if each.status in BAD)
    # A job may send the state of something else, so "running" is not taken for its own start.
    if any(field in fields for field in (("status", "in_progress"), ("status", "started"))):
        yield Outcome(RunStatus.STARTED)


async def _body(request: web.Request, address: Address, warnings: list[str]) -> tuple[bytes, bytes]:
    """The body's start, which may hold fields, and its end, which says most about how a job went."""
    head, tail, size = bytearray(), b"", 0
    try:
        while size < MOST_READ and (chunk := await request.content.readany()):
            head += chunk[: HEAD_READ - len(head)]
            tail, size = (tail + chunk)[-TAIL_READ:], size + len(chunk)
    except (web.RequestPayloadError, ConnectionError):
        if not names_a_failure(request, address):
            raise
        warnings.append("The body broke off, or is not encoded as its headers say, so it was left out.")
        return b"", b""
    return bytes(head).removeprefix(b"\xef\xbb\xbf").strip(), tail


def _fields(body: bytes) -> list[Field]:
    """The fields of JSON or a form. The content type cannot tell which: `curl -d` calls anything a form."""
    if body.startswith((b"{", b"[")):
        with suppress(ValueError):
            sent = from_json(body.decode(errors="replace"), allow_partial=True)
            return _json_fields(sent[0] if isinstance(sent, list) and len(sent) == 1 else sent)
    elif body.startswith(b"--"):
        parts = islice(_PART.finditer(body), MOST_FIELDS)
        return [(part[1].decode(), part[2].decode(errors="replace")) for part in parts]
    elif _FORM.fullmatch(body):
        # A value that is cut could hold half a secret, and no outcome is that long.
        pairs = [pair for pair in body.split(b"&", MOST_FIELDS) if len(pair) <= 2_000]
        return list(parse_qsl(b"&".join(pairs).decode(errors="replace")))
    elif body.isalpha():
        return [("state", body.decode())]
    return []


def _json_fields(sent: object) -> list[Field]:
    """The fields that tell an outcome, also one level down, as in {"build": {"status": "FAILURE"}}."""
    outer = list(islice(sent.items(), MOST_FIELDS)) if isinstance(sent, Mapping) else []
    inner = (
        (name, value)
        for wrapper, wrapped in outer
        if isinstance(wrapped, Mapping)
        for name, value in islice(wrapped.items(), MOST_FIELDS)
        if not (isinstance(value, str) and value.lower() in EVERYDAY_WORDS) or _ABOUT_A_RUN.search(wrapper)
    )
    fields = [*outer, *islice(inner, 10 * MOST_FIELDS)]
    return [(name, value) for name, value in fields if name in MESSAGES or run_outcomes.is_outcome_key(name)]


def _error(outcome: Outcome, fields: list[Field], body: str) -> str | None:
    told = (value for name, value in fields if name in (*MESSAGES, "error") and isinstance(value, str))
    cause = error_head(next(told, "")) or (body.splitlines()[-1] if body else "")
    return error_head(": ".join(filter(None, (outcome.error, cause)))) or None


def _misspelt(request: web.Request) -> Iterator[str]:
    for name in islice(request.query, 20):
        known = name in (*OPTIONS, *OTHER_IDS, *MESSAGES) or run_outcomes.is_outcome_key(name)
        if not known and (meant := nearest(name, OPTIONS, cutoff=0.75) or ("at" if name == "date" else None)):
            yield f"{shown(name)} is not an option, so it was left out; did you mean {meant}?"


def _rid(request: web.Request, warnings: list[str]) -> str | None:
    """The run's id, if it is a UUID. A fixed word would make every later run a repeat of the first."""
    rid = request.query.get("rid", "")
    if rid and not _UUID.fullmatch(rid.lower()):
        mend = "give each run a new UUID, or 32 random hex digits"
        warnings.append(f"The rid {shown(cleaned(rid))} was left out, so a retry counts again; {mend}.")
    ids = (request.query.get(name, "").lower() for name in ("rid", *OTHER_IDS))
    return next(filter(_UUID.fullmatch, ids), None)


def _values(request: web.Request, warnings: list[str]) -> list[tuple[str, float, Labels]]:
    values, shared = [], request.query.getall("label", ())
    for pair in request.query.getall("metric", ()):
        name, colon, value = partition(pair, ":")
        # The + of 1e+06 arrives as a space.
        value = re.sub(r"(?<=\d[eE]) (?=\d)", "+", value)
        try:
            if not colon:
                raise Refusal(f"{shown(name)} has no value; write metric=subscribers:6490.")
            metric, amount, own = parse_reading(f"{name}={value}")
            labels = checked([*own.items(), *(parse_label(each, ":=") for each in shared)])
            values.append((metric, amount, labels))
        except Refusal as refusal:
            warnings.append(f"A reading was left out: {cause_of(refusal, ' '.join([pair, *shared]))}")
    return values
