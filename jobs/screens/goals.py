"""Messages about one goal."""

from collections.abc import Sequence
from typing import TypeVar

from blocks import alarms, cards, charts, connect, details, enclosures, records, replies, status, work
from blocks.kit import DIVIDER, Drawn, actions, context, pager, section
from blocks.text import Json, escaped, literal
from bot.actions.refresh import up_to_date
from bot.alarms import ledger
from bot.decisions import drafts
from bot.decisions.cards import current, open_decisions
from bot.decisions.models import is_requester
from bot.decisions.unmasked import whole
from bot.lib.phrases import one_line
from bot.memory import memory
from bot.memory.focus import open_areas
from bot.messages import uploads, views
from bot.metrics.chart import Chart
from bot.metrics.goal_chart import chart_of
from bot.metrics.readings import receipts
from bot.metrics.status.assessment import assessment_of
from bot.metrics.status.rules import judge
from bot.metrics.status.sentence import sentence
from bot.policy import shared_goals
from bot.reports.details import details_of
from bot.wakeups.model_availability import why_no_model
from bot.workflows import log, tokens
from bot.workflows.access import Role
from bot.workflows.queries import by_id, own_row, spec_of
from jobs.screens import changes, welcome
from jobs.screens.screen import Screen
from pulse.errors import NotFound
from storage.tables import Decision, Reading, Workflow

Item = TypeVar("Item")

CARDS_A_PAGE = 8
LOG_A_PAGE = 12
MEMORY_A_PAGE = 20
MEMBERS_A_PAGE = 10
COMMANDS_ONLY = "That is where things stand. I understand commands, and `help` lists them."
NOT_YOURS = "I talk a goal through only with its owner and collaborators."


def chart(screen: Screen, workflow: Workflow) -> Chart | None:
    return chart_of(screen.tx, workflow, assessment_of(workflow), charts.MOST_POINTS)


def state(screen: Screen, workflow: Workflow) -> list[Json]:
    """The status with its open alarms and its chart, and the supporting metrics."""
    others = [judge(screen.tx, workflow, name) for name in list(spec_of(workflow).metrics)[1:]]
    found = ledger.open_alarms(screen.tx, workflow)
    asked = open_decisions(screen.tx, workflow) if found else []
    drawn = chart(screen, workflow)
    summary = status.summary(workflow, alarms.under_status(workflow, found, asked), drawn)
    if drawn and charts.any_in(summary):
        summary += changes.notes_since(screen, workflow, drawn.points[0].day)
    answers = alarms.answer_buttons(workflow, found) if screen.offers(workflow, Role.COLLABORATOR) else []
    return [*summary, *actions(*answers), *status.supporting(workflow, others)]


def members(
    screen: Screen, workflow: Workflow, view: views.GoalStatus | views.Home
) -> tuple[Sequence[Workflow], int, list[Json]]:
    """A page of a shared goal's members, how many are never shown, and the buttons to the other pages."""
    every = shared_goals.members(screen.tx, workflow)
    page, listed, more = _paged(every, view.page, MEMBERS_A_PAGE)
    for member in listed:
        screen.follow("access", up_to_date(screen.tx, member).id)
    hidden = len(spec_of(workflow).members) - len(every)
    return listed, hidden, pager(view, page, more=more)


def goal_status(screen: Screen, view: views.GoalStatus) -> Drawn:
    workflow = screen.goal(view.goal)
    blocks = [section(literal(view.lead))] if view.lead else []
    listed, hidden, turns = members(screen, workflow, view)
    blocks += [*state(screen, workflow), *status.members(listed, hidden=hidden), *turns]
    if screen.offers(workflow, Role.COLLABORATOR):
        buttons = status.next_steps(workflow, for_owner=screen.offers(workflow, Role.STAND_IN))
        blocks += [*status.history_hint(workflow), *actions(*buttons)]
    if view.not_understood:
        blocks.append(context(f"{COMMANDS_ONLY} {escaped(why_no_model(screen.tx, workflow) or NOT_YOURS)}"))
    return Drawn(sentence(workflow), blocks)


def decision_cards(screen: Screen, view: views.Cards) -> Drawn:
    workflow = screen.goal(view.goal)
    decisions = screen.decisions(workflow, view.decisions[:CARDS_A_PAGE])
    if not decisions:
        raise NotFound("That decision is no longer there.")
    room = cards.ALONE if len(decisions) == 1 else cards.IN_A_LIST
    all_closed = all(each.closed_at for each in decisions)
    lead = [context(literal(view.lead))] if view.lead and not all_closed else []
    blocks = [block for decision in decisions for block in screen.card(workflow, decision, room)]
    first = decisions[0]
    is_reply = first.closed_at and is_requester(workflow, first, screen.viewer_id)
    about = f"Your request to {workflow.name} is settled" if is_reply else f"{workflow.name} asks"
    return Drawn(f"{about}: {one_line(first.question)}", lead + blocks)


