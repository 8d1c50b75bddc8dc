"""A target is met or missed on its date, whatever the number does afterwards."""

import pytest

from tests.facts import Mentions
from tests.goals.kit import measured


@pytest.mark.parametrize(
    ("on_the_date", "later", "status", "verdict"),
    [(6590, 6610, "off_track", "missed"), (6605, 6595, "at_risk", "met"), (6605, 6620, "on_track", "met")],
)
async def test_the_status_and_the_results_agree(world, on_the_date, later, status, verdict):
    goal = await measured(world, [6520, 6540, 6560, 6580], target=6600, by="2027-01-05")
    for value in (on_the_date, later):
        await world.wait(days=1)
        await goal.report(value)

    assert (await goal.status())["status"] == status
    assert (await world.command("status substack")).shown == Mentions(
        f"{later:,}", f"was {verdict}, at {on_the_date:,}"
    )
    assert f"{verdict}. {on_the_date:,}" in (await world.command("results substack")).shown
