"""Many sources due at once, each in a goal of its own, of which a tenth hang."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.speed import load, stores
from benchmarks.speed.rig import Rig
from benchmarks.speed.tables import Figure, clicks_figure
from bot.actions.folder_sync import apply
from bot.lib import clock
from bot.spec.folder import read_folder
from tests.world import ANA

HANGS_ONE_IN = 10


class _Numbers:
    """Gives each source a new number. Once `hanging` is set, a tenth of them get no answer."""

    def __init__(self) -> None:
        self.hanging, self._asked, self._closing = False, 0, asyncio.Event()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        app = web.Application()
        app.router.add_get("/{source}.json", self._answer)
        async with TestServer(app, host="127.0.0.1") as server:
            try:
                yield f"http://127.0.0.1:{server.port}"
            finally:
                self._closing.set()

    async def _answer(self, request: web.Request) -> web.Response:
        if self.hanging and int(request.match_info["source"]) % HANGS_ONE_IN == 0:
            await self._closing.wait()
        self._asked += 1
        return web.json_response({"data": {"active": 50_000 + self._asked}})


async def all_due(folder: Path, many: int, seed: int) -> list[Figure]:
    rig, numbers = Rig(stores.SMALL, folder, seed), _Numbers()
    stores.fill(folder, rig.size, seed)
    async with rig.running(), numbers.serving() as url:
        await rig.stop()
        _make_goals(rig, url, many)
        # Each is fetched as it is applied, which is not what is timed.
        await rig.serve()
        await rig.until(lambda: not rig.sql("select 1 from launch where due_at is not null"), every=0.2)
        await rig.rest()
        numbers.hanging, before, answering = True, rig.newest("reading"), many - many // HANGS_ONE_IN
        yesterday = clock.now() - clock.DAY
        rig.sql("update revision set at = :then", then=yesterday - clock.DAY)
        rig.sql("update workflow set next_run_at = :then where slug like 'fetched-%'", then=yesterday)
        began = time.perf_counter()
        async with load.clicking(rig) as waits:
            await rig.until(lambda: rig.newest("reading") - before >= answering, every=0.05)
            seconds = time.perf_counter() - began
        stored = rig.sql("select count(value) from reading where id > :id", id=before)
        rig.require(stored == answering, f"{stored} of {answering} sources were stored")
    return [
        Figure(
            f"{many:,} sources due, a tenth hanging, to the rest stored",
            f"{seconds:.1f} s",
            "30 s",
            seconds <= 30,
        ),
        clicks_figure("Click to acknowledgement, meanwhile", waits),
    ]


def _make_goals(rig: Rig, url: str, many: int) -> None:
    (folder := rig.folder / "fetched").mkdir()
    with rig.store.transaction() as tx:
        for number in range(many):
            source = {"json": f"{url}/{number}.json", "path": "data.active"}
            workflow = {"slug": f"fetched-{number}", "owner": ANA, "metrics": {"users": {"source": source}}}
            (folder / "workflow.yml").write_text(json.dumps(workflow))
            apply(tx, read_folder(folder))
