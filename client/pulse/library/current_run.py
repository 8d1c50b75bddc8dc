"""The run that this thread or task is in, which its readings and decisions join."""

from __future__ import annotations

from contextvars import ContextVar

from pulse.run_report import RunReport
from pulse.settings import pulse_run

_entered: ContextVar[tuple[RunReport, ...]] = ContextVar("pulse_runs", default=())


def enter(run: RunReport) -> None:
    _entered.set((*_entered.get(), run))


def leave(run: RunReport) -> None:
    # By name, since the blocks of two generators need not end in order.
    _entered.set(tuple(each for each in _entered.get() if each is not run))


def innermost() -> RunReport | None:
    return next(reversed(_entered.get()), None)


def run_id() -> str | None:
    """That run's id, or else that of the `pulse run` or the step around this program."""
    run = innermost()
    return run.id if run else pulse_run()
