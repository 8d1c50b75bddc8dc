"""What a run printed, a page at a time. It is preformatted text, in which nothing is markup or a link."""

import re

from blocks.actions import Action
from blocks.jobs import name_of, result
from blocks.kit import Drawn, actions, code, context, link, section
from blocks.text import Json, brief, literal
from bot.lib import phrases
from bot.messages import views
from bot.reports.jobs import RunResult
from pulse.command_output import LOG_KEPT
from storage.tables import Run, Workflow

CHARACTERS_A_PAGE = 2_800
MOST_STEPS = 20
NO_LOG = "This run sent no log. `pulse run` sends a command’s output, and a ping sends its body."
# A terminal's colours and cursor moves, and the control characters that are left.
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


def log_page(view: views.RunLog, workflow: Workflow, run: Run, *, is_a_job: bool) -> Drawn:
    """Page 0 is the log's end, where a failure shows."""
    pages = _pages(run.log or "")
    page = max(0, min(view.page, len(pages) - 1))
    back = link(f"← {name_of(run.route)}", views.Job(goal=workflow.id, route=run.route))
    blocks = [
        *actions(back if is_a_job else None),
        section(f"*{literal(name_of(run.route))}* {result(RunResult.of(run))}"),
        *_beside_the_log(run) * (page == 0),
    ]
    if not pages:
        return Drawn("Log", [*blocks, context(NO_LOG)])

    def turn(label: str, to: int) -> Json | None:
        there = views.RunLog(goal=workflow.id, run=run.id, page=to)
        return link(label, there, Action.TURN) if 0 <= to < len(pages) else None

    place = f"Part {len(pages) - page} of {len(pages)}" * (len(pages) > 1)
    is_cut = page == len(pages) - 1 and len(run.log or "") >= LOG_KEPT - 1
    cut = f"Only a log’s last {LOG_KEPT:,} characters are kept." * is_cut
    blocks += [code(pages[page]), context(literal(workflow.name), place, cut)]
    return Drawn("Log", blocks + actions(turn("Earlier", page + 1), turn("Later", page - 1)))


def _beside_the_log(run: Run) -> list[Json]:
    steps = [f"{brief(step['name'])} {step['status']}" for step in run.steps[-MOST_STEPS:]]
    blocks = [context(f"Steps: {', '.join(steps)}")] if len(steps) > 1 else []
    if error := _as_text(run.error or ""):
        is_in_the_log = error in _as_text(run.log or "")[-CHARACTERS_A_PAGE // 2 :]
        blocks += [code(phrases.trimmed(error, CHARACTERS_A_PAGE))] * (not is_in_the_log)
    return blocks + [context(f":warning: {brief(each)}") for each in (run.warnings or [])[:3]]


def _pages(log: str) -> list[str]:
    """Cuts a log from its end, between lines where it can."""
    rest, pages = _as_text(log), []
    while len(rest) > CHARACTERS_A_PAGE:
        start = len(rest) - CHARACTERS_A_PAGE
        line_break = rest.find("\n", start, start + CHARACTERS_A_PAGE // 2)
        start = start if line_break < 0 else line_break + 1
        pages.append(rest[start:])
        rest = rest[:start].removesuffix("\n")
    return [each for each in (*pages, rest) if each.strip()]


def _as_text(output: str) -> str:
    return _CONTROLS.sub("", re.sub(r"\r\n?", "\n", output)).strip()
