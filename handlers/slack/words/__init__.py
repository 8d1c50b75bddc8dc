"""The words that Pulse understands in Slack. A new one is an entry here, and a function beside it."""

from collections.abc import Callable
from difflib import get_close_matches
from itertools import chain
from operator import attrgetter

from bot.messages import views
from bot.messages.views import View
from bot.workflows.access import Role
from handlers import doctor
from handlers.slack import arguments
from handlers.slack.words import absences, alerts, changes, digests, email, goals, runs
from handlers.slack.words.word import Call, Part, Word
from jobs.services import Services

METRIC = Part(lambda argument: argument if isinstance(argument, str) else argument[0], goals.metric_names)
ROUTE = Part(str, lambda goal: [name.casefold() for name in runs.names_to_run(goal)])


async def _look_up(services: Services, _channel: str, heir: arguments.Heir) -> None:
    await services.directory.person(heir.user_id)


async def _examine(services: Services, _channel: str, _argument: None) -> str:
    return doctor.written(await doctor.examine(services))


def _page(view: Callable[..., View], **fields: str) -> Callable[[Call], View]:
    return lambda call: view(goal=call.goal.id, **fields)


def help_page(unknown: str | None = None) -> views.Help:
    """The list of words, after what was typed if that is `unknown`. A goal's name may precede the word."""
    typed = (unknown or "").casefold().split()[:2]
    guesses = [] if WORDS.keys() & typed else [get_close_matches(each, WORDS, 1, 0.8) for each in typed]
    listing = "\n\n".join(
        "\n".join([f"*{heading}*", *filter(None, (word.help for word in words.values()))])
        for heading, words in _BY_HEADING.items()
    )
    return views.Help(unknown=unknown, meant=next(chain(*guesses), None), listing=listing)


_STEERS, _ON_DUTY, _OWNS = Role.COLLABORATOR, Role.STAND_IN, Role.OWNER

