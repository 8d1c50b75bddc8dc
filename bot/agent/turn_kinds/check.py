"""The daily goal check, which ends in a verdict."""

from bot.actions.refresh import up_to_date
from bot.agent import replies
from bot.agent.turn_context import USUAL_TOOLS, Kept, Receipt, TurnContext
from bot.lib import clock
from bot.metrics.status.assessment import Verdict, assessment_of, dissent
from bot.workflows import log
from pulse.errors import Refusal
from storage.tables import Status

# What these leave behind is in the store, where the next read finds it.
ROUTINE = {"read", "query", "conclude", "remember", "focus"}


class CheckTurn(TurnContext):
    most_joined = 10
    dropped_by_pause = True
    tools = (*USUAL_TOOLS, "conclude")
    receipts = ("verdict",)

    def is_routine(self) -> bool:
        workflow = up_to_date(self.tx, self.workflow)
        is_quiet = not (workflow.open_alarms or workflow.open_decisions or workflow.held_at)
        return is_quiet and workflow.status is Status.ON_TRACK and not self.address

    def conclude(self, receipt: Receipt) -> None:
        workflow, now = up_to_date(self.tx, self.workflow), clock.now()
        status = Status(receipt.one_of(list(Status)))
        if status is Status.ON_TRACK and not assessment_of(workflow).may_be_on_track:
            raise Refusal("A goal that is not measured, or is in doubt, cannot be called on track.")
        before = dissent(workflow)
        verdict = Verdict(status=status, reason=receipt.summary, at=now, status_then=workflow.status)
        workflow.verdict = verdict.model_dump_json()
        self.turn.summary = f"{status.replace('_', ' ')}. {receipt.summary}"
        if status is not workflow.status and (before is None or before.status is not status):
            workflow.verdict_is_news = True
        if receipt.days:
            workflow.review_at = min(workflow.review_at or now + clock.WEEK, now + receipt.days * clock.DAY)

    def kept(self) -> Kept:
        return Kept.ONE_LINE if self.tools_used <= ROUTINE else Kept.ALL_BUT_READS

    def end(self, words: str) -> None:
        failed = self.turn.failure and f"The goal check did not finish: {self.turn.failure}."
        if self.address:
            replies.post(self, failed or f"My verdict: {self.turn.summary}")
        elif failed:
            log.tell_daily(self.tx, self.workflow, failed, top=True)
