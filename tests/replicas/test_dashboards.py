"""Each replica has published pages of its own, and none may keep one that has been withdrawn."""

import pytest

from tests.after_run.kit import dashboard, nightly, run
from tests.work.kit import reapply
from tests.world import DEV


async def make_private(world, letter):
    await reapply(world, letter, private=True)


async def archive(world, _letter):
    await world.command("archive substack", user=DEV)


@pytest.mark.parametrize("withdraw", [make_private, archive])
async def test_a_replica_removes_its_copy_of_a_page_that_another_withdrew(world, replica, withdraw):
    letter, shop = await nightly(world, "publish"), await nightly(world, "publish", slug="shop")
    await run(letter)
    await run(shop)
    (pages := dashboard(world).parent).joinpath("index.html").touch()
    await world.stop()
    await withdraw(await replica(), letter)
    assert dashboard(world).exists()
    await world.start()
    await world.wait(seconds=30)
    assert sorted(page.name for page in pages.iterdir()) == ["index.html", "shop.html"]
