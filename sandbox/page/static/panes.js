// The middle of the page: a conversation or Home, and a thread beside it.

import { blocks } from "./blocks.js";
import { composer } from "./composer.js";
import { h } from "./dom.js";
import { avatar, channelMessages, threadMessages } from "./messages.js";
import { address, place } from "./route.js";
import { bot, state } from "./state.js";

export const channelTitle = ({ kind, name }) =>
  ({ im: bot().name, channel: `#${name}`, group: `🔒 ${name}`, mpim: name })[kind];

const log = (label, key, children) =>
  h("div.scroller", { key: `${state.world.me}-${key}`, role: "log", "aria-label": label }, children);

export function mainPane() {
  const { name, channel } = place();
  const header = channel.kind === "im" ? appHeader(name) : channelHeader(channel);
  return h("main.pane", {}, header, name === "home" ? home() : conversation(channel));
}

function channelHeader(channel) {
  const shared = channel.shared && h("span.hint", {}, "Shared with another organisation");
  return h("header.pane-header", {}, h("h1", {}, channelTitle(channel)), shared);
}

function appHeader(current) {
  const tab = (name, label) =>
    h("a", { role: "tab", href: address(name), "aria-selected": String(name === current) }, label);
  return h(
    "header.pane-header",
    {},
    avatar({ user: bot().id }),
    h("h1", {}, bot().name),
    h("div.tabs", { role: "tablist" }, tab("home", "Home"), tab("dm", "Messages")),
  );
}

function home() {
  const { home: view } = state.world;
  const content = view ? blocks(view, "home") : h("p.empty", {}, `${bot().name} has put nothing here yet.`);
  return h("section.scroller.home", { key: state.world.me, "aria-label": "Home" }, content);
}

function conversation(channel) {
  const messages = state.world.messages.filter(
    (each) => each.channel === channel.id && (!each.thread || each.broadcast),
  );
  const content = messages.length ? channelMessages(messages) : h("p.empty", {}, "No messages yet.");
  const intro = channel.kind === "im" && state.world.intro && h("p.intro", {}, state.world.intro);
  return [
    log("Messages", channel.id, [intro, content]),
    composer({ label: `Message ${channelTitle(channel)}`, channel: channel.id }),
  ];
}

export function threadPane() {
  const { name, channel, thread } = place();
  const root = state.world.messages.find((each) => each.id === thread && each.channel === channel.id);
  if (!root) return null;
  return h(
    "aside.pane.thread",
    { "aria-label": "Thread" },
    h(
      "header.pane-header",
      {},
      h("h2", {}, "Thread"),
      h("a.icon-button", { href: address(name), "aria-label": "Close thread" }, "✕"),
    ),
    log("Replies", thread, threadMessages(root)),
    composer({ label: "Reply", channel: channel.id, thread }),
  );
}
