"""Opening windows. One opens at once and empty, and is filled when its contents are ready."""

import logging
from collections.abc import Coroutine
from contextlib import suppress

from sqlmodel import Session

from blocks import charts, connect, replies
from blocks.actions import Action, Form, Target
from blocks.forms import answers, autonomy_and_focus, goal
from blocks.kit import context, section, window
from blocks.text import Json
from bot.actions.answers import offers_always, require_answerable
from bot.config.settings import Settings
from bot.decisions.unmasked import whole
from bot.memory import memory
from bot.messages import views
from bot.messages.people import person
from bot.spec import MetricSpec
from bot.spec.bodies import fingerprint_of
from bot.workflows import log, tokens
from bot.workflows.access import Role, require_creator, require_member
from bot.workflows.queries import by_id, metric_named, spec_of
from bot.workflows.targets import start_of
from handlers import mcp
from handlers.slack.errors import apology
from jobs.screens import Screen, draw, refusal_as_view
from jobs.services import Services
from jobs.slack.web_api import Rejected, Unavailable
from pulse.errors import NotFound
from storage.tables import Decision, Workflow

logger = logging.getLogger(__name__)

Contents = Coroutine[object, object, Json]
PLACEHOLDER = window("Pulse", [context("One moment…")])
NOT_FILLED = window("Pulse", [section("Slack would not show this; close it and try again.")])
MOST_BLOCKS = 100


async def open_with(
    services: Services, trigger_id: str, contents: Contents, method: str = "views.open"
) -> bool:
    """False if it did not open, as when the trigger has lapsed."""
    try:
        opened = await services.slack.call(method, trigger_id=trigger_id, view=PLACEHOLDER)
    except (Rejected, Unavailable) as trouble:
        contents.close()
        logger.warning("A window could not be opened: %s", trouble)
        return False
    await fill(services, opened["view"]["id"], contents)
    return True


async def fill(services: Services, view_id: str, contents: Contents) -> None:
    try:
        modal = await contents
    except Exception:
        modal = window("Pulse", replies.say(refusal_as_view(apology())).blocks)
    try:
        await services.slack.call("views.update", view_id=view_id, view=modal)
    except (Rejected, Unavailable) as trouble:
        logger.warning("A window could not be filled: %s", trouble)
        with suppress(Rejected, Unavailable):
            await services.slack.call("views.update", view_id=view_id, view=NOT_FILLED)


def screen_for(tx: Session, settings: Settings, user_id: str) -> Screen:
    who = person(tx, user_id)
    require_member(who)
    return Screen(tx, settings, who)


def showing(screen: Screen, view: views.View) -> Json:
    if isinstance(view, views.FormButton):
        return form(screen, replies.FORMS[view.form][1], Target(goal=view.goal))
    drawn = draw(screen, view)
    title = drawn.summary if len(drawn.summary) <= 24 else "Pulse"
    # Slack draws no chart in a window.
    return window(title, charts.as_text(drawn.blocks[:MOST_BLOCKS]), metadata=view.model_dump_json())


def form(screen: Screen, kind: Form | Action, target: Target) -> Json:
    tx, who = screen.tx, person(screen.tx, screen.viewer_id or "")
    if kind is Form.NEW:
        require_creator(who, screen.settings)
        return goal.new_goal(who.id)
    workflow = by_id(tx, target.goal)
    match kind:
        case Form.EDIT:
            screen.goal(workflow.id, Role.OWNER, "edit it")
            return goal.edit_goal(workflow, target.model_copy(update={"name": edited_state(workflow)}))
        case Form.METRIC:
            screen.goal(workflow.id, Role.OWNER, "change its metrics")
            if not target.name:
                return goal.edit_metric(MetricSpec(), target)
            name, metric = metric_named(workflow, target.name)
            stamped = target.model_copy(update={"number": metric_state(workflow, name)})
            return goal.edit_metric(metric, stamped, start_of(workflow, name))
        case Form.CHANGE:
            decision = decision_of(tx, workflow, target)
            require_answerable(workflow, decision, who)
            return answers.change(
                whole(decision), target, offers_always=offers_always(workflow, decision, who)
            )
        case Form.REPORT:
            metric_named(screen.goal(workflow.id, Role.COLLABORATOR, "give readings"), target.name)
            return answers.report(workflow, target)
        case Form.AUTONOMY:
            screen.goal(workflow.id, Role.OWNER, "set its autonomy")
            return autonomy_and_focus.autonomy(
                workflow, target.model_copy(update={"name": autonomy_state(workflow)})
            )
        case Form.FOCUS:
            return autonomy_and_focus.focus_area(
                screen.goal(workflow.id, Role.OWNER, "set its focus"), target
            )
        case Form.LINE:
            screen.goal(workflow.id, Role.COLLABORATOR, "change its memory")
            line = memory.changeable(tx, workflow, who, target.id) if target.id else None
            return answers.memory_line(line and memory.as_it_stands(tx, workflow, line), target)
    # A token is made as its window is drawn, so that it is never in the outbox.
    screen.goal(workflow.id, Role.OWNER, "connect it")
    if kind is Action.BUILDER_TOKEN:
        log.record(tx, workflow, "Made a Builder token", person=who.id)
        token = tokens.issue(tx, workflow, for_owner=True)
        lines = connect.builder_token(workflow, screen.settings, token, serves_mcp=mcp.is_installed())
        return window("Builder token", lines)
    log.record(tx, workflow, "Made a token", person=who.id)
    return window("New token", connect.new_token(workflow, screen.settings, tokens.issue(tx, workflow)))


def decision_of(tx: Session, workflow: Workflow, target: Target) -> Decision:
    decision = tx.get(Decision, target.id or 0)
    if decision is None or decision.workflow_id != workflow.id:
        raise NotFound("That decision is no longer there.")
    return decision


def edited_state(workflow: Workflow) -> str:
    """Of what the edit form shows, to notice a change made while it was open."""
    spec = spec_of(workflow)
    shown = spec.model_dump_json(include={"name", "collaborators", "private", "check_at", "no_run_after"})
    return fingerprint_of(f"{shown} {spec.primary} {spec.metrics.get(spec.primary or '')!r} {workflow.soul}")


def metric_state(workflow: Workflow, name: str) -> int:
    """The same for a metric's form, whose target holds the metric's name and so takes this as its number."""
    return int(fingerprint_of(repr(spec_of(workflow).metrics[name]))[:8], 16)


def autonomy_state(workflow: Workflow) -> str:
    """The same for the autonomy form."""
    return fingerprint_of(spec_of(workflow).model_dump_json(include={"autonomy", "budget"}))
