"""What an agent should know before it works on the goal."""

from contextlib import suppress

from pulse.api import Client, Json, Unreachable, answer_in_words
from pulse.report_sender import ReportSender


def fetch_context() -> Json:
    client = Client()
    context = client.get("/v1/context")
    with suppress(Unreachable):
        ReportSender(client).catch_up()
    return context


def as_markdown(context: Json) -> str:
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
