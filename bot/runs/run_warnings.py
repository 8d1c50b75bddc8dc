"""What was wrong with a run's reports. Nobody reads a reply under cron, so the owner is told too."""

from collections.abc import Iterable, Sequence
from itertools import islice

from sqlalchemy import bindparam
from sqlmodel import Session, select

from bot.lib import phrases
from bot.spec.bodies import cleaned
from bot.workflows import log
from pulse.command_output import MOST_WARNINGS
from storage.queries import rows
from storage.tables import DailyLine, Run, Workflow

LONGEST = 400
MOST_TOLD = 3
_ALIKE = select(DailyLine.id).where(
    DailyLine.workflow_id == bindparam("workflow"), DailyLine.topic == bindparam("topic")
)


def presentable(warnings: Iterable[str]) -> list[str]:
    """The first few different warnings, masked, since they quote what was sent."""
    first = islice(dict.fromkeys(warnings), MOST_WARNINGS)
    return [phrases.one_line(cleaned(each), LONGEST) for each in first]


def keep(run: Run, warnings: Iterable[str]) -> list[str]:
    """Adds warnings to a run, and gives those that are new to it."""
    had = run.warnings or []
    new = [each for each in presentable(warnings) if each not in had][: MOST_WARNINGS - len(had)]
    if new:
        run.warnings = [*had, *new]
    return new


def warn(tx: Session, workflow: Workflow, run: Run, warnings: Sequence[str]) -> None:
    if warnings:
        which = f"A run of {run.route}" if run.route else "A run"
        tell_owner(tx, workflow, run, f"{which} was reported with faults.", keep(run, warnings))


def tell_owner(tx: Session, workflow: Workflow, run: Run | None, lead: str, warnings: Sequence[str]) -> None:
    """Notes faults for the next daily message, which a job that repeats one every minute must not fill."""
    topic = f"faults:{run.route}" if run else "ping_faults"
    if warnings and len(rows(tx, _ALIKE, workflow=workflow.id, topic=topic)) < MOST_TOLD:
        log.tell_daily(tx, workflow, f"{lead} {in_brief(warnings)}", topic=topic)


def in_brief(warnings: Sequence[str]) -> str:
    more = len(warnings) - MOST_TOLD
    return " ".join(warnings[:MOST_TOLD]) + f" And {more} more." * (more > 0)
