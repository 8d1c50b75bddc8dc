// The box in which a person types, with suggestions for names and for the slash command.

import { h } from "./dom.js";
import { activeUsers, perform, redraw, set, state } from "./state.js";

function suggestionsFor(draft, inThread) {
  const { command } = state.world;
  const word = draft.match(/(?<=^|\s)@\S*$|^\/\S*$/)?.[0].toLowerCase();
  const known = [...activeUsers().map(({ name }) => `@${name}`), ...(inThread ? [] : [command])];
  // Once the word is whole, Enter sends it.
  if (!word || known.some((each) => each.toLowerCase() === word)) return [];
  return known.filter((each) => each.toLowerCase().startsWith(word));
}

export function composer({ label, channel, thread }) {
  const key = [state.world.me, channel, thread].join("-");
  const draft = state.drafts.get(key) ?? "";
  const suggestions = suggestionsFor(draft, Boolean(thread));
  const selected = suggestions.at(state.suggestion % suggestions.length);

  function write(text) {
    state.drafts.set(key, text);
    set({ suggestion: 0 });
  }

  const complete = (suggestion) => write(draft.replace(/\S+$/, () => `${suggestion} `));

  async function send() {
    if (!draft.trim()) return;
    write("");
    const log = document.getElementById(key).closest(".pane").querySelector(".scroller");
    log.scrollTop = log.scrollHeight;
    const answer = await perform("send", { channel, thread, text: draft.trim() });
    // A command that failed leaves no trace, so it is handed back.
    if (!answer && draft.trim().startsWith("/") && !state.drafts.get(key)) state.drafts.set(key, draft);
    redraw();
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.shiftKey || event.isComposing) return;
    if (selected && step) set({ suggestion: state.suggestion + step });
    else if (selected && ["Enter", "Tab"].includes(event.key)) complete(selected);
    else if (event.key === "Enter") send();
    else return;
    event.preventDefault();
  }

  function option(suggestion) {
    const onmousedown = (event) => {
      event.preventDefault(); // the box keeps the focus
      complete(suggestion);
    };
    const props = { role: "option", "aria-selected": String(suggestion === selected), onmousedown };
    return h("div", props, suggestion);
  }

  return h(
    "div.composer",
    { key },
    selected && h("div.menu", { role: "listbox", "aria-label": "Suggestions" }, suggestions.map(option)),
    h("textarea", {
      id: key,
      rows: "1",
      "aria-label": label,
      placeholder: `${label}…`,
      value: draft,
      oninput: (event) => write(event.target.value),
      onkeydown,
      mounted: (box) => box.focus(),
    }),
    h("button.send", { "aria-label": "Send", disabled: !draft.trim(), onclick: send }, "➤"),
  );
}
