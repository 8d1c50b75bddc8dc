"""A question as it is asked, and the parts of a stored decision."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from bot.faults import FieldError
from bot.phrases import one_line
from bot.reports import WORDS, Body, Key, Moment, Remark
from bot.spec import Effect, MetricSpec
from bot.spec.values import ONE_LINE
from bot.validation import shown
from storage.tables import Author, Decision, DecisionKind

LONGEST_QUESTION = 20_000
MOST_OPTIONS = 50

Label = Annotated[str, Field(max_length=300), WORDS, ONE_LINE]


class OfferedOption(Body):
    label: Label
    effect: Effect = Field(default=Effect.OUTWARD, description="run, outward, spend or irreversible")


class Question(Body):
    question: Annotated[str, Field(max_length=LONGEST_QUESTION), WORDS]
    options: list[Label | OfferedOption] = Field(min_length=1, max_length=MOST_OPTIONS)
    id: Key | None = Field(default=None, description="makes a repeat of this request change nothing")
    recommend: Label | None = Field(default=None, description="the label of the option that Accept takes")
    why: Remark | None = Field(default=None, description="the reason for the recommendation")
    blocks: Remark | None = Field(default=None, description="the work that waits for the answer")
    kind: DecisionKind = Field(default=DecisionKind.APPROVAL, description="a preference's answer stands")
    subject: Remark | None = Field(default=None, description="what a standing answer is matched on")
    expires_at: Moment | None = Field(default=None, description="when it stops taking an answer")

    @property
    def offered(self) -> list[OfferedOption]:
        return [OfferedOption(label=each) if isinstance(each, str) else each for each in self.options]

    @field_validator("id")
    @classmethod
    def _fits_in_a_path(cls, id: str | None) -> str | None:
        if id in (".", ".."):
            raise ValueError(f"{shown(id)} cannot stand in an address; use letters or digits.")
        return id

    @model_validator(mode="after")
    def _labels_agree(self) -> Self:
        labels = [option.label for option in self.offered]
        if twice := next((label for label in labels if labels.count(label) > 1), None):
            raise FieldError(f"{shown(twice)} is there twice; give each option its own label.", "options")
        if self.recommend and self.recommend not in labels:
            raise FieldError(
                f"{shown(self.recommend)} is not an option; give one option's label.", "recommend"
            )
        return self


class Option(BaseModel):
    label: str
    effect: Effect = Effect.OUTWARD
    # On a rule's card: what the primary metric becomes if this is chosen.
    metric: MetricSpec | None = None


class Recommendation(BaseModel):
    option: str
    why: str | None
    author: Author


class Answer(BaseModel):
    """One of an option, the person's own words and a refusal."""

    option: str | None = None
    text: str | None = None
    refused: bool = False
    by: str = Field(description="the Slack user id of who answered")
    reason: str | None = None
    standing: bool = Field(default=False, description="given from memory, without asking again")

    @property
    def words(self) -> str:
        return "Refused" if self.refused else self.option or self.text or ""


def options_of(decision: Decision) -> list[Option]:
    return [Option.model_validate(option) for option in decision.options]


def recommendation_of(decision: Decision) -> Recommendation | None:
    return Recommendation.model_validate_json(decision.recommendation) if decision.recommendation else None


def answer_of(decision: Decision) -> Answer | None:
    return Answer.model_validate_json(decision.answer) if decision.answer else None


def quoted(decision: Decision) -> str:
    """The question as a sentence elsewhere names it."""
    return f"“{one_line(decision.question)}”"


def can_stand(decision: Decision) -> bool:
    """Spending, irreversible actions and the goal itself are asked every time."""
    return not decision.owner_only
