// The front page: what needs the user, the results of the night that is picked, and the work under way.

import { age, button, byId, counted, diffstat, el, entry, facts, item, labelled, prose, short, sync, taskLink } from "./dom.js";
import { naming } from "./needs.js";

/**
 * @typedef {import("./dom.js").Item} Item
 * @typedef {import("./server.js").Live} Live
 * @typedef {import("./server.js").Night} Night
 * @typedef {import("./server.js").Result} Result
 * @typedef {import("./server.js").Queued} Queued
 * @typedef {import("./server.js").Alert} Alert
 * @typedef {import("./server.js").Agent} Agent
 */

/** @type {Record<string, string>} */
const HEALTH_TONES = { green: "good", red: "bad", broken: "bad", unchecked: "quiet" };

/** The lists of results, in the order in which they deserve attention, and what each says of a row. */
const OUTCOMES = { unbacked: "not in git", undone: "undone", landed: "", delivered: "delivered", no_change: "no change" };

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
 * @template {Queued} T
 * @param {import("./server.js").Listing<T>} listing @param {(row: T) => HTMLElement} render @returns {Item[]}
 */
function queue({ rows, count }, render) {
  const more = item("more", count - rows.length, (left) =>
    el("li.more", Object.assign(el("a.name", `and ${left} more`), { href: "report?night=current#unfinished" })));
  return [...rows.map((row) => item(`task/${row.task}`, row, render)), ...(count > rows.length ? [more] : [])];
}

/** @param {Alert[]} alerts @returns {Item[]} */
function alarms(alerts) {
  return alerts.map((alert) => item(`alert/${alert.rule}/${alert.subject}`, alert, () =>
    entry(alert.kind === "notice" ? "quiet" : "bad", [el("b.name", alert.rule), alert.subject],
      facts(age(alert.opened_at)), el("p.body", ...prose(alert.message)), alert.advice && el("pre.quote", alert.advice))));
}

/** The words change while the link keeps the focus. @param {Agent} agent @returns {Item[]} */
function lanesOf(agent) {
  const idle = agent.lanes - agent.runs.length;
  const items = agent.runs.flatMap(({ doing, waiting_for, ...lane }) => [
    item(`run/${lane.run}`, lane, () =>
      entry(`busy.is-${lane.role}`, lane.task ? naming(lane) : [el("b.name", lane.role)],
        facts(agent.name, lane.role, age(lane.started_at)))),
    item(`doing/${lane.run}`, waiting_for ? `waiting for ${waiting_for}` : doing, (text) => el("li.doing", text)),
  ]);
  if (idle <= 0) return items;
  return [...items, item(`idle/${agent.name}`, [idle, agent.waits], () =>
    entry(agent.waits ? "warn" : "quiet", [el("span.lead", `${counted(idle, "lane")} idle`)],
      facts(agent.name), agent.waits && el("p.body", agent.waits)))];
}

/** @param {Queued} row @param {string} tone @param {import("./dom.js").Child} small @returns {HTMLElement} */
function queued(row, tone, small) {
  return entry(row.needs_person ? "warn" : tone, naming(row), small, row.reason && el("p.body.lead", ...prose(row.reason)));
}

/** @param {Live} live @returns {Item[]} */
function gate({ targets, gating }) {
  const batch = new Set(targets.flatMap((target) => target.batch));
  const rows = gating.rows.map((row) => ({ ...row, testing: batch.has(row.task) }));
  return [
    ...targets.map((target) => item(`target/${target.repo}`, target, () =>
      entry(HEALTH_TONES[target.health], [el("b.name", target.repo), target.words],
        target.tip && el("code.commit", short(target.tip)), target.doing && el("p.body.lead", target.doing)))),
    ...queue({ rows, count: gating.count }, (row) =>
      queued(row, row.testing ? "busy.plain" : "quiet", facts(row.testing ? "in the batch" : "in line", age(row.at)))),
  ];
}

/** @param {Live["budget"][0]} limit @returns {HTMLElement} */
function gauge({ span, used, limit, share }) {
  const bar = el(share >= 0.9 ? "i.warn" : "i.plain");
  bar.style.width = `${share * 100}%`;
  return el("li.gauge", el("div.line", el("span", `Budget, last ${span.replace(" 00m", "")}`), facts(`${used} of ${limit}`)),
    el("div.meter", bar));
}

/** @param {Live} live @param {Night | undefined} night @returns {Item[]} */
function spend(live, night) {
  return [
    ...(night?.spend.rows ?? []).map((by, i) => item(`agent/${i}`, by, () =>
      el("li.line.spender", el("span", by.agent), facts(counted(Number(by.runs), "run"), by.dollars)))),
    ...(night?.spend.caveat ? [note("caveat", night.spend.caveat)] : []),
    ...live.budget.map((limit, i) => item(`limit/${i}`, limit, gauge)),
  ];
}

