"""What comes by the clock: the daily message, the weekly line and the digest."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from blocks import alarms, charts, status
from blocks.cards import IN_A_LIST, card
from blocks.kit import DIVIDER, Drawn, actions, context, header, link, section, sections
from blocks.text import Json, literal, when
from bot import clock, phrases
from bot.chart import Chart
from bot.digest import is_quiet, tally
from bot.shows import Decisions
from bot.status.sentence import grounds, sentence, verdict
from bot.workflows.holds import is_about_a_hold
from storage.tables import Alarm, Decision, DecisionState, Workflow

MOST_BLOCKS = 50
BLOCKS_A_CARD = 3
MOST_CARDS = 8
STILL_ITS_DAY = 12 * clock.HOUR


@dataclass(frozen=True)
class Entry:
    workflow: Workflow
    decisions: Sequence[Decision]
    alarms: Sequence[Alarm] = ()
    notes: Sequence[str] = ()
    top: Sequence[str] = ()
    actions_this_week: int = 0
    chart: Chart | None = None


def daily(entries: Sequence[Entry], sent_at: datetime) -> Drawn:
    heads = [_daily_head(entry) for entry in entries]
    # Each goal keeps room for its buttons and a divider, so that only cards are ever left out.
    cards_left = min(MOST_CARDS, (MOST_BLOCKS - sum(len(head) + 2 for head in heads)) // BLOCKS_A_CARD)
    blocks: list[Json] = []
    for entry, head in zip(entries, heads, strict=True):
        drawn = entry.decisions[: max(0, cards_left)]
        cards_left -= len(drawn)
        buttons = actions(
            alarms.reading_button(entry.workflow, entry.alarms),
            alarms.snooze_button(entry.workflow, entry.alarms),
            *alarms.retire_buttons(entry.workflow, entry.alarms),
            more_decisions(entry.workflow, drawn),
        )
        blocks += [*[DIVIDER] * bool(blocks), *head, *buttons, *cards(drawn)]
    if is_old(sent_at):
        blocks.insert(0, redrawn())
    return Drawn(_daily_summary(entries), blocks)


def weekly(goals: Sequence[Workflow]) -> Drawn:
    state = sentence(goals[0]) if len(goals) == 1 else f"Your {len(goals)} goals: {tally(goals)}."
    line = f"A quiet week{', and I am still watching' if all(map(is_quiet, goals)) else ''}. {state}"
    return Drawn(line, [section(literal(line))])


def digest(
    entries: Sequence[Entry], folded: Sequence[Workflow], whole_tally: str | None, sent_at: datetime
) -> Drawn:
    blocks = [header("Daily digest")] if whole_tally else []
    # The tally is as it was when the digest was made, and an answer outdates it.
    outdated = is_old(sent_at) or any(each.closed_at for entry in entries for each in entry.decisions)
    blocks.append(redrawn() if outdated else context(whole_tally or "Daily digest, continued"))
    rows: list[str] = []
    for entry in entries:
        rows.append(status.row(entry.workflow, entry.actions_this_week))
        if entry.decisions:
            more = more_decisions(entry.workflow, entry.decisions)
            blocks += [*sections(rows[:-1], "\n\n"), section(rows[-1], more), *cards(entry.decisions)]
            blocks, rows = [*blocks, DIVIDER], []
    blocks += sections(rows, "\n\n")
    if folded:
        names = [literal(goal.name) for goal in folded]
        blocks += sections([f":large_green_circle: *{len(folded)} quiet:* {names[0]}", *names[1:]], ", ")
    return Drawn(f"Daily digest: {whole_tally or 'continued'}", blocks)


def is_old(sent_at: datetime) -> bool:
    return clock.now() - sent_at >= STILL_ITS_DAY


def redrawn() -> Json:
    """A message is drawn again when one of its cards changes, and must not pass for what was known then."""
    return context(f"Brought up to date: {when(clock.now())}")


def _daily_summary(entries: Sequence[Entry]) -> str:
    """A notification that says only "on track" would not be opened."""
    goals = [entry.workflow for entry in entries]
    if len(goals) > 1:
        return f"Your goals today: {tally(goals)}"
    [goal] = goals
    asking = goal.open_decisions and not goal.paused_at
    waiting = f", with {phrases.counted(goal.open_decisions, 'decision')} waiting" if asking else ""
    return f"{verdict(goal)}{waiting}: {grounds(goal)}"


def _daily_head(entry: Entry) -> list[Json]:
    notes = [f"• {literal(note)}" for note in entry.notes]
    lines = [
        status.headline(entry.workflow),
        *(f":warning: {literal(note)}" for note in entry.top),
        *status.own_verdict(entry.workflow),
        *([] if any(map(is_about_a_hold, entry.decisions)) else status.hold(entry.workflow)),
        *alarms.under_status(entry.workflow, entry.alarms, entry.decisions),
        *notes,
    ]
    return [*sections(lines), *charts.drawn(entry.chart), *status.doubt(entry.workflow)]


def cards(decisions: Sequence[Decision]) -> list[Json]:
    return [block for decision in decisions for block in card(decision, IN_A_LIST)]


def more_decisions(workflow: Workflow, drawn: Sequence[Decision]) -> Json | None:
    left = workflow.open_decisions - sum(each.state is DecisionState.OPEN for each in drawn)
    return link(phrases.counted(left, "more decision"), Decisions(goal=workflow.id)) if left > 0 else None
