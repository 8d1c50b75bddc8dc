"""Says what is wrong with text that is not YAML, in terms of what was typed."""

import re

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

ADD_SPACE = "a space is missing after the colon; add it."
QUOTE_STAR = 'a value that starts with * is read as an alias; put it in quotes, such as "*/5 * * * *".'
RETYPE_SPACES = "there is a no-break space here, as in text copied from a web page; retype it as a plain one."
_DIRECTIVE = "a line that starts with % is a YAML directive, which this file does not need; remove it."

# The parser often notices a slip some lines later, so these are sought in the lines that it blames.
_SLIPS = {
    r"^%": _DIRECTIVE,
    r"^\s*```": "a code fence was copied with the text; remove the ``` lines.",
    r"^[^#]*\t": "YAML does not allow a tab here; use spaces.",
    r"^[^#]*[^\S ]": RETYPE_SPACES,
    r"^\s*(- )?[\w.-]+:[^\s/]": ADD_SPACE,
    r"^\s*(- )?[\w.-]+ *=": "a key takes a colon, not =; write key: value.",
    r"(: |- |[\[,]) *[@%`]": "a value cannot start with @, % or `; put it in quotes.",
    r"[\[{][^\"']*\$\{": "${NAME} inside brackets or braces needs quotes; put the value in quotes.",
    r"^\s*(- )?[\w.-]+: +[^\s\"'{\[#][^#]*:(\s|$)": "a colon in a value starts a new key; put it in quotes.",
    r": +'[^']*'[^\s,\]}']": "an apostrophe ends a value in single quotes; use double quotes around it.",
}
# Keyed by the parser's words for what it was doing or found.
_CAUSES = {
    "an alias": QUOTE_STAR,
    "escape": "a backslash in double quotes starts an escape; use single quotes.",
    "quoted scalar": "a quote opened here is never closed; close it.",
    "flow sequence": "the list opened here with [ is not closed or lacks a comma; add the ] or the comma.",
    "flow mapping": "the keys opened here with { are not closed or lack a comma; add the } or the comma.",
    "simple key": "this line has no colon; write key: value, or start a comment with #.",
}
# For these the parser names no line, so they are sought in all of them.
_UNPLACED_SLIPS = {
    r"^%YAML(?! +1\.[12](\s|$))": _DIRECTIVE,
    r"^(?!\s*#).*\\U(?!000|0010)[0-9A-Fa-f]{8}": "this \\U escape names no character; use single quotes.",
}
_OTHERWISE = (
    "this line does not fit with the one above; indent the keys of one section equally, "
    "write each as key: value, and put quotes around a whole value or none of it."
)
_LONGEST_SEARCHED = 500


class LineError(Exception):
    def __init__(self, line: int | None, sentence: str) -> None:
        super().__init__(sentence)
        self.line = line


def explain_syntax(error: MarkedYAMLError | ReaderError, text: str) -> LineError:
    if isinstance(error, ReaderError):
        line = text.count("\n", 0, error.position) + 1
        return LineError(line, "there is a control character here; remove it, and save the file as UTF-8.")
    found = error.problem_mark.line + 1
    began = error.context_mark.line + 1 if error.context_mark else found
    words = f"{error.context} {error.problem}"
    cause = next((sentence for sign, sentence in _CAUSES.items() if sign in words), None)
    if cause == QUOTE_STAR:
        return LineError(began, cause)
    lines = dict(enumerate(text.split("\n"), start=1))
    # A line that lacks its colon's space reads as text, which only fails at the next key.
    with_content = (number for number, line in lines.items() if line.strip()[:1] not in ("", "#"))
    above = max((number for number in with_content if number < found), default=found)
    for number in (began,) if cause else (found, above):
        for slip, sentence in _SLIPS.items():
            if re.search(slip, lines.get(number, "")[:_LONGEST_SEARCHED]):
                return LineError(number, sentence)
    return LineError(began, cause) if cause else LineError(found, _OTHERWISE)


def explain_unplaced(text: str) -> LineError:
    for number, line in enumerate(text.split("\n"), start=1):
        for slip, sentence in _UNPLACED_SLIPS.items():
            if re.search(slip, line):
                return LineError(number, sentence)
    return LineError(None, "this cannot be read as YAML; undo the last edit, or start again with pulse init.")
