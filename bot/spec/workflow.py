"""The top level of workflow.yml."""

from datetime import time, timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_serializer, field_validator, model_validator

from bot.lib.durations import Duration, format_duration
from bot.lib.validation_errors import FieldError
from bot.spec.alerts import AlertsSpec
from bot.spec.connectors import WatchSpec, parts_of
from bot.spec.github import GitHubWatch
from bot.spec.metrics import MetricSpec
from bot.spec.names import FINDING_A_USER_ID, Name, Slug, UserId, name_from_slug
from bot.spec.readable import MOST_READABLE, Readable, is_database
from bot.spec.schedules import FailAfter, ScheduleSpec
from bot.spec.steps import BuilderSpec, Lines, Names, StepSpec
from bot.spec.times import TimeOfDay, ZoneName
from bot.spec.values import ANY_CASE, BRACKETS_OPTIONAL, ONE_LINE, Number, Section

MOST_METRICS = 50
MOST_SCHEDULES = 50
MOST_MEMBERS = 30

Permission = Annotated[Literal["auto", "ask"], ANY_CASE]
WITHOUT_REPEATS = AfterValidator(lambda items: list(dict.fromkeys(items)))


class Autonomy(Section):
    run: Permission = "auto"
    outward: Permission = "ask"
    change: Permission = "ask"
    answer: Annotated[Literal["recommend", "act"], ANY_CASE] = "recommend"


class Budget(Section):
    monthly_usd: Annotated[Number, Field(ge=0)] | None = None


class WorkflowSpec(Section):
    slug: Slug = Field(description="a short name for commands, such as my-letter")
    name: Annotated[str, Field(max_length=60), ONE_LINE] = ""
    owner: UserId = Field(description=f"a Slack user id; {FINDING_A_USER_ID}")
    collaborators: Annotated[list[UserId], BRACKETS_OPTIONAL, WITHOUT_REPEATS] = Field(default=[])
    private: bool = False
    timezone: ZoneName | None = None
    check_at: TimeOfDay = time(9)
    metrics: dict[Name, MetricSpec] = Field(default={}, max_length=MOST_METRICS)
    no_run_after: Duration | None = timedelta(days=3)
    stuck_after: Duration | None = None
    fail_after: FailAfter | None = None
    # While on it shows in no fingerprint, as before this key existed.
    unusual_runs: bool = Field(default=True, repr=False, exclude_if=bool)
    alerts: AlertsSpec = AlertsSpec()
    escalate_after: Duration = timedelta(days=1)
    model: bool = True
    autonomy: Autonomy = Autonomy()
    budget: Budget = Budget()
    steps: dict[Name, StepSpec] = Field(default={})
    routes: dict[Name, Names] = Field(default={})
    schedules: list[ScheduleSpec] = Field(default=[], max_length=MOST_SCHEDULES)
    github: GitHubWatch | None = None
    builder: BuilderSpec | None = None
    members: Annotated[list[Slug], BRACKETS_OPTIONAL, WITHOUT_REPEATS] = Field(
        default=[], max_length=MOST_MEMBERS
    )
    resources: Lines = Field(default=[])
    readable: Annotated[list[Readable], BRACKETS_OPTIONAL, WITHOUT_REPEATS] = Field(
        default=[], max_length=MOST_READABLE, repr=False, exclude_if=lambda entries: not entries
    )

    @property
    def databases(self) -> list[str]:
        """Those that the agent may read."""
        return list(filter(is_database, self.readable))

    @property
    def primary(self) -> str | None:
        return next(iter(self.metrics), None)

    @property
    def watched_for_anomalies(self) -> list[str]:
        """The primary metric unless it says otherwise, and the supporting ones that ask for it."""
        return [
            name
            for name, each in self.metrics.items()
            if each.unusual or (each.unusual is None and name == self.primary)
        ]

    @property
    def watches(self) -> dict[str, WatchSpec]:
        """The services whose runs it watches, by their keys."""
        return {key: watch for key in WATCHES if (watch := getattr(self, key))}

    @property
    def watched_routes(self) -> set[str]:
        return {route for watch in self.watches.values() for route in watch.workflows.values()}

    def schedules_of(self, route: str) -> list[ScheduleSpec]:
        """The schedules that a run of this route meets. One with no route takes what no other claims."""
        own = [each for each in self.schedules if each.route == route]
        return own or [each for each in self.schedules if not each.route]

    def silence_allowed(self, route: str) -> timedelta | None:
        """How long a route that no schedule covers may go without a run. None if it is not expected.

        Beside schedules, a route that the plan lists and gives none runs on demand.
        """
        on_demand = not route or route in self.routes or route in self.steps
        return None if self.schedules and (on_demand or self.schedules_of(route)) else self.no_run_after

    def fail_after_of(self, route: str) -> int | None:
        """How many failures in a row raise an alarm, where that is stated."""
        stated = (each.fail_after for each in self.schedules_of(route) if each.fail_after)
        return min(stated, default=self.fail_after)

    @field_validator("no_run_after", mode="before")
    @classmethod
    def _read_off(cls, value: object) -> object:
        return None if str(value).strip().lower() in ("off", "no", "false", "never") else value

    @field_serializer("no_run_after", when_used="json")
    def _write_off(self, duration: timedelta | None) -> str:
        return "off" if duration is None else format_duration(duration)

    @field_serializer("model", when_used="json")
    def _write_on_or_off(self, model: bool) -> str:
        return "on" if model else "off"

    @field_validator("metrics", mode="before")
    @classmethod
    def _settings_are_indented(cls, metrics: object) -> object:
        for name, value in metrics.items() if isinstance(metrics, dict) else ():
            if name in (*MetricSpec.model_fields, "from") and isinstance(value, str) and value:
                raise FieldError("this is a setting of one metric; indent it under that metric's name.", name)
        return metrics

    @field_validator("metrics")
    @classmethod
    def _names_differ_beyond_case(cls, metrics: dict[str, MetricSpec]) -> dict[str, MetricSpec]:
        spellings: dict[str, str] = {}
        for name in metrics:
            if (first := spellings.setdefault(name.casefold(), name)) != name:
                raise FieldError(f"it differs from {first} only in letter case; rename one of them.", name)
        return metrics

    @model_validator(mode="after")
    def _shared_goal_only_gathers(self) -> Self:
        if self.members and self.steps:
            raise FieldError("a shared goal has no steps; move them to a member, or remove members.", "steps")
        if self.slug in self.members:
            raise FieldError(f"a shared goal cannot be its own member; remove {self.slug}.", "members")
        return self

    @model_validator(mode="after")
    def _name_defaults_to_slug(self) -> Self:
        if not self.name:
            object.__setattr__(self, "name", name_from_slug(self.slug))
        return self


WATCHES = parts_of(WorkflowSpec, WatchSpec)
