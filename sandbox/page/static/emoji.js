// The emoji that the app uses, and a few that people type. Any other name stays as written.

const EMOJI = new Map(
  Object.entries({
    "+1": "👍",
    "-1": "👎",
    double_vertical_bar: "⏸️",
    eyes: "👀",
    heartbeat: "💓",
    hourglass_flowing_sand: "⏳",
    large_green_circle: "🟢",
    large_yellow_circle: "🟡",
    lock: "🔒",
    raising_hand: "🙋",
    red_circle: "🔴",
    rotating_light: "🚨",
    smile: "😄",
    tada: "🎉",
    warning: "⚠️",
    wave: "👋",
    white_check_mark: "✅",
    white_circle: "⚪\ufe0f", // without the selector, a text font draws a small ring
    x: "❌",
    zzz: "💤",
  }),
);

export const withEmoji = (text) =>
  text.replace(/:([\w+-]+):/g, (written, name) => EMOJI.get(name) ?? written);
