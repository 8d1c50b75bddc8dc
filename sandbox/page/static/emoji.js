// The emoji that the app uses, and a few that people type. Any other name stays as written.

const EMOJI = new Map(
  Object.entries({
    "+1": "👍",
    "-1": "👎",
    busts_in_silhouette: "👥",
    double_vertical_bar: "⏸️",
    eyes: "👀",
    heartbeat: "💓",
    heavy_minus_sign: "➖",
    hourglass_flowing_sand: "⏳",
    large_green_circle: "🟢",
    large_yellow_circle: "🟡",
    lock: "🔒",
    octagonal_sign: "🛑",
    palm_tree: "🌴",
    paperclip: "📎",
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
