// A player over time. It is drawn at its real width, so that its text is as large on a phone.
import { $, euros, muted, row, unquoted } from "./text.js";

const LINES = { market: "market_value_eur", tracker: "tracker_eur", blind: "blind_eur" };
const HEIGHT = 220, LEFT = 52, EDGE = 14, BOTTOM = 26;
let shown = [];

function shape(tag, attributes, ...children) {
  const made = document.createElementNS($("chart").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function showHistory({ moments, note }) {
  shown = moments;
  $("history-note").textContent = unquoted(note);
  $("history-figures").hidden = !moments.length;
  $("moments").replaceChildren(...moments.toReversed().map((one) =>
    row([one.date, muted(one.club ?? one.league_name)], ...Object.values(LINES).map((name) => euros(one[name])))));
  draw();
}

function draw() {
  const width = $("history-figures").clientWidth;
  if (!width || !shown.length) return;
  const times = shown.map((one) => Date.parse(one.date)), first = times[0], last = times.at(-1);
  const most = Math.max(...shown.flatMap((one) => Object.values(LINES).map((name) => one[name])));
  const unit = 10 ** Math.floor(Math.log10(most / 5));
  const step = unit * [1, 2, 5, 10].find((size) => most <= 5 * size * unit), steps = Math.ceil(most / step);
  const x = (time) => LEFT + (width - LEFT - EDGE) * (last > first ? (time - first) / (last - first) : 0.5);
  const y = (value) => EDGE + (HEIGHT - EDGE - BOTTOM) * (1 - value / (step * steps));

  const grid = Array.from({ length: steps + 1 }, (_, at) => at * step).flatMap((value) => [
    shape("line", { x1: LEFT, x2: width, y1: y(value), y2: y(value) }),
    shape("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, euros(value)),
  ]);
  const [from, to] = [first, last].map((time) => new Date(time).getUTCFullYear());
  const years = Array.from({ length: to - from }, (_, at) => from + 1 + at)
    .filter((_, at) => at % Math.ceil((50 * (to - from)) / (width - LEFT)) === 0);
  const ticks = (years.length ? years.map((year) => [Date.UTC(year, 0), year]) : [[(first + last) / 2, from]])
    .map(([time, year]) => shape("text", { x: x(time), y: HEIGHT - 6, "text-anchor": "middle" }, year));
  const lines = Object.entries(LINES).map(([kind, name]) => {
    const points = shown.flatMap((one, at) => (one[name] === null ? [] : [[x(times[at]), y(one[name]), one]]));
    return shape("g", { class: kind },
      shape("polyline", { points: points.map((point) => point.slice(0, 2)).join(" ") }),
      ...points.map(([cx, cy, one]) => shape("circle", { cx, cy, r: 3 }, shape("title", {}, `${one.date}: ${euros(one[name])}`))));
  });
  $("chart").replaceChildren(...grid, ...ticks, ...lines);
}

new ResizeObserver(draw).observe($("history-figures"));
