// Drawing answers. Everything reaches the page as text, never as markup.
export const $ = (id) => document.getElementById(id);
export const fields = [...document.querySelectorAll(".field")];

const money = new Intl.NumberFormat("en-US", {
  style: "currency", currency: "EUR", notation: "compact", maximumSignificantDigits: 3,
});
const percent = (share) => `${Math.round(100 * share)}%`;
const change = (log) => `${log < 0 ? "−" : "+"}${percent(Math.abs(Math.expm1(log)))}`;
const plain = (value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
const ranges = (intervals) =>
  intervals.map((one) => `${percent(one.level)}: ${money.format(one.low_eur)}–${money.format(one.high_eur)}`).join(" · ");
const withRanges = ({ value_eur, intervals }, count) =>
  money.format(value_eur) + (intervals.length ? ` (${ranges(intervals.slice(0, count))})` : "");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function listPeople(list, people, choose) {
  list.replaceChildren(...people.map((one) => {
    const facts = [
      one.born && `born ${one.born}`,
      one.position,
      one.club,
      one.excluded_at ? "not modelled" : `${money.format(one.market_value_eur)} on ${one.valuation_date}`,
      one.held_out && `held-out ${withRanges(one.held_out, 1)}`,
    ];
    const detail = element("span", { className: "muted" }, facts.filter(Boolean).join(" · "));
    const name = element("strong", {}, one.name ?? one.player_id);
    return element("li", {}, element("button", { onclick: () => choose(one.player_id) }, name, " ", detail));
  }));
}

export function showPlayer(player, choose) {
  $("who").textContent = player ? [player.name, player.club].filter(Boolean).join(", ") : "Your profile";
  $("market").hidden = $("peers").hidden = !player;
  if (!player) return;
  $("market").replaceChildren(
    element("strong", {}, `Market value ${money.format(player.market_value_eur)}`),
    ` (${player.tier}, ${player.valuation_date}). `,
    element("strong", {}, "Held-out estimate"),
    ` ${withRanges(player.held_out)}, from a model that never saw him. `,
    "The served model, explained here, was refitted on everyone.",
  );
  listPeople($("comparables"), player.comparables, choose);
}

export function showAnswer(answer, original) {
  const moved = original && answer.log_value - original.log_value;
  $("estimate").textContent = money.format(answer.value_eur);
  $("answered-by").textContent = $("model").querySelector(`[value="${answer.model}"]`).textContent;
  $("tier").textContent = answer.tier;
  $("moved").textContent = moved ? `, ${change(moved)} with your changes` : "";
  $("intervals").textContent = ranges(answer.intervals);
  $("chances").textContent = `Tier probabilities: ${
    Object.entries(answer.tier_probabilities).map(([tier, chance]) => `${tier} ${percent(chance)}`).join(", ")}.`;
  $("notes").replaceChildren(...answer.notes.map((note) => element("li", {}, note)));
  $("route").textContent = answer.route.summary;
  // A typed profile's filled inputs would move with the route, so only a player's can be applied.
  $("apply-route").hidden = !(original && answer.route.found);
  drawWaterfall(answer);
}

export function showInputs(inputs, given) {
  for (const field of fields) {
    field.classList.toggle("given", field.dataset.name in given);
    for (const control of field.querySelectorAll("input, select")) {
      const typing = control === document.activeElement && control.type === "number";
      if (!typing) control.value = plain(given[field.dataset.name] ?? inputs[field.dataset.name]) ?? "";
    }
  }
}

export function showProblem(message) {
  $("problem").textContent = message;
  document.body.classList.toggle("outdated", Boolean(message));
}

function drawWaterfall({ base_log_value: base, log_value: end, waterfall }) {
  const steps = waterfall.map(({ label, contribution }) => [label, contribution]);
  const levels = steps.reduce((all, [, step]) => [...all, all.at(-1) + step], [base]);
  const low = Math.min(...levels), span = Math.max(...levels) - low || 1;

  function row(label, from, to, className, figure) {
    const bar = element("div", { className: "bar" });
    bar.style.marginLeft = `${(98 * (Math.min(from, to) - low)) / span}%`;
    bar.style.width = `${(98 * Math.abs(to - from)) / span}%`;
    return element("tr", { className }, element("th", { scope: "row" }, label), element("td", {}, bar), element("td", {}, figure));
  }
  $("waterfall").replaceChildren(
    row("An average player", base, base, "total", money.format(Math.exp(base))),
    ...steps.map(([label, step], at) => row(label, levels[at], levels[at + 1], step < 0 ? "down" : "up", change(step))),
    row("The estimate", end, end, "total", money.format(Math.exp(end))),
  );
}
