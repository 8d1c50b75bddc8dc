"""Ask the goal's owner a question in Slack.

  pulse decide "Publish the draft?" --option Publish --option Hold --wait --expect Publish && ./publish.sh

With --wait, it prints the answer and exits 0 only if an option was chosen. Without, it prints the
decision's id, and exit 0 means only that the question was asked.
"""

from __future__ import annotations

import argparse
import json
import re
import signal
import sys
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from urllib.parse import quote

from pulse.api import Client, Json, Unreachable, answer_in_words, given, new_id, with_retries
from pulse.errors import Refusal
from pulse.masking import mask_known
from pulse.metric_lines import parse_moment
from pulse.notices import tell
from pulse.report_sender import ReportSender
from pulse.settings import known_secrets, pulse_run

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("question", metavar="QUESTION")
    add("--option", action="append", required=True, metavar="LABEL", help="a choice; give one for each")
    add("--wait", action="store_true", help="wait for the answer, through restarts of Pulse")
    add("--expect", metavar="LABEL", help="wait, and exit 0 only if this option is chosen")
    add("--recommend", metavar="LABEL", help="the option that Accept takes")
    add("--why", metavar="REASON", help="the reason for the recommendation")
    add("--blocks", metavar="WORK", help="what cannot go on until it is answered")
    add("--kind", choices=("approval", "preference"), help="an approval holds once; a preference stands")
    add("--subject", help="what a standing answer is matched on (default: the question)")
    add("--id", help="your own id; the same call with it picks up the same decision")
    add("--expires", metavar="WHEN", help="a duration such as 12h, or a time")
    add("--json", action="store_true", help="print the decision as JSON")


def run(args: argparse.Namespace) -> int:
    if args.expect is not None and args.expect not in args.option:
        raise Refusal(f"--expect {args.expect!r} is not an option; use one of: {', '.join(args.option)}.")
    expiry = None if args.expires is None else _expiry(args.expires)
    words = {"question": args.question, "why": args.why, "blocks": args.blocks, "subject": args.subject}
    question = given(
        id=args.id or new_id(),
        options=args.option,
        recommend=args.recommend,
        kind=args.kind,
        run=pulse_run(),
        expires_at=expiry and expiry.isoformat(),
        **{name: text and mask_known(text, known_secrets()) for name, text in words.items()},
    )
    client = Client()
    if not args.wait and args.expect is None:
        _show(_ask(client, question), as_json=args.json)
        return 0
    decision = _wait(client, question, expiry, resumable=bool(args.id))
    _show(decision, as_json=args.json)
    answer, unused = decision["answer"], decision["state"] in ("answered", "failed")
    if decision.get("collected_answer") or (answer and not unused and args.kind != "preference"):
        # With a fixed id in a cron line, one approval would otherwise pass every later draft.
        raise Refusal(
            "This answer was collected before, and an approval holds once; ask afresh with a new --id."
        )
    stop = _why_stop(answer, args.expect)
    if answer and unused:
        _confirm(client, decision, stop)
    if stop:
        raise Refusal(stop)
    return 0


def _expiry(text: str) -> datetime:
    if duration := re.fullmatch(r"([0-9]{1,5})([smhdw])", text):
        return datetime.now(timezone.utc) + timedelta(**{_UNITS[duration[2]]: int(duration[1])})
    if moment := parse_moment(text):
        return moment
    raise Refusal(f"--expires {text!r} is not a duration or a time; write 12h, 3d or 2027-03-31T09:00:00Z.")


def _ask(client: Client, question: Json, query: str = "") -> Json:
    decision = client.post(f"/v1/decisions{query}", question)
    with suppress(Unreachable):
        ReportSender(client).catch_up()
    return decision


def _wait(client: Client, question: Json, expiry: datetime | None, *, resumable: bool) -> Json:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Under this name, a reply that is lost can be had again, and by nobody else.
    as_me = f"collector={new_id()}"
    try:
        decision = with_retries(lambda: _ask(client, question, f"?{as_me}"), expiry)
        while decision["state"] == "open":
            tell("Waiting for an answer in Slack…")
            decision = client.poll(_path(question), as_me, expiry)
    except (KeyboardInterrupt, SystemExit):
        if not resumable:  # Nobody would collect the answer, so spare the owner the question.
            with suppress(Refusal):
                client.post(f"{_path(question)}/withdraw", {"reason": "The workflow stopped waiting."})
        raise
    return decision


def _show(decision: Json, *, as_json: bool) -> None:
    answer = decision["answer"]
    if as_json:
        print(json.dumps(decision), flush=True)
    elif answer:
        print(answer_in_words(answer), flush=True)
        if answer["reason"]:
            tell(f"The reason given: {answer['reason']}")
    elif decision["state"] == "open":
        print(decision["id"])
        tell(decision["outcome"] or "Asked, and not answered yet; `pulse context` will list it once it is.")
    else:
        tell(f"The question is {decision['state']}. {decision['outcome'] or ''}".strip())


def _confirm(client: Client, decision: Json, stop: str | None) -> None:
    report = {"stopped": True, "result": stop} if stop else {"result": "The workflow has the answer."}
    try:
        ReportSender(client).send(f"{_path(decision)}/applied", report)
    except Refusal as refusal:
        tell(str(refusal))


def _why_stop(answer: Json | None, expected: str | None) -> str | None:
    chosen = answer and answer["option"]
    if expected is not None and chosen != expected.strip():
        return f"The work goes on only if “{expected.strip()}” is chosen, and it was not."
    return None if chosen else "The work goes on only if an option is chosen, and none was."


def _path(decision: Json) -> str:
    return f"/v1/decisions/{quote(decision['id'], safe='', errors='replace')}"
