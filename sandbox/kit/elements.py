"""The shapes and limits of Block Kit's text objects and interactive elements."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def holds_no_null(cls, given: Any) -> Any:
        if isinstance(given, dict) and (nulls := [key for key, value in given.items() if value is None]):
            raise ValueError(f"{nulls[0]} must be left out, not null")
        return given


class Plain(Shape):
    type: Literal["plain_text"]
    text: str = Field(min_length=1, max_length=3000)
    emoji: bool = True


class Mrkdwn(Shape):
    type: Literal["mrkdwn"]
    text: str = Field(min_length=1, max_length=3000)
    verbatim: bool = False


def at_most(limit: int) -> AfterValidator:
    def check(value: Plain | Mrkdwn) -> Plain | Mrkdwn:
        if len(value.text) > limit:
            raise ValueError(f"must be at most {limit} characters")
        return value

    return AfterValidator(check)


Text = Annotated[Plain | Mrkdwn, Field(discriminator="type")]
Id = Annotated[str, Field(min_length=1, max_length=255)]
Url = Annotated[str, Field(max_length=3000, pattern=r"^[a-z][a-z0-9+.-]*:\S+$")]
UserId = Annotated[str, Field(pattern=r"^[UW][A-Z0-9]+$")]
Number = Annotated[str, Field(pattern=r"^-?\d*\.?\d+$")]
DATE = r"^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$"
TIME = r"^([01]\d|2[0-3]):[0-5]\d$"


class Confirm(Shape):
    title: Annotated[Plain, at_most(100)]
    text: Annotated[Text, at_most(300)]
    confirm: Annotated[Plain, at_most(30)]
    deny: Annotated[Plain, at_most(30)]
    style: Literal["primary", "danger"] | None = None


class Option(Shape):
    text: Annotated[Text, at_most(75)]
    value: str = Field(min_length=1, max_length=150)
    description: Annotated[Text, at_most(75)] | None = None


class MenuOption(Option):
    text: Annotated[Plain, at_most(75)]


class OverflowOption(MenuOption):
    url: Url | None = None


class OptionGroup(Shape):
    label: Annotated[Plain, at_most(75)]
    options: list[MenuOption] = Field(min_length=1, max_length=100)


def check_choices(offered: list[Any], initial: list[Any]) -> None:
    if len({option.value for option in offered}) < len(offered):
        raise ValueError("options must have distinct values")
    if any(option is not None and option not in offered for option in initial):
        raise ValueError("an initial option must exactly match one of the options")


class Element(Shape):
    action_id: Id | None = None


class Confirmable(Element):
    confirm: Confirm | None = None


class Focusable(Element):
    focus_on_load: bool = False


class Prompting(Focusable):
    placeholder: Annotated[Plain, at_most(150)] | None = None


class Button(Confirmable):
    type: Literal["button"]
    text: Annotated[Plain, at_most(75)]
    value: str | None = Field(None, min_length=1, max_length=2000)
    url: Url | None = None
    style: Literal["primary", "danger"] | None = None
    accessibility_label: str | None = Field(None, max_length=75)


class Overflow(Confirmable):
    type: Literal["overflow"]
    options: list[OverflowOption] = Field(min_length=1, max_length=5)


class StaticSelect(Confirmable, Prompting):
    type: Literal["static_select"]
    options: list[MenuOption] = Field([], min_length=1, max_length=100)
    option_groups: list[OptionGroup] = Field([], min_length=1, max_length=100)
    initial_option: MenuOption | None = None

    @model_validator(mode="after")
    def offers_its_initial_option(self) -> Self:
        if bool(self.options) == bool(self.option_groups):
            raise ValueError("needs either options or option_groups")
        grouped = [option for group in self.option_groups for option in group.options]
        check_choices(self.options + grouped, [self.initial_option])
        return self


class RadioButtons(Confirmable, Focusable):
    type: Literal["radio_buttons"]
    options: list[Option] = Field(min_length=1, max_length=10)
    initial_option: Option | None = None

    @model_validator(mode="after")
    def offers_its_initial_option(self) -> Self:
        check_choices(self.options, [self.initial_option])
        return self


class Checkboxes(Confirmable, Focusable):
    type: Literal["checkboxes"]
    options: list[Option] = Field(min_length=1, max_length=10)
    initial_options: list[Option] = Field([], min_length=1)

    @model_validator(mode="after")
    def offers_its_initial_options(self) -> Self:
        check_choices(self.options, self.initial_options)
        return self


class DispatchConfig(Shape):
    trigger_actions_on: list[Literal["on_enter_pressed", "on_character_entered"]]


class TextInput(Prompting):
    type: Literal["plain_text_input"]
    initial_value: str = ""
    multiline: bool = False
    min_length: int = Field(0, ge=0, le=3000)
    max_length: int = Field(3000, ge=1, le=3000)
    dispatch_action_config: DispatchConfig | None = None

    @model_validator(mode="after")
    def fits_its_initial_value(self) -> Self:
        if len(self.initial_value) > self.max_length:
            raise ValueError(f"initial_value must be at most {self.max_length} characters")
        return self


class NumberInput(Prompting):
    type: Literal["number_input"]
    is_decimal_allowed: bool
    initial_value: Number | None = None
    min_value: Number | None = None
    max_value: Number | None = None
    dispatch_action_config: DispatchConfig | None = None


class DatePicker(Confirmable, Prompting):
    type: Literal["datepicker"]
    initial_date: str | None = Field(None, pattern=DATE)


class TimePicker(Confirmable, Prompting):
    type: Literal["timepicker"]
    initial_time: str | None = Field(None, pattern=TIME)
    timezone: str | None = None


class UsersSelect(Confirmable, Prompting):
    type: Literal["users_select"]
    initial_user: UserId | None = None


class MultiUsersSelect(Confirmable, Prompting):
    type: Literal["multi_users_select"]
    initial_users: list[UserId] = []
    max_selected_items: int | None = Field(None, ge=1)


Picker = StaticSelect | RadioButtons | Checkboxes | DatePicker | TimePicker | UsersSelect
ActionElement = Annotated[Picker | Button | Overflow, Field(discriminator="type")]
Accessory = Annotated[Picker | Button | Overflow | MultiUsersSelect, Field(discriminator="type")]
InputElement = Annotated[Picker | TextInput | NumberInput | MultiUsersSelect, Field(discriminator="type")]
