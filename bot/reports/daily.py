"""The daily check, and the one message that it may send."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session

from bot.actions.refresh import up_to_date
from bot.alarms.ledger import is_snoozed, open_alarms
from bot.alarms.untold import has_untold_news, take_untold
from bot.decisions import cards
from bot.lib import clock, phrases
from bot.messages import mailboxes, outbox
from bot.messages.people import person
from bot.messages.views import Daily, GoalNews, Say, Weekly
from bot.metrics.status.assessment import dissent
from bot.metrics.status.periods import closing_line
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import has_model
from bot.workflows import log
from bot.workflows.queries import owned_by, spec_of
from storage.tables import Person, Status, Workflow

JOINED_PAST = 3
GOALS_A_MESSAGE = 10
MOST_NOTES = 12
# An alarm this new was itself today's message.
JUST_ANNOUNCED = 6 * clock.HOUR
CHECK_WAITS = "The goal check is still waiting for the model, so this goes by rules alone."
SEVERITY = {Status.ON_TRACK: 0, Status.AT_RISK: 1, Status.OFF_TRACK: 2}


class _News(NamedTuple):
    news: GoalNews
    # All it has to say is that alarms which the owner knows of are still open.
    is_repeat: bool


def check(tx: Session, workflow_id: int) -> None:
    workflow = tx.get_one(Workflow, workflow_id)
    if workflow.daily_due_at is None or workflow.daily_due_at > clock.now():
        return
    owner = person(tx, workflow.owner)
    owned = owned_by(tx, owner.id)
    due: Sequence[Workflow] = [workflow]
    if len(owned) > JOINED_PAST:
        # The first check of the owner's day is made for all their goals.
        due = [] if owner.joined_daily_on == clock.today(owner.timezone) else owned
        owner.joined_daily_on = clock.today(owner.timezone)
    checked = [goal for goal in due if goal.checked_on != clock.today(goal.timezone)]
    news = [each for goal in checked if (each := _news(tx, up_to_date(tx, goal)))]
    for goal in checked:
        goal.checked_on = clock.today(goal.timezone)
    for goal in (workflow, *checked):
        goal.daily_due_at = clock.next_daily(spec_of(goal).check_at, goal.timezone, goal.checked_on)
    if news:
        _send(tx, owner, news)
    _break_silence(tx, owner, owned)


def _send(tx: Session, owner: Person, news: Sequence[_News]) -> None:
    """Sends the daily message. Past its first page, goals that only repeat their alarms are just counted."""
    drawn = [each.news for place, each in enumerate(news) if place < GOALS_A_MESSAGE or not each.is_repeat]
    for page in pages(drawn):
        outbox.tell(tx, owner.id, page)
    if left := len(news) - len(drawn):
        rest = f"Alarms that I have told you of are still open for {phrases.counted(left, 'more goal')}"
        outbox.tell(tx, owner.id, Say(text=f"{rest}; `list` and my Home tab show them."))
    mailboxes.send(tx, owner.id, Daily(news=[each.news for each in news]))


def pages(news: list[GoalNews]) -> list[Daily]:
    """Splits the news into as many Slack messages as it takes."""
    starts = range(0, len(news), GOALS_A_MESSAGE)
    return [Daily(news=news[start : start + GOALS_A_MESSAGE]) for start in starts]


def _news(tx: Session, workflow: Workflow) -> _News | None:
    if workflow.paused_at:
        return None
    # Not at midnight: the count for a period's last day often arrives the next morning.
    last_check = workflow.checked_on or clock.day_of(workflow.created_at, workflow.timezone)
    if closing := closing_line(tx, workflow, last_check):
        log.tell_daily(tx, workflow, closing)
    if agent_queue.check_is_overdue(tx, workflow) and has_model(tx, workflow):
        log.tell_daily(tx, workflow, CHECK_WAITS, top=True)
    log.forget_stale_lines(tx, workflow)
    disagrees, workflow.verdict_is_news = workflow.verdict_is_news and dissent(workflow), False
    alarms = open_alarms(tx, workflow)
    never_applied = [each for each in cards.unapplied(tx, workflow) if each.chased]
    decisions = [*cards.open_decisions(tx, workflow), *never_applied]
    pressing = any(
        not each.told or (each.blocking and not each.answer and _is_old(each.created_at))
        for each in decisions
    )
    ringing = any(not is_snoozed(alarm) and (_is_old(alarm.opened_at) or not alarm.told) for alarm in alarms)
    # That a goal is not measured is for an alarm to say, at the alarm's time and unless it is snoozed.
    measured = workflow.status is not Status.NOT_MEASURED
    status = workflow.status if measured else workflow.told_status
    # A worse status is told at once; a better one once it has held for two checks.
    turned = status != workflow.told_status and (
        SEVERITY[status] > SEVERITY[workflow.told_status] or status == workflow.checked_status
    )
    unwell = decisions or workflow.untold_failures or (measured and status is not Status.ON_TRACK)
    lingering = unwell and _a_week_since(workflow.told_at, workflow.timezone)
    workflow.checked_status = status
    needs_attention = pressing or ringing or turned or lingering or disagrees
    if not (needs_attention or has_untold_news(tx, workflow) or log.has_news(tx, workflow)):
        return None
    workflow.told_status, workflow.told_at = status, clock.now()
    for decision in decisions:
        decision.told = True
    taken = log.take_lines(tx, workflow)
    top, notes = [note.text for note in taken if note.top], [note.text for note in taken if not note.top]
    all_told = all(alarm.told for alarm in alarms)
    top += take_untold(tx, workflow)
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"And {len(notes) - MOST_NOTES} more; `log` has what was decided."]
    news = GoalNews(goal=workflow.id, top=top, notes=notes, decisions=[each.id for each in decisions])
    return _News(news, ringing and all_told and not (top or notes or decisions or turned or disagrees))


def _break_silence(tx: Session, owner: Person, owned: Sequence[Workflow]) -> None:
    watched = [goal for goal in owned if not goal.paused_at]
    # A goal still to be checked today may have something to say.
    tomorrow = clock.tomorrow(owner.timezone)
    all_checked = all(goal.daily_due_at is None or goal.daily_due_at >= tomorrow for goal in owned)
    if not (watched and all_checked and _a_week_since(owner.told_at, owner.timezone)):
        return
    # A failure that came after its goal's check is for tomorrow's message, and the week was not quiet.
    if any(up_to_date(tx, goal).untold_failures for goal in watched) or outbox.has_undelivered(tx, owner.id):
        return
    weekly = Weekly(goals=[goal.id for goal in watched])
    outbox.tell(tx, owner.id, weekly)
    mailboxes.send(tx, owner.id, weekly)


def _is_old(moment: datetime) -> bool:
    return clock.now() - moment >= JUST_ANNOUNCED


def _a_week_since(moment: datetime | None, zone: str) -> bool:
    return moment is None or clock.today(zone) - clock.day_of(moment, zone) >= clock.WEEK
