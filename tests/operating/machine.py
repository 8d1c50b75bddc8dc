"""The operator's machine: real processes on the real clock, with a stand-in for Slack on loopback."""

import asyncio
import json
import os
import re
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from tests.world import ANA, SOUL

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
PATIENCE = 90


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line with which the command failed."""
        assert (self.code, self.out) == (1, "")
        [line] = self.err.splitlines()
        return line


class Running:
    def __init__(self, process):
        self.process = process
        self.url = None

    async def announced(self):
        """Waits for the line that gives its address."""
        line = (await asyncio.wait_for(self.process.stdout.readline(), PATIENCE)).decode()
        assert line, await self.ended()
        self.url = re.search(r"http://\S+", line)[0]
        return self

    async def ended(self):
        out, err = await asyncio.wait_for(self.process.communicate(), PATIENCE)
        assert b"Traceback" not in err, err.decode()
        return Ended(self.process.returncode, out.decode(), err.decode())

    async def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return await self.ended()

    async def get(self, path):
        async with aiohttp.request("GET", self.url.rstrip("/") + path) as reply:
            return reply.status, await reply.text()


class Machine:
    def __init__(self, slack, folder, database_url=None):
        self.slack, self.folder = slack, folder
        self.database = folder / ".pulse/pulse.db"
        self.env = {
            "PATH": f"{BIN}:{os.defpath}",
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "SLACK_API_URL": slack.api_url,
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "PULSE_PORT": "0",
        }
        if database_url:
            self.env["PULSE_DATABASE_URL"] = database_url
        self._started = []

    def use_http_mode(self):
        del self.env["SLACK_APP_TOKEN"]
        self.env["SLACK_SIGNING_SECRET"] = self.slack.signing_secret

    async def start(self, *command, **env):
        pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(
            *command, cwd=self.folder, env=self.env | env, start_new_session=True, **pipes
        )
        self._started.append(process)
        return Running(process)

    async def pulse(self, *words, **env):
        return await (await self.start("pulse", *words, **env)).ended()

    async def serve(self, *command, connected=True, **env):
        """From then on its port is the machine's, so that a restart and `pulse token` find it."""
        server = await (await self.start(*command or ("pulse", "serve"), **env)).announced()
        self.env |= {"PULSE_PORT": server.url.rpartition(":")[2], "PULSE_URL": server.url}
        if "SLACK_APP_TOKEN" not in self.env:
            self.slack.events_url = f"{server.url}/slack/events"
        elif connected:
            await self.slack.connected(PATIENCE)
        return server

    async def demo(self, **env):
        return await (await self.start("pulse", "demo", "--port", "0", **env)).announced()

    async def goal(self):
        """Applies a folder, and keeps its token for the workflow's commands. Gives the ping URL."""
        (self.folder / "letter").mkdir()
        (self.folder / "letter/soul.md").write_text(SOUL)
        settings = f"slug: letter\nowner: {ANA}\nmetrics:\n  subscribers:\n"
        (self.folder / "letter/workflow.yml").write_text(settings)
        assert (await self.pulse("apply", "letter")).code == 0
        made = (await self.pulse("token", "letter", "--json")).json
        self.env["PULSE_TOKEN"] = made["token"]
        return made["ping_url"]

    async def api(self, path):
        headers = {"Authorization": f"Bearer {self.env['PULSE_TOKEN']}"}
        async with aiohttp.request("GET", self.env["PULSE_URL"] + path, headers=headers) as reply:
            return await reply.json()

    async def told(self, words):
        """Waits until a message in the owner's DM holds these words, and gives it."""

        def found():
            return [each for each in self.slack.messages(self.slack.dm(ANA)) if words in each.shown]

        await self.slack.until(found, PATIENCE)
        [message] = found()
        return message

    async def switch_off(self):
        for process in self._started:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.communicate()
