// What the studio asks the API, and when.
import { $, fields, listPeople, showAnswer, showInputs, showPlayer, showProblem } from "./view.js";

const FIRST_PROFILE = { age: 24, position: "Midfield", minutes: 3000 };
const state = { player: null, given: {}, answer: null };

const chosenModel = () => ($("model").value ? { model: $("model").value } : {});

async function ask(path, query, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error("The server does not answer. Is fairvalue serve still running?");
  });
  const answer = await response.json();
  if (response.ok) return answer;
  throw new Error(answer.detail.map(({ loc, msg }) => [...loc.slice(1), msg].join(": ")).join(" "));
}

// Runs one call at a time and then only the newest that waited, so a dragged slider builds no queue.
function newestOnly(work) {
  let queue = Promise.resolve(), newest = 0;
  return (...values) => {
    const mine = ++newest;
    queue = queue.then(() => mine === newest && work(...values)).catch((error) => showProblem(error.message));
    return queue;
  };
}

const refresh = newestOnly(async () => {
  const { player, given } = state;
  const path = player ? `/players/${player.player_id}/what-if` : "/predict";
  const answer = await ask(path, { ...chosenModel(), route: true }, given);
  if (given !== state.given) return; // another player has been opened since
  state.answer = answer;
  showProblem("");
  showAnswer(answer, player?.served);
  showInputs(answer.inputs, given);
});

const search = newestOnly(async () => {
  const q = $("query").value.trim();
  const { players, total } = await ask("/players", { q, limit: 8 });
  const count = total > players.length ? `The first ${players.length} of ${total}.` : `${total || "None"} found.`;
  $("match-count").textContent = q && count;
  listPeople($("matches"), players, choose);
});

const open = newestOnly(async (id, given) => {
  const player = id ? await ask(`/players/${id}`, chosenModel()) : null;
  Object.assign(state, { player, given: given ?? (player ? {} : { ...FIRST_PROFILE }) });
  history.replaceState(null, "", id ? `#${id}` : "/");
  showPlayer(player, choose);
  await refresh();
});

async function choose(id) {
  await open(id);
  $("matches").replaceChildren();
  $("match-count").textContent = "";
  $("who").focus();
}

function set(name, value) {
  if (value === "") delete state.given[name];
  else state.given[name] = value;
  if (name === "position") delete state.given.sub_position;
  if (name === "sub_position") {
    if (state.player) delete state.given.position;
    else state.given.position = null; // a profile must name the field; the role then settles it
  }
}

for (const field of fields) {
  field.addEventListener("input", ({ target }) => {
    set(field.dataset.name, target.value);
    refresh();
  });
  // An emptied field shows what was scored in its place, once the cursor has left it.
  field.addEventListener("focusout", ({ target }) => target.value === "" && refresh());
}
$("apply-route").addEventListener("click", () => {
  Object.assign(state.given, state.answer.route.changes);
  refresh();
});
$("query").addEventListener("input", search);
$("search").addEventListener("submit", async (event) => {
  event.preventDefault();
  await search();
  $("matches").querySelector("button")?.focus();
});
$("inputs").addEventListener("submit", (event) => event.preventDefault());
$("model").addEventListener("change", () => open(state.player?.player_id, state.given));
$("reset").addEventListener("click", () => open(state.player?.player_id));
$("new-profile").addEventListener("click", () => choose(null));

open(/^#(\d+)$/.exec(location.hash)?.[1]);
