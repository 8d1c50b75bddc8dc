"""One goal with something for every way in to act on, put back as it was after each try."""

import json
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing
from copy import copy
from dataclasses import dataclass
from functools import cached_property

from sandbox.model import Message
from tests.world import ANA, BEN, CLEO, DEV, GUEST, OUTSIDER, World

OLA, IDA, ABE, ASH = "UOLA", "UIDA", "UABE", "UASH"
PEOPLE = {
    "owner": OLA,
    "collaborator": BEN,
    "stand-in": IDA,
    "approver": ABE,
    "asker": ASH,
    "member": CLEO,
    "admin": DEV,
    "guest": GUEST,
    "outsider": OUTSIDER,
}
SLUG, NAME, NUMBER = "hush", "Nightjar", "4,321"
QUESTION, OBJECTIVE = "Publish the heron draft?", "Win over the birdwatchers."
OWNERS_LINE, OTHER_LINE, FOCUS = "Never write about owls.", "Mondays do best.", "Clear the finch backlog"
ERROR, NOTE = "The wren feed is down.", "Hired a falconer"
RUN_LOG, DRAFT = "Fetched 3 of 9 nests", "Egrets are white."
# What not even a member may see of an ordinary goal, and what else nobody may see of a private one.
REMINDER = "Ring the aviary"
INNER = (QUESTION, OWNERS_LINE, OTHER_LINE, FOCUS, NOTE, RUN_LOG, DRAFT)
OUTER = (NUMBER, "4321.0", OBJECTIVE, ERROR)
# Even a refusal is received, looked up and answered.
BOOKKEEPING = {"incoming", "message", "subscription", "thread", "person", "lastseen", "sqlite_sequence"}
WHOM_TO_ASK = (
    "ask @Ola",
    "ask Ola",
    "ask a workspace admin",
    "ask one of them",
    "ask @Ida",
    "ask Ida",
    "ask @Abe",
    "ask Abe",
    "ask @Ben",
    "is for @Ana",
)


@dataclass
class Try:
    """`proof` is what is shown or stored if it works. `first` brings about the state that it needs."""

    what: object
    proof: str
    first: Callable[[], Awaitable] | None = None


@dataclass
class Outcome:
    reply: str | dict
    rows: list
    surfaces: list
    calls: str

    def shown(self, wanted):
        return "\n".join(each.shown for each in self.surfaces if wanted(each))


