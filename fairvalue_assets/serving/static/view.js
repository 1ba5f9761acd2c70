// Drawing answers. Everything reaches the page as text, never as markup.
import { addressOf } from "./address.js";
import { $, element, euros, facts, muted, percent, range, row, signed, unquoted } from "./text.js";

export const fields = [...document.querySelectorAll(".field")];

const change = (log) => signed(Math.expm1(log));
const plain = (value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
const likely = ({ level, low_eur, high_eur }) => low_eur && `${percent(level)} range ${range(low_eur, high_eur)}`;
const link = (place, ...children) =>
  element("a", { href: addressOf({ ...place, model: $("model").value || undefined }) }, ...children);
const entry = (place, name, detail) => element("li", {}, link(place, element("strong", {}, name), " ", detail));

export function listPeople(list, people, clubs = []) {
  list.replaceChildren(
    ...clubs.map((one) => entry({ club: one.club_id }, one.name, facts("Squad", one.league_name))),
    ...people.map((one) => entry({ player: one.player_id }, one.name ?? one.player_id, facts(
      one.born && `born ${one.born}`,
      one.position,
      one.whereabouts ?? one.club,
      one.market_value_eur && `${euros(one.market_value_eur)} on ${one.valuation_date}`,
      one.no_estimate_because && "no estimate",
      one.held_out && `record alone then ${euros(one.held_out.value_eur)}`,
    ))),
  );
}

// Only the cards that list this kind of page stay, and nothing of the last page does.
export function showPage(kind, title, detail = "") {
  for (const card of document.querySelectorAll("[data-pages]")) card.hidden = !card.dataset.pages.split(" ").includes(kind);
  for (const part of document.querySelectorAll("[data-answer]")) part.replaceChildren();
  clearEstimate();
  $("estimate-name").textContent = kind === "player" ? "Record alone" : "Estimate";
  $("who").textContent = title;
  $("detail").textContent = detail;
  document.title = `${title} · FairValue`;
}

// An estimate must not outlast the inputs that it was made from.
export function clearEstimate() {
  for (const part of document.querySelectorAll("[data-estimate]")) part.replaceChildren();
  $("estimate").textContent = "–";
  $("apply-route").hidden = true;
}

function showFigure(id, value, ...lines) {
  const below = value ? lines.filter(Boolean).map((line) => element("span", {}, line)) : [];
  $(id).replaceChildren(element("strong", {}, value ? euros(value) : "none"), ...below);
}

export function showMarketValue({ market_value_eur, valuation_date }) {
  showFigure("market", market_value_eur, `on ${valuation_date}`, "by Transfermarkt");
}

export function showPlayer({ today, blind, caveats, comparables }) {
  if (today) {
    const interval = { level: 0.8, low_eur: today.tracker_low_80_eur, high_eur: today.tracker_high_80_eur };
    showFigure("next", today.tracker_eur, `as of ${today.as_of}`, likely(interval), `our guess: ${signed(today.move_eur / today.last_value_eur)}`);
    $("squad").append(link({ club: today.club_id }, `${today.club ?? "His club"}'s squad`));
  } else {
    showFigure("next", null);
  }
  $("as-of").textContent = `as of ${blind.as_of}`;
  $("caveats").replaceChildren(...caveats.map((caveat) => element("li", {}, unquoted(caveat))));
  listPeople($("comparables"), comparables);
}

// `original` is a real player's estimate without changes. A profile has none.
export function showAnswer(answer, original) {
  const moved = original && answer.log_value - original.log_value, value = euros(answer.value_eur);
  const model = $("model").querySelector(`[value="${answer.model}"]`);
  const [narrow, wide] = answer.intervals;
  $("estimate").textContent = value;
  $("answered-by").textContent = model.textContent;
  $("why").textContent = original ? `Why his record ${moved ? "would be" : "is"} worth ${value}` : `Why the estimate is ${value}`;
  $("meaning").textContent = `${model.textContent}. ${model.title}`;
  $("tier").textContent = answer.tier;
  $("moved").textContent = moved ? `Record alone: ${change(moved)} with your changes, from ${euros(original.value_eur)}.` : "";
  $("intervals").textContent = likely(narrow);
  $("transfer").textContent = answer.joins ? `Assumes a transfer to ${answer.joins}.` : "";
  $("chances").textContent = `A market value with such a record: ${likely(wide)}; ${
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
  $("rows").replaceChildren(...players.flatMap((one) => {
    const hasNews = one.whereabouts !== one.club; // of a move or an absence, which needs the table's width
    const figures = row(
      [link({ player: one.player_id }, one.name ?? one.player_id), byClub ? facts(one.position) : facts(!hasNews && one.club, one.league_name)],
      [euros(one.last_value_eur), muted(one.last_valued_on ?? "never")],
      [
        euros(one.tracker_eur), " ",
        one.move_eur === null ? "" : element("b", { className: one.move_eur < 0 ? "fall" : "rise" }, signed(one.move_eur / one.last_value_eur)),
        muted(range(one.tracker_low_80_eur, one.tracker_high_80_eur)),
      ],
      [euros(one.blind_eur), muted(range(one.blind_low_80_eur, one.blind_high_80_eur))],
    );
    const news = element("tr", { className: "news" }, element("td", { colSpan: 4 }, facts(one.whereabouts)));
    return hasNews ? [figures, news] : [figures];
  }));
}

export function showProblem(message) {
  $("problem").textContent = unquoted(message);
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
    stair($("estimate-name").textContent, end, end, "total", euros(Math.exp(end))),
  );
}
