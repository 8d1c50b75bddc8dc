"""Every table, importable from one place."""

from storage.tables import after_run, connectors, replicas, revocations
from storage.tables.agent import (
    Conversation,
    Entry,
    Finding,
    ModelState,
    Purpose,
    Review,
    Spend,
    Turn,
    TurnKind,
    Wake,
)
from storage.tables.alarms import Alarm, AlarmKind
from storage.tables.builder import (
    Errand,
    ErrandKind,
    ErrandState,
    Inquiry,
    Learning,
    NextMove,
    PlanReview,
    Store,
)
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
from storage.tables.files import Import, ImportState, LogExport
from storage.tables.messages import Digest, Incoming, Message, Shown, Thread, Via
from storage.tables.readings import DaySum, Reading, ReadingState
from storage.tables.runs import Route, Run, RunStatus
from storage.tables.work import (
    Authority,
    Concern,
    ConcernState,
    Focus,
    FocusState,
    Launch,
    LaunchState,
    Revision,
)
from storage.tables.workflows import Lifesign, Membership, Outage, Person, Status, Steward, Token, Workflow

__all__ = [
    "Alarm", "AlarmKind", "Author", "Authority", "Concern", "ConcernState", "Conversation",
    "DaySum", "Decision",
    "DecisionKey", "DecisionKind", "DecisionState", "Digest", "Entry", "Errand", "ErrandKind", "ErrandState",
    "Finding", "Focus", "FocusState", "Import", "ImportState", "Incoming", "Inquiry", "Launch", "LaunchState",
    "Learning", "Lifesign", "LogEntry", "LogExport", "Membership", "MemoryLine", "Message", "ModelState",
    "NextMove", "Note", "Outage", "Person", "PlanReview", "Purpose", "Reading", "ReadingState", "Review",
    "Revision", "Route", "Run", "RunStatus", "Section", "Shown", "Source", "Spend", "Status", "Steward",
    "Store", "Thread", "Token", "Turn", "TurnKind", "Via", "Wake", "Workflow", "after_run", "connectors",
    "replicas", "revocations",
]  # fmt: skip
