"""The Home tab."""

from contextlib import suppress

from blocks import cards, home, records, status, work
from blocks.kit import Drawn, actions, link
from blocks.text import Json
from bot import log, shows
from bot.access import Role, require_member, role
from bot.agent.presence import has_model
from bot.decisions.cards import current
from bot.errors import NotFound
from bot.focus import open_areas
from bot.goals.lookup import active, by_id, by_urgency, seen_by, steered_by
from jobs.screens.goals import state
from jobs.screens.screen import Screen
from storage.queries import first
from storage.tables import Person, Workflow

GOALS_A_PAGE = 15
CARDS_IN_THE_LIST = 12
CARDS_A_GOAL = 3
CARDS_ON_A_PAGE = 15
LOG_ON_A_PAGE = 5


def home_tab(screen: Screen, show: shows.Home) -> Drawn:
    if screen.viewer is None:
        raise NotFound("Home is each person’s own.")
    require_member(screen.viewer)
    screen.follow("home", screen.viewer.id)
    # The goal that a person was last looking at may since have been archived, or made private.
    with suppress(NotFound):
        return _goal_page(screen, screen.goal(by_id(screen.tx, show.goal).id))
    return _overview(screen, screen.viewer, show)


def _overview(screen: Screen, viewer: Person, show: shows.Home) -> Drawn:
    theirs = active().where(steered_by(viewer.id))
    own = first(screen.tx, theirs) is not None
    query = by_urgency(theirs if own else seen_by(viewer.id)).offset(show.page * GOALS_A_PAGE)
    goals = screen.tx.exec(query.limit(GOALS_A_PAGE + 1)).all()
    if not goals:
        return (
            _overview(screen, viewer, shows.Home()) if show.page else home.start(may_create=screen.may_create)
        )
    rows, room = [], CARDS_IN_THE_LIST if own else 0
    for goal in goals[:GOALS_A_PAGE]:
        screen.follow("goal", goal.id)
        decisions = current(screen.tx, goal)[: min(room, CARDS_A_GOAL)] if room else []
        room -= len(decisions)
        rows.append((goal, [block for each in decisions for block in cards.card(each, cards.IN_A_LIST)]))
    return home.overview(show, rows, own=own, more=len(goals) > GOALS_A_PAGE, may_create=screen.may_create)


def _goal_page(screen: Screen, workflow: Workflow) -> Drawn:
    screen.follow("goal", workflow.id)
    has = role(screen.viewer, workflow)
    decisions = current(screen.tx, workflow)
    needs: list[Json] = [
        block for each in decisions[:CARDS_ON_A_PAGE] for block in cards.card(each, cards.IN_A_LIST)
    ]
    if len(decisions) > CARDS_ON_A_PAGE:
        needs += actions(link("All decisions", shows.Decisions(goal=workflow.id)))
    top = state(screen, workflow) + actions(*status.steering(workflow)[1:] * (has >= Role.COLLABORATOR))
    areas = work.focus_lines(workflow, open_areas(screen.tx, workflow))
    done = records.log_lines(log.entries(screen.tx, workflow, 0, LOG_ON_A_PAGE))
    return home.goal_page(workflow, has, top, needs, areas, done, has_model=has_model(screen.tx, workflow))
