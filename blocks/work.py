"""What is being worked on: focus areas, the details behind a goal's page, and what the model has cost."""

from collections.abc import Sequence

from blocks.actions import Action, Form, Target
from blocks.kit import Drawn, actions, button, context, header, menu, section, sections
from blocks.text import Json, ago, literal, with_people
from bot import clock, phrases
from bot.activity import Event
from bot.details import Details, Usage
from bot.focus import MOST_OPEN, STATES
from storage.tables import Focus, FocusState, Workflow

MARKS = {
    FocusState.NEW: ":white_circle:",
    FocusState.MOVING: ":large_green_circle:",
    FocusState.STUCK: ":red_circle:",
}
CLOSINGS: dict[str, Action | Form] = {"Done": Action.FOCUS_DONE, "No longer relevant": Action.FOCUS_DROP}
NO_FOCUS = "No focus area is open. A focus names what matters now, with its work, a check and an end date."


def focus_page(workflow: Workflow, areas: Sequence[Focus]) -> Drawn:
    title = section(f"*What matters now for {literal(workflow.name)}*")
    lines = focus_lines(workflow, areas) or [context(NO_FOCUS)]
    add = button("Add a focus", Form.FOCUS, Target(goal=workflow.id)) if len(areas) < MOST_OPEN else None
    return Drawn("Focus areas", [title, *lines, *actions(add)])


def focus_lines(workflow: Workflow, areas: Sequence[Focus]) -> list[Json]:
    def line(area: Focus) -> Json:
        until = phrases.day(area.ends_on, clock.today(workflow.timezone))
        note = f": {_words(area.note)}" if area.note else ""
        state = f"{MARKS[area.state]} *{_words(area.title)}* is {STATES[area.state]}{note}"
        about = f"{_words(area.work, 300)} · Check: {_words(area.check, 300)} · Until {until}"
        return section(f"{state}\n> {about}", menu(CLOSINGS, Target(goal=workflow.id, id=area.id)))

    return [line(area) for area in areas]


def details(workflow: Workflow, found: Details) -> Drawn:
    parts = {
        "Last review": [_words(found.review, 500), _words(workflow.narrative, 600)],
        "Workflow Review": [_words(line, 500) for line in found.plan_review],
        "Findings": [
            f"*{_words(each.source)}*, {ago(each.at)}: {_words(each.text, 700)}" for each in found.findings
        ],
        "Concerns": [
            f"• {_words(each.summary)} ({each.severity}, {each.state}, {phrases.counted(each.count, 'time')})"
            for each in found.concerns
        ],
        "Learned": [
            f"• *{_words(each.step)}* ({each.store}): {_words(each.summary)}" for each in found.learned
        ],
        "Shared with other goals": [_words(line, 500) for line in found.shared],
        "Activity": [_event_line(each) for each in found.activity],
        "Spend this month": [found.spend],
    }
    blocks = [
        block
        for title, lines in parts.items()
        if any(lines)
        for block in (header(title), *sections(filter(None, lines)))
    ]
    return Drawn("Details", blocks)


def usage(used: Usage) -> Drawn:
    if used.model is None:
        title = "No model is in use, as ANTHROPIC_API_KEY is not set."
    else:
        title = f"The model has cost ${used.month:.2f} this month, of ${used.model.monthly_usd:g}."
    rows = [
        f"• {literal(goal)}: ${month:.2f}, of which ${today:.2f} today" for goal, month, today in used.goals
    ]
    blocks = [section(f"*{title}*"), *sections(rows)]
    if used.model:
        cap = f"up to ${used.model.goal_daily_usd:g} a goal a day"
        since = used.model.down_since
        down = f":warning: It went down {ago(since)}" if since else None
        blocks.append(context(f"{literal(used.model.name)} · {cap} · days and months are UTC’s", down))
    return Drawn("Usage", blocks)


def _event_line(event: Event) -> str:
    facts = [
        event.who and with_people(event.who, [event.person] if event.person else []),
        event.why and f"Reason: {_words(event.why, 200)}",
        *(_words(each, 300) for each in event.afterwards),
    ]
    under = f"\n> {':warning: ' * event.troubled}{' · '.join(filter(None, facts))}" if any(facts) else ""
    return f"• {_words(event.what)}, {ago(event.at)}{under}"


def _words(text: str | None, room: int = 400) -> str:
    return literal(phrases.one_line(text or "", room))
