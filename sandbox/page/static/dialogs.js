// What covers the page: the top modal, a control's confirmation, and a notice of failure.

import { blocks } from "./blocks.js";
import { h } from "./dom.js";
import { contentsOf } from "./entries.js";
import { perform, performAs, set, state } from "./state.js";
import { text, words } from "./text.js";

export const iconButton = (label, glyph, onclick) =>
  h("button.icon-button", { type: "button", "aria-label": label, onclick }, glyph);

export function notice() {
  const dismiss = iconButton("Dismiss", "✕", () => set({ notice: null }));
  return state.notice && h("div.notice", { role: "alert" }, h("span", {}, state.notice), dismiss);
}

function dialog(props, dismiss, ...children) {
  const onkeydown = (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault(); // it closes when it is no longer drawn, not before
    if (!state.menu) dismiss();
  };
  const mounted = (element) => {
    element.showModal();
    (element.querySelector("[autofocus]") ?? element).focus();
  };
  return h("dialog", { ...props, tabindex: "-1", onkeydown, mounted }, children);
}

export function modal() {
  const view = state.world.modals.at(-1);
  if (!view) return null;
  const back = () => perform("close", { whole_stack: false });
  const closeAll = () => perform("close", { whole_stack: true });
  const onsubmit = (event) => {
    event.preventDefault();
    if (view.submit && !state.busy.has(view.id)) submit(view, event.target);
  };
  const form = h(
    "form",
    { novalidate: true, onsubmit },
    h(
      "header",
      {},
      state.world.modals.length > 1 && iconButton("Previous view", "‹", back),
      h("img.avatar", { src: "/static/icon.svg", alt: "" }),
      h("h2", {}, text(view.title)),
      iconButton("Close dialog", "✕", closeAll),
    ),
    h("div.dialog-body", {}, blocks(view, "modal")),
    notice(),
    h(
      "footer",
      {},
      (view.close || view.submit) &&
        h("button.button", { type: "button", onclick: back }, view.close ? text(view.close) : "Cancel"),
      view.submit &&
        h("button.button.primary", { "aria-busy": state.busy.has(view.id) && "true" }, text(view.submit)),
    ),
  );
  return dialog({ key: view.id, "aria-label": words(view.title) }, closeAll, form);
}

async function submit(view, form) {
  const answer = await performAs(view.id, "submit", contentsOf(view));
  if (!answer) return;
  set({ errors: new Map([[view.id, answer.errors]]) });
  const error = form.querySelector(".error");
  if (error) error.parentElement.scrollIntoView({ block: "nearest" });
  else form.querySelector(".dialog-body").scrollTo(0, 0);
}

export function confirmation() {
  if (!state.confirming) return null;
  const { title, text: question, confirm, deny, style = "primary", proceed } = state.confirming;
  const dismiss = () => set({ confirming: null });
  const accept = () => {
    proceed();
    dismiss();
  };
  return dialog(
    { role: "alertdialog", "aria-label": words(title) },
    dismiss,
    h("header", {}, h("h2", {}, text(title))),
    h("div.dialog-body.prose", {}, text(question)),
    h(
      "footer",
      {},
      h("button.button", { onclick: dismiss }, text(deny)),
      h("button.button", { class: style, onclick: accept }, text(confirm)),
    ),
  );
}
