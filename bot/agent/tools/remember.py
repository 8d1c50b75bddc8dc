"""The tools that keep things in order: memory, focus areas and concerns."""

from typing import Literal

from pydantic import Field

from bot.actions.gate import attempt
from bot.agent.tools.tool import Id, Prose, Tool, Words, outcome
from bot.agent.turn_context import TurnContext
from bot.lib import clock, phrases
from bot.memory import concerns, focus, memory, reflection
from bot.spec.actions import OpenFocus
from bot.workflows import log
from bot.workflows.queries import own_row, spec_of
from pulse.errors import NotFound, Refusal
from storage.tables import ConcernState, FocusState, Section, Source, Wakeup


class Remember(Tool):
    """Add one line to memory: a person's `message` number, which code quotes, or else `text`, stored as your
    inference. `replaces` drops lines of yours. A line under bets is an experiment, judged after `days`."""

    section: Literal["preferences", "decisions", "lessons", "bets"]
    message: Id | None = None
    text: Words | None = None
    step: str | None = Field(default=None, max_length=200)
    replaces: list[Id] = Field(default=[], max_length=60)
    days: int = Field(default=7, ge=1, le=90)

    def use(self, context: TurnContext) -> str:
        if not (self.message or self.text or self.replaces):
            raise Refusal("Give text, or a message number.")
        memory.drop_own(context.tx, context.workflow, self.replaces)
        if self.step:
            return _correct(context, self.step, self.message)
        if self.message:
            return _quote(context, self.message) + (" Your own text was left out." if self.text else "")
        return _infer(context, Section(self.section), self.text, self.days) if self.text else "Dropped."


class Focus(Tool):
    """Propose a focus area, for the owner to confirm: title, work, a check such as "drafts waiting 3 → 0",
    and days (90 at most). Or track an open one by id and state. `note` is why; if stuck, the ask; on closing,
    the lesson."""

    id: Id | None = None
    state: Literal["moving", "stuck", "done", "dropped"] | None = None
    title: Prose | None = Field(default=None, max_length=120)
    work: Words | None = Field(default=None, max_length=500)
    check: Words | None = Field(default=None, max_length=500)
    days: int = Field(default=30, ge=1, le=90)
    note: Prose

    def use(self, context: TurnContext) -> str:
        tx, workflow = context.tx, context.workflow
        if self.id and self.state:
            focus.track(tx, workflow, self.id, FocusState(self.state), self.note)
            return "Recorded."
        if self.id or not (self.title and self.work and self.check):
            raise Refusal("To track a focus, give id and state. To propose one, give title, work and check.")
        ends_on = clock.today(workflow.timezone) + self.days * clock.DAY
        title = phrases.one_line(self.title)
        wanted = OpenFocus(title=title, work=self.work, check=self.check, ends_on=ends_on)
        focus.require_worth_proposing(tx, workflow, wanted)
        return outcome(attempt(tx, workflow, wanted, context.actor, self.note))


class Concern(Tool):
    """Set a concern's state, or merge it into its duplicate."""

    id: Id
    state: Literal["acknowledged", "resolved"] | None = None
    merge_into: Id | None = None

    def use(self, context: TurnContext) -> str:
        concern = concerns.by_id(context.tx, context.workflow, self.id)
        if self.merge_into:
            concerns.merge(concern, concerns.by_id(context.tx, context.workflow, self.merge_into))
        elif self.state and not concern.merged_into:
            concern.state = ConcernState(self.state)
        else:
            raise Refusal("Give a state or merge_into, for a concern that has not been merged.")
        return "Recorded."


def _correct(context: TurnContext, step: str, message: int | None) -> str:
    said = next((each for each in context.wakeups if each.id == message), None)
    if said is None or not said.person:
        raise Refusal("step goes only with a message of this turn that corrects what the step learned.")
    reflection.correct(context.tx, context.workflow, step, said.person, said.text)
    _quote(context, said.id)
    return "Remembered. That step’s entries are not corrected yet: code will DM them the result."


def _quote(context: TurnContext, message: int) -> str:
    said = own_row(context.tx, context.workflow, Wakeup, message)
    if said is None or not said.person:
        raise NotFound("No message has that number.")
    if said.quoted:
        return "Memory has those words already."
    said.quoted = True
    memory.keep_words(context.tx, context.workflow, said.person, said.text, said.at, lasting=True)
    return "Remembered, in their own words."


def _infer(context: TurnContext, section: Section, text: str, days: int) -> str:
    tx, workflow = context.tx, context.workflow
    if len(text) > memory.LONGEST_INFERENCE:
        raise Refusal(f"Keep a line under {memory.LONGEST_INFERENCE} characters.")
    if memory.holds(tx, workflow, section, text):
        return "Memory has that line already."
    if memory.own_lines(tx, workflow) >= memory.CONSOLIDATED_PAST:
        raise Refusal("Memory is full; merge some of your lines into this one with replaces.")
    line = memory.keep(tx, workflow, section, text, Source.INFERENCE)
    if section is not Section.BETS or not spec_of(workflow).primary:
        return "Remembered."
    entry = log.record(tx, workflow, f"Began an experiment: {line.text}")
    entry.by_pulse, entry.hypothesis = True, line.text
    line.shown_until = entry.evaluate_at = clock.now() + days * clock.DAY
    log.tell_daily(tx, workflow, f"I began an experiment: {line.text}", quiet=True)
    return f"Remembered. An evaluator judges it in {phrases.counted(days, 'day')}."
