"""The words `away` and `back`."""

import re
from dataclasses import dataclass
from datetime import timedelta

from bot.actions import absences
from bot.lib import clock
from bot.lib.durations import parse_duration
from bot.lib.typed_days import TypedDay, leading_day
from bot.messages import outbox
from bot.messages.views import Away, Say, View
from bot.workflows import stand_ins
from handlers.slack.arguments import MENTION, Tokens
from handlers.slack.words.word import Call
from jobs.services import Services
from pulse.errors import Refusal

USAGE = "Say for how long, and who stands in: `away 2w @someone` or `away 18 January @someone`."
_FILLERS = {"for", "until", "till", "til", "through", "to", "with", "and", "including", "goals", "also"}
_GRANTS = {"spending": "spending", "spend": "spending", "private": "private"}


@dataclass(frozen=True)
class Leave:
    stand_in: str
    # How long it lasts, or its last day.
    end: timedelta | TypedDay
    grants: frozenset[str]


def leave(tokens: Tokens) -> Leave | None:
    if not tokens:
        return None
    text = " ".join(tokens)
    named, words = re.findall(MENTION, text), re.sub(MENTION, " ", text).split()
    when = [word for word in words if word.lower() not in _FILLERS | _GRANTS.keys()]
    if len(named) != 1 or not when:
        raise Refusal(USAGE)
    day, size = leading_day(when)
    if size < len(when) and not re.match(r"[0-9.]+ ?[a-zA-Z]|an? |one ", " ".join(when)):
        raise Refusal(USAGE)
    end = day if day and size == len(when) else parse_duration(" ".join(when))
    return Leave(named[0], end, frozenset(_GRANTS[word] for word in map(str.lower, words) if word in _GRANTS))


async def look_up_stand_in(services: Services, _channel: str, asked: Leave | None) -> None:
    if asked:
        await services.directory.person(asked.stand_in)


def away(call: Call) -> View:
    asked: Leave | None = call.argument
    if asked is None:
        absence = stand_ins.absence_of(call.tx, call.who.id)
        return Away(absence=absence.id) if absence else Say(text=f"You are not away. {USAGE}")
    zone = call.who.timezone
    if isinstance(asked.end, TypedDay):
        # To the end of that day: ending a day early would leave alarms with someone who is not there.
        until = clock.start_of(asked.end.to_come(clock.today(zone)) + clock.DAY, zone) - clock.MINUTE
    else:
        until = clock.now() + asked.end
    grants = {each: each in asked.grants for each in ("spending", "private")}
    return Away(absence=absences.go_away(call.tx, call.who, asked.stand_in, until, **grants).id)


def back(call: Call) -> View:
    summary = absences.come_back(call.tx, call.who.id)
    if call.typed.direct:
        return summary
    outbox.tell(call.tx, call.who.id, summary)
    return Say(text="Welcome back. Your goals are yours again, and the summary is in your DM with me.")
