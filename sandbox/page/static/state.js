// What the page knows: the server's last snapshot, and what only this browser holds.

export const state = {
  world: null,
  clockOffset: 0, // the sandbox's clock may be frozen or moved
  stopped: false,
  notice: null,
  drafts: new Map(), // composer text, by person and place
  typed: new Map(), // input values, by control
  errors: new Map(), // by view, then block
  seen: new Map(), // the newest message read, by person and channel
  busy: new Set(), // controls and forms that wait for the app
  menu: null,
  confirming: null,
  suggestion: 0,
};

export const changes = new EventTarget();
export const redraw = () => changes.dispatchEvent(new Event("change"));

export function set(fields) {
  Object.assign(state, fields);
  redraw();
}

export const me = () => state.world.users[state.world.me];
export const bot = () => state.world.users[state.world.bot];
export const now = () => Date.now() / 1000 + state.clockOffset;
export const activeUsers = () => Object.values(state.world.users).filter((user) => !user.deleted);
export const people = () => activeUsers().filter((user) => !user.bot);

/** Does something as the viewer. Resolves to `{errors}`, or to null once a failure has been shown. */
export async function perform(kind, fields) {
  const body = JSON.stringify({ kind, user: state.world.me, ...fields });
  const answer = await fetch("/page/gesture", { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ problem: "The sandbox did not answer." }));
  set({ notice: answer.problem ?? null });
  return answer.problem ? null : answer;
}

/** Like `perform`, and marks `key` as busy meanwhile. */
export async function performAs(key, kind, fields) {
  state.busy.add(key);
  redraw();
  const answer = await perform(kind, fields);
  state.busy.delete(key);
  redraw();
  return answer;
}
