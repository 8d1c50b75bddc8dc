"""Reads the form that answers a decision, whether in Slack or on the confirmation page."""

from blocks.forms.collaborator import LONGEST_REASON, LONGEST_WORDS, OWN_WORDS, REFUSE
from bot.decisions.models import Answer, options_of
from bot.lib.validation import CONTROL_CHARACTER
from pulse.errors import Refusal
from storage.tables import Decision, Person


def read_answer(decision: Decision, who: Person, chosen: str, text: str, why: str) -> Answer:
    for field, written, longest in (("text", text, LONGEST_WORDS), ("reason", why, LONGEST_REASON)):
        if len(written) > longest:
            raise Refusal(f"That is too long; shorten it to {longest:,} characters.", field=field)
    words, reason = (CONTROL_CHARACTER.sub("", typed).strip() or None for typed in (text, why))
    if chosen == REFUSE:
        return Answer(refused=True, by=who.id, reason=" ".join(filter(None, (words, reason))) or None)
    labels = {str(place): each.label for place, each in enumerate(options_of(decision))}
    option = labels.get(chosen)
    if not (option or (words and chosen in (OWN_WORDS, ""))):
        raise Refusal("Choose an answer, or write your own.", field="text")
    # A workflow that reads only the option would miss a condition such as "but not to Acme".
    if option and words:
        raise Refusal(
            "Give either an option or your own words. To explain an option, use “Why?”.", field="text"
        )
    return Answer(option=option, text=words, by=who.id, reason=reason)
