"""Short answers to what a person typed."""

from collections.abc import Sequence

from blocks import home, status
from blocks.actions import Action, Form, Target
from blocks.kit import Drawn, actions, button, code, context, notice, option, pager, section, sections, select
from blocks.text import LONGEST_TEXT, Json, brief, escaped, literal, mention, when, with_people
from bot.lib import clock, phrases
from bot.messages.views import FormButton, GoalList, Handover, Help, NumberRequest, Offer, Picker, Say
from bot.metrics.status.assessment import assessment_of
from bot.spec import Kind, MetricSpec
from bot.workflows.former_credentials import are_left
from bot.workflows.queries import spec_of, unit_of
from pulse.errors import PERSON
from storage.tables import Reading, ReadingState, Reminder, Workflow

MOST_BUTTONS = 12
MOST_IN_A_MENU = 100
FORMS = {
    "new": ("New goal", Form.NEW, "One form makes a goal, and ends with a line to paste into cron."),
    "edit": ("Edit", Form.EDIT, "Change {name}’s goal, target, people or privacy."),
    "report": ("Type a reading", Form.REPORT, "What is the reading for {name}?"),
    "autonomy": ("Autonomy", Form.AUTONOMY, "Choose what I may do for {name} without asking."),
}


def say(words: Say) -> Drawn:
    parts = phrases.in_parts(with_people(words.text, words.people), LONGEST_TEXT)
    return Drawn(words.text.replace(PERSON, "someone"), [section(part) for part in parts])


def help_page(view: Help) -> Drawn:
    intro = "I hold your workflows’ goals, and tell you when one needs you."
    if view.unknown:
        intro = f"“{brief(view.unknown, 80)}” is not one of my commands."
        if view.meant:
            guess = f"Did you mean `{escaped(view.meant)}`? `help` lists them all."
            return Drawn("Not a command", [section(f"{intro} {guess}")])
        intro += " These are:"
    where = "Write them after `/pulse` or a mention, or in a DM. In a goal’s thread, leave GOAL out."
    listing = sections(escaped(view.listing).splitlines())
    return Drawn("What Pulse can do", [section(intro), *listing, context(where)])


def no_goals(*, may_create: bool) -> list[Json]:
    if not may_create:
        return [section("There are no goals for you to see yet. An admin makes one with `/pulse new`.")]
    start = "There are no goals yet. One form makes one, and ends with a line to paste into cron."
    return [section(start), *home.new_goal("primary")]


def goal_list(view: GoalList, goals: Sequence[Workflow], hidden: Sequence[Workflow], *, more: bool) -> Drawn:
    """Draws a page of `list`. Of a `hidden` goal, an admin sees only the name and the owner."""
    locked = [
        f":lock: *{literal(goal.name)}* · private to {mention(goal.owner)} · `{goal.slug}`" for goal in hidden
    ]
    rows = sections([*(status.row(each, in_full=view.own) for each in goals), *locked], "\n\n")
    return Drawn("Goals", [*rows, *pager(view, view.page, more=more)])


def picker(view: Picker, goals: Sequence[Workflow]) -> Drawn:
    ask = "Which goal do you mean?"
    if view.misspelt:
        ask = f"I know no goal called “{phrases.one_line(view.misspelt, 60)}”. {ask}"
    targets = [(goal.name, Target(goal=goal.id, name=view.waiting)) for goal in goals[:MOST_IN_A_MENU]]
    if len(targets) <= MOST_BUTTONS:
        return notice(ask, *actions(*(button(name, Action.PICK, to) for name, to in targets)))
    menu = select(Action.PICK, "Choose a goal", [option(name, to.value) for name, to in targets])
    if len(goals) == len(targets):
        return notice(ask, beside=menu)
    return notice(ask, context("If it is not here, say it again with the goal’s short name."), beside=menu)


def offer(view: Offer, workflow: Workflow) -> Drawn:
    """Code shows the very words that the button will say."""
    summary = f"{workflow.name}: {view.command}"
    if not view.waiting:
        return Drawn(summary, [code(view.command), context(f"{mention(view.person)} pressed this.")])
    press = button("Do it", Action.PICK, Target(goal=workflow.id, name=view.waiting), style="primary")
    lead = f"Ready for {literal(workflow.name)}. It happens when {mention(view.person)} presses the button."
    return Drawn(summary, [code(view.command), context(lead), *actions(press)])


