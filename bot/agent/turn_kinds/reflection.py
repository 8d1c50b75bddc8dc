"""The turn that updates a step's learnings and knowledge, after its run or a person's correction."""

from sqlmodel import Session

from bot.agent import replies, transcript
from bot.agent.turn_context import REFLECTION_TOOLS, TurnContext
from bot.memory import concerns, learnings
from bot.spec import StepSpec
from bot.wakeups.agent_queue import quoted
from bot.workflows import log
from bot.workflows.queries import spec_of
from storage.tables import Store, Wakeup, Workflow


class ReflectionTurn(TurnContext):
    dropped_by_pause = True
    tools = REFLECTION_TOOLS
    receipt_tool = "write_entry"
    told_permissions = False

    @staticmethod
    def is_overtaken(tx: Session, workflow: Workflow, wakeup: Wakeup) -> bool:
        return not _stores_due(workflow, wakeup)

    def owed(self) -> list[str]:
        return list(_stores_due(self.workflow, self.wakeups[0]))

    def briefing(self) -> list[str]:
        """The entries as the last turn left them, the index, the step's concerns and its output."""
        tx, workflow, wakeup = self.tx, self.workflow, self.wakeups[0]
        spec, name = spec_of(workflow), wakeup.step or ""
        known = learnings.readable(tx, workflow, name)
        own = {each.store: each for each in known if each.step == name}
        purposes = {Store.LEARNINGS: spec.steps[name].learn, Store.KNOWLEDGE: spec.steps[name].knowledge}
        lines = [f"Metrics, whose numbers belong in no entry: {', '.join(spec.metrics) or 'none'}."]
        for store in _stores_due(workflow, wakeup):
            present = quoted(own[store].text, learnings.LONGEST_ENTRY) if store in own else "empty"
            topic = f", on {quoted(purposes[store])}" if purposes[store] else ""
            lines.append(f"Due: {store}{topic}. Your entry is {present}.")
        lines += [f"Index: {quoted(learnings.index_line(each))}" for each in known if each.step != name][:60]
        raised = [each for each in concerns.unresolved(tx, workflow) if each.step == name]
        lines += [f"Open concern: {quoted(each.summary, 1_500)}" for each in raised[:10]]
        return [*lines, wakeup.text]

    def end(self, words: str) -> None:
        failure = self.turn.failure
        if self.address:
            failed = f"I could not finish that correction: {failure}.\n\n" if failure else ""
            replies.post(self, failed + self._as_it_stands(self.wakeups[0].step))
        elif failure:
            log.tell_daily(self.tx, self.workflow, f"A step’s notes were not updated: {failure}.", quiet=True)
        # The entries are all that the next one needs.
        transcript.clear(self.tx, self.conversation)
        self.conversation.frame, self.conversation.check_lines = None, []
        self.wakeups[0].text = ""

    def _as_it_stands(self, step: str | None) -> str:
        """For the person who corrected it, from the store and not from the model's account."""
        own = [each for each in learnings.readable(self.tx, self.workflow, step) if each.step == step]
        parts = [f"The {each.store} of {step}, as now stored:\n{each.text}" for each in own]
        return "\n\n".join(parts) or f"The step {step} now has no learnings or knowledge."


def _stores_due(workflow: Workflow, wakeup: Wakeup) -> list[Store]:
    return learnings.writable(spec_of(workflow).steps.get(wakeup.step or "", StepSpec()))
