// The address says who is looking at what: #user=U1&channel=C1&thread=1700000000.000100.
// `channel` may also be "dm" or "home", which mean the same for everyone.

import { state } from "./state.js";

export const asked = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Where the viewer is. A channel that they cannot see leads to their DM. */
export function place() {
  const { channels, dm, opening } = state.world;
  const { channel: wanted = opening ?? channels[0].id, thread } = asked();
  const channel = channels.find(({ id }) => id === wanted) ?? channels.find(({ id }) => id === dm);
  const name = wanted === "home" ? "home" : channel.id === dm ? "dm" : channel.id;
  return { name, channel, thread };
}

export function address(channel, { user = state.world.me, thread } = {}) {
  return `#${new URLSearchParams({ user, channel, ...(thread && { thread }) })}`;
}
