"""The words about how a metric has changed: `why`, `chart` and `note`."""

import re

from sqlmodel import Session

from bot.inbox.slack_text import as_typed
from bot.lib import phrases
from bot.lib.typed_days import leading_day
from bot.lib.validation import shown
from bot.messages import views
from bot.messages.views import View
from bot.metrics import notes
from bot.workflows.queries import metric_named, spec_of
from handlers.slack.arguments import text_after, tokens_of
from handlers.slack.words.goals import metric_names
from handlers.slack.words.word import Call
from pulse.errors import NotFound, Refusal
from storage.tables import Person, Workflow

_MENTION = re.compile(r"<@(\w+)(?:\|[^>]*)?>")
_CHANNEL = re.compile(r"<#\w+\|([^>]+)>")
_IN_QUOTES = re.compile(r"[\"“]([^\"“”]+)[\"”]")


def why(call: Call) -> View:
    (typed, when), goal = call.argument, call.goal
    name = _metric(goal, typed, "a day, such as yesterday, Monday or 3 March")
    today = call.today
    day = when.seen_from(today, past=True) if when else None
    if day and day > today:
        raise Refusal(f"{phrases.day(day, today)} is still to come; ask about today or an earlier day.")
    return views.Why(goal=goal.id, metric=name, day=day)


def chart(call: Call) -> View:
    typed, days = call.argument
    name = _metric(call.goal, typed, "a range, such as 30d, 12w or 6 months")
    return views.MetricChart(goal=call.goal.id, metric=name, days=days)


def note(call: Call) -> View:
    goal, words = call.goal, call.argument.strip()
    if not words:
        return views.Notes(goal=goal.id)
    # Quotes keep a day in the text, as in "Monday newsletter moved".
    when, size = (None, 0) if _IN_QUOTES.fullmatch(words) else leading_day(tokens_of(words))
    text = re.sub(r"^[-–—:]\s+", "", as_typed(_with_names(call.tx, text_after(words, size))))
    if not text:
        raise Refusal(f"Say what happened too, as in `note {goal.slug} yesterday new signup form`.")
    quoted, day = _IN_QUOTES.fullmatch(text), when.seen_from(call.today) if when else call.typed.late_from
    stored = notes.add(call.tx, goal, quoted[1] if quoted else text, day, call.who.id)
    return views.NoteEcho(goal=goal.id, note=stored.id)


def _metric(goal: Workflow, typed: str | None, or_else: str) -> str:
    known = metric_names(goal)
    if not (typed and known):
        return metric_named(goal, None)[0]
    if typed.casefold() not in known:
        metrics = phrases.listed(list(spec_of(goal).metrics), "or")
        raise NotFound(f"{shown(typed)} is neither a metric of {goal.name} ({metrics}) nor {or_else}.")
    return known[typed.casefold()]


def _with_names(tx: Session, text: str) -> str:
    """A note is only text, so Slack's ids in it become the names that its writer saw."""

    def name(mention: re.Match[str]) -> str:
        known = tx.get(Person, mention[1])
        return f"@{known.name}" if known and known.name else mention[0]

    return _CHANNEL.sub(r"#\1", _MENTION.sub(name, text))
