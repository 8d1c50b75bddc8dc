"""Alarms: as their own message, and as lines in another."""

from collections.abc import Sequence

from blocks.actions import Action, Form, Target
from blocks.kit import Drawn, actions, button, context, sections
from blocks.text import Json, ago, literal, when
from bot import phrases
from bot.alarms.ledger import is_snoozed
from bot.alarms.survey import facts_of
from bot.alarms.wording import ADVICE, UNMEASURED, account, ending, headline
from storage.tables import Alarm, AlarmKind, Workflow

MOST_LINES = 25


def message(workflow: Workflow, alarms: Sequence[Alarm], lead: str | None) -> Drawn:
    alarms = _in_order(alarms)
    ringing = [alarm for alarm in alarms if not alarm.closed_at]
    told = lines(workflow, alarms, "• " * (len(alarms) > 1))
    if not ringing:
        return _over(workflow, told)
    trouble = phrases.listed(list(dict.fromkeys(headline(workflow, alarm) for alarm in ringing)))
    title = f"{workflow.name} {trouble}"
    blocks = [context(lead)] if lead else []
    blocks += sections([f":rotating_light: *{literal(title)}*", *told])
    blocks += [context(ADVICE[ringing[0].kind]), *actions(*_buttons(workflow, ringing))]
    return Drawn(f"{title}. {account(workflow, ringing[0])}", blocks)


def lines(workflow: Workflow, alarms: Sequence[Alarm], bullet: str = ":rotating_light: ") -> list[str]:
    written = [bullet + _line(workflow, alarm) for alarm in _in_order(alarms)[:MOST_LINES]]
    return written + [f"And {len(alarms) - MOST_LINES} more."] * (len(alarms) > MOST_LINES)


def snooze_button(
    workflow: Workflow, alarms: Sequence[Alarm], days: int = 7, batch: int | None = None
) -> Json | None:
    if all(map(is_snoozed, alarms)):
        return None
    label = f"Snooze a {'day' if days == 1 else 'week'}"
    return button(label, Action.SNOOZE, Target(goal=workflow.id, id=batch, number=days))


def pause_button(workflow: Workflow) -> Json:
    ask = "I will say nothing about this goal until you resume it. The workflow itself keeps running."
    return button("Pause the goal", Action.PAUSE, Target(goal=workflow.id), ask=ask)


def retire_buttons(workflow: Workflow, alarms: Sequence[Alarm]) -> list[Json]:
    """For routes that are expected only because they once ran."""
    routes = dict.fromkeys(alarm.subject for alarm in alarms if facts_of(alarm).retirable)
    return [
        button(
            f"Stop expecting {route or 'unnamed runs'}",
            Action.FORGET_ROUTE,
            Target(goal=workflow.id, name=route),
        )
        for route in routes
    ][:5]


def _over(workflow: Workflow, told: list[str]) -> Drawn:
    if not workflow.paused_at:
        title = f"{workflow.name}: this alarm is over"
        return Drawn(title, sections([f":white_check_mark: *{literal(title)}*", *told]))
    title = f"{workflow.name} is paused"
    blocks = sections([f":double_vertical_bar: *{literal(title)}*", *told])
    blocks.append(context("I will say nothing until you resume it. I cannot stop the workflow itself."))
    return Drawn(title, blocks + actions(button("Resume", Action.RESUME, Target(goal=workflow.id))))


def _in_order(alarms: Sequence[Alarm]) -> list[Alarm]:
    """What is still open first, and the goal's number before its runs."""
    return sorted(alarms, key=lambda alarm: (alarm.closed_at is not None, list(AlarmKind).index(alarm.kind)))


def _line(workflow: Workflow, alarm: Alarm) -> str:
    told = account(workflow, alarm, ago, literal)
    if alarm.closed_at:
        return f"~{told}~\n{literal(ending(alarm))}"
    if alarm.snoozed_until and is_snoozed(alarm):
        return f"{told} :zzz: Snoozed until {when(alarm.snoozed_until)}."
    return told


def _buttons(workflow: Workflow, ringing: Sequence[Alarm]) -> list[Json | None]:
    unmeasured = next((alarm.subject for alarm in ringing if alarm.kind in UNMEASURED), None)
    return [
        button("Type a reading", Form.REPORT, Target(goal=workflow.id, name=unmeasured))
        if unmeasured
        else None,
        snooze_button(workflow, ringing, 1, ringing[0].batch),
        snooze_button(workflow, ringing, 7, ringing[0].batch),
        pause_button(workflow),
        *retire_buttons(workflow, ringing),
    ]
