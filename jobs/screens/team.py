"""Messages that come of working as a team: absences, hand-overs, a channel's ended alarms, and results."""

from itertools import islice

from sqlmodel import col, or_, select

from blocks import absences, alarms, replies
from blocks import results as result_blocks
from blocks.kit import Drawn
from bot.lib import clock
from bot.messages import uploads, views
from bot.messages.people import name_of
from bot.reports import results
from bot.workflows import stand_ins
from bot.workflows.access import Role, role
from bot.workflows.queries import in_the_care_of, owned_by
from jobs.screens.goals import within
from jobs.screens.screen import Screen
from pulse.errors import NotFound
from storage.tables import Absence, Alarm, LogEntry, Workflow

GOALS_A_PAGE = 5
RESULTS_A_PAGE = 8


def away(screen: Screen, view: views.Away) -> Drawn:
    absence = screen.tx.get_one(Absence, view.absence)
    screen.follow("absence", absence.id)
    owned = owned_by(screen.tx, absence.user_id)
    theirs = in_the_care_of(screen.tx, absence.stand_in)
    covered = [each for each in theirs if each.owner == absence.user_id or _was_theirs(screen, each, absence)]
    if screen.viewer_id == absence.user_id:
        return absences.for_owner(absence, covered, [each for each in owned if not each.stand_in])
    is_theirs = screen.viewer_id == absence.stand_in
    return absences.for_stand_in(absence, name_of(screen.tx, absence.user_id), covered * is_theirs)


def _was_theirs(screen: Screen, goal: Workflow, absence: Absence) -> bool:
    """Whether whoever is away had been standing in for the goal."""
    owners = stand_ins.absence_of(screen.tx, goal.owner) if goal.stand_in else None
    return owners is not None and owners.stand_in == absence.user_id


def summary(screen: Screen, view: views.Return) -> Drawn:
    tx, absence = screen.tx, screen.tx.get_one(Absence, view.absence)
    since, until = absence.began_at, absence.ended_at or clock.now()
    by_pulse = col(LogEntry.person).is_(None) & (col(LogEntry.by_pulse) | (col(LogEntry.at) > since))
    by_others = (col(LogEntry.person) != absence.user_id) | by_pulse
    # What was decided comes before what was only noted.
    entries = select(LogEntry).where(col(LogEntry.at).between(since, until), by_others)
    entries = entries.order_by(col(LogEntry.decision_id).is_(None), col(LogEntry.id))
    rang = select(Alarm).where(
        Alarm.opened_at <= until, or_(col(Alarm.closed_at).is_(None), col(Alarm.closed_at) >= since)
    )
    goals = [
        absences.Meanwhile(
            goal,
            tx.exec(rang.where(Alarm.workflow_id == goal.id)).all(),
            tx.exec(entries.where(LogEntry.workflow_id == goal.id)).all(),
        )
        for goal in screen.visible(view.goals)
        if role(screen.viewer, goal) >= Role.COLLABORATOR
    ]
    return absences.summary(absence, goals)


def alarm_ends(screen: Screen, view: views.AlarmEnds) -> Drawn:
    ended = screen.tx.exec(select(Alarm).where(col(Alarm.id).in_(view.alarms)).order_by(col(Alarm.id))).all()
    if not (goals := screen.visible(view.goals)):
        raise NotFound("These goals are now private.")
    return alarms.ends([(goal, [each for each in ended if each.workflow_id == goal.id]) for goal in goals])


def handover(screen: Screen, view: views.Handover) -> Drawn:
    """The admin who made it need not be able to see the goal."""
    workflow = screen.tx.get_one(Workflow, view.handed)
    screen.follow("credentials", workflow.id)
    return replies.handover(view, workflow)


def number_request(screen: Screen, view: views.NumberRequest) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "give readings")
    if is_open := workflow.number_asked_at is not None and workflow.number_asked_at <= view.at:
        screen.follow("request", workflow.id)
    return replies.number_request(view, workflow, is_open=is_open)


def results_page(screen: Screen, view: views.Results) -> Drawn:
    tx, exported = screen.tx, uploads.just_exported(screen.tx, screen.viewer_id, view)
    if view.goal:
        goal = screen.goal(view.goal)
        every = results.of_goal(tx, goal, screen.viewer, view.first, view.last)
        page = within(view.page, len(every), RESULTS_A_PAGE)
        shown, more = (
            every[page * RESULTS_A_PAGE :][:RESULTS_A_PAGE],
            len(every) > (page + 1) * RESULTS_A_PAGE,
        )
        return result_blocks.of_one(
            view.model_copy(update={"page": page}), goal, shown, more=more, exported=exported
        )
    found = results.of_all(tx, screen.viewer, view.first, view.last)
    listed = list(islice(found, view.page * GOALS_A_PAGE, (view.page + 1) * GOALS_A_PAGE + 1))
    return result_blocks.of_many(
        view, listed[:GOALS_A_PAGE], more=len(listed) > GOALS_A_PAGE, exported=exported
    )
