// The dialog in which the user writes a new task, or a follow-up to one.

import { byId, toast } from "./dom.js";
import { clearSent, readDraft, saveDraft, sendOnCtrlEnter } from "./drafts.js";
import { messageOf, send } from "./server.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("compose"));
const form = /** @type {HTMLFormElement} */ (dialog.querySelector("form"));
const box = /** @type {HTMLTextAreaElement} */ (form.querySelector("textarea"));
const repos = /** @type {HTMLSelectElement} */ (form.querySelector("select"));
const submit = /** @type {HTMLElement} */ (form.querySelector("[value=add]"));
const outcome = /** @type {HTMLElement} */ (form.querySelector(".outcome"));

/** @param {{added: string}} reply @returns {void} */
export function tellAdded({ added }) {
  const isIdle = document.body.dataset.phase === "stopped";
  toast(`Added \`${added}\`.${isIdle ? " The next `nightshift run` works on it." : ""}`);
}

/** @param {string} key @param {string} task @returns {Promise<void>} */
async function add(key, task) {
  if (submit.ariaBusy) return;
  const text = box.value;
  submit.ariaBusy = "true";
  outcome.textContent = "";
  try {
    tellAdded(await send({ verb: "add", task, text, repo: repos.value }));
    clearSent(key, box, text);
    dialog.close();
  } catch (error) {
    outcome.textContent = messageOf(error);
  }
  submit.ariaBusy = null;
}

/** @param {string} task the one to follow up on, or "" @param {string[]} repoNames @returns {void} */
export function compose(task, repoNames = []) {
  const key = `new/${task}`;
  byId("compose-title").textContent = task ? `Follow up on ${task}` : "Add a task";
  repos.replaceChildren(...repoNames.map((name) => new Option(name)));
  repos.hidden = repoNames.length < 2;
  outcome.textContent = "";
  box.value = readDraft(key).text;
  box.oninput = () => saveDraft(key, { text: box.value });
  form.onsubmit = (event) => {
    event.preventDefault();
    add(key, task);
  };
  dialog.showModal();
}

sendOnCtrlEnter(box, () => form.requestSubmit());
form.querySelector("[value=close]")?.addEventListener("click", () => dialog.close());
