"""Opens modals and draws their forms. One opens at once and empty, and is filled when it is ready."""

import logging
from collections.abc import Coroutine

from sqlmodel import Session

from blocks import charts, connect, enclosures, replies
from blocks.actions import Action, Form, Target
from blocks.forms import collaborator, goal
from blocks.kit import context, modal, section
from blocks.text import Json
from bot.actions.answers import offers_always, require_answerable
from bot.config.settings import Settings
from bot.decisions.unmasked import whole
from bot.memory import memory
from bot.messages import outbox, views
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
from storage.tables import Decision, Person, Workflow

logger = logging.getLogger(__name__)

Contents = Coroutine[object, object, Json]
PLACEHOLDER = modal("Pulse", [context("One moment…")])
NOT_FILLED = modal("Pulse", [section("Slack would not show this; close it and try again.")])
MOST_BLOCKS = 100
# The role that opening and submitting each needs, and what a refusal says that the person cannot do.
_ACCESS: dict[Form | Action, tuple[Role, str]] = {
    Form.EDIT: (Role.OWNER, "edit it"),
    Form.METRIC: (Role.OWNER, "change its metrics"),
    Form.CHANGE: (Role.COLLABORATOR, "answer this"),
    Form.DRAFT: (Role.COLLABORATOR, "answer this"),
    Form.REPORT: (Role.COLLABORATOR, "give readings"),
    Form.AUTONOMY: (Role.OWNER, "set its autonomy"),
    Form.FOCUS: (Role.OWNER, "set its focus"),
    Form.LINE: (Role.COLLABORATOR, "change its memory"),
    Action.NEW_TOKEN: (Role.OWNER, "connect it"),
    Action.BUILDER_TOKEN: (Role.OWNER, "connect it"),
}


async def open_with(
    services: Services, trigger_id: str, contents: Contents, method: str = "views.open"
) -> bool:
    """Opens a modal and fills it. False if it did not open, as when the trigger has lapsed."""
    try:
        opened = await services.slack.call(method, trigger_id=trigger_id, view=PLACEHOLDER)
    except (Rejected, Unavailable) as trouble:
        contents.close()
        logger.warning("A modal could not be opened: %s", trouble)
        return False
    await fill(services, opened["view"]["id"], contents)
    return True


async def fill(services: Services, view_id: str, contents: Contents) -> None:
    try:
        drawn = await contents
    except Exception:
        drawn = modal("Pulse", replies.say(refusal_as_view(apology())).blocks)
    plainer = drawn | {"blocks": enclosures.without_pictures(drawn["blocks"])}
    for view in (drawn, *[plainer] * (plainer != drawn), NOT_FILLED):
        try:
            await services.slack.call("views.update", view_id=view_id, view=view)
            return
        except (Rejected, Unavailable) as trouble:
            logger.warning("A modal could not be filled: %s", trouble)


def screen_for(tx: Session, settings: Settings, user_id: str) -> Screen:
    who = person(tx, user_id)
    require_member(who)
    return Screen(tx, settings, who)


def showing(screen: Screen, view: views.View) -> Json:
    if isinstance(view, views.FormButton):
        return form(screen, replies.FORMS[view.form][1], Target(goal=view.goal, name=view.name))
    drawn = draw(screen, view)
    title = drawn.summary if len(drawn.summary) <= 24 else "Pulse"
    # Slack draws no chart in a modal.
    return modal(title, charts.as_text(drawn.blocks[:MOST_BLOCKS]), metadata=view.model_dump_json())


def form(screen: Screen, kind: Form | Action, target: Target) -> Json:
    tx, who = screen.tx, person(screen.tx, screen.viewer_id or "")
    if kind is Form.NEW:
        require_creator(who, screen.settings)
        return goal.new_goal(who.id, target.name or "")
    if kind in (Form.CHANGE, Form.DRAFT):
        return _answer_form(screen, who, kind, target)
    workflow = goal_of(screen, kind, target)
    match kind:
        case Form.EDIT:
            return goal.edit_goal(workflow, target, spec_of(workflow).primary)
        case Form.METRIC if not target.name:
            return goal.edit_metric(MetricSpec(), target)
        case Form.METRIC:
            name, metric = metric_named(workflow, target.name)
            return goal.edit_metric(metric, target, start_of(workflow, name))
        case Form.REPORT:
            metric_named(workflow, target.name)
            return collaborator.report(workflow, target)
        case Form.AUTONOMY:
            stamped = target.model_copy(update={"name": autonomy_state(workflow)})
            return goal.autonomy(workflow, stamped)
        case Form.FOCUS:
            return goal.focus_area(workflow, target)
        case Form.LINE:
            line = memory.changeable(tx, workflow, who, target.id) if target.id else None
            return collaborator.memory_line(line and memory.as_it_stands(tx, workflow, line), target)
    # A token is made as its modal is drawn, so that it is never in the outbox.
    if kind is Action.BUILDER_TOKEN:
        log.record(tx, workflow, "Made a Builder token", person=who.id)
        token = tokens.issue(tx, workflow, for_owner=True)
        lines = connect.builder_token(workflow, screen.settings, token, serves_mcp=mcp.is_installed())
        return modal("Builder token", lines)
    log.record(tx, workflow, "Made a token", person=who.id)
    return modal("New token", connect.new_token(workflow, screen.settings, tokens.issue(tx, workflow)))


def _answer_form(screen: Screen, who: Person, kind: Form | Action, target: Target) -> Json:
    workflow = by_id(screen.tx, target.goal)
    decision = decision_of(screen.tx, workflow, target)
    require_answerable(workflow, decision, who)
    enclosed, target = (
        screen.enclosures(decision),
        target.model_copy(update={"number": decision.draft_version}),
    )
    if any(file.upload is None for file in enclosed.files):
        outbox.tell(screen.tx, who.id, views.Cards(goal=workflow.id, decisions=[decision.id]))
    if kind is Form.CHANGE:
        always = offers_always(workflow, decision, who)
        return collaborator.change(whole(decision), target, enclosed, offers_always=always)
    if enclosed.draft is None:
        raise NotFound("That decision has no draft to edit.")
    return collaborator.edit_draft(whole(decision), target, enclosed.draft.text, enclosed)


def goal_of(screen: Screen, kind: Form | Action, target: Target) -> Workflow:
    """The goal that a form is for, if the viewer may use that form."""
    return screen.goal(by_id(screen.tx, target.goal).id, *_ACCESS[kind])


def decision_of(tx: Session, workflow: Workflow, target: Target) -> Decision:
    decision = tx.get(Decision, target.id or 0)
    if decision is None or decision.workflow_id != workflow.id:
        raise NotFound("That decision is no longer there.")
    return decision


def autonomy_state(workflow: Workflow) -> str:
    """A fingerprint of what the autonomy form shows. Its owner must have seen all that it saves."""
    return fingerprint_of(spec_of(workflow).model_dump_json(include={"autonomy", "budget"}))
