"""`make eval`. Exits with 0 if every situation passed, 1 if one failed, and 2 if they could not be run."""

import argparse
import asyncio
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bot.config.settings import Settings, read_settings
from evals.grader import Outcome, Result, grade
from evals.situations import SITUATIONS
from evals.stage import Situation
from pulse.errors import Refusal
from tests.model import by_hand
from tests.model.server import Model

MODEL_SETTINGS = {"anthropic_api_key", "anthropic_base_url", "pulse_model", "pulse_model_timeout"}
NO_KEY = "There is no model to evaluate: set ANTHROPIC_API_KEY, or be the model yourself with BY_HAND=1."
# Far above what a situation needs, so that a dear model is not stopped by the usual cap.
CAP_USD = 5
AT_THE_TERMINAL = "1"
RETRY_AFTER_SECONDS = (5, 20)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m evals", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SITUATION", help="by default, all of them")
    parser.add_argument("--by-hand", metavar="1|FOLDER", help="reply at the terminal, or through files")
    options = parser.parse_args()
    try:
        situations = [_named(name) for name in options.names or SITUATIONS]
        settings = {} if options.by_hand else _model_settings()
        _forget_the_real_pulse()
        return asyncio.run(_run(situations, settings, options.by_hand))
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _named(name: str) -> Situation:
    if name not in SITUATIONS:
        raise Refusal(f"There is no situation called {name}; choose from {', '.join(SITUATIONS)}.")
    return SITUATIONS[name]


def _model_settings() -> dict[str, object]:
    settings = read_settings()
    if not settings.anthropic_api_key:
        raise Refusal(NO_KEY)
    return {name: getattr(settings, name) for name in MODEL_SETTINGS} | {"pulse_goal_daily_usd": CAP_USD}


def _forget_the_real_pulse() -> None:
    """Its Slack tokens, address and caps must not reach the Pulse that a situation starts."""
    for name in list(os.environ):
        if name.lower() in Settings.model_fields:
            del os.environ[name]


async def _run(situations: Sequence[Situation], settings: dict[str, object], hand: str | None) -> int:
    print(f"The model is {'you' if hand else settings['pulse_model']}.", flush=True)
    outcomes = []
    for situation in situations:
        outcome = await (_grade_by_hand(situation, hand) if hand else _grade_patiently(situation, settings))
        outcomes.append(outcome)
        print(
            f"{outcome.result:<6}  {situation.name}  ${outcome.usd:.3f}\n        {outcome.cause}", flush=True
        )
        if outcome.result is Result.ERROR:
            break
    results = [outcome.result for outcome in outcomes]
    cost = f"${sum(outcome.usd for outcome in outcomes):.2f}"
    bill = f"A model would have cost about {cost}." if hand else f"It cost {cost}."
    if Result.ERROR in results:
        print(f"Stopped at that error, with no score. {bill}")
        return 2
    print(f"{results.count(Result.PASSED)} of {len(results)} passed. {bill}")
    return 1 if Result.FAILED in results else 0


async def _grade_patiently(situation: Situation, settings: dict[str, object]) -> Outcome:
    """Pulse's own retry waits for a clock that is frozen here, so the situation starts again instead."""
    outcome = await grade(situation, settings)
    for seconds in RETRY_AFTER_SECONDS:
        if not outcome.worth_retrying:
            break
        print(f"{outcome.cause} Trying again in {seconds} seconds.", flush=True)
        await asyncio.sleep(seconds)
        again = await grade(situation, settings)
        outcome = replace(again, usd=outcome.usd + again.usd)
    return outcome


async def _grade_by_hand(situation: Situation, hand: str) -> Outcome:
    model = Model()
    at_terminal = hand == AT_THE_TERMINAL
    model.otherwise = (
        by_hand.at_the_terminal if at_terminal else by_hand.through_files(Path(hand, situation.alias))
    )
    await model.start()
    try:
        return await grade(situation, model.settings | {"pulse_model_timeout": "1h"})
    finally:
        await model.stop()


if __name__ == "__main__":
    sys.exit(main())
