"""The turns of `ask_pulse`: answering a Builder or a step, and making a change that the owner approved."""

from datetime import datetime

from sqlmodel import Session, select

from bot.actions import inquiry_answers
from bot.actions.inquiry_rounds import NEEDS, rounds_of
from bot.agent.turn_context import USUAL_TOOLS, Receipt, TurnContext
from pulse.errors import NotAllowed, Refusal
from storage.queries import first
from storage.tables import Author, Inquiry, NextMove, Wakeup, Workflow


class InquiryTurn(TurnContext):
    tools = (*USUAL_TOOLS, "conclude")
    receipts = ("answer",)

    @staticmethod
    def is_overtaken(tx: Session, workflow: Workflow, wakeup: Wakeup) -> bool:
        """Whether the round has its answer, as from a rule while the model was down, or a successor."""
        rounds = select(Wakeup.id).where(
            Wakeup.conversation_id == wakeup.conversation_id, Wakeup.kind == wakeup.kind
        )
        newer_round = first(tx, rounds.where(Wakeup.about == wakeup.about, Wakeup.id > wakeup.id))
        return newer_round is not None or rounds_of(tx.get_one(Inquiry, wakeup.about))[-1].answer is not None

    @staticmethod
    def without_model(tx: Session, workflow: Workflow, wakeup: Wakeup, began_at: datetime | None) -> None:
        inquiry_answers.answer_by_rule(tx, workflow, tx.get_one(Inquiry, wakeup.about))

    def why_not(self, tool: str) -> str | None:
        if tool == "ask_builder" and self.about(Inquiry).asker is Author.BUILDER:
            return "The Builder is the one asking, so say it in your answer."
        return "Conclude with the outcome owner, and code asks them once." if tool == "ask_owner" else None

    def conclude(self, receipt: Receipt) -> None:
        tx, workflow, inquiry, answer = self.tx, self.workflow, self.about(Inquiry), receipt.summary
        if self.is_overtaken(tx, workflow, self.wakeups[0]):
            return
        named = receipt.some_of(["question", "no", "owner", *NEEDS])
        if "question" in named:
            inquiry_answers.ask_back(tx, workflow, inquiry, answer)
        elif "no" in named:
            inquiry_answers.decline(tx, workflow, inquiry, answer)
        elif inquiry.levels and not named:
            # A script acts on the outcome, and never reads the words.
            raise Refusal(f"It means to act, so the outcome is no, or else {', '.join(inquiry.levels)}.")
        else:
            levels = [each for each in named if each in NEEDS]
            inquiry_answers.decide(tx, workflow, inquiry, answer, levels, for_the_owner="owner" in named)

    def end(self, words: str) -> None:
        inquiry_answers.answer_by_rule(self.tx, self.workflow, self.about(Inquiry))


class CarryOutTurn(TurnContext):
    tools = ("read", "change_plan")

    @staticmethod
    def without_model(tx: Session, workflow: Workflow, wakeup: Wakeup, began_at: datetime | None) -> None:
        inquiry_answers.carried_out(tx, workflow, tx.get_one(Inquiry, wakeup.about), began_at)

    def plan_edited(self, revision_before: int, *, needs_approval: bool) -> None:
        if needs_approval:
            # This undoes the card, which would ask the owner a second time.
            raise NotAllowed(
                "That is more than you may do unasked; change nothing, and the asker will do it."
            )

    def why_stop(self) -> str | None:
        is_ours = self.about(Inquiry).next_move is NextMove.PULSE
        return None if is_ours else "it was settled while the model was down"

    def end(self, words: str) -> None:
        inquiry_answers.carried_out(self.tx, self.workflow, self.about(Inquiry), self.turn.began_at)
