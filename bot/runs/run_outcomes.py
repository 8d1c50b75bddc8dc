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
        "unstable missed timeout timedout startupfailure upstreamfailed "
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
    """For a word or an exit status that is meant to say how a run went."""
    text = _text(given)
    if re.fullmatch(r"[-+]?[0-9]{1,20}(\.0)?", text):
        code = int(text.removesuffix(".0"))
        return Outcome(RunStatus.FAILED, f"Exit status {code}") if code else Outcome(RunStatus.SUCCEEDED)
    word = _folded(text)
    status = _STATUS_OF.get(word)
    if status and (status not in BAD or word == status or word in _PLAIN_FAILURES.split()):
        return Outcome(status)
    said = shown(cleaned(text))
    if status:
        return Outcome(status, f"Reported as {said}")
    mend = "say start, success or fail, or give an exit status"
    warning = f"{said} is no outcome that Pulse knows, so it counts as a failure; {mend}."
    return Outcome(RunStatus.FAILED, f"Reported as {said}", warning)


def is_outcome_key(key: str) -> bool:
    return _folded(key) in _KEYS


def of_fields(fields: Iterable[Field]) -> Iterator[Outcome]:
    """What fields such as `state=fail`, `s=3` and `"ok": false` say."""
    for name, value in islice(fields, MOST_FIELDS):
        key, text = _folded(name), _text(value)
        if key in _FAILURE_FLAGS:
            # A bare `?fail` counts. An empty `error`, and `"failed": 2` of a hundred rows, do not.
            is_count = type(value) in (int, float)
            if not is_count and text.lower() not in _NO and (value or (value == "" and key != "error")):
                yield Outcome(RunStatus.FAILED)
        elif key not in _KEYS or not text or isinstance(value, Mapping | list):
            continue
        elif key in _SUCCESS_FLAGS:
            if text.lower() in _NO and type(value) is not int:
                yield Outcome(RunStatus.FAILED)
        elif key in _CODE_KEYS and text in _HTTP_SUCCESSES:
            yield Outcome(RunStatus.SUCCEEDED)
        # systemd's "exited" leaves it to the exit status, and a `result` of 12 is what the job made.
        elif text != "exited" and not (key == "result" and text.isdecimal()):
            yield of_word(value)


def of_output(fields: Iterable[Field]) -> Iterator[Outcome]:
    """As `of_fields`, for what may be only a job's output, in which an unknown word means nothing."""
    return (each for each in of_fields(fields) if not each.warning)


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
    return re.sub(r"[-_ ]", "", word[:LONGEST_WORD]).lower()
