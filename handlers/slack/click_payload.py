"""A click as Slack reports it."""

from dataclasses import dataclass

from blocks.actions import Action, Form, Target
from blocks.text import Json
from bot.messages import views
from bot.messages.outbox import Address
from bot.messages.views import View, read_view
from pulse.errors import NotFound
from storage.tables import Via

_KNOWN: dict[str, Action | Form] = {each.value: each for each in (*Action, *Form)}
# No button leads to these. They are drawn for whomever Pulse chose to send them to, and so ask for no role.
_ONLY_SENT = (
    views.Say,
    views.Picker,
    views.FormButton,
    views.Offer,
    views.Cards,
    views.Roundup,
    views.AlarmEnds,
    views.Away,
    views.Return,
    views.NumberRequest,
    views.Handover,
    views.Echo,
    views.Why,
    views.MetricChart,
    views.NoteEcho,
    views.DroppedFile,
    views.Daily,
    views.Weekly,
    views.DigestPage,
)
NO_SUCH_PAGE = "That button leads nowhere; `help` lists what I can show."


@dataclass(frozen=True)
class Click:
    action: Action | Form
    value: str
    user: str
    key: str
    block_id: str
    trigger_id: str
    # The modal that it was made in; Home is not one.
    modal: Json | None
    # For a click in a message: where a private word about it goes.
    aside: Address | None
    # Set if that message is itself private, and so can be changed only through this.
    replace_url: str | None

    @property
    def target(self) -> Target:
        return Target.model_validate_json(self.value)

    @property
    def page(self) -> View:
        view = read_view(self.value)
        if isinstance(view, _ONLY_SENT):
            raise NotFound(NO_SUCH_PAGE)
        return view


def read_click(body: Json) -> Click | None:
    """Reads Slack's payload. None for a control that is not Pulse's, or that needs no answer."""
    action, container = body["actions"][0], body.get("container") or {}
    name = action["action_id"].partition(":")[0]
    value = action.get("value") or (action.get("selected_option") or {}).get("value")
    if name == Action.MENU and value:
        name, _, value = value.partition(" ")
    if name not in _KNOWN or not value:
        return None
    user, view = body["user"]["id"], body.get("view") or {}
    private_url = body.get("response_url") if container.get("is_ephemeral") else None
    aside = None
    if private_url:
        aside = Address(Via.RESPONSE, user, response_url=private_url)
    elif channel := container.get("channel_id"):
        message = body.get("message") or {}
        in_thread = message.get("thread_ts") if message.get("thread_ts") != message.get("ts") else None
        aside = Address(Via.EPHEMERAL, user, channel, in_thread)
    return Click(
        action=_KNOWN[name],
        value=value,
        user=user,
        key=f"{user}:{action['action_ts']}",
        block_id=action["block_id"],
        trigger_id=body["trigger_id"],
        modal=view if view.get("type") == "modal" else None,
        aside=aside,
        replace_url=private_url,
    )
