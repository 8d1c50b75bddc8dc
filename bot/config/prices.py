"""What each model's tokens cost."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Price:
    """A model's price, in dollars a million tokens."""

    input: float
    output: float
    cache_read: float


# Any other model counts at the dearest.
PRICES = {
    "claude-haiku-5-5": Price(0.10, 0.50, 0.01),
    "claude-haiku-4-5": Price(1, 5, 0.10),
    "claude-sonnet-5-6": Price(2, 10, 0.10),
    "claude-sonnet-5-5": Price(2, 10, 0.10),
    "claude-sonnet-5": Price(2, 10, 0.20),
    "claude-sonnet-4-6": Price(3, 15, 0.30),
    "claude-opus-5-6": Price(4, 20, 0.20),
    "claude-opus-5-5": Price(4, 20, 0.20),
    **{f"claude-opus-{each}": Price(5, 25, 0.50) for each in ("5", "4-8", "4-7", "4-6", "4-5")},
    **{f"claude-{each}-5-1": Price(10, 50, 0.25) for each in ("fable", "mythos")},
    **{f"claude-{each}-5": Price(10, 50, 1.00) for each in ("fable", "mythos")},
}
DEAREST = max(PRICES.values(), key=lambda price: (price.output, price.cache_read))
LONG_PROMPT = 100_000
FOR_LONG_PROMPTS = {"claude-haiku-5-5": Price(0.50, 2.50, 0.05)}
USUAL_CACHE_READ = 0.1


def known_price(model: str, own: Sequence[float] | None = None, prompt_tokens: int = 0) -> Price | None:
    """The model's price, if known. `own` is PULSE_MODEL_PRICE, which outranks the list."""
    if own:
        return Price(own[0], own[1], own[2] if len(own) > 2 else USUAL_CACHE_READ * own[0])
    undated = re.sub(r"-\d{8}$", "", model)
    return (PRICES | FOR_LONG_PROMPTS if prompt_tokens > LONG_PROMPT else PRICES).get(undated)
