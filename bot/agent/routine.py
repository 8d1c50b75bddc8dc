"""What the clock asks of the agent: the daily check, the next review, and judging what was decided."""

from contextlib import suppress

from sqlmodel import Session

from bot import clock, focus, phrases
from bot.agent import reviews, waking
from bot.agent.presence import has_model
from bot.errors import Refusal
from bot.goals.lookup import spec_of
from bot.readings import history
from storage.tables import LogEntry, Purpose, TurnKind, Workflow

DAYS_BEFORE = 21 * clock.DAY


def daily_check(tx: Session, workflow_id: int) -> None:
    workflow = tx.get_one(Workflow, workflow_id)
    if workflow.think_at is None or workflow.think_at > clock.now():
        return
    workflow.thought_for = clock.day_of(
        max(clock.now(), workflow.think_at + waking.CHECK_AHEAD), workflow.timezone
    )
    waking.plan_check(workflow)
    if not workflow.paused_at:
        focus.expire(tx, workflow)
    if workflow.paused_at or not has_model(tx, workflow):
        return
    if spec_of(workflow).primary:
        waking.check(tx, workflow)
    workflow.review_at = workflow.review_at or clock.now() + clock.WEEK
    if clock.day_of(workflow.review_at, workflow.timezone) <= clock.today(workflow.timezone):
        with suppress(Refusal):
            reviews.start(tx, workflow)


def judge(tx: Session, entry_id: int) -> None:
    """The evaluator is given what was done and the numbers, and never why it was proposed."""
    entry = tx.get_one(LogEntry, entry_id)
    if entry.judge_at is None or entry.judge_at > clock.now():
        return
    workflow, entry.judge_at = tx.get_one(Workflow, entry.workflow_id), None
    spec, day = spec_of(workflow), clock.day_of(entry.at, workflow.timezone)
    if not (spec.primary and has_model(tx, workflow)) or workflow.paused_at:
        return
    metric = spec.metrics[spec.primary]
    series = history.daily(tx, workflow, spec.primary, metric.kind, day - DAYS_BEFORE)
    before, after = [each for each in series if each[0] < day], [each for each in series if each[0] >= day]
    if not before or not after:
        entry.outcome = f"Cannot tell: there are no readings from {'before' if after else 'after'} it."
        return
    lines = [
        f"Done on {day}: {waking.quoted(entry.what)}",
        f"Hypothesis: {waking.quoted(entry.hypothesis)}" if entry.hypothesis else "",
        f"Metric: {spec.primary}, a {metric.kind}; {metric.direction} is better.",
        *(
            f"{label}: "
            + ", ".join(f"{at:%m-%d} {phrases.number(value, 5).replace(',', '')}" for at, value in part[-90:])
            for label, part in (("Before", before), ("From that day", after))
        ),
    ]
    waking.wake(
        tx,
        waking.begin(tx, workflow, Purpose.EVALUATION),
        TurnKind.EVALUATION,
        "\n".join(filter(None, lines)),
        about=entry.id,
    )
