// One task's page. All of it is drawn from the view that its Decision shows, so the page and the
// buttons never speak of different versions.

import { compose, tellAdded } from "./compose.js";
import { Decision } from "./decide.js";
import { diffView, notesOf } from "./diff.js";
import { age, button, byId, counted, el, facts, fillMarkdown, item, short, sync, toast } from "./dom.js";
import { Log } from "./log.js";
import { WAITS } from "./needs.js";
import { get, messageOf, Refusal, send } from "./server.js";
import { steadily } from "./steady.js";
import { failureView, part, reviewView, storyOf } from "./story.js";

/**
 * @typedef {import("./server.js").View} View
 * @typedef {Partial<View["setbacks"][0]> & {at: number, commit: string}} Attempt
 */

const REFRESH_MS = 1500;

/** @type {Record<string, string>} */
const TONES = { landed: "good", delivered: "good", needs_you: "warn", cancelled: "quiet" };

/** @param {View} view @param {string} standing what git says against the store @returns {HTMLElement} */
function heading({ task, state }, standing) {
  const words = task.state === "needs_you" ? WAITS[task.wait] : task.state === "gating" ? "at the gate" : state;
  return el("div.heading", el("h1", task.brief.title || task.id),
    el("p.state", standing ? el("span.pill.bad", standing) : el(`span.pill.${TONES[task.state] ?? "plain"}`, words),
      facts(task.id, task.brief.repo, task.attempts > 0 && counted(task.attempts, "attempt"),
        task.commit && el("code", short(task.commit)), el("span", age(task.moved_at), " ago"))));
}

/**
 * Every attempt, the oldest first: those that git keeps, and those that failed without a change.
 * @param {View} view @param {Attempt[]} kept @returns {Attempt[]}
 */
function attemptsOf({ task, setbacks }, kept) {
  const byKey = new Map([...kept, ...setbacks].map((attempt) => [attempt.commit || attempt.at, attempt]));
  const latest = task.attempt?.commit;
  if (latest && !setbacks.some(({ commit }) => commit === latest)) byKey.set(latest, { commit: latest, at: Infinity });
  return [...byKey.values()].sort((a, b) => a.at - b.at);
}

/** Shows that a button is at work, and what came of it. @param {Event} event @param {() => Promise<void>} act */
async function busy({ currentTarget }, act) {
  const node = /** @type {HTMLElement} */ (currentTarget);
  if (node.ariaBusy) return;
  node.ariaBusy = "true";
  await act().catch((error) => toast(messageOf(error)));
  node.ariaBusy = null;
}

/** Follows one task until it is closed. */
export class TaskPage {
  /** @param {string} id @param {(id: string) => void} goToNext for when this one has been seen */
  constructor(id, goToNext) {
    Object.assign(this, { id, goToNext });
    this.isClosed = this.isReading = false;
    /** @type {{key: string, standing: string, attempts: Attempt[]}} */
    this.history = { key: "", standing: "", attempts: [] };
    /** An attempt other than the latest that the user looks at. @type {(Attempt & import("./decide.js").Change) | undefined} */
    this.other = undefined;
    this.folds = new Map();
    this.decision = new Decision(id, true, (view) => this.draw(view));
    this.log = new Log(id);
    this.baton = el("div.markdown.baton");
    this.picker = Object.assign(document.createElement("select"), { ariaLabel: "Attempt" });
    this.change = el("div");
    this.cards = {
      decision: el("section.card", this.decision.node),
      change: el("section.card.change", el("div.line", el("h2", "The change"), this.picker), this.change),
      log: part(this.folds, "Log", true, this.log.node),
      baton: part(this.folds, "Notes", true, this.baton),
    };
    for (const name of ["task-story", "task-work"]) byId(name).replaceChildren();
    byId("task-head").replaceChildren(el("p.lead.heading", `Loading ${id}…`));
    this.timer = setInterval(() => this.refresh(), REFRESH_MS);
    this.refresh();
  }

  /** @returns {void} */
  close() {
    this.isClosed = true;
    clearInterval(this.timer);
  }

  /** A reading that fails changes nothing on the page, and the next one tries again. @returns {Promise<void>} */
  async refresh() {
    if (this.isReading) return;
    this.isReading = true;
    try {
      await this.decision.refresh();
      this.log.refresh().catch(() => {});
      this.askGit();
    } catch (error) {
      if (!this.isClosed && !this.decision.shown) byId("task-head").replaceChildren(el("p.banner", messageOf(error)));
      if (error instanceof Refusal && !this.decision.shown) this.close();
    }
    this.isReading = false;
  }

  /** @returns {void} */
  forgetHistory() {
    this.history.key = "";
  }

  /** Only when the task or the target has changed. @returns {void} */
  askGit() {
    const task = this.decision.latest?.task;
    const key = `${task?.attempt?.commit} ${task?.state}`;
    if (key === this.history.key) return;
    this.history.key = key;
    get("history", { id: this.id }).then((history) => {
      Object.assign(this.history, history);
      steadily(this.decision.redraw);
    }, () => this.forgetHistory());
  }

