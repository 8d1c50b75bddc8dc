"""Reads what a Show needs, checks that its viewer may see it, and has `blocks` draw it."""

from collections.abc import Callable
from typing import Any

from blocks import replies
from blocks.kit import Drawn, prose
from bot.messages import views
from jobs.screens import alarms, goals, home, imports, lists
from jobs.screens.screen import Screen
from pulse.errors import Refusal

__all__ = ["Screen", "draw", "refusal_as_show"]


def _say(screen: Screen, show: views.Say) -> Drawn:
    if show.goal:
        screen.goal(show.goal)
    return prose(show.text) if show.markdown else replies.say(show)


_DRAWERS: dict[type[views.Show], Callable[[Screen, Any], Drawn]] = {
    views.Say: _say,
    views.Help: lambda _, show: replies.help_page(show.unknown),
    views.FormButton: lambda screen, show: replies.form_button(show, show.goal and screen.goal(show.goal)),
    views.GoalList: lists.goal_list,
    views.Picker: lists.picker,
    views.Daily: lists.daily,
    views.Weekly: lists.weekly,
    views.DigestPage: lists.digest_page,
    views.GoalStatus: goals.goal_status,
    views.Cards: goals.decision_cards,
    views.Decisions: goals.decisions,
    views.Alarms: goals.alarm_message,
    views.Roundup: alarms.alarm_roundup,
    views.Echo: goals.echo,
    views.DroppedFile: imports.dropped_file,
    views.Log: goals.log_page,
    views.Memory: goals.memory_page,
    views.Metrics: goals.metrics,
    views.Connect: goals.connection,
    views.FocusAreas: goals.focus_areas,
    views.Details: goals.details_page,
    views.Usage: lists.usage,
    views.Home: home.home_tab,
}


def draw(screen: Screen, show: views.Show) -> Drawn:
    """Raises a Refusal if the viewer may not see it."""
    return _DRAWERS[type(show)](screen, show)


def refusal_as_show(refusal: Refusal) -> views.Say:
    return views.Say(text=str(refusal), people=refusal.people)
