"""When a change of status is news. What is shown follows every reading; only the telling is calm."""

from bot.lib import clock
from bot.metrics.status.assessment import Assessment, Course, assessment_of
from bot.metrics.status.bands import ON_TRACK_FROM, percent
from storage.tables import Status, Workflow

SEVERITY = {Status.ON_TRACK: 0, Status.AT_RISK: 1, Status.OFF_TRACK: 2}
# From the first of three daily checks to the last.
HOLDS_FOR = 2 * clock.DAY
# In percentage points: a chance this near the edge of "on track" may cross it again tomorrow.
MARGIN = 10


def note_check(workflow: Workflow) -> None:
    """Keeps count of how long the daily checks have found this status."""
    status = _status(workflow)
    if status != workflow.checked_status or workflow.checked_status_since is None:
        workflow.checked_status, workflow.checked_status_since = status, clock.today(workflow.timezone)


def has_turned(workflow: Workflow) -> bool:
    """A clear turn for the worse is news at once; a marginal one, or a clear recovery, once it has held."""
    status, assessment, today = _status(workflow), assessment_of(workflow), clock.today(workflow.timezone)
    if status is None or status is workflow.told_status:
        return False
    has_held = (
        status is workflow.checked_status and today - (workflow.checked_status_since or today) >= HOLDS_FOR
    )
    if SEVERITY[status] < SEVERITY[workflow.told_status]:
        return status is Status.ON_TRACK and has_held and not _is_marginal(assessment)
    cannot_wait = assessment.by is not None and assessment.by - today <= HOLDS_FOR
    return has_held or cannot_wait or not _is_marginal(assessment)


def lingers(workflow: Workflow) -> bool:
    """Whether its owner has been told that it is not on track, and it still is not."""
    return _status(workflow) not in (None, Status.ON_TRACK) and workflow.told_status is not Status.ON_TRACK


def note_shown(workflow: Workflow) -> None:
    """Records that a message shows its status. A marginal turn is still to be told, should it hold."""
    status = _status(workflow)
    if status and (SEVERITY[status] < SEVERITY[workflow.told_status] or has_turned(workflow)):
        workflow.told_status = status


def _status(workflow: Workflow) -> Status | None:
    """None while it is not measured or has an odd number, which is for an alarm to say."""
    is_in_doubt = workflow.status is Status.AT_RISK and assessment_of(workflow).has_odd_number
    return None if workflow.status is Status.NOT_MEASURED or is_in_doubt else workflow.status


def _is_marginal(assessment: Assessment) -> bool:
    if assessment.chance is not None:
        return ON_TRACK_FROM - MARGIN <= percent(assessment.chance) < ON_TRACK_FROM + MARGIN
    return assessment.course in (Course.SLIPPING, Course.STALLED)