  /** @param {View} view @returns {Promise<void>} */
  async revert({ mark, task }) {
    if (!confirm(`Revert ${this.id} (${short(task.commit)})? A new task takes it out again, through the gate.`)) return;
    tellAdded(await send({ verb: "revert", task: this.id, shown: mark }));
  }

  /** @param {"seen" | "unseen"} verb @returns {Promise<void>} */
  async mark(verb) {
    await send({ verb, task: this.id });
    if (verb === "seen") this.goToNext(this.id);
    else await this.refresh();
  }

  /** @param {View} view @returns {HTMLElement} */
  toolbar(view) {
    const isDone = view.task.state !== "cancelled";
    return el("div.toolbar",
      isDone && button("button.primary.decides", view.seen ? "Next →" : "Seen, next →", (event) => busy(event, () => this.mark("seen"))),
      view.seen && button("button", "Mark unseen", (event) => busy(event, () => this.mark("unseen"))),
      button("button", "Follow up", () => compose(this.id)),
      isDone && view.task.commit && !this.history.standing &&
        button("button.danger.decides", "Revert", (event) => busy(event, () => this.revert(view))));
  }

  /** @param {Attempt | undefined} attempt undefined for the latest @returns {Promise<void>} */
  async lookAt(attempt) {
    const other = (this.other = attempt && { ...attempt, key: `${attempt.commit} ${attempt.at}` });
    this.decision.looksAtOtherAttempt = Boolean(other);
    this.decision.draw();
    if (!other?.commit) return;
    await get("diff", { id: this.id, attempt: other.commit })
      .then((files) => (other.files = files), (error) => (other.error = messageOf(error)));
    steadily(this.decision.redraw);
  }

  /** @param {View} view @returns {Attempt[]} */
  drawPicker(view) {
    const attempts = attemptsOf(view, this.history.attempts);
    const isLatest = (/** @type {Attempt} */ { commit }) => commit === view.task.attempt?.commit;
    sync(this.picker, attempts.map((attempt, i) =>
      item(String(i), `Version ${i + 1} of ${attempts.length}${attempt.failure ? ": failed" : ""}`, (label) => new Option(label))));
    const chosen = attempts.findIndex((one) => (this.other ? one.at === this.other.at && one.commit === this.other.commit : isLatest(one)));
    this.picker.selectedIndex = chosen < 0 ? attempts.length - 1 : chosen;
    this.picker.hidden = attempts.length < 2;
    this.picker.onchange = () => {
      const attempt = attempts[this.picker.selectedIndex];
      this.lookAt(isLatest(attempt) ? undefined : attempt);
    };
    return attempts;
  }

  /** @param {View} view @returns {void} */
  drawChange({ task }) {
    const { other } = this;
    const { key, files, error } = other ?? this.decision.change;
    const attempt = other?.commit ?? task.attempt?.commit ?? "";
    const remarked = other ?? task;
    const flaggedAreAbove = !other && task.state === "needs_you";
    const load = (/** @type {string} */ path) => get("diff", { id: this.id, attempt, path });
    const unshown = !attempt ? "It left no change." : error ? `It could not be loaded: ${error}.` : "Loading…";
    sync(this.change, [
      other && item("fate", key, () => el("div.fate",
        el("p.body.cautions", other.failure ? `This attempt failed: ${other.failure.summary}` : "This is not the latest attempt."),
        other.failure && failureView(other.failure), other.review && reviewView(other.review))),
      files ? item("diff", [key, flaggedAreAbove, remarked.review?.findings, !other && task.proof?.mutants], () =>
        diffView(files, notesOf(remarked), load, flaggedAreAbove))
        : item("none", unshown, (text) => el("p.note", text)),
    ]);
  }

  /** @param {View} view @returns {void} */
  draw(view) {
    if (this.isClosed) return;
    const { task, html } = view;
    const { standing } = this.history;
    const isFinal = view.actions.length === 0 && task.state !== "gating";
    const wasOnPage = this.cards.log.isConnected;
    const attempts = this.drawPicker(view);
    const kept = (/** @type {keyof TaskPage["cards"]} */ name) => item(name, null, () => this.cards[name]);

    this.cards.decision.classList.toggle("urgent", task.state === "needs_you");
    this.drawChange(view);
    fillMarkdown(this.baton, html.baton);
    this.log.latest.textContent = view.doing && `Now: ${view.doing}`;
    sync(byId("task-head"), [
      item("heading", [task.brief.title, view.state, task.wait, task.attempts, task.moved_at, standing], () => heading(view, standing)),
      isFinal && item("toolbar", [view.mark, view.seen, standing], () => this.toolbar(view)),
      task.state === "cancelled" && item("reason", task.reason, (text) => el("p.card", text)),
      (!isFinal || this.decision.box.value || this.decision.outcome.firstChild) && kept("decision"),
    ]);
    sync(byId("task-story"), storyOf(view, this.folds));
    sync(byId("task-work"), [attempts.length > 0 && kept("change"), kept("log"), html.baton && kept("baton")]);
    if (!wasOnPage) this.log.toEnd();
  }
}
