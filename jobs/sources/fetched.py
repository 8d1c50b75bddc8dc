"""What comes of a fetch."""

from dataclasses import dataclass, field

from bot.imports.choices import MOST_NAMED, Choice, Question
from bot.imports.extract import Extract
from bot.lib import phrases
from bot.lib.validation import shown
from bot.metrics.readings.ingest import ReadingReport
from bot.spec.bodies import cleaned
from pulse.errors import Refusal


@dataclass(frozen=True)
class Fetched:
    # Oldest first. A day's figure has its date as `at`, and a reading of the present has none.
    readings: list[ReadingReport]
    # Sentences on what was left out or assumed.
    remarks: list[str] = field(default_factory=list)
    # How the importer read it, if it is a CSV.
    extract: Extract | None = None


class Unsettled(Refusal):
    """The rows can be read in several ways. The source's `key` settles it, with one of the answers."""

    def __init__(self, sentence: str, question: Question) -> None:
        super().__init__(sentence)
        self.question = question
        self.key = question.about.replace("-", "_")


def unsettled(about: Choice, asks: str, answers: dict[str, str]) -> Unsettled:
    values = [shown(cleaned(each)) for each in list(answers)[:MOST_NAMED]]
    values += [f"one of {len(answers) - MOST_NAMED:,} more"] * (len(answers) > MOST_NAMED)
    mend = f"Set the source’s {about.replace('-', '_')} to {phrases.listed(values, 'or')}."
    return Unsettled(f"{asks} {mend}", Question(about=about, asks=asks, answers=answers))
