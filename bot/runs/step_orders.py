"""What a runner is told to start, and what it brings back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from bot.lib import clock
from bot.metrics.readings.ingest import ReadingReport
from bot.spec import StepSpec, WorkflowSpec
from pulse.command_output import Printed
from storage.tables import RunStatus

USUAL_TIME_LIMIT = clock.HOUR


@dataclass(frozen=True)
class StepOrder:
    name: str
    # This step, and those that follow it in the run.
    still_to_run: Sequence[StepSpec]
    spec: WorkflowSpec
    folder: Path
    run: str
    route: str
    token: str
    learned: str = ""
    # The approved text, for a step that takes one.
    draft: str = ""
    stdin: str = ""

    @property
    def step(self) -> StepSpec:
        return self.still_to_run[0]

    @property
    def time_limit(self) -> timedelta:
        return self.step.timeout or USUAL_TIME_LIMIT


@dataclass(frozen=True)
class StepResult:
    status: RunStatus
    error: str | None = None
    log: str = ""
    cost_usd: float | None = None
    readings: Sequence[Printed] = ()
    concerns: Sequence[str] = ()
    # Not masked yet, since masking could break the JSON that a Builder prints.
    stdout: str = field(default="", repr=False)
    secrets: Collection[str] = field(default=(), repr=False)
    # What was left out of its output or its report, and why.
    warnings: Sequence[str] = ()
    # Pulse stopped waiting, so it may or may not have done its work.
    in_doubt: bool = False


@dataclass(frozen=True)
class FetchResult:
    """What a source gave, or why it gave nothing."""

    readings: Sequence[ReadingReport] = ()
    remarks: Sequence[str] = ()
    error: str | None = None
