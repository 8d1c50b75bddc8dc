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

const LARGEST_ATTACHMENTS = 40_000_000;
// The files that wait to be sent, by composer.
const attached = new Map();

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export function composer({ label, channel, thread }) {
  const key = [state.world.me, channel, thread].join("-");
  const draft = state.drafts.get(key) ?? "";
  const suggestions = suggestionsFor(draft, Boolean(thread));
  const selected = suggestions.at(state.suggestion % suggestions.length);

  const files = attached.get(key) ?? [];
  const isEmpty = !draft.trim() && !files.length;

  function hold(list) {
    const isTooLarge = list.reduce((sum, file) => sum + file.size, 0) > LARGEST_ATTACHMENTS;
    if (!isTooLarge) attached.set(key, list);
    set({ notice: isTooLarge ? "The sandbox takes at most 40 MB in one message." : null });
    document.getElementById(key).focus();
  }

  function ondrop(event) {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    hold([...files, ...event.dataTransfer.files]);
  }

  function onchange({ target }) {
    hold([...files, ...target.files]);
    target.value = "";
  }

  function chip(file) {
    const onclick = () => hold(files.filter((each) => each !== file));
    return h("button.file", { "aria-label": `Remove ${file.name}`, onclick }, h("b", {}, file.name), "×");
  }

  function write(text) {
    state.drafts.set(key, text);
    set({ suggestion: 0 });
  }

  const complete = (suggestion) => write(draft.replace(/\S+$/, () => `${suggestion} `));

  async function send() {
    if (isEmpty) return;
    attached.delete(key);
    write("");
    const log = document.getElementById(key).closest(".pane").querySelector(".scroller");
    log.scrollTop = log.scrollHeight;
    const encoded = await Promise.all(files.map(async (file) => [file.name, await base64(file)]));
    const message = { channel, thread, text: draft.trim(), files: Object.fromEntries(encoded) };
    const answer = await perform("send", message);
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
    { key, ondrop, ondragover: (event) => event.preventDefault() },
    selected && h("div.menu", { role: "listbox", "aria-label": "Suggestions" }, suggestions.map(option)),
    files.length > 0 && h("div.attached", {}, files.map(chip)),
    h(
      "label.attach",
      { title: "Attach a file" },
      "+",
      h("input", { type: "file", multiple: true, "aria-label": `Attach a file to: ${label}`, onchange }),
    ),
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
    h("button.send", { "aria-label": "Send", disabled: isEmpty, onclick: send }, "➤"),
  );
}
