"""The message about a dropped file."""

from blocks import imports
from blocks.kit import Drawn
from bot.imports import merge
from bot.imports.extract import Extract
from bot.imports.imports import Receipt, find, questions, require_fitting
from bot.messages import views
from bot.workflows.access import Role
from jobs.screens.screen import Screen
from pulse.errors import Refusal
from storage.tables import Import, ImportState, Workflow


def dropped_file(screen: Screen, view: views.DroppedFile) -> Drawn:
    workflow = screen.steered_goal(view.goal, "import history")
    offered = find(screen.tx, workflow, view.id)
    if offered.state in (ImportState.CANCELLED, ImportState.UNDONE):
        return imports.closed(offered)
    screen.follow("import", offered.id)
    screen.follow("access", workflow.id)
    match offered.state:
        case ImportState.READING:
            return imports.reading(offered)
        case ImportState.STORING | ImportState.UNDOING:
            return imports.under_way(offered)
        case ImportState.ASKING:
            return imports.asking(workflow, offered, questions(offered)[0])
        case ImportState.READY:
            return _preview(screen, workflow, offered)
        case ImportState.STORED:
            receipt = Receipt.model_validate_json(offered.content)
            return imports.stored(workflow, offered, receipt, for_owner=screen.offers(workflow, Role.OWNER))
    return imports.unreadable(offered, offered.content)


def _preview(screen: Screen, workflow: Workflow, offered: Import) -> Drawn:
    extract = Extract.model_validate_json(offered.content)
    try:
        require_fitting(workflow, extract)
    except Refusal as refusal:
        return imports.unreadable(offered, str(refusal))
    return imports.preview(workflow, offered, extract, merge.plan(screen.tx, workflow, extract).tally)
