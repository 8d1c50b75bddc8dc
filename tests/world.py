"""A running Pulse with a Slack around it, as tests meet it: from the outside, on a clock that they move."""

import json
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import aiohttp
from sqlmodel import func, select

from app import running
from bot.actions.folder_sync import apply
from bot.config.settings import Settings
from bot.spec.folder import read_folder
from bot.workflows import tokens
from bot.workflows.queries import named
from storage.tables import Message
from tests.storage.kit import contents, place_of

# Owner and admin, collaborator, member, admin who steers nothing, guest, and someone of another organisation.
ANA, BEN, CLEO, DEV, GUEST, OUTSIDER = "UANA", "UBEN", "UCLEO", "UDEV", "UGUEST", "UOUT"
CHANNEL, SHARED = "CGOALS", "CSHARED"
PULSE = "<@UBOT>"
# A Monday. Everyone lives in UTC unless a test moves them, and the daily check is at 09:00.
START = datetime(2027, 1, 4, 10, tzinfo=UTC)
SOUL = "## Objective\n\nGrow the newsletter.\n\n## Success Criteria\n\nMore readers.\n"
WELCOMES = ("I now hold the goal", "I now watch the jobs")


def furnish(slack):
    # A busy test machine is not Pulse being slow. The tests of these limits set their own.
    slack.delivery.ack_seconds = slack.grants.trigger_seconds = 30
    slack.add_user(ANA, "Ana", admin=True)
    slack.add_user(BEN, "Ben")
    slack.add_user(CLEO, "Cleo")
    slack.add_user(DEV, "Dev", admin=True)
    slack.add_user(GUEST, "Gil", guest=True)
    slack.add_user(OUTSIDER, "Oz", outsider=True)
    slack.add_channel(CHANNEL, "goals")
    slack.add_channel(SHARED, "partners", shared=True)


class World:
    """Each action returns once Pulse has done all that follows from it."""

    def __init__(self, slack, home, frozen, database_url=None):
        self.slack, self.home, self._frozen = slack, home, frozen
        self.database_url = database_url
        self.pulse = self.http = None
        self._running = AsyncExitStack()
        self._port = 0
        self._seen = set()
        # Whether an action also waits for the turns and the runs that it starts.
        self.patient = True
        self.usual_settings = {}

    async def start(self, *, socket=False, **more):
        slack = self.slack
        way_in = (
            {"slack_app_token": slack.app_token} if socket else {"slack_signing_secret": slack.signing_secret}
        )
        given = {"slack_bot_token": slack.bot_token, "slack_api_url": slack.api_url, "pulse_admins": [DEV]}
        given |= (
            {"pulse_home": self.home / "store", "pulse_port": self._port}
            | {"pulse_database_url": self.database_url}
            | way_in
            | self.usual_settings
            | more
        )
        self.settings = Settings(_env_file=None, **given)
        self.pulse = await self._running.enter_async_context(running(self.settings))
        self._port, self.url = self.settings.pulse_port, self.settings.local_url
        self.http = await self._running.enter_async_context(aiohttp.ClientSession(self.url))
        slack.events_url = None if socket else f"{self.url}/slack/events"
        if socket:
            await slack.connected()
        await self.settle()

    async def stop(self):
        await self._running.aclose()
        self.pulse = None

    async def restart(self, *, after=timedelta(0), **settings):
        await self.stop()
        self._frozen.tick(after)
        await self.start(**settings)

    @property
    def now(self):
        return datetime.now(UTC)

    @property
    def store(self):
        return place_of(self.database_url, self.home / "store")

    def stored(self):
        """Every row of every table, as text."""
        return str(contents(self.store))

    async def settle(self):
        """Lets the clock run for the seconds that pacing makes a healthy outbox wait."""
        while self.pulse:
            await self.pulse.schedule.tick()
            await self._idle()
            holding = select(Message.lane).where(
                Message.attempts > 0, Message.due_at.is_not(None), Message.ts.is_(None), ~Message.stuck
            )
            waiting = select(func.min(Message.due_at)).where(
                Message.attempts == 0, Message.lane.not_in(holding)
            )
            due = await self.pulse.services.database.read(lambda tx, query=waiting: tx.exec(query).one())
            if due is None:
                return
            self._frozen.move_to(max(due, self.now))

    async def _idle(self):
        quick, slow = self.pulse.services.background, self.pulse.services.slow_work
        while quick.busy or (slow.busy and self.patient):
            await quick.idle()
            if self.patient:
                await slow.idle()

    async def wait(self, *, step=timedelta(hours=3), **length):
        """Time passes, and Pulse looks at least every `step`."""
        end = self.now + timedelta(**length)
        while self.now < end:
            self._frozen.move_to(min(end, self.now + step))
            await self.pulse.schedule.sign()
            await self.settle()

    async def wait_until(self, moment, **pace):
        await self.wait(seconds=(moment - self.now).total_seconds(), **pace)

    async def goal(self, slug="substack", *, soul=SOUL, **settings):
        """As the operator makes one: a folder, applied, and a token. Its welcome message counts as read."""
        folder = self.home / slug
        folder.mkdir(exist_ok=True)
        usual = {"slug": slug, "owner": ANA, "collaborators": [BEN], "metrics": {"subscribers": {}}}
        (folder / "workflow.yml").write_text(json.dumps(usual | settings, default=str, ensure_ascii=False))
        (folder / "soul.md").write_text(soul)

        def make(tx):
            apply(tx, read_folder(folder))
            workflow = named(tx, slug)
            return tokens.issue(tx, workflow), workflow.ping_key, workflow.owner

        token, ping_key, owner = await self.pulse.services.database.write(make)
        await self.settle()
        self._seen |= {each for each in self.dms(owner) if each.text.startswith(WELCOMES)}
        return Workflow(self, folder, token, f"{self.url}/ping/{ping_key}")

    def dms(self, user=ANA):
        return self.slack.messages(self.slack.dm(user))

    def news(self, user=ANA):
        """The person's DMs from Pulse since this was last asked."""
        fresh = [
            each for each in self.dms(user) if each not in self._seen and each.user == self.slack.bot_user_id
        ]
        self._seen.update(fresh)
        return fresh

    async def say(self, text, *, user=ANA, channel=None, thread=None, **event):
        """In the person's DM, or in a channel, or under a message. Gives Pulse's replies."""
        where = thread.channel if thread else channel or self.slack.dm(user)
        self.said = None

        async def send():
            self.said = await self.slack.say(user, where, text, thread_ts=thread and thread.ts, **event)

        return await self._replies_to(send())

    async def command(self, text, *, user=ANA, channel=CHANNEL):
        """Gives the private answer to `/pulse text`, or None where it opens a form."""
        before = self.slack.ephemerals(user)
        reply = await self.slack.command(user, channel, text)
        await self.settle()
        return reply or next((each for each in self.slack.ephemerals(user) if each not in before), None)

    async def click(self, surface, label, *, user=ANA, nth=0):
        """Gives the messages that it causes."""
        return await self._replies_to(self.slack.click(user, surface, label, nth=nth))

    async def choose(self, surface, label, *, user=ANA, nth=0):
        return await self._replies_to(self.slack.choose(user, surface, label, nth=nth))

    async def submit(self, values=None, *, user=ANA):
        """Gives the form's errors."""
        errors = await self.slack.submit(user, values)
        await self.settle()
        return errors

    async def open_home(self, user=ANA):
        await self.slack.open_home(user)
        await self.settle()
        return self.slack.home(user)

    async def _replies_to(self, action):
        before = set(self._from_pulse())
        await action
        await self.settle()
        replies = sorted(set(self._from_pulse()) - before, key=lambda each: each.ts)
        self._seen.update(replies)
        return replies

    def _from_pulse(self):
        posted = [each for channel in self.slack.posted.values() for each in channel.values()]
        return [each for each in (*posted, *self.slack.whispered) if each.user == self.slack.bot_user_id]


