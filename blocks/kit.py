"""The few Block Kit shapes that Pulse uses, each kept within Slack's limits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from blocks.actions import Action, Form, Target
from blocks.text import LONGEST_TEXT, Json, cut, dotted, escaped, literal, spans
from bot.lib import markdown
from bot.lib.phrases import trimmed
from bot.messages.views import View

# Slack's web client hides any more behind a menu.
BUTTONS_A_ROW = 5
DIVIDER: Json = {"type": "divider"}


@dataclass(frozen=True)
class Drawn:
    # Plain text: what a notification shows, and a modal's title.
    summary: str
    blocks: list[Json]

    @property
    def notification(self) -> str:
        return escaped(trimmed(self.summary, 600))


def given(**fields: object) -> Json:
    """The fields that are not empty. Slack refuses an empty value where it accepts an absent one."""
    return {name: value for name, value in fields.items() if value}


def plain(text: str, limit: int = 75) -> Json:
    return {"type": "plain_text", "text": trimmed(text, limit), "emoji": False}


def mrkdwn(text: str) -> Json:
    # Without verbatim, Slack would make a bare @here live.
    return {"type": "mrkdwn", "text": cut(text, LONGEST_TEXT), "verbatim": True}


def header(text: str) -> Json:
    return {"type": "header", "text": plain(text, 150)}


def section(text: str, accessory: Json | None = None) -> Json:
    # Without expand, Slack folds a long one behind "Show more".
    return {"type": "section", "text": mrkdwn(text), "expand": True} | given(accessory=accessory)


def sections(lines: Iterable[str], joiner: str = "\n") -> list[Json]:
    """Packs lines into as few sections as will hold them."""
    texts: list[str] = []
    for line in lines:
        if texts and len(texts[-1]) + len(joiner) + len(line) <= LONGEST_TEXT:
            texts[-1] += joiner + line
        else:
            texts.append(line)
    return [section(text) for text in texts]


def context(*parts: str | None) -> Json:
    return {"type": "context", "elements": [mrkdwn(dotted(*parts))]}


def rich(spans: list[Json]) -> Json:
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": spans}]}


def code(text: str) -> Json:
    lines = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text}]}
    return {"type": "rich_text", "elements": [lines]}


def notice(said: str, *below: Json, beside: Json | None = None) -> Drawn:
    """Draws a message whose first line is also its notification."""
    return Drawn(said, [section(literal(said), beside), *below])


def prose(text: str) -> Drawn:
    """Draws the model's Markdown. Slack's own markdown block would let it mention people and hide links."""
    parts: list[Json] = []
    for passage in markdown.passages(text):
        elements = [each for span in passage.spans for each in spans(span.text, styles=span.styles)]
        kind = f"rich_text_{passage.kind}"
        if parts and parts[-1]["type"] == kind == "rich_text_section":
            parts[-1]["elements"] += [*spans("\n\n"), *elements]
        else:
            parts.append({"type": kind, "elements": elements})
    return Drawn(markdown.as_plain(text), [{"type": "rich_text", "elements": parts}])


def words_of(blocks: Sequence[Json]) -> str:
    """What the blocks say, as mrkdwn, without their controls and charts."""
    lines: list[str] = []
    for block in blocks:
        match block["type"]:
            case "header":
                lines.append(f"*{literal(block['text']['text'])}*")
            case "section":
                lines.append(block["text"]["text"])
            case "context":
                lines += [each["text"] for each in block["elements"]]
            case "rich_text":
                for part in block["elements"]:
                    words = "".join(each.get("url") or each["text"] for each in part["elements"])
                    # A line to paste may hold a ping URL, and a click on that would count as a run.
                    is_code = part["type"] == "rich_text_preformatted"
                    lines.append(f"```{escaped(words)}```" if is_code else literal(words))
    return "\n".join(lines)


def button(label: str, action: Action | Form, target: Target, *, style: str = "", ask: str = "") -> Json:
    """Makes a button. With `ask`, Slack has the click confirmed first."""
    made: Json = {"type": "button", "text": plain(label), "action_id": action.value, "value": target.value}
    if style:
        made["style"] = style
    if ask:
        words = {"title": plain(f"{label}?"), "text": plain(ask, 300)}
        made["confirm"] = words | {"confirm": plain(label, 30), "deny": plain("Cancel")}
    return made


def link(label: str, view: View, action: Action = Action.OPEN) -> Json:
    return button(label, action, Target()) | {"value": view.model_dump_json()}


def actions(*elements: Json | None) -> list[Json]:
    present = [each for each in elements if each]
    # An action's id must be unique in its block.
    numbered = [each | {"action_id": f"{each['action_id']}:{place}"} for place, each in enumerate(present)]
    starts = range(0, len(numbered), BUTTONS_A_ROW)
    return [{"type": "actions", "elements": numbered[start : start + BUTTONS_A_ROW]} for start in starts]


def pager(view: View, page: int, *, more: bool) -> list[Json]:
    def turn(label: str, to: int) -> Json:
        return link(label, view.model_copy(update={"page": to}), Action.TURN)

    return actions(turn("Previous", page - 1) if page else None, turn("Next", page + 1) if more else None)


def option(label: str, value: str, description: str = "") -> Json:
    return {"text": plain(label), "value": value} | given(description=description and plain(description))


def select(action: Action, placeholder: str, options: list[Json]) -> Json:
    made = {"type": "static_select", "action_id": action.value, "placeholder": plain(placeholder)}
    return made | {"options": options}


def menu(choices: Mapping[str, Action | Form], to: Target, pages: Mapping[str, View] | None = None) -> Json:
    """Makes an overflow menu, in which each option's value names its own action. `pages` open a modal."""
    opening = {label: view.model_dump_json(exclude_none=True) for label, view in (pages or {}).items()}
    options = [option(label, f"{Action.OPEN} {view}") for label, view in opening.items()]
    options += [option(label, f"{action} {to.value}") for label, action in choices.items()]
    return {"type": "overflow", "action_id": Action.MENU.value, "options": options}


def modal(title: str, blocks: Sequence[Json], *, metadata: str = "") -> Json:
    made = {"type": "modal", "title": plain(title, 24), "close": plain("Close"), "blocks": list(blocks)}
    return made | {"private_metadata": metadata}
