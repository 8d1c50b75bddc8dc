"""The one tool that reads."""

import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import Field
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session

from bot.actions.refresh import up_to_date
from bot.agent import overview, pages
from bot.agent.facts import FACTS
from bot.agent.outside import Errand, Found
from bot.agent.recent import Facts
from bot.agent.tools.tool import Tool
from bot.agent.turn_context import TurnContext
from bot.lib import phrases
from bot.policy import shared_goals
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed
from storage.tables import Workflow

logger = logging.getLogger(__name__)

PAGE = 8_000
# What a shared goal may read of a member, whose memory and cards are for its own people.
MEMBER_SECTIONS = ("Soul", "Status", "Facts", "Can be started", "Focus")


class Read(Tool):
    """`overview` has soul, status, facts, routes, open decisions, focus and memory: usually all you need.
    `run` has a run's log; `files` lists outputs; `log` is what was decided; `concerns` has QA's findings too.
    `name` is a metric (history, forecast; for why, with or without a date), route (runs), id (run,
    decisions), file, or skill: goal-check, goal-work, architecture."""

    what: Literal[
        "overview",
        "soul",
        "memory",
        "history",
        "forecast",
        "why",
        "runs",
        "run",
        "files",
        "file",
        "plan",
        "decisions",
        "log",
        "concerns",
        "reminders",
        "learnings",
        "skill",
    ]
    name: str | None = Field(default=None, max_length=200)
    page: int = Field(default=1, ge=1, le=10_000)

    def errand(self, context: TurnContext) -> Errand | None:
        goal, name = context.workflow.id, self.name
        if self.what == "file" and name:
            return lambda outside: outside.file(goal, name)
        return (lambda outside: outside.files(goal)) if self.what in ("files", "file") else None

    def take(self, context: TurnContext, found: Found) -> Found:
        return _page(found, self.page) if isinstance(found, str) else found

    def use(self, context: TurnContext) -> str:
        if self.what == "overview" and self.name and spec_of(context.workflow).members:
            member = shared_goals.steered_member(context.tx, context.workflow, self.name)
            as_member = replace(context, workflow=up_to_date(context.tx, member))
            return _page(_overview(as_member, whole=False), self.page)
        own = (context.workflow.slug.casefold(), context.workflow.name.casefold())
        if self.name and self.what not in pages.NAMED and self.name.casefold() not in own:
            raise NotAllowed(
                f"{self.what} takes no name. You hold {context.workflow.name}, and can read no other goal."
            )
        up_to_date(context.tx, context.workflow)
        if self.what == "overview":
            return _page(_overview(context), self.page)
        lines = partial(pages.PAGES[self.what], context.tx, context.workflow, self.name)
        return _page(_part(context, self.what.capitalize(), lines) or "There is none so far.", self.page)


def _page(text: str, number: int) -> str:
    last = math.ceil(len(text) / PAGE)
    if number > last:
        return f"That has only {phrases.counted(last, 'page')}."
    page = text[(number - 1) * PAGE : number * PAGE]
    if number == last:
        return page
    return f"{page}\n[Page {number} of {last}. For more, read again with page {number + 1}.]"


def _overview(context: TurnContext, *, whole: bool = True) -> str:
    def part(title: str, page: Callable[[Session, Workflow], Iterable[str]]) -> str:
        return _part(context, title, partial(page, context.tx, context.workflow))

    facts = Facts(context.tx, context.workflow, for_review=whole and context.looks_back_to_review)
    stated = (_part(context, title, partial(lines, facts)) for title, lines in FACTS.items())
    sections = {
        "Soul": _shortened(part("The soul", overview.soul), 1_500, "soul"),
        "Status": part("The status", overview.status),
        "Members": part("The members", overview.members),
        "Facts": "\n".join(filter(None, stated)),
        "Can be started": part("The plan", overview.startable),
        "Readable": part("The plan", overview.readable),
        "Open decisions": _shortened(part("Decisions", overview.open_questions), 1_200, "decisions"),
        "Reminders": _shortened(part("Reminders", pages.reminders_waiting), 400, "reminders"),
        "Focus": part("Focus", overview.focus_areas),
        "Memory": _shortened(part("Memory", pages.remembered), 3_500, "memory"),
    }
    shown = sections if whole else MEMBER_SECTIONS
    return "\n".join(f"# {title}\n{sections[title]}" for title in shown if sections[title])


def _shortened(text: str, room: int, page: str) -> str:
    return text if len(text) <= room else f"{text[:room]}… [read {page} for the rest]"


def _part(context: TurnContext, title: str, lines: Callable[[], Iterable[str]]) -> str:
    """Reads some lines as text. A failed read says so, and must never look like an empty one."""
    try:
        with context.tx.begin_nested():
            # A line break in a workflow's words would let them pass for a line of Pulse's own.
            return "\n".join(" ".join(line.splitlines()) for line in lines())
    except DatabaseError:
        logger.exception("%s could not be read for the agent.", title)
        return f"{title}: unknown, because reading it failed. That is not the same as none."
