"""Alarms: as their own message, and as lines in another."""

from collections.abc import Callable, Sequence

from blocks.actions import Action, Form, Target
from blocks.kit import Drawn, actions, button, context, sections
from blocks.text import Json, ago, literal, when
from bot import phrases
from bot.alarms.ledger import is_snoozed
from bot.alarms.survey import facts_of
from bot.alarms.wording import UNMEASURED, account, advice, ending, headline, since_the_last
from bot.goals.lookup import spec_of
from bot.status.standing import standing_of
from bot.workflows.holds import ELSEWHERE
from bot.workflows.plan import starts_any, starts_elsewhere
from storage.tables import Alarm, AlarmKind, Decision, Workflow

MOST_LINES = 25


def message(
    workflow: Workflow,
    alarms: Sequence[Alarm],
    asked: Sequence[Decision],
    lead: str | None,
    *,
    for_owner: bool,
) -> Drawn:
    alarms = _in_order(alarms)
    ringing = [alarm for alarm in alarms if not alarm.closed_at]
    told = _listed(alarms, "• " * (len(alarms) > 1), lambda alarm: _line(workflow, alarm))
    if not ringing:
        return _over(workflow, told, for_owner=for_owner)
    trouble = phrases.listed(list(dict.fromkeys(headline(workflow, alarm) for alarm in ringing)))
    title = f"{workflow.name} {trouble}"
    blocks = [context(lead)] if lead and not all(map(is_snoozed, ringing)) else []
    blocks += sections([f":rotating_light: *{literal(title)}*", *told, *_snoozed(ringing)])
    batch = ringing[0].batch
    buttons = actions(
        reading_button(workflow, ringing),
        snooze_button(workflow, ringing, 1, batch),
        snooze_button(workflow, ringing, 7, batch),
        pause_button(workflow) if for_owner else None,
        *retire_buttons(workflow, ringing),
    )
    blocks += [context(advice(workflow, ringing[0], asked)), *buttons]
    return Drawn(f"{title}. {account(workflow, ringing[0])}", blocks)


def under_status(workflow: Workflow, alarms: Sequence[Alarm], asked: Sequence[Decision]) -> list[str]:
    """The open ones, below a headline that has already said since when the goal is not measured."""
    standing = standing_of(workflow)

    def line(alarm: Alarm) -> str:
        if standing.gap and alarm.kind in UNMEASURED and alarm.subject == standing.metric:
            return f"{since_the_last(alarm)} {advice(workflow, alarm, asked)}".lstrip()
        return _line(workflow, alarm)

    return [*_listed(_in_order(alarms), ":rotating_light: ", line), *_snoozed(alarms)]


def reading_button(workflow: Workflow, alarms: Sequence[Alarm]) -> Json | None:
    metric = next((alarm.subject for alarm in alarms if alarm.kind in UNMEASURED), None)
    return button("Type a reading", Form.REPORT, Target(goal=workflow.id, name=metric)) if metric else None


def snooze_button(
    workflow: Workflow, alarms: Sequence[Alarm], days: int = 7, batch: int | None = None
) -> Json | None:
    if all(map(is_snoozed, alarms)):
        return None
    label = f"Snooze a {'day' if days == 1 else 'week'}"
    return button(label, Action.SNOOZE, Target(goal=workflow.id, id=batch, number=days))


def pause_button(workflow: Workflow) -> Json:
    ask = f"I will say nothing about this goal until you resume it. {_work_while_paused(workflow)}"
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


def _over(workflow: Workflow, told: list[str], *, for_owner: bool) -> Drawn:
    if not workflow.paused_at:
        title = f"{workflow.name}: this alarm is over"
        return Drawn(title, sections([f":white_check_mark: *{literal(title)}*", *told]))
    title = f"{workflow.name} is paused"
    blocks = sections([f":double_vertical_bar: *{literal(title)}*", *told])
    until = when(workflow.paused_until) if workflow.paused_until else "it is resumed"
    blocks.append(context(f"I will say nothing until {until}. {_work_while_paused(workflow)}"))
    resume = button("Resume", Action.RESUME, Target(goal=workflow.id))
    return Drawn(title, blocks + actions(resume if for_owner else None))


def _work_while_paused(workflow: Workflow) -> str:
    spec = spec_of(workflow)
    if not starts_any(spec):
        return "I cannot stop the workflow itself."
    return f"I start no runs. {ELSEWHERE}" if starts_elsewhere(spec) else "I start no runs."


def _in_order(alarms: Sequence[Alarm]) -> list[Alarm]:
    """What is still open first, and the goal's number before its runs."""
    return sorted(alarms, key=lambda alarm: (alarm.closed_at is not None, list(AlarmKind).index(alarm.kind)))


def _listed(alarms: Sequence[Alarm], bullet: str, line: Callable[[Alarm], str]) -> list[str]:
    written = [bullet + line(alarm) for alarm in alarms[:MOST_LINES]]
    return written + [f"And {len(alarms) - MOST_LINES} more."] * (len(alarms) > MOST_LINES)


def _line(workflow: Workflow, alarm: Alarm) -> str:
    told = account(workflow, alarm, ago, literal)
    return f"~{told}~\n{literal(ending(alarm))}" if alarm.closed_at else told


def _snoozed(ringing: Sequence[Alarm]) -> list[str]:
    ends = [alarm.snoozed_until for alarm in ringing if alarm.snoozed_until and is_snoozed(alarm)]
    if not ends:
        return []
    which = "Snoozed" if len(ends) == len(ringing) else f"{len(ends)} of these snoozed"
    return [f":zzz: {which} until {when(min(ends))}."]
