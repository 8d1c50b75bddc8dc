"""Create or update a goal from its folder. A change made in Slack since the last apply stops it.

Of several folders, all are stored or none is.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict

from sqlmodel import Session

from bot.actions.folder_sync import Applied, apply
from bot.admin.store import one_transaction, whereabouts
from bot.config.settings import read_settings
from bot.execution.connectors.requirements import needs
from bot.lib import phrases
from bot.policy import shared_goals
from bot.runs import references
from bot.spec import WorkflowSpec
from bot.spec.folder import Folder, read_folder
from bot.spec.plan import own_schedules
from bot.workflows.queries import named
from pulse.errors import Refusal


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="+")
    parser.add_argument("--force", action="store_true", help="overwrite changes made in Slack")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each folder")


def run(args: argparse.Namespace) -> int:
    folders, settings = _read(args.folders), read_settings()
    with one_transaction(settings) as tx:
        results = _apply_all(tx, folders, force=args.force)
        # After them all, since a shared goal may come before its members.
        unseen = [_unseen_members(tx, folder.spec) for folder in folders]
    for folder, applied, members in zip(folders, results, unseen, strict=True):
        spec = folder.spec
        breaks = references.all_breaks(spec, str(folder.path))
        breaks += [
            f"The member {slug} is unknown, archived or private, so it is left out." for slug in members
        ]
        if args.json:
            print(json.dumps({"slug": spec.slug, "breaks": breaks} | asdict(applied)))
        else:
            told = _told(spec, applied, whereabouts(settings))
            lines = [*told, *(f"Broken: {each}" for each in breaks), *needs(spec, settings)]
            print(*lines, sep="\n  " if len(folders) > 1 else "\n")
    return 0


def _read(paths: list[str]) -> list[Folder]:
    folders: dict[str, Folder] = {}
    faults = []
    for path in paths:
        try:
            folder = read_folder(path)
        except Refusal as refusal:
            faults.append(str(refusal))
            continue
        first = folders.setdefault(folder.spec.slug, folder)
        if first != folder or not first.path.samefile(folder.path):
            faults.append(f"{first.path} and {path} both have the slug {folder.spec.slug}; change one.")
    _refuse(faults, len(paths))
    return list(folders.values())


def _apply_all(tx: Session, folders: list[Folder], *, force: bool) -> list[Applied]:
    results, faults = [], []
    for folder in folders:
        try:
            with tx.begin_nested():
                results.append(apply(tx, folder, force=force))
        except Refusal as refusal:
            faults.append(f"{folder.path}: {refusal}" if len(folders) > 1 else str(refusal))
    _refuse(faults, len(folders))
    return results


def _refuse(faults: list[str], folders: int) -> None:
    if faults:
        raise Refusal("\n".join([*faults, *[f"None of the {folders} folders was applied."] * (folders > 1)]))


def _unseen_members(tx: Session, spec: WorkflowSpec) -> list[str]:
    members = {each.slug for each in shared_goals.members(tx, named(tx, spec.slug))}
    return [slug for slug in spec.members if slug not in members]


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
