"""Answers what a person typed, after a slash, a mention, in a thread or in a DM."""

import re
from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session, col, select

from bot import inbox, shows
from bot.access import Role, require, require_admin, require_member, role
from bot.agent import waking
from bot.agent.presence import has_model
from bot.decisions.cards import open_decisions
from bot.goals.lookup import by_id, seen_by, steered_by
from bot.inbox import Typed
from bot.people import person
from bot.settings import Settings
from bot.shows import Show, decisions_in, read_show
from handlers.slack.arguments import as_typed, tokens_of
from handlers.slack.attachments import offer_all
from handlers.slack.commands import Call, lasting_address
from handlers.slack.understanding import Request, understand
from handlers.slack.words import WORDS
from jobs.services import Services
from storage.queries import first
from storage.tables import Decision, DecisionState, Message, Person, Workflow

_YES_OR_NO = (
    r"y|yes|yep|yeah|yup|ok|okay|sure|fine|lgtm|approved?|accept(?:ed)?|agreed?|confirm(?:ed)?|go ahead"
    r"|go for it|do it|ship it|sounds good|looks good|no|nope|reject(?:ed)?|:[\w+-]+:"
)
BEGINS_AS_AN_ANSWER = re.compile(rf"(?i)\W*(?:{_YES_OR_NO})(?!\w)")
ONLY_AN_ANSWER = re.compile(rf"(?i)(?:{_YES_OR_NO})(?:{_YES_OR_NO}|please|thanks|[\s,.!])*")
QUESTION = re.compile(r"(?i)\?|^\W*(?:how|what|when|where|which|who|why)\b")
IN_YOUR_DM = "That goal is private, so I am answering in your DM."
WORDS_OF_A_CAPTION = 5
WITH_A_FILE = "(A spreadsheet was attached. Code previews it for import, in a message of its own.)"
NOT_ANSWERED = "That is not answered yet: typed words approve nothing. Use the buttons."


@dataclass(frozen=True)
class Heard:
    typed: Typed
    request: Request
    learned: Any = None


@dataclass(frozen=True)
class Reply:
    # None where the agent is to answer, or a file's preview does.
    show: Show | None
    personal: bool = False


async def hear(services: Services, typed: Typed, picked: int | None = None) -> Heard:
    """Everything that needs Slack is done here, so that the rest can be one transaction."""
    who = await services.directory.person(typed.user)
    require_member(who)
    request = await services.database.read(understand, who, typed)
    if typed.files and not _asks_for_more(typed, request):
        request = replace(request, word=None)
    if picked:
        request = replace(request, goal_id=picked, misspelt=None)
    word = request.word
    if word and word.admin:
        require_admin(who, word.doing)
    if word and word.ask_slack:
        return Heard(typed, request, await word.ask_slack(services, typed.channel, request.argument))
    return Heard(typed, request)


def answer(tx: Session, settings: Settings, heard: Heard) -> Reply:
    typed, request, word = heard.typed, heard.request, heard.request.word
    who = person(tx, typed.user)
    if word and word.role is None:
        call = Call(tx, settings, who, typed, None, request.argument, heard.learned)
        return Reply(word.run(call), word.personal)
    if word is None and typed.slash:
        return Reply(shows.Help(unknown=" ".join(tokens_of(typed.text))))
    named = request.goal_id or request.misspelt
    cards = _unanswered_in_thread(tx, who, typed) if word is None and not (named or typed.files) else None
    if cards:
        asking = by_id(tx, cards.goal)
        if ONLY_AN_ANSWER.fullmatch(typed.text) or not has_model(tx, asking):
            return Reply(cards, asking.private)
        request = replace(request, goal_id=asking.id)
    goal = _goal_meant(tx, who, typed, request)
    if goal is None:
        if first(tx, seen_by(who.id)) is None:
            return Reply(shows.GoalList())
        picker = shows.Picker(asker=who.id, waiting=typed.key, misspelt=request.misspelt)
        if word and word.changes and not word.admin:
            picker.steered_only = first(tx, seen_by(who.id).where(steered_by(who.id))) is not None
        return Reply(picker)
    if not (word and word.admin):
        require(who, goal, word.role if word and word.role else Role.MEMBER, word.doing if word else "")
    if typed.direct and not typed.thread_ts:
        who.last_workflow_id = goal.id
    if not typed.slash and (typed.thread_ts or not typed.direct):
        inbox.bind(tx, typed.channel, typed.thread_ts or typed.ts, goal.id)
    if typed.files:
        offer_all(tx, who, typed, goal)
        if word is None:
            return _beside_files(tx, who, typed, goal)
    if word is None and role(who, goal) >= Role.COLLABORATOR and has_model(tx, goal):
        return _pass_on(tx, who, typed, goal, cards)
    if word is None:
        return Reply(shows.GoalStatus(goal=goal.id, not_understood=True), goal.private)
    call = Call(tx, settings, who, typed, goal.id, request.argument, heard.learned)
    return Reply(word.run(call), word.personal or goal.private)


