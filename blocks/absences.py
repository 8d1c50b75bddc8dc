"""An absence's terms, and the summary that its owner comes back to."""

from collections.abc import Sequence
from typing import NamedTuple

from blocks import alarms, status
from blocks.kit import DIVIDER, Drawn, actions, context, link, section, sections
from blocks.text import Json, brief, literal, mention, on_day, when
from bot.lib import phrases
from bot.messages.views import Decisions, Log
from storage.tables import Absence, Alarm, LogEntry, Workflow

MOST_NAMED = 12
MOST_GOALS = 6
MOST_ENTRIES = 4
NOT_THEIRS = "change the goal, its target, autonomy, people or credentials, or answer for always"


class Meanwhile(NamedTuple):
    workflow: Workflow
    # Those that opened, or were still open.
    alarms: Sequence[Alarm]
    entries: Sequence[LogEntry]

    @property
    def is_quiet(self) -> bool:
        return not (self.alarms or self.entries or self.workflow.open_decisions)


def for_owner(absence: Absence, covered: Sequence[Workflow], kept: Sequence[Workflow]) -> Drawn:
    stand_in = mention(absence.stand_in)
    if absence.until is None:
        return Drawn("You are back", [section(f"{stand_in} stood in for you. That has ended.")])
    still = ["spending"] * (not absence.spending) + [f"{_named(kept)} (private)"] * bool(kept)
    more = " and ".join(["spending"] * (not absence.spending) + ["private"] * bool(kept))
    lines = [f":palm_tree: *{stand_in} stands in for you until {when(absence.until)}.*"]
    if covered:
        lines.append(f"They get the alarms, cards and daily messages of {_named(covered)}, open ones too.")
    if still:
        lines.append(
            f"I still come to you about {phrases.listed(still)}. "
            f"To hand that on too, say it again with `{more}` at the end."
        )
    rest = context(f"They cannot {NOT_THEIRS}. `back` ends this early, and you return to one summary.")
    return Drawn("You are away", [*sections(lines), rest])


def for_stand_in(absence: Absence, name: str, covered: Sequence[Workflow]) -> Drawn:
    owner, summary = mention(absence.user_id), f"You stand in for {name}"
    if absence.until is None or not covered:
        return Drawn(
            summary, [section(f"{owner} named you as their stand-in. None of their goals is with you now.")]
        )
    spending = "Spending is yours to decide too." if absence.spending else "Spending stays with them."
    lines = [
        f":palm_tree: *You stand in for {owner} until {when(absence.until)}.*",
        f"You get the alarms and cards of {_named(covered)}, and answer them in your own name. {spending}",
    ]
    return Drawn(summary, [*sections(lines), context(f"You cannot {NOT_THEIRS}.")])


def summary(absence: Absence, goals: Sequence[Meanwhile]) -> Drawn:
    eventful, quiet = (
        [each for each in goals if not each.is_quiet],
        [each.workflow for each in goals if each.is_quiet],
    )
    counts = {
        "decision": sum(each.workflow.open_decisions for each in goals),
        "open alarm": sum(each.workflow.open_alarms for each in goals),
    }
    waiting = phrases.listed([phrases.counted(many, what) for what, many in counts.items() if many])
    verdict = f"Waiting for you: {waiting}." if waiting else "Nothing waits for you."
    since = f"{mention(absence.stand_in)} stood in from {on_day(absence.began_at)}."
    blocks = [section(f":wave: *Welcome back. {verdict}*\n{since}")]
    for each in eventful[:MOST_GOALS]:
        blocks += [DIVIDER, *_goal(each)]
    rest = [*(each.workflow for each in eventful[MOST_GOALS:]), *quiet]
    rows = [status.row(each) for each in rest[:MOST_NAMED]]
    rows += [f"And {len(rest) - MOST_NAMED} more; `list` has every goal."] * (len(rest) > MOST_NAMED)
    return Drawn(f"Welcome back. {verdict}", blocks + ([DIVIDER, *sections(rows, "\n\n")] if rows else []))


def _goal(it: Meanwhile) -> list[Json]:
    workflow, ringing = it.workflow, [each for each in it.alarms if not (each.closed_at or each.suspended)]
    lines = [status.headline(workflow), *alarms.under_status(workflow, ringing[:MOST_ENTRIES], ())]
    if ended := sum(each.closed_at is not None for each in it.alarms):
        lines.append(f"• {phrases.counted(ended, 'alarm')} came and went.")
    for entry in it.entries[:MOST_ENTRIES]:
        who = mention(entry.person) if entry.person else "Pulse"
        lines.append(f"• {on_day(entry.at)}, {who}: {brief(entry.what, 140)}")
    more = len(it.entries) > MOST_ENTRIES
    decide = link(f"{workflow.open_decisions} to decide", Decisions(goal=workflow.id)) | {"style": "primary"}
    rest = link(f"{len(it.entries) - MOST_ENTRIES} more in the log", Log(goal=workflow.id))
    return [*sections(lines), *actions(decide if workflow.open_decisions else None, rest if more else None)]


def _named(goals: Sequence[Workflow]) -> str:
    names = [literal(each.name) for each in goals[:MOST_NAMED]]
    return phrases.listed(names + [f"{len(goals) - MOST_NAMED} more"] * (len(goals) > MOST_NAMED))
