"""Fills a store with goals and their history, from a seed."""

import random
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import URL, insert
from sqlmodel import Session

from bot import consequences
from bot.actions import workflow_edits
from bot.actions.refresh import up_to_date, watch_those_due
from bot.lib import clock
from bot.spec import WorkflowSpec
from bot.workflows.queries import look_again, named, spec_of
from storage import queries
from storage.database import Database
from storage.queries import for_each
from storage.tables import (
    Membership,
    Person,
    Reading,
    ReadingState,
    Route,
    Run,
    RunStatus,
    Workflow,
    WorkflowUser,
)
from tests.world import ANA, BEN, SOUL

# The goal that is read and steered, and one for what would spoil it.
MAIN, SPARE = "letter", "spare"
OWN_GOALS = (MAIN, SPARE, "blog", "podcast", "shop")
HOOK_SECRET = "a-secret-for-the-hook"
REPO = "acme/letter"
DAYS = 90
RUNS_KEPT = 5
GOALS_AN_OWNER = 20
TOPICS = (
    "sales",
    "signups",
    "backlog",
    "tickets",
    "reviews",
    "installs",
    "leads",
    "orders",
    "visits",
    "trials",
)
PLACES = ("north", "south", "east", "west", "mobile", "web", "partner", "retail")
GOALS_A_COMMIT = 200
Row = dict[str, Any]
_ADD_READINGS, _ADD_RUNS = insert(Reading), insert(Run)


@dataclass(frozen=True)
class Size:
    name: str
    goals: int
    # Every other goal has one a day.
    main_readings: int

    @property
    def owners(self) -> list[str]:
        return [f"UOWNER{number}" for number in range(self.goals // GOALS_AN_OWNER)]


SMALL, LARGE = Size("small", 5, DAYS), Size("large", 10_000, 100_000)


def fill(folder: Path, size: Size, seed: int, url: URL | None = None) -> None:
    """The crowd, and all history, is written straight into the tables. Pulse's own code then judges it."""
    noise = random.Random(seed)
    (folder / ".pulse").mkdir(parents=True)
    with closing(Database(url or folder / ".pulse/pulse.db", consequences.follow)) as database:
        with database.transaction() as tx:
            for owner in (ANA, BEN, *size.owners):
                known: Row = {
                    "membership": Membership.MEMBER,
                    "looked_up_at": clock.now(),
                    "told_at": clock.now(),
                }
                tx.add(Person(id=owner, name=owner.title(), **known))
        goals = map(WorkflowSpec.model_validate, _goals(size, noise))
        while specs := list(islice(goals, GOALS_A_COMMIT)):
            with database.transaction() as tx:
                made = [
                    workflow_edits.create(tx, each, SOUL, None) if each.owner == ANA else _add(tx, each)
                    for each in specs
                ]
                for workflow in made:
                    _add_history(tx, workflow, size.main_readings if workflow.slug == MAIN else DAYS, noise)
                watch_those_due(tx, [each.id for each in made])
                for workflow in made:
                    up_to_date(tx, workflow)
        with database.transaction() as tx:
            named(tx, MAIN).folder = str(folder)


def _goals(size: Size, noise: random.Random) -> Iterator[Row]:
    # It is about noon there, so no daily check and no midnight falls into the run.
    zone = f"Etc/GMT{clock.now().hour - 12:+}"
    target = {"target": 7_500, "by": str(clock.today(zone) + timedelta(days=DAYS))}
    for slug in OWN_GOALS:
        ours = {"slug": slug, "owner": ANA, "collaborators": [BEN], "timezone": zone}
        yield (
            ours
            | {"metrics": {"subscribers": target, "opens": {"unusual": True}}}
            | (_plan() if slug == MAIN else {})
        )
    owners = size.owners
    for number in range(size.goals - len(OWN_GOALS)):
        topic, place = noise.choice(TOPICS), noise.choice(PLACES)
        shape = noise.choice(
            [target, {}, {"kind": "rate"}, {"kind": "count", "target": 200_000, "per": "month"}]
        )
        nightly = {
            "cron": f"{noise.randrange(60)} {noise.randrange(6)} * * *",
            "route": "main",
            "external": True,
        }
        yield {
            "slug": f"{place}-{topic}-{number}",
            "owner": owners[number % len(owners)],
            "timezone": zone,
            "private": noise.random() < 0.1,
            "metrics": {topic: shape},
            "schedules": [nightly] if number % 3 == 0 else [],
        }


def _plan() -> Row:
    steps = {"quick": ["true"], "slow": ["sleep", "60"]}
    return {
        "steps": {name: {"command": command, "effect": "run"} for name, command in steps.items()},
        "github": {"repo": REPO, "workflows": {"build.yml": "build"}, "hook_secret": "${HOOK_SECRET}"},
    }


def _add(tx: Session, spec: WorkflowSpec) -> Workflow:
    times: Row = dict.fromkeys(("created_at", "goal_set_at", "told_at"), clock.now())
    workflow = Workflow(
        slug=spec.slug, soul=SOUL, ping_key=str(uuid.uuid4()), **times, **workflow_edits.columns_for(tx, spec)
    )
    workflow.daily_due_at = clock.next_daily(spec.check_at, workflow.timezone, None)
    tx.add(WorkflowUser(workflow_id=queries.insert(tx, workflow).id, user_id=spec.owner))
    return workflow


def _add_history(tx: Session, workflow: Workflow, readings: int, noise: random.Random) -> None:
    newest = clock.now() - 2 * clock.HOUR
    for_each(
        tx, _ADD_READINGS, list(_readings(workflow, spec_of(workflow).primary or "", readings, newest, noise))
    )
    runs = [
        {"workflow_id": workflow.id, "key": f"run-{ago}", "route": "main", "status": RunStatus.SUCCEEDED}
        | {"started_at": newest - ago * clock.DAY - clock.MINUTE, "ended_at": newest - ago * clock.DAY}
        for ago in range(RUNS_KEPT)
    ]
    for_each(tx, _ADD_RUNS, runs)
    tx.add(Route(workflow_id=workflow.id, name="main", heard_at=newest))
    workflow.created_at = workflow.goal_set_at = newest - timedelta(days=DAYS)
    look_again(tx, workflow)


def _readings(
    workflow: Workflow, metric: str, many: int, newest: datetime, noise: random.Random
) -> Iterator[Row]:
    value, pace = noise.uniform(5_000, 6_000), noise.uniform(-2, 12)
    for ago in reversed(range(many)):
        days = DAYS / many
        value += pace * days + noise.gauss(0, 5 * days**0.5)
        at = newest - timedelta(days=ago * days)
        when = {"at": at, "day": clock.day_of(at, workflow.timezone), "whole_day": False, "received_at": at}
        what = {"metric": metric, "value": round(value, 1), "state": ReadingState.COUNTED}
        yield {"workflow_id": workflow.id} | what | when
