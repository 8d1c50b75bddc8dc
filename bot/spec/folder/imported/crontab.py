"""Reads a crontab, and writes it again with each job inside `pulse run`.

The library judges a job's line. The new line is cut from the old one's own text, since the library's
rendering would lose a quoted # and whatever follows a %.
"""

import logging
import pwd
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crontab import CronItem, CronTab

from bot.lib.cron import NICKNAMES, check_cron
from bot.spec.folder.imported.jobs import Jobs
from bot.spec.folder.imported.route_names import name_jobs
from pulse.errors import Refusal

# Debian's cron refuses a crontab with a longer one.
LONGEST_COMMAND = 998

_VARIABLE = re.compile(r"""[ \t]*([A-Za-z_][\w.-]*)[ \t]*=[ \t]*(["']?)(.*?)\2[ \t]*""")
_JOB = re.compile(r"[ \t]*(@\w+|[^ \t@]+(?:[ \t]+[^ \t]+){4})[ \t]+(?=[^ \t])")
_USER = re.compile(r"([A-Za-z_][\w.-]*)[ \t]+(?=[^ \t])")
# Cron ends the command at the first % with no backslash, and gives it the rest as its input.
_UP_TO_INPUT = re.compile(r"(?:\\.?|[^\\%])*")
_ONLY_REDIRECTED = re.compile(r"([^;&|<>()`#]*[^;&|<>()`#\\ \t])([ \t]+>>?[ \t]*/[\w./-]+[ \t]+2>&1)[ \t]*")
_MOVED = re.compile(r'"?\$PULSE"? run --route ([\w.-]+) -- ')
_REPORTS = re.compile(r"\bpulse (run|report)\b")
_GUARDED = re.compile(r"(test|\[\[?) [^|;]*&&[^|;]*")
_BUILTINS = ("cd", "test", "source", "exec", "export", "command", "if", "for", "umask", "set")

# Each line that it cannot read is named here, with its number.
logging.getLogger("crontab").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class _Entry:
    number: int
    cron: str
    # The line up to its command, and from there on.
    head: str
    command: str
    user: str | None
    variables: dict[str, str]

    @property
    def job(self) -> tuple[str | None, str]:
        """One command on several lines is one job with several schedules."""
        return self.user, self.command.rstrip()


def is_system_crontab(text: str, file: Path) -> bool:
    """Whether its lines name a user before the command. A wrong guess would break every job."""
    if file == Path("/etc/crontab") or file.parent.name == "cron.d":
        return True
    commands = [line[job.end() :] for _, line in _content(text) if (job := _job_in(line))]
    firsts = {user[1] if (user := _USER.match(command)) else "" for command in commands}
    if "root" in firsts:
        return True
    accounts = firsts & {account.pw_name for account in pwd.getpwall()}
    programs = {word for word in firsts if word in _BUILTINS or shutil.which(word)}
    if not firsts or "" in firsts or programs - accounts:
        return False
    if accounts - programs:
        return True
    raise Refusal(
        f"In {file}, {min(firsts)} could be a user or a program; "
        "add --crontab system if each line names a user, or else --crontab user."
    )


def move_crontab(text: str, *, system: bool, zone: str, pulse: str) -> tuple[Jobs, str]:
    """Gives the jobs and the new crontab. `zone` is the machine's, and `pulse` the path of that command."""
    jobs, lines = Jobs(), text.removesuffix("\n").split("\n")
    faults: dict[int, Refusal] = {}
    entries = list(_entries(text, system, faults))
    routes = _routes(entries)
    own = [each[3] for line in lines if (each := _VARIABLE.fullmatch(line)) and each[1] == "PULSE"]
    # Cron's PATH seldom has pulse, and a longer PATH could change which programs the jobs get.
    is_free = all(PurePosixPath(each).name == "pulse" for each in own)
    launcher = shlex.quote(pulse) if not is_free else '"$PULSE"' if " " in pulse else "$PULSE"
    for entry in entries:
        try:
            command = _wrapped(entry, f"{launcher} run --route {routes[entry.job]} --")
            its_zone = entry.variables.get("CRON_TZ") or zone
            jobs.add(routes[entry.job], [{"cron": entry.cron, "timezone": its_zone}])
        except Refusal as refusal:
            faults[entry.number] = refusal
            continue
        lines[entry.number - 1] = entry.head + command
        jobs.remarks += [each for each in _remarks(entry, zone) if each not in jobs.remarks]
    jobs.left_out = [f"Line {number}: {faults[number]}" for number in sorted(faults)]
    is_set = bool(own and entries) and "PULSE" in entries[0].variables
    return jobs, "\n".join([*([f"PULSE={pulse}"] if is_free and not is_set else []), *lines, ""])