def reminder_list(workflow: Workflow, reminders: Sequence[Reminder]) -> Drawn:
    if not reminders:
        return notice(f"No reminder is waiting for {workflow.name}. To get one, ask me in your own words.")
    rows = []
    for each in reminders:
        whose = f"for {mention(each.person)}" if each.person else "I look again"
        cancel = button("Cancel", Action.CANCEL_REMINDER, Target(goal=workflow.id, id=each.id))
        rows.append(section(f"*{when(each.due_at or each.set_at)}* · {whose}\n{literal(each.text)}", cancel))
    return Drawn(f"{workflow.name}: {phrases.counted(len(reminders), 'reminder')}", rows)


def form_button(view: FormButton, workflow: Workflow | None) -> Drawn:
    label, form, lead = FORMS[view.form]
    lead = lead.format(name=workflow.name if workflow else "")
    return notice(lead, beside=button(label, form, Target(goal=view.goal, name=view.name), style="primary"))


def echo(workflow: Workflow, reading: Reading, effect: str | None = None) -> Drawn:
    """Confirms a typed reading. `effect` is what it does to its day, as `receipts.effect` words it."""
    metric = spec_of(workflow).metrics.get(reading.metric, MetricSpec())
    value = phrases.amount(reading.value or 0, unit_of(reading.metric, metric))
    if reading.value is None:
        value = "“could not measure”"
    headline = context(status.headline(workflow))
    if reading.state is ReadingState.RETRACTED:
        said = f"Retracted {value} from {workflow.name}. It stays in history, and no longer counts."
        return notice(said, headline)
    today = clock.today(workflow.timezone)
    dated = f", dated {phrases.day(reading.day, today)}" * (reading.day != today)
    undo = button("Undo", Action.UNDO, Target(goal=workflow.id, id=reading.id))
    if reading.state is ReadingState.SUSPECT:
        said = f"I have not counted {value} for {workflow.name}{dated}. "
        said += "It is far from the readings before it. Is it real?"
        real = button("It’s real", Action.VOUCH, Target(goal=workflow.id, name=reading.metric))
        return notice(said, *actions(real, undo), headline)
    adds = metric.kind is Kind.COUNT and not reading.whole_day and reading.state is ReadingState.COUNTED
    said = f"Added {value} to" if adds else f"Recorded {value} for"
    said += f" {workflow.name}{dated}." + (f" It {effect}." if effect else "")
    return notice(said, headline, beside=undo)


def handover(view: Handover, workflow: Workflow) -> Drawn:
    said, connect = say(Say(text=view.text, people=view.people)), f"`/pulse connect {workflow.slug}`"
    if workflow.keeps_reporting:
        state = f"Its old tokens and ping URL still report, until new ones from {connect} first do."
    elif are_left(workflow):
        state = f"Its old tokens and ping URL no longer work: the owner makes new ones with {connect}."
        ask = "They then report, and read nothing, until new ones first report. The former owner knows them."
        keep = button("Keep it reporting", Action.KEEP_REPORTING, Target(goal=workflow.id), ask=ask)
        return Drawn(f"{said.summary} {state}", [*said.blocks, section(state, keep)])
    else:
        state = f"Its old tokens and ping URL no longer work. The owner has the new ones under {connect}."
    return Drawn(f"{said.summary} {state}", [*said.blocks, section(state)])


def number_request(view: NumberRequest, workflow: Workflow, *, is_open: bool) -> Drawn:
    assessment, spec = assessment_of(workflow), spec_of(workflow)
    name = assessment.metric or ""
    if not is_open or name not in spec.metrics:
        return notice(
            f"Thank you, I have the number for {workflow.name}.", context(status.headline(workflow))
        )
    metric, today = spec.metrics[name], clock.today(workflow.timezone)
    what = f"Where does “{name.replace('_', ' ')}” stand now?"
    if metric.kind is Kind.COUNT:
        since = phrases.day(assessment.measured_on, today) if assessment.measured_on else "it began"
        what = f"What is there to add to “{name.replace('_', ' ')}” since {since}?"
    elif assessment.measured_on and assessment.recent:
        last = phrases.amount(assessment.recent[-1], unit_of(name, metric))
        what += f" It was {last} {phrases.on(assessment.measured_on, today)}."
    lead = "The weekly review is coming up" if view.for_review else "It is time for a new number"
    typing = button("Type a reading", Form.REPORT, Target(goal=workflow.id), style="primary")
    return notice(f"{lead} for {workflow.name}. {what}", beside=typing)
