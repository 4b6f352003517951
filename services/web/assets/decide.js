// The form with which the user answers, approves, retries or cancels a task.

import { byId, el } from "./dom.js";
import { messageOf, send } from "./server.js";

/** @typedef {import("./server.js").Decidable} Decidable */

const TOAST_MS = 6000;
const WAITS_FOR_YES = ["approval", "decision", "doubted_brief"];

/** What has been typed for each task, which outlives the form. @type {Map<string, string>} */
const drafts = new Map();
let toastTimer = 0;

/** @param {string} text @returns {void} */
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), TOAST_MS);
}

/** The verbs to offer, the likeliest first. @param {Decidable} row @returns {string[]} */
function verbsFor(row) {
  let order = ["retry", "approve", "cancel"];
  if (row.wait === "question") order = ["answer", "retry", "cancel"];
  else if (WAITS_FOR_YES.includes(row.wait)) order = ["approve", "retry", "cancel"];
  return order.filter((verb) => row.actions.includes(verb));
}

/** @param {Decidable} row @param {HTMLFormElement} form @returns {HTMLTextAreaElement} */
function textBox(row, form) {
  const box = document.createElement("textarea");
  box.rows = 1;
  box.placeholder = row.wait === "question" ? "Your answer" : "Advice for a retry (optional)";
  box.ariaLabel = `${box.placeholder} for ${row.task}`;
  box.value = drafts.get(row.task) ?? "";
  box.addEventListener("input", () => drafts.set(row.task, box.value));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    form.requestSubmit(form.querySelector("button[value=answer], button[value=retry]"));
  });
  return box;
}

/** @param {string} verb @param {Decidable} row @param {boolean} first @returns {HTMLElement} */
function button(verb, row, first) {
  const label = verb[0].toUpperCase() + verb.slice(1);
  const style = verb === "cancel" ? ".danger" : first && row.state === "needs_you" ? ".primary" : "";
  return Object.assign(el(`button${style}`, label), { value: verb, ariaLabel: `${label} ${row.task}` });
}

/** @param {Decidable} row @param {string} pressed @returns {Promise<void>} */
async function decide(row, pressed) {
  const text = (drafts.get(row.task) ?? "").trim();
  const verb = pressed === "retry" && text ? "answer" : pressed;
  if (verb === "cancel" && !confirm(`Cancel ${row.task}?`)) return;
  toast(await send({ verb, task: row.task, text, attempt: row.attempt }));
  drafts.delete(row.task);
}

/** @param {Decidable} row @returns {HTMLElement} */
export function decisionForm(row) {
  const form = document.createElement("form");
  const problem = Object.assign(el("p.problem"), { role: "alert" });
  let busy = false;

  form.append(
    ...(row.actions.includes("answer") ? [textBox(row, form)] : []),
    el("div.buttons", ...verbsFor(row).map((verb, i) => button(verb, row, i === 0))),
    problem,
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    problem.textContent = "";
    try {
      await decide(row, /** @type {HTMLButtonElement} */ (event.submitter).value);
    } catch (error) {
      problem.textContent = messageOf(error);
    }
    busy = false;
  });
  return form;
}
