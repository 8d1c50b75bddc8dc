"""The one tool that reads."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal

from pydantic import Field
from sqlalchemy.exc import DatabaseError

from bot import focus
from bot.agent import pages
from bot.agent.facts import FACTS, Facts
from bot.agent.scene import Scene
from bot.agent.tools.kit import Arguments, Tool
from bot.watch import up_to_date
from storage.tables import TurnKind

logger = logging.getLogger(__name__)

PAGE = 8_000


class Read(Arguments):
    """Read this goal. `overview` has soul, status, facts, open decisions, focus and memory: usually all you
    need. `name` is a metric (history), an id (run, decisions) or a skill: goal-check, goal-work, architecture."""

    what: Literal[
        "overview",
        "soul",
        "memory",
        "history",
        "runs",
        "run",
        "plan",
        "decisions",
        "log",
        "concerns",
        "skill",
    ]
    name: str | None = Field(default=None, max_length=200)
    page: int = Field(default=1, ge=1, le=10_000)


def read(scene: Scene, asked: Read) -> str:
    up_to_date(scene.tx, scene.workflow)
    if asked.what == "overview":
        text = _overview(scene)
    else:
        text = (
            _part(scene, asked.what, partial(pages.PAGES[asked.what], scene.tx, scene.workflow, asked.name))
            or "There is nothing here."
        )
    last = max(1, -(-len(text) // PAGE))
    if asked.page > last:
        return f"That has only {last} page{'s' * (last > 1)}."
    more = (
        f"\n[Page {asked.page} of {last}. For more, read again with page {asked.page + 1}.]"
        if asked.page < last
        else ""
    )
    return text[(asked.page - 1) * PAGE : asked.page * PAGE] + more


def _overview(scene: Scene) -> str:
    tx, workflow = scene.tx, scene.workflow
    facts = Facts(tx, workflow)

    def shortened(what: str, room: int, text: str) -> str:
        return text if len(text) <= room else f"{text[:room]}… [read {what} for the rest]"

    parts = {
        "Soul": shortened("soul", 1_500, _part(scene, "The soul", partial(pages.soul, tx, workflow, None))),
        "Status": _part(scene, "The status", partial(pages.status, tx, workflow)),
        "Facts": "\n".join(
            filter(None, (_part(scene, title, partial(each, facts)) for title, each in FACTS.items()))
        ),
        "Can be started": _part(scene, "The plan", partial(pages.startable, workflow)),
        "Open decisions": shortened(
            "decisions", 1_200, _part(scene, "Decisions", partial(pages.open_questions, tx, workflow))
        ),
        "Focus": _part(
            scene,
            "Focus",
            lambda: (f"{each.id}. {focus.line(each)}" for each in focus.open_areas(tx, workflow)),
        ),
        "Memory": shortened(
            "memory", 3_500, _part(scene, "Memory", partial(pages.remembered, tx, workflow, None))
        ),
    }
    return "\n".join(f"# {title}\n{text}" for title, text in parts.items() if text)


def _part(scene: Scene, title: str, lines: Callable[[], Iterable[str]]) -> str:
    """What could not be read is unknown, and must never look like nothing."""
    try:
        with scene.tx.begin_nested():
            return "\n".join(lines())
    except DatabaseError:
        logger.exception("%s could not be read for the agent.", title)
        return f"{title}: unknown, because reading it failed. That is not the same as none."


TOOLS = [Tool("read", Read, read, tuple(kind for kind in TurnKind if kind is not TurnKind.EVALUATION))]
