"""The reference map: whatever a plan names that is not there. It is code alone, and takes no model.

A break stops someone's workflow, so whatever cannot be told for sure before the run is left to the run.
"""

import glob
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from bot.lib import phrases
from bot.spec import StepSpec, WorkflowSpec

# Raising this has every plan reviewed again.
RULES = 1
SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".R")
INTERPRETER = re.compile(r"python[\d.]*|(ba|z)?sh|node|ruby|perl|php|Rscript")
# A secret, an address, a whole tree, or a name that is filled in later, as in report-{date}.csv.
NOT_LITERAL = re.compile(r"[${<%]|://|\*\*")


@dataclass(frozen=True)
class _Place:
    """A step, as one route reaches it."""

    spec: WorkflowSpec
    route: str
    step: StepSpec
    before: Sequence[str]
    after: Sequence[str]


def search_path() -> str:
    """Where a step's command is looked for. It finds `pulse` even if Pulse was started by its full path."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])


def all_breaks(spec: WorkflowSpec, folder: str | None) -> list[str]:
    """All that a plan names and lacks. With no steps, routes and schedules only name reported runs."""
    if not spec.steps:
        return []
    in_a_route = {step for steps in spec.routes.values() for step in steps}
    names = [*spec.routes, *(name for name in spec.steps if name not in in_a_route)]
    found = [each for name in names for each in breaks(spec, name, folder)]
    known = {"", *spec.routes, *spec.steps}
    for schedule in spec.schedules:
        if not schedule.external and schedule.route not in known:
            lacking = f"A schedule names the route {schedule.route}, which the plan lacks"
            found.append(f"{lacking}; if it starts elsewhere, mark it external.")
    return list(dict.fromkeys(found))


def breaks(spec: WorkflowSpec, name: str, folder: str | None) -> list[str]:
    """The breaks of one route, or of one step that is in none."""
    here = Path(folder) if folder and os.path.isdir(folder) else None  # noqa: PTH112
    found, names = [], spec.routes.get(name, [name])
    for index, each in enumerate(names):
        if each not in spec.steps:
            found.append(f"The route {name} names the step {each}, which the plan lacks.")
            continue
        place = _Place(spec, name, spec.steps[each], names[:index], names[index + 1 :])
        # On a replica that lacks the folder, there is no telling what is kept in it.
        inputs = () if folder and not here else _inputs(place, here)
        missing = [*_metrics(place), *inputs, *_command(place, here)]
        found += [f"The step {each} {what}." for what in missing]
    return list(dict.fromkeys(found))


def _metrics(place: _Place) -> Iterator[str]:
    known = {name.casefold() for name in place.spec.metrics}
    for metric in place.step.measures:
        if metric.casefold() not in known:
            yield f"measures {metric}, which is not one of the goal’s metrics"


def _inputs(place: _Place, here: Path | None) -> Iterator[str]:
    for needed in place.step.needs:
        if NOT_LITERAL.search(needed) or (here and _is_kept(here, needed)):
            continue
        makers = _makers(place.spec, needed)
        if not makers:
            yield f"needs {needed}, which no step produces"
        elif place.step.command and all(_comes_too_late(place, maker) for maker in makers):
            # A step that runs elsewhere may have it from the run before, which Pulse cannot see.
            yield f"needs {needed}, which {phrases.listed(makers)} produces only after it"


def _is_kept(here: Path, name: str) -> bool:
    """Whether an input is a file that is simply there, such as a template."""
    name = os.path.expanduser(name)  # noqa: PTH111
    return _exists(here / name) or any(glob.iglob(name, root_dir=here))  # noqa: PTH207


def _makers(spec: WorkflowSpec, name: str) -> list[str]:
    return [maker for maker, step in spec.steps.items() if any(_covers(each, name) for each in step.produces)]


def _covers(produced: str, needed: str) -> bool:
    """Whether an output meets a need. Either may be a pattern, or a folder that holds the other."""
    made = re.sub(r"\$?\{.*?\}|<.*?>|%\w", "*", produced)
    made_parts, needed_parts = (PurePath(os.path.normpath(each.casefold())).parts for each in (made, needed))
    return all(
        one == other or fnmatchcase(one, other) or fnmatchcase(other, one)
        for one, other in zip(made_parts, needed_parts, strict=False)
    )


def _comes_too_late(place: _Place, maker: str) -> bool:
    runs_apart = any(maker in steps for name, steps in place.spec.routes.items() if name != place.route)
    runs_apart |= any(schedule.route == maker for schedule in place.spec.schedules)
    is_own = place.spec.steps[maker] is place.step
    return maker in place.after and not (maker in place.before or runs_apart or is_own)


def _command(place: _Place, here: Path | None) -> Iterator[str]:
    if not (here and place.step.command):
        return
    program, *arguments = place.step.command
    path = place.step.env.get("PATH", search_path())
    folders = [here / each for each in path.split(os.pathsep)]
    if "/" in program:
        if _can_tell(place, here, program) and not _exists(here / program):
            yield f"runs {program}, which is not there"
        elif _can_tell(place, here, program) and not os.access(here / program, os.X_OK):
            yield f"runs {program}, which is not executable"
    elif not shutil.which(program, path=os.pathsep.join(map(str, folders))):
        own_folders = path.split(os.pathsep) if "PATH" in place.step.env else []
        candidates = [program, *(f"{folder}/{program}" for folder in own_folders)]
        if all(_can_tell(place, here, each) for each in candidates):
            yield f"runs {program}, which is not installed"
    # Only right after an interpreter is a file's name sure to be a script, and not an output.
    script = arguments[0] if arguments and INTERPRETER.fullmatch(Path(program).name) else ""
    if script.endswith(SCRIPTS) and not script.startswith("-") and _can_tell(place, here, script):
        # A shell also looks for its script along the PATH.
        looked_in = [here, *folders] if program.endswith("sh") else [here]
        if not any(_exists(folder / script) for folder in looked_in):
            yield f"runs {script}, which is not in the workflow’s folder"


def _can_tell(place: _Place, here: Path, file: str) -> bool:
    """Whether a file can be judged now: not if a step may yet make it, as a build does without saying so."""
    if "${" in file or _makers(place.spec, file):
        return False
    earlier = [place.spec.steps[name] for name in place.before if name in place.spec.steps]
    words = [word for step in earlier for word in step.command or ()]
    named = re.compile(rf"(?<![\w.-]){re.escape(PurePath(file).name)}(?![\w.-])")
    return not words or (_exists((here / file).parent) and not any(map(named.search, words)))


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, this never raises, whatever the name."""
    return os.path.exists(path)  # noqa: PTH110
