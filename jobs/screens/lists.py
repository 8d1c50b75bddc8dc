"""Messages about several goals."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice

from sqlmodel import col

from blocks import charts, daily_message, digest, replies, roundup, work
from blocks.daily_message import GoalDay
from blocks.kit import Drawn, notice
from bot.actions.refresh import up_to_date
from bot.alarms import ledger
from bot.decisions.cards import open_decisions
from bot.lib import clock
from bot.messages import views
from bot.messages.people import is_admin, name_of
from bot.metrics import notes
from bot.policy import shared_goals
from bot.reports import details
from bot.reports.digest import is_quiet
from bot.workflows import log
from bot.workflows.queries import by_urgency, closed_to, seen_by, steered_by
from jobs.screens.goals import chart
from jobs.screens.screen import Screen
from pulse.errors import NotFound
from storage.tables import Status, Workflow

ROWS_A_PAGE = 20
NOTE_SHOWN_FOR = 5 * clock.WEEK
NO_LONGER_OPEN = "These goals are no longer open to you."


def goal_list(screen: Screen, view: views.GoalList) -> Drawn:
    seen = seen_by(screen.viewer_id)
    query = by_urgency(seen.where(steered_by(screen.viewer_id or "")) if view.own else seen)
    query = query.offset(view.page * ROWS_A_PAGE)
    goals = [up_to_date(screen.tx, goal) for goal in screen.tx.exec(query.limit(ROWS_A_PAGE + 1)).all()]
    more = len(goals) > ROWS_A_PAGE
    hidden: Sequence[Workflow] = []
    if view.own and not goals:
        return notice("You own or share no goal. Say “list” for every goal that you can see.")
    if screen.viewer and is_admin(screen.viewer) and not (more or view.own):
        hidden = screen.tx.exec(closed_to(screen.viewer.id)).all()
    if not goals and not hidden:
        return Drawn("No goals yet", replies.no_goals(may_create=screen.may_create or screen.viewer is None))
    return replies.goal_list(view, goals[:ROWS_A_PAGE], hidden, more=more)


def picker(screen: Screen, view: views.Picker) -> Drawn:
    by_name, theirs = seen_by(screen.viewer_id).order_by(col(Workflow.name)), steered_by(view.asker)
    goals: list[Workflow] = []
    for whose in (theirs,) if view.steered_only else (theirs, ~theirs):
        goals += screen.tx.exec(by_name.where(whose).limit(replies.MOST_IN_A_MENU + 1 - len(goals)))
    if not goals:
        raise NotFound("No goal can be shown here; ask me in a DM.")
    return replies.picker(view, goals)


def daily(screen: Screen, view: views.Daily) -> Drawn:
    news = {each.goal: each for each in view.news}
    goals = screen.visible(list(news))
    _follow_counts(screen, goals, view.at)
    # With no new reading, a chart would only repeat itself each day.
    measured = [goal for goal in goals if goal.status is not Status.NOT_MEASURED and not goal.archived_at]
    # The most urgent come first, and so get the few charts that a message may hold.
    drawable = ((goal.id, found) for goal in measured if charts.drawn(found := chart(screen, goal)))
    charted = dict(islice(drawable, charts.MOST_IN_A_MESSAGE))
    entries = [
        GoalDay(
            goal,
            screen.decisions(goal, news[goal.id].decisions),
            ledger.open_alarms(screen.tx, goal),
            news[goal.id].notes,
            news[goal.id].top,
            chart=charted.get(goal.id),
        )
        for goal in goals
    ]
    if not entries:
        raise NotFound(NO_LONGER_OPEN)
    return daily_message.daily(entries, view.at)


def weekly(screen: Screen, view: views.Weekly) -> Drawn:
    if goals := [goal for goal in screen.visible(view.goals) if not goal.archived_at]:
        return daily_message.weekly(goals)
    raise NotFound(NO_LONGER_OPEN)


def digest_page(screen: Screen, view: views.DigestPage) -> Drawn:
    """Draws a digest. Rows keep their order, so that no button moves; one no longer quiet unfolds."""
    folded = screen.visible(view.folded)
    quiet = [goal for goal in folded if is_quiet(goal)]
    goals = [*screen.visible(view.goals), *(goal for goal in folded if not is_quiet(goal))]
    if not (goals or quiet):
        raise NotFound("This digest’s goals are now private.")
    _follow_counts(screen, goals, view.at)
    return digest.page(view, [_digest_row(screen, view, goal) for goal in goals], quiet)


def _digest_row(screen: Screen, view: views.DigestPage, goal: Workflow) -> digest.Row:
    tx, asked, is_member = screen.tx, screen.decisions(goal, view.decisions), goal.id in view.members
    members = [up_to_date(tx, each) for each in shared_goals.all_members(tx, goal)]
    worst = shared_goals.worst([goal, *members]) if members else None
    if not view.weekly:
        return digest.Row(goal, asked, log.actions_this_week(tx, goal), worst, is_member)
    owner = name_of(tx, goal.owner) + (
        f" (away; {name_of(tx, goal.stand_in)} stands in)" if goal.stand_in else ""
    )
    today = clock.today(goal.timezone)
    latest = next(iter(notes.between(tx, goal, today - NOTE_SHOWN_FOR, today, 1)), None)
    return digest.Row(goal, asked, None, worst, is_member, owner, latest)


def alarm_roundup(screen: Screen, view: views.Roundup) -> Drawn:
    batches = ledger.in_roundup(screen.tx, view.key)
    goals = {goal.id: goal for goal in screen.visible(list(batches.values()))}
    rows = [
        roundup.Row(goals[goal], batch, ledger.in_batch(screen.tx, batch))
        for batch, goal in batches.items()
        if goal in goals
    ]
    if not rows:
        raise NotFound(NO_LONGER_OPEN)
    for row in rows:
        if any(map(ledger.may_change, row.alarms)):
            screen.follow("alarms", row.workflow.id)
            screen.follow("roundup", view.key)
    return roundup.roundup(view.key, rows)


def usage(screen: Screen, view: views.Usage) -> Drawn:
    if screen.viewer is None or not is_admin(screen.viewer):
        raise NotFound("Only admins can see usage.")
    return work.usage(details.usage(screen.tx))


def _follow_counts(screen: Screen, goals: Sequence[Workflow], sent_at: datetime) -> None:
    """Has the message redrawn when a decision that it only counts is answered.

    Those asked over a week after it do not count, or a busy goal would keep every old message alive.
    """
    for goal in goals:
        if goal.open_decisions:
            asked = open_decisions(screen.tx, goal)
            screen.live([each for each in asked if each.created_at < sent_at + clock.WEEK])
