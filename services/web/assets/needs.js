// The list of tasks that need the user. A row keeps its place, even once it is decided, until the
// user leaves the page, and new rows come last. So no row ever slides to where another was.

import { Decision } from "./decide.js";
import { age, button, el, facts, item, sync, taskLink } from "./dom.js";

/** @typedef {import("./server.js").View} View */

const ROWS_AT_A_TIME = 10;

/** @type {Record<string, string>} */
export const WAITS = {
  question: "asks a question",
  approval: "needs approval",
  out_of_attempts: "out of attempts",
  out_of_repeats: "set back too often",
  dependency_gone: "lost a dependency",
  collision: "collides with your files",
  refused: "refused by the gate",
  escalated: "escalated by the board",
  decision: "a decision to confirm",
  doubted_brief: "a brief to approve",
};

/** @param {{task: string, title: string}} row @returns {import("./dom.js").Child[]} */
export function naming({ task, title }) {
  return [taskLink(task), title !== task && title];
}

/** @param {View} view @returns {HTMLElement} */
function heading({ task }) {
  const [link, title] = naming({ task: task.id, title: task.brief.title });
  return el("div.line", el("span.what", link, " ", title), facts(WAITS[task.wait], age(task.moved_at)));
}

export class NeedsList {
  /** @param {() => void} redraw */
  constructor(redraw) {
    /** @type {Map<string, {node: HTMLElement, decision: Decision, read?: string}>} */
    this.rows = new Map();
    this.room = ROWS_AT_A_TIME;
    this.redraw = redraw;
  }

  /** @param {string} id @returns {void} */
  add(id) {
    const head = el("div", el("p.lead", id));
    const decision = new Decision(id, false, (view) => {
      sync(head, [item("head", view.mark, () => heading(view))]);
      node.className = `entry ${decision.isDecided ? "good" : view.task.state === "needs_you" ? "warn" : "quiet"}`;
    });
    const node = el("li.entry.warn", head, decision.node);
    this.rows.set(id, { node, decision });
  }

  /** Reads each task whose mark has changed, or whose last reading failed. @param {Map<string, string>} marks */
  refresh(marks) {
    for (const [id, row] of this.rows) {
      const mark = marks.get(id) ?? "gone";
      if (row.read === mark && !row.decision.hasFailedToRead && !row.decision.wanted?.error) continue;
      row.read = mark;
      row.decision.refresh().catch(() => {});
    }
  }

  /** @param {import("./server.js").Live["needs_you"]} needs @returns {import("./dom.js").Item[]} */
  items({ rows, count, tasks_ever }) {
    for (const { task } of rows) {
      if (!this.rows.has(task) && rows.filter((row) => this.rows.has(row.task)).length < this.room) this.add(task);
    }
    // A new task may come after one of these, and a cancel must then name it.
    this.refresh(new Map(rows.map(({ task, mark }) => [task, `${mark} ${tasks_ever}`])));

    const listed = rows.filter(({ task }) => this.rows.has(task)).length;
    const items = [...this.rows].map(([id, { node }]) => item(`need/${id}`, null, () => node));
    if (listed === count) return items;
    return [...items, item("more", [count - listed, listed < rows.length], ([left, isAtHand]) => el("li.more", isAtHand
      ? button("button.link", `and ${left} more`, () => {
        this.room += ROWS_AT_A_TIME;
        this.redraw();
      })
      : Object.assign(el("a.name", `and ${left} more`), { href: "report#needs-you" })))];
  }
}
