"""Pulse's advice on a workflow's question, and its own answer where the owner allows that."""

from sqlmodel import Session

from bot.decisions import cards
from bot.decisions.models import BY_PULSE, Answer, Recommendation, options_of, quoted, recommendation_of
from bot.lib import phrases
from bot.policy.permissions import BY_EFFECT, unmet
from bot.workflows import log
from bot.workflows.budget import past_budget
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed, Refusal
from storage.tables import Author, Decision, DecisionKind, DecisionState, Workflow


def why_not_answer(tx: Session, workflow: Workflow, decision: Decision, advice: Recommendation) -> str | None:
    if spec_of(workflow).autonomy.answer != "act":
        return "the owner has set answer to recommend"
    if decision.kind is DecisionKind.PREFERENCE or advice.option is None:
        return "a preference is never guessed"
    if workflow.held_at or workflow.paused_at or past_budget(tx, workflow):
        return "the workflow is on hold, paused or past its budget"
    if decision.owner_only or unmet(workflow, {BY_EFFECT[option.effect] for option in options_of(decision)}):
        return "one of its options goes beyond your permissions"
    return None


def advise(
    tx: Session, workflow: Workflow, decision: Decision, advice: Recommendation, *, answer: bool
) -> None:
    if decision.asker not in (Author.WORKFLOW, Author.BUILDER):
        raise NotAllowed("That decision is Pulse’s own, so only a person can answer it.")
    labels = [option.label for option in options_of(decision)]
    if advice.option is not None and advice.option not in labels:
        raise Refusal(
            f"Give one option’s exact label: {phrases.listed([f'“{each}”' for each in labels], 'or')}."
        )
    decision.recommendation = _beside_the_askers(advice, recommendation_of(decision)).model_dump_json()
    if not answer:
        return cards.release(tx, workflow, decision)
    decision.answer = Answer(option=advice.option, by=BY_PULSE, reason=advice.why).model_dump_json()
    cards.close(tx, workflow, decision, DecisionState.ANSWERED, None)
    said = f"{quoted(decision)} → {advice.option}"
    log.record(tx, workflow, said, why=advice.why, decision=decision, judged=True).by_pulse = True
    return log.note(tx, workflow, f"I answered {said}. {phrases.one_line(advice.why or '')}")


def _beside_the_askers(advice: Recommendation, earlier: Recommendation | None) -> Recommendation:
    """Advice takes the place of the asker's own recommendation, which the owner still gets to read."""
    if earlier is None:
        return advice
    if earlier.author is Author.PULSE:
        return advice.model_copy(update={"askers": earlier.askers, "askers_why": earlier.askers_why})
    return advice.model_copy(update={"askers": earlier.option, "askers_why": earlier.why})
