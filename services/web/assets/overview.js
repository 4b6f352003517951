// The front page: what needs the user, and then the night as it goes.

import { decisionForm } from "./decide.js";
import { age, byId, counted, deservesLook, dollars, el, entry, facts, item, labelled, sync, taskLink } from "./dom.js";

/**
 * @typedef {import("./dom.js").Item} Item
 * @typedef {import("./server.js").Live} Live
 * @typedef {import("./server.js").Night} Night
 * @typedef {import("./server.js").Row} Row
 * @typedef {import("./server.js").Alert} Alert
 * @typedef {import("./server.js").Agent} Agent
 */

/** @type {Record<string, string>} */
const WAITS = {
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

/** @type {Record<string, string>} */
const HEALTH_TONES = { green: "good", red: "bad", broken: "bad", unchecked: "quiet" };

/** @param {string} key @param {string} text @returns {Item} */
function note(key, text) {
  return item(key, text, () => el("li.note", text));
}

/** @param {string} id @param {Item[]} items @param {string} count @param {string} [ifEmpty] @returns {void} */
function fill(id, items, count, ifEmpty) {
  const card = /** @type {HTMLElement} */ (byId(id).closest(".card"));
  sync(byId(id), items.length === 0 && ifEmpty ? [note("empty", ifEmpty)] : items);
  card.querySelector(".count")?.replaceChildren(count);
  card.hidden = items.length === 0 && !ifEmpty;
}

/**
 * @template {Row} T
 * @param {string} name @param {import("./server.js").Listing<T>} listing
 * @param {(row: T) => HTMLElement} render @returns {Item[]}
 */
function listed(name, { rows, count }, render) {
  const items = rows.map((row) => item(`${name}/${row.task}/${row.commit}`, row, render));
  return count > rows.length ? [...items, note(name, `and ${count - rows.length} more`)] : items;
}

/** @param {{task: string, title: string}} row @returns {import("./dom.js").Child[]} */
function naming(row) {
  return [taskLink(row.task), row.title !== row.task && row.title];
}

/** @param {import("./server.js").Decidable} row @returns {HTMLElement} */
function need(row) {
  return entry("warn", naming(row), facts(WAITS[row.wait], age(row.at)),
    el("p.body", row.reason, " ", row.attempt && taskLink(row.task, "See the change")),
    labelled("p.body.cautions", "Caution", row.cautions),
    row.evidence && el("pre.quote", row.evidence.trimEnd()),
    row.advice && el("p.body.advice", row.advice), decisionForm(row));
}

/** @param {Alert} alert @returns {HTMLElement} */
function alarm(alert) {
  return entry(alert.kind === "notice" ? "quiet" : "bad", [el("b.name", alert.rule), alert.subject],
    facts(age(alert.opened_at)), el("p.body", alert.message),
    alert.advice && el("pre.quote", alert.advice));
}

/** @param {Alert[]} alerts @returns {Item[]} */
function alarms(alerts) {
  return alerts.map((alert) => item(`alert/${alert.rule}/${alert.subject}`, alert, alarm));
}

/** The words change while the link keeps the focus. @param {Agent} agent @returns {Item[]} */
function lanesOf(agent) {
  const idle = agent.lanes - agent.runs.length;
  const items = agent.runs.flatMap(({ doing, waiting_for, ...lane }) => [
    item(`run/${lane.run}`, lane, () =>
      entry(`busy.is-${lane.role}`, lane.task ? naming(lane) : [el("b.name", lane.role)],
        facts(agent.name, lane.role, age(lane.started_at)))),
    item(`doing/${lane.run}`, waiting_for ? `waiting for ${waiting_for}` : doing, (text) =>
      el("li.doing", text)),
  ]);
  if (idle <= 0) return items;
  return [...items, item(`idle/${agent.name}`, [idle, agent.waits], () =>
    entry(agent.waits ? "warn" : "quiet", [el("span.lead", `${counted(idle, "lane")} idle`)],
      facts(agent.name), agent.waits && el("p.body", agent.waits)))];
}

/** @param {Live} live @returns {Item[]} */
function gate(live) {
  const batch = new Set(live.lines.flatMap((line) => line.batch));
  const rows = live.gating.rows.map((row) => ({ ...row, testing: batch.has(row.task) }));
  return [
    ...live.lines.map((line) => item(`line/${line.repo}`, line, () =>
      entry(HEALTH_TONES[line.health], [el("b.name", line.repo), `${line.target} is ${line.health}`],
        line.tip && el("code.commit", line.tip.slice(0, 7)), line.doing && el("p.body.lead", line.doing)))),
    ...listed("gating", { rows, count: live.gating.count }, (row) =>
      entry(row.command ? "warn" : row.testing ? "busy.plain" : "quiet", naming(row),
        facts(row.testing ? "in the batch" : "in line", age(row.at)),
        row.wait !== "nothing" && el("p.body.lead", row.reason))),
  ];
}

/** @param {Row} row @returns {HTMLElement} */
function queued(row) {
  return entry(row.command ? "warn" : "quiet", naming(row), facts(row.state),
    row.wait !== "nothing" && el("p.body.lead", row.reason));
}

/** @param {string} label @param {string} figure @param {number} share @returns {HTMLElement} */
function gauge(label, figure, share) {
  const bar = el(share >= 0.9 ? "i.warn" : "i.plain");
  bar.style.width = `${Math.min(100, share * 100 || 0)}%`;
  return el("li.gauge", el("div.line", el("span", label), facts(figure)), el("div.meter", bar));
}

/** @param {Live} live @param {Night | undefined} night @returns {Item[]} */
function spend(live, night) {
  return [
    ...live.budget.map((limit, i) => item(`limit/${i}`, limit, () =>
      gauge(`Last ${limit.span.replace(" 00m", "")}`,
        `${dollars(limit.spent)} of ${dollars(limit.limit)}`, limit.spent / limit.limit))),
    ...(night?.spend ?? []).map((by) => item(`agent/${by.agent}`, by, () =>
      el("li.line.spender", el("span", by.agent),
        facts(`${counted(by.runs, "run")}`, dollars(by.cost_usd))))),
  ];
}

/** @param {string} tone @param {Row} row @param {import("./dom.js").Child} [grade] @returns {HTMLElement} */
function outcome(tone, row, grade) {
  return entry(tone, [taskLink(row.task)],
    facts(grade, row.insertions + row.deletions > 0 &&
      el("span", el("span.added", `+${row.insertions}`), " ", el("span.removed", `−${row.deletions}`)),
      row.commit && el("code", row.commit.slice(0, 7))),
    row.reason && el("p.body.lead", row.reason), labelled("p.body.lead", "You approved", row.approved),
    labelled("p.body.cautions", "Caution", row.cautions));
}

/** @param {string} tone @param {Row} row @returns {HTMLElement} */
function graded(tone, row) {
  return outcome(deservesLook(row.proof, row.cautions) ? "warn" : tone, row, row.commit && `proof: ${row.proof}`);
}

/** @param {Night} night @returns {void} */
function showNight(night) {
  const share = (/** @type {Night["shares"][0]} */ { key, count }) => {
    const part = el(`i.is-${key}`);
    part.style.flex = String(count);
    return part;
  };
  byId("night").replaceChildren(
    el("h1", night.headline),
    el("p.lead", night.period),
    el("div.shares", ...night.shares.map(share)),
    el("ul.legend", ...night.shares.map(({ key, count, words }) =>
      el(`li.is-${key}`, el("b", String(count)), words))),
  );
  fill("landed", [
    ...listed("unbacked", night.unbacked, (row) => outcome("is-unbacked", row)),
    ...listed("undone", night.undone, (row) => outcome("is-undone", row)),
    ...listed("landed", night.landed, (row) => graded("is-landed", row)),
    ...listed("delivered", night.delivered, (row) => graded("is-delivered", row)),
    ...listed("no_change", night.no_change, (row) => outcome("is-no-change", row, "no change")),
  ], "counted from git", "Nothing has landed yet.");
}

/** @param {Live} live @returns {number} */
export function needsCount(live) {
  return live.needs_you.count + live.alerts.filter((alert) => alert.kind === "person").length;
}

/** @param {Live} live @param {Night | undefined} night @returns {void} */
export function showOverview(live, night) {
  const personal = live.alerts.filter((alert) => alert.kind === "person");
  const others = live.alerts.filter((alert) => alert.kind !== "person");
  const busy = live.agents.reduce((sum, agent) => sum + agent.runs.length, 0);
  const lanes = live.agents.reduce((sum, agent) => sum + agent.lanes, 0);
  const reviews = live.awaiting_review > 0 ? [note("reviews", `${live.awaiting_review} waiting for review`)] : [];

  byId("needs-hint").textContent =
    live.phase === "stopped" ? "No night is on. What you decide is kept for the next nightshift run." : "";
  fill("needs", [...listed("need", live.needs_you, need), ...alarms(personal)], String(needsCount(live)));
  fill("lanes", [...live.agents.flatMap(lanesOf), ...reviews], `${busy} of ${lanes} busy`, "No agent is set up.");
  fill("gate", gate(live), live.gating.count > 0 ? counted(live.gating.count, "task") : "");
  fill("next", listed("next", live.next, queued), String(live.next.count));
  fill("alerts", alarms(others), String(others.length));
  fill("spend", spend(live, night), "");
  if (night) showNight(night);
}
