"""A question as it is asked, and the parts of a stored decision."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from bot.decisions import drafts
from bot.lib.phrases import one_line
from bot.lib.validation import shown
from bot.lib.validation_errors import FieldError, either
from bot.spec import Effect
from bot.spec.actions import Action, CountReruns, EditPlan, Fix, LiftHold, SetSoul, SetTarget, StartRun
from bot.spec.bodies import WHOLE_WORDS, Body, Key, Moment, fingerprint_of
from bot.spec.names import UserId
from bot.spec.values import ONE_LINE
from bot.spec.workflow import WITHOUT_REPEATS
from bot.workflows.attachments import Files
from bot.workflows.queries import spec_of
from storage.tables import Author, Decision, DecisionKind, DecisionState, Workflow

LONGEST_QUESTION = 20_000
MOST_OPTIONS = 50
MOST_APPROVERS = 20
BY_PULSE, BY_DEFAULT = "pulse", "default"
OWN = (Author.PULSE, Author.RULE)

Label = Annotated[str, Field(max_length=300), WHOLE_WORDS, ONE_LINE]
Aside = Annotated[str, Field(max_length=2_000), WHOLE_WORDS]


def _unset(value: object) -> bool:
    return not value


class OfferedOption(Body):
    label: Label
    effect: Effect = Field(default=Effect.OUTWARD, description="run, outward, spend or irreversible")


AnyOption = Annotated[Label | OfferedOption, either(dict | OfferedOption, OfferedOption, Label)]


class Question(Body):
    question: Annotated[str, Field(max_length=LONGEST_QUESTION), WHOLE_WORDS]
    options: list[AnyOption] = Field(min_length=1, max_length=MOST_OPTIONS)
    id: Key | None = Field(default=None, description="makes a repeat of this request change nothing")
    recommend: Label | None = Field(default=None, description="the label of the option that Accept takes")
    why: Aside | None = Field(default=None, description="the reason for the recommendation")
    blocks: Aside | None = Field(default=None, description="the work that waits for the answer")
    kind: DecisionKind = Field(default=DecisionKind.APPROVAL, description="a preference's answer stands")
    subject: Aside | None = Field(default=None, description="what a standing answer is matched on")
    expires_at: Moment | None = Field(default=None, description="when it stops taking an answer")
    run: Key | None = Field(default=None, description="the id of the run that asks")
    default: Label | None = Field(
        default=None, description="the option, with the effect run, to take if nobody answers"
    )
    default_at: Moment | None = Field(default=None, description="when the default is taken")
    callback: str | None = Field(
        default=None, repr=False, description="an address, within PULSE_CALLBACKS, to post the outcome to"
    )
    # While these are unset they show in no fingerprint, so that an id from before they existed still matches.
    approvers: (
        Annotated[list[UserId], Field(min_length=1, max_length=MOST_APPROVERS), WITHOUT_REPEATS] | None
    ) = Field(
        default=None,
        exclude_if=_unset,
        description="Slack user ids of those who may answer; by default all who steer the goal",
    )
    quorum: int | None = Field(
        default=None,
        ge=1,
        le=MOST_APPROVERS,
        exclude_if=_unset,
        description="how many of them must choose the same option",
    )
    draft: drafts.Text | None = Field(
        default=None,
        exclude_if=_unset,
        description="Markdown that can be edited; act on answer.draft, not on your own copy",
    )
    attachments: Files | None = Field(
        default=None, exclude_if=_unset, description="images and files to show with it"
    )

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

    @model_validator(mode="after")
    def _default_is_harmless(self) -> Self:
        if (self.default is None) != (self.default_at is None):
            raise FieldError("default and default_at go together; give both or neither.", "default")
        if self.default and ((self.quorum or 1) > 1 or self.draft or self.attachments):
            raise FieldError(
                "a quorum, a draft or a file needs people’s answer; leave the default out.", "default"
            )
        if self.default and not any(
            (each.label, each.effect) == (self.default, Effect.RUN) for each in self.offered
        ):
            raise FieldError(
                "only an option whose effect is run can be a default; declare that, or leave it out.",
                "default",
            )
        return self


class Option(BaseModel):
    label: str
    effect: Effect = Effect.OUTWARD
    # On Pulse's own cards: what it does if this is chosen.
    action: Action | None = None
    # How many people the operator requires for it.
    quorum: int = Field(default=1, exclude_if=lambda people: people == 1)


class Agreement(BaseModel):
    person: str
    # The approver for whom it counts: the person, or the owner whom they stand in for.
    seat: str
    for_owner: bool
    option: str


class Recommendation(BaseModel):
    """The advice on a decision. With no option it says "I don't know your preference"."""

    option: str | None
    why: str | None
    author: Author
    evidence: str | None = None
    confidence: str | None = None
    # What the asker had recommended, where this takes its place.
    askers: str | None = None
    askers_why: str | None = None


class Answer(BaseModel):
    """One of an option, the person's own words and a refusal."""

    option: str | None = None
    text: str | None = None
    refused: bool = False
    by: str = Field(description=f"the Slack user id of who answered, or else {BY_PULSE} or {BY_DEFAULT}")
    reason: str | None = None
    standing: bool = Field(default=False, description="given from memory, without asking again")
    by_email: bool = Field(default=False, description="given through a link in an email, and not in Slack")
    agreed: list[str] = Field(
        default=[], exclude_if=_unset, description="everyone who chose it, if it took several"
    )
    # It is not stored here, but added for the workflow.
    draft: str | None = Field(default=None, exclude_if=_unset, description="the text that was approved")
    edited: bool = Field(default=False, exclude_if=_unset, description="a person changed the draft")

    @property
    def words(self) -> str:
        return "Refused" if self.refused else self.option or self.text or ""


