"""What a message is about. Its blocks are drawn from the present state each time it is sent."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from bot.lib import clock


class Say(BaseModel):
    """Plain words, in which each PERSON stands for one of `people`."""

    show: Literal["say"] = "say"
    text: str
    people: list[str] = []
    goal: int | None = None
    # The model wrote it.
    markdown: bool = False
    # Pulse's own small print under the model's words.
    aside: str | None = None


class Offer(BaseModel):
    """A command that the agent has prepared for a person. It has been pressed once nothing is `waiting`."""

    show: Literal["offer"] = "offer"
    goal: int
    command: str
    person: str
    waiting: str | None = None


class Reminders(BaseModel):
    show: Literal["reminders"] = "reminders"
    goal: int


class Help(BaseModel):
    show: Literal["help"] = "help"
    unknown: str | None = None
    # The word that was probably meant, and the help lines of all the words.
    meant: str | None = None
    listing: str = ""


class GoalList(BaseModel):
    show: Literal["list"] = "list"
    page: int = 0
    # Only those that the viewer steers, each in full.
    own: bool = False


class Picker(BaseModel):
    """Asks which goal the words in `waiting` are for."""

    show: Literal["picker"] = "picker"
    asker: str
    waiting: str
    misspelt: str | None = None
    # The words are for no goal but one that the asker steers.
    steered_only: bool = False


class FormButton(BaseModel):
    """A button that opens a form, which a typed word cannot do by itself."""

    show: Literal["form"] = "form"
    form: Literal["new", "edit", "report", "autonomy"]
    goal: int | None = None
    # Of the goal to be made.
    name: str | None = None


class GoalStatus(BaseModel):
    show: Literal["status"] = "status"
    goal: int
    not_understood: bool = False
    lead: str | None = None
    # Of a shared goal's members.
    page: int = 0


class Cards(BaseModel):
    show: Literal["cards"] = "cards"
    goal: int
    decisions: list[int]
    lead: str | None = None


class Decisions(BaseModel):
    """Whatever is open now, where Cards stays with the decisions that it was sent for."""

    show: Literal["decisions"] = "decisions"
    goal: int
    page: int = 0


class Metrics(BaseModel):
    show: Literal["metrics"] = "metrics"
    goal: int


class FocusAreas(BaseModel):
    show: Literal["focus"] = "focus"
    goal: int


class Listing(StrEnum):
    """A part of Details that can grow."""

    FINDINGS = "findings"
    PLAN_REVIEW = "plan_review"
    CONCERNS = "concerns"
    LEARNED = "learned"
    SHARED = "shared"
    ACTIVITY = "activity"


class Details(BaseModel):
    """The top of every list, or a page of `only` one."""

    show: Literal["details"] = "details"
    goal: int
    only: Listing | None = None
    page: int = 0


class Usage(BaseModel):
    show: Literal["usage"] = "usage"


class Alarms(BaseModel):
    show: Literal["alarms"] = "alarms"
    goal: int
    batch: int
    lead: str | None = None


class Roundup(BaseModel):
    """The alarms of many goals, in one message."""

    show: Literal["roundup"] = "roundup"
    key: str


class AlarmEnds(BaseModel):
    """Tells a channel that alarms which it was sent have ended."""

    show: Literal["ends"] = "ends"
    goals: list[int]
    alarms: list[int]


class Away(BaseModel):
    """An absence and its terms, for the owner or for the stand-in."""

    show: Literal["away"] = "away"
    absence: int


class Return(BaseModel):
    """What happened while the owner was away."""

    show: Literal["return"] = "return"
    absence: int
    goals: list[int]


class Handover(BaseModel):
    """Words about a hand-over, then what became of the goal's credentials. They show only its name."""

    show: Literal["handover"] = "handover"
    handed: int
    text: str
    people: list[str]
    # Set for its new owner, whose thread it then is.
    goal: int | None = None


class DraftText(BaseModel):
    show: Literal["draft"] = "draft"
    goal: int
    decision: int


class NumberRequest(BaseModel):
    show: Literal["request"] = "request"
    goal: int
    at: datetime
    for_review: bool = False


