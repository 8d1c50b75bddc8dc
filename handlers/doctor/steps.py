"""The doctor's look at what a step or a Builder could reach on this machine."""

import os
from collections.abc import Iterator
from pathlib import Path

from sqlmodel import Session, col, select

from bot.admin.store import database_url
from bot.config.settings import Settings
from bot.lib import phrases
from handlers.doctor.findings import Finding, Health
from jobs.commands.confinement import Means, confinement, means_for
from storage.tables import Workflow

AT_RISK = "so a step or a Builder could approve its own work"
ALLOW_NAMESPACES = "let Pulse’s user make user namespaces"
MOST_NAMED = 5


def examine_steps(tx: Session, settings: Settings) -> list[Finding]:
    if not (means := means_for(settings)):
        cause, mend = "This system gives Pulse neither mounts of its own nor Landlock", ALLOW_NAMESPACES
        if not settings.pulse_confine_steps:
            cause, mend = "PULSE_CONFINE_STEPS is false", "remove that"
        return [_note(f"{cause}, {AT_RISK} and read Pulse’s settings; to prevent it on Linux, {mend}.")]
    notes = list(_limits_of_landlock(tx, settings)) if means is Means.LANDLOCK else []
    if (url := database_url(settings)) and not (url.password or url.query.get("password")):
        notes.append(_note(f"PULSE_DATABASE_URL has no password, {AT_RISK}; have PostgreSQL ask for one."))
    return notes or [Finding("Steps", Health.GOOD, "The kernel keeps them from Pulse’s store and settings.")]


def _limits_of_landlock(tx: Session, settings: Settings) -> Iterator[Finding]:
    with_commands = (
        col(Workflow.folder).is_not(None),
        col(Workflow.spec).regexp_match(r'"(command|preset)":[\["]'),
    )
    folders = tx.exec(select(Workflow.folder).where(*with_commands).distinct())
    each_folder = [confinement(settings.pulse_home, Path(each or ""), Means.LANDLOCK) for each in folders]
    exposed = {path for each in each_folder for path in each.exposed}
    closed = {path for each in each_folder for path in each.closed if path.name and os.access(path, os.W_OK)}
    if exposed:
        mend = f"move that out of the temporary folder, or {ALLOW_NAMESPACES}"
        yield _note(f"Landlock alone cannot hide {_named(exposed)} from steps; {mend}.")
    if closed:
        mend = f"if one needs to, move Pulse’s store and .env out from there, or {ALLOW_NAMESPACES}"
        yield _note(f"With Landlock alone, steps cannot make files directly in {_named(closed)}; {mend}.")


def _named(paths: set[Path]) -> str:
    outermost_first = [str(path) for path in sorted(paths, key=lambda path: (len(path.parts), path))]
    more = len(paths) - MOST_NAMED
    return phrases.listed(outermost_first[:MOST_NAMED] + [f"{more} more"] * (more > 0))


def _note(says: str) -> Finding:
    return Finding("Steps", Health.NOTE, says)
