import re
from pathlib import Path

import pytest

from bot.spec import MetricSpec, ScheduleSpec, StepSpec, WorkflowSpec
from bot.spec.soul import parse_soul
from tests.folder.kit import parse, refusal

MANUAL = (Path(__file__).parents[2] / "docs/reference/workflow.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```(\w+)\n(.*?)```", MANUAL, re.DOTALL))


def test_the_examples_are_true():
    assert parse(EXAMPLES["yaml"]).primary == "subscribers"
    assert parse_soul(EXAMPLES["markdown"]).constraints
    assert refusal(parse, EXAMPLES["yaml"].replace("target", "traget", 1)) in EXAMPLES["text"]


@pytest.mark.parametrize("section", [WorkflowSpec, MetricSpec, ScheduleSpec, StepSpec])
def test_every_key_is_described(section):
    keys = {field.alias or name for name, field in section.model_fields.items()}
    assert keys <= set(re.findall(r"`(\w+)[`:]", MANUAL))
