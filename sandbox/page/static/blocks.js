// Draws Block Kit's layout blocks.

import { chart } from "./chart.js";
import { control } from "./controls.js";
import { h } from "./dom.js";
import { keyOf } from "./entries.js";
import { state } from "./state.js";
import { text } from "./text.js";

// Slack's client folds what is past these. It does not publish the second.
const SHOWN_IN_A_ROW = 5;
const SHOWN_LINES = 5;

const prose = (block) => h("div.prose", {}, text(block));

function sectionText(block) {
  const lines = block.text.text.split("\n");
  if (block.expand || lines.length <= SHOWN_LINES) return prose(block.text);
  return h("details", {}, h("summary", {}, "Show more"), prose(block.text));
}

const BLOCKS = {
  header: (block) => h("h3", {}, text(block.text)),
  divider: () => h("hr", {}),
  context: (block) => block.elements.map(prose),
  actions(block, slot) {
    const controls = block.elements.map((element) => control(slot(element)));
    const rest = controls.splice(SHOWN_IN_A_ROW);
    return [...controls, rest.length ? h("details", {}, h("summary", {}, `+${rest.length} more`), rest) : null];
  },
  data_visualization: chart,
  image: (block) => [
    block.title && h("div.muted", {}, text(block.title)),
    h("img", { src: `/page/files/${block.slack_file.id}`, alt: block.alt_text }),
  ],
  markdown: prose,
  rich_text: prose,
  section: (block, slot) => [
    h(
      "div.section-words",
      {},
      block.text && sectionText(block),
      block.fields && h("div.fields", {}, block.fields.map(prose)),
    ),
    block.accessory && control(slot(block.accessory)),
  ],
  input(block, slot) {
    const field = slot(block.element);
    return [
      h(
        "div",
        {},
        h("label.label", { for: field.id }, text(block.label)),
        block.optional && h("span.muted", {}, " (optional)"),
      ),
      control(field),
      field.error && h("div.error", { role: "alert" }, field.error),
      block.hint && h("div.hint", {}, text(block.hint)),
    ];
  },
};

/** `pane` tells apart the two drawings of a message whose thread is open. */
export function blocks(surface, pane) {
  const drawn = surface.blocks.map((block) => {
    const slot = (element) => {
      const key = keyOf(surface, block, element);
      const error = state.errors.get(surface.id)?.[block.block_id];
      return { surface, block, element, key, error, id: encodeURIComponent(pane + key) };
    };
    return h(`div.block-${block.type}`, { key: block.block_id }, BLOCKS[block.type](block, slot));
  });
  return h("div.blocks", {}, drawn);
}
