"""What the page shows beside Slack itself: where it opens, an introduction, tips and terminals."""

from collections import deque
from collections.abc import Callable

KEPT_LINES = 200


class Terminal:
    def __init__(self, title: str, changed: Callable[[], None]) -> None:
        self.title = title
        self.lines: deque[str] = deque(maxlen=KEPT_LINES)
        self._changed = changed

    def write(self, line: str) -> None:
        self.lines.append(line.rstrip("\r\n"))
        self._changed()


class Guide:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.opening: tuple[str, str] | None = None  # a user and a channel
        self.intro = ""
        self.tips: list[str] = []
        self.terminals: list[Terminal] = []
        self._guide_changed = changed

    def terminal(self, title: str) -> Terminal:
        self.terminals.append(Terminal(title, self._guide_changed))
        self._guide_changed()
        return self.terminals[-1]
