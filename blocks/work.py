"""What is being worked on: focus areas, the details behind a goal's page, and what the model has cost."""

from collections.abc import Sequence

from blocks.actions import Action, Form, Target
from blocks.kit import Drawn, actions, button, context, header, menu, section, sections
from blocks.text import Json, ago, literal
from bot import clock, phrases
from bot.details import Details, Usage
from bot.focus import MOST_OPEN
from storage.tables import Focus, FocusState, Workflow

MARKS = {
    FocusState.NEW: ":white_circle:",
    FocusState.MOVING: ":large_green_circle:",
    FocusState.STUCK: ":red_circle:",
}


def focus_page(workflow: Workflow, areas: Sequence[Focus]) -> Drawn:
    title = section(f"*What matters now for {literal(workflow.name)}*")
    none = (
        []
        if areas
        else [context("No focus area is open. One has an end date, its work, and a check of its own.")]
    )
    add = button("Add a focus", Form.FOCUS, Target(goal=workflow.id)) if len(areas) < MOST_OPEN else None
    return Drawn("Focus areas", [title, *focus_lines(workflow, areas), *none, *actions(add)])


def focus_lines(workflow: Workflow, areas: Sequence[Focus]) -> list[Json]:
    def line(area: Focus) -> Json:
        until = phrases.day(area.ends_on, clock.today(workflow.timezone))
        note = f": {literal(phrases.one_line(area.note, 400))}" if area.note else ""
        about = f"{literal(phrases.one_line(area.work, 300))} · Check: {literal(phrases.one_line(area.check, 300))} · Until {until}"
        closing = menu(
            {"Done": Action.FOCUS_DONE, "No longer relevant": Action.FOCUS_DROP},
            Target(goal=workflow.id, id=area.id),
        )
        return section(
            f"{MARKS[area.state]} *{literal(area.title)}* is {area.state}{note}\n> {about}", closing
        )

    return [line(area) for area in areas]


def details(workflow: Workflow, found: Details) -> Drawn:
    def words(text: str | None, room: int = 400) -> str:
        return literal(phrases.one_line(text or "", room))

    parts = {
        "Last review": [words(found.review), words(workflow.narrative, 600)],
        "Findings": [
            f"*{words(each.source)}*, {ago(each.at)}: {words(each.text, 700)}" for each in found.findings
        ],
        "Concerns": [
            f"• {words(each.summary)} ({each.severity}, {each.state}, {phrases.counted(each.count, 'time')})"
            for each in found.concerns
        ],
        "Activity": [f"• {words(what)}, {ago(at)}" for at, what in found.activity],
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
        caps = f"{literal(used.model.name)} · up to ${used.model.goal_daily_usd:g} a goal a day · days and months are UTC’s"
        blocks.append(
            context(
                caps,
                (used.model.down_since and f":warning: It went down {ago(used.model.down_since)}") or None,
            )
        )
    return Drawn("Usage", blocks)