_BY_HEADING = {
    "Any member": {
        "help": Word(lambda call: help_page(), None, only_shows=True),
        "list": Word(
            lambda call: views.GoalList(),
            "`list` every goal you can see; `goals` how all of yours are doing",
            only_shows=True,
        ),
        "goals": Word(lambda call: views.GoalList(own=True), None, personal=True, only_shows=True),
        "status": Word(
            _page(views.GoalStatus),
            "`status GOAL` where it stands, and why",
            role=Role.MEMBER,
            links=("of", "for", "on"),
            only_shows=True,
        ),
        "chart": Word(
            changes.chart,
            "`chart GOAL [METRIC] [12w]` its days, against the usual range",
            role=Role.MEMBER,
            read=arguments.metric_and_range,
            part=METRIC,
            links=("of", "for"),
            opens_sentences=True,
            only_shows=True,
        ),
        "jobs": Word(
            _page(views.Jobs),
            "`jobs GOAL` how each of its jobs is doing, and when it is next due",
            role=Role.MEMBER,
            links=("of", "for", "in"),
            only_shows=True,
        ),
        "results": Word(
            goals.results,
            "`results [GOAL] [Q1]` how past targets ended",
            role=Role.MEMBER,
            read=arguments.period,
            links=("of", "for"),
            opens_sentences=True,
            for_all=True,
            only_shows=True,
            personal=True,
        ),
        "email": Word(
            email.email,
            "`email` your daily message and the digest, by email",
            read=email.order,
            personal=True,
        ),
    },
    "A goal’s owner and collaborators": {
        "report": Word(
            goals.report,
            "`report GOAL 6490 [METRIC] [yesterday]` type a reading; `retract GOAL` takes the last one back\n"
            "Drop a spreadsheet (CSV or xlsx) into the goal’s thread or a DM to give it its history",
            "give readings",
            _STEERS,
            read=arguments.reading,
            changes=True,
            part=METRIC,
        ),
        "retract": Word(
            goals.retract, None, "retract readings", _STEERS, read=arguments.metric, changes=True, part=METRIC
        ),
        "why": Word(
            changes.why,
            "`why GOAL [METRIC] [Monday]` which labels changed, and what happened at the same time",
            "ask why",
            _STEERS,
            read=arguments.metric_and_day,
            only_shows=True,
            part=METRIC,
            opens_sentences=True,
            personal=True,
        ),
        "note": Word(
            changes.note,
            "`note GOAL [Monday] TEXT` mark a deploy, a campaign or a holiday; `note GOAL` lists them",
            "keep its notes",
            _STEERS,
            read=list,
            changes=True,
            links=("for", "on"),
            opens_sentences=True,
            takes_text=True,
            personal=True,
        ),
        "decisions": Word(
            _page(views.Decisions),
            "`decisions GOAL` what waits for an answer",
            "see its decisions",
            _STEERS,
            only_shows=True,
        ),
        "reminders": Word(
            _page(views.Reminders),
            "`reminders GOAL` those that are waiting",
            "see its reminders",
            _STEERS,
            personal=True,
            only_shows=True,
        ),
        "check": Word(
            goals.check,
            "`check GOAL` look at everything now; `review GOAL` think it all through",
            "ask for a check",
            _STEERS,
        ),
        "review": Word(runs.review, None, "ask for a review", _STEERS),
        "run": Word(
            runs.run,
            "`run GOAL ROUTE`, `stop GOAL` and `hold GOAL` the runs that I start",
            "start a run",
            _STEERS,
            read=arguments.route_or_step,
            changes=True,
            part=ROUTE,
        ),
        "stop": Word(runs.stop, None, "stop a run", _STEERS, changes=True),
        "hold": Word(runs.hold, None, "put it on hold", _STEERS, changes=True),
        "focus": Word(
            _page(views.FocusAreas),
            "`focus GOAL` what matters now",
            "see its focus",
            _STEERS,
            only_shows=True,
        ),
        "snooze": Word(
            goals.snooze,
            "`snooze GOAL 3d` quiet its open alarms",
            "snooze its alarms",
            _STEERS,
            read=arguments.length,
            changes=True,
        ),
        "log": Word(
            _page(views.Log),
            "`log GOAL` what was decided; `memory GOAL` what I remember",
            "read its log",
            _STEERS,
            only_shows=True,
            personal=True,
        ),
        "memory": Word(_page(views.Memory), None, "read its memory", _STEERS, personal=True, only_shows=True),
    },
    "Its owner": {
        "edit": Word(
            _page(views.FormButton, form="edit"),
            "`edit GOAL` the goal, its target, people and privacy",
            "edit it",
            _OWNS,
            changes=True,
            opens_form=True,
        ),
        "autonomy": Word(
            _page(views.FormButton, form="autonomy"),
            "`autonomy GOAL` what I may do without asking",
            "set its autonomy",
            _OWNS,
            changes=True,
            opens_form=True,
        ),
        "connect": Word(
            _page(views.Connect),
            "`connect GOAL` the line that makes a workflow report",
            "connect it",
            _OWNS,
            personal=True,
        ),
        "pause": Word(
            goals.pause,
            "`pause GOAL 2w` and `resume GOAL`",
            "pause it",
            _ON_DUTY,
            read=arguments.length,
            changes=True,
        ),
        "resume": Word(goals.resume, None, "resume it", _ON_DUTY, changes=True),
        "alerts": Word(
            alerts.alerts,
            "`alerts here GOAL` send its alarms to this channel too; `alerts off GOAL`",
            read=alerts.order,
            lists_goals=attrgetter("names"),
            personal=True,
            ask_slack=alerts.require_fit_channel,
        ),
        "away": Word(
            absences.away,
            "`away 2w @someone` or `away 18 January @someone` name a stand-in; `back` ends that",
            read=absences.leave,
            personal=True,
            ask_slack=absences.look_up_stand_in,
        ),
        "back": Word(absences.back, None, personal=True),
    },
    "Admins": {
        "new": Word(
            goals.new,
            "`new` make a goal; `new goal for NAME` fills its name in",
            read=arguments.goal_to_make,
            personal=True,
            opens_form=True,
        ),
        "digest": Word(
            digests.set_digest,
            "`digest here [weekly mon] 09:00 [GOAL… or all]`, `digest now`, `digest off`",
            "set digests",
            admin=True,
            read=arguments.digest_order,
            lists_goals=attrgetter("names"),
            ask_slack=digests.require_fit_channel,
        ),
        "transfer": Word(
            goals.transfer,
            "`transfer GOAL @someone`, `archive GOAL`, `unarchive GOAL`",
            "transfer a goal",
            Role.NOBODY,
            admin=True,
            read=arguments.heir,
            changes=True,
            ask_slack=_look_up,
        ),
        "archive": Word(goals.archive, None, "archive a goal", Role.NOBODY, admin=True, changes=True),
        "unarchive": Word(
            goals.unarchive, None, "bring a goal back", admin=True, read=list, lists_goals=list, personal=True
        ),
        "usage": Word(
            lambda call: views.Usage(),
            "`usage` what the model costs; `doctor` checks the set-up",
            "see usage",
            admin=True,
            personal=True,
        ),
        "doctor": Word(
            lambda call: views.Say(text=call.learned),
            None,
            "run the doctor",
            admin=True,
            personal=True,
            ask_slack=_examine,
        ),
    },
}
WORDS = {name: word for words in _BY_HEADING.values() for name, word in words.items()}
