"""What comes by the clock: the daily message and the weekly line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from blocks import alarms, charts, status
from blocks.cards import IN_A_LIST, card
from blocks.kit import DIVIDER, Drawn, actions, context, link, notice, sections
from blocks.text import Json, literal, when
from bot.lib import clock, phrases
from bot.messages.views import Decisions
from bot.metrics.chart import Chart
from bot.metrics.status.periods import closing
from bot.metrics.status.sentence import grounds, sentence, verdict
from bot.policy.holds import is_about_a_hold
from bot.reports.digest import is_quiet, tally
from storage.tables import Alarm, Decision, DecisionState, Workflow

MOST_BLOCKS = 50
BLOCKS_A_CARD = 3
MOST_CARDS = 8
MOST_WEEKLY_LINES = 10
STILL_ITS_DAY = 12 * clock.HOUR


@dataclass(frozen=True)
class GoalDay:
    workflow: Workflow
    decisions: Sequence[Decision]
    alarms: Sequence[Alarm] = ()
    notes: Sequence[str] = ()
    top: Sequence[str] = ()
    chart: Chart | None = None


def daily(entries: Sequence[GoalDay], sent_at: datetime) -> Drawn:
    heads = [_daily_head(entry) for entry in entries]
    # Each goal keeps room for its buttons and a divider, so that only cards are ever left out.
    kept = sum(len(head) + len(_buttons(entry, ())) + 1 for entry, head in zip(entries, heads, strict=True))
    cards_left = min(MOST_CARDS, (MOST_BLOCKS - kept) // BLOCKS_A_CARD)
    blocks: list[Json] = []
    for entry, head in zip(entries, heads, strict=True):
        drawn = entry.decisions[: max(0, cards_left)]
        cards_left -= len(drawn)
        blocks += [*[DIVIDER] * bool(blocks), *head, *_buttons(entry, drawn), *cards(drawn)]
    if is_old(sent_at):
        blocks.insert(0, redrawn())
    return Drawn(_daily_summary(entries), blocks)


def weekly(goals: Sequence[Workflow]) -> Drawn:
    state = sentence(goals[0]) if len(goals) == 1 else f"Your {len(goals)} goals: {tally(goals)}."
    quiet = all(map(is_quiet, goals))
    lead = "A quiet week, and I am still watching" if quiet else "Where things stand this week"
    rest = alarms.unsettled(
        sum(goal.open_alarms for goal in goals), sum(goal.untold_failures for goal in goals)
    )
    line = notice(f"{lead}. {state} {rest}".rstrip())
    return Drawn(line.summary, [*line.blocks, *sections(_weekly_details(goals))])


def _weekly_details(goals: Sequence[Workflow]) -> list[str]:
    """Names the goals that a count would hide, and gives the periods that ended in the week."""
    several = len(goals) > 1
    lines = [status.headline(goal) for goal in goals if several and not is_quiet(goal)]
    for goal in goals:
        if period := closing(goal, clock.today(goal.timezone) - clock.WEEK):
            lines.append(f"• {f'{literal(goal.name)}: ' * several}{literal(period.line)}")
    if len(lines) > MOST_WEEKLY_LINES:
        lines[MOST_WEEKLY_LINES:] = [f"And {len(lines) - MOST_WEEKLY_LINES} more; `list` has every goal."]
    return lines


def is_old(sent_at: datetime) -> bool:
    return clock.now() - sent_at >= STILL_ITS_DAY


def redrawn() -> Json:
    """The line that dates a redrawn message, so that it does not pass for what was known when sent."""
    return context(f"Brought up to date: {when(clock.now())}")


def _daily_summary(entries: Sequence[GoalDay]) -> str:
    """The notification. It counts what needs attention, since a bare "on track" would not be opened."""
    goals = [entry.workflow for entry in entries]
    alarming, warnings = sum(len(each.alarms) for each in entries), sum(len(each.top) for each in entries)
    counts = {"alarm": alarming, "warning": warnings}
    more = [phrases.counted(how_many, what) for what, how_many in counts.items() if how_many]
    if len(goals) > 1:
        return " · ".join([f"Your goals today: {tally(goals)}", *more])
    [goal] = goals
    if goal.open_decisions and not goal.paused_at:
        more.append(f"{phrases.counted(goal.open_decisions, 'decision')} waiting")
    return f"{verdict(goal)}{f', with {phrases.listed(more)}' * bool(more)}: {grounds(goal)}"


def _daily_head(entry: GoalDay) -> list[Json]:
    lines = [
        status.headline(entry.workflow),
        *(f":warning: {literal(note)}" for note in entry.top),
        *status.own_verdict(entry.workflow),
        *([] if any(map(is_about_a_hold, entry.decisions)) else status.hold(entry.workflow)),
        *alarms.under_status(entry.workflow, entry.alarms, entry.decisions),
        *(f"• {literal(note)}" for note in entry.notes),
    ]
    return [*sections(lines), *charts.drawn(entry.chart)]


def _buttons(entry: GoalDay, drawn: Sequence[Decision]) -> list[Json]:
    return actions(
        *alarms.answer_buttons(entry.workflow, entry.alarms),
        alarms.reading_button(entry.workflow, entry.alarms),
        alarms.snooze_button(entry.workflow, entry.alarms),
        *alarms.retire_buttons(entry.workflow, entry.alarms),
        more_decisions(entry.workflow, drawn, entry.decisions[len(drawn) :]),
    )


def cards(decisions: Sequence[Decision]) -> list[Json]:
    return [block for decision in decisions for block in card(decision, IN_A_LIST)]


def more_decisions(
    workflow: Workflow, drawn: Sequence[Decision], left_out: Sequence[Decision] = ()
) -> Json | None:
    left = workflow.open_decisions - sum(each.state is DecisionState.OPEN for each in drawn)
    # An answer that nobody has picked up needs the owner too.
    left += sum(each.state is DecisionState.ANSWERED for each in left_out)
    return link(phrases.counted(left, "more decision"), Decisions(goal=workflow.id)) if left > 0 else None
