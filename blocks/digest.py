"""A page of a digest or a weekly review. Its headline counts the page's own goals, as they now stand."""

from collections.abc import Sequence
from dataclasses import dataclass

from blocks import status
from blocks.daily_message import cards, is_old, more_decisions, redrawn
from blocks.kit import DIVIDER, Drawn, context, header, section, sections
from blocks.text import Json, brief, literal
from bot.lib import clock, phrases
from bot.messages.views import DigestPage
from bot.reports.digest import tally
from bot.workflows.queries import spec_of
from storage.tables import Decision, Note, Workflow


@dataclass(frozen=True)
class Row:
    workflow: Workflow
    decisions: Sequence[Decision]
    # For the daily digest.
    actions_this_week: int | None
    # For a shared goal: the one that gives it its status.
    worst: Workflow | None = None
    is_member: bool = False
    # For the weekly review.
    owner: str | None = None
    note: Note | None = None


def page(view: DigestPage, rows: Sequence[Row], quiet: Sequence[Workflow]) -> Drawn:
    title = ("Weekly review" if view.weekly else "Daily digest") + ", continued" * (view.part > 1)
    title += f" ({view.part} of {view.parts})" * (view.parts > 1)
    # A shared goal with no number of its own is counted in its members.
    counted = [
        row.workflow
        for row in rows
        if not row.worst or spec_of(row.workflow).primary or row.workflow.open_decisions
    ]
    counts = tally([*counted, *quiet] or [row.workflow for row in rows])
    blocks = [header(title), context(counts)]
    if is_old(view.at) or any(each.closed_at for row in rows for each in row.decisions):
        blocks.append(redrawn())
    blocks += _rows(rows)
    if quiet:
        first, *others = [literal(goal.name) for goal in quiet]
        blocks += sections([f":large_green_circle: *{len(quiet)} quiet:* {first}", *others], ", ")
    return Drawn(f"{title}: {counts}", blocks)


def _line(row: Row) -> str:
    lines = status.row(
        row.workflow, row.actions_this_week, worst=row.worst, owner=row.owner and literal(row.owner)
    ).splitlines()
    if row.note:
        day = phrases.day(row.note.day, clock.today(row.workflow.timezone))
        lines.append(f"Note, {day}: {brief(row.note.text, 200)}")
    return "\n".join("> " * row.is_member + line for line in lines)


def _rows(rows: Sequence[Row]) -> list[Json]:
    blocks: list[Json] = []
    lines: list[str] = []
    for row in rows:
        line = _line(row)
        if row.decisions:
            more = more_decisions(row.workflow, row.decisions)
            blocks += [*sections(lines, "\n\n"), section(line, more), *cards(row.decisions), DIVIDER]
            lines = []
        else:
            lines.append(line)
    return blocks + sections(lines, "\n\n")
