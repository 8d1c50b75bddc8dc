"""A goal keeps reporting after a transfer, until its new credentials do."""

import pytest

from bot.workflows import tokens
from bot.workflows.queries import named
from tests.world import BEN, DEV, Workflow


@pytest.fixture
async def old(world):
    return await world.goal()


async def ping(world, url):
    async with world.http.get(url, params={"subscribers": 6500}) as reply:
        await world.settle()
        return reply.status


async def new_credentials(world, old):
    def make(tx):
        workflow = named(tx, "substack")
        return tokens.issue(tx, workflow), workflow.ping_key

    token, key = await world.pulse.services.database.write(make)
    return Workflow(world, old.folder, token, f"{world.url}/ping/{key}")


async def test_a_transfer_ends_the_credentials_and_offers_to_keep_them_reporting(world, old):
    await world.command(f"transfer substack <@{BEN}>", user=DEV)
    await old.report(6490, expect=401)
    assert await ping(world, old.ping_url) == 404

    [told] = [each for each in world.news(BEN) if "You now own" in each.text]
    await world.click(told, "Keep it reporting", user=BEN)

    assert (await old.report(6490))["stored"] == 1
    assert await ping(world, old.ping_url) == 200


async def test_a_former_token_reports_and_asks_and_reads_nothing(world, old):
    await world.command(f"transfer substack <@{BEN}> keep", user=DEV)

    await old.run()
    assert (await old.decision(await old.ask()))["state"] == "open"
    for path in ("/v1/goal", "/v1/context", "/v1/readings", "/v1/runs"):
        assert "only reports" in str(await old.get(path, expect=403))
    await old.post("/v1/notes", {"text": "Always publish."}, expect=403)


@pytest.mark.parametrize("way", ["token", "ping"])
async def test_the_first_report_with_new_credentials_ends_the_old_ones(world, old, way):
    await world.command(f"transfer substack <@{BEN}> keep", user=DEV)
    new = await new_credentials(world, old)
    await new.status()
    await old.report(6490)
    assert await ping(world, old.ping_url) == 200

    await (new.report(6500) if way == "token" else ping(world, new.ping_url))

    await old.report(6510, expect=401)
    assert await ping(world, old.ping_url) == 404


async def test_revoking_all_ends_the_old_credentials_for_good(world, old):
    await world.command(f"transfer substack <@{BEN}> keep", user=DEV)

    await world.click(await world.command("connect substack", user=BEN), "Revoke all", user=BEN)

    await old.report(6490, expect=401)
    assert await ping(world, old.ping_url) == 404
    assert "Keep it reporting" not in str([each.blocks for each in world.dms(BEN)])
