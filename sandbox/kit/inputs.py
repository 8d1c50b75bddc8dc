"""Fills inputs as Slack's client does, and holds back what it would not send."""

import re
from typing import Any

from sandbox.errors import Impossible
from sandbox.kit.elements import DATE, TIME
from sandbox.kit.mrkdwn import Parser
from sandbox.kit.tree import Json, options
from sandbox.kit.visible_text import shown

# For each element: the key of its value in a payload, and the key of its initial value.
KEYS = {
    "plain_text_input": ("value", "initial_value"),
    "number_input": ("value", "initial_value"),
    "static_select": ("selected_option", "initial_option"),
    "radio_buttons": ("selected_option", "initial_option"),
    "overflow": ("selected_option", "initial_option"),
    "checkboxes": ("selected_options", "initial_options"),
    "datepicker": ("selected_date", "initial_date"),
    "timepicker": ("selected_time", "initial_time"),
    "users_select": ("selected_user", "initial_user"),
    "multi_users_select": ("selected_users", "initial_users"),
}
TAKES_A_LIST = {"checkboxes", "multi_users_select"}


def label(text: Json, parser: Parser) -> str:
    return shown([parser.text_object(text)])


def initial(element: Json) -> Any:
    return element.get(KEYS[element["type"]][1])


def state(element: Json, value: Any) -> Json:
    kind = element["type"]
    return {"type": kind, KEYS[kind][0]: value or ([] if kind in TAKES_A_LIST else None)}


def entered(element: Json, given: Any, parser: Parser) -> Any:
    """The value that an element holds once a person has typed or picked `given`."""
    if given is None or given == "":
        return None
    if element["type"] not in TAKES_A_LIST:
        return _single(element, given, parser)
    if not isinstance(given, list):
        raise Impossible(f"A {element['type']} element takes a list, not {given!r}.")
    return [_single(element, one, parser) for one in given]


def _single(element: Json, given: Any, parser: Parser) -> Any:
    if not (offered := options(element)):
        return str(given)
    for option in offered:
        # The page names an option by its value, since two may share a label.
        if given in (label(option["text"], parser), {"value": option["value"]}):
            return option
    raise Impossible(f"No option {given!r} among {[label(each['text'], parser) for each in offered]}.")


def complaint(block: Json, value: Any) -> str | None:
    """What the client would say under an input block instead of sending the form."""
    element = block["element"]
    if not value or (isinstance(value, str) and not value.strip()):
        return None if block.get("optional") else "Please complete this required field."
    match element["type"]:
        case "plain_text_input" if len(value) > (most := element.get("max_length", 3000)):
            return f"Enter at most {most} characters."
        case "plain_text_input" if len(value) < (least := element.get("min_length", 0)):
            return f"Enter at least {least} characters."
        case "number_input":
            return _number_complaint(element, value)
        case "datepicker" if not re.match(DATE, value):
            return "Enter a valid date."
        case "timepicker" if not re.match(TIME, value):
            return "Enter a valid time."
        case "multi_users_select" if len(value) > (most := element.get("max_selected_items", len(value))):
            return f"Select at most {most} people."
    return None


def _number_complaint(element: Json, value: str) -> str | None:
    if not re.fullmatch(r"-?\d*\.?\d+", value):
        return "Enter a number."
    if "." in value and not element["is_decimal_allowed"]:
        return "Enter a whole number."
    if float(value) < float(element.get("min_value", "-inf")):
        return f"Enter {element['min_value']} or more."
    if float(value) > float(element.get("max_value", "inf")):
        return f"Enter {element['max_value']} or less."
    return None
