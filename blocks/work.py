"""What is being worked on: focus areas, and what the model has cost."""

from collections.abc import Sequence

from blocks.actions import Action, Form, Target
from blocks.kit import Drawn, actions, button, context, menu, section, sections
from blocks.text import Json, ago, brief, literal
from bot.lib import clock, phrases
from bot.memory.focus import MOST_OPEN, STATES
from bot.reports.details import Usage
from storage.tables import Focus, FocusState, Workflow

MARKS = {
    FocusState.NEW: ":white_circle:",
    FocusState.MOVING: ":large_green_circle:",
    FocusState.STUCK: ":red_circle:",
}
CLOSINGS: dict[str, Action | Form] = {"Done": Action.FOCUS_DONE, "No longer relevant": Action.FOCUS_DROP}
NO_FOCUS = "No focus area is open. A focus names what matters now, with its work, a check and an end date."


def focus_page(workflow: Workflow, areas: Sequence[Focus], *, for_owner: bool) -> Drawn:
    title = section(f"*What matters now for {literal(workflow.name)}*")
    lines = focus_lines(workflow, areas, for_owner=for_owner) or [context(NO_FOCUS)]
    if for_owner and len(areas) < MOST_OPEN:
        lines += actions(button("Add a focus", Form.FOCUS, Target(goal=workflow.id)))
    return Drawn("Focus areas", [title, *lines])


def focus_lines(workflow: Workflow, areas: Sequence[Focus], *, for_owner: bool) -> list[Json]:
    def line(area: Focus) -> Json:
        until = phrases.day(area.ends_on, clock.today(workflow.timezone))
        note = f": {brief(area.note)}" if area.note else ""
        state = f"{MARKS[area.state]} *{brief(area.title)}* is {STATES[area.state]}{note}"
        about = f"{brief(area.work, 300)} · Check: {brief(area.check, 300)} · Until {until}"
        closings = menu(CLOSINGS, Target(goal=workflow.id, id=area.id))
        return section(f"{state}\n> {about}", closings if for_owner else None)

    return [line(area) for area in areas]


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
