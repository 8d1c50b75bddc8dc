"""A question for the goal's owner: asking it, waiting for the answer, and saying what came of that."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from urllib.parse import quote

from pulse.api import Client, Json, Unreachable, given, new_id
from pulse.attachments import read_files
from pulse.errors import Refusal
from pulse.masking import mask_known
from pulse.metric_lines import parse_moment
from pulse.notices import tell
from pulse.report_sender import ReportSender
from pulse.settings import known_secrets

COLLECTED = "This answer was collected before, and an approval holds once"
GAVE_UP = "The workflow stopped waiting."
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_UNUSED = ("answered", "failed")


class Team:
    """What a question may add for those who decide it."""

    def __init__(
        self,
        approvers: Iterable[str] = (),
        quorum: int | None = None,
        effect: str | None = None,
        draft: str | None = None,
        attach: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        self.approvers, self.quorum, self.effect = list(approvers), quorum, effect
        self.draft, self.attach = draft, list(attach)


class Question:
    def __init__(
        self,
        text: str,
        options: list[str],
        *,
        expect: str | None,
        recommend: str | None,
        why: str | None,
        blocks: str | None,
        kind: str | None,
        subject: str | None,
        id: str | None,
        expiry: datetime | None,
        run: str | None,
        team: Team,
    ) -> None:
        self.options, self.expect = options, expect
        self._expiry, self._is_resumable, self._is_preference = expiry, bool(id), kind == "preference"
        words = {"question": text, "why": why, "blocks": blocks, "subject": subject}
        self._body = given(
            id=id or new_id(),
            options=[{"label": each, "effect": team.effect} for each in options] if team.effect else options,
            approvers=team.approvers or None,
            quorum=team.quorum,
            draft=team.draft and mask_known(team.draft, known_secrets()),
            attachments=read_files(team.attach) or None,
            recommend=recommend,
            kind=kind,
            run=run,
            expires_at=expiry and expiry.isoformat(),
            **{name: each and mask_known(each, known_secrets()) for name, each in words.items()},
        )

    def ask(self, client: Client, query: str = "") -> Json:
        decision = client.post(f"/v1/decisions{query}", self._body)
        with suppress(Unreachable):
            ReportSender(client).catch_up()
        return decision

    def wait(self, client: Client) -> Json:
        """Asks, and gives the decision once it is no longer open."""
        # Under this name, a reply that is lost can be had again, and by nobody else.
        as_me = f"collector={new_id()}"
        try:
            decision = client.with_retries(lambda: self.ask(client, f"?{as_me}"), self._expiry)
            while decision["state"] == "open":
                tell("Waiting for an answer in Slack…")
                decision = client.poll(_path(self._body), as_me, self._expiry)
        except Refusal:
            raise
        except BaseException:
            if not self._is_resumable:  # Nobody would collect the answer, so spare the owner the question.
                with suppress(Refusal):
                    client.post(f"{_path(self._body)}/withdraw", {"reason": GAVE_UP})
            raise
        return decision

    def was_collected(self, decision: Json) -> bool:
        """With a fixed id in a cron line, one approval would otherwise pass every later draft."""
        is_used = decision["answer"] and decision["state"] not in _UNUSED and not self._is_preference
        return bool(decision.get("collected_answer") or is_used)

    def why_stop(self, decision: Json) -> str | None:
        chosen = decision["answer"] and decision["answer"]["option"]
        if self.expect is not None and chosen != self.expect.strip():
            return f"The work goes on only if “{self.expect.strip()}” is chosen, and it was not."
        return None if chosen else "The work goes on only if an option is chosen, and none was."

    def confirm(self, client: Client, decision: Json, stop: str | None) -> None:
        """Tells Pulse that the workflow has the answer, or why it stops."""
        if not (decision["answer"] and decision["state"] in _UNUSED):
            return
        report = {"stopped": True, "result": stop} if stop else {"result": "The workflow has the answer."}
        try:
            ReportSender(client).send(f"{_path(decision)}/applied", report)
        except Refusal as refusal:
            tell(str(refusal))


def parse_expiry(text: str, *, name: str) -> datetime:
    if duration := re.fullmatch(r"([0-9]{1,5})([smhdw])", text):
        return datetime.now(timezone.utc) + timedelta(**{_UNITS[duration[2]]: int(duration[1])})
    if moment := parse_moment(text):
        return moment
    raise Refusal(f"{name} {text!r} is not a duration or a time; write 12h, 3d or 2027-03-31T09:00:00Z.")


def _path(decision: Json) -> str:
    return f"/v1/decisions/{quote(decision['id'], safe='', errors='replace')}"
