// Follows the service's events, says how far they can be trusted, and shows the page that the
// address names: #task/ID, #night/ID, or the latest night.

import { compose } from "./compose.js";
import { byId, el, item, prose, setClock, sync, toast } from "./dom.js";
import { NeedsList } from "./needs.js";
import { showOverview } from "./overview.js";
import { follow, get, messageOf, send } from "./server.js";
import { steadily } from "./steady.js";
import { TaskPage } from "./task.js";

/** @typedef {import("./server.js").Night} Night */

const MORE_ROWS = 200;

/** @type {import("./server.js").Live | undefined} */
let live;
/** The one that is shown, and the latest as the service last sent it. @type {Night | undefined} */
let night, latestNight;
/** @type {TaskPage | undefined} */
let taskPage;
let needs = new NeedsList(render);
/** What the user has asked for: an earlier night's id, and more rows than are sent unasked. */
const wanted = { night: sessionStorage.getItem("night") ?? "", rows: 0 };
/** Why the page is out of touch, and when it last was in touch. */
const touch = { lost: "", at: 0, gitProblem: "" };
let overviewScroll = 0;

/** @returns {import("./server.js").Phase | undefined} */
function phase() {
  const since = touch.at ? `What you see is from ${new Date(touch.at).toLocaleTimeString()}. ` : "";
  return touch.lost ? { kind: "lost", label: "Out of touch", why: touch.lost, next: `${since}The page keeps trying.` } : live?.phase;
}

/** None of this moves anything, so it never waits for a finger. @returns {void} */
function showPhase() {
  const now = phase();
  if (!now) return;
  const count = live?.needs_you.count || (live?.needs_you.tally ? "!" : "");
  const trouble = touch.lost ? `${now.why} ${now.next}` : touch.gitProblem && `The results may be out of date: ${touch.gitProblem}`;
  document.title = `${count ? `(${count}) ` : ""}Nightshift`;
  document.body.dataset.phase = now.kind;
  if (byId("phase").textContent !== now.label) byId("phase").textContent = now.label;
  byId("pause").textContent = live?.paused ? "Resume" : "Pause";
  byId("pause").hidden = now.kind === "stopped" || now.kind === "lost";
  sync(byId("trouble"), [trouble && item("trouble", trouble, () => el("span", ...prose(trouble)))]);
}

/** @returns {void} */
function render() {
  byId("overview").hidden = !live || taskPage !== undefined;
  byId("task").hidden = taskPage === undefined;
  if (!live || taskPage) return;
  const words = touch.lost ? "It is not known what is happening now." : `${live.phase.why} ${live.phase.next}`;
  sync(byId("state"), [item("state", words, () => el("span", ...prose(words)))]);
  showOverview(live, night, needs, showMore);
}

/** @returns {void} */
function update() {
  showPhase();
  steadily(render);
}

/** @returns {Promise<void>} */
async function loadNight() {
  const query = { night: wanted.night, rows: String(wanted.rows) };
  try {
    const loaded = wanted.night || wanted.rows ? await get("night", query) : latestNight;
    if (query.night === wanted.night && query.rows === String(wanted.rows)) night = loaded;
  } catch (error) {
    toast(`That night could not be loaded: ${messageOf(error)}`);
  }
  update();
}

/** @returns {void} */
function showMore() {
  wanted.rows += MORE_ROWS;
  loadNight();
}

/** @param {string} seen @returns {void} */
function goToNext(seen) {
  const unseen = night?.review.next ?? [];
  const place = unseen.indexOf(seen);
  if (place >= 0) unseen.splice(place, 1);
  const next = unseen[Math.max(place, 0)] ?? unseen[0];
  location.hash = next ? `task/${encodeURIComponent(next)}` : wanted.night && `night/${wanted.night}`;
}

/** @param {string} id @returns {void} */
function pickNight(id) {
  sessionStorage.setItem("night", id);
  Object.assign(byId("report"), { href: id ? `report?night=${encodeURIComponent(id)}` : "report" });
  Object.assign(byId("task").querySelector(".back") ?? {}, { href: id ? `#night/${id}` : "#" });
  if (id === wanted.night) return;
  Object.assign(wanted, { night: id, rows: 0 });
  loadNight();
}

/** @returns {void} */
function route() {
  const place = new URLSearchParams(location.hash.replace(/^#(task|night)\//, "$1="));
  const id = place.get("task");
  const cameFromTask = taskPage !== undefined;
  if (!cameFromTask) overviewScroll = scrollY;
  taskPage?.close();
  taskPage = id ? new TaskPage(id, goToNext) : undefined;
  if (cameFromTask && !id) { // Its boxes take up the drafts again, and decided rows go.
    needs = new NeedsList(render);
    byId("needs").replaceChildren();
  }
  pickNight(id ? wanted.night : place.get("night") ?? "");
  render();
  if (id || cameFromTask) byId(id ? "task" : "night").focus({ preventScroll: true });
  scrollTo(0, id ? 0 : overviewScroll);
}

follow({
  live(data) {
    if (JSON.stringify(data.targets.map(({ tip }) => tip)) !== JSON.stringify(live?.targets.map(({ tip }) => tip))) taskPage?.forgetHistory();
    live = data;
    update();
  },
  night(data) {
    latestNight = data;
    loadNight();
  },
  tick({ now, store_problem, git_problem }) {
    setClock(now);
    touch.lost = store_problem && `The dashboard cannot read the store: ${store_problem}.`;
    touch.gitProblem = git_problem;
    if (!touch.lost) touch.at = Date.now();
    update();
  },
}, (why) => {
  touch.lost = why;
  update();
});

byId("pause").addEventListener("click", async ({ detail: taps }) => {
  if (taps > 1 || byId("pause").ariaBusy) return; // The second of a double tap would undo the first.
  byId("pause").ariaBusy = "true";
  toast(await send({ verb: live?.paused ? "resume" : "pause" }).then(({ message }) => message, messageOf));
  byId("pause").ariaBusy = null;
});
byId("add").addEventListener("click", () => compose("", live?.targets.map(({ repo }) => repo)));
byId("nights").addEventListener("change", ({ target }) => {
  const { value } = /** @type {HTMLSelectElement} */ (target);
  location.hash = value && `night/${value}`;
});
addEventListener("hashchange", route);
localStorage.setItem("home", location.pathname); // for open.js
route();
