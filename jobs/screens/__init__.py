"""Reads what a Show needs, checks that its viewer may see it, and has `blocks` draw it."""

from collections.abc import Callable
from typing import Any

from blocks import replies
from blocks.kit import Drawn, prose
from bot import shows
from bot.errors import Refusal
from jobs.screens import alarms, goals, home, imports, lists
from jobs.screens.screen import Screen

__all__ = ["Screen", "draw", "refusal_as_show"]


def _say(screen: Screen, show: shows.Say) -> Drawn:
    if show.goal:
        screen.goal(show.goal)
    return prose(show.text) if show.markdown else replies.say(show)


_DRAWERS: dict[type[shows.Show], Callable[[Screen, Any], Drawn]] = {
    shows.Say: _say,
    shows.Help: lambda _, show: replies.help_page(show.unknown),
    shows.FormButton: lambda screen, show: replies.form_button(show, show.goal and screen.goal(show.goal)),
    shows.GoalList: lists.goal_list,
    shows.Picker: lists.picker,
    shows.Daily: lists.daily,
    shows.Weekly: lists.weekly,
    shows.DigestPage: lists.digest_page,
    shows.GoalStatus: goals.goal_status,
    shows.Cards: goals.decision_cards,
    shows.Decisions: goals.decisions,
    shows.Alarms: goals.alarm_message,
    shows.Roundup: alarms.alarm_roundup,
    shows.Echo: goals.echo,
    shows.DroppedFile: imports.dropped_file,
    shows.Log: goals.log_page,
    shows.Memory: goals.memory_page,
    shows.Metrics: goals.metrics,
    shows.Connect: goals.connection,
    shows.FocusAreas: goals.focus_areas,
    shows.Details: goals.details_page,
    shows.Usage: lists.usage,
    shows.Home: home.home_tab,
}


def draw(screen: Screen, show: shows.Show) -> Drawn:
    """Raises a Refusal if the viewer may not see it."""
    return _DRAWERS[type(show)](screen, show)


def refusal_as_show(refusal: Refusal) -> shows.Say:
    return shows.Say(text=str(refusal), people=refusal.people)