/** @param {string} list @param {Result} row @returns {HTMLElement} */
function result(list, row) {
  const isGraded = row.commit && (list === "landed" || list === "delivered");
  const tone = isGraded && row.deserves_look ? "warn" : `is-${list.replace("_", "-")}`;
  const name = row.state ? naming(row) : [el("b.name", row.task), row.title];
  return entry(`result.${tone}`, name, row.seen && el("span.seen", "✓ Seen"),
    facts(OUTCOMES[/** @type {keyof OUTCOMES} */ (list)], isGraded && el(`span.grade.${row.deserves_look ? "warn" : "good"}`, `proof: ${row.proof}`),
      diffstat(row.insertions, row.deletions), row.commit && el("code", short(row.commit)), row.repo, row.when),
    row.reason && el("p.body.lead", row.reason), labelled("p.body.lead", "You approved", row.approved),
    labelled("p.body.cautions", "Caution", row.cautions));
}

/** @param {Night} night @param {() => void} showMore @returns {Item[]} */
function results(night, showMore) {
  return [
    ...night.problems.map((repo) => item(`problem/${repo.name}`, repo, () =>
      entry("bad", [el("b.name", repo.name), "could not be read, so none of its work is counted"], null, el("p.body", repo.problem)))),
    ...Object.keys(OUTCOMES).flatMap((list) => {
      const { rows, count } = night.lists[list];
      const items = rows.map((row) => item(`${list}/${row.task}/${row.commit}`, row, () => result(list, row)));
      const more = item(`more/${list}`, count - rows.length, (left) => el("li.more", button("button.link", `and ${left} more`, showMore)));
      return count > rows.length ? [...items, more] : items;
    }),
  ];
}

/** @param {Night["review"]} review @returns {HTMLElement} */
function progress({ all, left, next }) {
  const start = left > 0 && Object.assign(taskLink(next[0], left === all ? "Start the review" : "Go on reviewing"), { className: "button primary" });
  return el("div.progress", el("span.lead", left > 0 ? `${all - left} of ${all} seen` : "You have seen it all."), start);
}

/** @param {Night} night @returns {HTMLElement} */
function summary(night) {
  const share = (/** @type {Night["shares"][0]} */ { key, count }) => {
    const part = el(`i.is-${key}`);
    part.style.flex = String(count);
    return part;
  };
  const [outcome, looks] = night.headline.split(". ");
  return el("div", el("h1", outcome), looks && el("p.looks", looks),
    night.id && el("p.lead", night.period), el("div.shares", ...night.shares.map(share)),
    el("ul.legend", ...night.shares.map(({ key, count, words }) => el(`li.is-${key}`, el("b", String(count)), words))));
}

/** @param {Night} night @returns {void} */
function showPicker({ id, nights }) {
  const picker = /** @type {HTMLSelectElement} */ (byId("nights"));
  sync(picker, nights.map((night, i) => item(night.id, i, () =>
    i === 0 ? new Option(`Latest night: ${night.start}`, "") : new Option(night.start, night.id))));
  picker.value = id === nights[0]?.id ? "" : id;
  picker.hidden = nights.length < 2;
}

/** @param {Night} night @param {() => void} showMore @returns {void} */
function showNight(night, showMore) {
  const isFirstVisit = night.tasks === 0 && night.nights.length === 0;
  sync(byId("night"), [item("summary", [night.headline, night.period, night.shares], () => summary(night))]);
  showPicker(night);
  byId("welcome").hidden = !isFirstVisit;
  sync(byId("review"), [night.review.all > 0 && item("progress", { ...night.review, next: night.review.next.slice(0, 1) }, progress)]);
  fill("landed", results(night, showMore), night.tasks > 0 ? "least known first" : "", "Nothing has landed yet.");
}

/**
 * @param {Live} live @param {Night | undefined} night @param {import("./needs.js").NeedsList} needs
 * @param {() => void} showMore @returns {void}
 */
export function showOverview(live, night, needs, showMore) {
  const personal = live.alerts.filter((alert) => alert.kind === "person");
  const others = live.alerts.filter((alert) => alert.kind !== "person");
  const busy = live.agents.reduce((sum, agent) => sum + agent.runs.length, 0);
  const lanes = live.agents.reduce((sum, agent) => sum + agent.lanes, 0);

  fill("needs", [...needs.items(live.needs_you), ...alarms(personal)], live.needs_you.tally || "nothing more");
  fill("lanes", live.phase.kind === "stopped" ? [] : live.agents.flatMap(lanesOf), `${busy} of ${lanes} busy`);
  fill("gate", gate(live), live.gating.count > 0 ? counted(live.gating.count, "task") : "");
  fill("next", queue(live.next, (row) => queued(row, "quiet", facts(row.place.replace(/^is /, "")))), String(live.next.count));
  fill("alerts", alarms(others), String(others.length));
  fill("spend", spend(live, night), "");
  if (night) showNight(night, showMore);
  else fill("landed", [], "", "Counting from git…");
}
