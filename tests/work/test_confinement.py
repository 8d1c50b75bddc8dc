"""What the kernel keeps from a step, and what it leaves open. The steps only try this test's own files."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from bot.admin.backups import back_up
from handlers.doctor import examine, written
from jobs.commands.confinement import CHOICES, LAUNCHER, Means, confinement
from tests.agent.kit import step
from tests.facts import Mentions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux confines steps.")

SECRET = "not-for-steps"
# The data folder, the server's working folder with its .env, and the step's folder. HOME is `home`.
LAYOUTS = {
    "apart": ("var/data", "var/server", "home/letter"),
    "above the folder": ("srv/data", "srv", "srv/letter"),
    "in the folder": ("srv/letter/data", "srv/letter", "srv/letter"),
    "in HOME": ("home/.pulse", "home", "home/letter"),
    "the folder itself": ("srv/letter", "srv/letter", "srv/letter"),
    "around the folder": ("data", "data", "data/letter"),
}
# Only root can mount without a user namespace.
POSSIBLE = CHOICES if os.geteuid() == 0 else CHOICES[1:]


class Machine:
    def __init__(self, root, monkeypatch, layout):
        self.root = root
        self.data, self.server, self.folder = (root / each for each in LAYOUTS[layout])
        self.env = self.server / ".env"
        own = ("pulse.db", "pulse.db-wal", "damaged-pulse.db", "backups/a/1.zip", "replaced-stores/1.backup")
        self.private = [self.env, self.data / "locks/2", *(self.data / name for name in own)]
        for file in (*self.private, self.data / "dashboards/a.html", self.folder / "old", root / "home/old"):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(SECRET if file in self.private else "open")
        (root / "tmp").mkdir()
        monkeypatch.setenv("HOME", str(root / "home"))
        monkeypatch.setenv("TMPDIR", str(root / "tmp"))
        monkeypatch.chdir(self.server)

    def confined(self, means):
        return confinement(self.data, self.folder, means)

    def run(self, means, script):
        ours, its = socket.socketpair()
        with ours, its:
            ours.sendall(self.confined(means).plan(["sh", "-c", script], dict(os.environ)))
            line = its.fileno()
            return subprocess.run(
                [*LAUNCHER, str(line)], pass_fds=[line], capture_output=True, text=True
            ).stdout


@pytest.mark.parametrize("means", POSSIBLE, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_store_and_settings_are_closed_and_the_rest_is_open(tmp_path, monkeypatch, layout, means):
    machine = Machine(tmp_path, monkeypatch, layout)
    link = "$TMPDIR/link"
    tries = [
        f"ln -s {file} {link}; cat {file} {link}; rm {link}; echo x >> {file}; rm {file}"
        for file in machine.private
    ]
    # Landlock hides a file by closing its folder to new ones, and the doctor says so.
    closed = {".": machine.server == machine.folder, "$TMPDIR": False, "$HOME": layout == "in HOME"}
    places = [place for place in closed if not (means is Means.LANDLOCK and closed[place])]
    tries += [f"echo made > {place}/new && cat {place}/new && rm {place}/new" for place in places]
    tries.append(f"cat old $HOME/old {machine.data}/dashboards/a.html")
    assert machine.run(means, "\n".join(tries)) == "made\n" * len(places) + "open" * 3
    assert {file.read_text() for file in machine.private} == {SECRET}


@pytest.mark.parametrize("means", POSSIBLE, ids=str)
def test_a_step_can_neither_uncover_nor_move_the_store_nor_see_the_server(tmp_path, monkeypatch, means):
    machine = Machine(tmp_path, monkeypatch, "above the folder")
    data, server = machine.data, f"/proc/{os.getpid()}"
    script = f"""
        umount -l {data}; cat {data}/pulse.db ../data/pulse.db ../.env {server}/root{data}/pulse.db
        cat {server}/cwd/.env {server}/environ
        (: < {server}/mem) && echo memory
        ln {data}/pulse.db hard; cat hard
        mv {machine.server} {tmp_path}/moved && echo moved
        echo done
    """
    assert machine.run(means, script) == "done\n"


@pytest.mark.parametrize("means", POSSIBLE, ids=str)
def test_what_links_lead_to_is_closed_and_the_links_stay(tmp_path, monkeypatch, means):
    machine = Machine(tmp_path, monkeypatch, "apart")
    (tmp_path / "disk").mkdir()
    for link in (machine.env, machine.data):
        link.symlink_to(link.rename(tmp_path / "disk" / link.name))
    script = (
        f"cd {tmp_path}; cat disk/.env disk/data/pulse.db {machine.env} {machine.data}/pulse.db; echo done"
    )
    assert machine.run(means, script) == "done\n"
    if Means.MOUNTS in means:
        assert machine.run(means, f"rm {machine.env} || rm {machine.data} || echo stay") == "stay\n"


async def test_a_step_reports_as_ever_but_finds_no_store_backup_or_settings(world, monkeypatch):
    monkeypatch.chdir(world.home)
    Path(".env").write_text(f"OTHER={SECRET}")
    report = f"pulse report subscribers=7 --at {world.now.isoformat()} < /dev/stdin"
    script = f"cat ../.env ../store/* /proc/$PPID/environ > seen; {report}"
    letter = await world.goal(steps={"peek": step("run", script)})
    back_up(world.settings, world.home / "store/nightly", force=False)
    await world.say("run peek")
    assert ((letter.folder / "seen").read_bytes(), (await letter.status())["value"]) == (b"", 7)
    assert "Steps: " in written(await examine(world.pulse.services))

    await world.restart(pulse_confine_steps=False)
    await world.say("run peek")
    assert SECRET.encode() in (letter.folder / "seen").read_bytes()
    assert written(await examine(world.pulse.services)) == Mentions("• Steps", "PULSE_CONFINE_STEPS is false")


async def test_in_a_data_folder_that_it_shares_a_step_keeps_its_own_database_but_sees_no_backup(world):
    script = "cat ../store/nightly ../store/pulse.db ../store/notes.db > seen"
    letter = await world.goal(steps={"peek": step("run", script)})
    home = world.home / "store"
    letter.folder.symlink_to(letter.folder.rename(home / "letter"))
    (home / "store").symlink_to(".")
    (home / "notes.db").write_text("Mine")
    back_up(world.settings, home / "nightly", force=False)
    await world.say("run peek")
    assert (letter.folder / "seen").read_text() == "Mine"
