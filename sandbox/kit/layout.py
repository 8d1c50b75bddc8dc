"""The shapes and limits of blocks, and of the surfaces that hold them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sandbox.kit.charts import Caption, Chart
from sandbox.kit.elements import (
    Accessory,
    ActionElement,
    Id,
    InputElement,
    Plain,
    Shape,
    Text,
    Url,
    UserId,
    at_most,
)


def check_distinct(name: str, ids: list[str | None]) -> None:
    for given in filter(None, ids):
        if ids.count(given) > 1:
            raise ValueError(f'{name} "{given}" already exists')


class Block(Shape):
    block_id: Id | None = None


class Header(Block):
    type: Literal["header"]
    text: Annotated[Plain, at_most(150)]
    level: int | None = Field(None, ge=1, le=4)


class Section(Block):
    type: Literal["section"]
    text: Text | None = None
    fields: list[Annotated[Text, at_most(2000)]] = Field([], min_length=1, max_length=10)
    accessory: Accessory | None = None
    expand: bool = False

    @model_validator(mode="after")
    def says_something(self) -> Self:
        if not (self.text or self.fields):
            raise ValueError("needs text or fields")
        return self


class Context(Block):
    type: Literal["context"]
    elements: list[Text] = Field(min_length=1, max_length=10)


class Divider(Block):
    type: Literal["divider"]


class Actions(Block):
    type: Literal["actions"]
    elements: list[ActionElement] = Field(min_length=1, max_length=25)

    @model_validator(mode="after")
    def has_distinct_action_ids(self) -> Self:
        check_distinct("action_id", [element.action_id for element in self.elements])
        return self


class Input(Block):
    type: Literal["input"]
    label: Annotated[Plain, at_most(2000)]
    element: InputElement
    hint: Annotated[Plain, at_most(2000)] | None = None
    optional: bool = False
    dispatch_action: bool = False


class Markdown(Block):
    type: Literal["markdown"]
    text: str = Field(min_length=1)


class SlackFile(Shape):
    id: str = Field(min_length=1)


class Image(Block):
    type: Literal["image"]
    slack_file: SlackFile
    alt_text: str = Field(min_length=1, max_length=2000)
    title: Annotated[Plain, at_most(2000)] | None = None


class Styled(Shape):
    style: dict[Literal["bold", "italic", "strike", "code"], bool] = Field({})


class RichWords(Styled):
    type: Literal["text"]
    text: str = Field(min_length=1)


class RichLink(Styled):
    type: Literal["link"]
    url: Url
    text: str | None = None


class RichUser(Styled):
    type: Literal["user"]
    user_id: UserId


class RichChannel(Styled):
    type: Literal["channel"]
    channel_id: str


class RichBroadcast(Styled):
    type: Literal["broadcast"]
    range: Literal["here", "channel", "everyone"]


class RichDate(Styled):
    type: Literal["date"]
    timestamp: int
    format: str
    fallback: str | None = None


class RichPart(Shape):
    type: Literal["rich_text_section", "rich_text_preformatted", "rich_text_quote"]
    elements: list[
        Annotated[
            RichWords | RichLink | RichUser | RichChannel | RichBroadcast | RichDate,
            Field(discriminator="type"),
        ]
    ]
    border: Literal[0, 1] = 0


class RichText(Block):
    type: Literal["rich_text"]
    elements: list[RichPart] = Field(min_length=1)


class DataVisualization(Block):
    type: Literal["data_visualization"]
    title: Caption
    chart: Chart


Anywhere = Image | Header | Section | Context | Divider | Actions | Input | RichText


class Surface(Shape):
    blocks: list[Any]

    @model_validator(mode="after")
    def has_distinct_block_ids(self) -> Self:
        check_distinct("block_id", [block.block_id for block in self.blocks])
        return self


class MessageBody(Surface):
    blocks: list[Annotated[Anywhere | Image | Markdown | DataVisualization, Field(discriminator="type")]] = (
        Field(max_length=50)
    )

    @model_validator(mode="after")
    def fits_its_markdown(self) -> Self:
        if sum(len(block.text) for block in self.blocks if isinstance(block, Markdown)) > 12_000:
            raise ValueError("markdown blocks must hold at most 12000 characters in all")
        return self

    @model_validator(mode="after")
    def has_few_charts(self) -> Self:
        if sum(isinstance(block, DataVisualization) for block in self.blocks) > 2:
            raise ValueError("a message must hold at most 2 charts")
        return self


class ViewBody(Surface):
    callback_id: str = Field("", max_length=255)
    external_id: str = Field("", max_length=255)
    private_metadata: str = Field("", max_length=3000)


class Home(ViewBody):
    type: Literal["home"]
    blocks: list[Annotated[Anywhere | DataVisualization, Field(discriminator="type")]] = Field(max_length=100)


class Modal(ViewBody):
    type: Literal["modal"]
    blocks: list[Annotated[Anywhere, Field(discriminator="type")]] = Field(max_length=100)
    title: Annotated[Plain, at_most(24)]
    submit: Annotated[Plain, at_most(24)] | None = None
    close: Annotated[Plain, at_most(24)] | None = None
    clear_on_close: bool = False
    notify_on_close: bool = False

    @model_validator(mode="after")
    def can_be_submitted(self) -> Self:
        if not self.submit and any(isinstance(block, Input) for block in self.blocks):
            raise ValueError("must define submit to use an input block in modals")
        return self