class Workflow:
    """The workflow's side of the API."""

    def __init__(self, world, folder, token, ping_url):
        self.world, self.folder, self.token, self.ping_url = world, folder, token, ping_url
        self._runs = 0

    async def call(self, method, path, body=None, *, expect=200):
        headers = {"Authorization": f"Bearer {self.token}"}
        data = None if body is None else json.dumps(body, default=lambda when: when.isoformat())
        async with self.world.http.request(method, path, data=data, headers=headers) as reply:
            answer = await reply.json()
        assert reply.status == expect, answer
        await self.world.settle()
        return answer

    async def get(self, path, **how):
        return await self.call("GET", path, **how)

    async def post(self, path, body=None, **how):
        return await self.call("POST", path, body, **how)

    async def report(self, value=None, metric="subscribers", *, expect=200, **more):
        measured = {} if value is None else {"value": value}
        return await self.post("/v1/readings", {"metric": metric} | measured | more, expect=expect)

    async def history(self, values, metric="subscribers"):
        """One reading a day, the last of them now."""
        days = enumerate(reversed(values))
        readings = [
            {"metric": metric, "value": value, "at": self.world.now - timedelta(days=ago)}
            for ago, value in days
        ]
        return await self.post("/v1/readings", readings)

    async def run(self, status="succeeded", **more):
        self._runs += 1
        return await self.post("/v1/runs", {"id": f"run-{self._runs}", "status": status} | more)

    async def ask(self, question="Publish the draft?", options=("Publish", "Hold"), *, expect=200, **more):
        asked = {"question": question, "options": options} | more
        return await self.post("/v1/decisions?collector=world", asked, expect=expect)

    async def decision(self, asked):
        return await self.get(f"/v1/decisions/{asked['id']}?collector=world")

    async def status(self):
        return await self.get("/v1/goal")

    async def alarms(self):
        return sorted(alarm["kind"] for alarm in (await self.status())["alarms"])