def _asks_for_more(typed: Typed, request: Request) -> bool:
    """With a file, no words or a goal's bare name mean "take this", and not `help` or `status`."""
    word = request.word
    return (
        word is not None
        and word.role is not None
        and (word is not WORDS["status"] or "status" in typed.text.lower())
    )


def _beside_files(tx: Session, who: Person, typed: Typed, goal: Workflow) -> Reply:
    """The preview answers a few words that only hand a file over. Any more are for the agent."""
    if has_model(tx, goal) and (
        len(tokens_of(typed.text)) > WORDS_OF_A_CAPTION or QUESTION.search(typed.text)
    ):
        words = typed.model_copy(update={"text": f"{typed.text}\n{WITH_A_FILE}"})
        return _pass_on(tx, who, words, goal, None)
    return Reply(shows.Say(text=IN_YOUR_DM) if goal.private and not typed.direct else None, personal=True)


def _pass_on(tx: Session, who: Person, typed: Typed, goal: Workflow, cards: shows.Cards | None) -> Reply:
    """To the agent. Code itself says that words have answered no card: that is not left to the model."""
    under = cards.decisions[0] if cards else None
    waking.person_wrote(tx, goal, who, as_typed(typed.text), lasting_address(typed, goal), under)
    if cards and (BEGINS_AS_AN_ANSWER.match(typed.text) or not QUESTION.search(typed.text)):
        return Reply(cards, goal.private)
    # The talk may have moved on from a card, and a bare "yes" may still be meant for it.
    waiting = [each.id for each in open_decisions(tx, goal) if each.carded]
    if waiting and ONLY_AN_ANSWER.fullmatch(typed.text):
        return Reply(shows.Cards(goal=goal.id, decisions=waiting, lead=NOT_ANSWERED), personal=True)
    if goal.private and not typed.direct:
        return Reply(shows.Say(text=IN_YOUR_DM), personal=True)
    return Reply(None)


def _goal_meant(tx: Session, who: Person, typed: Typed, request: Request) -> Workflow | None:
    if request.misspelt:
        return None
    if request.goal_id:
        return by_id(tx, request.goal_id)
    if bound := inbox.bound_goal(tx, typed.channel, typed.thread_ts):
        return by_id(tx, bound.id)
    if request.in_passing:
        return by_id(tx, request.in_passing)
    if not (typed.direct or typed.slash) or (request.word and request.word.admin):
        return None
    theirs = tx.exec(seen_by(who.id).where(steered_by(who.id)).limit(2)).all()
    candidates = theirs or tx.exec(seen_by(who.id).limit(2)).all()
    changes = bool(typed.files) or (request.word is not None and request.word.changes)
    last = (
        first(tx, seen_by(who.id).where(Workflow.id == who.last_workflow_id))
        if typed.direct and not changes
        else None
    )
    return last or (candidates[0] if len(candidates) == 1 else None)


def _unanswered_in_thread(tx: Session, who: Person, typed: Typed) -> shows.Cards | None:
    """A "yes" under a card must not leave its writer thinking that the work goes on."""
    here = select(Message).where(Message.channel == typed.channel)
    root = first(tx, here.where(Message.ts == typed.thread_ts)) if typed.thread_ts else None
    # Otherwise the card that matters is the last thing that Pulse said where the person is writing.
    last = (
        first(tx, here.where(Message.thread_ts == typed.thread_ts).order_by(col(Message.id).desc()))
        if typed.thread_ts or typed.direct
        else None
    )
    for message in filter(None, (root, last)):
        show = read_show(message.show)
        asked = [tx.get_one(Decision, each) for each in decisions_in(show)]
        if isinstance(show, shows.Decisions):
            asked = list(open_decisions(tx, tx.get_one(Workflow, show.goal)))
        waiting = [
            each
            for each in asked
            if each.state is DecisionState.OPEN
            and role(who, tx.get_one(Workflow, each.workflow_id)) >= Role.COLLABORATOR
        ]
        if waiting:
            goal = waiting[0].workflow_id
            return shows.Cards(
                goal=goal,
                decisions=[each.id for each in waiting if each.workflow_id == goal],
                lead=NOT_ANSWERED,
            )
    return None
