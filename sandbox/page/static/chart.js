// Draws a data_visualization block. Like Slack's, it spaces the categories evenly and picks the colours.

import { h } from "./dom.js";

const [WIDTH, HEIGHT] = [560, 170];
const PLOT = { left: 52, right: WIDTH - 30, top: 8, bottom: HEIGHT - 24 };
const MOST_LABELS = 6;
const COLOURS = ["#1264a3", "#e8912d", "#2eb67d", "#7c3aad"];

const colour = (place) => COLOURS[place % COLOURS.length];
const written = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: 7, notation: Math.abs(value) < 1e6 ? "standard" : "compact" });

/** Round values, evenly apart, from at or under `low` to at or over `high`. */
function ticks(low, high) {
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough);
  const first = Math.floor(low / step);
  const last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, place) => (first + place) * step);
}

function scales({ type, series, axis_config: { categories } }) {
  const values = series.flatMap(({ data }) => data.map(({ value }) => value));
  if (type === "bar") values.push(0);
  const marks = ticks(Math.min(...values), Math.max(...values));
  const band = (PLOT.right - PLOT.left) / categories.length;
  return {
    marks,
    band,
    x: (label) => PLOT.left + band * (categories.indexOf(label) + 0.5),
    y: (value) => PLOT.bottom - ((value - marks[0]) / (marks.at(-1) - marks[0])) * (PLOT.bottom - PLOT.top),
  };
}

const tip = (name, { label, value }) => h("title", {}, `${name}, ${label}: ${value.toLocaleString("en")}`);

function line({ name, data }, place, { x, y }) {
  const inOrder = data.toSorted((a, b) => x(a.label) - x(b.label));
  const points = inOrder.map(({ label, value }) => `${x(label)},${y(value)}`).join(" ");
  return [
    h("polyline", { points, stroke: colour(place) }),
    data.map((point) =>
      h("circle", { cx: x(point.label), cy: y(point.value), r: 2.5, fill: colour(place) }, tip(name, point)),
    ),
  ];
}

function bars({ name, data }, place, { x, y, band }, abreast) {
  const width = (band * 0.7) / abreast;
  return data.map((point) => {
    const [top, bottom] = [y(Math.max(0, point.value)), y(Math.min(0, point.value))];
    const left = x(point.label) + width * (place - abreast / 2);
    return h("rect", { x: left, y: top, width, height: bottom - top, fill: colour(place) }, tip(name, point));
  });
}

function axes({ categories }, { marks, x, y }) {
  const every = Math.ceil(categories.length / MOST_LABELS);
  const labelled = categories.filter((_, place) => (categories.length - 1 - place) % every === 0);
  return [
    marks.map((mark) => [
      h("line", { x1: PLOT.left, x2: PLOT.right, y1: y(mark), y2: y(mark) }),
      h("text", { x: PLOT.left - 8, y: y(mark) + 4, "text-anchor": "end" }, written(mark)),
    ]),
    labelled.map((label) => h("text", { x: x(label), y: HEIGHT - 6, "text-anchor": "middle" }, label)),
  ];
}

export function chart({ title, chart: given }) {
  const { type, series, axis_config: axis } = given;
  const scale = scales(given);
  const key = ({ name }, place) =>
    h("span", {}, h("svg", { viewBox: "0 0 2 2" }, h("circle", { cx: 1, cy: 1, r: 1, fill: colour(place) })), name);
  return [
    h("div.chart-head", {}, h("b", {}, title), series.map(key)),
    axis.y_label && h("div.hint", {}, axis.y_label),
    h(
      "svg.plot",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
      axes(axis, scale),
      series.map((each, place) => (type === "bar" ? bars : line)(each, place, scale, series.length)),
    ),
    axis.x_label && h("div.hint.chart-foot", {}, axis.x_label),
  ];
}
