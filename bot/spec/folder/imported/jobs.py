"""The jobs found in a file, as schedules for workflow.yml."""

import json
from dataclasses import dataclass, field

from bot.lib.validation import validated
from bot.spec import ScheduleSpec
from bot.spec.workflow import MOST_SCHEDULES
from pulse.errors import Refusal


@dataclass
class Jobs:
    # The lines under `schedules:`.
    lines: list[str] = field(default_factory=list)
    # The route of each schedule that is in force.
    routes: list[str] = field(default_factory=list)
    # What is not watched, and why.
    left_out: list[str] = field(default_factory=list)
    # What is watched, but perhaps not as its owner expects.
    remarks: list[str] = field(default_factory=list)

    def add(self, route: str, schedules: list[dict[str, str]], *, paused: bool = False) -> None:
        """Adds all of a job's schedules, or refuses them all."""
        for schedule in schedules:
            validated(ScheduleSpec, schedule | {"route": route})
        if not paused and len(self.routes) + len(schedules) > MOST_SCHEDULES:
            raise Refusal(f"a workflow holds {MOST_SCHEDULES} schedules; move the rest to a second one.")
        for schedule in schedules:
            stated = ({"route": route} | schedule).items()
            keys = ", ".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in stated)
            self.lines.append(f"  {'# ' * paused}- {{{keys}, external: true}}")
            self.routes += [] if paused else [route]
