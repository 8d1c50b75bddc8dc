"""A submitted form: stored once, or sent back with the cause beside the field and nothing typed lost."""

import asyncio
from collections.abc import Callable
from datetime import date

from pydantic import ValidationError
from sqlmodel import Session

from blocks.actions import Form, Target
from blocks.text import Json
from bot.actions.answers import answer, require_answerable
from bot.config.settings import Settings
from bot.decisions import drafts
from bot.inbox import inbox
from bot.lib import clock
from bot.lib.validation import explain
from bot.memory import memory
from bot.messages import outbox, views
from bot.messages.outbox import Address
from bot.messages.people import person, with_names
from bot.messages.views import View, read_view
from bot.metrics import notes
from bot.metrics.readings import ingest
from bot.spec import Kind
from bot.spec.bodies import cleaned
from bot.workflows.queries import metric_named
from handlers.decision_form import read_answer
from handlers.slack import goal_forms, modals, source_preview
from handlers.slack.errors import apology
from handlers.slack.form_payload import Metadata, Submission, initial_values, values_of
from handlers.slack.source_field import Unpreviewed
from jobs.services import Services
from pulse.errors import Conflict, Refusal
from storage.tables import Section, Via


async def respond(services: Services, body: Json) -> Json:
    modal, user = body["view"], body["user"]["id"]
    if modal.get("callback_id") not in _FORMS:
        return {}
    values = values_of(modal)
    try:
        named = {user, values.get("owner") or user, *(values.get("collaborators") or ())}
        await asyncio.gather(*map(services.directory.person, named))
        return await services.database.write(_store, services.settings, user, modal, values)
    except Unpreviewed as wanted:
        return {"response_action": "update", "view": source_preview.begin(services, user, modal, wanted)}
    except Exception:
        refusal = apology()
    inputs = [block["block_id"] for block in modal["blocks"] if block["type"] == "input"]
    field = next(each for each in (refusal.field, "name", *inputs) if each in inputs)
    # A form's error is plain text, which can mention nobody.
    sentence = await services.database.read(with_names, refusal)
    return {"response_action": "errors", "errors": {field: sentence.replace("`", "")}}


def _store(tx: Session, settings: Settings, user: str, modal: Json, values: Json) -> Json:
    if not inbox.is_new(tx, f"{modal['id']}:{modal['hash']}"):
        return {}
    screen, kind = modals.screen_for(tx, settings, user), Form(modal["callback_id"])
    target = Target.model_validate_json(modal["private_metadata"])
    for block in modal["blocks"]:
        if block["type"] == "input" and not block.get("optional") and values.get(block["block_id"]) is None:
            raise Refusal("This is blank; fill it in.", field=block["block_id"])
    previewed = Metadata.model_validate_json(modal["private_metadata"]).previewed
    view = _FORMS[kind](
        Submission(kind, screen, person(tx, user), target, values, previewed, initial_values(modal))
    )
    outbox.changed(tx, "home", user)
    if target.back and target.respond:
        outbox.post(tx, read_view(target.back), Address(Via.REPLACEMENT, user, response_url=target.respond))
    elif target.back:
        view = view or read_view(target.back)
    return {"response_action": "update", "view": modals.showing(screen, view)} if view else {}


def _change(form: Submission) -> None:
    workflow, decision = form.goal, form.decision
    given = read_answer(decision, form.who, form["option"] or "", form["text"] or "", form["reason"] or "")
    answer(form.tx, workflow, decision, form.who, given, always=bool(form["always"]), seen=form.target.number)


def _edit_draft(form: Submission) -> None:
    workflow, decision, seen = form.goal, form.decision, form.target.number
    require_answerable(workflow, decision, form.who)
    if not (draft := drafts.present(form.tx, decision)) or seen != draft.version:
        raise Conflict(
            "Someone else has edited the draft meanwhile. Copy what you need, and press Edit again."
        )
    typed = [form[f"part{place + 1}"] for place in range(len(drafts.in_parts(draft.text)))]
    given = read_answer(decision, form.who, form["option"], "", "")
    answer(form.tx, workflow, decision, form.who, given, seen=seen, draft=drafts.edited(draft.text, typed))


def _report(form: Submission) -> View:
    workflow = form.goal
    name, metric = metric_named(workflow, form["metric"])
    today = str(max(clock.today(workflow.timezone), clock.today(form.who.timezone)))
    if form["at"] and form["at"] > today:
        raise Refusal("That day is still to come; pick today or an earlier one.", field="at")
    value = form.number("value")
    # For someone east of the goal, today has not begun there, and a level dated so would not count yet.
    ahead = form["at"] and form["at"] > str(clock.today(workflow.timezone))
    at = None if ahead and metric.kind is not Kind.COUNT else form["at"]
    try:
        report = ingest.ReadingReport(metric=name, value=value, at=at)
    except ValidationError as error:
        raise explain(error, ingest.ReadingReport) from None
    recorded = ingest.record(form.tx, workflow, report, form.who.id)
    if comment := cleaned(form["comment"] or ""):
        notes.add(form.tx, workflow, comment, date.fromisoformat(at) if at else None, form.who.id)
    return views.Echo(goal=workflow.id, reading=recorded.reading.id)


def _memory_line(form: Submission) -> None:
    memory.write(form.tx, form.goal, form.who, Section(form["section"]), form["text"], form.target.id)


_FORMS: dict[str, Callable[[Submission], View | None]] = {
    Form.NEW: goal_forms.new_goal,
    Form.EDIT: goal_forms.edit_goal,
    Form.METRIC: goal_forms.edit_metric,
    Form.CHANGE: _change,
    Form.DRAFT: _edit_draft,
    Form.REPORT: _report,
    Form.AUTONOMY: goal_forms.set_autonomy,
    Form.FOCUS: goal_forms.add_focus,
    Form.LINE: _memory_line,
}
