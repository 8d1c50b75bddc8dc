"""Print what an agent should know before it works on the goal, as Markdown.

That is the soul, the memory, focus areas, learnings, and answers that nobody has acted on yet.
"""

import argparse
import json
from contextlib import suppress

from pulse.api import Client, Json, Unreachable, answer_in_words
from pulse.report_sender import ReportSender


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead")


def run(args: argparse.Namespace) -> int:
    client = Client()
    context = client.get("/v1/context")
    print(json.dumps(context) if args.json else _markdown(context))
    with suppress(Unreachable):
        ReportSender(client).catch_up()
    return 0


def _markdown(context: Json) -> str:
    sections = {
        "Soul": context["soul"],
        "Memory": context["memory"],
        "Focus": _bullets(context["focus"]),
        "Learnings": _entries(context["learnings"]),
        "Knowledge": _entries(context["knowledge"]),
        "Answers not yet applied": _bullets([_answered(decision) for decision in context["answers"]]),
    }
    return "\n\n".join(_section(title, text.strip()) for title, text in sections.items() if text)


def _section(title: str, text: str) -> str:
    return text if text.startswith("# ") else f"# {title}\n\n{text}"


def _entries(entries: list[str]) -> str:
    return "\n\n".join(f"## {entry}" for entry in entries)


def _bullets(entries: list[str]) -> str:
    return "\n".join(f"- {entry}" for entry in entries)


def _answered(decision: Json) -> str:
    answer = decision["answer"]
    reason = f"reason: {answer['reason']}; " if answer["reason"] else ""
    return f"{decision['question']} → {answer_in_words(answer)} ({reason}id: {decision['id']})"
