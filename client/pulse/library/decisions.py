"""`pulse.decide`: a question for the goal's owner, and its answer."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Literal

from pulse.api import Client, Json
from pulse.library import current_run
from pulse.library.arguments import as_value_error
from pulse.notices import tell
from pulse.questions import COLLECTED, Question, Team, parse_expiry

Kind = Literal["approval", "preference"]
Effect = Literal["run", "outward", "spend", "irreversible"]
_READ_THE_OPTION = 'compare its option, as in decision.option == "Publish", or ask with expect="Publish".'


@dataclass(frozen=True, eq=False)
class Decision:
    """How a question ended. Only `option` approves anything.

    It is true only if the option given as `expect` was chosen. With no `expect` it has no truth, since
    Hold is as much an option as Publish.
    """

    id: str
    question: str
    state: str
    # None after a refusal, own words, expiry or withdrawal, and if another caller has had the approval.
    option: str | None
    # The person's own words, in place of an option.
    text: str | None
    refused: bool
    reason: str | None
    by: str | None
    expected: str | None = field(default=None, repr=False)
    # The text that the option approves, with any edits. Use it in place of the one that was sent.
    draft: str | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        if self.expected is None:
            raise TypeError(f"A decision is neither true nor false; {_READ_THE_OPTION}")
        return self.option == self.expected

    def __eq__(self, other: object) -> bool:
        # Or `decision != "Hold"` would hold whatever the answer.
        if isinstance(other, (str, bool)):
            raise TypeError(f"A decision cannot be compared with {other!r}; {_READ_THE_OPTION}")
        return isinstance(other, Decision) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(("decision", self.id))


def decide(
    question: str,
    options: Iterable[str],
    *,
    expect: str | None = None,
    recommend: str | None = None,
    why: str | None = None,
    blocks: str | None = None,
    kind: Kind | None = None,
    subject: str | None = None,
    expires: timedelta | datetime | str | None = None,
    id: str | None = None,
    effect: Effect | None = None,
    approvers: Iterable[str] = (),
    quorum: int | None = None,
    draft: str | None = None,
    attach: Iterable[str | os.PathLike[str]] = (),
) -> Decision:
    """Asks the goal's owner in Slack, and waits for the answer, through restarts of Pulse.

        if pulse.decide("Publish the draft?", ["Publish", "Hold"], expect="Publish", expires="12h"):
            publish()

    `recommend` is the option that Accept takes, and `why` its reason. `blocks` names the work that waits.
    An approval holds once; the answer to a preference stands for every question with the same `subject`.
    `quorum` of the `approvers` must choose the same option. A `draft` can be edited, so act on the
    decision's own `draft`. `attach` lists the paths of files to show.
    Ctrl-C withdraws the question, unless it has an `id`, with which a later call picks it up.

    Raises `pulse.Refusal` if the question cannot be asked, or Pulse is still down when it expires.
    """
    team = team_of(approvers, quorum, effect, draft, attach)
    asked = prepare(question, options, expect, recommend, why, blocks, kind, subject, expires, id, team)
    client = Client()
    return conclude(asked, client, asked.wait(client))


def team_of(
    approvers: Iterable[str],
    quorum: int | None,
    effect: Effect | None,
    draft: str | None,
    attach: Iterable[str | os.PathLike[str]],
) -> Team:
    if isinstance(approvers, str) or isinstance(attach, (str, os.PathLike)):
        raise TypeError('approvers and attach are lists, such as ["U012ABCDEF"] and ["chart.png"].')
    if not isinstance(draft, (str, type(None))):
        raise TypeError("draft is the text itself; read the file first.")
    return Team(approvers, quorum, effect, draft, attach)


def prepare(
    question: str,
    options: Iterable[str],
    expect: str | None,
    recommend: str | None,
    why: str | None,
    blocks: str | None,
    kind: Kind | None,
    subject: str | None,
    expires: timedelta | datetime | str | None,
    id: str | None,
    team: Team,
) -> Question:
    labels = list(options)
    if isinstance(options, str) or not all(isinstance(each, str) for each in labels):
        raise TypeError('The options are a list of texts, such as ["Publish", "Hold"].')
    for name, label in (("expect", expect), ("recommend", recommend)):
        if label is not None and label not in labels:
            raise ValueError(f"{name}={label!r} is not an option; use one of: {', '.join(labels)}.")
    if isinstance(expires, timedelta):
        expires = datetime.now(timezone.utc) + expires
    with as_value_error():
        expiry = None if expires is None else parse_expiry(str(expires), name="expires")
    tell.cache_clear()  # A program may live for months, and each question speaks for itself.
    return Question(
        question,
        labels,
        expect=expect,
        recommend=recommend,
        why=why,
        blocks=blocks,
        kind=kind,
        subject=subject,
        id=None if id is None else str(id),
        expiry=expiry,
        run=current_run.run_id(),
        team=team,
    )


def conclude(question: Question, client: Client, reply: Json) -> Decision:
    """Tells Pulse that the answer has arrived, and gives it in the program's own spelling."""
    if question.was_collected(reply):
        tell(f"{COLLECTED}; ask afresh with a new id.")
        reply = {**reply, "state": "collected", "answer": None}
    elif not reply["answer"]:
        tell(f"The question is {reply['state']}. {reply['outcome'] or ''}".strip())
    question.confirm(client, reply, question.why_stop(reply))
    return decision_of(reply, question.options, question.expect)


def decision_of(reply: Json, options: Iterable[str] = (), expected: str | None = None) -> Decision:
    answer = reply["answer"] or {}
    chosen = answer.get("option")
    return Decision(
        id=reply["id"],
        question=reply.get("question", ""),
        state=reply["state"],
        option=next((each for each in options if each.strip() == chosen), chosen),
        text=answer.get("text"),
        refused=answer.get("refused", False),
        reason=answer.get("reason"),
        by=answer.get("by"),
        expected=expected,
        draft=answer.get("draft"),
    )
