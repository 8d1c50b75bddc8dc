"""Where Pulse fetches a metric's number from."""

import re
from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from bot.lib import phrases
from bot.lib.durations import Duration
from bot.lib.numbers import Mark
from bot.lib.validation import shown
from bot.lib.validation_errors import FieldError
from bot.spec.values import ANY_CASE, BRACKETS_OPTIONAL, Line, Section, Text, secret_shaped, shaped

SHORTEST_EVERY = timedelta(minutes=1)
SECRET_NAME = re.compile(r"\$\{\w+\}")


class SourceKind(StrEnum):
    SQL = "sql"
    JSON = "json"
    PROMETHEUS = "prometheus"
    CSV = "csv"


_ROWS = ("column", "date_column", "labels", "same_day")
# The keys that each kind needs, each with an example, and those that it may have.
_NEEDS = {
    SourceKind.SQL: {"database": "${WAREHOUSE} or data.db"},
    SourceKind.PROMETHEUS: {"query": "sum(up)"},
}
_TAKES = {
    SourceKind.SQL: ("database", *_ROWS),
    SourceKind.JSON: ("path", "headers", *_ROWS),
    SourceKind.PROMETHEUS: ("query", "headers", "labels"),
    SourceKind.CSV: ("headers", *_ROWS, "sheet", "table", "date_order", "decimal"),
}


def _no_password(address: str) -> str:
    written = re.search(r"://[^/:@]*:([^/]*)@|(?i:[?&;](?:password|pwd)=)([^&;]*)", address)
    if written and (password := written[1] or written[2]) and not SECRET_NAME.fullmatch(password):
        raise ValueError("a password is never stored; write ${NAME}, and set NAME in the server’s .env.")
    return address


def _jmespath(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path)
    except (ValueError, RecursionError):
        mend = 'write it like data.active or rows[0].total, with double quotes around a key such as "p-95"'
        raise ValueError(f"{shown(path)} is not a JMESPath; {mend}.") from None
    return path


def _not_too_often(every: timedelta) -> timedelta:
    if every < SHORTEST_EVERY:
        raise ValueError("it is under a minute; give 1m at least.")
    return every


Address = Annotated[
    Line,
    secret_shaped(r"(?i:https?://[^\s/]|\$\{)\S*", "it is not a web address; start it with https://."),
    AfterValidator(_no_password),
]
HeaderName = Annotated[
    Line,
    shaped(r"[A-Za-z0-9_-]+", "cannot name a header; use letters, digits and -"),
    shaped(r"(?i)(?!(content-length|transfer-encoding)$).*", "is a header that Pulse sets; remove it"),
]
Query = Annotated[Text, AfterValidator(str.strip), Field(min_length=1)]


class SourceSpec(Section):
    model_config = ConfigDict(serialize_by_alias=True, coerce_numbers_to_str=True)

    sql: Query | None = None
    database: Annotated[Line, AfterValidator(_no_password)] | None = None
    # Every model has a method called json.
    json_url: Address | None = Field(default=None, alias="json")
    path: Annotated[Query, AfterValidator(_jmespath)] | None = None
    prometheus: Address | None = None
    query: Query | None = None
    csv: Address | None = None
    headers: dict[HeaderName, Line] = Field(default={})
    # What the rows leave open, as in the options of `pulse import`.
    column: Line | None = None
    date_column: Line | None = None
    labels: Annotated[list[Line], BRACKETS_OPTIONAL] | None = None
    sheet: Line | None = None
    table: Line | None = None
    date_order: Annotated[Literal["day-first", "month-first", "year-first"], ANY_CASE] | None = None
    decimal: Annotated[Mark, ANY_CASE] | None = None
    same_day: Annotated[Literal["last", "sum", "mean"], ANY_CASE] | None = None
    every: Annotated[Duration, AfterValidator(_not_too_often)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_keys(cls, data: Any) -> Any:
        # The usual error would repeat the text, which may be an address with a key in it.
        if isinstance(data, str) and data:
            raise ValueError("it does not say its kind; write it like {csv: ADDRESS} or {json: ADDRESS}.")
        return data

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = self.model_dump(exclude_defaults=True, exclude={"every"})
        kinds = [kind for kind in SourceKind if kind in given]
        if not kinds:
            raise ValueError(f"it names nothing to fetch; add {phrases.listed(list(SourceKind), 'or')}.")
        if len(kinds) > 1:
            raise FieldError(f"a source is of one kind; remove either {kinds[0]} or {kinds[1]}.", kinds[1])
        kind = kinds[0]
        for key in given:
            if key not in (kind, *_TAKES[kind]):
                takes = phrases.listed([*_TAKES[kind], "every"])
                raise FieldError(f"a {kind} source takes only {takes}; remove {key}.", key)
        for key, example in _NEEDS.get(kind, {}).items():
            if key not in given:
                raise FieldError(f"it needs a {key} beside it; add one, such as {example}.", kind)
        if SECRET_NAME.search(self.sql or self.query or ""):
            key = "sql" if self.sql else "query"
            raise FieldError("${NAME} is not filled in within a query; write the value itself.", key)
        return self

    @property
    def kind(self) -> SourceKind:
        if self.sql:
            return SourceKind.SQL
        if self.json_url:
            return SourceKind.JSON
        return SourceKind.PROMETHEUS if self.prometheus else SourceKind.CSV

    @property
    def address(self) -> str:
        """The web address or the database, as it is written."""
        return self.database or self.json_url or self.prometheus or self.csv or ""

    @property
    def may_name_secrets(self) -> list[str]:
        """Its settings in which `${NAME}` stands for a secret."""
        return [self.address, *self.headers.values()]

    def in_words(self) -> str:
        """What is fetched, for a card. The rest of an address is often all that guards it, so is left out."""
        scheme, _, rest = self.address.rpartition("://") if self.sql else self.address.partition("://")
        place = re.split(r"[/?#;]", rest or scheme)[0].rpartition("@")[2]
        if self.sql:
            is_file = scheme.startswith("sqlite") or not scheme
            file = rest.partition("?")[0].rpartition("/")[2]
            return f"a SQL query on {(file if is_file else place) or 'a database'}"
        if self.csv and place == "docs.google.com":
            return "a Google Sheet"
        what = {SourceKind.JSON: "JSON from", SourceKind.CSV: "a CSV from"}
        return f"{what.get(self.kind, 'a Prometheus query to')} {place}"