def draft_page(screen: Screen, view: views.DraftText) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "read its drafts")
    decision = own_row(screen.tx, workflow, Decision, view.decision)
    if not (decision and (draft := drafts.present(screen.tx, decision))):
        raise NotFound("That draft is no longer there.")
    return enclosures.page(whole(decision), draft)


def decisions(screen: Screen, view: views.Decisions) -> Drawn:
    workflow = screen.steered_goal(view.goal, "see its decisions")
    every = current(screen.tx, workflow)
    # The heading counts those on other pages too.
    screen.live(open_decisions(screen.tx, workflow))
    page, listed, more = _paged(every, view.page, CARDS_A_PAGE)
    waiting = f"{workflow.open_decisions} to decide" if workflow.open_decisions else "Nothing to decide"
    blocks = [section(f"*{waiting} for {literal(workflow.name)}*")]
    for decision in screen.live(listed):
        blocks += [DIVIDER, *screen.card(workflow, decision, cards.IN_A_LIST)]
    return Drawn(f"{waiting} for {workflow.name}", blocks + pager(view, page, more=more))


def alarm_message(screen: Screen, view: views.Alarms) -> Drawn:
    workflow = screen.goal(view.goal)
    batch = [alarm for alarm in ledger.in_batch(screen.tx, view.batch) if alarm.workflow_id == workflow.id]
    if any(ledger.may_change(each) or each.subject in (workflow.paused_routes or ()) for each in batch):
        screen.follow("alarms", workflow.id)
    if any(map(ledger.may_change, batch)):
        screen.follow("access", workflow.id)
    asked, for_owner = open_decisions(screen.tx, workflow), screen.offers(workflow, Role.STAND_IN)
    steers = screen.offers(workflow, Role.COLLABORATOR)
    message = alarms.message(
        workflow, batch, asked, view.lead, for_owner=for_owner, steers=steers, reader=screen.viewer_id
    )
    return changes.explained(screen, workflow, batch, message)


def echo(screen: Screen, view: views.Echo) -> Drawn:
    workflow, reading = screen.goal(view.goal), screen.tx.get(Reading, view.reading)
    if reading is None or reading.workflow_id != workflow.id:
        raise NotFound("That reading is no longer there.")
    screen.follow("reading", reading.id)
    return replies.echo(workflow, reading, receipts.effect(screen.tx, workflow, reading))


def log_page(screen: Screen, view: views.Log) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "read its log")
    entries = log.entries(screen.tx, workflow, view.page * LOG_A_PAGE, LOG_A_PAGE + 1)
    exported = uploads.just_exported(screen.tx, screen.viewer_id, view)
    more = len(entries) > LOG_A_PAGE
    drawn = records.log(view, workflow, entries[:LOG_A_PAGE], more=more, exported=exported)
    return _with_way_back(view, drawn)


def memory_page(screen: Screen, view: views.Memory) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "read its memory")
    screen.follow("memory", workflow.id)
    screen.follow("access", workflow.id)
    # What waits on the owner is part of it.
    screen.follow("goal", workflow.id)
    page, lines, more = _paged(memory.lines(screen.tx, workflow), view.page, MEMORY_A_PAGE)
    view = view.model_copy(update={"page": page})
    readable = [memory.for_its_stewards(screen.tx, line) for line in lines]
    return _with_way_back(view, records.memory(view, workflow, readable, more=more))


def _with_way_back(view: views.Log | views.Memory, drawn: Drawn) -> Drawn:
    return Drawn(drawn.summary, details.way_back(view.goal) * view.from_details + drawn.blocks)


def focus_areas(screen: Screen, view: views.FocusAreas) -> Drawn:
    workflow = screen.steered_goal(view.goal, "see its focus")
    areas = open_areas(screen.tx, workflow)
    return work.focus_page(workflow, areas, for_owner=screen.offers(workflow, Role.OWNER))


def details_page(screen: Screen, view: views.Details) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "see its details")
    found = details_of(screen.tx, workflow, details.lines_needed(view))
    return details.one_list(view, view.only, found) if view.only else details.overview(workflow, found)


def metrics(screen: Screen, view: views.Metrics) -> Drawn:
    return records.metrics(screen.goal(view.goal, Role.OWNER, "change its metrics"))


def connection(screen: Screen, view: views.Connect) -> Drawn:
    workflow = screen.goal(by_id(screen.tx, view.goal).id, Role.OWNER, "connect it")
    screen.follow("credentials", workflow.id)
    screen.follow("access", workflow.id)
    drawn = connect.connect(workflow, screen.settings, tokens.live(screen.tx, workflow), welcome=view.welcome)
    return Drawn(drawn.summary, drawn.blocks + (welcome.history(screen, workflow) if view.welcome else []))


def within(page: int, items: int, a_page: int) -> int:
    """The nearest page that exists, since a list can shrink under its reader."""
    return min(page, max(0, items - 1) // a_page)


def _paged(items: Sequence[Item], page: int, a_page: int) -> tuple[int, Sequence[Item], bool]:
    """The nearest page that exists: its number, its items, and whether more follow."""
    page = within(page, len(items), a_page)
    rest = items[page * a_page :]
    return page, rest[:a_page], len(rest) > a_page
