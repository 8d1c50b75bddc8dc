"""The part of a form that takes a number's address, and the preview of what is there."""

from collections.abc import Sequence

from blocks.forms.inputs import afresh, choice, field, text, tick
from blocks.imports import TITLES
from blocks.kit import DIVIDER, context, plain, section
from blocks.replies import MOST_IN_A_MENU
from blocks.text import Json, literal
from bot.imports.choices import Question
from bot.lib.links import LONGEST_ADDRESS
from bot.spec.bodies import cleaned
from bot.spec.sources import SourceSpec
from bot.spec.typed_sources import is_plain

# A block whose id begins so holds one of the source's settings; one that begins as the other, the preview.
SETTING, PREVIEW = "source_", "preview_"
ADDRESS = "Address of a Google Sheet, a CSV or JSON"
LONGEST_OPTION = 150
LONGEST_PATH = 500


def address_input(address: str = "", hint: str = "") -> Json:
    typed = text(address, "https://docs.google.com/spreadsheets/…", longest=LONGEST_ADDRESS)
    hint = hint or "I fetch the number from it myself, and show you what I find before I store anything."
    return field("address", ADDRESS, typed, optional=True, hint=hint)


def source_inputs(source: SourceSpec | None) -> list[Json]:
    if source is None:
        return [address_input()]
    if is_plain(source):
        again = tick("Preview it, to check it or to choose another column or path")
        return [
            address_input(source.address, "Empty it, and I stop fetching. The readings stay."),
            field("look_again", "What it gives", again, optional=True),
        ]
    said = f"Its source is {source.in_words()}, whose settings only workflow.yml can change."
    return [
        section(literal(said)),
        field("unfetched", "Remove this source", tick("Stop fetching it. The readings stay."), optional=True),
        address_input(hint="An address given here replaces that source, after a preview."),
    ]


def question_input(key: str, question: Question, stamp: str) -> Json:
    """A menu for a choice that the rows leave open. `stamp` differs wherever an old answer must not stay."""
    fitting = [each for each in question.answers if 0 < len(each) <= LONGEST_OPTION][:MOST_IN_A_MENU]
    answers = {each: cleaned(question.answers[each]) or "(blank)" for each in fitting}
    label = TITLES[question.about] if question.chosen else cleaned(question.asks)
    element = choice(answers, question.chosen, menu=True) if answers else text(longest=LONGEST_PATH)
    return afresh(field(SETTING + key, label, element, optional=True), f"{stamp} {question!r}")


def path_input(path: str, stamp: str) -> Json:
    hint = "Where the number or the rows are in the JSON, as a JMESPath."
    typed = text(path, "data.active", longest=LONGEST_PATH)
    return afresh(field(SETTING + "path", "Path", typed, optional=True, hint=hint), f"{stamp} {path}")


def reading() -> list[Json]:
    return [section(":hourglass_flowing_sand: *Reading the address…* Nothing is stored yet.")]


def found(extent: str, sample: Sequence[str], remarks: Sequence[str], next_step: str) -> list[Json]:
    return [
        section(f":white_check_mark: *I would store {literal(cleaned(extent))}*"),
        *([section("\n".join(f"> {literal(cleaned(line))}" for line in sample))] if sample else []),
        *([section(literal(cleaned(" ".join(remarks))))] if remarks else []),
        context(literal(cleaned(next_step))),
    ]


def asking() -> list[Json]:
    return [section(":grey_question: *It can be read in several ways.* Choose below, and press Preview.")]


def unreadable(why: str) -> list[Json]:
    return [
        section(f":warning: *I cannot get a number from that address*\n{literal(cleaned(why))}"),
        context("Nothing is stored. Mend it below and press Preview, or empty it to go on without."),
    ]


def previewing(view: Json, top: Sequence[Json], settings: Sequence[Json], submit: str) -> Json:
    """Puts a preview, the address and its settings at the top of a form. Slack keeps what was typed."""
    own = [each for each in view["blocks"] if not each["block_id"].startswith((SETTING, PREVIEW))]
    address = [each for each in own if each["block_id"] == "address"]
    named = [each | {"block_id": f"{PREVIEW}{place}"} for place, each in enumerate([DIVIDER, *top])]
    blocks = [*named[1:], *address, *settings, named[0], *(each for each in own if each not in address)]
    kept = {key: view[key] for key in ("type", "callback_id", "title", "close")}
    return kept | {"submit": plain(submit, 24), "blocks": blocks}
