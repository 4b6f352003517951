// Follows the service's events, and shows the page that the address names.

import { toast } from "./decide.js";
import { byId, setClock } from "./dom.js";
import { needsCount, showOverview } from "./overview.js";
import { messageOf, send } from "./server.js";
import { TaskPage } from "./task.js";

/** @type {Record<string, [string, string]>} */
const PHASES = {
  working: ["Working", "good"],
  paused: ["Paused", "warn"],
  draining: ["Winding down", "warn"],
  stopped: ["No night is on", "quiet"],
  offline: ["Offline", "bad"],
};

/** @type {import("./server.js").Live | undefined} */
let live;
/** @type {import("./server.js").Night | undefined} */
let night;
/** @type {TaskPage | undefined} */
let taskPage;

/** @param {string} phase @returns {void} */
function showPhase(phase) {
  const [words, tone] = PHASES[phase];
  if (byId("phase").textContent === words) return;
  byId("phase").textContent = words;
  byId("phase").className = `pill ${tone}`;
  byId("pause").textContent = phase === "paused" ? "Resume" : "Pause";
  byId("pause").hidden = phase !== "paused" && phase !== "working";
}

/** @returns {void} */
function render() {
  byId("overview").hidden = !live || taskPage !== undefined;
  byId("task").hidden = taskPage === undefined;
  if (!live) return;
  document.title = needsCount(live) > 0 ? `(${needsCount(live)}) Nightshift` : "Nightshift";
  showPhase(live.phase);
  showOverview(live, night);
}

/** @returns {void} */
function route() {
  const id = new URLSearchParams(location.hash.replace(/^#task\//, "id=")).get("id");
  taskPage?.close();
  taskPage = id ? new TaskPage(id) : undefined;
  scrollTo(0, 0);
  render();
}

const events = new EventSource("events");

events.addEventListener("live", (event) => {
  live = JSON.parse(event.data);
  taskPage?.refresh();
  render();
});
events.addEventListener("night", (event) => {
  night = JSON.parse(event.data);
  render();
});
events.addEventListener("tick", (event) => {
  const { now, trouble } = JSON.parse(event.data);
  setClock(now);
  byId("trouble").textContent = trouble && `This may be out of date: ${trouble}`;
});
events.addEventListener("error", () => {
  showPhase("offline");
  byId("trouble").textContent =
    "The dashboard does not answer, so this may be out of date. After nightshift down, nightshift web prints a new link.";
});

byId("pause").addEventListener("click", () => {
  send({ verb: live?.phase === "paused" ? "resume" : "pause" }).then(toast, (error) => toast(messageOf(error)));
});
addEventListener("hashchange", route);
route();
