"""What comes by the clock: the daily message, the weekly line and the digest."""

from collections.abc import Sequence
from dataclasses import dataclass

from blocks import alarms, charts, status
from blocks.cards import IN_A_LIST, card
from blocks.kit import DIVIDER, Drawn, actions, context, header, link, section, sections
from blocks.text import Json, literal
from bot import phrases
from bot.chart import Chart
from bot.digest import is_quiet, tally
from bot.shows import Decisions
from bot.status.sentence import sentence
from storage.tables import Alarm, Decision, Workflow

MOST_BLOCKS = 50
BLOCKS_A_CARD = 3
MOST_CARDS = 8


@dataclass(frozen=True)
class Entry:
    workflow: Workflow
    decisions: Sequence[Decision]
    alarms: Sequence[Alarm] = ()
    notes: Sequence[str] = ()
    top: Sequence[str] = ()
    actions_this_week: int = 0
    chart: Chart | None = None


def daily(entries: Sequence[Entry]) -> Drawn:
    heads = [_daily_head(entry) for entry in entries]
    # Each goal keeps room for its buttons and a divider, so that only cards are ever left out.
    cards_left = min(MOST_CARDS, (MOST_BLOCKS - sum(len(head) + 2 for head in heads)) // BLOCKS_A_CARD)
    blocks: list[Json] = []
    for entry, head in zip(entries, heads, strict=True):
        drawn = entry.decisions[: max(0, cards_left)]
        cards_left -= len(drawn)
        snooze = alarms.snooze_button(entry.workflow, entry.alarms)
        buttons = actions(
            snooze, *alarms.retire_buttons(entry.workflow, entry.alarms), _rest(entry, len(drawn))
        )
        blocks += [*[DIVIDER] * bool(blocks), *head, *buttons, *_cards(drawn)]
    goals = [entry.workflow for entry in entries]
    return Drawn(sentence(goals[0]) if len(goals) == 1 else f"Your goals today: {tally(goals)}", blocks)


def weekly(goals: Sequence[Workflow]) -> Drawn:
    state = sentence(goals[0]) if len(goals) == 1 else f"Your {len(goals)} goals: {tally(goals)}."
    line = f"A quiet week{', and I am still watching' if all(map(is_quiet, goals)) else ''}. {state}"
    return Drawn(line, [section(literal(line))])


def digest(entries: Sequence[Entry], folded: Sequence[Workflow], whole_tally: str | None) -> Drawn:
    blocks = (
        [header("Daily digest"), context(whole_tally)]
        if whole_tally
        else [context("Daily digest, continued")]
    )
    rows: list[str] = []
    for entry in entries:
        rows.append(status.row(entry.workflow, entry.actions_this_week))
        if entry.decisions:
            more = _rest(
                entry, sum(not each.closed_at for each in entry.decisions), entry.workflow.open_decisions
            )
            blocks += [*sections(rows[:-1], "\n\n"), section(rows[-1], more), *_cards(entry.decisions)]
            blocks, rows = [*blocks, DIVIDER], []
    blocks += sections(rows, "\n\n")
    if folded:
        names = [literal(goal.name) for goal in folded]
        blocks += sections([f":large_green_circle: *{len(folded)} quiet:* {names[0]}", *names[1:]], ", ")
    return Drawn(f"Daily digest: {whole_tally or 'continued'}", blocks)


def _daily_head(entry: Entry) -> list[Json]:
    notes = [f"• {literal(note)}" for note in entry.notes]
    lines = [
        status.headline(entry.workflow),
        *(f":warning: {literal(note)}" for note in entry.top),
        *status.remarks(entry.workflow),
        *alarms.lines(entry.workflow, entry.alarms),
        *notes,
    ]
    return [*sections(lines), *charts.drawn(entry.chart), *status.doubt(entry.workflow)]


def _cards(decisions: Sequence[Decision]) -> list[Json]:
    return [block for decision in decisions for block in card(decision, IN_A_LIST)]


def _rest(entry: Entry, drawn: int, total: int | None = None) -> Json | None:
    left = (len(entry.decisions) if total is None else total) - drawn
    return (
        link(phrases.counted(left, "more decision"), Decisions(goal=entry.workflow.id)) if left > 0 else None
    )
