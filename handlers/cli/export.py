"""Write a goal to a folder: workflow.yml, soul.md and memory/goal.md. Comments in workflow.yml are kept."""

import argparse
from pathlib import Path

from bot import memory
from bot.errors import Refusal
from bot.folder import read_folder, write_folder
from bot.folder.reading import WORKFLOW_FILE
from bot.goals.applying import mark_in_step, unapplied_edits
from bot.goals.lookup import named, spec_of
from bot.phrases import listed
from bot.settings import read_settings
from bot.store import one_transaction
from storage.tables import Workflow


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--force", action="store_true", help="overwrite what the folder holds")


def run(args: argparse.Namespace) -> int:
    with one_transaction(read_settings()) as tx:
        workflow = named(tx, args.slug)
        # Only a folder that was the goal's before says anything about what the next apply will bring.
        is_its_folder = (args.folder / WORKFLOW_FILE).exists()
        if is_its_folder and not args.force:
            _refuse_to_overwrite(workflow, args.folder)
        write_folder(args.folder, spec_of(workflow), workflow.soul, memory.as_markdown(tx, workflow))
        if is_its_folder or workflow.applied_spec is None:
            mark_in_step(workflow)
    print(f"Wrote {workflow.slug} to {args.folder}.")
    return 0


def _refuse_to_overwrite(workflow: Workflow, path: Path) -> None:
    folder = read_folder(path)
    mend = "choose another folder, or overwrite it with --force"
    if folder.spec.slug != workflow.slug:
        raise Refusal(f"{path} holds the goal {folder.spec.slug}; {mend}.")
    if edits := unapplied_edits(workflow, folder.spec, folder.soul):
        raise Refusal(f"{path} has edits that were never applied ({listed(edits)}); {mend}.")