def options_of(decision: Decision) -> list[Option]:
    return [Option.model_validate(option) for option in decision.options]


def agreements_of(decision: Decision) -> list[Agreement]:
    return [Agreement.model_validate(each) for each in decision.agreements or ()]


def needed_for(decision: Decision, option: Option) -> int:
    """How many people must choose the option. Its asker can raise the operator's number, never lower it."""
    return max(decision.quorum or 1, option.quorum)


def most_needed(decision: Decision) -> int:
    return max(needed_for(decision, option) for option in options_of(decision))


def is_joint(decision: Decision) -> bool:
    """Whether some option takes more than one person."""
    return (decision.quorum or 1) > 1 or any("quorum" in option for option in decision.options)


def has_enclosures(decision: Decision) -> bool:
    return bool(decision.draft_version or decision.has_attachments)


def needs_people(decision: Decision) -> bool:
    """Whether no default, standing answer or word of Pulse's may settle it."""
    return is_joint(decision) or bool(decision.approvers) or has_enclosures(decision)


def actions_of(decision: Decision) -> list[Action]:
    return [option.action for option in options_of(decision) if option.action]


def recommendation_of(decision: Decision) -> Recommendation | None:
    return Recommendation.model_validate_json(decision.recommendation) if decision.recommendation else None


def answer_of(decision: Decision) -> Answer | None:
    return Answer.model_validate_json(decision.answer) if decision.answer else None


def quoted(decision: Decision) -> str:
    """The question on one line and in quotes, for use within a sentence."""
    return f"“{one_line(decision.subject if decision.asker in OWN else decision.question)}”"


def without_reasons(decision: Decision) -> str:
    """The question alone. An asker's reason may be its last paragraph."""
    return decision.subject if decision.asker in OWN else decision.question.partition("\n\n")[0]


def chosen_action(decision: Decision) -> Action | None:
    answer = answer_of(decision)
    chosen = (each.action for each in options_of(decision) if answer and each.label == answer.option)
    return next(chosen, None)


def basis(workflow: Workflow, action: Action) -> str:
    """A fingerprint of what the action was prepared against. Once that changes, an approval is void."""
    spec = spec_of(workflow)
    match action:
        case StartRun() | EditPlan() | Fix(to_builder=True):
            return f"revision {workflow.plan_revision}"
        case SetTarget():
            return fingerprint_of(f"{spec.primary} {spec.metrics.get(spec.primary or '')!r}")
        case SetSoul():
            return fingerprint_of(workflow.soul)
    return ""


def takes_only_options(decision: Decision) -> bool:
    """Whether something stays held up until an option is chosen, so that no other answer may close it."""
    return any(isinstance(action, LiftHold | CountReruns) for action in actions_of(decision))


def is_remembered(decision: Decision) -> bool:
    """Whether its answer stands with no need to tick "always"."""
    return decision.kind is DecisionKind.PREFERENCE and decision.may_stand


def is_requester(workflow: Workflow, decision: Decision, user_id: str | None) -> bool:
    """Whether this is someone other than the owner who asked for the decision's action."""
    return user_id != workflow.owner and user_id in (decision.requesters or ())


def awaits_pulse(decision: Decision) -> bool:
    """Whether Pulse has yet to act on the answer to its own card."""
    waiting = decision.state is DecisionState.ANSWERED and not decision.collected_at
    return waiting and is_pulses_to_apply(decision)


def may_retry(decision: Decision) -> bool:
    """An approved draft that did not get out is offered too, as nothing else holds the edited text."""
    unpublished = decision.state is DecisionState.FAILED and decision.draft_version
    return decision.state is DecisionState.UNKNOWN or bool(unpublished and chosen_action(decision))


def is_pulses_to_apply(decision: Decision) -> bool:
    """Pulse applies the answers to its own cards, except a fix with no Builder, which a maintainer makes."""
    action = chosen_action(decision)
    return decision.asker in OWN and not (isinstance(action, Fix) and not action.to_builder)
