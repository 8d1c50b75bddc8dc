"""The words that Pulse understands: who may say each, and what follows it."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any

from bot.messages import views
from bot.messages.views import View
from bot.workflows.access import Role
from bot.workflows.queries import spec_of
from handlers import doctor
from handlers.slack import arguments, commands, digests, mail, run_commands
from handlers.slack.arguments import DigestOrder, Tokens
from handlers.slack.commands import Call
from jobs.services import Services
from jobs.slack.web_api import Rejected, unfit_for_posts
from pulse.errors import Refusal
from storage.tables import Workflow


@dataclass(frozen=True)
class Part:
    """Something of a goal's that an argument can name, and whose name may also be another goal's."""

    named_in: Callable[[Any], str | None]
    # All that a goal has, in lower case.
    names_of: Callable[[Workflow], Collection[str]]


METRIC = Part(lambda argument: argument if isinstance(argument, str) else argument[0], commands.metric_names)
ROUTE = Part(str, lambda goal: [name.casefold() for name in (*spec_of(goal).routes, *spec_of(goal).steps)])


@dataclass(frozen=True)
class Word:
    run: Callable[[Call], View]
    # What a refusal says that the person cannot do.
    doing: str = ""
    # The least that one must be to its goal. None for a word that is about no one goal.
    role: Role | None = None
    admin: bool = False
    read: Callable[[Tokens], Any] = arguments.nothing
    # A word that changes something never guesses its goal.
    changes: bool = False
    part: Part | None = None
    # What may stand between it and its goal, as in `status of substack`.
    links: tuple[str, ...] = ()
    # Its argument is a list of goals.
    lists_goals: bool = False
    # Answered privately wherever it is asked.
    personal: bool = False
    ask_slack: Callable[[Services, str, Any], Awaitable[Any]] | None = None


async def _fit_for_a_digest(services: Services, channel: str, order: DigestOrder) -> None:
    if order.verb == "off":
        return
    try:
        info = (await services.slack.call("conversations.info", channel=channel))["channel"]
    except Rejected:
        info = {}
    if info.get("is_im"):
        raise Refusal("A digest goes in a channel; say that there. Here, `list` shows every goal.")
    if unfit := unfit_for_posts(info):
        raise Refusal(unfit)


async def _look_up(services: Services, _channel: str, user_id: str) -> None:
    await services.directory.person(user_id)


async def _examine(services: Services, _channel: str, _argument: None) -> str:
    return doctor.written(await doctor.examine(services))


_STEERS, _OWNS = Role.COLLABORATOR, Role.OWNER

WORDS = {
    "help": Word(lambda call: views.Help()),
    "list": Word(lambda call: views.GoalList()),
    "status": Word(
        lambda call: views.GoalStatus(goal=call.goal.id), role=Role.MEMBER, links=("of", "for", "on")
    ),
    "email": Word(mail.email, read=mail.order, personal=True),
    "check": Word(commands.check, "ask for a check", _STEERS),
    "report": Word(
        commands.report, "give readings", _STEERS, read=arguments.reading, changes=True, part=METRIC
    ),
    "retract": Word(
        commands.retract,
        "retract readings",
        _STEERS,
        read=arguments.metric,
        changes=True,
        part=METRIC,
    ),
    "decisions": Word(lambda call: views.Decisions(goal=call.goal.id), "see its decisions", _STEERS),
    "log": Word(lambda call: views.Log(goal=call.goal.id), "read its log", _STEERS, personal=True),
    "memory": Word(lambda call: views.Memory(goal=call.goal.id), "read its memory", _STEERS, personal=True),
    "snooze": Word(commands.snooze, "snooze its alarms", _STEERS, read=arguments.length, changes=True),
    "review": Word(run_commands.review, "ask for a review", _STEERS),
    "focus": Word(lambda call: views.FocusAreas(goal=call.goal.id), "see its focus", _STEERS),
    "run": Word(
        run_commands.run, "start a run", _STEERS, read=arguments.route_or_step, changes=True, part=ROUTE
    ),
    "stop": Word(run_commands.stop, "stop a run", _STEERS, changes=True),
    "hold": Word(run_commands.hold, "put it on hold", _STEERS, changes=True),
    "autonomy": Word(
        lambda call: views.FormButton(form="autonomy", goal=call.goal.id),
        "set its autonomy",
        _OWNS,
        changes=True,
    ),
    "edit": Word(
        lambda call: views.FormButton(form="edit", goal=call.goal.id), "edit it", _OWNS, changes=True
    ),
    "pause": Word(commands.pause, "pause it", _OWNS, read=arguments.length, changes=True),
    "resume": Word(commands.resume, "resume it", _OWNS, changes=True),
    "connect": Word(lambda call: views.Connect(goal=call.goal.id), "connect it", _OWNS, personal=True),
    "new": Word(commands.new, personal=True),
    "digest": Word(
        digests.set_digest,
        "set digests",
        admin=True,
        read=arguments.digest_order,
        lists_goals=True,
        ask_slack=_fit_for_a_digest,
    ),
    "transfer": Word(
        commands.transfer,
        "transfer a goal",
        Role.NOBODY,
        admin=True,
        read=arguments.someone,
        changes=True,
        ask_slack=_look_up,
    ),
    "archive": Word(commands.archive, "archive a goal", Role.NOBODY, admin=True, changes=True),
    "unarchive": Word(
        commands.unarchive, "bring a goal back", admin=True, read=list, lists_goals=True, personal=True
    ),
    "usage": Word(lambda call: views.Usage(), "see usage", admin=True, personal=True),
    "doctor": Word(
        lambda call: views.Say(text=call.learned),
        "run the doctor",
        admin=True,
        personal=True,
        ask_slack=_examine,
    ),
}
