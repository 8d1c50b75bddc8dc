"""Reads how a run went, however another monitor or system spells it. The worst that is said stands."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from bot.lib.validation import shown
from bot.spec.bodies import cleaned
from storage.tables import RunStatus

BEST_FIRST = (RunStatus.SUCCEEDED, RunStatus.STARTED, RunStatus.INTERRUPTED, RunStatus.FAILED)
BAD = (RunStatus.INTERRUPTED, RunStatus.FAILED)
MOST_FIELDS = 200
LONGEST_WORD = 200

# Words and keys are matched in lower case, without _, - and spaces.
_PLAIN_FAILURES = "fail failed failure error down false"
_SPELLINGS = {
    RunStatus.SUCCEEDED: (
        "ok up success succeeded successful complete completed done finished pass passed healthy true"
    ),
    RunStatus.STARTED: "start started run running begin inprogress",
    RunStatus.INTERRUPTED: "interrupted cancelled canceled aborted terminated",
    RunStatus.FAILED: (
        f"{_PLAIN_FAILURES} failing errored err ko nok bad fatal critical crash crashed exception unhealthy "
        "unstable firing alerting missed timeout timedout startupfailure upstreamfailed "
        # What systemd puts in $SERVICE_RESULT and $EXIT_CODE.
        "exitcode signal coredump watchdog oomkill startlimithit killed dumped"
    ),
}
_STATUS_OF = {word: status for status, words in _SPELLINGS.items() for word in words.split()}
_EXIT_KEYS = {"s", "rc", "exit", "exitcode", "exitstatus", "returncode"}
# Under these, a number may also be an HTTP status.
_CODE_KEYS = {"status", "statuscode", "code"}
_WORD_KEYS = {"state", "result", "outcome", "conclusion", "serviceresult", "jobstatus"}
_SUCCESS_FLAGS = {"ok", "success", "succeeded"}
_FAILURE_FLAGS = {"fail", "failed", "failure", "error"}
_KEYS = _EXIT_KEYS | _CODE_KEYS | _WORD_KEYS | _SUCCESS_FLAGS | _FAILURE_FLAGS
# A key such as `build_status` may also be about something else, so only a word of failure counts under it.
_KEY_ENDINGS = ("status", "state", "result")
_NAMES_A_FAILURE = re.compile(r"(?<!no)(?<!without)(?<!zero)(fail(?!over|safe)|error)")
_HTTP_ERROR = re.compile(r"[45][0-9][0-9]")
_NUMBER = re.compile(r"[-+]?[0-9]{1,20}(\.0)?")
_HTTP_SUCCESSES = {"200", "201", "202", "204"}
_NO = {"0", "false", "no", "none", "null"}

Field = tuple[str, object]


@dataclass(frozen=True)
class Outcome:
    status: RunStatus
    error: str | None = None
    # Set where Pulse does not know the word, and so cannot take it for a success.
    warning: str | None = None
    # It was cut short on purpose, which is no failure.
    stopped: bool = False


def worst(outcomes: Iterable[Outcome]) -> Outcome | None:
    return max(outcomes, key=lambda each: (BEST_FIRST.index(each.status), bool(each.error)), default=None)


def of_word(given: object) -> Outcome:
    """Reads a word or an exit status that is meant to say how a run went."""
    text = _text(given)
    if _NUMBER.fullmatch(text):
        code = int(text.removesuffix(".0"))
        return Outcome(RunStatus.FAILED, f"Exit status {code}") if code else Outcome(RunStatus.SUCCEEDED)
    word = _folded(text)
    names_a_failure = word.isalpha() and _NAMES_A_FAILURE.search(word)
    status = _STATUS_OF.get(word, RunStatus.FAILED if names_a_failure else None)
    if status and (status not in BAD or word == status or word in _PLAIN_FAILURES.split()):
        return Outcome(status)
    said = shown(cleaned(text))
    if status:
        return Outcome(status, f"Reported as {said}")
    mend = "say start, success or fail, or give an exit status"
    warning = f"{said} is no outcome that Pulse knows, so it counts as a failure; {mend}."
    return Outcome(RunStatus.FAILED, f"Reported as {said}", warning)


def is_outcome_key(key: str) -> bool:
    return (folded := _folded(key)) in _KEYS or folded.endswith(_KEY_ENDINGS)


def is_a_failure_word(text: str) -> bool:
    """Whether a value under an unknown key names a failure. There, `false` is only a switch that is off."""
    return text.lower() not in _NO and _STATUS_OF.get(_folded(text)) in BAD


def of_fields(fields: Iterable[Field]) -> Iterator[Outcome]:
    """What fields such as `state=fail`, `s=3` and `"ok": false` say."""
    for name, value in islice(fields, MOST_FIELDS):
        key, text = _folded(name), _text(value)
        if key in _FAILURE_FLAGS:
            # A bare `?fail` counts. An empty `error`, and `"failed": 2` of a hundred rows, do not.
            is_count = type(value) in (int, float)
            if not is_count and text.lower() not in _NO and (value or (value == "" and key != "error")):
                yield Outcome(RunStatus.FAILED)
        elif not text or isinstance(value, Mapping | list):
            continue
        elif key not in _KEYS:
            is_a_word = not (text.lower() in _NO or _NUMBER.fullmatch(text))
            if key.endswith(_KEY_ENDINGS) and is_a_word:
                yield from (each for each in of_output([("state", text)]) if each.status in BAD)
        elif key in _SUCCESS_FLAGS:
            # `"succeeded": 0` is a count.
            if text.lower() in _NO and not (key == "succeeded" and type(value) is int):
                yield Outcome(RunStatus.FAILED)
        elif key in _CODE_KEYS and text in _HTTP_SUCCESSES:
            yield Outcome(RunStatus.SUCCEEDED)
        # systemd's "exited" leaves it to the exit status.
        elif text != "exited":
            yield of_word(value)


def of_output(fields: Iterable[Field]) -> Iterator[Outcome]:
    """As `of_fields`, for what may be only a job's output, in which an unknown word means nothing."""
    telling = (field for field in fields if not _is_only_a_number(*field))
    return (each for each in of_fields(telling) if not each.warning)


def _is_only_a_number(name: str, value: object) -> bool:
    """A `code` of 4711 or a `result` of 12 is what the job made. A `status` of 500 is HTTP's."""
    key, text = _folded(name), _text(value)
    is_vague = key in ("status", "code") or key in _WORD_KEYS
    is_an_http_error = key in _CODE_KEYS and _HTTP_ERROR.fullmatch(text)
    return is_vague and bool(_NUMBER.fullmatch(text)) and not is_an_http_error


def of_steps(steps: Iterable[Mapping[str, object]]) -> Outcome | None:
    """A step that went badly decides its run, unless it was tried again."""
    last_tries = {step["name"]: step for step in steps}
    return worst(
        Outcome(
            RunStatus(str(step["status"])),
            f"at the step {name}, {step.get('error') or 'with no reason given'}",
        )
        for name, step in last_tries.items()
        if step["status"] in BAD
    )


def _text(value: object) -> str:
    if isinstance(value, Mapping | list):
        return shown(value)
    text = "" if value is None else str(value).strip()
    # Cut short, a secret could no longer be masked.
    return text if len(text) <= LONGEST_WORD else "a long text"


def _folded(word: str) -> str:
    return word[:LONGEST_WORD].replace("-", "").replace("_", "").replace(" ", "").lower()
