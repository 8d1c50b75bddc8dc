"""Ask the goal's owner a question in Slack.

  pulse decide "Publish the draft?" --option Publish --option Hold --wait --expect Publish && ./publish.sh

With --wait, it prints the answer and exits 0 only if an option was chosen. Without, it prints the
decision's id, and exit 0 means only that the question was asked.
"""

from __future__ import annotations

import argparse
import json
import signal
import sys

from pulse.api import Client, Json, answer_in_words
from pulse.draft_file import DraftFile
from pulse.errors import Refusal
from pulse.notices import tell
from pulse.questions import COLLECTED, Question, Team, parse_expiry
from pulse.settings import pulse_run

EFFECTS = ("run", "outward", "spend", "irreversible")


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
    add("--effect", choices=EFFECTS, help="what the options do (default: outward)")
    add("--approver", action="append", metavar="USER_ID", help="who may answer; give one for each")
    add("--quorum", type=int, metavar="N", help="how many people must choose the same option")
    add("--draft", metavar="FILE", help="Markdown to approve or edit; wait, and write it back as approved")
    add("--attach", action="append", metavar="FILE", help="an image or a file to show; give one for each")
    add("--json", action="store_true", help="print the decision as JSON")


def run(args: argparse.Namespace) -> int:
    if args.expect is not None and args.expect not in args.option:
        raise Refusal(f"--expect {args.expect!r} is not an option; use one of: {', '.join(args.option)}.")
    draft = DraftFile(args.draft) if args.draft else None
    question = Question(
        args.question,
        args.option,
        expect=args.expect,
        recommend=args.recommend,
        why=args.why,
        blocks=args.blocks,
        kind=args.kind,
        subject=args.subject,
        id=args.id,
        expiry=None if args.expires is None else parse_expiry(args.expires, name="--expires"),
        run=pulse_run(),
        team=Team(
            args.approver or (), args.quorum, args.effect, draft.text if draft else None, args.attach or ()
        ),
    )
    client = Client()
    if not (args.wait or draft) and args.expect is None:
        _show(question.ask(client), as_json=args.json)
        return 0
    # A terminal that is closed sends the second. Under nohup it is ignored, and stays so.
    for each in filter(None, (signal.SIGTERM, getattr(signal, "SIGHUP", None))):
        if signal.getsignal(each) is not signal.SIG_IGN:
            signal.signal(each, lambda number, _: sys.exit(128 + number))
    decision = question.wait(client)
    _show(decision, as_json=args.json)
    if question.was_collected(decision):
        raise Refusal(f"{COLLECTED}; ask afresh with a new --id.")
    stop = question.why_stop(decision)
    if draft and decision["answer"] and "draft" in decision["answer"]:
        try:
            draft.write(decision["answer"]["draft"])
        except Refusal as refusal:
            stop = str(refusal)
    question.confirm(client, decision, stop)
    if stop:
        raise Refusal(stop)
    return 0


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
