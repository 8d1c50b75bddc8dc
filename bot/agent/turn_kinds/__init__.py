"""The table of turn kinds. Each is a class that declares how it differs from `TurnContext`.

To add one: a member of `TurnKind`, its task in `prompts/`, its class in this table, and a call that wakes it.
"""

from sqlmodel import Session

from bot.agent.turn_context import TurnContext
from bot.agent.turn_kinds import check, evaluation, inquiries, news, qa, reflection, reviews, talk
from storage.tables import Conversation, Turn, TurnKind, Workflow

KINDS: dict[TurnKind, type[TurnContext]] = {
    TurnKind.HAND_OVER: talk.HandOverTurn,
    TurnKind.TALK: talk.TalkTurn,
    TurnKind.INQUIRY: inquiries.InquiryTurn,
    TurnKind.CARRY_OUT: inquiries.CarryOutTurn,
    TurnKind.NEWS: news.NewsTurn,
    TurnKind.REQUEST: talk.RequestTurn,
    TurnKind.CHECK: check.CheckTurn,
    TurnKind.FAILED_RUN: news.FailedRunTurn,
    TurnKind.QA: qa.QaTurn,
    TurnKind.EVALUATION: evaluation.EvaluationTurn,
    TurnKind.PLAN_REVIEW: reviews.PlanReviewTurn,
    TurnKind.REFLECTION: reflection.ReflectionTurn,
    TurnKind.REVIEW_GATE: reviews.GateTurn,
    TurnKind.REVIEW_WORK: reviews.WorkTurn,
    TurnKind.REVIEW_DASHBOARD: reviews.DashboardTurn,
    TurnKind.REVIEW_FINALIZE: reviews.FinalizeTurn,
}


def context_of(tx: Session, conversation: Conversation, turn: Turn) -> TurnContext:
    return KINDS[turn.kind](tx, tx.get_one(Workflow, conversation.workflow_id), conversation, turn)
