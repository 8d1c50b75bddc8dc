"""Answers what a person typed, after a slash, a mention, in a thread or in a DM."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlmodel import Session

from bot.config.settings import Settings
from bot.decisions.cards import open_decisions
from bot.imports import imports
from bot.inbox import inbox, typed_answers
from bot.inbox.inbox import Typed, lasting_address
from bot.inbox.slack_text import as_typed
from bot.messages import outbox, views
from bot.messages.people import person
from bot.messages.views import View
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import has_model
from bot.wakeups.setting import Setting
from bot.workflows.access import Role, require, require_admin, require_member, role
from bot.workflows.names import no_such_goal, require_live
from bot.workflows.queries import by_id, seen_by, steered_by
from handlers.slack.arguments import tokens_of
from handlers.slack.parser import Request, prepared, understand
from handlers.slack.words import WORDS, help_page
from handlers.slack.words.word import Call
from jobs.services import Services
from pulse.errors import Refusal
from storage.queries import first
from storage.tables import Decision, Person, Workflow

QUESTION = re.compile(r"(?i)\?|^\W*(?:how|what|when|where|which|who|why)\b")
IN_YOUR_DM = "That goal is private, so I am answering in your DM."
MOST_FILES = 10
WORDS_OF_A_CAPTION = 5
WITH_A_FILE = "(A spreadsheet was attached. Code previews it for import, in a message of its own.)"
NOT_A_SPREADSHEET = "I import only a CSV or an xlsx file, and have no model here to read any other."
NOT_ANSWERED = "That is not answered yet: typed words approve nothing. Use the buttons."
NOT_YOURS = "Typed words approve nothing, and only a goal’s owner and collaborators can answer its cards."


@dataclass(frozen=True)
class ParsedMessage:
    typed: Typed
    request: Request
    learned: Any = None


@dataclass(frozen=True)
class Reply:
    # None where the agent is to answer, or a file's preview does.
    view: View | None
    personal: bool = False


async def parse_message(services: Services, typed: Typed, picked: int | None = None) -> ParsedMessage:
    """Parses a message and makes every call to Slack, so that answering it can be one transaction."""
    who = await services.directory.person(typed.user)
    require_member(who)
    request = await services.database.read(_request, who, typed, picked)
    word = request.word
    if word and word.admin:
        require_admin(who, word.doing)
    if word and word.ask_slack and not request.unknown:
        return ParsedMessage(typed, request, await word.ask_slack(services, typed.channel, request.argument))
    return ParsedMessage(typed, request)


def answer(tx: Session, settings: Settings, parsed: ParsedMessage) -> Reply:
    typed, request, word = parsed.typed, parsed.request, parsed.request.word
    who = person(tx, typed.user)
    if word and (word.role is None or _is_for_all(tx, typed, request)):
        if request.unknown:
            raise no_such_goal(request.unknown)
        call = Call(tx, settings, who, typed, request.goal_id, request.argument, parsed.learned)
        return Reply(word.run(call), word.personal)
    if word is None and typed.slash:
        return Reply(help_page(" ".join(tokens_of(typed.text))))
    if reply := _under_cards(tx, who, typed, request):
        return reply
    goal = _goal_meant(tx, who, typed, request)
    if goal is None:
        return _ask_which(tx, who, typed, request)
    # In the thread of a goal that has turned private, others may still talk among themselves.
    if not (word or typed.direct or typed.mentioned) and role(who, goal) is Role.NOBODY:
        return Reply(None)
    require_live(who, goal)
    if not (word and word.admin):
        require(who, goal, word.role if word and word.role else Role.MEMBER, word.doing if word else "")
    _address(tx, who, typed, goal)
    if typed.files:
        _offer_files(tx, who, typed, goal)
        if word is None:
            return _beside_files(tx, who, typed, goal)
    if word is None:
        return _talk(tx, who, typed, goal, assumed=_is_assumed(tx, who, typed, request))
    call = Call(tx, settings, who, typed, goal.id, request.argument, parsed.learned)
    return Reply(word.run(call), word.personal or goal.private)


def _is_for_all(tx: Session, typed: Typed, request: Request) -> bool:
    named = request.goal_id or request.unknown or request.ambiguous
    return bool(request.word and request.word.for_all and not named) and not inbox.bound_goal(
        tx, typed.channel, typed.thread_ts
    )


def _request(tx: Session, who: Person, typed: Typed, picked: int | None) -> Request:
    if typed.offer:
        return prepared(typed.text, by_id(tx, typed.offered_for))
    # Under a digest, words that do not mention Pulse are heard only as an attempt to answer a card.
    if not typed.mentioned and inbox.is_under_a_digest(tx, typed.channel, typed.thread_ts):
        return Request()
    # "Hold" under a card that offers it is meant for the card, though it is also a command.
    above = _cards_above(tx, typed)
    if above and typed_answers.is_an_option(typed.text, above):
        return Request()
    request = understand(tx, who, typed, picked)
    return (
        replace(request, word=None)
        if typed.brings_something and not _asks_for_more(typed, request)
        else request
    )


def _ask_which(tx: Session, who: Person, typed: Typed, request: Request) -> Reply:
    if first(tx, seen_by(who.id)) is None:
        if request.unknown:
            raise no_such_goal(request.unknown)
        return Reply(views.GoalList())
    picker = views.Picker(asker=who.id, waiting=typed.key, misspelt=request.unknown)
    if request.word and request.word.changes and not request.word.admin:
        picker.steered_only = first(tx, seen_by(who.id).where(steered_by(who.id))) is not None
    return Reply(picker)


def _address(tx: Session, who: Person, typed: Typed, goal: Workflow) -> None:
    """Remembers the goal, so that further words in the same DM or thread go to it."""
    if typed.direct and not typed.thread_ts:
        who.last_workflow_id = goal.id
    elif not typed.slash:
        inbox.bind(tx, typed.channel, typed.thread_ts or typed.ts, goal.id)
    if not (typed.slash or typed.offer):
        inbox.tie(tx, typed, goal.id)


def _asks_for_more(typed: Typed, request: Request) -> bool:
    """With a file, no words or a goal's bare name mean "take this", and not `help` or `status`."""
    if request.word is None or request.word.role is None:
        return False
    return request.word is not WORDS["status"] or "status" in typed.text.lower()


