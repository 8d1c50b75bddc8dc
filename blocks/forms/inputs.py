"""The inputs that forms are made of."""

from collections.abc import Mapping, Sequence

from blocks.actions import Form, Target
from blocks.kit import given, modal, option, plain
from blocks.text import LONGEST_TEXT, Json
from bot.spec.bodies import fingerprint_of

# Past this many, Slack allows only a menu.
MOST_RADIO_BUTTONS = 10


def form(kind: Form, target: Target, title: str, submit: str, blocks: Sequence[Json]) -> Json:
    buttons = {"submit": plain(submit, 24), "close": plain("Cancel")}
    return modal(title, blocks, metadata=target.value) | buttons | {"callback_id": kind.value}


def field(name: str, label: str, element: Json, *, hint: str = "", optional: bool = False) -> Json:
    block = {"type": "input", "block_id": name, "label": plain(label, 150), "optional": optional}
    return block | {"element": element | {"action_id": "value"}} | given(hint=hint and plain(hint, 300))


def afresh(block: Json, stamp: str) -> Json:
    """Has an input show its initial value. While its ids stay, Slack keeps what it held before an update."""
    return block | {"element": block["element"] | {"action_id": f"value:{fingerprint_of(stamp)[:8]}"}}


def text(value: str = "", example: str = "", *, longest: int = LONGEST_TEXT, lines: bool = False) -> Json:
    # What was written elsewhere may be longer than the form asks for, and must still open in it.
    value = value[:LONGEST_TEXT]
    element = {"type": "plain_text_input", "max_length": max(longest, len(value)), "multiline": lines}
    return element | given(initial_value=value, placeholder=example and plain(example, 150))


def choice(labels: Mapping[str, str], chosen: str | None = None, *, menu: bool = False) -> Json:
    options = {value: option(label, value) for value, label in labels.items()}
    kind = "static_select" if menu or len(options) > MOST_RADIO_BUTTONS else "radio_buttons"
    return {"type": kind, "options": list(options.values())} | given(initial_option=options.get(chosen or ""))


def tick(label: str, *, ticked: bool = False) -> Json:
    box = option(label, "yes")
    return {"type": "checkboxes", "options": [box]} | given(initial_options=[box] * ticked)


def day(value: object = None) -> Json:
    return {"type": "datepicker"} | given(initial_date=value and str(value))


def people(user_ids: Sequence[str]) -> Json:
    return {"type": "multi_users_select"} | given(initial_users=list(user_ids))
