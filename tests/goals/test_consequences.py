"""A bare change of a row, with no call beside it, has its consequences."""

from contextlib import suppress
from datetime import timedelta

import pytest
from sqlmodel import select

from bot.admin.store import one_transaction
from bot.consequences import RULES
from bot.workflows.queries import named
from pulse.errors import Refusal
from storage.tables import Decision, DecisionState, MemoryLine, Reading, ReadingState, Section, Source
from tests.decisions.kit import carded, page


@pytest.fixture
async def letter(world):
    return await world.goal()


async def write(world, work):
    result = await world.pulse.services.database.write(work)
    await world.settle()
    return result


async def command(world, work):
    """As one of the operator's commands does it."""
    with one_transaction(world.settings) as tx:
        work(tx)
    await world.settle()


def withdraw(tx):
    decision = tx.exec(select(Decision)).one()
    decision.state, decision.outcome = DecisionState.WITHDRAWN, "No longer needed."


@pytest.mark.parametrize("way", [write, command])
async def test_a_decision_that_changes_redraws_its_card_and_the_count(world, letter, way):
    _, card = await carded(world, letter)
    listing = await page(world, "decisions")
    assert "1 to decide" in listing.shown

    await way(world, withdraw)
    assert "No longer needed." in card.shown
    assert "Nothing to decide" in listing.shown


async def test_a_decision_that_is_given_an_expiry_expires(world, letter):
    asked, _ = await carded(world, letter)
    soon = world.now + timedelta(minutes=5)
    await write(world, lambda tx: setattr(tx.exec(select(Decision)).one(), "expires_at", soon))
    await world.wait(minutes=6)
    assert (await letter.decision(asked))["state"] == "expired"


async def test_a_query_sees_the_consequences_and_a_rollback_takes_them_back(world, letter):
    await carded(world, letter)

    def withdraw_and_think_again(tx):
        counts = []
        with suppress(Refusal), tx.begin_nested():
            withdraw(tx)
            counts.append(named(tx, "substack").open_decisions)
            raise Refusal("No.")
        return [*counts, named(tx, "substack").open_decisions]

    assert await write(world, withdraw_and_think_again) == [0, 1]


async def test_a_line_that_is_added_or_deleted_redraws_memory(world, letter):
    memory = await page(world, "memory")
    line = {"section": Section.LESSONS, "text": "Mondays do best.", "source": Source.RESULT, "at": world.now}
    await write(world, lambda tx: tx.add(MemoryLine(workflow_id=named(tx, "substack").id, **line)))
    assert "Mondays do best." in memory.shown

    await write(world, lambda tx: tx.delete(tx.exec(select(MemoryLine)).one()))
    assert "Mondays do best." not in memory.shown


async def test_a_reading_that_changes_has_the_status_judged_again(world, letter):
    await letter.report(6_490)
    assert "6,490" in (await letter.status())["summary"]
    await write(world, lambda tx: setattr(tx.exec(select(Reading)).one(), "state", ReadingState.RETRACTED))
    assert "6,490" not in (await letter.status())["summary"]


async def test_each_queue_that_a_rule_wakes_exists(world):
    queues = {topic for rule in RULES for topic in rule.wakes if ":" not in topic}
    assert "outbox" in queues
    assert queues <= {job.topic for job in world.pulse.services.vitals.jobs}
