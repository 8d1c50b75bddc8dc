"""Has the agent take two real turns, on a made-up goal in a throwaway store. No goal of yours is sent."""

import json
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from sqlmodel import Session, col, select

from bot import consequences
from bot.actions import workflow_edits
from bot.agent.loop import Agent, Answers
from bot.agent.transcript import READ_BEFORE
from bot.config.settings import Settings
from bot.lib import phrases
from bot.messages.outbox import Address
from bot.messages.people import person
from bot.spec import WorkflowSpec
from bot.spec.soul import write_soul
from bot.wakeups import agent_queue, model_availability
from bot.wakeups.model_calls import Down, Refused, Reply, Request
from bot.workflows.queries import named
from handlers.doctor.findings import Finding, Health
from handlers.doctor.live.visit import REPORT_IT, Visit
from pulse.errors import Refusal
from storage.database import Database
from storage.tables import Membership, Turn, Via

ABOUT = "Agent"
SLUG, OWNER = "doctor", "UDOCTOR"
# The first turn's read is cut out when it ends, so the second sends a rewritten tail.
MESSAGES = (
    "This is a test of your connection. Read the soul with your tool, and give its objective in one line.",
    "Thank you. Reply with one word, and call no tool.",
)
CAPS = {"pulse_goal_daily_usd": 0.5, "pulse_monthly_usd": 0.5}


class _Witness:
    """Passes the agent's requests on to the model. The agent would wait out, or mend, what this notes."""

    def __init__(self, model: Answers) -> None:
        self._model = model
        self.answered: list[tuple[Request, Reply]] = []
        self.failures: list[Down | Refused] = []

    async def ask(self, request: Request) -> Reply:
        try:
            reply = await self._model.ask(request)
        except (Down, Refused) as failure:
            self.failures.append(failure)
            raise
        self.answered.append((request, reply))
        return reply


class _Nowhere:
    """The made-up goal has no files, thread or commands, and must reach none of a real goal's."""

    async def _refuse(self, *_: object, **__: object) -> NoReturn:
        self.command()

    def command(self, *_: object, **__: object) -> NoReturn:
        raise Refusal("That is not available in this test.")

    enclosure = files = file = query = try_source = _refuse


async def probe(visit: Visit) -> list[Finding]:
    if (model := visit.services.model) is None:
        return []
    settings, witness = visit.services.settings, _Witness(model)
    visit.prompt(f"The agent is taking two turns with {settings.pulse_model}.")
    with (
        TemporaryDirectory() as folder,
        closing(Database(Path(folder, "doctor.db"), consequences.follow)) as database,
    ):
        await database.write(_make_a_goal, settings)
        for text in MESSAGES:
            await Agent(database, witness, _Nowhere()).take_turn(await database.write(_say, text))
            if witness.failures:
                return [_failed(visit, witness.failures[0])]
            if failure := await database.read(_why_it_failed):
                return [Finding(ABOUT, Health.BROKEN, f"A turn failed, since {failure}. {REPORT_IT}.")]
    return [_judged(witness, settings)]


def _make_a_goal(tx: Session, settings: Settings) -> None:
    model_availability.arrive(tx, settings.model_copy(update=CAPS))
    person(tx, OWNER).sqlmodel_update({"name": "The operator", "membership": Membership.MEMBER})
    spec = WorkflowSpec.model_validate({"slug": SLUG, "owner": OWNER, "metrics": {"checks": {}}})
    workflow_edits.create(tx, spec, write_soul("Show that Pulse and its model work together.", ""), OWNER)


def _say(tx: Session, text: str) -> int:
    """Gives the conversation that it wakes."""
    goal = named(tx, SLUG)
    agent_queue.person_wrote(tx, goal, person(tx, OWNER), text, Address(Via.DM, OWNER), None)
    return agent_queue.goal_conversation(tx, goal).id


def _why_it_failed(tx: Session) -> str | None:
    return tx.exec(select(Turn.failure).order_by(col(Turn.id).desc())).first()


def _failed(visit: Visit, failure: Down | Refused) -> Finding:
    """The model's errors carry the service's own words as a note."""
    words = "".join(f" It said {visit.quoted(each)}." for each in getattr(failure, "__notes__", ()))
    if isinstance(failure, Refused):
        mend = "Check PULSE_MODEL; if that is right, paste this output into a bug report."
        return Finding(ABOUT, Health.BROKEN, f"Anthropic refused a request.{words} {mend}")
    if failure.needs_an_admin:
        return Finding(ABOUT, Health.BROKEN, f"{failure}{words}")
    mend = "Check the network and ANTHROPIC_BASE_URL, and try again."
    return Finding(ABOUT, Health.UNKNOWN, f"{failure}{words} {mend}")


def _judged(witness: _Witness, settings: Settings) -> Finding:
    if not any(READ_BEFORE in json.dumps(request.messages) for request, _ in witness.answered):
        says = "The model answered without its read tool, so a rewritten tail was not tried; run this again."
        return Finding(ABOUT, Health.UNKNOWN, says)
    used = [reply.tokens for _, reply in witness.answered]
    cost = sum(each.cost(settings.pulse_model, settings.pulse_model_price) for each in used)
    cached = f"{sum(each.cache_read for each in used):,} of {sum(each.total for each in used):,} tokens"
    took = f"{phrases.counted(len(used), 'request')}, {cached} from the cache, ${cost:.3f}"
    return Finding(ABOUT, Health.GOOD, f"It took two turns, with a tool call and a rewritten tail: {took}.")
