"""Python's values as Pulse takes them. A wrong one is the program's own fault, and raises as Python would."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import SupportsFloat

from pulse.errors import Refusal, shortened
from pulse.masking import mask
from pulse.settings import known_secrets


@contextmanager
def as_value_error() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise ValueError(str(refusal)) from None


def number(metric: str, value: object) -> float:
    """A finite number of any library. Nothing else is taken for one, least of all for 0."""
    unmeasured = f'if it could not be measured, use pulse.report({metric!r}, unavailable="why").'
    plain = _plain(value)
    if isinstance(plain, bool):
        raise TypeError(f"{metric} is {plain}, which is not a number; to count it, report 1 or 0.")
    try:
        # An array of one would pass for its item, even for True.
        if isinstance(plain, complex) or hasattr(plain, "__len__") or not isinstance(plain, SupportsFloat):
            raise TypeError
        amount = float(plain)
    except TypeError:
        raise TypeError(f"{metric} is {_shown(value)}, which is not a number; {unmeasured}") from None
    except (ValueError, OverflowError):
        amount = math.nan
    if not math.isfinite(amount):
        raise ValueError(f"{metric} is {_shown(value)}, which is not a finite number; {unmeasured}")
    return amount


def label_value(value: object) -> object:
    plain = _plain(value)
    if isinstance(plain, float) and math.isnan(plain):
        return None
    is_as_it_is = plain is None or isinstance(plain, (str, int, float, list, tuple, set, dict))
    return plain if is_as_it_is else str(plain)


def _plain(value: object) -> object:
    """One value of numpy, or of a library like it, as Python's own."""
    if getattr(value, "shape", None) != () or not hasattr(value, "item"):
        return value
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if getattr(value, "mask", False):
        return None  # Its item() is 0.
    if kind == "f":
        return float(str(value))  # Or float32's 0.41 would be 0.4099999964237213.
    # The item() of a time may be a count of nanoseconds.
    return str(value) if kind in ("m", "M") else value.item()


def _shown(value: object) -> str:
    return shortened(mask(repr(value), known_secrets()))
