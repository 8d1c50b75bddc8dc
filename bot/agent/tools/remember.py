"""The tools that keep things in order: memory, focus areas and concerns."""

from typing import Literal

from pydantic import Field

from bot.actions.gate import attempt
from bot.agent.tools.tool import Arguments, Id, Prose, Tool, Words, outcome
from bot.agent.turn_context import TurnContext
from bot.lib import clock, phrases
from bot.memory import concerns, focus, memory, reflection
from bot.spec.actions import OpenFocus
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import NotFound, Refusal
from storage.tables import ConcernState, FocusState, Section, Source, Wakeup


class Remember(Arguments):
    """Add one line to memory: a person's `message` number, which code quotes, or else `text`, stored as your
    inference. `replaces` drops lines of yours. A line under bets is an experiment, judged after `days`."""

    section: Literal["preferences", "decisions", "lessons", "bets"]
    message: Id | None = None
    text: Words | None = None
    step: str | None = Field(default=None, max_length=200)
    replaces: list[Id] = Field(default=[], max_length=60)
    days: int = Field(default=7, ge=1, le=90)


class Focus(Arguments):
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


class Concern(Arguments):
    """Set a concern's state, or merge it into its duplicate."""

    id: Id
    state: Literal["acknowledged", "resolved"] | None = None
    merge_into: Id | None = None


def remember(context: TurnContext, asked: Remember) -> str:
    if not (asked.message or asked.text or asked.replaces):
        raise Refusal("Give text, or a message number.")
    memory.drop_own(context.tx, context.workflow, asked.replaces)
    if asked.step:
        return _correct(context, asked.step, asked.message)
    if asked.message:
        return _quote(context, asked.message) + (" Your own text was left out." if asked.text else "")
    return _infer(context, Section(asked.section), asked.text, asked.days) if asked.text else "Dropped."


def _correct(context: TurnContext, step: str, message: int | None) -> str:
    said = next((each for each in context.wakeups if each.id == message), None)
    if said is None or not said.person:
        raise Refusal("step goes only with a message of this turn that corrects what the step learned.")
    reflection.correct(context.tx, context.workflow, step, said.person, said.text)
    _quote(context, said.id)
    return "Remembered. That step’s entries are not corrected yet: code will DM them the result."


def _quote(context: TurnContext, message: int) -> str:
    said = context.tx.get(Wakeup, message)
    if said is None or said.workflow_id != context.workflow.id or not said.person:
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
    log.note(tx, workflow, f"I began an experiment: {line.text}", quiet=True)
    return f"Remembered. An evaluator judges it in {phrases.counted(days, 'day')}."


def keep_focus(context: TurnContext, asked: Focus) -> str:
    tx, workflow = context.tx, context.workflow
    if asked.id and asked.state:
        focus.track(tx, workflow, asked.id, FocusState(asked.state), asked.note)
        return "Recorded."
    if asked.id or not (asked.title and asked.work and asked.check):
        raise Refusal("To track a focus, give id and state. To propose one, give title, work and check.")
    ends_on = clock.today(workflow.timezone) + asked.days * clock.DAY
    title = phrases.one_line(asked.title)
    wanted = OpenFocus(title=title, work=asked.work, check=asked.check, ends_on=ends_on)
    focus.require_worth_proposing(tx, workflow, wanted)
    return outcome(attempt(tx, workflow, wanted, context.actor, asked.note))


def keep_concern(context: TurnContext, asked: Concern) -> str:
    concern = concerns.by_id(context.tx, context.workflow, asked.id)
    if asked.merge_into:
        concerns.merge(concern, concerns.by_id(context.tx, context.workflow, asked.merge_into))
    elif asked.state and not concern.merged_into:
        concern.state = ConcernState(asked.state)
    else:
        raise Refusal("Give a state or merge_into, for a concern that has not been merged.")
    return "Recorded."


TOOLS = [
    Tool("remember", Remember, remember),
    Tool("focus", Focus, keep_focus),
    Tool("concern", Concern, keep_concern),
]
