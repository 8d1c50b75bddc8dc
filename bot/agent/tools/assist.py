"""The tools that do a colleague's chores: reminders, drafts, and commands made ready to press."""

from datetime import datetime
from zoneinfo import ZoneInfo

from pydantic import Field

from bot.actions.gate import Restriction, attempt
from bot.agent.tools import decide
from bot.agent.tools.tool import CardProse, Id, Prose, Tool, outcome
from bot.agent.turn_context import TurnContext
from bot.decisions import drafts
from bot.decisions.models import Option, Question
from bot.decisions.questions import Prepared, ask
from bot.lib import clock
from bot.spec.actions import StartRun
from bot.spec.plan import known_name
from bot.wakeups import reminders
from bot.wakeups.setting import setting_of
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed, Refusal
from storage.tables import Author, Reminder

MOST_COMMANDS = 6


class Remind(Tool):
    """Set a reminder `at` YYYY-MM-DD HH:MM, local. The person who wrote, or else the owner, is sent `text`;
    with `wake`, you are woken with it instead. Or `cancel` one by id."""

    at: str | None = Field(default=None, max_length=40)
    text: Prose | None = Field(default=None, max_length=500)
    wake: bool = False
    cancel: Id | None = None

    def use(self, context: TurnContext) -> str:
        tx, workflow, address = context.tx, context.workflow, context.address
        writer = next((each.person for each in reversed(context.wakeups) if each.person), None)
        if context.restriction is not Restriction.NONE:
            raise NotAllowed("No reminder may be set or cancelled in this turn.")
        if self.cancel:
            reminders.cancel(tx, workflow, self.cancel, writer)
            return "Cancelled."
        if not (self.at and self.text):
            raise Refusal("Give at and text, or else cancel.")
        due_at = _moment(self.at, workflow.timezone)
        reminder = Reminder(workflow_id=workflow.id, text=self.text, set_at=clock.now(), due_at=due_at)
        reminder.person = None if self.wake else writer or workflow.on_duty
        reminder.address = address.stored if address and (self.wake or writer) else None
        reminder.prompted_by = next(
            (each for each in context.actor.prompted_by if each != workflow.owner), None
        )
        return f"Reminder {reminders.add(tx, workflow, reminder).id} is set for {due_at:%a %Y-%m-%d %H:%M}."


class Draft(Tool):
    """Hand over a post or other copy that you have written, in Markdown, on a card where it can be edited.
    `publish` is a route or step that takes a draft, and gets it once approved."""

    text: drafts.Text
    publish: str | None = Field(default=None, max_length=200)
    why: CardProse

    def use(self, context: TurnContext) -> str:
        tx, workflow = context.tx, context.workflow
        decide.require_room(context)
        if self.publish:
            action = StartRun(name=known_name(spec_of(workflow), self.publish), draft=self.text)
            return outcome(attempt(tx, workflow, action, context.actor, self.why))
        asked = f"Is this draft right? {self.why}"
        question = Question(question=asked, options=["Approve", "Not now"], draft=self.text)
        options = [Option(label=each.label) for each in question.offered]
        prepared = Prepared(options, at_once=context.address is not None)
        decision = ask(tx, workflow, question, Author.PULSE, prepared)[1]
        return f"It is on a card, as decision {decision.id}. Approving it publishes nothing."


class Command(Tool):
    """Prepare one of the commands listed with their message, without the goal's name, such as "report 6702
    yesterday". One that shows something is posted. Any other becomes a button for them to press."""

    text: str = Field(max_length=600)

    def use(self, context: TurnContext) -> str:
        assert context.outside and context.address
        if sum(call.startswith("command ") for call in context.turn.calls) > MOST_COMMANDS:
            raise Refusal(f"A turn prepares at most {MOST_COMMANDS} commands.")
        setting = setting_of(context.wakeups[-1])
        ts = setting.ts if setting else None
        return context.outside.command(context.tx, context.workflow, self.text, context.address, ts)


def _moment(written: str, zone: str) -> datetime:
    try:
        moment = datetime.fromisoformat(written.strip())
        if len(written.strip()) > len("2027-01-31"):
            return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))).astimezone(
                ZoneInfo(zone)
            )
    except (ValueError, OverflowError):
        pass
    raise Refusal("Write at as a date and a time, such as 2027-01-31 09:00.")
