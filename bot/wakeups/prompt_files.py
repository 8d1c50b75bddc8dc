"""The prompts and skills, which ship as Markdown."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files

SKILLS = ("goal-check", "goal-work", "architecture")


def prompt(name: str) -> str:
    return _text("prompts", name)


def skill(name: str) -> str:
    return _text("skills", name)


def modules(names: Collection[str]) -> str:
    """What each of these modules of a review is for, a line each."""
    return "\n".join(line for line in prompt("modules").splitlines() if line.partition(":")[0] in names)


@cache
def _text(folder: str, name: str) -> str:
    return (files("bot.agent") / folder / f"{name}.md").read_text(encoding="utf-8").strip()