def _offer_files(tx: Session, who: Person, typed: Typed, goal: Workflow) -> None:
    require(who, goal, Role.COLLABORATOR, "import history")
    if len(typed.files) > MOST_FILES:
        raise Refusal(f"That is more files than I take at once; send at most {MOST_FILES}.")
    for file in typed.files:
        offered = imports.offer(tx, goal, file.name, file.id)
        outbox.post(tx, views.DroppedFile(goal=goal.id, id=offered.id), lasting_address(typed, goal))


def _beside_files(tx: Session, who: Person, typed: Typed, goal: Workflow) -> Reply:
    """The preview answers a few words that only hand a file over. Any more are for the agent."""
    says_more = len(tokens_of(typed.text)) > WORDS_OF_A_CAPTION or QUESTION.search(typed.text)
    if says_more and has_model(tx, goal):
        words = typed.model_copy(update={"text": f"{typed.text}\n{WITH_A_FILE}"})
        return _pass_on(tx, who, words, goal)
    return Reply(views.Say(text=IN_YOUR_DM) if goal.private and not typed.direct else None, personal=True)


def _is_assumed(tx: Session, who: Person, typed: Typed, request: Request) -> bool:
    """Whether a bare DM went to one of several goals only because that was the last addressed."""
    is_bare = typed.direct and not (typed.thread_ts or request.goal_id)
    return is_bare and len(tx.exec(seen_by(who.id).where(steered_by(who.id)).limit(2)).all()) > 1


