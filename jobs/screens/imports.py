"""The message about a dropped file."""

from blocks import imports
from blocks.kit import Drawn
from bot import shows
from bot.access import Role
from bot.errors import Refusal
from bot.history import merging
from bot.history.extracting import Extract
from bot.history.imports import Receipt, find, questions, require_fitting
from jobs.screens.screen import Screen
from storage.tables import Import, ImportState, Workflow


def dropped_file(screen: Screen, show: shows.DroppedFile) -> Drawn:
    workflow = screen.goal(show.goal, Role.COLLABORATOR if screen.viewer else Role.MEMBER, "import history")
    offered = find(screen.tx, workflow, show.id)
    if offered.state in (ImportState.CANCELLED, ImportState.UNDONE):
        return imports.closed(offered)
    screen.follow("import", offered.id)
    match offered.state:
        case ImportState.READING:
            return imports.reading(offered)
        case ImportState.ASKING:
            return imports.asking(workflow, offered, questions(offered)[0])
        case ImportState.READY:
            return _preview(screen, workflow, offered)
        case ImportState.STORED:
            receipt = Receipt.model_validate_json(offered.content)
            return imports.stored(workflow, offered, receipt, for_owner=screen.offers(workflow, Role.OWNER))
    return imports.unreadable(offered, offered.content)


def _preview(screen: Screen, workflow: Workflow, offered: Import) -> Drawn:
    screen.follow("access", workflow.id)
    extract = Extract.model_validate_json(offered.content)
    try:
        require_fitting(workflow, extract)
    except Refusal as refusal:
        return imports.unreadable(offered, str(refusal))
    return imports.preview(workflow, offered, extract, merging.plan(screen.tx, workflow, extract).tally)
