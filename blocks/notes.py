"""Notes: as the echo of one, as a list, and beside a chart."""

from collections.abc import Sequence
from datetime import date

from blocks.actions import Action, Target
from blocks.kit import Drawn, button, context, notice, pager, section
from blocks.text import Json, brief, dotted, literal, mention
from bot.lib import clock, phrases
from bot.messages.views import Notes
from storage.tables import Note, Workflow

MOST_BESIDE = 8


def echo(workflow: Workflow, note: Note | None) -> Drawn:
    if note is None:
        return notice(f"That note was removed from {workflow.name}.")
    day = phrases.day(note.day, clock.today(workflow.timezone))
    said = f"Noted for {workflow.name} on {note.day:%A} {day}: “{note.text}”"
    return notice(said, beside=_remove("Undo", note))


def page(view: Notes, workflow: Workflow, notes: Sequence[Note], *, more: bool) -> Drawn:
    today, title = clock.today(workflow.timezone), f"Notes for {workflow.name}"
    blocks = [section(f"*{literal(title)}*")]
    for note in notes:
        facts = dotted(phrases.day(note.day, today), mention(note.person) if note.person else "the workflow")
        blocks.append(section(f"{literal(note.text)}\n> {facts}", _remove("Remove", note)))
    how = f"Add one with `note {workflow.slug} yesterday new signup form`. With no day, it is today’s."
    none = "" if notes or view.page else "There are none yet. "
    return Drawn(title, [*blocks, context(none + how), *pager(view, view.page, more=more)])


def beside_a_chart(workflow: Workflow, newest_first: Sequence[Note], today: date) -> list[Json]:
    lines = [
        f"Note for {phrases.day(note.day, today)}: {brief(note.text, 150)}"
        for note in reversed(newest_first[:MOST_BESIDE])
    ]
    if len(newest_first) > MOST_BESIDE:
        lines.append(f"`note {workflow.slug}` has the earlier notes too.")
    return [context("\n".join(lines))] if lines else []


def _remove(label: str, note: Note) -> Json:
    return button(label, Action.REMOVE_NOTE, Target(goal=note.workflow_id, id=note.id))
