"""QA: a sub-agent that finds why something fails, in a conversation of its own."""

from sqlmodel import Session, col, select

from bot.agent import compaction
from bot.agent.turn_context import QA_TOOLS, TurnContext
from bot.lib import clock, phrases
from bot.lib.markdown import as_plain
from bot.runs import launches
from bot.wakeups import agent_queue
from bot.workflows.queries import spec_of
from storage.queries import first
from storage.tables import Finding, Run, Workflow

MOST_TURNS = 4


class QaTurn(TurnContext):
    most_joined = 10
    tools = QA_TOOLS

    @staticmethod
    def must_wait(tx: Session, workflow: Workflow) -> bool:
        """Whether a run is under way. One that started elsewhere counts until it is taken to be stuck."""
        since = clock.now() - (spec_of(workflow).stuck_after or clock.HOUR)
        recent = select(Run.id).where(Run.workflow_id == workflow.id, Run.started_at > since)
        return bool(launches.unfinished(tx, workflow) or first(tx, recent.where(col(Run.ended_at).is_(None))))

    def owes_words(self) -> bool:
        # A quick run may have ended already, and its result is then the next turn.
        return not (self._awaits_a_run() or agent_queue.waiting(self.tx, self.conversation))

    def end(self, words: str) -> None:
        tx, workflow, qa = self.tx, self.workflow, self.conversation
        unverified = self._awaits_a_run()
        if self.turn.failure:
            report = f"QA could not finish: {self.turn.failure}."
        elif (unverified or agent_queue.waiting(tx, qa)) and qa.turns < MOST_TURNS:
            return
        else:
            report = phrases.trimmed(as_plain(words) or "QA ended without a report.", 1_500)
        if unverified:
            report += " A run that it started is not verified."
        tx.add(Finding(workflow_id=workflow.id, at=clock.now(), source="QA", text=report))
        compaction.close(tx, qa)
        plain = report if report.startswith("QA ") else f"QA: {report}"
        told = f"QA reports: {agent_queue.quoted(report, 1_600)}"
        if qa.parent_id:
            agent_queue.reply_came(tx, workflow, qa.parent_id, told, plain, qa.address)
        else:
            agent_queue.tell(tx, workflow, plain, qa.address)

    def _awaits_a_run(self) -> bool:
        unfinished = launches.unfinished(self.tx, self.workflow)
        return any(launch.conversation_id == self.conversation.id for launch in unfinished)