def _content(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(text.split("\n"), 1)
    return ((number, line) for number, line in lines if line.strip()[:1] not in ("", "#"))


def _job_in(line: str) -> re.Match[str] | None:
    return None if _VARIABLE.fullmatch(line) else _JOB.match(line)


def _entries(text: str, system: bool, faults: dict[int, Refusal]) -> Iterator[_Entry]:
    variables: dict[str, str] = {}
    table = CronTab(tab="", user=False if system else None)
    for number, line in _content(text):
        if variable := _VARIABLE.fullmatch(line):
            variables = variables | {variable[1]: variable[3]}
            continue
        try:
            yield _entry(number, line, table, variables)
        except Refusal as refusal:
            faults[number] = refusal


def _entry(number: int, line: str, table: CronTab, variables: dict[str, str]) -> _Entry:
    unreadable = Refusal("it is not a schedule and a command, or a variable; check it with `man 5 crontab`.")
    if not (job := _JOB.match(line)):
        raise unreadable
    if job[1] == "@reboot":
        raise Refusal("@reboot has no time at which to expect it.")
    cron, rest = check_cron(job[1]), line[job.end() :]
    item = CronItem.from_line(f"{NICKNAMES.get(cron.lower(), cron)} {rest}", cron=table)
    user = str(item.user) if item.user else None
    command = rest.removeprefix(user or "").lstrip(" \t")
    # A dash starts an option of BSD's cron, which must stay first.
    if not item.is_valid() or command.startswith(("-", "#", "%")) or (user and not _USER.match(rest)):
        raise unreadable
    if _REPORTS.search(command) and not _MOVED.match(command):
        raise Refusal("it reports to Pulse already; add its schedule to the workflow whose token it uses.")
    return _Entry(number, cron, line.removesuffix(command), command, user, variables)


def _routes(entries: list[_Entry]) -> dict[tuple[str | None, str], str]:
    kept = {each.job: moved[1] for each in entries if (moved := _MOVED.match(each.command))}
    new = list(dict.fromkeys(each.job for each in entries if each.job not in kept))
    names = name_jobs([_without_input(command) for _, command in new], kept.values())
    return kept | dict(zip(new, names, strict=True))


def _without_input(command: str) -> str:
    return match[0] if (match := _UP_TO_INPUT.match(command)) else command


def _wrapped(entry: _Entry, pulse_run: str) -> str:
    """Cron's own shell still reads the command, so pipes, variables and the exit status are as they were."""
    if _MOVED.match(entry.command):
        return entry.command
    script = _without_input(entry.command)
    outside = entry.command.removeprefix(script)
    # Outside, a lone program's redirection does the same, and Pulse sees the error that it prints.
    if (lone := _ONLY_REDIRECTED.fullmatch(script)) and _is_whole(lone[1]):
        script, outside = lone[1], lone[2] + outside
    # This quoting adds no backslash, which cron might take for its own.
    shell = shlex.quote(entry.variables.get("SHELL") or "/bin/sh")
    command = f"{pulse_run} {shell} -c {shlex.quote(script)}{outside}"
    if len(command.encode()) > LONGEST_COMMAND:
        raise Refusal("with `pulse run` it would be too long for cron; move its command into a script.")
    return command


def _is_whole(script: str) -> bool:
    try:
        return bool(shlex.split(script))
    except ValueError:
        return False


def _remarks(entry: _Entry, zone: str) -> Iterator[str]:
    script, variables = _without_input(entry.command), entry.variables
    if script != entry.command and script.rstrip("\"'").endswith("+"):
        yield f"Line {entry.number}: cron ends the command at its %, as it did before; for a date, write \\%."
    if _GUARDED.fullmatch(script):
        yield f"Line {entry.number}: it fails whenever its test is false; write `if TEST; then JOB; fi`."
    if stated := variables.get("CRON_TZ"):
        if stated != zone:
            yield f"The jobs under CRON_TZ are expected in {stated}. Debian's and Ubuntu's cron ignore it."
    elif (stated := variables.get("TZ")) and stated != zone:
        yield f"TZ={stated} changes what jobs see, not when cron starts them, so they are expected in {zone}."
