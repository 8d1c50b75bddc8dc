"""`pulse.run`: a block or a function, reported as a run."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable
from datetime import datetime, timezone
from functools import partial, wraps
from typing import Any, TypeVar, cast, overload

from pulse.api import now
from pulse.command_output import KEPT_BYTES, LOG_KEPT, as_error
from pulse.library import current_run
from pulse.library.threads import in_thread
from pulse.masking import mask
from pulse.notices import tell
from pulse.run_report import RunReport
from pulse.settings import known_secrets

Function = TypeVar("Function", bound=Callable[..., Any])


class Run:
    """What `pulse.run` gives: for `with`, for `async with`, or to decorate a function."""

    def __init__(self, route: str | None, id: str | None, started_at: datetime | None) -> None:
        self._route, self._id, self._started_at = route, id, started_at
        self._report: RunReport | None = None
        self._process: int | None = None
        self._error: str | None = None
        self._log = ""
        self._files: list[str] = []

    @property
    def id(self) -> str:
        """A child process joins the run if it has this as PULSE_RUN."""
        if self._report is None:
            raise RuntimeError("The run has not started; use `with pulse.run(...) as run:`.")
        return self._report.id

    def log(self, text: object) -> None:
        """Adds a line to the log that is sent with the run's end."""
        self._log = f"{self._log}{text}\n"[-KEPT_BYTES:]

    def attach(self, path: str | os.PathLike[str]) -> None:
        """Names an output for the agent to read. It is sent as the run ends, so it need not exist yet."""
        self._files.append(os.path.abspath(path))

    def fail(self, error: object) -> None:
        """Makes the run end as failed, with no exception."""
        self._error = str(error).strip() or "The run failed."

    def __enter__(self) -> Run:
        report = self._begin()
        try:
            self._announce(report)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._finish(error)()

    async def __aenter__(self) -> Run:
        report = self._begin()
        try:
            await in_thread(partial(self._announce, report))
        except BaseException as error:
            await self.__aexit__(type(error), error, None)
            raise
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        await in_thread(self._finish(error))

    def __call__(self, function: Function) -> Function:
        import inspect  # Slow to load, and only a decorator needs it.

        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("A generator returns before it has worked; put `with pulse.run(...):` inside it.")
        if self._id or self._started_at:
            raise TypeError("Each call is a run of its own, so a decorator takes no id or started_at.")

        @wraps(function)
        def reported(*args: Any, **kwargs: Any) -> Any:
            with run(self._route):
                return function(*args, **kwargs)

        @wraps(function)
        async def reported_async(*args: Any, **kwargs: Any) -> Any:
            async with run(self._route):
                return await function(*args, **kwargs)

        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        return cast(Function, reported_async if is_async else reported)

    def _begin(self) -> RunReport:
        if self._process is not None:
            raise RuntimeError("This run is under way; call pulse.run(...) again for another.")
        tell.cache_clear()  # A program may live for months, and each run speaks for itself.
        started_at = self._started_at.astimezone(timezone.utc).isoformat() if self._started_at else None
        self._report = RunReport(self._route, self._id, started_at)
        self._process, self._error, self._log, self._files = os.getpid(), None, "", []
        current_run.enter(self._report)
        return self._report

    def _announce(self, report: RunReport) -> None:
        # A start that lies far back would look stuck until the end arrived.
        if not self._started_at:
            report.start()

    def _finish(self, error: BaseException | None) -> Callable[[], None]:
        """Leaves the run, and gives the call that reports its end."""
        assert self._report
        current_run.leave(self._report)
        process, self._process = self._process, None
        if process != os.getpid():  # A forked child's end is not the run's.
            return lambda: None
        status, cause, trace = _outcome(error)
        if status == "succeeded" and self._error:
            status, cause = "failed", self._error
        return partial(_end, self._report, now(), status, cause, self._log + trace, self._files)


@overload
def run(route: str | None = None, *, id: str | None = None, started_at: datetime | None = None) -> Run: ...
@overload
def run(route: Function) -> Function: ...
def run(
    route: str | Function | None = None, *, id: str | None = None, started_at: datetime | None = None
) -> Run | Function:
    """Reports a block, or each call of a function, as a run. The route says which job it is.

        with pulse.run("nightly"): ...

        @pulse.run("nightly")
        async def nightly(): ...

    An exception fails the run, with its traceback as the log, and is raised again. Readings and decisions
    of the same thread or task join the run. The job goes on whatever is wrong with Pulse or its settings.

    `id` and `started_at` are for a run that began elsewhere. Pulse stores an id once.
    """
    if callable(route):
        return Run(None, id, started_at)(route)
    return Run(route, id, started_at)


def _outcome(error: BaseException | None) -> tuple[str, str, str]:
    """The run's status, its error and its traceback."""
    if error is None or (isinstance(error, SystemExit) and error.code in (None, 0)):
        return "succeeded", "", ""
    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    if isinstance(error, SystemExit):
        return "failed", f"Exit code {error.code}" if isinstance(error.code, int) else str(error.code), trace
    cancelled = getattr(sys.modules.get("asyncio"), "CancelledError", KeyboardInterrupt)
    status = "interrupted" if isinstance(error, (KeyboardInterrupt, GeneratorExit, cancelled)) else "failed"
    return status, "".join(traceback.format_exception_only(type(error), error)), trace


def _end(report: RunReport, ended_at: str, status: str, error: str, log: str, files: list[str]) -> None:
    for path in files:
        report.attach(path)
    report.end(
        ended_at=ended_at,
        status=status,
        error=as_error(_presentable(error[:KEPT_BYTES])) or None,
        log=_presentable(log[-KEPT_BYTES:])[-LOG_KEPT:] or None,
    )


def _presentable(text: str) -> str:
    # A file's name may hold half a character, for which Pulse would refuse the whole report.
    return text and mask(text, known_secrets()).encode(errors="replace").decode().strip()
