"""Pulse installed outside the checkout, with nothing beside it but what it declares."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.operating.machine import ROOT
from tests.world import ANA, CHANNEL

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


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


@pytest.fixture(params=["wheel", "git"])
def installed(request, machine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    lend(PROJECT["project"]["dependencies"], site)
    if request.param == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
        [source] = folder.glob("*.whl")
    elif shutil.which("git") and (ROOT / ".git").exists():
        lend(PROJECT["build-system"]["requires"], site)
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs git, and a clone to install from")
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    run(*pip, "install", "--no-index", "--no-build-isolation", source, cwd=folder)
    assert (site / "app.py").exists()
    machine.env["PATH"] = f"{folder / 'bin'}:{os.defpath}"


async def test_the_demo_and_both_ways_of_serving_work(installed, machine, slack):
    demo = await machine.demo()
    assert [(await demo.get(path))[0] for path in ("/", "/static/main.js")] == [200, 200]
    assert (await demo.stop()).code == 0

    await machine.pulse("init", "letter", "--owner", ANA)
    await machine.pulse("apply", "letter")
    for mode in ("socket", "http"):
        if mode == "http":
            machine.use_http_mode()
        server = await machine.serve()
        assert "Letter" in (await slack.command(ANA, CHANNEL, "list")).shown
        assert (await server.stop()).code == 0
