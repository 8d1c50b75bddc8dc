"""A turn, with all that it belongs to."""

from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from bot.actions.gate import Actor, Restriction
from bot.lib import clock
from bot.messages.outbox import Address
from bot.runs import launches
from storage.queries import first
from storage.tables import Conversation, Inquiry, NextMove, Turn, TurnKind, Wakeup, Workflow


class Rejection(StrEnum):
    """The failures that a turn's own words may have caused, and would cause again."""

    DECLINED = "the model declined"
    KEPT_FAILING = "Anthropic kept failing on that request, though it answers others"


@dataclass(frozen=True)
class TurnContext:
    tx: Session
    workflow: Workflow
    conversation: Conversation
    turn: Turn

    most_requests = 12

    @property
    def urgent(self) -> bool:
        return self.turn.kind is TurnKind.NEWS

    @property
    def fails_on_silence(self) -> bool:
        return self.is_review

    @property
    def receipt_tool(self) -> str:
        return "write_entry" if self.turn.kind is TurnKind.REFLECTION else "conclude"

    def owes_words(self) -> bool:
        if self.turn.kind is TurnKind.QA:
            unfinished = launches.unfinished(self.tx, self.workflow)
            return not any(launch.conversation_id == self.conversation.id for launch in unfinished)
        return self.turn.kind in (TurnKind.TALK, TurnKind.REQUEST)

    def why_stop(self) -> str | None:
        settled = self.turn.kind is TurnKind.CARRY_OUT and self.inquiry.next_move is not NextMove.PULSE
        return "it was settled while the model was down" if settled else None

    @property
    def wakeups(self) -> list[Wakeup]:
        return list(
            self.tx.exec(select(Wakeup).where(Wakeup.turn_id == self.turn.id).order_by(col(Wakeup.id)))
        )

    @property
    def address(self) -> Address | None:
        """Where someone waits for this turn's reply."""
        return next((Address.read(each.address) for each in self.wakeups if each.address), None)

    @property
    def inquiry(self) -> Inquiry:
        return self.tx.get_one(Inquiry, self.wakeups[0].about)

    @property
    def is_review(self) -> bool:
        return self.turn.kind.startswith("review")

    @property
    def tools_used(self) -> set[str]:
        return {call.partition(" ")[0] for call in self.turn.calls}

    @property
    def restriction(self) -> Restriction:
        if self.turn.kind is TurnKind.FAILED_RUN:
            return Restriction.HELD
        runs_only = self.conversation.after_failure or self._may_serve_another_goal()
        return Restriction.RUNS_ONLY if runs_only else Restriction.NONE

    @property
    def actor(self) -> Actor:
        waiting = [Address.read(to) for each in self.wakeups if (to := each.address or each.reply_to)]
        people = [each.user_id for each in waiting if each.user_id]
        return Actor(
            restriction=self.restriction,
            conversation_id=self.conversation.id,
            address=self.address,
            prompted_by=people,
        )

    def _may_serve_another_goal(self) -> bool:
        """What a request set going comes back as news, with the request still in view."""
        if self.turn.kind not in (TurnKind.REQUEST, TurnKind.NEWS):
            return False
        requests = select(Turn.id).where(Turn.workflow_id == self.workflow.id, Turn.kind == TurnKind.REQUEST)
        return first(self.tx, requests.where(Turn.began_at > self.turn.began_at - clock.DAY)) is not None
