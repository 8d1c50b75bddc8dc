"""What a reading's labels may be. The server and a workflow's commands hold them to the same rules."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable

from pulse.errors import Refusal, shortened
from pulse.masking import mask

MOST_KEYS = 5
LONGEST_KEY = 40
LONGEST_VALUE = 100
# Of one metric, on one day.
MOST_SETS = 200

Labels = dict[str, str]


def checked(pairs: Iterable[tuple[str, object]]) -> Labels:
    """Labels in their one spelling: keys in lower case and in order, and values as text on one line."""
    labels: Labels = {}
    for given, value in pairs:
        if (key := _key(given)) in labels:
            raise Refusal(f"the label {key} is given twice; give it one value.")
        if len(labels) == MOST_KEYS:
            raise Refusal(f"a reading takes at most {MOST_KEYS} labels; keep those that explain it best.")
        labels[key] = _value(key, value)
    return dict(sorted(labels.items()))


def without_secrets(labels: Labels, known: Collection[str]) -> Labels:
    """Masks the secrets that only this machine knows. The server masks whatever has the shape of one."""
    if any(secret.strip() and secret.lower() in key for key in labels for secret in known):
        raise Refusal("a label's key holds a secret; use a plain word.")
    return {
        key: mask(value, known)[:LONGEST_VALUE] if any(each in value for each in known) else value
        for key, value in labels.items()
    }


def identity(labels: Labels) -> str:
    """What tells a label set from others in a reading's id. Nothing for no labels."""
    if not labels:
        return ""
    import hashlib  # A report with no labels is spared its loading.

    return f":{hashlib.sha256(ascii(sorted(labels.items())).encode()).hexdigest()[:12]}"


def parse_label(text: str, separators: str = "=") -> tuple[str, str]:
    key, *value = re.split(f"[{separators}]", text, maxsplit=1)
    if not value:
        raise Refusal(
            f"{shortened(text)!r} is not a label; write a key and its value, "
            f"such as channel{separators[0]}reddit."
        )
    return key, value[0]


def _key(given: str) -> str:
    if (masked := mask(given)) != given:
        raise Refusal(f"{shortened(masked)!r} holds a secret, so it cannot name a label; use a plain word.")
    key = "_".join(_words(given)).lower()
    if len(key) > LONGEST_KEY or not re.fullmatch(r"\w[\w.-]*", key):
        raise Refusal(
            f"{shortened(given)!r} cannot name a label; use up to {LONGEST_KEY} letters, digits and "
            "underscores, such as channel."
        )
    return key


def _value(key: str, value: object) -> str:
    if isinstance(value, (int, float)):
        value = str(value).lower().removesuffix(".0")
    if not (value is None or isinstance(value, str)):
        raise Refusal(f"the label {key} must be text, a number, true or false.")
    if not (text := " ".join(_words(value or ""))):
        raise Refusal(f"the label {key} has no value; give it one, such as unknown.")
    if len(text) > LONGEST_VALUE:
        raise Refusal(f"the label {key} is too long; shorten it to {LONGEST_VALUE} characters.")
    return text


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).split()