class Results(BaseModel):
    """How targets ended between two days. With no goal, those of every goal that the viewer may see."""

    show: Literal["results"] = "results"
    goal: int | None = None
    first: date | None = None
    last: date | None = None
    page: int = Field(default=0, ge=0)


class Echo(BaseModel):
    show: Literal["echo"] = "echo"
    goal: int
    reading: int


class Why(BaseModel):
    show: Literal["why"] = "why"
    goal: int
    metric: str
    day: date | None = None


class MetricChart(BaseModel):
    show: Literal["chart"] = "chart"
    goal: int
    metric: str
    days: int | None = None


class NoteEcho(BaseModel):
    show: Literal["note"] = "note"
    goal: int
    note: int


class Notes(BaseModel):
    show: Literal["notes"] = "notes"
    goal: int
    page: int = 0


class DroppedFile(BaseModel):
    show: Literal["file"] = "file"
    goal: int
    id: int


class Log(BaseModel):
    show: Literal["log"] = "log"
    goal: int
    page: int = 0
    from_details: bool = False


class Memory(BaseModel):
    show: Literal["memory"] = "memory"
    goal: int
    page: int = 0
    from_details: bool = False


class Jobs(BaseModel):
    show: Literal["jobs"] = "jobs"
    goal: int
    page: int = Field(default=0, ge=0)


class Job(BaseModel):
    show: Literal["job"] = "job"
    goal: int
    route: str
    # Of its runs, and of the list from which it was opened.
    page: int = Field(default=0, ge=0)
    listed_on: int = Field(default=0, ge=0)


class RunLog(BaseModel):
    """Of a run, or of whichever run an alarm now speaks of."""

    show: Literal["run_log"] = "run_log"
    goal: int
    run: int | None = None
    alarm: int | None = None
    page: int = 0


class Connect(BaseModel):
    show: Literal["connect"] = "connect"
    goal: int
    welcome: bool = False


class GoalNews(BaseModel):
    goal: int
    # What comes before all else: that the goal check failed.
    top: list[str] = []
    notes: list[str]
    decisions: list[int]


class Daily(BaseModel):
    show: Literal["daily"] = "daily"
    news: list[GoalNews]
    at: datetime = Field(default_factory=clock.now)


class Weekly(BaseModel):
    show: Literal["weekly"] = "weekly"
    goals: list[int]


class DigestPage(BaseModel):
    show: Literal["digest"] = "digest"
    at: datetime
    goals: list[int]
    decisions: list[int]
    folded: list[int] = []
    # Those that stand beneath their shared goal.
    members: list[int] = []
    weekly: bool = False
    # Which of the digest's messages this is, and how many it has.
    part: int = 1
    parts: int = 1


class Home(BaseModel):
    show: Literal["home"] = "home"
    goal: int | None = None
    # Of the list of goals, or of a shared goal's members.
    page: int = 0
    # The page of the list from which the goal was opened.
    listed_on: int = 0


View = (
    Say | Help | GoalList | Picker | FormButton | GoalStatus | Cards | Alarms | Echo | Log | Memory | Connect
    | Decisions | Metrics | Daily | Weekly | DigestPage | Home | Jobs | Job | RunLog
    | FocusAreas | Details | Usage | DroppedFile | Roundup | Why | MetricChart | NoteEcho | Notes
    | AlarmEnds | Handover | Away | Return | DraftText | NumberRequest | Results | Offer | Reminders
)  # fmt: skip

_VIEWS: TypeAdapter[View] = TypeAdapter(Annotated[View, Field(discriminator="show")])


def read_view(stored: str) -> View:
    return _VIEWS.validate_json(stored)


def goal_of(view: View) -> int | None:
    """The one goal that a message is about, which lends it its name and its thread."""
    if isinstance(view, Daily):
        return view.news[0].goal if len(view.news) == 1 else None
    return getattr(view, "goal", None)


def decisions_in(view: View) -> list[int]:
    match view:
        case Cards() | DigestPage():
            return view.decisions
        case Daily():
            return [decision for news in view.news for decision in news.decisions]
    return []
