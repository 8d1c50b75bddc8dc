"""Renders a mail or a page as plain text and as HTML. The templates escape whatever they are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from blocks.mail.from_blocks import Part

if TYPE_CHECKING:
    from jinja2 import Environment

RULE = "-" * 40


@dataclass(frozen=True)
class Written:
    subject: str
    parts: Sequence[Part]
    footer: str
    stop_url: str | None = None

    @property
    def text(self) -> str:
        stop = f"\nStop these emails: {self.stop_url}" if self.stop_url else ""
        return "\n\n".join([*map(_as_text, self.parts), f"-- \n{self.footer}{stop}\n"])

    @property
    def html(self) -> str:
        return render("mail.html", mail=self)


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> "Environment":
    # Only a Pulse that sends email pays for the import.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("blocks.mail"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _as_text(part: Part) -> str:
    if part.kind == "buttons":
        return "\n".join(f"{button.label}: {button.url}" for button in part.buttons)
    return RULE if part.kind == "rule" else part.text
