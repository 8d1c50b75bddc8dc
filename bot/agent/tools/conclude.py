"""The tool that gives a turn's receipt. Only a receipt, never the model's prose, counts as done."""

import re
from collections.abc import Callable

from pydantic import Field

from bot.actions import inquiry_answers
from bot.actions.inquiry_rounds import NEEDS
from bot.actions.refresh import up_to_date
from bot.agent import outcomes, reviews
from bot.agent.tools.tool import Arguments, Prose, Tool
from bot.agent.turn_context import TurnContext
from bot.lib import clock, phrases
from bot.messages import outbox
from bot.metrics.status.assessment import Verdict, assessment_of, dissent
from bot.workflows import log
from pulse.errors import Refusal
from storage.tables import Finding, LogEntry, Status, TurnKind

LONGEST_DASHBOARD = 600


class Conclude(Arguments):
    """Record the result that the task asks for. The turn ends when nothing more is owed."""

    outcome: str = Field(max_length=200)
    summary: Prose = Field(description="for the owner, in plain words")
    days: int | None = Field(default=None, ge=1, le=7, description="until the next full review")


def conclude(context: TurnContext, given: Conclude) -> str:
    turn = context.turn
    if not turn.owed:
        raise Refusal("This turn has concluded already.")
    outcome = re.sub(r"[ -]", "_", given.outcome.strip().lower())
    turn.summary = given.summary
    _RECEIPTS[turn.kind](context, outcome, given)
    one_for_each = turn.kind is TurnKind.REVIEW_WORK
    turn.owed = [each for each in turn.owed if each != outcome] if one_for_each else []
    return f"Recorded. Still to conclude: {', '.join(turn.owed)}." if turn.owed else "Recorded."


def _verdict(context: TurnContext, outcome: str, given: Conclude) -> None:
    workflow = up_to_date(context.tx, context.workflow)
    status = Status(_one_of(outcome, list(Status)))
    if status is Status.ON_TRACK and not assessment_of(workflow).may_be_on_track:
        raise Refusal("A goal that is not measured, or is in doubt, cannot be called on track.")
    before = dissent(workflow)
    verdict = Verdict(status=status, reason=given.summary, at=clock.now(), status_then=workflow.status)
    workflow.verdict = verdict.model_dump_json()
    context.turn.summary = f"{status.replace('_', ' ')}. {given.summary}"
    if status is not workflow.status and (before is None or before.status is not status):
        workflow.verdict_is_news = True
    if given.days:
        reviews.bring_forward(context.tx, workflow, given.days)
    outbox.changed(context.tx, "goal", workflow.id)


def _evaluation(context: TurnContext, outcome: str, given: Conclude) -> None:
    entry = context.tx.get_one(LogEntry, context.wakeups[0].about)
    outcomes.record(
        context.tx, context.workflow, entry, _one_of(outcome, list(outcomes.OUTCOMES)), given.summary
    )


def _worklist(context: TurnContext, outcome: str, given: Conclude) -> None:
    reviews.of(context).modules = _some_of(outcome, reviews.modules(context.workflow))


def _ruling(context: TurnContext, outcome: str, given: Conclude) -> None:
    tx, workflow, inquiry = context.tx, context.workflow, context.inquiry
    if inquiry_answers.is_overtaken(tx, inquiry, context.wakeups[0]):
        return
    named = _some_of(outcome, ["question", "no", "owner", *NEEDS])
    if "question" in named:
        inquiry_answers.ask_back(tx, workflow, inquiry, given.summary)
    elif "no" in named:
        inquiry_answers.decline(tx, workflow, inquiry, given.summary)
    elif inquiry.levels and not named:
        # A script acts on the outcome, and never reads the words.
        raise Refusal(f"It means to act, so the outcome is no, or else {', '.join(inquiry.levels)}.")
    else:
        levels = [each for each in named if each in NEEDS]
        inquiry_answers.decide(tx, workflow, inquiry, given.summary, levels, for_the_owner="owner" in named)


def _plan_verdict(context: TurnContext, outcome: str, given: Conclude) -> None:
    if _one_of(outcome, ["sound", "flawed"]) == "flawed":
        log.note(
            context.tx,
            context.workflow,
            f"Reviewing the plan, I found: {phrases.one_line(given.summary, 400)}",
        )


def _module(context: TurnContext, outcome: str, given: Conclude) -> None:
    source = _one_of(outcome, context.turn.owed).replace("_", " ").capitalize()
    context.tx.add(
        Finding(workflow_id=context.workflow.id, at=clock.now(), source=source, text=given.summary)
    )


def _dashboard(context: TurnContext, outcome: str, given: Conclude) -> None:
    if len(given.summary) > LONGEST_DASHBOARD:
        raise Refusal(f"Keep the dashboard under {LONGEST_DASHBOARD} characters.")
    context.workflow.narrative = given.summary


def _next_date(context: TurnContext, outcome: str, given: Conclude) -> None:
    if not given.days:
        raise Refusal("Give days, from 1 to 7.")
    context.workflow.review_at = clock.now() + given.days * clock.DAY
    context.turn.summary = phrases.one_line(given.summary, 400)


def _some_of(outcome: str, allowed: list[str]) -> list[str]:
    named = [_one_of(part.strip("_"), [*allowed, "none"]) for part in re.split(r",(?:_and_)?|_and_", outcome)]
    return [each for each in dict.fromkeys(named) if each != "none"]


def _one_of(outcome: str, allowed: list[str]) -> str:
    if outcome not in allowed:
        raise Refusal(f"outcome must be {phrases.listed(allowed, 'or')}.")
    return outcome


_RECEIPTS: dict[TurnKind, Callable[[TurnContext, str, Conclude], None]] = {
    TurnKind.CHECK: _verdict,
    TurnKind.EVALUATION: _evaluation,
    TurnKind.INQUIRY: _ruling,
    TurnKind.PLAN_REVIEW: _plan_verdict,
    TurnKind.REVIEW_GATE: _worklist,
    TurnKind.REVIEW_WORK: _module,
    TurnKind.REVIEW_DASHBOARD: _dashboard,
    TurnKind.REVIEW_FINALIZE: _next_date,
}
TOOLS = [Tool("conclude", Conclude, conclude, tuple(_RECEIPTS))]
