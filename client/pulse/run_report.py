"""What Pulse is told of one run: its start, its readings and its end."""

from __future__ import annotations

import os

from pulse.api import Client, Json, given, new_id, now
from pulse.command_output import MOST_WARNINGS, Printed, as_reading
from pulse.errors import Refusal
from pulse.notices import tell
from pulse.report_sender import sender_for
from pulse.settings import known_secrets

# Pulse takes only a few longer lists a minute. Of these, it takes all of a run's within its usual rate.
READINGS_A_REQUEST = 100


class RunReport:
    """Reports one run. Nothing that goes wrong in here may change how the job ends."""

    def __init__(self, route: str | None, id: str | None = None, started_at: str | None = None) -> None:
        self.id = id or new_id()
        self._run = given(id=self.id, route=route or None, started_at=started_at or now())
        # What Pulse said of the readings that it stored, and what was left out of the run.
        self.remarks: list[str] = []
        self._warnings: list[str] = []
        self._announced = False
        # The path of each file that has been sent, by the name that it was sent under.
        self._attached: dict[str, str] = {}
        self._sender = None
        try:
            self._sender = sender_for(Client())
        except Refusal as refusal:
            tell(f"This run is not reported: {refusal}")

    def start(self) -> None:
        if not self._announced:
            self._announced = True
            self._send("/v1/runs", {**self._run, "status": "started"})

    def warn(self, sentence: str) -> None:
        tell(sentence)
        if len(self._warnings) < MOST_WARNINGS and sentence not in self._warnings:
            self._warnings.append(sentence)

    def readings(self, printed: list[Printed]) -> None:
        if printed:
            # Pulse can tell a rerun's readings only if it knows their run.
            self.start()
        by_metric: dict[str, list[Json]] = {}
        for each in printed:
            by_metric.setdefault(each[0], []).append(as_reading(each, self.id, new_id()))
        # A request is stored whole or not at all, so one misspelt metric must not travel with the rest.
        for metric, readings in by_metric.items():
            for first in range(0, len(readings), READINGS_A_REQUEST):
                batch = readings[first : first + READINGS_A_REQUEST]
                reply = self._send("/v1/readings", batch, f"The readings of {metric}")
                self.remarks += reply.get("warnings", ())[: MOST_WARNINGS - len(self.remarks)]

    def attach(self, pattern: str) -> None:
        """Sends a file, or those that match a pattern. One that is missing is a warning, and no failure."""
        from glob import glob

        from pulse.attachments import MOST_FILES, read_file

        paths = [pattern] if os.path.exists(pattern) else sorted(glob(pattern)) or [pattern]
        if len(paths) > MOST_FILES:
            self.warn(f"{pattern} matches {len(paths)} files, of which the last {MOST_FILES} are attached.")
        for path in paths[-MOST_FILES:]:
            try:
                file = read_file(path, known_secrets())
            except Refusal as refusal:
                self.warn(str(refusal))
            else:
                # A file replaces another of its name, so a second from elsewhere is named by its path.
                if self._attached.setdefault(file["name"], os.path.abspath(path)) != os.path.abspath(path):
                    file["name"] = os.path.relpath(path).replace(os.sep, "-").lstrip(".-")[-200:]
                self._send("/v1/files", {**file, "run": self.id}, f"The file {file['name']}")

    def end(self, **outcome: object) -> None:
        report = {**self._run, "ended_at": now(), **given(**outcome, warnings=self._warnings or None)}
        self._send("/v1/runs", report, urgent=True)

    def _send(
        self, path: str, body: object, what: str = "A report of this run", *, urgent: bool = False
    ) -> Json:
        try:
            return (self._sender and self._sender.send(path, body, urgent=urgent)) or {}
        except Exception as error:
            self.warn(f"{what} could not be stored: {error}")
            return {}
