// Keeps the snapshot fresh for the person named in the address.

import { forgetVanished } from "./entries.js";
import { asked } from "./route.js";
import { set } from "./state.js";

const RETRY_MILLISECONDS = 2000;
let socket = null;
let following = null;

/** Whether the address names someone other than the person whose snapshots arrive. */
export const isAnotherPerson = () => (asked().user ?? following) !== following;

export function follow() {
  const user = (following = asked().user ?? "");
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.close();
  }
  socket = new WebSocket(`ws://${location.host}/page/live?${new URLSearchParams({ user })}`);
  socket.onmessage = ({ data }) => {
    const world = JSON.parse(data);
    following = world.me;
    forgetVanished(world);
    set({ world, clockOffset: world.now - Date.now() / 1000, stopped: false });
  };
  socket.onclose = () => {
    set({ stopped: true });
    setTimeout(follow, RETRY_MILLISECONDS);
  };
}
