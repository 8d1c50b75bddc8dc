"""Pulse installed outside the checkout, with nothing beside it but what it declares."""

import io
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import aiohttp
import pytest
from packaging.requirements import Requirement

from pulse import __version__
from tests.facts import Mentions
from tests.operating.machine import BIN, PATIENCE, ROOT
from tests.world import ANA, CHANNEL

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
NIGHTLY = """
from importlib.util import find_spec
import app, bot
assert not any(map(find_spec, ["blocks", "examples", "handlers", "sandbox", "storage", "tests"]))
print(f"METRIC: {app.METRIC}={bot.COUNT}")
"""
USERS_PROJECT = {
    "app.py": "METRIC = 'subscribers'",
    "bot.py": "COUNT = 6490",
    "jobs/__init__.py": "",
    "jobs/nightly.py": NIGHTLY,
}


def lend(requirements, site, extras=()):
    """Links installed packages, and what they need, into another environment: the test needs no network."""
    for requirement in map(Requirement, requirements):
        if not requirement.marker or any(
            requirement.marker.evaluate({"extra": each}) for each in ("", *extras)
        ):
            package = distribution(requirement.name)
            for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                if not (site / top).exists():
                    (site / top).symlink_to(package.locate_file(top))
            lend(package.requires or [], site, requirement.extras)


def run(*command, cwd):
    ended = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def install(environment, how, part=""):
    """Installs the whole of Pulse, or the part in that folder of the clone."""
    if how == "wheel":
        wheels = environment / "wheels" / part
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels, cwd=ROOT / part)
        source = list(wheels.glob("*.whl"))
    elif how == "editable":
        source = ["--editable", ROOT / part]
    elif shutil.which("git") and (ROOT / ".git").exists():
        source = [f"git+{ROOT.as_uri()}" + (part and f"#subdirectory={part}")]
    else:
        pytest.skip("needs git, and a clone to install from")
    if how != "wheel":
        lend(PROJECT["build-system"]["requires"], site_of(environment))
    if not part:
        lend(PROJECT["project"]["dependencies"], site_of(environment))
    pip = (sys.executable, "-m", "pip", "--python", environment / "bin/python")
    run(*pip, "install", "--no-index", "--no-build-isolation", "--no-compile", *source, cwd=environment)


def site_of(environment):
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))


@pytest.fixture
def environment(machine, tmp_path_factory):
    """An empty one, whose Python is also that of a project with names like ours."""
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder, symlinks=True)
    (machine.folder / "jobs").mkdir()
    for name, text in USERS_PROJECT.items():
        (machine.folder / name).write_text(text)
    machine.env |= {"PATH": f"{folder / 'bin'}:{os.defpath}", "PYTHONPATH": str(machine.folder)}
    return folder


async def nightly(machine):
    ran = await machine.pulse("run", "--", "python", "-m", "jobs.nightly")
    assert (ran.code, ran.out, ran.err) == (0, "METRIC: subscribers=6490\n", "")
    return [each["status"] for each in (await machine.api("/v1/runs"))["runs"]]


@pytest.mark.parametrize("how", ["wheel", "git", "editable"])
async def test_pulse_works_beside_a_project_with_its_own_bot_app_and_jobs(how, environment, machine, slack):
    install(environment, how)
    demo = await machine.demo()
    assert [(await demo.get(path))[0] for path in ("/", "/static/main.js")] == [200, 200]
    assert (await demo.stop()).code == 0

    assert (await machine.pulse("init", "blog", "--owner", ANA)).code == 0
    await machine.goal()
    server = await machine.serve()
    assert "Letter" in (await slack.command(ANA, CHANNEL, "list")).shown
    assert await nightly(machine) == ["succeeded"]
    async with aiohttp.request("GET", f"{server.url}/client.pyz") as reply:
        names = zipfile.ZipFile(io.BytesIO(await reply.read())).namelist()
    client = [each for each in (ROOT / "client").glob("pulse/**/*") if each.suffix in (".py", ".typed")]
    assert set(names) == {"__main__.py", *(str(each.relative_to(ROOT / "client")) for each in client)}
    # A long file is read in a process of its own.
    rows = "".join(f"2025-03-{day:02},{day},{'x' * 5_000}\n" for day in range(1, 31))
    await slack.say(ANA, slack.dm(ANA), "", attach={"long.csv": f"Date,Subscribers,Note\n{rows}".encode()})
    await slack.until(lambda: "Import" in slack.messages(slack.dm(ANA))[-1].buttons, PATIENCE)
    assert (await server.stop()).code == 0

    # This way, the project's folder is the very first on the path.
    machine.use_http_mode()
    server = await machine.serve("python", "-m", "pulse", "serve")
    assert "Letter" in (await slack.command(ANA, CHANNEL, "list")).shown
    assert (await server.stop()).code == 0


@pytest.mark.parametrize("how", ["wheel", "git"])
async def test_the_client_alone_reports_and_says_what_the_other_commands_need(how, environment, machine):
    install(environment, how, "client")
    clients_path = machine.env["PATH"]
    machine.env["PATH"] = f"{BIN}:{os.defpath}"
    await machine.goal()
    await machine.serve()
    machine.env["PATH"] = clients_path

    assert await nightly(machine) == ["succeeded"]
    assert (await machine.pulse("--version")).out == f"pulse {__version__}\n"
    for command in ("serve", "mcp"):
        assert "pip install '.[mcp]'" in (await machine.pulse(command)).refusal


async def test_the_client_can_be_installed_over_the_whole_but_only_at_its_version(environment, machine):
    install(environment, "wheel")
    install(environment, "wheel", "client")
    assert (await machine.pulse("init", "letter")).code == 0

    (site_of(environment) / "pulse/__init__.py").write_text('__version__ = "99.0"')
    assert (await machine.pulse("init", "blog")).refusal == Mentions("whole of Pulse", "99.0")
