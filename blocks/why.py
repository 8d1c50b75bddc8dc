"""Why a metric changed: as the answer to `why`, and within an alarm's message."""

from collections.abc import Sequence

from blocks.kit import Drawn, sections
from blocks.text import Json, literal
from storage.tables import Workflow


def answer(workflow: Workflow, sentences: Sequence[str]) -> Drawn:
    lead, *rest = sentences
    lines = [f"*{literal(workflow.name)}:* {literal(lead)}", *map(literal, rest)]
    return Drawn(f"{workflow.name}: {lead}", sections(lines))


def within_alarm(message: Drawn, explained: Sequence[tuple[str, Sequence[str]]], *, alone: bool) -> Drawn:
    """Puts each metric's sentences under the alarms' text, with its name unless its alarm is `alone`."""
    added: list[Json] = []
    for metric, sentences in explained:
        lead = [] if alone or not sentences else [f"*About {literal(metric.replace('_', ' '))}:*"]
        added += sections([*lead, *map(literal, sentences)], " ")
    blocks = message.blocks
    end = max(place for place, block in enumerate(blocks, 1) if block["type"] == "section")
    return Drawn(message.summary, [*blocks[:end], *added, *blocks[end:]])
