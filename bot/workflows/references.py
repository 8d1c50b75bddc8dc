"""The reference map: whatever a plan names that is not there. It is code alone, and takes no model."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot import phrases
from bot.spec import StepSpec, WorkflowSpec

# Raising this has every plan reviewed again.
RULES = 1
SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".R")


def search_path() -> str:
    """Where a step's command is looked for. It finds `pulse` even if Pulse was started by its full path."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])


def all_breaks(spec: WorkflowSpec, folder: str | None) -> list[str]:
    in_a_route = {step for steps in spec.routes.values() for step in steps}
    names = [*spec.routes, *(name for name in spec.steps if name not in in_a_route)]
    found = [each for name in names for each in breaks(spec, name, folder)]
    known = {"", *spec.routes, *spec.steps}
    for schedule in spec.schedules if spec.steps else ():
        if not schedule.external and schedule.route not in known:
            found.append(f"A schedule names the route {schedule.route}, which the plan lacks.")
    return list(dict.fromkeys(found))


def breaks(spec: WorkflowSpec, name: str, folder: str | None) -> list[str]:
    """Of one route, or of one step that is in none."""
    here = Path(folder) if folder and os.path.isdir(folder) else None  # noqa: PTH112
    found, names = [], spec.routes.get(name, [name])
    for place, each in enumerate(names):
        if step := spec.steps.get(each):
            missing = [
                *_metrics(spec, step),
                *_inputs(spec, step, names[place:], here),
                *(_command(spec, step, here) if here else ()),
            ]
            found += [f"The step {each} {what}." for what in missing]
        else:
            found.append(f"The route {name} names the step {each}, which the plan lacks.")
    return list(dict.fromkeys(found))


def _metrics(spec: WorkflowSpec, step: StepSpec) -> Iterator[str]:
    known = {name.casefold() for name in spec.metrics}
    for metric in step.measures:
        if metric.casefold() not in known:
            yield f"measures {metric}, which is not one of the goal’s metrics"


def _inputs(
    spec: WorkflowSpec, step: StepSpec, not_yet_run: Sequence[str], here: Path | None
) -> Iterator[str]:
    """An input may come from another route's run, or be a file that is simply kept in the folder."""
    for needed in step.needs:
        makers = [name for name, each in spec.steps.items() if needed in each.produces]
        if (here and os.path.exists(here / needed)) or set(makers) - set(not_yet_run):  # noqa: PTH110
            continue
        if not makers:
            yield f"needs {needed}, which no step produces"
        elif needed not in step.produces:
            yield f"needs {needed}, which {phrases.listed(makers)} produces only after it"


def _command(spec: WorkflowSpec, step: StepSpec, here: Path) -> Iterator[str]:
    program, *arguments = step.command or [""]
    produced = {os.path.normpath(made) for each in spec.steps.values() for made in each.produces}

    def can_tell(word: str) -> bool:
        return bool(word) and "${" not in word and os.path.normpath(word) not in produced

    path = step.env.get("PATH", search_path())
    if can_tell(program) and can_tell(path):
        if "/" in program and not os.path.isfile(here / program):  # noqa: PTH113
            yield f"runs {program}, which is not there"
        elif "/" in program and not os.access(here / program, os.X_OK):
            yield f"runs {program}, which is not executable"
        elif "/" not in program and not shutil.which(program, path=_from(here, path)):
            yield f"runs {program}, which is not installed"
    # Only right after an interpreter is a file's name sure to be a script, and not an output.
    is_interpreter = re.fullmatch(r"python[\d.]*|(ba|z)?sh|node|ruby|perl|php|Rscript", Path(program).name)
    script = arguments[0] if is_interpreter and arguments else ""
    if can_tell(script) and script.endswith(SCRIPTS) and not os.path.isfile(here / script):  # noqa: PTH113
        yield f"runs {script}, which is not in the workflow’s folder"


def _from(here: Path, path: str) -> str:
    return os.pathsep.join(str(here / each) for each in path.split(os.pathsep))
