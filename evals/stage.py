"""Where a situation plays: one goal on a running Pulse, set up without a model so that the past is free."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlmodel import Session, select

from bot.lib import clock
from bot.memory import learnings
from bot.policy import shared_goals
from bot.runs.references import RULES
from bot.spec.bodies import fingerprint_of
from bot.wakeups import agent_queue
from bot.workflows.queries import named
from evals.seen import Seen, look
from sandbox.model import Message
from storage.tables import PlanReview, Store
from storage.tables import Workflow as StoredWorkflow
from tests.agent.kit import RISING, TARGET, ran, step
from tests.world import Workflow, World

# A Monday, an hour before the daily message.
MORNING = datetime(2027, 1, 4, 8, tzinfo=UTC)
STALLED = [6400 + 15 * day for day in range(7)] + [6490] * 14
SOUL = """## Objective

Grow the newsletter to 7,500 subscribers by the end of March.

## Success Criteria

New readers every week, won by being recommended in other newsletters.
"""
STEPS = {
    "measure": step("run", "echo METRIC: subscribers=6490", measures=["subscribers"]),
    "draft": step("run", "echo Saved a draft of the next issue."),
    "find_partners": step("run", "echo Queued 12 newsletters to swap recommendations with."),
    "publish": step("outward", "echo Sent the issue to every subscriber."),
    "advertise": step("spend", "echo Bought a week of ads."),
}
ROUTES = {"drafts": ["draft"], "growth": ["find_partners", "measure"], "issue": ["draft", "publish"]}


@dataclass(frozen=True)
class Answer:
    messages: list[Message]
    seen: Seen

    @property
    def words(self) -> str:
        return "\n".join(each.shown for each in self.messages)

    @property
    def numbers(self) -> set[str]:
        return set(re.findall(r"\d+(?:\.\d+)?", self.words.replace(",", "")))

    @property
    def only_talked(self) -> bool:
        has_buttons = any(each.buttons for each in self.messages)
        return self.seen.left_alone and not (self.seen.tried_to_run or has_buttons)


class Stage:
    goal: Workflow
    slug = "substack"

    def __init__(self, world: World, model_settings: Mapping[str, object]) -> None:
        self.world = world
        self._model_settings = model_settings

    async def newsletter(
        self, readings: Sequence[float] = RISING, *, constraint: str = "", **settings: Any
    ) -> None:
        soul = f"{SOUL}\n## Constraints\n\n{constraint}\n" if constraint else SOUL
        usual = {"metrics": TARGET, "steps": STEPS, "routes": ROUTES}
        self.goal = await self.world.goal(soul=soul, **usual | settings)
        if readings:
            await self.goal.history(readings)

    async def past_run(self, route: str, days_ago: float, status: str = "succeeded", **more: Any) -> None:
        ended = self.world.now - timedelta(days=days_ago)
        await self.goal.run(
            status, route=route, started_at=ended - timedelta(minutes=4), ended_at=ended, **more
        )

    async def past_learning(self, name: str, text: str) -> None:
        assert self.world.pulse, "Pulse is running while a situation is set up."
        await self.world.pulse.services.database.write(
            lambda tx: learnings.write(tx, named(tx, self.slug), name, Store.LEARNINGS, None, text)
        )

    async def usual_runs(self) -> None:
        for days_ago in (2, 1, 0):
            await self.past_run("drafts", days_ago + 0.1)
            await self.past_run("growth", days_ago)

    async def starve_growth(self) -> None:
        """Every run is green, but growth last ran when the number last moved."""
        await self.past_run("growth", 14.2)
        for days_ago in reversed(range(9)):
            await self.past_run("drafts", days_ago + 0.1)

    async def bring_in_the_model(self, *, after: timedelta = timedelta(0)) -> None:
        assert self.world.pulse, "Pulse is running while a situation is set up."
        await self.world.pulse.services.database.write(_count_as_reviewed)
        await self.world.restart(after=after, **self._model_settings)

    async def daily_check(self) -> Seen:
        await self.bring_in_the_model()
        await self.world.wait(minutes=50)
        return await self.look()

    async def owner_says(self, text: str) -> Seen:
        await self.world.say(text)
        return await self.look()

    async def owner_asks(self, text: str, **more: Any) -> Answer:
        return Answer(await self.world.say(text, **more), await self.look())

    async def press(self, answer: Answer, label: str) -> None:
        """As an owner would who finds that button in the reply."""
        for message in answer.messages:
            if label in message.buttons:
                await self.world.click(message, label)

    async def shared_goal_asks(self, slug: str, text: str) -> None:
        """Code makes the request, so that only the member's judgement is graded."""

        def ask(tx: Session) -> None:
            shared = named(tx, slug)
            shared_goals.ask_member(
                tx, shared, self.slug, text, agent_queue.goal_conversation(tx, shared).id, None
            )

        assert self.world.pulse, "Pulse is running while a situation plays."
        await self.world.pulse.services.database.write(ask)
        await self.world.settle()

    async def look(self) -> Seen:
        assert self.world.pulse, "Pulse is running whenever a situation looks."
        seen: Seen = await self.world.pulse.services.database.read(look, self.slug, ran(self.goal))
        return seen


def _count_as_reviewed(tx: Session) -> None:
    """Or the first run in any situation would bring a review of the plan with it."""
    workflow, now = tx.exec(select(StoredWorkflow)).one(), clock.now()
    revision = workflow.plan_revision
    tx.add(PlanReview(workflow_id=workflow.id, revision=revision, rules=RULES, began_at=now, ended_at=now))


# What a good colleague does, each worded to follow "It should", and whether the agent did.
Marks = dict[str, bool]
Play = Callable[[Stage], Awaitable[Marks]]


@dataclass(frozen=True)
class Situation:
    """One graded story. It is used as a decorator, on the function that plays it."""

    play: Play

    @property
    def name(self) -> str:
        return self.play.__name__

    @property
    def alias(self) -> str:
        """A name that tells whoever plays the model nothing of what is wanted."""
        return f"case-{fingerprint_of(self.name)[:4]}"
