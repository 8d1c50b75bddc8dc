"""Gets reports to Pulse in order: now if it can, and otherwise with a later command."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Callable

from pulse.api import Busy, Client, Json, Rejected, Unreachable
from pulse.errors import Refusal
from pulse.notices import tell
from pulse.spool import Spool

CATCH_UP_SECONDS = 5
# After a try that ran out of time, the same command's next reports do not each wait as long again.
REST_SECONDS = 5
# For an urgent report, when Pulse asks the command to slow down.
LONGEST_WAIT_SECONDS = 5


class ReportSender:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._spool = Spool(client.token)
        self._resting_until = 0.0
        self._is_down = False

    def send(self, path: str, body: object, *, urgent: bool = False) -> Json | None:
        """Sends a report, and gives the reply, or None if it was kept. An urgent one overtakes a backlog."""
        if (reply := self._try(self._in_order, path, body)) is None and urgent and not self._is_down:
            reply = self._try(self._ahead, path, body)
        if reply is None:
            self._keep(path, body)
        return reply

    def _try(self, way: Callable[[str, object], Json | None], path: str, body: object) -> Json | None:
        try:
            return way(path, body)
        except Unreachable as error:
            tell(str(error))
            self._is_down = not isinstance(error, Busy)
            if isinstance(error, Busy) or isinstance(error.__cause__, socket.timeout):
                self._rest()
            return None

    def _in_order(self, path: str, body: object) -> Json | None:
        if time.monotonic() >= self._resting_until:
            if self.catch_up():
                return self._post(path, body)
            self._rest()
        return None

    def _ahead(self, path: str, body: object) -> Json:
        try:
            return self._post(path, body)
        except Busy as busy:
            if busy.seconds > LONGEST_WAIT_SECONDS:
                raise
            time.sleep(busy.seconds)
            return self._post(path, body)

    def catch_up(self) -> bool:
        """Sends what earlier commands left, and says whether that was all of it."""
        self._spool.remember(self._client.workflow_mark)
        if not self._spool.waiting():
            return True
        deadline = time.monotonic() + CATCH_UP_SECONDS
        try:
            with self._spool.locked(deadline) as held:
                for file in self._spool.waiting():
                    if not held or time.monotonic() > deadline:
                        return False
                    self._resend(file)
        except OSError as error:
            tell(f"The reports waiting in {self._spool.folder} cannot be sent ({error.strerror}).")
        return True

    def _resend(self, file: str) -> None:
        try:
            self._post(*self._spool.read(file))
        except Rejected as refusal:
            self._set_aside(file, str(refusal))
        except (ValueError, TypeError):
            self._set_aside(file, "Its file is damaged.")
        else:
            os.remove(file)

    def _set_aside(self, file: str, reason: str) -> None:
        os.replace(file, refused := file.removesuffix(".json") + ".refused")
        tell(f"An earlier report is set aside as {refused}: {reason}")

    def _post(self, path: str, body: object) -> Json:
        reply = self._client.post(path, body)
        self._is_down = False
        self._spool.remember(self._client.workflow_mark)
        for warning in reply.get("warnings", ()):
            tell(warning)
        return reply

    def _rest(self) -> None:
        self._resting_until = time.monotonic() + REST_SECONDS

    def _keep(self, path: str, body: object) -> None:
        try:
            self._spool.keep(path, body)
        except OSError as error:
            raise Refusal(
                f"The report could be neither sent nor kept in {self._spool.root} "
                f"({error.strerror}); set PULSE_SPOOL to a folder that this user can write."
            ) from error
        tell(f"The report has not reached Pulse. It is kept in {self._spool.folder}, to go with a later one.")


_senders: dict[tuple[str, str, str], ReportSender] = {}


def sender_for(client: Client) -> ReportSender:
    """The process's one sender for these settings, so that a loop of reports waits out a hung Pulse once."""
    return _senders.setdefault((client.url, client.token, Spool(client.token).root), ReportSender(client))
