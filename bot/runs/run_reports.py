"""The report of a run. A fault in one part costs only that part, so that no failure is lost to a typo."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, ValidationError, model_validator

from bot.lib.validation import explain, nearest, shown
from bot.runs import run_outcomes
from bot.runs.run_outcomes import BAD, Outcome
from bot.spec.bodies import Amount, Body, Error, Key, Log, Moment, error_head, fingerprint_of
from bot.spec.names import Name
from pulse.command_output import ERROR_KEPT, LOG_KEPT, MOST_CONCERNS, MOST_WARNINGS
from pulse.masking import mask_known
from pulse.metric_lines import LONGEST_NAME
from storage.tables import RunStatus

MOST_STEPS = 200
STEPS_READ = 2_000
LONGEST_ID = 200
# Masking so many characters takes about as long as storing a report.
LOG_A_REPORT = 2_000

Cost = Annotated[Amount, Field(ge=0)]


class StepReport(Body):
    name: Name
    status: RunStatus
    error: Error | None = None
    cost_usd: Cost | None = None


class _Details(Body):
    """The fields that are left out if they are wrong."""

    step: Name | None = Field(default=None, description="which webhook step of a run that Pulse started")
    started_at: Moment | None = None
    ended_at: Moment | None = None
    cost_usd: Cost | None = None


class RunReport(_Details):
    id: Key | None = Field(default=None, description="the same for a run's start, its end and any retry")
    status: RunStatus = Field(description="started, succeeded, failed or interrupted")
    route: Name | None = None
    error: Error | None = Field(default=None, description=f"the first {ERROR_KEPT:,} characters are kept")
    log: Log | None = Field(default=None, description=f"the last {LOG_KEPT:,} characters are kept")
    steps: list[StepReport] = Field(default=[], max_length=MOST_STEPS)
    concerns: list[Error] = Field(default=[], max_length=MOST_CONCERNS, description="bare ones, a line each")
    warnings: list[Error] = Field(default=[], description="what the sender had to leave out, a line each")

    @model_validator(mode="before")
    @classmethod
    def _keep_what_is_sound(cls, sent: object) -> object:
        if not (isinstance(sent, Mapping) and (outcome := _outcome(sent))):
            # With no word of how the run went there is nothing to keep, and the report is refused.
            return sent
        warnings = [*_lines(sent.get("warnings"), MOST_WARNINGS), *filter(None, [outcome.warning])]
        warnings += _unknown_keys(sent, cls)
        details = _details(sent, outcome.status, warnings)
        steps, concerns = _steps(sent.get("steps"), warnings), _lines(sent.get("concerns"), MOST_CONCERNS + 1)
        if len(concerns) > MOST_CONCERNS:
            warnings.append(f"The concerns past the first {MOST_CONCERNS} were left out.")
        return details | {
            "id": _id(sent.get("id"), warnings),
            "status": outcome.status,
            "route": as_name(sent.get("route"), "route", warnings),
            "error": _text(sent.get("error")) or outcome.error,
            "log": _text(sent.get("log")),
            "steps": steps,
            "concerns": concerns[:MOST_CONCERNS],
            "warnings": list(dict.fromkeys(warnings))[:MOST_WARNINGS],
        }

    @property
    def size(self) -> int:
        """How many bare reports take about as long to store."""
        return 1 + len(self.steps) + len(self.concerns) + len(self.log or "") // LOG_A_REPORT

    def outcome(self, earlier_steps: list[dict[str, Any]]) -> Outcome:
        """How the run went. With a failed step it has not succeeded, whatever its own status says."""
        steps = [step.model_dump() for step in self.steps] or earlier_steps
        if self.status is RunStatus.STARTED or not (by_steps := run_outcomes.of_steps(steps)):
            return Outcome(self.status, self.error)
        return Outcome(self.status if self.status in BAD else by_steps.status, self.error or by_steps.error)


def as_name(given: object, what: str, warnings: list[str]) -> str | None:
    """Gives the nearest valid name. With none, a run would pass for one of another route."""
    if not (text := _text(given)) or re.fullmatch(rf"[\w.-]{{1,{LONGEST_NAME}}}", text):
        return text or None
    text = error_head(text)
    name = re.sub(r"[^\w.-]+", "-", text).strip("-")[:LONGEST_NAME] or "unnamed"
    mend = f"use up to {LONGEST_NAME} letters, digits, _, - and dots"
    warnings.append(f"The {what} {shown(text)} cannot be a name, so it is stored as {name}; {mend}.")
    return name


def _outcome(sent: Mapping[str, object]) -> Outcome | None:
    if (status := sent.get("status")) in (None, ""):
        return run_outcomes.worst(run_outcomes.of_fields(sent.items()))
    # Beside a status, `error` is only text, and another key can only make it worse.
    others = run_outcomes.of_output((key, sent[key]) for key in sent if key not in ("status", "error"))
    bad = [each for each in others if each.status in BAD]
    return run_outcomes.worst([run_outcomes.of_word(status), *bad])


def _unknown_keys(sent: Mapping[str, object], model: type[Body]) -> list[str]:
    unknown = [key for key in sent if key not in model.model_fields][:MOST_WARNINGS]
    return [
        f"{shown(error_head(key))} is not a known key, so it was left out"
        + (f"; did you mean {meant}?" if (meant := nearest(key, model.model_fields)) else ".")
        for key in unknown
        if not run_outcomes.is_outcome_key(key)
    ]


def _details(sent: Mapping[str, object], status: RunStatus, warnings: list[str]) -> dict[str, Any]:
    details = {name: _detail(name, sent.get(name), warnings) for name in _Details.model_fields}
    started_at, ended_at = details["started_at"], details["ended_at"]
    if ended_at and status is RunStatus.STARTED:
        warnings.append("ended_at was left out, since the status is started; say how the run ended.")
        return details | {"ended_at": None}
    if started_at and ended_at and ended_at < started_at:
        warnings.append("ended_at is before started_at, so both were left out; correct one of them.")
        return details | {"started_at": None, "ended_at": None}
    return details


def _detail(name: str, given: object, warnings: list[str]) -> Any:
    if given is None:
        return None
    try:
        # An error quotes a piece of the value, and a piece of a secret could not be masked.
        checked = _Details.model_validate({name: error_head(given) if isinstance(given, str) else given})
    except ValidationError as error:
        warnings.append(f"{explain(error, _Details)} It was left out.")
        return None
    return getattr(checked, name)


def _id(given: object, warnings: list[str]) -> str | None:
    if not (text := _text(given)):
        warnings.append("The report has no id, so a retry of it counts again; give each run its own.")
    elif len(text) > LONGEST_ID:
        warnings.append(f"The id is over {LONGEST_ID} characters long, so a hash of it is used.")
        return fingerprint_of(text)
    return text or None


def _steps(given: object, warnings: list[str]) -> list[dict[str, object]]:
    if isinstance(given, Mapping):
        # By name, as CI services list a job's steps.
        given = [
            {"name": name, **(step if isinstance(step, Mapping) else {"status": step})}
            for name, step in given.items()
        ]
    listed: list[Any] = given if isinstance(given, list) else [] if given is None else [given]
    if len(listed) > STEPS_READ:
        warnings.append(f"Only the last {STEPS_READ:,} steps were read.")
        listed = listed[-STEPS_READ:]
    known = [(step, outcome) for step in listed if _was_taken(step) and (outcome := _outcome(step))]
    if len(known) < len(listed):
        warnings.append("A step that has no status, or was skipped, was left out.")
    if len(known) > MOST_STEPS:
        warnings.append(f"Only {MOST_STEPS} steps are kept, those that went badly first.")
        known = sorted(known, key=lambda each: each[1].status not in BAD)[:MOST_STEPS]
    steps: list[dict[str, object]] = []
    for place, (step, outcome) in enumerate(known, 1):
        if len(warnings) < MOST_WARNINGS:
            warnings += [*filter(None, [outcome.warning]), *_unknown_keys(step, StepReport)]
        steps.append(
            {
                "name": as_name(mask_known(_text(step.get("name")) or f"step-{place}"), "step", warnings),
                "status": outcome.status,
                "error": _text(step.get("error")) or outcome.error,
                "cost_usd": _detail("cost_usd", step.get("cost_usd"), warnings),
            }
        )
    return steps


def _was_taken(step: object) -> bool:
    return isinstance(step, Mapping) and "skipped" not in (step.get("status"), step.get("conclusion"))


def _lines(given: object, most: int) -> list[str]:
    return [line for each in (given[:most] if isinstance(given, list) else [given]) if (line := _text(each))]


def _text(given: object) -> str | None:
    return given if given is None or isinstance(given, str) else json.dumps(given, ensure_ascii=False)
