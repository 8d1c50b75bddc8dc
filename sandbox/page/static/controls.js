// Draws Block Kit's interactive elements with the browser's own controls.

import { h } from "./dom.js";
import { hold, pick, press, tellApp, valueOf } from "./operate.js";
import { activeUsers, set, state } from "./state.js";
import { text, words } from "./text.js";

const CONTROLS = {
  button,
  overflow,
  static_select: staticSelect,
  users_select: (slot) => select(slot, valueOf(slot), userOptions([]), (id) => pick(slot, id)),
  multi_users_select: multiUsersSelect,
  radio_buttons: (slot) => choices(slot, "radio", "radiogroup"),
  checkboxes: (slot) => choices(slot, "checkbox", "group"),
  plain_text_input: textInput,
  number_input: textInput,
  datepicker: (slot) => picker(slot, "date"),
  timepicker: (slot) => picker(slot, "time"),
};

export const control = (slot) => CONTROLS[slot.element.type](slot);

function fieldProps({ id, block, element, error }) {
  return {
    id,
    key: id,
    "aria-label": words(block.label ?? element.placeholder ?? block.text),
    "aria-invalid": error && "true",
    autofocus: element.focus_on_load,
  };
}

function button(slot) {
  const { element, key } = slot;
  const props = {
    key,
    type: "button",
    class: element.style,
    "aria-label": element.accessibility_label,
    "aria-busy": state.busy.has(key) && "true",
    onclick: () => press(slot, { url: element.url }),
  };
  return h("button.button", props, text(element.text));
}

function overflow(slot) {
  const isOpen = state.menu === slot.id;
  const toggle = (event) => {
    event.stopPropagation(); // any other click closes the menu
    set({ menu: isOpen ? null : slot.id });
  };
  const item = (option) =>
    h("button", { type: "button", role: "menuitem", onclick: () => press(slot, option) }, text(option.text));
  const reveal = (menu) => {
    menu.scrollIntoView({ block: "nearest" });
    menu.firstChild.focus();
  };
  const named = { "aria-label": "More options", "aria-haspopup": "menu", "aria-expanded": String(isOpen) };
  return h(
    "div.overflow",
    { key: slot.key },
    h("button.button", { type: "button", onclick: toggle, ...named }, "•••"),
    isOpen && h("div.menu", { role: "menu", mounted: reveal }, slot.element.options.map(item)),
  );
}

function select(slot, value, options, choose) {
  const prompt = words(slot.element.placeholder) ?? "Select an option";
  return h(
    "select.field",
    {
      ...fieldProps(slot),
      class: !value && "muted",
      value: value ?? "",
      onchange: (event) => choose(event.target.value),
    },
    h("option", { value: "", hidden: !slot.block.optional }, prompt),
    options,
  );
}

function staticSelect(slot) {
  const { options, option_groups: groups } = slot.element;
  const list = (offered) => offered.map((option) => h("option", { value: option.value }, words(option.text)));
  const grouped = groups?.map((group) => h("optgroup", { label: words(group.label) }, list(group.options)));
  return select(slot, valueOf(slot), grouped ?? list(options), (value) => pick(slot, value));
}

function userOptions(except) {
  return activeUsers()
    .filter(({ id }) => !except.includes(id))
    .map(({ id, name }) => h("option", { key: id, value: id }, name));
}

function multiUsersSelect(slot) {
  const chosen = valueOf(slot) ?? [];
  const chip = (id) => {
    const name = state.world.users[id]?.name ?? id;
    const remove = () => pick(slot, toggled(chosen, id));
    const props = { key: id, type: "button", "aria-label": `Remove ${name}`, onclick: remove };
    return h("button.chip", props, `${name} ✕`);
  };
  const add = select(slot, null, userOptions(chosen), (id) => pick(slot, [...chosen, id]));
  return h("div.chips", { key: slot.key }, chosen.map(chip), add);
}

const toggled = (list, item) =>
  list.includes(item) ? list.filter((each) => each !== item) : [...list, item];

function choices(slot, type, role) {
  const chosen = [valueOf(slot) ?? []].flat();
  const choice = ({ value, text: label, description }) =>
    h(
      "label.choice",
      {},
      h("input", {
        type,
        name: slot.id,
        "aria-label": words(label),
        checked: chosen.includes(value),
        onchange: () => pick(slot, type === "radio" ? value : toggled(chosen, value)),
      }),
      h("span", {}, text(label), description && h("span.hint", {}, text(description))),
    );
  return h("div.choices", { ...fieldProps(slot), role }, slot.element.options.map(choice));
}

function textInput(slot) {
  const { block, element } = slot;
  const configured = element.dispatch_action_config?.trigger_actions_on ?? ["on_enter_pressed"];
  const triggers = block.dispatch_action ? configured : [];
  return h(element.multiline ? "textarea.field" : "input.field", {
    ...fieldProps(slot),
    placeholder: words(element.placeholder),
    inputmode: element.type === "number_input" && "decimal",
    autocomplete: "off",
    value: valueOf(slot) ?? "",
    oninput({ target }) {
      hold(slot, target.value);
      if (triggers.includes("on_character_entered")) tellApp(slot, target.value);
    },
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || !triggers.includes("on_enter_pressed")) return;
      event.preventDefault();
      tellApp(slot, event.target.value);
    },
  });
}

function picker(slot, type) {
  const onchange = (event) => pick(slot, event.target.value);
  return h("input.field", { ...fieldProps(slot), type, value: valueOf(slot) ?? "", onchange });
}
