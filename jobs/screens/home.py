"""The Home tab."""

from collections.abc import Sequence
from contextlib import suppress

from blocks import cards, home, records, status, work
from blocks.kit import Drawn, actions
from blocks.text import Json
from bot.decisions.cards import current
from bot.memory import memory
from bot.memory.focus import open_areas
from bot.messages import views
from bot.wakeups.model_availability import has_model
from bot.workflows import log
from bot.workflows.access import Role, require_member, role
from bot.workflows.queries import active, by_id, by_urgency, seen_by, spec_of, steered_by
from jobs.screens import runs
from jobs.screens.goals import members, state, within
from jobs.screens.screen import Screen
from pulse.errors import NotFound
from storage.queries import count, first
from storage.tables import Decision, Person, Workflow

CARDS_IN_THE_LIST = 12
CARDS_A_GOAL = 3
CARDS_ON_A_PAGE = 8
LOG_ON_A_PAGE = 5


def home_tab(screen: Screen, view: views.Home) -> Drawn:
    if screen.viewer is None:
        raise NotFound("Home is each person’s own.")
    require_member(screen.viewer)
    screen.follow("home", screen.viewer.id)
    # The goal that a person was last looking at may since have been archived, or made private.
    with suppress(NotFound):
        return _goal_page(screen, screen.goal(by_id(screen.tx, view.goal).id), view)
    return _overview(screen, screen.viewer, view.listed_on if view.goal else view.page)


def _overview(screen: Screen, viewer: Person, page: int) -> Drawn:
    theirs = active().where(steered_by(viewer.id))
    own = first(screen.tx, theirs) is not None
    listed = theirs if own else seen_by(viewer.id)
    if not (total := count(screen.tx, listed)):
        return home.start(may_create=screen.may_create)
    page = within(page, total, home.GOALS_A_PAGE)
    query = by_urgency(listed).offset(page * home.GOALS_A_PAGE).limit(home.GOALS_A_PAGE)
    rows, room = [], CARDS_IN_THE_LIST if own else 0
    for goal in screen.tx.exec(query).all():
        screen.follow("goal", goal.id)
        decisions = current(screen.tx, goal)[: min(room, CARDS_A_GOAL)] if room else []
        room -= len(decisions)
        rows.append((goal, _cards(screen, goal, decisions)))
    return home.overview(rows, page, total, own=own, may_create=screen.may_create)


def _goal_page(screen: Screen, workflow: Workflow, view: views.Home) -> Drawn:
    screen.follow("goal", workflow.id)
    has = role(screen.viewer, workflow)
    top = [*home.heading(workflow, view), *state(screen, workflow)]
    listed, hidden, turns = members(screen, workflow, view)
    for member in listed:
        screen.follow("goal", member.id)
    its_members = home.members(listed, hidden, view) + turns
    its_jobs = home.part("Jobs", runs.on_a_goals_page(screen, workflow))
    if has < Role.COLLABORATOR:
        return Drawn("Home", top + its_members + its_jobs)
    decisions, is_owner = current(screen.tx, workflow), has is Role.OWNER
    asked = _cards(screen, workflow, decisions[:CARDS_ON_A_PAGE])
    entries = log.entries(screen.tx, workflow, 0, LOG_ON_A_PAGE)
    remembers = not home.is_only_watched(spec_of(workflow)) or bool(memory.lines(screen.tx, workflow))
    blocks = [
        *top,
        *status.history_hint(workflow),
        *actions(*status.next_steps(workflow, for_owner=has >= Role.STAND_IN)[1:]),
        *home.needs(workflow, asked, more=len(decisions) > CARDS_ON_A_PAGE),
        *its_members,
        *its_jobs,
        *home.part("Focus", work.focus_lines(workflow, open_areas(screen.tx, workflow), for_owner=is_owner)),
        *home.part("What was done", records.log_lines(entries)),
        *home.foot(workflow, has, has_model=has_model(screen.tx, workflow), remembers=remembers),
    ]
    return Drawn("Home", blocks)


def _cards(screen: Screen, workflow: Workflow, decisions: Sequence[Decision]) -> list[Json]:
    return [
        block for each in screen.live(decisions) for block in screen.card(workflow, each, cards.IN_A_LIST)
    ]
