"""What the confirmation page says of a decision: all of the question, and what each answer will do."""

from dataclasses import dataclass

from blocks.cards import described
from blocks.forms.collaborator import OWN_WORDS, REFUSE
from bot.decisions.models import OWN, Option, is_remembered, options_of, recommendation_of
from bot.spec import Effect
from bot.spec.actions import Fix
from storage.tables import Decision

NO_ACTION = "I record the answer, and start nothing."


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    does: str
    recommended: bool = False


def choices(decision: Decision) -> list[Choice]:
    advice = recommendation_of(decision)
    advised = advice.option if advice else None
    offered = [
        Choice(str(place), described(option), _does(decision, option), option.label == advised)
        for place, option in enumerate(options_of(decision))
    ]
    ours = decision.asker in OWN
    refused = f"The {decision.asker} is told that you refused. Nothing is approved."
    worded = f"The {decision.asker} is given your words. No option is approved."
    return [
        *offered,
        Choice(REFUSE, "No, none of these", NO_ACTION if ours else refused),
        Choice(OWN_WORDS, "In my own words", NO_ACTION if ours else worded),
    ]


def lasts(decision: Decision) -> str:
    if is_remembered(decision):
        return "I will give the same answer whenever this is asked again, until it is removed from memory."
    return "It holds for this one question."


def _does(decision: Decision, option: Option) -> str:
    if decision.asker not in OWN:
        # An option that declares no effect counts as outward too, and that may well be "Hold".
        declared = any(each.effect is not Effect.OUTWARD for each in options_of(decision))
        seen = " Other people may see the result." if declared and option.effect is Effect.OUTWARD else ""
        return f"The {decision.asker} is given this answer, and may act on it at once.{seen}"
    if isinstance(option.action, Fix):
        return "The fix above goes to whoever maintains the workflow."
    return "I do exactly what is described above, at once." if option.action else NO_ACTION
