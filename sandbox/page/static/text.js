// Draws the spans into which the server has parsed each kind of Slack text.

import { fillDate } from "./dates.js";
import { h } from "./dom.js";
import { withEmoji } from "./emoji.js";
import { address } from "./route.js";
import { state } from "./state.js";

const WRAPPERS = {
  bold: "b",
  italic: "i",
  strike: "s",
  code: "code",
  preformatted: "pre",
  quote: "blockquote",
  section: "div",
};

export const isSafeUrl = (url) => /^(https?|mailto):/i.test(url ?? "");

export const spans = (list, emoji = true) => list.map((each) => span(each, emoji));

/** A text object, formatted. */
export const text = (object) => spans(object.spans, object.emoji);

/** A text object as a string, for places that take no markup. */
export function words(object) {
  const flat = (list) => list.map((each) => each.text + flat(each.children)).join("");
  if (!object) return null;
  return object.emoji === false ? flat(object.spans) : withEmoji(flat(object.spans));
}

function span({ kind, text: written, target, children }, emoji) {
  switch (kind) {
    case "text":
      return emoji ? withEmoji(written) : written;
    case "mention":
      return h("span.mention", { class: target === `@${state.world.me}` && "mine" }, written);
    case "broadcast":
      return h("span.mention.mine", {}, written);
    case "channel":
      return h("a.mention", { href: address(target.slice(1)) }, written);
    case "link":
      return link(target, written);
    case "date": {
      const [epoch, template = "", url] = target.split("^");
      return link(url, fillDate(Number(epoch), template) || written);
    }
    default:
      return h(WRAPPERS[kind], {}, spans(children, emoji && kind !== "code" && kind !== "preformatted"));
  }
}

function link(url, label) {
  return isSafeUrl(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, label) : label;
}
