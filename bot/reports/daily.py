"""The daily check, and the one message that it may send."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session

from bot.actions.refresh import up_to_date
from bot.alarms import number_requests
from bot.alarms.ledger import is_snoozed, open_alarms
from bot.alarms.sentences import is_typed_in
from bot.alarms.untold import has_untold_news, take_untold
from bot.decisions import cards
from bot.lib import clock, phrases
from bot.messages import mailboxes, outbox
from bot.messages.people import person
from bot.messages.views import Daily, GoalNews, Say, Weekly
from bot.metrics.status.assessment import dissent
from bot.metrics.status.periods import closing
from bot.policy.learned_schedules import offer_schedules
from bot.reports import digest, status_news
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import has_model
from bot.workflows import log
from bot.workflows.queries import in_the_care_of, spec_of
from storage.tables import Alarm, Decision, Person, Workflow

JOINED_PAST = 3
GOALS_A_MESSAGE = 10
MOST_NOTES = 12
# An alarm this new was itself today's message.
JUST_ANNOUNCED = 6 * clock.HOUR
CHECK_WAITS = "The goal check is still waiting for the model, so this goes by rules alone."


class _News(NamedTuple):
    news: GoalNews
    # All it has to say is that alarms which the owner knows of are still open.
    is_repeat: bool


class _Review(NamedTuple):
    """What there is to tell of a goal."""

    goal: Workflow
    alarms: Sequence[Alarm]
    decisions: Sequence[Decision]
    # Its status, or the agent's verdict, is news.
    has_turned: bool
    is_ringing: bool
    has_news: bool
    # Something is amiss that is worth a reminder once a week.
    lingers: bool


def check(tx: Session, workflow_id: int) -> None:
    workflow = tx.get_one(Workflow, workflow_id)
    if workflow.daily_due_at is None or workflow.daily_due_at > clock.now():
        return
    reader = person(tx, workflow.on_duty)
    theirs = in_the_care_of(tx, reader.id)
    due: Sequence[Workflow] = [workflow]
    if len(theirs) > JOINED_PAST:
        # The first check of the owner's day is made for all their goals.
        due = [] if reader.joined_daily_on == clock.today(reader.timezone) else theirs
        reader.joined_daily_on = clock.today(reader.timezone)
    checked = [goal for goal in due if goal.checked_on != clock.today(goal.timezone)]
    reviews = [_check(tx, up_to_date(tx, goal)) for goal in checked if not goal.paused_at]
    told = [each for each in reviews if each.has_news]
    if any(each.lingers and _a_week_since(each.goal.told_at, each.goal.timezone) for each in reviews):
        told += _reminders(tx, theirs, reviews)
    news = [_take_news(tx, each) for each in told]
    for goal in checked:
        goal.checked_on = clock.today(goal.timezone)
    for goal in (workflow, *checked):
        goal.daily_due_at = clock.next_daily(spec_of(goal).check_at, goal.timezone, goal.checked_on)
    if news:
        _send(tx, reader, news)
    _break_silence(tx, reader, theirs)


def _send(tx: Session, reader: Person, news: Sequence[_News]) -> None:
    """Sends the daily message. Past its first page, goals that only repeat their alarms are just counted."""
    drawn = [each.news for place, each in enumerate(news) if place < GOALS_A_MESSAGE or not each.is_repeat]
    for page in pages(drawn):
        outbox.tell(tx, reader.id, page)
    if left := len(news) - len(drawn):
        rest = f"Alarms that I have told you of are still open for {phrases.counted(left, 'more goal')}"
        outbox.tell(tx, reader.id, Say(text=f"{rest}; `list` and my Home tab show them."))
    mailboxes.send(tx, reader.id, Daily(news=[each.news for each in news]))


def pages(news: list[GoalNews]) -> list[Daily]:
    """Splits the news into as many Slack messages as it takes."""
    starts = range(0, len(news), GOALS_A_MESSAGE)
    return [Daily(news=news[start : start + GOALS_A_MESSAGE]) for start in starts]


def _check(tx: Session, workflow: Workflow) -> _Review:
    # Not at midnight: the count for a period's last day often arrives the next morning.
    last_check = workflow.checked_on or clock.day_of(workflow.created_at, workflow.timezone)
    if period := closing(workflow, last_check):
        log.tell_daily(tx, workflow, period.line, quiet=period.is_met)
    if agent_queue.check_is_overdue(tx, workflow) and has_model(tx, workflow):
        log.tell_daily(tx, workflow, CHECK_WAITS, top=True)
    log.forget_stale_lines(tx, workflow)
    offer_schedules(tx, workflow)
    if is_typed_in(spec_of(workflow)) and (review_at := digest.next_review(tx, workflow)):
        number_requests.before_a_review(tx, workflow, review_at)
    status_news.note_check(workflow)
    review = _review(tx, workflow)
    workflow.verdict_is_news = False
    return review


def _review(tx: Session, workflow: Workflow) -> _Review:
    alarms = open_alarms(tx, workflow)
    never_applied = [each for each in cards.unapplied(tx, workflow) if each.chased]
    decisions = [*cards.open_decisions(tx, workflow), *never_applied]
    pressing = any(
        not each.told or (each.blocking and not each.answer and _is_old(each.created_at))
        for each in decisions
    )
    ringing = any(not is_snoozed(alarm) and (_is_old(alarm.opened_at) or not alarm.told) for alarm in alarms)
    turned = status_news.has_turned(workflow) or bool(workflow.verdict_is_news and dissent(workflow))
    has_news = pressing or ringing or turned or has_untold_news(tx, workflow) or log.has_news(tx, workflow)
    lingers = bool(decisions or workflow.untold_failures or status_news.lingers(workflow))
    return _Review(workflow, alarms, decisions, turned, ringing, has_news, lingers)


def _reminders(tx: Session, theirs: Sequence[Workflow], reviews: Sequence[_Review]) -> list[_Review]:
    """All the owner's lingering goals, so that their reminders fall in one message, this week and next."""
    reviewed = {each.goal.id for each in reviews}
    others = [
        _review(tx, up_to_date(tx, goal))
        for goal in theirs
        if not (goal.id in reviewed or goal.paused_at or _was_told_today(goal))
    ]
    # One with news has a message of its own, at its own check.
    return [each for each in (*reviews, *others) if each.lingers and not each.has_news]


