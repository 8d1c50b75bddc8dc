"""A reading's labels as they are stored. A label set is its canonical JSON, and "" is that of no labels."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

from pydantic import PlainValidator

from bot.lib.validation import as_validator, shown
from bot.spec.bodies import cleaned, fingerprint_of, without_controls
from pulse.errors import Refusal
from pulse.labels import LONGEST_VALUE, Labels, checked
from pulse.masking import MASK

if TYPE_CHECKING:
    # A process that only reads a file would be slow to import it.
    from storage.tables import Workflow

UNLABELLED = ""


def _validated(given: object) -> Labels | None:
    if not isinstance(given, dict):
        raise Refusal(f'give keys with values, such as {{"channel": "reddit"}}, not {shown(given)}.')
    pairs = (
        (str(key), without_controls(each) if isinstance(each, str) else each) for key, each in given.items()
    )
    return checked(pairs) or None


GivenLabels = Annotated[
    Labels | None,
    PlainValidator(
        as_validator(lambda given: None if given is None else _validated(given)),
        json_schema_input_type=dict[str, str | float | bool] | None,
    ),
]


def encoded(labels: Labels) -> str:
    return json.dumps(labels, sort_keys=True, ensure_ascii=False, separators=(",", ":")) if labels else ""


def decoded(label_set: str | None) -> Labels:
    return dict(json.loads(label_set)) if label_set else {}


@lru_cache(maxsize=4_096)
def keys_of(label_set: str | None) -> frozenset[str]:
    return frozenset(decoded(label_set))


def named(metric: str, label_set: str | None) -> str:
    """A metric with its labels, for a sentence: signups (channel=reddit)."""
    pairs = ", ".join(f"{key}={value}" for key, value in decoded(label_set).items())
    return f"{metric} ({pairs})" if pairs else metric


def masked(key: str, value: str) -> str:
    """A value without secrets. Its key may show that it is one, as in password=…"""
    plain = cleaned(value)
    return plain if cleaned(f"{key}={plain}") == f"{key}={plain}" else MASK


def stored(workflow: "Workflow", labels: Labels) -> str:
    """The label set that these labels are stored as."""
    return encoded(
        {key: told_apart(workflow, each, masked(key, each), LONGEST_VALUE) for key, each in labels.items()}
    )


def told_apart(workflow: "Workflow", given: str, masked: str, longest: int) -> str:
    """Names that differ only in what is masked get a tag each, or one would replace the other's figure."""
    if masked == given:
        return masked
    # Short and salted, so that it confirms no guess at the secret.
    tag = fingerprint_of(f"{workflow.created_at.timestamp()} {given}")[:6]
    return f"{masked[: longest - 10]} #{tag}"
