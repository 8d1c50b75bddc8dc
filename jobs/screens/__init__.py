"""Reads what a View needs, checks that its viewer may see it, and has `blocks` draw it."""

from collections.abc import Callable
from typing import Any

from blocks import replies
from blocks.kit import Drawn, context, prose
from blocks.text import literal
from bot.messages import views
from bot.wakeups import reminders
from bot.workflows.access import Role
from jobs.screens import changes, goals, home, imports, lists, runs, team
from jobs.screens.screen import Screen
from pulse.errors import Refusal

__all__ = ["Screen", "draw", "refusal_as_view"]


def _say(screen: Screen, view: views.Say) -> Drawn:
    if view.goal:
        screen.goal(view.goal)
    said = prose(view.text) if view.markdown else replies.say(view)
    return Drawn(said.summary, [*said.blocks, context(literal(view.aside))]) if view.aside else said


def _reminders(screen: Screen, view: views.Reminders) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "see its reminders")
    screen.follow("reminders", workflow.id)
    return replies.reminder_list(workflow, reminders.waiting(screen.tx, workflow))


_DRAWERS: dict[type[views.View], Callable[[Screen, Any], Drawn]] = {
    views.Say: _say,
    views.Help: lambda _, view: replies.help_page(view),
    views.FormButton: lambda screen, view: replies.form_button(view, view.goal and screen.goal(view.goal)),
    views.Offer: lambda screen, view: replies.offer(view, screen.goal(view.goal)),
    views.Reminders: _reminders,
    views.GoalList: lists.goal_list,
    views.Picker: lists.picker,
    views.Daily: lists.daily,
    views.Weekly: lists.weekly,
    views.DigestPage: lists.digest_page,
    views.GoalStatus: goals.goal_status,
    views.Cards: goals.decision_cards,
    views.Decisions: goals.decisions,
    views.Alarms: goals.alarm_message,
    views.Roundup: lists.alarm_roundup,
    views.AlarmEnds: team.alarm_ends,
    views.Away: team.away,
    views.Return: team.summary,
    views.Handover: team.handover,
    views.NumberRequest: team.number_request,
    views.Results: team.results_page,
    views.DraftText: goals.draft_page,
    views.Echo: goals.echo,
    views.Why: changes.why_page,
    views.MetricChart: changes.chart_page,
    views.NoteEcho: changes.note_echo,
    views.Notes: changes.notes_page,
    views.DroppedFile: imports.dropped_file,
    views.Log: goals.log_page,
    views.Jobs: runs.job_list,
    views.Job: runs.job_page,
    views.RunLog: runs.log_page,
    views.Memory: goals.memory_page,
    views.Metrics: goals.metrics,
    views.Connect: goals.connection,
    views.FocusAreas: goals.focus_areas,
    views.Details: goals.details_page,
    views.Usage: lists.usage,
    views.Home: home.home_tab,
}


def draw(screen: Screen, view: views.View) -> Drawn:
    """Draws a view, or raises a Refusal if the viewer may not see it."""
    return _DRAWERS[type(view)](screen, view)


def refusal_as_view(refusal: Refusal) -> views.Say:
    return views.Say(text=str(refusal), people=refusal.people)
