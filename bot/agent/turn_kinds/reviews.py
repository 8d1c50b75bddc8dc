"""The Workflow Review of a revision, and the full review, in which each turn's end starts the next."""

from datetime import datetime
from typing import ClassVar

from sqlmodel import Session, col, select

from bot.agent import compaction, transcript
from bot.agent.turn_context import USUAL_TOOLS, Kept, Receipt, TurnContext
from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.outbox import Address
from bot.messages.views import Say
from bot.runs import plan_review
from bot.wakeups import agent_queue, prompt_files
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import Refusal
from storage.queries import first
from storage.tables import Finding, PlanReview, Purpose, Review, TurnKind, Wakeup, Workflow

ORDER = (TurnKind.REVIEW_GATE, TurnKind.REVIEW_WORK, TurnKind.REVIEW_DASHBOARD, TurnKind.REVIEW_FINALIZE)
LONGEST_DASHBOARD = 600


class PlanReviewTurn(TurnContext):
    tools = ("read", "change_plan", "conclude")
    receipts = ("verdict",)

    @staticmethod
    def without_model(tx: Session, workflow: Workflow, wakeup: Wakeup, began_at: datetime | None) -> None:
        plan_review.release_runs(tx, workflow)

    def briefing(self) -> list[str]:
        return plan_review.briefing(self.tx, self.workflow, self.about(PlanReview))

    def plan_edited(self, revision_before: int, *, needs_approval: bool) -> None:
        # Its own revision counts as reviewed, unless someone else's came in between.
        if (review := self.about(PlanReview)).revision == revision_before:
            review.revision = self.workflow.plan_revision

    def conclude(self, receipt: Receipt) -> None:
        if receipt.one_of(["sound", "flawed"]) == "flawed":
            found = phrases.one_line(receipt.summary, 400)
            log.tell_daily(self.tx, self.workflow, f"Reviewing the plan, I found: {found}")

    def end(self, words: str) -> None:
        summary = self.turn.summary or ""
        if self.turn.failure:
            summary = f"It did not finish, so the reference map alone decides: {self.turn.failure}."
        plan_review.end(self.tx, self.workflow, self.about(PlanReview), summary)
        compaction.close(self.tx, self.conversation)


class _ReviewTurn(TurnContext):
    """One stage of the full review."""

    tools: ClassVar[tuple[str, ...]] = ("read", "conclude")
    fails_on_silence = looks_back_to_review = True

    def task(self) -> str:
        names, lines = self.modules(), prompt_files.prompt("modules").splitlines()
        purposes = "\n".join(line for line in lines if line.partition(":")[0] in names)
        return super().task().format(modules=purposes)

    def modules(self) -> list[str]:
        return ["goal_work"] if spec_of(self.workflow).primary else ["goal_work", "architecture", "technical"]

    def kept(self) -> Kept:
        return Kept.ALL

    def why_partial(self) -> str | None:
        return self.turn.failure and self.turn.failure.rstrip(".")

    def end(self, words: str) -> None:
        tx, workflow, review = self.tx, self.workflow, self.about(Review)
        has_goal, cause = self.conversation.purpose is Purpose.GOAL, self.why_partial()
        skipped = {TurnKind.REVIEW_WORK: not review.modules, TurnKind.REVIEW_DASHBOARD: has_goal}
        after = [kind for kind in ORDER[ORDER.index(self.turn.kind) + 1 :] if not skipped.get(kind)]
        if after and not cause:
            agent_queue.wake(tx, self.conversation, after[0], about=review.id)
            return
        review.ended_at, review.partial = clock.now(), bool(cause)
        review.summary = f"The review is only partial: {cause}." if cause else self.turn.summary
        if review.address:
            outbox.post(tx, Say(text=_headline(review), goal=workflow.id), Address.read(review.address))
        else:
            log.tell_daily(tx, workflow, _headline(review), quiet=not review.partial)
        if has_goal:
            # No other finished turn has thinking that dropping these could void.
            transcript.drop_kinds(tx, self.conversation, ORDER)
            compaction.leave_a_line(self, phrases.one_line(_headline(review), 160))
        else:
            compaction.close(tx, self.conversation)


class GateTurn(_ReviewTurn):
    receipts = ("list of modules",)

    def briefing(self) -> list[str]:
        ours = select(Review).where(Review.workflow_id == self.workflow.id).order_by(col(Review.id).desc())
        if not (last := first(self.tx, ours.where(col(Review.ended_at).is_not(None)))):
            return ["There has been no review before."]
        due, summary = ", ".join(last.modules) or "nothing", agent_queue.quoted(_headline(last), 300)
        return [f"The last review, {phrases.ago(last.began_at)}, found {due} due: {summary}"]

    def conclude(self, receipt: Receipt) -> None:
        self.about(Review).modules = receipt.some_of(self.modules())


class WorkTurn(_ReviewTurn):
    tools = (*USUAL_TOOLS, "conclude")

    def modules(self) -> list[str]:
        return self.about(Review).modules

    def owed(self) -> list[str]:
        return self.modules()

    def conclude(self, receipt: Receipt) -> None:
        source = receipt.one_of(self.turn.owed).replace("_", " ").capitalize()
        found = Finding(workflow_id=self.workflow.id, at=clock.now(), source=source, text=receipt.summary)
        self.tx.add(found)

    def why_partial(self) -> str | None:
        cause = super().why_partial()
        left = phrases.listed([module.replace("_", " ") for module in self.turn.owed]) if cause else None
        return cause and f"it has no result for {left}" + (f", as {cause}" if self.stopped_by else "")


class DashboardTurn(_ReviewTurn):
    receipts = ("dashboard",)

    def conclude(self, receipt: Receipt) -> None:
        if len(receipt.summary) > LONGEST_DASHBOARD:
            raise Refusal(f"Keep the dashboard under {LONGEST_DASHBOARD} characters.")
        self.workflow.narrative = receipt.summary

    def why_partial(self) -> str | None:
        """An invalid dashboard only leaves the last good one in place."""
        return None if self.turn.reminded or "conclude" in self.tools_used else super().why_partial()


class FinalizeTurn(_ReviewTurn):
    tools = ("read", "remember", "conclude")
    receipts = ("next date",)

    def conclude(self, receipt: Receipt) -> None:
        if not receipt.days:
            raise Refusal("Give days, from 1 to 7.")
        self.workflow.review_at = clock.now() + receipt.days * clock.DAY
        self.turn.summary = phrases.one_line(receipt.summary, 400)


def _headline(review: Review) -> str:
    return (review.summary or "") if review.partial else f"Review: {review.summary}"
