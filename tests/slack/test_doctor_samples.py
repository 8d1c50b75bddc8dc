"""Holds the blocks that `pulse doctor --live` tries to those that Pulse's code can send."""

import re
from pathlib import Path
from typing import get_args

from handlers.doctor.live import samples
from sandbox.kit import elements, layout

ROOT = Path(__file__).parents[2]
FOLDERS = ("blocks", "jobs/screens", "jobs/slack", "handlers/slack")
SOURCE = "\n".join(file.read_text() for folder in FOLDERS for file in (ROOT / folder).rglob("*.py"))


def kinds_in(node):
    if isinstance(node, dict):
        return {node.get("type")} | kinds_in(list(node.values()))
    return set().union(*map(kinds_in, node)) if isinstance(node, list) else set()


def kinds_under(shape):
    own = get_args(shape.model_fields["type"].annotation) if "type" in shape.model_fields else ()
    return set(own).union(*map(kinds_under, shape.__subclasses__()))


def test_the_doctor_tries_every_kind_of_block_and_control_that_the_code_names():
    # A kind that is chosen at run time is found by its name, since the sandbox must know it.
    known = kinds_under(layout.Block) | kinds_under(elements.Element)
    used = set(re.findall(r'"type": "(\w+)"', SOURCE)) | {kind for kind in known if f'"{kind}"' in SOURCE}
    assert {"data_visualization", "radio_buttons", "timepicker"} < used
    assert used - kinds_in(samples.blocks("UANA", "F1")) == {"home", "modal"}
