// Drawing answers. Everything reaches the page as text, never as markup.
import { addressOf } from "./address.js";
import { $, element, euros, facts, muted, percent, range, row, signed, unquoted } from "./text.js";

export const fields = [...document.querySelectorAll(".field")];

const change = (log) => signed(Math.expm1(log));
const plain = (value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
const ranges = (intervals) =>
  intervals.map((one) => `${percent(one.level)} range ${range(one.low_eur, one.high_eur)}`).join(" · ");
const link = (place, ...children) =>
  element("a", { href: addressOf({ ...place, model: $("model").value || undefined }) }, ...children);
const entry = (place, name, detail) => element("li", {}, link(place, element("strong", {}, name), " ", detail));

export function listPeople(list, people, clubs = []) {
  list.replaceChildren(
    ...clubs.map((one) => entry({ club: one.club_id }, one.name, facts("Squad", one.league_name))),
    ...people.map((one) => entry({ player: one.player_id }, one.name ?? one.player_id, facts(
      one.born && `born ${one.born}`,
      one.position,
      one.club,
      one.market_value_eur && `${euros(one.market_value_eur)} on ${one.valuation_date}`,
      one.no_estimate_because && "no estimate",
      one.held_out && `blind estimate ${euros(one.held_out.value_eur)}`,
    ))),
  );
}

// Only the cards that list this kind of page stay, and nothing of the last page does.
export function showPage(kind, title, detail = "") {
  for (const card of document.querySelectorAll("[data-pages]")) card.hidden = !card.dataset.pages.split(" ").includes(kind);
  for (const part of document.querySelectorAll("[data-answer]")) part.replaceChildren();
  $("apply-route").hidden = true;
  $("who").textContent = title;
  $("detail").textContent = detail;
  document.title = `${title} · FairValue`;
}

export function showPlayer({ market_value_eur, valuation_date, tier, held_out, today, note, comparables }) {
  const figure = (name, day, value, ...more) =>
    [element("dt", {}, name, " ", muted(day)), element("dd", {}, element("strong", {}, euros(value)), " ", facts(...more))];
  const likely = (kind) => today[`${kind}_low_80_eur`] && `80% range ${range(today[`${kind}_low_80_eur`], today[`${kind}_high_80_eur`])}`;
  $("figures").replaceChildren(...[
    market_value_eur && figure("Transfermarkt's value", valuation_date, market_value_eur, tier),
    held_out && figure("Blind estimate then", valuation_date, held_out.value_eur, ranges(held_out.intervals.slice(0, 1))),
    today && !(held_out && today.as_of === valuation_date) && figure("Blind estimate now", today.as_of, today.blind_eur, likely("blind")),
    today?.tracker_eur && figure("Tracker", today.as_of, today.tracker_eur, likely("tracker")),
  ].filter(Boolean).flat());
  $("player-note").replaceChildren(unquoted(note), " ", today ? link({ club: today.club_id }, `${today.club ?? "His club"}'s squad`) : "");
  listPeople($("comparables"), comparables);
}

export function showAnswer(answer, original) {
  const moved = original && answer.log_value - original.log_value;
  const model = $("model").querySelector(`[value="${answer.model}"]`);
  $("estimate").textContent = euros(answer.value_eur);
  $("answered-by").textContent = model.textContent;
  $("meaning").textContent = `${model.textContent}. ${model.title}`;
  $("tier").textContent = answer.tier;
  $("moved").textContent = moved ? `, ${change(moved)} with your changes` : "";
  $("intervals").textContent = ranges(answer.intervals);
  $("chances").textContent = `The chance that his market value is in each tier: ${
    Object.entries(answer.tier_probabilities).map(([tier, chance]) => `${tier} ${chance < 0.01 ? "under 1%" : chance > 0.99 ? "over 99%" : percent(chance)}`).join(", ")}.`;
  $("notes").replaceChildren(...answer.notes.map((note) => element("li", {}, note)));
  if (!original) listPeople($("comparables"), answer.comparables);
  drawWaterfall(answer);
}

export function showRoute(route) {
  $("route").textContent = route?.summary ?? "Looking for one…";
  $("apply-route").hidden = !route?.found;
}

export function showInputs(answer, given) {
  const scored = { ...answer?.inputs, ...answer?.totals };
  for (const field of fields) {
    const { name, rate } = field.dataset;
    field.classList.toggle("given", name in given || rate in given);
    for (const control of field.querySelectorAll("input, select")) {
      const typing = control === document.activeElement && control.type === "number";
      if (!typing) control.value = plain(given[name] ?? scored[name]) ?? "";
      if (control.selectedIndex < 0) control.value = scored[name] ?? ""; // the address spelt a choice its own way
    }
  }
}

export function showList(players, total, byClub) {
  $("list-count").textContent = total > players.length ? `The first ${players.length} of ${total}.` : `${total} players.`;
  $("rows").replaceChildren(...players.map((one) => row(
    [link({ player: one.player_id }, one.name ?? one.player_id), byClub ? facts(one.position) : facts(one.club, one.league_name)],
    [euros(one.last_value_eur), muted(one.last_valued_on ?? "never")],
    [euros(one.blind_eur), muted(range(one.blind_low_80_eur, one.blind_high_80_eur))],
    [
      euros(one.tracker_eur), " ",
      one.move_eur === null ? "" : element("b", { className: one.move_eur < 0 ? "fall" : "rise" }, signed(one.move_percent / 100)),
      muted(range(one.tracker_low_80_eur, one.tracker_high_80_eur)),
    ],
  )));
}

export function showProblem(message) {
  $("problem").textContent = unquoted(message);
  document.body.classList.toggle("outdated", Boolean(message));
  if (message) $("apply-route").hidden = true;
}

function drawWaterfall({ base_log_value: base, log_value: end, waterfall }) {
  const steps = waterfall.map(({ label, contribution }) => [label, contribution]);
  const levels = steps.reduce((all, [, step]) => [...all, all.at(-1) + step], [base]);
  const low = Math.min(...levels), span = Math.max(...levels) - low || 1;

  function stair(label, from, to, className, figure) {
    const bar = element("div", { className: "bar" });
    bar.style.marginLeft = `${(98 * (Math.min(from, to) - low)) / span}%`;
    bar.style.width = `${(98 * Math.abs(to - from)) / span}%`;
    return element("tr", { className }, element("th", { scope: "row" }, label), element("td", {}, bar), element("td", {}, figure));
  }
  $("waterfall").replaceChildren(
    stair("An average player", base, base, "total", euros(Math.exp(base))),
    ...steps.map(([label, step], at) => stair(label, levels[at], levels[at + 1], step < 0 ? "down" : "up", change(step))),
    stair("The estimate", end, end, "total", euros(Math.exp(end))),
  );
}
