"""Passes on to a command the signals that are sent to the `pulse run` around it."""

import signal
import subprocess
import sys
import threading

if sys.platform == "win32":
    # The console sends these to the command too, and there are no others to catch.
    STOPPING = CAUGHT = {signal.SIGINT, signal.SIGBREAK}
else:
    STOPPING = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
    CAUGHT = STOPPING | {signal.SIGUSR1, signal.SIGUSR2}
    FROM_KEYBOARD = {signal.SIGINT, signal.SIGQUIT}
SENT_BY_KERNEL = 0x80  # Linux's SI_KERNEL


class Forwarder:
    """Notes signals and passes them on. Make it before the command starts, so that none is missed."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self._process: subprocess.Popen[bytes] | None = None
        # What nohup ignores must stay ignored, for the command inherits that.
        self._handled = {number for number in CAUGHT if signal.getsignal(number) != signal.SIG_IGN}
        for number in self._handled:
            signal.signal(number, lambda number, _: self._pass_on(number))

    def attach(self, process: subprocess.Popen[bytes]) -> None:
        """Names the command. Call it before starting a thread, which inherits what is blocked here."""
        if sys.platform != "win32":
            self._process = process
            for number in set(self.received):
                process.send_signal(number)
        if sys.platform == "linux":
            signal.pthread_sigmask(signal.SIG_BLOCK, FROM_KEYBOARD)
            threading.Thread(target=self._watch_keyboard, daemon=True).start()

    def _pass_on(self, number: int) -> None:
        self.received.append(number)
        if self._process:
            self._process.send_signal(number)

    if sys.platform == "linux":

        def _watch_keyboard(self) -> None:
            """Passes on all but the terminal's Ctrl-C. The command has had that, and may be cleaning up."""
            while True:
                sent = signal.sigwaitinfo(FROM_KEYBOARD & self._handled)
                if sent.si_code == SENT_BY_KERNEL:
                    self.received.append(sent.si_signo)
                else:
                    self._pass_on(sent.si_signo)


def die_of_interrupt() -> None:
    """Ends this process by SIGINT. After any other end, a shell script would go on to its next line."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.raise_signal(signal.SIGINT)
