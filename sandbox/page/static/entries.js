// What has been typed or picked. As in Slack, it outlives an update that keeps its block and action ids.

import { state } from "./state.js";

export const keyOf = (surface, block, element) =>
  JSON.stringify([surface.id, block.block_id, element.action_id, element.type]);

export const entry = (block, element, value) => ({
  block_id: block.block_id,
  action_id: element.action_id,
  value,
});

function controlsOf(surface) {
  return surface.blocks.flatMap((block) => {
    const elements = block.type === "actions" ? block.elements : [block.element ?? block.accessory];
    return elements
      .filter(Boolean)
      .map((element) => ({ block, element, key: keyOf(surface, block, element) }));
  });
}

/** The fields that tell the server which surface is meant, and what it now holds. */
export function contentsOf(surface) {
  const typed = controlsOf(surface)
    .filter(({ key }) => state.typed.has(key))
    .map(({ block, element, key }) => entry(block, element, state.typed.get(key)));
  return { surface: surface.id, typed };
}

export function forgetVanished({ messages, modals, home }) {
  const surfaces = [...messages, ...modals, home].filter(Boolean);
  const present = new Set(surfaces.flatMap(controlsOf).map(({ key }) => key));
  for (const key of state.typed.keys()) if (!present.has(key)) state.typed.delete(key);
}
