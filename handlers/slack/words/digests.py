"""The word `digest`, and what `email digest` shares with it."""

from dataclasses import replace

from bot.messages.views import Say, View
from bot.reports import digest
from bot.workflows.names import all_named, require_live
from handlers.slack.arguments import DigestOrder
from handlers.slack.words.word import Call
from jobs.services import Services
from jobs.slack.web_api import Rejected, unfit_for_posts
from pulse.errors import Conflict, Refusal
from storage.tables import Digest, Workflow


def set_digest(call: Call) -> View:
    order, channel = order_of(call), call.typed.channel
    if order.verb == "off":
        digest.cancel(call.tx, channel)
        return Say(text="This channel gets no more digests.")
    if order.verb == "now":
        send_now(call, channel)
        return Say(text="The digest is on its way.")
    made = schedule(call, channel, order)
    which = digest.scope(call.tx, made)
    what = "a digest" if made.weekday is None else "a weekly review"
    return Say(text=f"Every {digest.times(made)}, this channel gets {what} of {which}.")


def order_of(call: Call) -> DigestOrder:
    """The word's argument, with any goal that was named before it, as in `substack digest here`."""
    order: DigestOrder = call.argument
    if call.goal_id is None:
        return order
    if order.verb != "here":
        raise Refusal(f"`digest {order.verb}` is for the whole digest; say it without a goal’s name.")
    return replace(order, names=[call.tx.get_one(Workflow, call.goal_id).slug, *order.names])


def schedule(call: Call, channel: str, order: DigestOrder) -> Digest:
    """Sets the channel's digest. With no goal named, it keeps those that it has."""
    if [name.lower() for name in order.names] == ["all"]:
        return digest.schedule(call.tx, channel, order.at, [], call.who, order.rhythm)
    goals = [require_live(call.who, goal) for goal in all_named(call.tx, call.who, order.names)]
    return digest.schedule(call.tx, channel, order.at, goals or None, call.who, order.rhythm)


def send_now(call: Call, channel: str) -> None:
    by_email = channel == call.who.id
    if not digest.send(call.tx, channel, by_email=by_email):
        raise Conflict(digest.why_empty(digest.in_channel(call.tx, channel)))


async def require_fit_channel(services: Services, channel: str, order: DigestOrder) -> None:
    if order.verb != "off":
        await require_postable(
            services, channel, "A digest goes in a channel; say that there. Here, `list` shows every goal."
        )


async def require_postable(services: Services, channel: str, in_a_dm: str) -> None:
    try:
        info = (await services.slack.call("conversations.info", channel=channel))["channel"]
    except Rejected:
        info = {}
    if info.get("is_im"):
        raise Refusal(in_a_dm)
    if unfit := unfit_for_posts(info):
        raise Refusal(unfit)
