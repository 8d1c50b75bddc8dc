"""Messages about several goals."""

from itertools import islice

from sqlmodel import col

from blocks import bulletins, charts, replies, work
from blocks.bulletins import Entry
from blocks.kit import Drawn
from bot import details, log, shows
from bot.alarms.ledger import open_alarms
from bot.errors import NotFound
from bot.goals.lookup import by_urgency, closed_to, seen_by, steered_by
from bot.people import is_admin
from jobs.screens.goals import chart
from jobs.screens.screen import Screen
from storage.tables import Status, Workflow

ROWS_A_PAGE = 20
NO_LONGER_OPEN = "These goals are no longer open to you."


def goal_list(screen: Screen, show: shows.GoalList) -> Drawn:
    query = by_urgency(seen_by(screen.viewer_id)).offset(show.page * ROWS_A_PAGE)
    goals = screen.tx.exec(query.limit(ROWS_A_PAGE + 1)).all()
    more = len(goals) > ROWS_A_PAGE
    hidden = (
        screen.tx.exec(closed_to(screen.viewer.id)).all()
        if screen.viewer and is_admin(screen.viewer) and not more
        else []
    )
    if not goals and not hidden:
        return Drawn("No goals yet", replies.no_goals(may_create=screen.may_create or screen.viewer is None))
    return replies.goal_list(show, goals[:ROWS_A_PAGE], hidden, more=more)


def picker(screen: Screen, show: shows.Picker) -> Drawn:
    by_name, theirs = seen_by(screen.viewer_id).order_by(col(Workflow.name)), steered_by(show.asker)
    goals: list[Workflow] = []
    for whose in (theirs,) if show.steered_only else (theirs, ~theirs):
        goals += screen.tx.exec(by_name.where(whose).limit(replies.MOST_IN_A_MENU + 1 - len(goals)))
    if not goals:
        raise NotFound("No goal can be shown here; ask me in a DM.")
    return replies.picker(show, goals)


def daily(screen: Screen, show: shows.Daily) -> Drawn:
    news = {each.goal: each for each in show.news}
    goals = screen.visible(list(news))
    # With no new reading, a chart would only repeat itself each day.
    measured = [goal for goal in goals if goal.status is not Status.NOT_MEASURED]
    # The most urgent come first, and so get the few charts that a message may hold.
    drawable = ((goal.id, found) for goal in measured if charts.drawn(found := chart(screen, goal)))
    charted = dict(islice(drawable, charts.MOST_IN_A_MESSAGE))
    entries = [
        Entry(
            goal,
            screen.decisions(goal, news[goal.id].decisions),
            open_alarms(screen.tx, goal),
            news[goal.id].notes,
            news[goal.id].top,
            chart=charted.get(goal.id),
        )
        for goal in goals
    ]
    if not entries:
        raise NotFound(NO_LONGER_OPEN)
    return bulletins.daily(entries, show.at)


def weekly(screen: Screen, show: shows.Weekly) -> Drawn:
    if goals := screen.visible(show.goals):
        return bulletins.weekly(goals)
    raise NotFound(NO_LONGER_OPEN)


def digest(screen: Screen, show: shows.DigestPage) -> Drawn:
    entries = [
        Entry(
            goal,
            screen.decisions(goal, show.decisions),
            actions_this_week=log.actions_this_week(screen.tx, goal),
        )
        for goal in screen.visible(show.goals)
    ]
    return bulletins.digest(entries, screen.visible(show.folded), show.tally, show.at)


def usage(screen: Screen, show: shows.Usage) -> Drawn:
    if screen.viewer is None or not is_admin(screen.viewer):
        raise NotFound("Only admins can see usage.")
    return work.usage(details.usage(screen.tx))
