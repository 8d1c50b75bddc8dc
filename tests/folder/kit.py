"""What the tests of a workflow's folder share."""

from pathlib import Path

import pytest
from hypothesis import settings

from bot.spec.folder.load import parse_workflow
from pulse.errors import Refusal

LETTER = Path(__file__).with_name("letter")
WORKFLOW = (LETTER / "workflow.yml").read_text(encoding="utf-8")
SOUL = (LETTER / "soul.md").read_text(encoding="utf-8")
REQUIRED = "slug: letter\nowner: U012ABCDEF\n"

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def parse(text):
    return parse_workflow(text, Path("workflow.yml"))


def refusal(function, *arguments):
    """The refusal's words, once they are seen to be one sentence with a cause and then a mend."""
    with pytest.raises(Refusal) as caught:
        function(*arguments)
    sentence = str(caught.value)
    assert "\n" not in sentence and sentence.endswith((".", "?")), sentence
    assert "; " in sentence or " must be " in sentence, sentence
    return sentence