class Stage:
    def __init__(self, world, private):
        self.world, self.slack, self.private = world, world.slack, private
        self.wrong = []
        for user in (OLA, IDA, ABE, ASH):
            self.slack.add_user(user, user[1:].title())

    def check(self):
        assert not self.wrong, "\n".join(["", *self.wrong])

    async def goal(self, **settings):
        usual = {"name": NAME, "owner": OLA, "private": self.private, "collaborators": [BEN, ABE, ASH]}
        metrics = {"subscribers": {}, "opens": {"unusual": True}, "shares": {}}
        soul = f"## Objective\n\n{OBJECTIVE}\n\n## Success Criteria\n\nMore readers.\n"
        self.letter = await self.world.goal(SLUG, soul=soul, metrics=metrics, **usual | settings)
        self.id = self.sql("select id from workflow where slug = ?", SLUG)
        return self.letter

    async def neighbour(self):
        other = await self.world.goal("blog", owner=ANA, collaborators=[])
        await other.report(77)
        return other

    async def say(self, text, user=OLA, **how):
        return await self.world.say(text, user=user, **how)

    async def remember(self, line, user=OLA):
        await self.world.click(await self.world.command(f"memory {SLUG}", user=user), "Add a line", user=user)
        assert await self.world.submit({"text": line}, user=user) == {}

    @cached_property
    def _store(self):
        store = sqlite3.connect(self.world.store, isolation_level=None)
        store.execute("pragma synchronous = off")
        return store

    def close(self):
        self._store.close()

    def sql(self, statement, *values):
        """Gives the first value of the first row."""
        rows = self._store.execute(statement, values).fetchall()
        return rows[0][0] if rows else None

    def reminder(self, person=None):
        columns, times = "workflow_id, text, person, set_at, due_at", "'2027-01-04 00:00', '2027-06-01 09:00'"
        self.sql(f"insert into reminder ({columns}) values (?, ?, ?, {times})", self.id, REMINDER, person)
        return self.id_of("reminder", "text", REMINDER)

    def id_of(self, table, column, value):
        return self.sql(f'select max(id) from "{table}" where {column} = ?', value)

    def _saved(self):
        backup = sqlite3.connect(":memory:")
        self._store.backup(backup)
        posted = {channel: dict(messages) for channel, messages in self.slack.posted.items()}
        return backup, posted, {each: each.blocks for each in self._surfaces()}

    def _put_back(self, saved, *, store=True):
        (backup, posted, drawn), slack = saved, self.slack
        with closing(backup):
            if store:
                backup.backup(self._store)
        for screens in (slack.posted, slack.whispered, slack.modals, slack.homes):
            screens.clear()
        slack.posted.update(posted)
        for surface, blocks in drawn.items():
            surface.blocks = blocks

    async def outcome(self, action):
        """All that follows from it, which is then undone."""
        saved, rows = self._saved(), self._rows()
        *_, drawn = saved
        self.slack.calls[:] = self.slack.refused
        self.world.settle = self._follow
        reply = await action
        del self.world.settle
        changed = [(table, self._named(table, row)) for table, row in self._rows() ^ rows]
        surfaces = [copy(each) for each in self._surfaces() if drawn.get(each) != each.blocks]
        ours = [each for each in surfaces if not isinstance(each, Message) or each.user == "UBOT"]
        calls = json.dumps([each.args for each in self.slack.calls], ensure_ascii=False, default=str)
        self._put_back(saved, store=bool(changed or ours))
        return Outcome(reply if isinstance(reply, str | dict) else "", changed, ours, calls)

    async def _follow(self):
        """A tick of every queue costs more than most tries, and is needed only if a message must wait."""
        await self.world._idle()
        if self.sql("select 1 from message where due_at is not null"):
            await World.settle(self.world)

    async def go_through(self, table, tries, act, where=""):
        """`act` takes a person and what to try, and returns once Pulse has done all that follows."""
        for row, cells in table.items():
            saved = self._saved()
            if tries[row].first:
                await tries[row].first()
            # The owner goes away last, so that the others are tried as things usually stand.
            for role, cell in sorted(cells.items(), key=lambda each: each[0] == "stand-in"):
                if role == "stand-in":
                    await self.owner_goes_away()
                outcome = await self.outcome(act(PEOPLE[role], tries[row].what))
                faults = self._faults(role, cell, tries[row].proof, outcome)
                self.wrong += [f"{row} {where}: {role} is “{cell}”, but {fault}" for fault in faults]
            self._put_back(saved)

    async def owner_goes_away(self):
        await self.world.command(f"away 2w <@{IDA}>", user=OLA)

    def _faults(self, role, cell, proof, outcome):
        theirs = str(outcome.reply) + outcome.shown(lambda each: self._reader(each) in (PEOPLE[role], None))
        works = proof in theirs + str(outcome.rows)
        if works != (cell in ("yes", "name")):
            yield "it works" if works else f"it does not work: {theirs!r:.300}"
        if cell == "no" and not any(whom in theirs for whom in WHOM_TO_ASK):
            yield f"they are not told whom to ask: {theirs!r:.300}"
        steers = role in ("owner", "collaborator", "approver", "asker") or (
            role == "stand-in" and not self.private
        )
        if outcome.rows and (cell == "no" or (cell == "-" and not steers)):
            yield f"it changes {sorted({table for table, _ in outcome.rows})}"
        hidden = [] if role == "owner" else self.credentials
        if not steers and (self.private or cell != "yes"):
            hidden += INNER
        if not steers and (self.private or role in ("guest", "outsider")):
            hidden += OUTER if cell == "name" else (*OUTER, NAME)
        # An admin's action on a private goal is told to its people, so only then is Slack sent more.
        seen = theirs if cell in ("yes", "name") else theirs + outcome.calls
        yield from (f"it shows {secret!r}" for secret in hidden if secret in seen)
        public = outcome.shown(lambda each: self._reader(each) is None)
        unfit = [*self.credentials, OWNERS_LINE, NOTE, RUN_LOG, DRAFT, *(*INNER, *OUTER, NAME) * self.private]
        yield from (f"a channel sees {secret!r}" for secret in unfit if secret in public)
        if outcome.shown(lambda each: isinstance(each, Message) and self.slack.channels[each.channel].shared):
            yield "a shared channel gets a post"

    @property
    def credentials(self):
        columns = ("ping_key", "signing_secret")
        return [self.sql(f"select {each} from workflow where id = ?", self.id) for each in columns]

    def _reader(self, surface):
        """None is whoever reads a channel."""
        if isinstance(surface, Message):
            return surface.only_for or self.slack.channels[surface.channel].dm_with
        return surface.user

    def _surfaces(self):
        posted = [each for channel in self.slack.posted.values() for each in channel.values()]
        return [*posted, *self.slack.whispered, *self.slack.views()]

    @cached_property
    def _columns(self):
        tables = self._store.execute("select name from sqlite_master where type = 'table'").fetchall()
        return {
            table: [column[1] for column in self._store.execute(f'pragma table_info("{table}")')]
            for (table,) in tables
            if table not in BOOKKEEPING
        }

    def _named(self, table, row):
        return dict(zip(self._columns[table], row, strict=True))

    def _rows(self):
        return {
            (name, row) for name in self._columns for row in self._store.execute(f'select * from "{name}"')
        }
