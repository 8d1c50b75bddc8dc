"""Create or update a goal from its folder. A change made in Slack since the last apply stops it."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict

from bot.actions.folder_sync import Applied, apply
from bot.admin.store import one_transaction, whereabouts
from bot.config.settings import read_settings
from bot.execution.connectors.requirements import needs
from bot.lib import phrases
from bot.policy import shared_goals
from bot.runs import references
from bot.spec import WorkflowSpec
from bot.spec.folder import read_folder
from bot.spec.plan import own_schedules
from bot.workflows.queries import named


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--force", action="store_true", help="overwrite changes made in Slack")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    folder, settings = read_folder(args.folder), read_settings()
    with one_transaction(settings) as tx:
        applied = apply(tx, folder, force=args.force)
        members = {each.slug for each in shared_goals.members(tx, named(tx, folder.spec.slug))}
    breaks = references.all_breaks(folder.spec, str(folder.path))
    unseen = [slug for slug in folder.spec.members if slug not in members]
    breaks += [f"The member {slug} is unknown, archived or private, so it is left out." for slug in unseen]
    if args.json:
        print(json.dumps({"slug": folder.spec.slug, "breaks": breaks} | asdict(applied)))
    else:
        told = _told(folder.spec, applied, whereabouts(settings))
        print(*told, *(f"Broken: {each}" for each in breaks), *needs(folder.spec, settings), sep="\n")
    return 0


def _told(spec: WorkflowSpec, applied: Applied, store: str) -> Iterator[str]:
    if applied.created:
        # Run away from its .env, the command would have made a store that no server reads.
        yield f"Created {spec.slug}. It is stored in {store}."
        yield f"For its token and ping URL, run: pulse token {spec.slug}"
    elif applied.restored:
        yield f"Brought {spec.slug} back from the archive."
    elif not applied.changed:
        yield f"{spec.slug} is up to date."
    if applied.changed:
        yield f"Updated {spec.slug}: {phrases.listed(applied.changed)}."
    if "owner" in applied.changed:
        yield f"A new owner ends the old tokens and ping URL. For new ones, run: pulse token {spec.slug}"
    for schedule in spec.schedules:
        if not schedule.external and schedule not in own_schedules(spec):
            which = _why_only_expected(spec, schedule.route)
            yield f"{which}, so Pulse does not start it: it only expects its runs, and alarms if none comes."


def _why_only_expected(spec: WorkflowSpec, route: str) -> str:
    if not route:
        return "A schedule names no route"
    if not spec.steps or route in (*spec.routes, *spec.steps):
        return f"The route {route} has a step that does not say how it starts"
    return f"The route {route} is not in the plan"
