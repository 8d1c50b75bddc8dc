// Draws the whole page again whenever anything changes.

import { confirmation, modal, notice } from "./dialogs.js";
import { draw, h } from "./dom.js";
import { markSeen, sidebar, terminals, topBar } from "./frame.js";
import { follow, isAnotherPerson } from "./live.js";
import { mainPane, threadPane } from "./panes.js";
import { place } from "./route.js";
import { changes, perform, redraw, set, state } from "./state.js";

const NEAR_THE_END_PIXELS = 40;
const CLOCK_MILLISECONDS = 30_000;
const APP_TABS = { home: "home", dm: "messages" };
let lastVisit = null;

function page() {
  return [
    topBar(),
    sidebar(),
    h("div.stage", {}, h("div.panes", {}, mainPane(), threadPane()), terminals()),
    !state.world.modals.length && notice(),
    modal(),
    confirmation(),
  ];
}

/** A log follows what arrives, unless its reader has scrolled up. */
function keepingLogsAtTheirEnd(change) {
  const logs = () => [...document.querySelectorAll("[role=log]")];
  const scrolledUp = logs().filter(
    (log) => log.scrollHeight - log.scrollTop - log.clientHeight > NEAR_THE_END_PIXELS,
  );
  change();
  for (const log of logs()) if (!scrolledUp.includes(log)) log.scrollTop = log.scrollHeight;
}

/** Slack tells an app each time that one of its tabs is opened. */
function announceVisit() {
  const { name } = place();
  const visit = `${state.world.me}-${name}`;
  if (visit !== lastVisit && APP_TABS[name]) perform("open_tab", { tab: APP_TABS[name] });
  lastVisit = visit;
}

changes.addEventListener("change", () => {
  if (!state.world) return;
  markSeen();
  keepingLogsAtTheirEnd(() => draw(document.getElementById("app"), page()));
  announceVisit();
});

const closeMenu = () => state.menu && set({ menu: null });
addEventListener("click", closeMenu);
addEventListener("keydown", ({ key }) => key === "Escape" && closeMenu());
addEventListener("hashchange", () => {
  state.notice = null;
  // Another person's view is drawn when their snapshot arrives.
  if (isAnotherPerson()) follow();
  else redraw();
});
setInterval(redraw, CLOCK_MILLISECONDS);
follow();
