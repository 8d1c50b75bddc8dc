"""The turns that follow something that happened: a question, an answer, a result or a failed run."""

from datetime import datetime

from sqlmodel import Session, select

from bot.actions.gate import Restriction
from bot.agent import replies
from bot.agent.turn_context import READING_TOOLS, TurnContext
from bot.decisions import cards
from bot.lib import clock, phrases
from bot.lib.markdown import as_plain
from bot.wakeups import agent_queue
from bot.workflows import log
from storage.queries import first
from storage.tables import Decision, DecisionState, Turn, TurnKind, Wakeup, Workflow


class NewsTurn(TurnContext):
    """Advises on a question, or follows up an answer or a result."""

    most_joined = 10
    dropped_by_pause = told_audience = True
    # A question's card is waiting for advice.
    urgent = True

    @staticmethod
    def is_overtaken(tx: Session, workflow: Workflow, wakeup: Wakeup) -> bool:
        asked = tx.get(Decision, wakeup.about) if wakeup.about else None
        return asked is not None and asked.state is not DecisionState.OPEN

    @staticmethod
    def without_model(tx: Session, workflow: Workflow, wakeup: Wakeup, began_at: datetime | None) -> None:
        _release_card(tx, workflow, wakeup)

    @property
    def restriction(self) -> Restriction:
        """Runs only, for a day after a shared goal's request: its results come back with it still in view."""
        requests = select(Turn.id).where(Turn.workflow_id == self.workflow.id, Turn.kind == TurnKind.REQUEST)
        recent = first(self.tx, requests.where(Turn.began_at > self.turn.began_at - clock.DAY))
        return Restriction.RUNS_ONLY if recent else Restriction.NONE

    def end(self, words: str) -> None:
        for wakeup in self.wakeups:
            _release_card(self.tx, self.workflow, wakeup)
        _report(self, words, "some news", quiet=False)


class FailedRunTurn(TurnContext):
    """Asks for QA on a failed run, or says why it can wait."""

    tools = (*READING_TOOLS, "hold", "ask_qa")
    dropped_by_pause = told_audience = True
    restriction = Restriction.HELD

    @staticmethod
    def is_overtaken(tx: Session, workflow: Workflow, wakeup: Wakeup) -> bool:
        return clock.now() - wakeup.at > clock.DAY

    def end(self, words: str) -> None:
        _report(self, words, "a failed run", quiet=True)


def _report(context: TurnContext, words: str, subject: str, *, quiet: bool) -> None:
    tx, workflow, failure = context.tx, context.workflow, context.turn.failure
    if words and context.address:
        replies.post(context, words)
    elif words and any(wakeup.noted for wakeup in context.wakeups):
        log.tell_daily(tx, workflow, phrases.one_line(as_plain(words), 400), quiet=quiet)
    elif failure or context.address:
        for wakeup in context.wakeups:
            agent_queue.tell_plainly(tx, wakeup)
    if failure:
        log.tell_daily(tx, workflow, f"I could not finish looking into {subject}: {failure}.", quiet=True)


def _release_card(tx: Session, workflow: Workflow, wakeup: Wakeup) -> None:
    if wakeup.about and (decision := tx.get_one(Decision, wakeup.about)).card_at:
        cards.release(tx, workflow, decision)
