"""The word `alerts`, which says or sets where a goal's alarms go."""

from dataclasses import dataclass

from bot.actions import workflow_edits
from bot.alarms.destinations import destinations_of, in_words
from bot.inbox import inbox
from bot.lib import phrases
from bot.messages.people import is_admin
from bot.messages.views import Say, View
from bot.spec.alerts import OFF
from bot.workflows.access import Role, require
from bot.workflows.names import all_named, require_live
from bot.workflows.queries import spec_of
from bot.workflows.team import team_settings
from handlers.slack.arguments import Tokens
from handlers.slack.words.digests import require_postable
from handlers.slack.words.word import Call
from jobs.services import Services
from pulse.errors import PERSON, Refusal
from storage.tables import AlertVia, Workflow

USAGE = (
    "Write `alerts here GOAL` in the channel that is to get its alarms, `alerts off GOAL`, or `alerts GOAL`."
)


@dataclass(frozen=True)
class AlertsOrder:
    # None only asks.
    verb: str | None
    names: Tokens


def order(tokens: Tokens) -> AlertsOrder:
    verb = "".join(tokens[:1]).lower()
    if verb in ("here", OFF):
        return AlertsOrder(verb, tokens[1 + ("".join(tokens[1:2]).lower() == "for") :])
    if tokens[1:] and tokens[-1].lower() in ("here", OFF):
        return AlertsOrder(tokens[-1].lower(), tokens[:-1])
    if tokens[1:]:
        raise Refusal(USAGE)
    return AlertsOrder(None, tokens)


async def require_fit_channel(services: Services, channel: str, asked: AlertsOrder) -> None:
    if asked.verb == "here":
        await require_postable(
            services, channel, "Its owner gets its alarms here already; say that in a channel."
        )


def alerts(call: Call) -> View:
    goals = [require_live(call.who, goal) for goal in _goals(call)]
    for goal in goals:
        if not is_admin(call.who):
            require(
                call.who,
                goal,
                Role.OWNER if call.argument.verb else Role.COLLABORATOR,
                "set where its alarms go",
            )
        if call.argument.verb:
            _set_channel(call, goal, call.typed.channel if call.argument.verb == "here" else OFF)
    told = [_where(call, goal) for goal in goals]
    return Say(
        text="\n".join(text for text, _ in told), people=[each for _, people in told for each in people]
    )


def _goals(call: Call) -> list[Workflow]:
    before = [call.tx.get_one(Workflow, call.goal_id)] if call.goal_id else []
    if named := before + all_named(call.tx, call.who, call.argument.names):
        return named
    if bound := inbox.bound_goal(call.tx, call.typed.channel, call.typed.thread_ts):
        if not is_admin(call.who):
            require(call.who, bound, Role.MEMBER)
        return [bound]
    raise Refusal(USAGE)


def _set_channel(call: Call, goal: Workflow, channel: str) -> None:
    if goal.private and channel != OFF:
        raise Refusal(f"{goal.name} is private, so no channel gets its alarms.")
    spec = spec_of(goal)
    changed = spec.model_copy(update={"alerts": spec.alerts.model_copy(update={"channel": channel})})
    workflow_edits.update(call.tx, goal, changed, goal.soul, call.who.id)


def _where(call: Call, goal: Workflow) -> tuple[str, list[str]]:
    spec = spec_of(goal)
    found = destinations_of(spec, team_settings(call.tx).destinations)
    channels = [each.address for each in found if each.via is AlertVia.CHANNEL]
    others = dict.fromkeys(in_words(each) for each in found if each.via is not AlertVia.CHANNEL)
    places = phrases.listed(["its owner", *[PERSON] * len(channels), *others])
    later = f" Its collaborators get one that nobody is on after {phrases.span(spec.escalate_after)}."
    return f"The alarms of {goal.name} go to {places}.{later * bool(spec.collaborators)}", channels
