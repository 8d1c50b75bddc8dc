"""Goal memory: how the goal is managed, one dated line an entry. Code stamps each line's source."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlmodel import Session, col, or_, select

from bot.decisions import standing_answers
from bot.decisions.cards import open_decisions
from bot.decisions.models import Answer, options_of
from bot.decisions.unmasked import whole_in
from bot.lib import clock, phrases
from bot.spec.bodies import cleaned
from bot.workflows import log
from bot.workflows.access import Role, require
from bot.workflows.queries import own_row
from pulse.errors import NotFound, Refusal
from pulse.masking import MASK
from storage.tables import Decision, DecisionKind, MemoryLine, Person, Section, Source, Workflow

TITLES = {
    Section.PREFERENCES: "Owner preferences and answers",
    Section.DECISIONS: "Decisions and outcomes",
    Section.LESSONS: "Lessons",
    Section.BETS: "Open bets",
    Section.WAITING: "Waiting on the owner",
}
UNSIGNED = {
    Source.INFERENCE: " (Pulse’s inference)",
    Source.RESULT: " (result)",
    Source.BUILDER: " (Builder answer)",
}
APPROVALS_SHOWN_FOR = timedelta(days=14)
# For what a person said that the agent did not pick out as lasting.
REMARKS_SHOWN_FOR = timedelta(days=90)
CONSOLIDATED_PAST = 45
LONGEST_INFERENCE = 400
LONGEST_QUOTE = 1_200
# The log shows 600 characters of an entry, which must hold both a line and its rewording.
LOGGED = 280


def lines(tx: Session, workflow: Workflow) -> list[MemoryLine]:
    """The memory, by section and oldest first. Lines that wait on the owner are decisions, with no id."""
    current = or_(col(MemoryLine.shown_until).is_(None), col(MemoryLine.shown_until) > clock.now())
    ours = select(MemoryLine).where(MemoryLine.workflow_id == workflow.id, current)
    stored = [as_it_stands(tx, workflow, line) for line in tx.exec(ours.order_by(col(MemoryLine.id))).all()]
    waiting = [
        _line(workflow, Section.WAITING, phrases.one_line(each.question), Source.RESULT, each.created_at)
        for each in open_decisions(tx, workflow)
    ]
    return sorted([*stored, *waiting], key=lambda line: (list(Section).index(line.section), line.at))


def as_it_stands(tx: Session, workflow: Workflow, line: MemoryLine) -> MemoryLine:
    """Gives the line to show. If its standing answer no longer applies, that is a copy which says so."""
    decision = tx.get(Decision, line.standing_decision_id) if line.standing_decision_id else None
    if not (decision and (because := standing_answers.why_ended(workflow, decision))):
        return line
    return MemoryLine(**line.model_dump() | _ended(line, because))


def for_its_stewards(tx: Session, line: MemoryLine) -> MemoryLine:
    """Unmasks a standing answer for those who steer the goal, so that they can tell which to remove."""
    if not (line.standing_decision_id and MASK in line.text):
        return line
    text = whole_in(tx.get_one(Decision, line.standing_decision_id), line.text)
    return MemoryLine(**line.model_dump()).sqlmodel_update({"text": text})


def keep_answer(
    tx: Session,
    workflow: Workflow,
    decision: Decision,
    who: Person,
    said: str,
    given: Answer,
    *,
    stands: bool,
) -> None:
    text = f"{said.removesuffix('.')}. Reason: {given.reason}" if given.reason else said
    line = _line_by(workflow, who, Section.DECISIONS, text)
    if stands:
        _make_stand(tx, workflow, line, decision, who)
    elif not (given.reason or given.text):
        # A person's own words stay: they teach more than one approval does.
        line.shown_until = clock.now() + APPROVALS_SHOWN_FOR
    tx.add(line)


def keep(tx: Session, workflow: Workflow, section: Section, text: str, source: Source) -> MemoryLine:
    """Adds a line that is no person's."""
    line = _line(workflow, section, text, source, clock.now())
    tx.add(line)
    # A result and an experiment have their own entries.
    if source is not Source.RESULT and section is not Section.BETS:
        _log(tx, workflow, f"Added to memory ({source})", line.text)
    return line


def keep_words(
    tx: Session, workflow: Workflow, user_id: str, words: str, at: datetime, *, lasting: bool
) -> None:
    section = Section.PREFERENCES if lasting else Section.DECISIONS
    for part in phrases.in_parts(words, LONGEST_QUOTE):
        line = _line_by(workflow, tx.get_one(Person, user_id), section, f"“{part}”")
        line.at, line.shown_until = at, None if lasting else clock.now() + REMARKS_SHOWN_FOR
        tx.add(line)
    _log(tx, workflow, "Added to memory, in their words", words, person=user_id)


def holds(tx: Session, workflow: Workflow, section: Section, text: str) -> bool:
    held = [line.text.casefold().split() for line in lines(tx, workflow) if line.section is section]
    return text.casefold().split() in held


def end_standing_approvals(tx: Session, workflow: Workflow) -> int:
    """Ends each "always" when the owner changes. The lines stay, as history. Gives how many stood."""
    approvals = select(MemoryLine, Decision).where(
        MemoryLine.standing_decision_id == Decision.id, Decision.kind == DecisionKind.APPROVAL
    )
    found = tx.exec(approvals.where(MemoryLine.workflow_id == workflow.id)).all()
    ended = [line for line, decision in found if not standing_answers.why_ended(workflow, decision)]
    for line in ended:
        line.sqlmodel_update(_ended(line, "the goal has a new owner"))
    return len(ended)


def own_lines(tx: Session, workflow: Workflow) -> int:
    return sum(line.source is Source.INFERENCE for line in lines(tx, workflow))


