"""The prompts and skills, which ship as Markdown."""

from functools import cache
from importlib.resources import files

SKILLS = ("goal-check", "goal-work", "architecture")


def prompt(name: str) -> str:
    return _text("prompts", name)


def skill(name: str) -> str:
    return _text("skills", name)


@cache
def _text(folder: str, name: str) -> str:
    return (files("bot.agent") / folder / f"{name}.md").read_text(encoding="utf-8").strip()
