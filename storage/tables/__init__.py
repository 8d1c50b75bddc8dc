"""Every table, importable from one place."""

from storage.tables.decisions import (
    Author,
    Decision,
    DecisionKey,
    DecisionKind,
    DecisionState,
    LogEntry,
    MemoryLine,
    Note,
    Section,
    Source,
)
from storage.tables.goals import Lifesign, Membership, Outage, Person, Status, Steward, Token, Workflow
from storage.tables.messages import Digest, Incoming, Message, Shown, Thread, Via
from storage.tables.reports import Alarm, AlarmKind, Reading, ReadingState, Route, Run, RunStatus

__all__ = [
    "Alarm", "AlarmKind", "Author", "Decision", "DecisionKey", "DecisionKind", "DecisionState", "Digest",
    "Incoming", "Lifesign", "LogEntry", "Membership", "MemoryLine", "Message", "Note", "Outage", "Person",
    "Reading", "ReadingState", "Route", "Run", "RunStatus", "Section", "Shown", "Source", "Status", "Steward",
    "Thread", "Token", "Via", "Workflow",
]  # fmt: skip
