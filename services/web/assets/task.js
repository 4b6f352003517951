// One task: its brief, proof, review, latest failure, diff, baton and log.

import { decisionForm } from "./decide.js";
import { age, byId, counted, deservesLook, el, entry, facts, item, labelled, plain, sync, taskLink } from "./dom.js";
import { get, messageOf } from "./server.js";

/**
 * @typedef {{verdict: string, reason: string, agent: string, try_by_hand: string,
 *   findings: {file: string, line: number, text: string}[]}} Review
 * @typedef {{path: string, line: number, original: string, mutated: string, result: string}} Mutant
 * @typedef {{grade: string, reason: string, mutants: Mutant[], runs: number, took_ms: number}} Proof
 * @typedef {{row: import("./server.js").Decidable, state: string, objections: string,
 *   baton: string, task: {commit: string, rebrief: string, brief: {text: string, after: string[]},
 *   review?: Review, proof?: Proof, cautions: string[], approvals: string[], objections: unknown[],
 *   failure?: {summary: string, evidence: string}}}} View
 */

const REFRESH_MS = 2000;
const LONGEST_LOG = 1_000_000;

/** @type {Record<string, string>} */
const TONES = {
  landed: "good", delivered: "good", pass: "good", needs_you: "warn", partial: "warn",
  reject: "bad", cancelled: "quiet", none: "quiet",
};

/** A tone and words for each result. @type {Record<string, [string, string]>} */
const MUTANT_RESULTS = {
  untried: ["quiet", "not tried"],
  noticed: ["good", "a test noticed"],
  unnoticed: ["warn", "no test noticed"],
  no_build: ["quiet", "it did not build"],
};

/** @param {string} title @param {...import("./dom.js").Child} children @returns {HTMLElement} */
function card(title, ...children) {
  return el("section.card", el("h2", title), ...children);
}

/** @param {string} text @returns {HTMLElement} */
function pill(text) {
  return el(`span.pill.${TONES[text] ?? "plain"}`, text.replace("_", " "));
}

/** @param {string} selector @param {...import("./dom.js").Child} children @returns {HTMLElement} */
function scroller(selector, ...children) {
  return Object.assign(el(selector, ...children), { tabIndex: 0 });
}

/** @param {string} patch @returns {HTMLElement} */
function diff(patch) {
  const view = el("code");
  let inHunk = false;
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    let kind = "context";
    if (line.startsWith("diff --git ")) [kind, inHunk] = ["file", false];
    else if (line.startsWith("@@")) [kind, inHunk] = ["hunk", true];
    else if (!inHunk && /^(index|---|\+\+\+) /.test(line)) continue;
    else if (!inHunk) kind = "hunk";
    else if (line.startsWith("+")) kind = "added";
    else if (line.startsWith("-")) kind = "removed";
    view.append(el(`span.${kind}`, `${kind === "file" ? line.replace(/^diff --git a\/(.*) b\/\1$/, "$1") : line}\n`));
  }
  return scroller("pre.diff", view);
}

/** @param {Review} review @returns {HTMLElement} */
function reviewCard(review) {
  return card("Review", el("p.line", pill(review.verdict), facts(review.agent)), el("p.body", review.reason),
    el("ul", ...review.findings.map(({ file, line, text }) =>
      entry("warn", [el("code", line ? `${file}:${line}` : file), text], null))),
    review.try_by_hand && el("p.body", el("b", "Try by hand: "), review.try_by_hand));
}

/** @param {Mutant} mutant @returns {HTMLElement} */
function mutantEntry({ path, line, original, mutated, result }) {
  const [tone, words] = MUTANT_RESULTS[result];
  return entry(tone, [el("code", `${path}:${line}`)], facts(words),
    el("pre.quote", `- ${original.trim()}\n+ ${mutated.trim()}`));
}

/** @param {Proof} proof @param {View["task"]} task @returns {HTMLElement} */
function proofCard({ grade, reason, mutants, runs, took_ms }, { cautions, approvals, objections }) {
  const inDoubt = deservesLook(grade, cautions) || objections.length > 0;
  return card("Proof",
    el("p.line", el(inDoubt ? "span.pill.warn" : "span.pill.good", grade),
      facts(counted(runs, "run"), runs > 0 && `${(took_ms / 1000).toFixed(1)}s`)),
    el("p.body", reason), labelled("p.body.lead", "You approved", approvals),
    labelled("p.body.cautions", "Caution", cautions.filter((caution) => caution !== reason)),
    el("ul", ...mutants.map(mutantEntry)));
}

