"""What a person's message points at: its thread, its files, and the messages that it forwards."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sqlmodel import Session

from blocks.kit import words_of
from bot.inbox import inbox, typed_answers
from bot.inbox.slack_text import as_typed, files_in, forwarded_in
from bot.lib import phrases
from bot.messages import views
from bot.wakeups.agent_queue import quoted
from bot.wakeups.model_calls import Json
from bot.wakeups.setting import Setting, SlackFile
from bot.workflows.access import Role, role
from bot.workflows.queries import by_id, spec_of
from jobs.commands.environment import known_secrets
from jobs.errands import media
from jobs.services import Services
from jobs.slack.files import download
from jobs.slack.web_api import Identity, Rejected, Unavailable
from jobs.sources.pacing import parsed
from pulse.attachments import ALL_FILES, LARGEST_FILE, MB
from pulse.errors import Refusal
from storage.tables import Person

logger = logging.getLogger(__name__)

MOST_REPLIES, LONGEST_MESSAGE, LONGEST_THREAD = 30, 3_000, 12_000
MOST_FILES, LONGEST_FILE = 5, 20_000
# These show credentials.
NEVER_SHOWN = (views.Connect,)


@dataclass(frozen=True)
class _Said:
    line: str
    files: list[SlackFile]


async def blocks(services: Services, workflow_id: int, settings: Sequence[Setting]) -> list[Json]:
    lines, earlier_files = await _thread(services, workflow_id, settings)
    for text in (text for each in settings for text in each.forwarded):
        lines += [f"They forwarded this message, {media.EVIDENCE}:", *media.marked(text)]
    files = {file.id: file for file in (*(f for each in settings for f in each.files), *earlier_files)}
    shown = await _files(services, workflow_id, list(files.values()))
    return [*[media.text_block("\n".join(lines))] * bool(lines), *shown]


async def _thread(
    services: Services, workflow_id: int, settings: Sequence[Setting]
) -> tuple[list[str], list[SlackFile]]:
    """What was said before the first of these messages, and its files, newest first."""
    first = settings[0]
    if not first.thread_ts:
        return [], []
    try:
        top, replies = None, deque[Json](maxlen=MOST_REPLIES)
        where = {"channel": first.channel, "ts": first.thread_ts}
        async for message in services.slack.each("conversations.replies", "messages", **where):
            if message["ts"] == first.thread_ts:
                top = message
            elif float(message["ts"]) < float(first.ts):
                replies.append(message)
        ours = await services.slack.identity()
        by_an_app = top is not None and not ours.posted(top) and await _is_an_apps(services, top)
    except (Rejected, Unavailable) as trouble:
        logger.warning("A thread could not be read for the agent: %s", trouble)
        return ["They wrote in a thread, but Slack would not give it, so what it holds is unknown."], []
    messages = [top or {"ts": first.thread_ts}, *replies]
    head, *rest = await services.database.read(_heard, workflow_id, first.channel, messages, ours, by_an_app)
    kept, room = deque[_Said](), LONGEST_THREAD
    for said in filter(None, reversed(rest)):
        if (room := room - len(said.line)) < 0:
            break
        kept.appendleft(said)
    hangs_from = (
        head.line if head else "a message that is not shown to you: another member’s, or not this goal’s"
    )
    lines = [
        f"Their thread, {media.EVIDENCE}, hangs from {hangs_from}",
        *(f"Then {each.line}" for each in kept),
    ]
    if len(kept) < len(rest) or len(rest) == MOST_REPLIES:
        lines.append("Some replies are not shown to you. To have you read one, they can forward it.")
    return lines, [file for said in reversed([*filter(None, [head]), *kept]) for file in said.files]


async def _is_an_apps(services: Services, message: Json) -> bool:
    """What a member sends through an app has a bot_id too, and is still that member's."""
    if not message.get("bot_id"):
        return False
    user = message.get("user")
    return not user or bool((await services.slack.call("users.info", user=user))["user"].get("is_bot"))


def _heard(
    tx: Session, workflow_id: int, channel: str, messages: list[Json], ours: Identity, by_an_app: bool
) -> list[_Said | None]:
    """Each message as the model may hear it. A person's is only for the goal that it went to."""
    workflow, answered_by = by_id(tx, workflow_id), workflow_id
    threads_goal = inbox.bound_goal(tx, channel, messages[0]["ts"])
    heard: list[_Said | None] = []
    for message in reversed(messages):
        speaker = None
        if ours.posted(message):
            view = typed_answers.view_at(tx, channel, message["ts"])
            goal = view and views.goal_of(view)
            answered_by = goal or answered_by
            speaker = "you" if goal == workflow_id and not isinstance(view, NEVER_SHOWN) else None
        elif by_an_app and message is messages[0]:
            speaker = "another app"
        elif (who := tx.get(Person, message.get("user", ""))) and role(who, workflow) >= Role.COLLABORATOR:
            went_to = inbox.bound_goal(tx, channel, message["ts"]) or threads_goal or workflow
            speaker = quoted(who.name, 40) if answered_by == went_to.id == workflow_id else None
        heard.append(_said(speaker, message, is_ours=ours.posted(message)) if speaker else None)
    return heard[::-1]


def _said(speaker: str, message: Json, *, is_ours: bool) -> _Said:
    own_words = words_of(message.get("blocks") or ()) if is_ours else ""
    words = [as_typed(own_words or message.get("text") or ""), *forwarded_in(message)]
    files = [] if is_ours else files_in(message)
    with_files = f", with {phrases.listed([quoted(each.name, 80) for each in files])}" if files else ""
    line = f"this from {speaker}{with_files}: {quoted(' '.join(words), LONGEST_MESSAGE)}"
    return _Said(" ".join(line.splitlines()), files)


async def _files(services: Services, workflow_id: int, files: Sequence[SlackFile]) -> list[Json]:
    if not files:
        return []
    secrets = known_secrets(spec_of(await services.database.read(by_id, workflow_id)), services.settings)
    shown: list[Json] = []
    room = ALL_FILES
    for place, file in enumerate(files[: 4 * MOST_FILES]):
        try:
            content = await _fetched(services, file, place, room)
        except media.NotShown as why:
            shown.append(media.text_block(media.not_shown(file.name, str(why))))
            continue
        room -= len(content)
        found = await parsed(partial(media.shown, file.name, content, secrets, LONGEST_FILE))
        shown += [media.text_block(found)] if isinstance(found, str) else found
    return shown


async def _fetched(services: Services, file: SlackFile, place: int, room: int) -> bytes:
    if place >= MOST_FILES:
        raise media.NotShown(f"you are shown only {MOST_FILES} files at a time")
    try:
        content = await download(services, file.id, LARGEST_FILE, media.NotShown(media.TOO_LARGE))
    except media.NotShown:
        raise
    except (Refusal, Unavailable) as trouble:
        raise media.NotShown(f"it could not be fetched ({str(trouble).rstrip('.')})") from None
    if len(content) > room:
        raise media.NotShown(f"the files come to over {ALL_FILES // MB} MB")
    return content
