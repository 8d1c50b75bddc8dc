"""Every goal of the crowd in trouble at once, until each has its alarm."""

import time

from benchmarks.speed.load import clicking
from benchmarks.speed.rig import Rig
from benchmarks.speed.tables import Figure, clicks_figure, time_figure
from bot.lib import clock

_CROWD = "select id from workflow where owner like 'UOWNER%'"
_STALE = f"""{_CROWD} and spec like '%"schedules":[]%' and id % 2"""
_FRESHER = """replace(spec, '"fresh_for":null', '"fresh_for":"1s"')"""
_A_RUN_EACH = f"""
    insert into run (workflow_id, key, route, status, started_at, ended_at, error, stopped, steps)
    select id, 'last', 'main', {{}}, false, '[]' from ({_CROWD})
"""
# By trouble: the alarms that it raises, and the statements that bring it about.
TROUBLES = {
    # A third each: the schedule is missed, the runs have stopped, and the readings are stale.
    "overdue": (
        "'no_run', 'stale'",
        f"update route set heard_at = :long_ago where workflow_id in ({_CROWD} except {_STALE})",
        f"update workflow set spec = {_FRESHER}, status_due_at = :now where id in ({_STALE})",
    ),
    "failing": ("'failing'", _A_RUN_EACH.format("'failed', :earlier, :now, 'Exit status 1'")),
    "stuck": ("'stuck'", _A_RUN_EACH.format("'started', :earlier, null, null")),
}


async def all_in_trouble(rig: Rig, trouble: str) -> list[Figure]:
    kinds, *causes = TROUBLES[trouble]
    await rig.rest()
    rig.sql("begin immediate")
    for cause in (*causes, f"update workflow set alarms_due_at = :now where id in ({_CROWD})"):
        rig.sql(cause, long_ago=clock.now() - 5 * clock.DAY, earlier=clock.now() - 90 * clock.MINUTE)
    goals, before = rig.sql(f"select count(*) from ({_CROWD})"), rig.newest("alarm")
    rig.sql("commit")

    # An alarm is stored together with its message, or with its place in one that was just sent.
    raised = f"id > :id and kind in ({kinds}) and workflow_id in ({_CROWD})"
    queued = f"select count(distinct workflow_id) from alarm where {raised}"
    began = time.perf_counter()
    async with clicking(rig) as waits:
        await rig.until(lambda: rig.newest("alarm") - before >= goals and rig.sql(queued, id=before) >= goals)
        seconds = time.perf_counter() - began
    return [
        time_figure(f"{goals:,} {trouble} goals to alarms queued", seconds, 3),
        clicks_figure("Click to acknowledgement, meanwhile", waits),
    ]
