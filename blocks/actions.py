"""What buttons and forms ask for. Their values are only claims: every handler checks who is asking."""

from enum import StrEnum

from pydantic import BaseModel


class Action(StrEnum):
    CHOOSE = "choose"
    REFUSE = "refuse"
    RETRY = "retry"
    STOP_CHASING = "stop_chasing"
    TAKE = "take"
    LET_GO = "let_go"
    SNOOZE = "snooze"
    FORGET_ROUTE = "forget_route"
    PAUSE = "pause"
    RESUME = "resume"
    SNOOZE_JOB = "snooze_job"
    PAUSE_JOB = "pause_job"
    RESUME_JOB = "resume_job"
    VOUCH = "vouch"
    REJECT = "reject"
    NEW_NORMAL = "new_normal"
    CONFIRM_RUN = "confirm_run"
    UNDO = "undo"
    UNDO_CHANGE = "undo_change"
    FOCUS_DONE = "focus_done"
    FOCUS_DROP = "focus_drop"
    FORGET_LINE = "forget_line"
    REMOVE_NOTE = "remove_note"
    CANCEL_REMINDER = "cancel_reminder"
    MAKE_PRIMARY = "make_primary"
    REMOVE_METRIC = "remove_metric"
    NEW_TOKEN = "new_token"
    BUILDER_TOKEN = "builder_token"
    REPLACE_PING = "replace_ping"
    REPLACE_SIGNING = "replace_signing"
    REVOKE = "revoke"
    KEEP_REPORTING = "keep_reporting"
    IMPORT = "import"
    IMPORT_ANSWER = "import_answer"
    IMPORT_AGAIN = "import_again"
    IMPORT_CANCEL = "import_cancel"
    IMPORT_COUNT_FROM = "import_count_from"
    IMPORT_UNDO = "import_undo"
    EXPORT_LOG = "export_log"
    EXPORT_RESULTS = "export_results"
    TALK = "talk"
    PICK = "pick"
    MENU = "menu"
    # These two carry a View: in place of the present one, or in a modal over it.
    TURN = "turn"
    OPEN = "open"


class Form(StrEnum):
    """The forms. Each value is both the id of the button that opens one and the form's own id."""

    NEW = "new_goal"
    EDIT = "edit_goal"
    METRIC = "edit_metric"
    CHANGE = "change"
    DRAFT = "draft"
    REPORT = "report"
    LINE = "memory_line"
    AUTONOMY = "autonomy"
    FOCUS = "focus"


class Target(BaseModel):
    goal: int | None = None
    # A decision, a reading, a line of memory or of the log, a focus area, an import, an alarm or their batch.
    id: int | None = None
    # An option's place, a number of days, or the version of a preview.
    number: int = 0
    # A metric, a route, a roundup, a waiting message, an answer, a draft's version, or what a form edits.
    name: str | None = None
    # For a form: the View that it was opened from, and the response URL if that was in a private message.
    back: str | None = None
    respond: str | None = None

    @property
    def value(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