def drop_own(tx: Session, workflow: Workflow, line_ids: Sequence[int]) -> None:
    """Removes the lines that the agent consolidates. It never drops or rewrites a person's."""
    for line_id in set(line_ids):
        line = own_row(tx, workflow, MemoryLine, line_id)
        if line is None or line.person:
            raise Refusal(
                f"Line {line_id} is a person’s, or is not there; only your own and results can be replaced."
            )
        tx.delete(line)
        _log(tx, workflow, "Removed from memory", line.text)


def write(
    tx: Session, workflow: Workflow, who: Person, section: Section, text: str, line_id: int | None
) -> None:
    """Adds a line, or rewrites one. A rewritten answer no longer stands: code cannot read its new meaning."""
    require(who, workflow, Role.COLLABORATOR, "write to its memory")
    line = _line_by(workflow, who, section, cleaned(text))
    if not line.text:
        raise Refusal("The line is blank; write what I should remember.", field="text")
    before = changeable(tx, workflow, who, line_id) if line_id else None
    if before is None:
        tx.add(line)
        _log(tx, workflow, "Added to memory", line.text, person=who.id)
    elif before.text != line.text:
        tx.delete(before)
        tx.add(line.sqlmodel_update({"subject": before.subject}))
        _log(tx, workflow, "Reworded in memory", before.text, line.text, person=who.id)
    elif before.section is not section:
        moved = f"Moved in memory, from {TITLES[before.section]} to {TITLES[section]}"
        _log(tx, workflow, moved, before.text, person=who.id)
        before.section, before.shown_until = section, None


def remove(tx: Session, workflow: Workflow, who: Person, line_id: int) -> None:
    line = changeable(tx, workflow, who, line_id)
    tx.delete(line)
    _log(tx, workflow, "Removed from memory", line.text, person=who.id)


def changeable(tx: Session, workflow: Workflow, who: Person, line_id: int) -> MemoryLine:
    require(who, workflow, Role.COLLABORATOR, "change its memory")
    if not (line := own_row(tx, workflow, MemoryLine, line_id)):
        raise NotFound("That line is no longer in memory.")
    if not _may_change(workflow, line, who):
        require(who, workflow, Role.OWNER, "change an owner’s line")
    return line


def as_markdown(tx: Session, workflow: Workflow) -> str:
    written = lines(tx, workflow)
    parts = [f"# {workflow.name}: goal memory"]
    for section, title in TITLES.items():
        entries = [_markdown_line(tx, workflow, line) for line in written if line.section is section]
        parts.append("\n".join([f"## {title}", *(["", *entries] if entries else [])]))
    return "\n\n".join(parts) + "\n"


def _markdown_line(tx: Session, workflow: Workflow, line: MemoryLine) -> str:
    author = tx.get(Person, line.person) if line.person else None
    if author:
        source = f" ({author.name or author.id}, {line.source})"
    else:
        source = "" if line.section is Section.WAITING else UNSIGNED[line.source]
    stands = " [standing answer]" if line.standing_decision_id else ""
    return f"- {clock.day_of(line.at, workflow.timezone)}{source}: {line.text}{stands}"


def _make_stand(tx: Session, workflow: Workflow, line: MemoryLine, decision: Decision, who: Person) -> None:
    """Makes the line a standing answer, in place of the same question's last one and of any that ended."""
    # Masked subjects look alike, though they are not.
    subject = decision.likeness if MASK in decision.subject else decision.subject
    answering_this = {earlier.id for earlier, _ in standing_answers.lines_like(tx, decision)}
    about = select(MemoryLine).where(MemoryLine.workflow_id == workflow.id, MemoryLine.subject == subject)
    beside_another = False
    for earlier in tx.exec(about).all():
        if earlier.id not in answering_this and as_it_stands(tx, workflow, earlier).standing_decision_id:
            beside_another = True
        elif _may_change(workflow, earlier, who):
            tx.delete(earlier)
            _log(tx, workflow, "Replaced in memory", earlier.text, line.text, person=who.id)
    if beside_another:
        # Both answers stand, and would seem to contradict each other.
        offered = phrases.listed([f"“{option.label}”" for option in options_of(decision)], "or")
        line.text += f" (when the choice is {phrases.one_line(offered, 300)})"
    line.section, line.subject, line.standing_decision_id = Section.PREFERENCES, subject, decision.id


def _ended(line: MemoryLine, because: str) -> dict[str, Any]:
    text = f"{line.text} (no longer stands: {because})"
    return {"standing_decision_id": None, "section": Section.DECISIONS, "text": text}


def _log(
    tx: Session, workflow: Workflow, did: str, text: str, new: str | None = None, *, person: str | None = None
) -> None:
    old = phrases.one_line(text, LOGGED)
    what = f"{did}: {old}" if new is None else f"{did}, from “{old}” to “{phrases.one_line(new, LOGGED)}”"
    log.record(tx, workflow, what, person=person).by_pulse = person is None


def _line_by(workflow: Workflow, who: Person, section: Section, text: str) -> MemoryLine:
    source = Source.OWNER if who.id == workflow.owner else Source.COLLABORATOR
    return _line(workflow, section, text, source, clock.now()).sqlmodel_update({"person": who.id})


def _line(workflow: Workflow, section: Section, text: str, source: Source, at: datetime) -> MemoryLine:
    words = " ".join(text.split())
    return MemoryLine(workflow_id=workflow.id, section=section, text=words, source=source, at=at)


def _may_change(workflow: Workflow, line: MemoryLine, who: Person) -> bool:
    return line.source not in (Source.OWNER, Source.OWNER_VIA_BUILDER) or who.id == workflow.owner
