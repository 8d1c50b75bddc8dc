"""Fetches a form's address once the form is acknowledged, and shows in it what would be stored."""

import asyncio
import json
import logging
import secrets
from datetime import timedelta

from blocks.actions import Form
from blocks.forms import source as drawn
from blocks.forms.goal import by_input
from blocks.forms.inputs import afresh
from blocks.text import Json
from bot.imports.choices import Choice, Question
from bot.lib import clock
from bot.spec.bodies import cleaned, fingerprint_of
from bot.spec.sources import SourceKind, SourceSpec
from handlers.slack import preview_text
from handlers.slack.errors import apology
from handlers.slack.form_payload import Previewed, values_of
from handlers.slack.source_field import Unpreviewed, seen_as, source_from
from jobs.services import Services
from jobs.slack.web_api import Rejected, Unavailable
from jobs.sources import Fetched, fetch
from jobs.sources.fetched import Unsettled
from pulse.errors import Refusal

logger = logging.getLogger(__name__)

ONE_EVERY, BURST = timedelta(seconds=5), 20
# Together a little over the three seconds in which Slack takes an acknowledgement.
PAUSES = (0.05, 0.15, 0.3, 0.5, 1, 2)
SUGGESTED_TERM = timedelta(days=90)
PREVIEW = "Preview"


def begin(services: Services, user: str, view: Json, wanted: Unpreviewed) -> Json:
    """Starts the fetch, and gives the form to show meanwhile."""
    same = wanted.previewed.address == fingerprint_of(wanted.address)
    state = Previewed(
        address=fingerprint_of(wanted.address),
        kind=wanted.kinds[0] if len(wanted.kinds) == 1 else None,
        settings=wanted.settings,
        evident=wanted.previewed.evident if same else {},
        suggested_by=wanted.previewed.suggested_by,
    )
    inputs = [each for each in view["blocks"] if same and each["block_id"].startswith(drawn.SETTING)]
    # Only this showing of the form has the id. So a fetch can neither be quicker than the
    # acknowledgement and be painted over by it, nor paint over a later one.
    external_id = f"preview-{secrets.token_hex(12)}"
    waiting = _form(view, state, drawn.reading(), inputs, PREVIEW) | {"external_id": external_id}
    services.background.start(_show(services, external_id, user, view, wanted, state, inputs))
    return waiting


async def _show(
    services: Services,
    external_id: str,
    user: str,
    view: Json,
    wanted: Unpreviewed,
    state: Previewed,
    inputs: list[Json],
) -> None:
    try:
        if await services.limiter.take(f"preview:{user}", ONE_EVERY, BURST):
            raise Refusal("That is many previews in a row; try again in a few seconds.")
        shown = _found(view, wanted, state, *await _fetched(services, wanted, state))
    except Unsettled as unsettled:
        asked = drawn.question_input(unsettled.key, unsettled.question, external_id)
        others = [each for each in _with_path(state, inputs) if each["block_id"] != asked["block_id"]]
        shown = _form(view, state, drawn.asking(), [*others, asked], PREVIEW)
    except Exception:
        shown = _form(view, state, drawn.unreadable(str(apology())), _with_path(state, inputs), PREVIEW)
    for pause in (*PAUSES, None):
        try:
            await services.slack.call("views.update", external_id=external_id, view=shown)
            return
        except (Rejected, Unavailable) as trouble:
            if pause is None:
                # Most often, the form was closed.
                logger.info("A preview could not be shown: %s", trouble)
                return
            await asyncio.sleep(pause)


async def _fetched(services: Services, wanted: Unpreviewed, state: Previewed) -> tuple[SourceSpec, Fetched]:
    """Tries each kind that the address may be, and notes in `state` the one that it is."""
    reasons: dict[SourceKind, str] = {}
    for kind in [SourceKind.JSON] if "path" in wanted.settings else wanted.kinds:
        source = source_from(kind, wanted.address, wanted.settings)
        try:
            fetched = await fetch(
                source,
                metric_name=wanted.name or "value",
                metric=wanted.metric,
                timezone=wanted.timezone,
                settings=services.settings,
                folder=None,
                by_operator=False,
            )
        except Unsettled:
            state.kind = kind
            raise
        except Refusal as refusal:
            reasons[kind] = str(refusal)
        else:
            state.kind = kind
            return source, fetched
    if len(set(reasons.values())) == 1:
        raise Refusal(reasons.popitem()[1])
    raise Refusal("\n".join(f"Read as {kind.upper()}: {why}" for kind, why in reasons.items()))


def _found(view: Json, wanted: Unpreviewed, state: Previewed, source: SourceSpec, fetched: Fetched) -> Json:
    extract, is_new = fetched.extract, view["callback_id"] == Form.NEW
    if extract and extract.column_titled:
        # A column added to the sheet later must not change which one is read.
        state.settings = state.settings | {"column": extract.column}
        source = source_from(source.kind, wanted.address, state.settings)
    settled = extract.settled if extract else []
    questions = {_key(each): each for each in settled if each.about is not Choice.METRIC}
    state.evident = {key: each.chosen or "" for key, each in questions.items()}
    state.seen, state.number = seen_as(source, wanted.metric), cleaned(preview_text.number_named(source))[:60]
    if not source.column and any(each.at for each in fetched.readings):
        # The metric's name may have picked the column.
        state.read_for = wanted.name or ""
    inputs = [drawn.question_input(key, each, state.address) for key, each in questions.items()]
    submit = "Create" if is_new else "Save"
    top = drawn.found(
        preview_text.extent(fetched, wanted.metric),
        preview_text.sample(fetched, wanted.metric),
        preview_text.remarks(source, fetched, wanted.metric, wanted.timezone, is_new=is_new),
        _next_step(view, source, state, submit),
    )
    if is_new and not values_of(view)["by"] and not state.suggested_by:
        state.suggested_by = clock.today(wanted.timezone) + SUGGESTED_TERM
        suggestion = afresh(by_input(state.suggested_by), "suggested")
        view = view | {
            "blocks": [suggestion if each["block_id"] == "by" else each for each in view["blocks"]]
        }
    return _form(view, state, top, _with_path(state, inputs), submit)


def _next_step(view: Json, source: SourceSpec, state: Previewed, submit: str) -> str:
    said = f"Nothing is stored until you press {submit}. I then fetch it {preview_text.how_often(source)}."
    if view["callback_id"] != Form.NEW:
        return said
    values = values_of(view)
    if state.number and not values["name"]:
        said += f" Unless you name the goal below, it is called “{values['number'] or state.number}”."
    return said + " Give it a target, and I forecast whether it gets there." * (not values["target"])


def _key(question: Question) -> str:
    return question.about.replace("-", "_")


def _with_path(state: Previewed, inputs: list[Json]) -> list[Json]:
    """Adds the input for a path, wherever the address may serve JSON."""
    others = [each for each in inputs if each["block_id"] != f"{drawn.SETTING}path"]
    if state.kind is SourceKind.CSV:
        return others
    return [drawn.path_input(state.settings.get("path", ""), state.address), *others]


def _form(view: Json, state: Previewed, top: list[Json], inputs: list[Json], submit: str) -> Json:
    target = json.loads(view["private_metadata"])
    metadata = target | {"previewed": state.model_dump(mode="json", exclude_defaults=True)}
    written = json.dumps(metadata, ensure_ascii=False, separators=(",", ":"))
    return drawn.previewing(view, top, inputs, submit) | {"private_metadata": written}
