"""Every table, importable from one place."""

from storage.tables import after_run, connectors, replicas, revocations
from storage.tables.agent import (
    Conversation,
    Entry,
    Finding,
    ModelState,
    Purpose,
    Reminder,
    Review,
    Spend,
    Turn,
    TurnKind,
    Wakeup,
)
from storage.tables.alarms import Alarm, AlarmKind, Alert, AlertVia
from storage.tables.anomalies import Anomaly, AnomalyAnswer, Note
from storage.tables.builder import (
    BuilderTask,
    BuilderTaskKind,
    BuilderTaskState,
    Inquiry,
    Learning,
    NextMove,
    PlanReview,
    Store,
)
from storage.tables.decisions import (
    Author,
    DailyLine,
    Decision,
    DecisionKey,
    DecisionKind,
    DecisionState,
    Draft,
    LogEntry,
    MemoryLine,
    Section,
    Source,
)
from storage.tables.files import Attachment, AttachmentContent, Import, ImportState, Upload
from storage.tables.messages import Digest, Incoming, Message, Subscription, Thread, Via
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
from storage.tables.workflows import (
    Absence,
    LastSeen,
    Membership,
    Outage,
    PastMetrics,
    Person,
    Status,
    TeamSettings,
    Token,
    Workflow,
    WorkflowUser,
)

__all__ = [
    "Absence", "Alarm", "AlarmKind", "Alert", "AlertVia", "Anomaly", "AnomalyAnswer", "Attachment",
    "AttachmentContent", "Author", "Authority", "BuilderTask", "BuilderTaskKind", "BuilderTaskState",
    "Concern", "ConcernState", "Conversation", "DailyLine", "DaySum", "Decision", "DecisionKey",
    "DecisionKind", "DecisionState", "Digest", "Draft", "Entry", "Finding", "Focus", "FocusState", "Import",
    "ImportState", "Incoming", "Inquiry", "LastSeen", "Launch", "LaunchState", "Learning", "LogEntry",
    "Membership", "MemoryLine", "Message", "ModelState", "NextMove", "Note", "Outage", "PastMetrics",
    "Person", "PlanReview", "Purpose", "Reading", "ReadingState", "Reminder", "Review", "Revision",
    "Route", "Run", "RunStatus", "Section", "Source", "Spend", "Status", "Store", "Subscription",
    "TeamSettings", "Thread", "Token", "Turn", "TurnKind", "Upload", "Via", "Wakeup", "Workflow",
    "WorkflowUser", "after_run", "connectors", "replicas", "revocations",
]  # fmt: skip
