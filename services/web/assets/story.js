// The parts of a task's page that are words: what was asked, what was done, and the evidence.

import { counted, el, entry, facts, item, labelled, markdown, prose, taskLink } from "./dom.js";

/**
 * @typedef {import("./server.js").View} View
 * @typedef {import("./dom.js").Child} Child
 */

/** On a phone the story starts folded, each part with its first words, so that the diff is near. */
const IS_WIDE = matchMedia("(min-width: 56rem)").matches;

/** A tone and words for each result. @type {Record<string, [string, string]>} */
const MUTANT_RESULTS = {
  untried: ["quiet", "not tried"],
  noticed: ["good", "a test noticed"],
  unnoticed: ["warn", "no test noticed"],
  no_build: ["quiet", "it did not build"],
};

/** The error comes first, and the gate's runs only on request. @param {import("./server.js").Failure} failure */
export function failureView({ excerpt, evidence }) {
  return el("div.failure", excerpt.trim() && el("pre.quote.excerpt", excerpt.trimEnd()),
    evidence.trim() !== excerpt.trim() && el("details", el("summary", "All the evidence"), el("pre.quote", evidence.trimEnd())));
}

/**
 * A card that folds. `folds` remembers the user's choice for when its content changes.
 * @param {Map<string, boolean>} folds @param {string} title @param {boolean} open @param {...Child} children
 * @returns {HTMLElement}
 */
export function part(folds, title, open, ...children) {
  const content = el("div", ...children);
  const preview = (content.querySelector(".markdown p, .markdown li") ?? content).textContent?.slice(0, 120);
  const node = /** @type {HTMLDetailsElement} */ (el("details.card.part", el("summary", el("h2", title), el("span.preview", preview)), content));
  node.open = folds.get(title) ?? open;
  node.ontoggle = () => folds.set(title, node.open);
  return node;
}

/** @param {import("./server.js").Review} review @returns {HTMLElement} */
export function reviewView({ verdict, agent, reason, findings, try_by_hand }) {
  const tone = verdict === "pass" ? "good" : verdict === "reject" ? "bad" : "warn";
  return el("div.evidence", el("p.line", el(`span.grade.${tone}`, `review: ${verdict}`), facts(agent)), el("p.body", reason),
    el("ul", ...findings.map(({ file, line, text }) => entry("warn", [el("code", line ? `${file}:${line}` : file), text], null))),
    try_by_hand && el("p.body", el("b", "Try by hand: "), try_by_hand));
}

/** @param {import("./server.js").Mutant} mutant @returns {HTMLElement} */
function mutantEntry({ path, line, original, mutated, result }) {
  const [tone, words] = MUTANT_RESULTS[result];
  return entry(tone, [el("code", `${path}:${line}`)], facts(words), el("pre.quote", `- ${original.trim()}\n+ ${mutated.trim()}`));
}

/** @param {import("./server.js").Proof} proof @param {View} view @returns {HTMLElement} */
function proofView({ grade, reason, mutants, runs, took_ms }, { task, deserves_look, objections }) {
  const cautions = task.cautions.filter((text) => text !== reason && !text.startsWith("The reviewer passed it, but found"));
  return el("div.evidence",
    el("p.line", el(`span.grade.${deserves_look || objections ? "warn" : "good"}`, `proof: ${grade}`),
      facts(runs > 0 && counted(runs, "run"), runs > 0 && `${(took_ms / 1000).toFixed(1)}s`)),
    el("p.body", ...prose(reason)), labelled("p.body.lead", "You approved", task.approvals), labelled("p.body.cautions", "Caution", cautions),
    mutants.length > 0 && el("details", el("summary", counted(mutants.length, "mutant")), el("ul", ...mutants.map(mutantEntry))));
}

/** @param {View} view @param {Map<string, boolean>} folds */
export function storyOf(view, folds) {
  const { task, html } = view;
  const { after } = task.brief;
  return [
    item("asked", [html.brief, html.rebrief], () => part(folds, "Asked", IS_WIDE, markdown(html.brief),
      after.length > 0 && el("p.facts", "After ", ...after.flatMap((id) => [taskLink(id), " "])),
      html.rebrief && el("div.evidence", el("b", "As the board restated it"), markdown(html.rebrief)))),
    html.account && item("done", html.account, () => part(folds, "Done", IS_WIDE, markdown(html.account))),
    (task.proof || task.review) && item("evidence", [task.proof, task.review, task.cautions, task.approvals], () =>
      part(folds, "Evidence", true, task.proof && proofView(task.proof, view), task.review && reviewView(task.review))),
  ];
}
