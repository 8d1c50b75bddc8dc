"""What was wrong with a run's reports. Nobody reads a reply under cron, so the owner is told too."""

from collections.abc import Iterable, Sequence

from sqlmodel import Session, col, select

from bot import log, phrases
from bot.reports import cleaned
from bot.run_reports import MOST_WARNINGS
from storage.queries import count
from storage.tables import Note, Run, Workflow

LONGEST = 400
MOST_TOLD = 3


def keep(run: Run, warnings: Iterable[str]) -> list[str]:
    """Gives those that are new to the run."""
    had = run.warnings or []
    lines = dict.fromkeys(phrases.one_line(cleaned(each), LONGEST) for each in warnings)
    new = [each for each in lines if each not in had][: MOST_WARNINGS - len(had)]
    if new:
        run.warnings = [*had, *new]
    return new


def warn(tx: Session, workflow: Workflow, run: Run, warnings: Iterable[str]) -> None:
    which = f"A run of {run.route}" if run.route else "A run"
    tell_owner(tx, workflow, f"{which} was not reported in full.", keep(run, warnings))


def tell_owner(tx: Session, workflow: Workflow, lead: str, warnings: Sequence[str]) -> None:
    """In the next daily message, which a job that repeats its fault every minute must not fill."""
    alike = select(Note.id).where(Note.workflow_id == workflow.id, col(Note.text).startswith(lead))
    if warnings and count(tx, alike) < MOST_TOLD:
        log.note(tx, workflow, f"{lead} {in_brief(warnings)}")


def in_brief(warnings: Sequence[str]) -> str:
    more = len(warnings) - MOST_TOLD
    return " ".join(warnings[:MOST_TOLD]) + f" And {more} more like that." * (more > 0)