def _take_news(tx: Session, review: _Review) -> _News:
    """Gives what there is to tell, and counts it as told."""
    workflow, alarms, decisions = review.goal, review.alarms, review.decisions
    status_news.note_shown(workflow)
    workflow.told_at = clock.now()
    for decision in decisions:
        decision.told = True
    taken = log.take_lines(tx, workflow)
    top, notes = [note.text for note in taken if note.top], [note.text for note in taken if not note.top]
    all_told = all(alarm.told for alarm in alarms)
    top += take_untold(tx, workflow)
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"And {len(notes) - MOST_NOTES} more; `log` has what was decided."]
    news = GoalNews(goal=workflow.id, top=top, notes=notes, decisions=[each.id for each in decisions])
    return _News(
        news, review.is_ringing and all_told and not (top or notes or decisions or review.has_turned)
    )


def _break_silence(tx: Session, reader: Person, theirs: Sequence[Workflow]) -> None:
    watched = [goal for goal in theirs if not goal.paused_at]
    # A goal still to be checked today may have something to say.
    tomorrow = clock.tomorrow(reader.timezone)
    all_checked = all(goal.daily_due_at is None or goal.daily_due_at >= tomorrow for goal in theirs)
    if not (watched and all_checked and _a_week_since(reader.told_at, reader.timezone)):
        return
    # A failure that came after its goal's check is for tomorrow's message, and the week was not quiet.
    if any(up_to_date(tx, goal).untold_failures for goal in watched) or outbox.has_undelivered(tx, reader.id):
        return
    for goal in watched:
        status_news.note_shown(goal)
    weekly = Weekly(goals=[goal.id for goal in watched])
    outbox.tell(tx, reader.id, weekly)
    mailboxes.send(tx, reader.id, weekly)


def _is_old(moment: datetime) -> bool:
    return clock.now() - moment >= JUST_ANNOUNCED


def _was_told_today(goal: Workflow) -> bool:
    return goal.told_at is not None and goal.told_at >= clock.start_of(
        clock.today(goal.timezone), goal.timezone
    )


def _a_week_since(moment: datetime | None, zone: str) -> bool:
    return moment is None or clock.today(zone) - clock.day_of(moment, zone) >= clock.WEEK
