"""Give a goal its history from a CSV, TSV or xlsx file. Importing a file twice adds nothing."""

import argparse
import json
from pathlib import Path

from sqlmodel import Session

from bot.admin.store import one_look, opened
from bot.config.settings import read_settings
from bot.imports import imports, merge, sentences
from bot.imports.extract import Extract
from bot.metrics.readings import labels
from bot.workflows.queries import metric_named, named, spec_of
from handlers.cli.spreadsheet import add_choices, read_history
from pulse.errors import Refusal
from storage.tables import Workflow


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="or - for standard input")
    parser.add_argument("--undo", action="store_true", help="take back the goal's latest import")
    parser.add_argument("--dry-run", action="store_true", help="show what was read, and store nothing")
    parser.add_argument("--json", action="store_true", help="print every reading as JSON")
    add_choices(parser)


def run(args: argparse.Namespace) -> int:
    if args.undo == (args.file is not None):
        raise Refusal("Give either a FILE to import, or --undo to take back the latest import.")
    if args.undo:
        return _undo(args)
    settings = read_settings()
    with one_look(settings) as tx:
        workflow = _live(tx, args.slug)
    metric_named(workflow, args.metric)
    # Read between two transactions, since an open one would hold up the server's writes.
    extract = read_history(args, spec_of(workflow).metrics, workflow.timezone)
    with opened(settings) as database:
        with (database.snapshot if args.dry_run else database.transaction)() as tx:
            workflow = _live(tx, args.slug)
            if args.dry_run:
                tally = merge.plan(tx, workflow, extract).tally
            else:
                begun = imports.store_at_once(tx, workflow, args.file.name, extract)
        if not args.dry_run:
            tally = imports.Receipt.model_validate_json(imports.see_through(database, begun).content).tally
    describe = _as_json if args.json else _told
    print(describe(workflow, extract, tally, args.dry_run))
    return 0


def _live(tx: Session, slug: str) -> Workflow:
    workflow = named(tx, slug)
    if workflow.archived_at:
        mend = f"bring it back first, with `/pulse unarchive {workflow.slug}`"
        raise Refusal(f"{workflow.name} is archived; {mend}.")
    return workflow


def _undo(args: argparse.Namespace) -> int:
    with opened(read_settings()) as database:
        with database.transaction() as tx:
            workflow = _live(tx, args.slug)
            latest = imports.latest(tx, workflow)
            if not args.dry_run:
                imports.undo(tx, workflow, latest, None)
        imports.see_through(database, latest)
    said = f"{'Would undo' if args.dry_run else 'Undid'} the import of {latest.name} into {workflow.name}."
    print(json.dumps({"file": latest.name, "dry_run": args.dry_run}) if args.json else said)
    return 0


def _as_json(workflow: Workflow, extract: Extract, tally: merge.Tally, dry_run: bool) -> str:
    readings: list[dict[str, object]] = [
        {"date": day.isoformat(), "value": value} for day, value in extract.days
    ]
    for reading, parts in zip(readings, extract.parts.values(), strict=False):
        reading["parts"] = [{"labels": labels.decoded(name), "value": value} for name, value in parts.items()]
    about = extract.model_dump(include={"metric", "column", "date_column", "label_columns", "sheet", "notes"})
    if outside := sentences.outside_target(workflow, extract.metric, extract.days[0][0]):
        about["notes"].append(outside)
    return json.dumps(about | tally.model_dump() | {"dry_run": dry_run, "readings": readings})


def _told(workflow: Workflow, extract: Extract, tally: merge.Tally, dry_run: bool) -> str:
    verdict = "Would import into" if dry_run else "Imported into"
    lines = [
        f"{verdict if tally.stored else 'Nothing new for'} {workflow.name}: {sentences.extent(extract)}.",
        *(f"  {line}" for line in sentences.sample(workflow, extract)),
        sentences.source(extract),
        *sentences.remarks(workflow, extract, tally),
    ]
    if merge.later_start(workflow, extract.metric, first_day := extract.days[0][0]):
        lines.append(
            f"To count them, give the metric `from: {first_day}` in workflow.yml, "
            f"or have its owner set that date with `/pulse edit {workflow.slug}`."
        )
    if tally.stored and not dry_run:
        lines.append(sentences.whole_chart(workflow, extract.metric, first_day))
    return "\n".join(filter(None, lines))
