"""Start a workflow's folder, with a commented workflow.yml and soul.md.

With --from, the workflow expects the jobs of a crontab, or of Healthchecks' list of checks:

  crontab -l | pulse init jobs --owner U012ABCDEF --from - > new.cron

It prints the new crontab, or what each ping URL becomes, and changes nothing but the folder.
"""

import argparse
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from zoneinfo import ZoneInfoNotFoundError

from tzlocal import get_localzone_name

from bot.lib import phrases
from bot.lib.validation import validated
from bot.spec import ScheduleSpec
from bot.spec.folder import init_folder
from bot.spec.folder.imported.crontab import is_system_crontab, move_crontab
from bot.spec.folder.imported.healthchecks import is_json, move_checks
from bot.spec.folder.imported.jobs import Jobs
from bot.spec.folder.load import WORKFLOW_FILE, read_text
from bot.spec.folder.save import init_jobs_folder
from pulse.errors import Refusal

MOST_FAULTS_SHOWN = 5


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--owner", metavar="USER_ID", help="the owner's Slack user id")
    parser.add_argument(
        "--from", dest="source", metavar="FILE", help="a crontab, or Healthchecks' JSON; - reads a pipe"
    )
    parser.add_argument(
        "--timezone", metavar="ZONE", help="the zone of cron's machine, if it is not this one"
    )
    parser.add_argument(
        "--crontab", choices=("user", "system"), help="system: each line names a user, as in /etc/cron.d"
    )


def run(args: argparse.Namespace) -> int:
    if args.source is not None:
        return _move_jobs(args)
    if args.timezone or args.crontab:
        raise Refusal("--timezone and --crontab describe a crontab; name it with --from FILE.")
    init_folder(args.folder, args.owner)
    to_set = "your metric" if args.owner else "the owner and your metric"
    print(f"In {args.folder}, set {to_set} in workflow.yml, and say what the goal is in soul.md.")
    print(f"Then run: pulse apply {shlex.quote(args.folder)}")
    return 0


def _move_jobs(args: argparse.Namespace) -> int:
    file = Path("/dev/stdin" if args.source == "-" else args.source)
    text = read_text(file)
    if is_json(text):
        if args.timezone or args.crontab:
            raise Refusal(f"{file} is not a crontab; leave out --timezone and --crontab.")
        (jobs, printed), read_as, steps = move_checks(text, file), "Healthchecks' list", _steps_for_checks
    else:
        system = args.crontab == "system" if args.crontab else is_system_crontab(text, file)
        zone = _zone(args.timezone)
        jobs, printed = move_crontab(text, system=system, zone=zone, pulse=_this_command())
        read_as, steps = f"a {'system' if system else 'user'} crontab on {zone} time", _steps_for_cron
    if not jobs.routes:
        cause = f"{file} has no job that Pulse can expect; give a crontab, or Healthchecks' list of checks."
        raise Refusal("\n  ".join([cause, *jobs.left_out[:MOST_FAULTS_SHOWN]]))
    slug = init_jobs_folder(args.folder, args.owner, jobs.lines)
    # As bytes, since a terminal's encoding must not change a command. All else is kept out of a redirection.
    sys.stdout.buffer.write(printed.encode())
    sys.stdout.flush()
    print(*_told(args, jobs, read_as), *steps(slug), sep="\n", file=sys.stderr)
    return 0


def _zone(stated: str | None) -> str:
    try:
        zone = stated or get_localzone_name()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal("This machine's time zone cannot be told; give cron's with --timezone.") from None
    # A machine that names no zone runs on UTC.
    return validated(ScheduleSpec, {"cron": "@daily", "timezone": zone or "UTC"}).timezone or "UTC"


def _this_command() -> str:
    beside_python = shutil.which("pulse", path=Path(sys.executable).parent)
    return str(Path(found).absolute()) if (found := beside_python or shutil.which("pulse")) else "pulse"


def _told(args: argparse.Namespace, jobs: Jobs, read_as: str) -> Iterator[str]:
    file = Path(args.folder) / WORKFLOW_FILE
    yield f"Wrote {phrases.counted(len(set(jobs.routes)), 'job')} to {file}, from {read_as}."
    for heading, lines in (("Not watched, and left as it was:", jobs.left_out), ("Check:", jobs.remarks)):
        yield from [heading, *(f"  {line}" for line in lines)] if lines else ()
    yield "Nothing else has changed. Next:"
    set_owner = "" if args.owner else f"Set the owner in {file}. "
    yield f"  1. {set_owner}Run: pulse apply {shlex.quote(args.folder)}"


def _steps_for_cron(slug: str) -> list[str]:
    return [
        f"  2. Run: pulse token {slug}",
        "     Add what it prints to ~/.env of each user who has a job, for that user alone to read.",
        "  3. Check that PULSE in the new crontab is where those users can run pulse. Then install it.",
    ]


def _steps_for_checks(slug: str) -> list[str]:
    return [
        f"  2. For the ping URL, which $PING stands for, run: pulse token {slug}",
        "  3. Change each job's address as printed. Its endings, such as /start and /fail, stay.",
        "     A client that pings by slug needs Pulse's address, and the URL's last part as its ping key.",
    ]
