"""An owner's answer, in words."""

from pulse.api import Json


def answer_in_words(answer: Json) -> str:
    return "Refused" if answer["refused"] else str(answer["option"] or answer["text"])
