"""The decision log as a spreadsheet."""

from zoneinfo import ZoneInfo

from sqlmodel import Session

from bot.decisions import drafts
from bot.decisions.models import answer_of, recommendation_of
from bot.lib import spreadsheets
from bot.workflows import attachments, log
from storage.tables import Decision, LogEntry, Person, Workflow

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
    "draft",
    "files",
)


def rows(tx: Session, workflow: Workflow) -> list[dict[str, str]]:
    """The log as the rows of its spreadsheet, oldest first."""
    return [_row(tx, workflow, *each) for each in reversed(log.entries(tx, workflow, 0, None))]


def as_csv(entries: list[dict[str, str]]) -> bytes:
    return spreadsheets.as_csv(COLUMNS, entries, figures=["when"])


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
        draft, files = drafts.present(tx, decision), attachments.of_decision(tx, decision)
        said |= {
            "question": decision.question,
            "recommended": advice.option if advice else None,
            "answer": answer.words if answer else None,
            "state": decision.state.value,
            "result": decision.outcome,
            "draft": draft.text if draft else None,
            "files": "\n".join(f"{each.name} (SHA-256 {each.sha256})" for each in files),
        }
    return {name: said.get(name) or "" for name in COLUMNS}
