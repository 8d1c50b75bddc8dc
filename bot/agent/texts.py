"""The prompts and skills, which ship as Markdown."""

from functools import cache
from importlib.resources import files

SKILLS = ("goal-check", "goal-work", "architecture")


@cache
def prompt(name: str) -> str:
    return (files("bot.agent") / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


@cache
def skill(name: str) -> str:
    return (files("bot.agent") / "skills" / f"{name}.md").read_text(encoding="utf-8").strip()
