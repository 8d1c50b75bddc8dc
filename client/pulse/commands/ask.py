"""Ask Pulse for status, reasons or direction, and print its answer.

  pulse ask "Should I drop the Friday issue?" --would change
  pulse ask "Dropped it." --thread 3f2a --done

It exits 0 if you may act on the answer, 3 if Pulse asks something back, and 4 if you may not act.
"""

import argparse
import json
import shlex
from urllib.parse import quote

from pulse.api import Client, Json, answer_in_words, given, new_id
from pulse.masking import mask, mask_known
from pulse.notices import tell
from pulse.settings import known_secrets

ASKS_BACK, NOT_APPROVED = 3, 4
LEVELS = ("run", "outward", "change", "spend", "irreversible", "delete")


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT")
    add("--would", action="append", choices=LEVELS, help="what you would do if Pulse agrees")
    add("--thread", help="go on from an earlier answer")
    add("--done", action="store_true", help="TEXT is your one line on what you did")
    add("--owner-said", metavar="WORDS", help="the owner's direction; needs a token made for the owner")
    add("--wait", action="store_true", help="if the owner is needed, wait for their answer too")
    add("--id", help="your own id; the same call with it picks up the same answer")
    add("--json", action="store_true", help="print the answer as JSON")


def run(args: argparse.Namespace) -> int:
    # The owner may be shown the text, and must be able to open its links.
    client, text = Client(), mask_known(args.text, known_secrets())
    said = args.owner_said and mask(args.owner_said, known_secrets())
    body = given(
        text=text,
        id=args.id or new_id(),
        thread=args.thread,
        would=args.would,
        done=args.done,
        owner_said=said,
    )
    as_me = f"collector={new_id()}"
    thread = client.post(f"/v1/ask?{as_me}", body)
    path = f"/v1/ask/{quote(thread['thread'], safe='', errors='replace')}"
    while thread["next"] == "pulse" or (args.wait and thread["next"] == "owner"):
        thread = client.poll(path, as_me)
    if args.json:
        print(json.dumps(thread))
    elif not args.done:
        _show(thread, body["id"])
    if thread["ends_in"] == "question":
        return ASKS_BACK
    return 0 if args.done or thread["may_act"] else NOT_APPROVED


def _show(thread: Json, id: str) -> None:
    print(thread["answer"])
    decision, again = thread["decision"], f"--thread {shlex.quote(thread['thread'])}"
    if thread["ends_in"] == "question":
        tell(f"To answer, ask again with {again}.")
    elif thread["next"] == "owner":
        tell(f"The owner has been asked, so do not act yet. {thread['why']}")
        tell(f"To wait for their answer, repeat this command with --id {shlex.quote(id)} --wait.")
    elif thread["next"] == "asker":
        approved = "The owner approves. " if decision else ""
        tell(f"{approved}If you act on it, report in a line with {again} --done.")
    elif decision and decision["state"] == "answered":
        tell(f"There is nothing for you to do. {thread['why']}")
    elif decision and decision["answer"]:
        said, reason = answer_in_words(decision["answer"]), decision["answer"]["reason"]
        because = f" ({reason})" if reason else ""
        tell(f"There is nothing for you to do. The owner said: {said}{because}. {decision['outcome']}")
    else:
        tell("There is nothing for you to do.")
