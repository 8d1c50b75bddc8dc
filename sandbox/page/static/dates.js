// Dates in the viewer's time zone, worded as Slack words them.

import { me, now } from "./state.js";

const UNITS = { year: 365 * 86400, month: 30 * 86400, day: 86400, hour: 3600, minute: 60 };
const ORDINALS = { one: "st", two: "nd", few: "rd", other: "th" };
const NEARBY_DAYS = { "-1": "yesterday", 0: "today", 1: "tomorrow" };
const formats = new Map(); // making one is slow, and every message needs several

function format(epoch, options, locale = "en-US") {
  const key = JSON.stringify([locale, me().tz, options]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(locale, { ...options, timeZone: me().tz }));
  return formats.get(key).format(epoch * 1000);
}

export const isoDate = (epoch) => format(epoch, { dateStyle: "short" }, "sv-SE");
export const clock = (epoch) => format(epoch, { timeStyle: "short" });
const year = (epoch) => format(epoch, { year: "numeric" });
const weekday = (epoch) => format(epoch, { weekday: "long" });
const nearbyDay = (epoch) => NEARBY_DAYS[(Date.parse(isoDate(epoch)) - Date.parse(isoDate(now()))) / 864e5];
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function monthAndDay(epoch) {
  const day = Number(format(epoch, { day: "numeric" }));
  const suffix = ORDINALS[new Intl.PluralRules("en", { type: "ordinal" }).select(day)];
  return `${format(epoch, { month: "long" })} ${day}${suffix}`;
}

export function ago(epoch) {
  const seconds = epoch - now();
  const unit = Object.keys(UNITS).find((name) => Math.abs(seconds) >= UNITS[name]);
  if (!unit) return "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.trunc(seconds / UNITS[unit]), unit);
}

export function dayHeading(epoch) {
  const suffix = year(epoch) === year(now()) ? "" : `, ${year(epoch)}`;
  return capitalised(nearbyDay(epoch) ?? `${weekday(epoch)}, ${monthAndDay(epoch)}${suffix}`);
}

const TOKENS = {
  date_num: isoDate,
  date_slash: (epoch) => format(epoch, { year: "numeric", month: "2-digit", day: "2-digit" }),
  date: (epoch) => `${monthAndDay(epoch)}, ${year(epoch)}`,
  date_short: (epoch) => format(epoch, { dateStyle: "medium" }),
  date_long: (epoch) => `${weekday(epoch)}, ${TOKENS.date(epoch)}`,
  time: clock,
  time_secs: (epoch) => format(epoch, { timeStyle: "medium" }),
  ago,
};

/** Fills a template such as "{date_short_pretty} at {time}". Null means that the fallback must do. */
export function fillDate(epoch, template) {
  let understood = !Number.isNaN(new Date(epoch * 1000).getTime());
  const filled = template.replace(/\{(\w+?)(_pretty)?\}/g, (_, name, pretty, offset) => {
    understood &&= Object.hasOwn(TOKENS, name);
    if (!understood) return "";
    const nearby = pretty && nearbyDay(epoch);
    return nearby ? (offset ? nearby : capitalised(nearby)) : TOKENS[name](epoch);
  });
  return understood ? filled : null;
}
