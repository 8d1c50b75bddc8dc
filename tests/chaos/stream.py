"""A goal's workflow and its people, who keep Pulse busy and write down what it acknowledged."""

import asyncio
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.chaos.stand_ins import ONE_TRY, PAUSE
from tests.world import BEN, PULSE, SOUL

STEP = 'echo "start $PULSE_STEP" >> steps; sleep 0.6; echo "end $PULSE_STEP" >> steps'
ENDINGS = ("Applied", "Failed", "Outcome unknown")
APOLOGY = "just now"
OPTIONS = ["Publish", "Hold"]


@dataclass
class Asked:
    """What only its cards say, and what became of it."""

    words: str
    clicked: bool = False
    retries: int = 0
    # For a workflow's question: its answer as first read, and the state that the workflow reported.
    answer: str | None = None
    reported: str | None = None


@dataclass
class Ledger:
    # By value: whether it was acknowledged.
    readings: dict = field(default_factory=dict)
    # By id: the last status that was acknowledged.
    runs: dict = field(default_factory=dict)
    questions: dict = field(default_factory=dict)
    approvals: dict = field(default_factory=dict)
    notes: list = field(default_factory=list)
    # The routes that failed, each once, and were then mended.
    incidents: list = field(default_factory=list)


class Goal:
    def __init__(self, run, slug, owner, steps):
        self._run, self._slack, self.slug, self.owner = run, run.slack, slug, owner
        self._steps = [f"{slug}-{number}" for number in range(steps)]
        self.folder = run.machine.folder / slug
        self.channel = self._slack.add_channel(f"C{slug.upper()}", slug).id
        self.alarm_channel = self._slack.add_channel(f"CALARMS{slug.upper()}", f"{slug}-alarms").id
        self.ledger = Ledger()

    def settings(self):
        return {
            "slug": self.slug,
            "owner": self.owner,
            "collaborators": [BEN],
            # A daily message would show the open cards again.
            "check_at": f"{datetime.now(UTC) + timedelta(hours=12):%H:%M}",
            "metrics": {"subscribers": {}},
            "alerts": {"channel": self.alarm_channel},
            "steps": {name: {"command": ["sh", "-c", STEP], "effect": "outward"} for name in self._steps},
        }

    async def apply(self):
        self.folder.mkdir()
        (self.folder / "soul.md").write_text(SOUL)
        (self.folder / "steps").touch()
        (self.folder / "workflow.yml").write_text(json.dumps(self.settings()))
        await self._run.parent.pulse("apply", self.slug)
        self.token = json.loads(await self._run.parent.pulse("token", self.slug, "--json"))["token"]

    def activities(self):
        """Each ends, once the run is winding down, with the thing that it has begun."""
        for activity, seconds_between, names in (
            (self._report_reading, 0.4, count(6_000)),
            (self._report_run, 1.5, count()),
            (self._ask, 1, count()),
            (self._have_step_approved, 1, self._steps),
            (self._talk, 4, count()),
            (self._have_incident, 3, count()),
        ):
            yield self._repeat(activity, seconds_between, names)

    async def _repeat(self, activity, seconds_between, names):
        dice = self._run.dice(self.slug, activity.__name__)
        for name in names:
            await asyncio.sleep(dice.uniform(0, 2 * seconds_between))
            if self._run.winding_down:
                return
            await activity(name, dice)

    async def call(self, path, body=None):
        """Tries again until Pulse answers, and never after that, which would hide a loss."""
        while (answer := await self._run.request(self.token, path, body)) is None:
            await asyncio.sleep(PAUSE)
        return answer

    async def listed(self, what):
        rows, path = [], f"/v1/{what}?limit=1000"
        while path:
            page = await self.call(path)
            rows, path = rows + page[what], page["next"]
        return rows

    def messages(self, channel=None):
        """By default, in the owner's DM."""
        return list(self._slack.posted[channel or self._slack.dm(self.owner)].values())

    def cards(self, asked, channel=None):
        return [each for each in self.messages(channel) if asked.words in self._run.shown(each)]

    def steps_seen(self):
        return [tuple(line.split()) for line in (self.folder / "steps").read_text().splitlines()]

    async def _report_reading(self, value, dice):
        reading = {"metric": "subscribers", "value": value}
        if dice.random() < 0.7:
            await self.call("/v1/readings", reading | {"id": f"reading-{value}"})
            self.ledger.readings[value] = True
        else:
            # With no id, a second try would be a second reading.
            self.ledger.readings[value] = bool(await self._run.request(self.token, "/v1/readings", reading))

    async def _report_run(self, number, dice):
        for status in ("started", "failed" if dice.random() < 0.1 else "succeeded"):
            await self.call("/v1/runs", {"id": f"run-{number}", "status": status})
            self.ledger.runs[f"run-{number}"] = status

    async def _have_incident(self, number, dice):
        route = f"job-{number}"
        for status in ("failed", "succeeded"):
            await self.call("/v1/runs", {"id": f"{route}-{status}", "route": route, "status": status})
            await asyncio.sleep(dice.uniform(0, 2))
        self.ledger.incidents.append(route)

    async def _ask(self, number, dice):
        id, asked = f"question-{number}", Asked(f"Send issue {number} of {self.slug}?")
        body = {"id": id, "question": asked.words, "options": OPTIONS, "blocks": "the issue"}
        await self.call("/v1/decisions", body)
        self.ledger.questions[id] = asked
        await self._answer(asked, dice.sample(OPTIONS, dice.randint(1, 2)))
        while not (answer := (await self.call(f"/v1/decisions/{id}?wait=5&collector=mailer"))["answer"]):
            await asyncio.sleep(PAUSE)
        asked.answer, ok = answer["option"], dice.random() < 0.8
        await self.call(f"/v1/decisions/{id}/applied", {"ok": ok, "result": "The mailer has spoken."})
        asked.reported = "applied" if ok else "failed"

    async def _have_step_approved(self, step, dice):
        await self._slack.say(BEN, self.channel, f"{PULSE} run {self.slug} {step}")
        asked = self.ledger.approvals[step] = Asked(f"Run the step {step} ")
        card = await self._answer(asked, ["Accept"] * dice.randint(1, 2))
        await self._run.until(lambda: any(ending in self._run.shown(card) for ending in ENDINGS))
        if "Retry" in card.buttons and dice.random() < 0.4:
            asked.retries += 1
            await self._slack.click(self.owner, card, "Retry")

    async def _answer(self, asked, buttons):
        """The owner may press twice before the card changes. After an apology they press again."""
        await self._run.until(lambda: self.cards(asked))
        card = self.cards(asked)[0]
        while buttons[0] in card.buttons:
            before = self._apologies()
            await asyncio.gather(*(self._press(card, button) for button in buttons))
            asked.clicked = True
            await self._run.until(
                lambda before=before: buttons[0] not in card.buttons or self._apologies() > before
            )
        return card

    async def _press(self, card, button):
        if button in card.buttons:
            await self._slack.click(self.owner, card, button)
            self._run.tally["clicks"] += 1

    def _apologies(self):
        return sum(APOLOGY in self._run.shown(each) for each in self._slack.ephemerals(self.owner))

    async def _talk(self, _, dice):
        await self.write_note(dice.choice([ONE_TRY, "with care"]))
        # On a slow machine, notes written regardless would crowd everything else out of the owner's DM.
        await self._run.until(lambda: list(self.answers_to_notes().values()).count(0) < 2)

    def answers_to_notes(self):
        said = Counter(
            re.findall(r"I have read (note \d+)", "\n".join(map(self._run.shown, self.messages())))
        )
        return {note: said[note] for note in self.ledger.notes}

    async def write_note(self, manner):
        """As a question, since other words typed after a card get its buttons again."""
        self.ledger.notes.append(note := f"note {len(self.ledger.notes)}")
        await self._slack.say(self.owner, self._slack.dm(self.owner), f"Did you read {note} {manner}?")
