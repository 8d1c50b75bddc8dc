"""The base class of the agent's tools, and the types of their arguments."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bot.agent.outside import Errand, Found
from bot.agent.turn_context import TurnContext
from bot.decisions.models import answer_of
from bot.lib.markdown import as_plain
from bot.spec.bodies import WHOLE_WORDS, WORDS
from bot.wakeups.model_calls import Json
from storage.tables import Decision, DecisionState

Words = Annotated[str, Field(max_length=1_500), WORDS]
# It is shown inside a card or a sentence of Pulse's, where Markdown would stay raw.
Prose = Annotated[Words, AfterValidator(as_plain)]
# For a decision, which masks it for all but those who decide, so that a link in it still opens.
CardProse = Annotated[str, Field(max_length=1_500), WHOLE_WORDS, AfterValidator(as_plain)]
Id = Annotated[int, Field(ge=1, lt=2**53)]

# Pydantic enforces these and says so in its refusal. Spelling them out would cost tokens on every request.
_LIMITS = {"maxLength", "minLength", "maxItems", "minItems", "minimum", "maximum", "exclusiveMaximum"}
_UNSAID = {"title", "default", "additionalProperties", *_LIMITS}


class Tool(BaseModel):
    """One call of a tool. The model reads a subclass's docstring, and gives its fields as arguments."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    def use(self, context: TurnContext) -> str:
        raise NotImplementedError

    def errand(self, context: TurnContext) -> Errand | None:
        """What it must fetch from outside the store. With an errand, `take` is called in place of `use`."""
        return None

    def take(self, context: TurnContext, found: Found) -> Found:
        return found

    @classmethod
    def definition(cls, name: str) -> Json:
        schema = cls.model_json_schema()
        description = " ".join(schema.pop("description").split())
        return {"name": name, "description": description, "input_schema": _lean(schema)}


def outcome(result: Decision | str, *, awaiting: str | None = None) -> str:
    """Tells the model what the gate did. `awaiting` is what an action that has only begun will send back."""
    if isinstance(result, str):
        return f"{result} It is not done yet: its {awaiting} will wake you." if awaiting else result
    if result.state is DecisionState.OPEN:
        shown = "is sent" if result.blocking or result.told else "comes with the daily message"
        return f"Not done yet: that needs approval. It is decision {result.id}, and its card {shown}."
    answer = answer_of(result)
    return f"A standing answer settled it, as decision {result.id}: {answer.words if answer else ''}."


def _lean(schema: Json) -> Json:
    """An optional argument is simply left out, so the schema need not offer null."""
    kinds = [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]
    whole = kinds[0] | schema if kinds else schema
    unsaid = {"anyOf", "type", *_UNSAID} if "enum" in whole else {"anyOf", *_UNSAID}
    lean = {key: value for key, value in whole.items() if key not in unsaid}
    if "properties" in lean:
        lean["properties"] = {name: _lean(each) for name, each in lean["properties"].items()}
    if "items" in lean:
        lean["items"] = _lean(lean["items"])
    return lean