def _talk(tx: Session, who: Person, typed: Typed, goal: Workflow, *, assumed: bool) -> Reply:
    steers = role(who, goal) >= Role.COLLABORATOR
    reply = Reply(views.GoalStatus(goal=goal.id, not_understood=True), goal.private)
    if steers and has_model(tx, goal):
        reply = _pass_on(tx, who, typed, goal, assumed=assumed)
    elif not (typed.text or typed.direct or typed.mentioned):
        # A picture that is shared in the thread asks nothing of Pulse.
        return Reply(None)
    elif steers and typed.other_files:
        reply = Reply(views.Say(text=NOT_A_SPREADSHEET, goal=goal.id), personal=True)
    # The talk may have moved on from a card, and a bare "yes" may still be meant for it.
    bare_answer = steers and typed_answers.is_only_an_answer(typed.text)
    waiting = [each for each in open_decisions(tx, goal) if each.carded] if bare_answer else []
    return Reply(_buttons_again(waiting), personal=True) if waiting else reply


def _pass_on(
    tx: Session, who: Person, typed: Typed, goal: Workflow, under: int | None = None, *, assumed: bool = False
) -> Reply:
    """Passes the words on to the agent, which answers later."""
    setting = Setting(
        **typed.model_dump(include={"channel", "ts", "thread_ts", "forwarded"}),
        files=[*typed.other_files, *typed.files],
        goal_assumed=assumed,
    )
    agent_queue.person_wrote(
        tx, goal, who, as_typed(typed.text), lasting_address(typed, goal), under, setting
    )
    return Reply(views.Say(text=IN_YOUR_DM) if goal.private and not typed.direct else None, personal=True)


def _cards_above(tx: Session, typed: Typed) -> typed_answers.Cards | None:
    if typed.slash or typed.files:
        return None
    return typed_answers.cards_above(tx, typed.channel, typed.thread_ts, direct=typed.direct)


def _under_cards(tx: Session, who: Person, typed: Typed, request: Request) -> Reply | None:
    """Replies to words that are meant for a card, so that nobody thinks that their "yes" was taken."""
    if (request.word and not request.unknown) or not (above := _cards_above(tx, typed)):
        return None
    answers = typed_answers.reads_as_an_answer(typed.text, above)
    about = [each for each in above.decisions if request.goal_id in (None, each.workflow_id)]
    if not about or not (answers or (above.replied_to and not request.unknown)):
        return None
    theirs = [each for each in about if role(who, by_id(tx, each.workflow_id)) >= Role.COLLABORATOR]
    if not theirs:
        return Reply(views.Say(text=NOT_YOURS), personal=True) if answers else None
    if len({each.workflow_id for each in theirs}) > 1:
        return Reply(views.Say(text=NOT_ANSWERED), personal=True)
    goal = by_id(tx, theirs[0].workflow_id)
    in_digest = inbox.is_under_a_digest(tx, typed.channel, typed.thread_ts)
    again = Reply(_buttons_again(theirs), goal.private or in_digest)
    overheard = in_digest and not typed.mentioned
    if overheard or typed_answers.is_only_an_answer(typed.text) or not has_model(tx, goal):
        return again
    # Code itself says that the words have answered nothing: that is not left to the model.
    _address(tx, who, typed, goal)
    passed_on = _pass_on(tx, who, typed, goal, theirs[0].id)
    return again if answers or not QUESTION.search(typed.text) else passed_on


def _buttons_again(decisions: Sequence[Decision]) -> views.Cards:
    ids = [each.id for each in decisions]
    return views.Cards(goal=decisions[0].workflow_id, decisions=ids, lead=NOT_ANSWERED)


def _goal_meant(tx: Session, who: Person, typed: Typed, request: Request) -> Workflow | None:
    if request.unknown or request.ambiguous:
        return None
    if request.goal_id:
        return tx.get_one(Workflow, request.goal_id)
    if bound := inbox.bound_goal(tx, typed.channel, typed.thread_ts):
        return bound
    if not (typed.direct or typed.slash) or (request.word and request.word.admin):
        return None
    theirs = tx.exec(seen_by(who.id).where(steered_by(who.id)).limit(2)).all()
    candidates = theirs or tx.exec(seen_by(who.id).limit(2)).all()
    changes = bool(typed.files) or (request.word is not None and request.word.changes)
    last = None
    if typed.direct and not changes:
        last = first(tx, seen_by(who.id).where(Workflow.id == who.last_workflow_id))
    return last or (candidates[0] if len(candidates) == 1 else None)
