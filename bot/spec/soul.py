"""The soul: what a goal is, in the owner's words. Pulse stores the text and reads three sections of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from bot.lib.validation import CONTROL_CHARACTER
from pulse.errors import Refusal

LONGEST_SOUL = 20_000

_SECTIONS = {
    "objective": "objective",
    "objectives": "objective",
    "success criteria": "success_criteria",
    "success criterion": "success_criteria",
    "constraints": "constraints",
    "constraint": "constraints",
}
# A title that is only bold, or only ends in a colon, ranks below every real heading.
_LABEL_LEVEL = 7
# Lets "Constrains" through, but not "No constraints".
_CLOSE_ENOUGH = 0.9


@dataclass(frozen=True)
class Soul:
    objective: str
    success_criteria: str = ""
    constraints: str = ""


@dataclass(frozen=True)
class _Heading:
    level: int
    section: str | None
    rest_of_line: str = ""


def parse_soul(text: str) -> Soul:
    if len(text) > LONGEST_SOUL:
        raise Refusal(f"The soul has {len(text):,} characters; shorten it to {LONGEST_SOUL:,}.", field="soul")
    if control := CONTROL_CHARACTER.search(text):
        number = text.count("\n", 0, control.start()) + 1
        raise Refusal(f"The soul has a control character on line {number}; remove it.", field="soul")
    lines = list(_lines(text))
    headed = {heading.section for _, heading in lines if heading and heading.level < _LABEL_LEVEL}
    sections: dict[str, list[str]] = {name: [] for name in _SECTIONS.values()}
    current: _Heading | None = None
    for line, heading in lines:
        # Where a section has a real heading, a line such as "Objective: stay small" is only text.
        if heading and heading.level == _LABEL_LEVEL and heading.section in headed:
            heading = None
        # A lower heading belongs to the section it stands in, unless it opens one of ours.
        if heading and (heading.section or current is None or heading.level <= current.level):
            current, line = heading, heading.rest_of_line
        if current and current.section:
            sections[current.section].append(re.sub(r"^( *)\\#", r"\1#", line))
    soul = Soul(**{name: "\n".join(body).strip() for name, body in sections.items()})
    if not soul.objective:
        raise Refusal(
            'The soul has no objective; say what the goal is under a heading "## Objective".', field="soul"
        )
    return soul


def write_soul(objective: str, success_criteria: str, constraints: str = "") -> str:
    sections = {"Objective": objective, "Success Criteria": success_criteria}
    if constraints.strip():
        sections["Constraints"] = constraints
    return "\n".join(f"## {title}\n\n{_escaped(body)}".rstrip() + "\n" for title, body in sections.items())


def _escaped(body: str) -> str:
    """Keeps a line typed into a form, such as "# of readers doubles", from becoming a heading."""
    return re.sub(r"(?m)^( *)(?=##? )", r"\1\\", body.strip())


def _lines(text: str) -> Iterator[tuple[str, _Heading | None]]:
    """Each line outside comments, with the heading that it is."""
    visible = re.sub(r"<!--.*?-->", "", text.removeprefix("\ufeff"), flags=re.DOTALL)
    visible = "\n".join(visible.replace("\xa0", " ").splitlines())
    # Underlined headings are rewritten with hashes, so that there is one kind to read.
    visible = re.sub(r"(?m)^(\w.*)\n=+ *$", r"# \1", visible)
    visible = re.sub(r"(?m)^(\w.*)\n--+ *$", _underlined_with_dashes, visible)
    in_code = False
    for line in visible.splitlines():
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        yield line.rstrip(), None if in_code else _heading(line.strip())


def _underlined_with_dashes(match: re.Match[str]) -> str:
    """Makes a heading of an underlined title, but not of a section's last sentence with a rule under it."""
    follows_blank = match.start() == 0 or match.string.endswith("\n\n", 0, match.start())
    is_title = _section(match[1]) or (follows_blank and not match[1].rstrip().endswith("."))
    return f"## {match[1]}" if is_title else match[0]


def _heading(line: str) -> _Heading | None:
    hashes = len(line) - len(line.lstrip("#"))
    title, colon, rest = line[hashes:].partition(":")
    section = _section(title)
    is_list_item = re.match(r"(?:[-*+]|\d+[.)])\s", line)
    if section and not is_list_item and (hashes or colon or line.startswith(("*", "_"))):
        return _Heading(hashes or _LABEL_LEVEL, section, re.sub(r"^[*_]+(?=\s|$)", "", rest).strip())
    # #growth is a channel, not a heading.
    return _Heading(hashes, None) if hashes and line[hashes : hashes + 1].isspace() else None


def _section(title: str) -> str | None:
    """The section that a title names, despite numbering, emphasis, emoji, a typo or a bracketed remark."""
    words = " ".join(re.findall(r"[^\W\d_]+", title.partition("(")[0].lower()))
    return next((_SECTIONS[name] for name in get_close_matches(words, _SECTIONS, 1, _CLOSE_ENOUGH)), None)
