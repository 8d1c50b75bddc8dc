"""The turns that end in words for someone: a person, a shared goal, or the agent's next generation."""

from bot.actions.gate import Restriction
from bot.agent import compaction, replies, transcript
from bot.agent.outside import Errand
from bot.agent.turn_context import USUAL_TOOLS, Rejection, TurnContext
from bot.lib import clock, phrases
from bot.lib.markdown import as_plain
from bot.messages.people import person
from bot.policy import shared_goals
from bot.wakeups.agent_queue import quoted
from bot.wakeups.setting import setting_of
from storage.tables import Wakeup

LONGEST_MESSAGE = 12_000
MESSAGES_AT_HAND_OVER = 30


class TalkTurn(TurnContext):
    """Answers the owner or a collaborator."""

    most_joined = 10
    told_audience = answers_beside_calls = True
    tools = (*USUAL_TOOLS, "command")

    def missing_enclosure(self) -> Errand | None:
        if transcript.has_enclosure(self.tx, self.turn):
            return None
        goal, settings = self.workflow.id, list(filter(None, map(setting_of, self.wakeups)))
        return (lambda outside: outside.enclosure(goal, settings)) if settings else None

    def briefing(self) -> list[str]:
        return [_message(self, wakeup, LONGEST_MESSAGE) for wakeup in self.wakeups]

    def owes_words(self) -> bool:
        return True

    def unfinished(self) -> str:
        # "Try again" must have something to refer to. But words that caused the failure would do so again.
        asked = quoted(" ".join(wakeup.text for wakeup in self.wakeups), 300)
        return "" if isinstance(self.stopped_by, Rejection) else f"; it was to answer {asked}"

    def end(self, words: str) -> None:
        if self.turn.failure:
            words = f"I could not finish that: {self.turn.failure}.{_what_stands(self)}"
        assumed = any(each.goal_assumed for each in filter(None, map(setting_of, self.wakeups)))
        aside = f"About {self.workflow.name}. Name another goal to switch, or say “goals” for all of them."
        replies.post(self, words or _no_answer(self), aside if assumed else None)


class RequestTurn(TurnContext):
    """Answers the Pulse of a shared goal that this workflow is a member of."""

    restriction = Restriction.RUNS_ONLY

    def owes_words(self) -> bool:
        return True

    def end(self, words: str) -> None:
        said = f"I could not finish that: {self.turn.failure}." if self.turn.failure else as_plain(words)
        shared_goals.answer_shared_goal(self.tx, self.workflow, self.wakeups[0], said or _no_answer(self))


class HandOverTurn(TurnContext):
    """Ends a generation. It is the one kind that has no wake-up."""

    tools = ("read", "remember")

    def briefing(self) -> list[str]:
        unquoted = compaction.unquoted(self.tx, self.conversation)
        return [_message(self, wakeup, 300) for wakeup in unquoted[-MESSAGES_AT_HAND_OVER:]]

    def end(self, words: str) -> None:
        compaction.start_next(self.tx, self.workflow, self.conversation, words or None)


def _message(context: TurnContext, wakeup: Wakeup, length: int) -> str:
    writer = person(context.tx, wakeup.person or "")
    roles = {context.workflow.stand_in: "the owner’s stand-in", context.workflow.owner: "the owner"}
    who = roles.get(writer.id, "a collaborator")
    late = f", {phrases.ago(wakeup.at)}" if clock.now() - wakeup.at > 10 * clock.MINUTE else ""
    under = f", under the card of decision {wakeup.about}" if wakeup.about else ""
    name, text = quoted(writer.name, 40), quoted(wakeup.text, length)
    return f"Message {wakeup.id} from {name}, {who}{late}{under}: {text}"


def _no_answer(context: TurnContext) -> str:
    if not context.turn.calls:
        return "Noted."
    return f"The model looked into that and gave no answer; please ask again.{_what_stands(context)}"


def _what_stands(context: TurnContext) -> str:
    return " Whatever I had already done stands." if context.tools_that_acted else ""
