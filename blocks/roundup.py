"""The alarms of many goals in one message: a row for each, which opens its own alarm and buttons."""

from collections.abc import Sequence
from typing import NamedTuple

from blocks import alarms
from blocks.actions import Action, Target
from blocks.kit import Drawn, actions, button, link, section
from blocks.text import Json, ago, literal
from bot.alarms.ledger import is_ringing, is_snoozed
from bot.alarms.sentences import account
from bot.lib import phrases
from bot.messages.views import Alarms
from storage.tables import Alarm, Workflow

# Slack has an unpublished limit, of about 11,000 characters, on all the blocks of a message.
ROOM_FOR_AN_ERROR = 60


class Row(NamedTuple):
    workflow: Workflow
    batch: int
    alarms: Sequence[Alarm]


def roundup(key: str, rows: Sequence[Row]) -> Drawn:
    goals = list({row.workflow.id: row.workflow for row in rows}.values())
    ringing = {row.workflow.id for row in rows if any(map(is_ringing, row.alarms))}
    title = f"Alarms for {phrases.counted(len(goals), 'goal')}"
    if len(ringing) < len(goals):
        title += f", {len(ringing) or 'none'} still open"
    blocks = [section(f"*{title}*"), *map(_row, rows)]
    loud = (row for row in rows if any(is_ringing(each) and not is_snoozed(each) for each in row.alarms))
    if row := next(loud, None):
        day, week = (Target(goal=row.workflow.id, name=key, number=days) for days in (1, 7))
        blocks += actions(
            button("Snooze all for a day", Action.SNOOZE, day),
            button("Snooze all for a week", Action.SNOOZE, week),
        )
    return Drawn(f"{title}: {phrases.listed([goal.name for goal in goals])}", blocks)


def _row(row: Row) -> Json:
    icon, title = alarms.heading(row.workflow, row.alarms)
    ringing = list(filter(is_ringing, row.alarms))
    if ringing and all(map(is_snoozed, ringing)):
        icon = ":zzz:"
    told = account(row.workflow, alarms.in_order(row.alarms)[0], ago, literal, ROOM_FOR_AN_ERROR)
    opens = link("Open", Alarms(goal=row.workflow.id, batch=row.batch))
    return section(f"{icon} *{literal(title)}*\n{told} {' '.join(alarms.taken(ringing))}".rstrip(), opens)
