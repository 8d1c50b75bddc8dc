"""Names a job after what its command runs: backup, manage-clearsessions, pg-dump-shop."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from itertools import count, dropwhile, takewhile
from pathlib import PurePosixPath

from bot.spec.names import ROUTE_IN_ADDRESS, slugify
from pulse.masking import mask, named_as_secret

LONGEST = 40

_PREPARES = re.compile(
    r"cd|test|\[\[?|sleep|source|\.|export|umask|ulimit|set|command|mkdir|if|for|fi|done|\}"
)
_WRAPS = re.compile(
    r"nice|ionice|flock|timeout|env|sudo|nohup|chronic|cronic|time|exec|run-one|then|do|\{|!"
    r"|(python|php|ruby|perl|node)[\d.]*|(ba|da|z)?sh|rscript|java|bundle|uv|poetry|pipenv|npm|npx|yarn|run"
)
# These say little without what they work on.
_TOOL = re.compile(
    r"curl|wget|find|rsync|rm|cp|mv|tar|cat|echo|touch|run-parts|psql|mysql|pg_dump|mysqldump|sqlite3|make"
)
# A file of such a name is known by its folder.
_ANY_SCRIPT = ("run", "main", "index", "cron", "job", "start", "script", "app")
_WORD = re.compile(r"[^\W\d_]{1,20}\d{0,2}([-_.:]+[^\W\d_]{1,20}\d{0,2})*")
_ASSIGNMENT = re.compile(r"\w+=.*", re.DOTALL)
_BEFORE_A_LOGIN = ("-p", "-u", "-U", "-a", "-H", "--user")


def name_jobs(commands: Sequence[str], taken: Collection[str] = ()) -> list[str]:
    """A name for each. Those that would share one are told apart by an argument, or else by a number."""
    described = [_described(mask(command)) or ("job", []) for command in commands]
    names: list[str] = []
    for place, (name, details) in enumerate(described):
        alike = [each for other, (same, each) in enumerate(described) if same == name and other != place]
        own = (detail for detail in details if not all(detail in each for each in alike))
        names.append(distinct(slugify(f"{name} {next(own, '')}")[:LONGEST].rstrip("-"), [*taken, *names]))
    return names


def distinct(name: str, taken: Collection[str]) -> str:
    """The name, or the nearest that is free and can stand in a ping's address."""
    name = name if re.fullmatch(ROUTE_IN_ADDRESS, name) else f"job-{name}"
    numbered = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(each for each in numbered if each not in taken)


def _described(command: str) -> tuple[str, list[str]] | None:
    """The name of the first program that does the work, and the words that could tell it from its like."""
    folder: list[str] = []
    for words in _simple_commands(command):
        if words[0] == "cd":
            folder = list(_details(words[1:]))
        words = _unwrapped(words)
        if not words or _PREPARES.fullmatch(words[0]):
            continue
        if " " in words[0] and words[0] != command and not words[0].startswith("/"):
            return _described(words[0])
        program, details = PurePosixPath(words[0]), [*_details(words[1:]), *folder]
        home = [part for part in program.parent.parts if _WORD.fullmatch(part) and part != "bin"][-1:]
        if program.stem in _ANY_SCRIPT:
            parts = [*(home or folder), program.stem]
        elif _TOOL.fullmatch(program.name):
            parts = [program.name, *details[:1]]
        else:
            # A module's name, as in `python -m crm.import_leads`, has no extension to drop.
            stem = program.stem if len(program.suffix) <= len(".bash") else program.name
            parts = [stem, *takewhile(_is_subcommand, words[1:3])]
        name = " ".join(parts)
        return (name, [*details, *home]) if re.search(r"[A-Za-z]", name) else None
    return None


def _simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each, without redirections."""
    lexer = shlex.shlex(re.sub(r"\$\([^()]*\)|`[^`]*`", "", command), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = iter(list(lexer))
    except ValueError:
        tokens = iter(command.split())
    words: list[str] = []
    for token in tokens:
        if re.fullmatch(r"&?[<>]+&?", token):
            next(tokens, None)
        elif token.strip("();&|"):
            words.append(token)
        elif words:
            yield words
            words = []
    if words:
        yield words


def _unwrapped(words: list[str]) -> list[str]:
    """Drops what only starts the program, such as `nice -n 10 python3`."""
    words = list(dropwhile(_ASSIGNMENT.fullmatch, words))
    while len(words) > 1 and _WRAPS.fullmatch(wrapper := PurePosixPath(words[0]).name.lower()):
        if wrapper == "run" and words[0] != "run":
            break
        rest = words[3:] if (wrapper, words[1]) == ("sudo", "-u") else words[1:]
        rest = list(dropwhile(_is_a_setting, rest))
        words = list(dropwhile(_is_a_setting, rest[1:])) if wrapper == "flock" else rest
    return words


def _is_a_setting(word: str) -> bool:
    return bool(re.fullmatch(r"-.*|[\d.]+[smhd]?|\w+=\S*", word))


def _is_subcommand(word: str) -> bool:
    return "." not in word and bool(_WORD.fullmatch(word))


def _details(arguments: list[str]) -> Iterator[str]:
    """The arguments that read as words. A name is shown to many, so nothing that may be a login is one."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before in _BEFORE_A_LOGIN or (before.startswith("-") and named_as_secret(before.lstrip("-"))):
            continue
        if address := re.match(r"\w+://(?:[^/]*@)?([^/:?]+)", argument):
            yield address[1].removeprefix("www.")
        elif option := re.fullmatch(r"--([a-z-]+)", argument):
            if option[1] not in ("quiet", "silent", "report", "verbose") and not named_as_secret(option[1]):
                yield option[1]
        elif _WORD.fullmatch(name := PurePosixPath(argument).name):
            yield name if name.startswith("cron.") else PurePosixPath(name).stem
