// What the studio asks the API, and when.
import { addressOf, read } from "./address.js";
import { showHistory } from "./chart.js";
import { $ } from "./text.js";
import {
  clearEstimate, fields, listPeople, showAnswer, showInputs, showList, showMarketValue, showPage, showPlayer, showProblem, showRoute,
} from "./view.js";

const FIRST_PROFILE = { age: 24, position: "Midfield", minutes: 3000 };
const LONGEST_LIST = 60, REST_MS = 200;
const VISITED = "visited"; // the state of each entry in the history that has been shown, which tells Back from a link
let state = read();
let page = {}; // what is on screen: its address without the inputs, its player and its last answer
const left = new Map(); // for each such address, how far down the page the user was on leaving, and the link taken

class Refusal extends Error {}

const parameters = (query) => new URLSearchParams(Object.entries(query).filter(([, value]) => value));

async function ask(path, query, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // Relative to the page, which a proxy may serve under a prefix.
  const response = await fetch(`.${path}?${parameters(query)}`, options).catch(() => {
    throw new Error("The server does not answer. Is fairvalue serve still running?");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  if (!Array.isArray(answer.detail)) throw new Error(`The server could not answer (${response.status}).`);
  throw new Refusal(answer.detail.map(inWords).join(" "));
}

function inWords({ loc: [, name], msg }) {
  const label = fields.find((field) => field.dataset.name === name)?.querySelector("label").textContent ?? name?.replaceAll("_", " ");
  const plain = msg
    .replace(/^Input should be a valid (integer|number).*/, (_, kind) => `Input should be a ${kind === "integer" ? "whole " : ""}number`)
    .replace("greater than or equal to", "at least").replace("less than or equal to", "at most");
  return label ? `${label} ${plain.replace(/^\w+ (?=should)/, "")}.` : plain;
}

// Runs one call at a time and then only the newest that waited, so a dragged slider builds no queue.
function newestOnly(work) {
  let queue = Promise.resolve(), newest = 0;
  return () => {
    const mine = ++newest;
    queue = queue.then(() => mine === newest && work()).catch((error) => showProblem(error.message));
    return queue;
  };
}

async function open({ player, club, movers, model }) {
  $("model").value = model ?? "";
  showPage("none", "Loading…");
  if (club || movers !== undefined) {
    $("movers-league").value = movers ?? "";
    $("movers-choice").hidden = Boolean(club);
    const query = { club, league: movers, movers: !club, model };
    const { players, total, origin } = await ask("/estimates", { ...query, limit: LONGEST_LIST });
    const [title, detail] = club ? [players[0].club, players[0].league_name] : ["Movers", "The largest rises and falls, in euros, that we expect"];
    showPage("list", title, `${detail}, as of ${origin.snapshot}.`);
    showList(players, total, Boolean(club));
    $("download").search = parameters({ ...query, format: "csv" });
    return {};
  }
  if (!player) {
    showPage("profile", "Your profile");
    return { editable: true };
  }
  const path = `/players/${encodeURIComponent(player)}`;
  const history = await ask(`${path}/history`, { model });
  const { name, position, whereabouts, no_estimate_because: why } = history.player;
  const found = why ? null : await ask(path, { model });
  const detail = [found?.blind.inputs.sub_position ?? position, found?.today?.league_name, whereabouts].filter(Boolean).join(", ");
  showPage(why ? "absent" : "player", name, why ? `${detail && `${detail}. `}There is no estimate for him, because ${why}.` : detail);
  showMarketValue(history.player);
  if (found) showPlayer(found);
  showHistory(history);
  return { player: found, editable: !why };
}

// A profile has three inputs that it cannot do without. A role settles its position.
const complete = (given) => (page.player ? given : { ...FIRST_PROFILE, ...(given.sub_position && { position: null }), ...given });

function estimate(model, given, route) {
  if (!page.player) return ask("/predict", { model, route, comparables: !route }, complete(given));
  if (!Object.keys(given).length) return page.player.blind;
  return ask(`/players/${page.player.player_id}/what-if`, { model, route, estimate: "blind" }, given);
}

// The route takes far longer than the estimate, so it waits until the inputs have come to rest.
async function findRoute(asked, given) {
  await new Promise((done) => setTimeout(done, REST_MS));
  if (asked !== state) return;
  const { route } = await estimate(asked.model, given, true);
  if (asked === state) showRoute((page.route = route));
}

async function showEstimate(asked) {
  let { given } = asked, answer;
  try {
    answer = await estimate(asked.model, given);
  } catch (error) {
    if (!(error instanceof Refusal && asked.route.length)) throw error;
    // What the user typed counts for more than what a route set.
    given = Object.fromEntries(Object.entries(given).filter(([name]) => !asked.route.includes(name)));
    answer = await estimate(asked.model, given);
    answer = { ...answer, notes: ["The route's changes do not fit your own, so they are left out.", ...answer.notes] };
  }
  if (asked !== state) return;
  Object.assign(page, { answer, given, route: answer.route });
  showAnswer(answer, page.player?.blind);
  showInputs(answer, complete(given));
  showRoute(answer.route);
  if (!answer.route) findRoute(asked, given).catch((error) => showProblem(error.message));
}

const render = newestOnly(async () => {
  const asked = state, place = addressOf({ ...asked, given: {}, route: [] });
  history.replaceState(VISITED, "", addressOf(asked));
  if (place !== page.place) {
    page = {};
    showProblem("");
    page = { ...await open(asked).catch((error) => { showPage("none", "Nothing to show"); throw error; }), place };
  }
  try {
    if (page.editable) await showEstimate(asked);
  } catch (error) {
    if (asked !== state) return;
    clearEstimate();
    if (!page.player) listPeople($("comparables"), []);
    showInputs(page.answer ?? page.player?.blind, complete(asked.given));
    throw error;
  }
  showProblem("");
});

function rememberPlace() {
  left.set(page.place, { top: scrollY, href: document.activeElement.getAttribute("href") });
}

// A step that Back undoes. Moving an input is not one, or a slider would fill the history.
function go(changes) {
  rememberPlace();
  history.replaceState(VISITED, "", addressOf(state));
  state = { ...state, ...changes };
  history.pushState(VISITED, "", addressOf(state));
  render();
}

function set({ name, rate }, value) {
  const displaced = [name, rate, { position: "sub_position", sub_position: "position" }[name]];
  const given = Object.fromEntries(Object.entries(state.given).filter(([one]) => !displaced.includes(one)));
  state = { ...state, given: value === "" ? given : { ...given, [name]: value }, route: state.route.filter((one) => one in given) };
  render();
}

const search = newestOnly(async () => {
  const q = $("query").value.trim();
  const { players, clubs, total } = q ? await ask("/players", { q, limit: 8 }) : { players: [], clubs: [] };
  if (q !== $("query").value.trim()) return;
  const count = total > players.length ? `The first ${players.length} of ${total} players.` : `${total + clubs.length || "None"} found.`;
  $("match-count").textContent = q && count;
  listPeople($("matches"), players, clubs.slice(0, 3));
});

for (const field of fields) {
  field.addEventListener("input", ({ target }) => set(field.dataset, target.value));
  // An emptied field shows what was scored in its place, once the cursor has left it.
  field.addEventListener("focusout", ({ target }) => target.value === "" && render());
}
$("apply-route").addEventListener("click", () => {
  const { changes } = page.route;
  const route = new Set([...state.route.filter((name) => name in page.given), ...Object.keys(changes)]);
  go({ given: { ...page.given, ...changes }, route: [...route] });
});
$("query").addEventListener("input", search);
$("search").addEventListener("submit", async (event) => {
  event.preventDefault();
  await search();
  $("matches").querySelector("a")?.focus();
});
$("matches").addEventListener("click", ({ ctrlKey, metaKey }) => {
  if (ctrlKey || metaKey) return;
  $("query").value = "";
  search();
});
$("inputs").addEventListener("submit", (event) => event.preventDefault());
$("model").addEventListener("change", ({ target }) => go({ model: target.value || undefined }));
$("movers-league").addEventListener("change", ({ target }) => go({ movers: target.value }));
$("reset").addEventListener("click", () => go({ given: {}, route: [] }));
addEventListener("hashchange", async () => {
  const before = page.place, isReturn = history.state === VISITED;
  rememberPlace();
  state = read();
  $("who").focus({ preventScroll: true });
  await render();
  if (page.place === before) return;
  const { top = 0, href } = (isReturn && left.get(page.place)) || {};
  [...document.links].find((link) => link.getAttribute("href") === href)?.focus({ preventScroll: true });
  scrollTo(0, top);
});

history.scrollRestoration = "manual"; // the browser would do it before the page has been drawn
render();
