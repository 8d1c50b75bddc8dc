"""The message that joins the alarms of many goals."""

from blocks.kit import Drawn
from blocks.roundup import Row, roundup
from bot.alarms import ledger
from bot.messages import views
from jobs.screens.screen import Screen
from pulse.errors import NotFound


def alarm_roundup(screen: Screen, view: views.Roundup) -> Drawn:
    batches = ledger.in_roundup(screen.tx, view.key)
    goals = {goal.id: goal for goal in screen.visible(list(batches.values()))}
    rows = [
        Row(goals[goal], batch, ledger.in_batch(screen.tx, batch))
        for batch, goal in batches.items()
        if goal in goals
    ]
    if not rows:
        raise NotFound("These goals are no longer open to you.")
    for row in rows:
        if any(map(ledger.may_change, row.alarms)):
            screen.follow("alarms", row.workflow.id)
            screen.follow("roundup", view.key)
    return roundup(view.key, rows)
