"""A page of the daily digest. Its headline counts the page's own goals, as they stand when it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from blocks import status
from blocks.daily_message import cards, is_old, more_decisions, redrawn
from blocks.kit import DIVIDER, Drawn, context, header, section, sections
from blocks.text import Json, literal
from bot.messages.views import DigestPage
from bot.reports.digest import tally
from storage.tables import Decision, Workflow


@dataclass(frozen=True)
class Row:
    workflow: Workflow
    decisions: Sequence[Decision]
    actions_this_week: int


def page(view: DigestPage, rows: Sequence[Row], quiet: Sequence[Workflow]) -> Drawn:
    title = "Daily digest" if view.part == 1 else "Daily digest, continued"
    title += f" ({view.part} of {view.parts})" * (view.parts > 1)
    counts = tally([*(row.workflow for row in rows), *quiet])
    blocks = [header(title), context(counts)]
    if is_old(view.at) or any(each.closed_at for row in rows for each in row.decisions):
        blocks.append(redrawn())
    blocks += _rows(rows)
    if quiet:
        first, *others = [literal(goal.name) for goal in quiet]
        blocks += sections([f":large_green_circle: *{len(quiet)} quiet:* {first}", *others], ", ")
    return Drawn(f"{title}: {counts}", blocks)


def _rows(rows: Sequence[Row]) -> list[Json]:
    blocks: list[Json] = []
    lines: list[str] = []
    for row in rows:
        line = status.row(row.workflow, row.actions_this_week)
        if row.decisions:
            more = more_decisions(row.workflow, row.decisions)
            blocks += [*sections(lines, "\n\n"), section(line, more), *cards(row.decisions), DIVIDER]
            lines = []
        else:
            lines.append(line)
    return blocks + sections(lines, "\n\n")
