"""`pulse.context`: what an agent should know before it works on the goal."""

from __future__ import annotations

from dataclasses import dataclass, field

from pulse.goal_context import as_markdown, fetch_context
from pulse.library.decisions import Decision, decision_of


@dataclass(frozen=True)
class Context:
    """As a string, it is Markdown for a prompt."""

    soul: str
    memory: str
    focus: list[str]
    learnings: list[str]
    knowledge: list[str]
    # Not yet applied. An approval has no option here: `pulse.decide` with its id collects it.
    answers: list[Decision]
    markdown: str = field(repr=False)

    def __str__(self) -> str:
        return self.markdown


def context() -> Context:
    """Reads the goal's soul, memory, focus areas, learnings, and the answers that nobody has acted on.

    Raises `pulse.Unreachable` if Pulse is down, and `pulse.Refusal`, its base, if the token is wrong.
    """
    reply = fetch_context()
    return Context(
        soul=reply["soul"],
        memory=reply["memory"],
        focus=reply["focus"],
        learnings=reply["learnings"],
        knowledge=reply["knowledge"],
        answers=[decision_of(each) for each in reply["answers"]],
        markdown=as_markdown(reply),
    )
