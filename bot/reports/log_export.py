"""The decision log as a spreadsheet, in which nobody's words can become a formula."""

import csv
import io
import re
from zoneinfo import ZoneInfo

from sqlmodel import Session, select

from bot.decisions.models import answer_of, recommendation_of
from bot.lib import clock
from bot.workflows import log
from storage.queries import first
from storage.tables import Decision, LogEntry, LogExport, Person, Workflow

COLUMNS = (
    "when",
    "what",
    "who",
    "why",
    "question",
    "recommended",
    "answer",
    "state",
    "result",
    "hypothesis",
    "afterwards",
)
# Excel needs the byte-order mark to read UTF-8.
ENCODING = "utf-8-sig"

# Where semicolons part cells, Excel splits a comma's file at those, quotes or not.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[-=+@－＝＋＠])")
# A spreadsheet would turn 007 into 7, and 3/4 into a date.
_FIGURES = re.compile(r"[\W\d]*\d[\W\deE]*")


def rows(tx: Session, workflow: Workflow) -> list[dict[str, str]]:
    """The log as the rows of its spreadsheet, oldest first."""
    return [_row(tx, workflow, *each) for each in reversed(log.entries(tx, workflow, 0, None))]


def as_csv(entries: list[dict[str, str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(name.capitalize() for name in COLUMNS)
    writer.writerows([entry["when"], *(_as_text(entry[name]) for name in COLUMNS[1:])] for entry in entries)
    return text.getvalue().encode(ENCODING)


def request(tx: Session, workflow: Workflow, person: str) -> None:
    now = clock.now()
    export = _latest(tx, workflow, person) or LogExport(workflow_id=workflow.id, person=person, asked_at=now)
    export.asked_at = export.due_at = now
    tx.add(export)


def just_asked(tx: Session, workflow: Workflow, person: str) -> bool:
    export = _latest(tx, workflow, person)
    return export is not None and clock.now() - export.asked_at < clock.MINUTE


def _latest(tx: Session, workflow: Workflow, person: str) -> LogExport | None:
    theirs = select(LogExport).where(LogExport.workflow_id == workflow.id, LogExport.person == person)
    return first(tx, theirs)


def _row(tx: Session, workflow: Workflow, entry: LogEntry, decision: Decision | None) -> dict[str, str]:
    who = tx.get(Person, entry.person) if entry.person else None
    said = {
        "when": f"{entry.at.astimezone(ZoneInfo(workflow.timezone)):%Y-%m-%d %H:%M:%S}",
        "what": entry.what,
        "who": (who and who.name) or entry.person or "Pulse" * entry.by_pulse,
        "why": entry.why,
        "hypothesis": entry.hypothesis,
        "afterwards": entry.outcome,
    }
    if decision:
        answer, advice = answer_of(decision), recommendation_of(decision)
        said |= {
            "question": decision.question,
            "recommended": advice.option if advice else None,
            "answer": answer.words if answer else None,
            "state": decision.state.value,
            "result": decision.outcome,
        }
    return {name: said.get(name) or "" for name in COLUMNS}


def _as_text(words: str) -> str:
    safe = _FORMULA.sub("'", words)
    return f"'{safe}" if _FIGURES.fullmatch(safe[:64]) and not safe.startswith("'") else safe
