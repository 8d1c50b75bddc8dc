"""One of each kind of block that Pulse uses, made by the code that makes the real ones."""

from base64 import b64decode

from blocks import charts, kit
from blocks.actions import Action, Target
from blocks.forms import inputs
from blocks.text import Json, ago, mention
from bot.lib import clock

CHART, IMAGE, INPUT, MARKDOWN = charts.TYPE, "image", "input", "markdown"
# Slack takes no markdown block in Home, and Pulse puts no input there.
NOT_IN_HOME = (MARKDOWN, INPUT)
# One pixel.
PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)
# Pulse does nothing when a control with this id is used.
_INERT = {"action_id": "sample"}
_PROSE = "**Bold**, _italic_, ~~struck~~, `code` and https://example.com\n\n> A quote\n\n```\nA line\n```"


def blocks(user_id: str, image_id: str | None = None) -> dict[str, list[Json]]:
    """By kind. An image is among them if one has been uploaded."""
    options = {"one": "One", "two": "Two"}
    button = kit.button("A button", Action.TURN, Target(), style="primary", ask="It does nothing.") | _INERT
    menu = kit.menu({"A choice": Action.TURN}, Target()) | _INERT
    select = kit.select(Action.TURN, "A list", [kit.option("One", "one", "The first")]) | _INERT
    lines = {"Measured": [1.0, 2.5], "Target": [3.0, 3.0]}
    elements = [
        inputs.text("Words", "An example", lines=True),
        inputs.choice(options, "one"),
        inputs.choice(options, "one", menu=True),
        inputs.tick("A box", ticked=True),
        inputs.day(clock.today("UTC")),
        inputs.people([user_id]),
        {"type": "users_select", "initial_user": user_id},
        {"type": "timepicker", "initial_time": "09:00"},
    ]
    image = {"type": IMAGE, "slack_file": {"id": image_id}, "alt_text": "One pixel"}
    return {
        "header": [kit.header("A test by pulse doctor")],
        "section": [kit.section(f"*For* {mention(user_id)}", menu), kit.section("It goes at once.", button)],
        "context": [kit.context("Sent", ago(clock.now()))],
        "divider": [kit.DIVIDER],
        "actions": kit.actions(button, select),
        "rich_text": [*kit.prose(_PROSE).blocks, kit.code("pulse doctor --live")],
        MARKDOWN: [{"type": MARKDOWN, "text": _PROSE}],
        INPUT: [
            inputs.field(f"input{place}", "An input", each, hint="A hint", optional=True)
            for place, each in enumerate(elements)
        ],
        CHART: [
            charts.chart_block("A chart", kind, ["1 Jan", "2 Jan"], lines, charts.GAPS)
            for kind in ("line", "bar")
        ],
    } | ({IMAGE: [image]} if image_id else {})
