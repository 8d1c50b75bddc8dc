// What happens when a control is used. A slot is an element in its block and surface.

import { contentsOf, entry } from "./entries.js";
import { performAs, redraw, set, state } from "./state.js";
import { isSafeUrl } from "./text.js";

export const valueOf = ({ key, block, element }) =>
  state.typed.has(key) ? state.typed.get(key) : block.held[element.action_id];

export function tellApp({ surface, block, element, key }, value) {
  return performAs(key, "operate", { ...contentsOf(surface), control: entry(block, element, value) });
}

export function hold({ surface, block, key }, value) {
  state.typed.set(key, value);
  delete state.errors.get(surface.id)?.[block.block_id];
  redraw();
}

export function pick(slot, value) {
  onceConfirmed(slot, () => {
    hold(slot, value);
    if (slot.block.type !== "input" || slot.block.dispatch_action) tellApp(slot, value);
  });
}

export function press(slot, { value, url }) {
  onceConfirmed(slot, () => {
    if (isSafeUrl(url)) window.open(url, "_blank", "noreferrer");
    tellApp(slot, value);
  });
}

function onceConfirmed({ element }, proceed) {
  if (element.confirm) set({ confirming: { ...element.confirm, proceed } });
  else proceed();
}
