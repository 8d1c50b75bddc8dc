// What surrounds the panes: the top bar, the sidebar with its tips, and the terminals.

import { h } from "./dom.js";
import { avatar } from "./messages.js";
import { channelTitle } from "./panes.js";
import { address, place } from "./route.js";
import { bot, me, people, state } from "./state.js";
import { spans } from "./text.js";

export function topBar() {
  const { name, thread } = place();
  const onchange = ({ target }) => location.assign(address(name, { user: target.value, thread }));
  const option = (user) => h("option", { value: user.id }, user.name, user.title && ` · ${user.title}`);
  const about = state.stopped
    ? h("span.stopped", { role: "status" }, "The sandbox has stopped.")
    : h("span", {}, "A local stand-in, not Slack. It runs on this computer only.");
  return h(
    "header.top-bar",
    {},
    h("b.sandbox-tag", {}, "Sandbox"),
    about,
    h("label", { for: "viewer" }, "You are"),
    avatar({ user: me().id }),
    h("select", { id: "viewer", value: me().id, onchange }, people().map(option)),
  );
}

const newsIn = (channel) => state.world.messages.filter((each) => each.channel === channel && !each.thread);
const seenKey = (channel) => `${state.world.me}-${channel}`;

export function markSeen() {
  const { name, channel } = place();
  if (name !== "home") state.seen.set(seenKey(channel.id), Number(newsIn(channel.id).at(-1)?.id ?? 0));
}

function unread(channel) {
  const seen = state.seen.get(seenKey(channel)) ?? 0;
  return newsIn(channel).filter((each) => Number(each.id) > seen && each.user !== state.world.me).length;
}

function sidebarLink(name, news, ...children) {
  const current = place().name === name && "page";
  return h("a", { href: address(name), class: news > 0 && "unread", "aria-current": current }, children);
}

export function sidebar() {
  const { channels, dm, tips } = state.world;
  const direct = unread(dm);
  const badge = direct > 0 && h("span.badge", { "aria-hidden": "true" }, String(direct));
  return h(
    "div.sidebar",
    {},
    h("div.workspace", {}, `${bot().name} sandbox`),
    h(
      "nav",
      { "aria-label": "Sidebar" },
      h("div.group", {}, "Channels"),
      channels
        .filter(({ kind }) => kind !== "im")
        .map((channel) => sidebarLink(channel.id, unread(channel.id), channelTitle(channel))),
      h("div.group", {}, "Apps"),
      sidebarLink("dm", direct, avatar({ user: bot().id }), bot().name, badge),
      sidebarLink("home", 0, h("span.avatar.emoji", { "aria-hidden": "true" }, "🏠"), "Home"),
    ),
    tips.length > 0 &&
      h(
        "section.tips",
        { "aria-label": "Things to try" },
        h("h2", {}, "Things to try"),
        h("ol", {}, tips.map((tip) => h("li", {}, spans(tip)))),
      ),
  );
}

export function terminals() {
  const terminal = ({ title, lines }) =>
    h(
      "details.terminal",
      { open: true },
      h("summary", {}, title),
      h("div.scroller", { role: "log", "aria-label": title }, lines.join("\n")),
    );
  return h("div.terminals", {}, state.world.terminals.map(terminal));
}
