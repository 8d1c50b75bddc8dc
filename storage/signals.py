"""Wake-ups that follow a commit. They only save waiting: whoever waits also polls."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sqlmodel import Session


def signal(tx: Session, topic: str) -> None:
    tx.info.setdefault("signals", set()).add(topic)


def signalled(tx: Session) -> set[str]:
    return set(tx.info.get("signals", ()))


class Signals:
    def __init__(self) -> None:
        self._listeners: defaultdict[str, set[Callable[[], None]]] = defaultdict(set)
        # Takes them to the other replicas.
        self.pass_on: Callable[[set[str]], None] | None = None

    @contextmanager
    def listening(self, topic: str, wake: Callable[[], None]) -> Iterator[None]:
        self._listeners[topic].add(wake)
        try:
            yield
        finally:
            self._listeners[topic].discard(wake)
            if not self._listeners[topic]:
                del self._listeners[topic]

    def committed(self, topics: set[str]) -> None:
        self.send(topics)
        if topics and self.pass_on:
            self.pass_on(topics)

    def send(self, topics: Iterable[str]) -> None:
        for topic in topics:
            for wake in list(self._listeners.get(topic, ())):
                wake()