/** @param {View} view @param {string} standing what git says against the store @returns {HTMLElement} */
function heading({ row, state, task }, standing) {
  return el("div.heading",
    el("h1", row.title || row.task),
    el("p.state", standing ? el("span.pill.bad", standing) : pill(state),
      facts(row.task, row.repo, counted(row.attempts, "attempt"),
        task.commit && el("code", task.commit.slice(0, 7)), el("span", "moved ", age(row.at), " ago"))));
}

/** Every objection stands above the button that overrules it. @param {View} view @returns {HTMLElement} */
function decision({ row, objections }) {
  return el(row.state === "needs_you" ? "section.card.urgent" : "section.card",
    row.reason && el("p.body", row.reason), objections && el("pre.quote.objections", objections.trimEnd()),
    row.advice && el("p.body.advice", row.advice), row.actions.length > 0 && decisionForm(row));
}

/** @param {View["task"]} task @returns {HTMLElement} */
function briefCard({ brief, rebrief }) {
  return card("Brief", el("p.body", brief.text.trim()),
    brief.after.length > 0 && el("p.facts", "After ", ...brief.after.flatMap((id) => [taskLink(id), " "])),
    rebrief && el("p.body.rebrief", el("b", "As the board restated it: "), rebrief));
}

/** @param {View} view @returns {HTMLElement} */
function failureCard({ row, task: { failure } }) {
  return card(TONES[row.state] === "good" ? "An earlier failure" : "Latest failure",
    el("p.body", failure?.summary), failure?.evidence && scroller("pre.quote", failure.evidence.trimEnd()));
}

/** @param {string} id @param {...(import("./dom.js").Item | "" | undefined)} items @returns {void} */
function place(id, ...items) {
  sync(byId(id), items.flatMap((one) => (one ? [one] : [])));
}

/** Follows one task until it is closed. */
export class TaskPage {
  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.closed = false;
    this.refreshing = false;
    this.mark = "";
    this.patch = "";
    this.standing = "";
    this.logFrom = "";
    this.log = scroller("pre.quote.log");
    this.timer = setInterval(() => this.refresh(), REFRESH_MS);
    for (const part of ["task-head", "task-story", "task-work"]) place(part);
    this.refresh();
  }

  /** @returns {void} */
  close() {
    this.closed = true;
    clearInterval(this.timer);
  }

  /** @returns {Promise<void>} */
  async refresh() {
    if (this.refreshing) return;
    this.refreshing = true;
    try {
      /** @type {View} */
      const view = await (await get("task", { id: this.id })).json();
      const { text, next } = await (await get("log", { id: this.id, from: this.logFrom })).json();
      await this.askGit(view);
      this.logFrom = String(next);
      this.show(view);
      this.extendLog(text);
    } catch (error) {
      if (!this.closed) place("task-head", item("error", messageOf(error), (text) => el("p.banner", text)));
    }
    this.refreshing = false;
  }

  /** Only when the task has changed. @param {View} view @returns {Promise<void>} */
  async askGit({ row }) {
    const mark = `${row.attempt} ${row.state}`;
    if (mark === this.mark) return;
    [this.patch, this.standing] = await Promise.all(["diff", "standing"].map((path) =>
      get(path, { id: this.id }).then((response) => response.text(), messageOf)));
    this.mark = mark;
  }

  /** @param {string} text @returns {void} */
  extendLog(text) {
    if (!text) return;
    const log = this.log;
    const following = log.scrollTop + log.clientHeight >= log.scrollHeight - 8;
    log.append(plain(log.firstChild ? text : text.trimStart()));
    while (log.childNodes.length > 1 && (log.textContent ?? "").length > LONGEST_LOG) log.firstChild?.remove();
    if (following) log.scrollTop = log.scrollHeight;
  }

  /** @param {View} view @returns {void} */
  show(view) {
    if (this.closed) return;
    const { row, task, baton } = view;
    place("task-head",
      item("heading", [row, this.standing], () => heading(view, this.standing)),
      item("decision", [row, view.objections], () => decision(view)));
    place("task-story",
      task.proof && item("proof", { ...task.proof, about: [task.cautions, task.approvals] }, (proof) =>
        proofCard(proof, task)),
      item("brief", [task.brief, task.rebrief], () => briefCard(task)),
      task.review && item("review", task.review, reviewCard),
      task.failure && item("failure", [task.failure, row.state], () => failureCard(view)),
      baton && item("baton", baton, (text) => card("Baton", scroller("pre.quote", text.trimEnd()))));
    place("task-work",
      this.patch && item("diff", this.patch, (patch) => card("Diff", diff(patch))),
      item("log", null, () => card("Log", this.log)));
  }
}
