"""Messages about how a metric has changed: its chart, its notes, and why."""

from collections.abc import Sequence
from datetime import date

from blocks import charts, notes, usual_chart, why
from blocks.kit import Drawn, context
from blocks.text import Json
from bot.lib import clock
from bot.messages import views
from bot.metrics.notes import between, newest
from bot.metrics.usual_chart import usual_chart as chart_of
from bot.reports.why import explanation
from bot.workflows.access import Role, role
from bot.workflows.queries import own_row
from jobs.screens.screen import Screen
from storage.tables import Alarm, Note, Workflow

NOTES_A_PAGE = 15
NOT_IN_A_CHANNEL = "These days have notes, which the goal’s owner and collaborators see with `/pulse chart`."


def why_page(screen: Screen, view: views.Why) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "ask why")
    return why.answer(workflow, explanation.answer(screen.tx, workflow, view.metric, view.day))


def explained(screen: Screen, workflow: Workflow, alarms: Sequence[Alarm], message: Drawn) -> Drawn:
    if not _may_read_the_log(screen, workflow):
        return message
    found = [(each.subject, explanation.of_alarm(screen.tx, workflow, each)) for each in alarms]
    return why.within_alarm(message, found, alone=len(alarms) == 1)


def chart_page(screen: Screen, view: views.MetricChart) -> Drawn:
    workflow = screen.goal(view.goal)
    chart = chart_of(screen.tx, workflow, view.metric, view.days, charts.MOST_POINTS)
    drawn, below = (
        usual_chart.message(workflow, view.metric, chart),
        notes_since(screen, workflow, chart.first),
    )
    if screen.viewer is None and between(screen.tx, workflow, chart.first, chart.today, 1):
        below = [context(NOT_IN_A_CHANNEL)]
    return Drawn(drawn.summary, drawn.blocks + below)


def notes_since(screen: Screen, workflow: Workflow, first: date) -> list[Json]:
    if not _may_read_the_log(screen, workflow):
        return []
    today = clock.today(workflow.timezone)
    found = between(screen.tx, workflow, first, today, notes.MOST_BESIDE + 1)
    return notes.beside_a_chart(workflow, found, today)


def note_echo(screen: Screen, view: views.NoteEcho) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "read its notes")
    if note := own_row(screen.tx, workflow, Note, view.note):
        screen.follow("note", note.id)
    return notes.echo(workflow, note)


def notes_page(screen: Screen, view: views.Notes) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "read its notes")
    found = newest(screen.tx, workflow, view.page * NOTES_A_PAGE, NOTES_A_PAGE + 1)
    for note in found:
        screen.follow("note", note.id)
    return notes.page(view, workflow, found[:NOTES_A_PAGE], more=len(found) > NOTES_A_PAGE)


def _may_read_the_log(screen: Screen, workflow: Workflow) -> bool:
    """Notes and decisions are shown only to those who steer the goal, and never in a channel."""
    return role(screen.viewer, workflow) >= Role.COLLABORATOR
