// Draws a list of messages.

import { blocks } from "./blocks.js";
import { ago, clock, dayHeading, isoDate } from "./dates.js";
import { h } from "./dom.js";
import { withEmoji } from "./emoji.js";
import { address, place } from "./route.js";
import { state } from "./state.js";
import { spans } from "./text.js";

const GROUPING_SECONDS = 5 * 60;
const AVATAR_COLOURS = 5;

const epoch = (message) => Number(message.id);
const senderName = (message) => message.username ?? state.world.users[message.user].name;

export const repliesTo = (id) => state.world.messages.filter((message) => message.thread === id);

export function avatar({ user, icon }) {
  const { bot, users } = state.world;
  const emoji = icon && withEmoji(icon);
  if (emoji && emoji !== icon) return h("span.avatar.emoji", { "aria-hidden": "true" }, emoji);
  if (user === bot) return h("img.avatar", { src: "/static/icon.svg", alt: "" });
  const colour = Object.keys(users).indexOf(user) % AVATAR_COLOURS;
  return h(`span.avatar.colour-${colour}`, { "aria-hidden": "true" }, [...users[user].name][0]);
}

export function channelMessages(messages) {
  return messages.flatMap((each, index) => {
    const previous = messages[index - 1];
    const day = isoDate(epoch(each));
    if (previous && isoDate(epoch(previous)) === day) return [message(each, previous, "channel")];
    const heading = h("div.day", { key: each.id }, h("span", {}, dayHeading(epoch(each))));
    return [heading, message(each, null, "channel")];
  });
}

export function threadMessages(root) {
  const replies = repliesTo(root.id);
  const count = replies.filter((each) => !each.ephemeral).length;
  return [
    message(root, null, "thread"),
    count > 0 && h("div.reply-rule", {}, replyCount(count)),
    replies.map((each, index) => message(each, replies[index - 1], "thread")),
  ];
}

const replyCount = (count) => (count === 1 ? "1 reply" : `${count} replies`);

function continues(previous, next) {
  if (!previous || previous.ephemeral || next.ephemeral || repliesTo(previous.id).length) return false;
  const sameSender = previous.user === next.user && previous.username === next.username;
  return sameSender && epoch(next) - epoch(previous) < GROUPING_SECONDS;
}

function message(shown, previous, pane) {
  const isContinuation = continues(previous, shown);
  const edited = shown.edited && h("span.hint", {}, " (edited)");
  return h(
    "article.message",
    { key: shown.id, class: shown.ephemeral && "ephemeral", "aria-label": senderName(shown) },
    shown.ephemeral && h("div.only-you", {}, "Only visible to you"),
    h("div.gutter", {}, !isContinuation && avatar(shown)),
    h(
      "div.content",
      {},
      !isContinuation && byline(shown),
      shown.blocks.length ? blocks(shown, pane) : h("div.prose", {}, spans(shown.spans), edited),
      shown.files.map(attachment),
      pane === "channel" && !shown.ephemeral && threadLink(shown),
    ),
  );
}

function attachment({ id, name, size }) {
  const length = size < 1000 ? `${size} bytes` : `${Math.round(size / 1000).toLocaleString("en")} kB`;
  return h("a.file", { href: `/page/files/${id}`, download: name }, h("b", {}, name), h("span.muted", {}, length));
}

function byline(shown) {
  return h(
    "div.byline",
    {},
    h("b", {}, senderName(shown)),
    state.world.users[shown.user].bot && h("span.tag", {}, "APP"),
    h("time", {}, clock(epoch(shown))),
  );
}

function threadLink(shown) {
  const href = address(place().name, { thread: shown.thread ?? shown.id });
  const replies = repliesTo(shown.id).filter((each) => !each.ephemeral);
  if (!replies.length) return h("a.start-thread", { href }, "Reply in thread");
  const senders = new Map(replies.map((each) => [senderName(each), each]));
  return h(
    "a.replies",
    { href },
    [...senders.values()].map(avatar),
    h("b", {}, replyCount(replies.length)),
    h("span.muted", {}, `Last reply ${ago(epoch(replies.at(-1)))}`),
  );
}
