"""The stand-in as tests and the demo use it: a workspace, its people and its faults, served on loopback."""

from collections.abc import Iterable

from aiohttp import web

from sandbox.api.files import Files
from sandbox.api.server import WebApi
from sandbox.faults import Faults
from sandbox.loopback import HOST, local_only
from sandbox.page.guide import Guide
from sandbox.page.server import Page
from sandbox.people import People


class Slack(People, Faults, Guide):
    def __init__(
        self, scopes: Iterable[str] | None = None, *, bot_user_id: str = "UBOT", team_id: str = "TSANDBOX"
    ) -> None:
        People.__init__(self, scopes, bot_user_id, team_id)
        Faults.__init__(self)
        Guide.__init__(self, self.changed)
        self._runner: web.AppRunner | None = None

    async def start(self, port: int = 0) -> None:
        files = Files(self, self.delivery, self)
        api = WebApi(self._chat, self._views, files, self)
        app = web.Application(middlewares=[local_only], client_max_size=64 * 1024**2)
        app.add_routes(
            [
                web.get("/api/{method}", api.call),
                web.post("/api/{method}", api.call),
                web.post("/respond/{key}", api.respond),
                web.get("/link/{ticket}", self.delivery.sockets.serve),
                *files.routes(),
                *Page(self, self).routes(),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, HOST, port).start()
        self.origin = f"http://{HOST}:{self._runner.addresses[0][1]}"

    async def stop(self) -> None:
        await self.delivery.stop()
        if runner := self._runner:
            self._runner = None
            await runner.cleanup()

    @property
    def api_url(self) -> str:
        return f"{self.origin}/api/"

    @property
    def page_url(self) -> str:
        return f"{self.origin}/"

    @property
    def events_url(self) -> str | None:
        """Where signed HTTP deliveries go. With None they go over the socket."""
        return self.delivery.events_url

    @events_url.setter
    def events_url(self, url: str | None) -> None:
        self.delivery.events_url = url

    @property
    def refuse_sockets(self) -> bool:
        return self.delivery.sockets.refusing

    @refuse_sockets.setter
    def refuse_sockets(self, refusing: bool) -> None:
        self.delivery.sockets.refusing = refusing

    async def connected(self, timeout: float = 30) -> None:
        await self.until(lambda: self.delivery.sockets.open, timeout)

    async def cut_socket(self) -> None:
        """Closes the app's sockets with no warning."""
        await self.delivery.sockets.cut()

    async def refresh_socket(self) -> None:
        """Asks the app to reconnect, as Slack does every few hours. `connected` waits for the new socket."""
        await self.delivery.sockets.refresh()
