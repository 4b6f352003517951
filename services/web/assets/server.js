// The service, and the shapes that it sends. Every URL is relative, and so carries the token.
// No call waits for ever: a tunnel can hang as well as drop.

/**
 * @typedef {{task: string, title: string, repo: string, state: string, reason: string, when: string,
 *   commit: string, insertions: number, deletions: number, proof: string, cautions: string[],
 *   approved: string[], deserves_look: boolean, seen: boolean}} Result
 * @typedef {{task: string, title: string, place: string, reason: string, needs_person: boolean,
 *   at: number}} Queued
 * @typedef {{run: string, task: string, title: string, role: string, started_at: number,
 *   doing: string, waiting_for: string}} Lane
 * @typedef {{name: string, lanes: number, waits: string, runs: Lane[]}} Agent
 * @typedef {{repo: string, tip: string, health: string, words: string, doing: string,
 *   batch: string[]}} Target
 * @typedef {{rule: string, subject: string, message: string, kind: string, opened_at: number,
 *   advice: string}} Alert
 * @typedef {{kind: string, label: string, why: string, next: string}} Phase
 * @typedef {{phase: Phase, paused: boolean, agents: Agent[], targets: Target[], alerts: Alert[],
 *   needs_you: Listing<{task: string, mark: string}> & {tally: string, tasks_ever: number}, gating: Listing<Queued>,
 *   next: Listing<Queued>, budget: {span: string, used: string, limit: string, share: number}[]}} Live
 * @typedef {{id: string, headline: string, period: string, tasks: number,
 *   nights: {id: string, start: string}[], shares: {key: string, words: string, count: number}[],
 *   spend: {rows: {agent: string, runs: string, dollars: string}[], caveat: string},
 *   review: {all: number, left: number, next: string[]}, problems: {name: string, problem: string}[],
 *   lists: Record<string, Listing<Result>>}} Night
 * @typedef {{verdict: string, reason: string, agent: string, try_by_hand: string,
 *   findings: {file: string, line: number, text: string}[]}} Review
 * @typedef {{path: string, line: number, original: string, mutated: string, result: string}} Mutant
 * @typedef {{grade: string, reason: string, mutants: Mutant[], runs: number, took_ms: number}} Proof
 * @typedef {{summary: string, excerpt: string, evidence: string}} Failure
 * @typedef {{id: string, state: string, wait: string, reason: string, attempts: number,
 *   moved_at: number, commit: string, blocker: string, attempt?: {commit: string}, review?: Review,
 *   proof?: Proof, cautions: string[], approvals: string[],
 *   brief: {title: string, text: string, repo: string, after: string[]}}} Task
 * @typedef {{task: Task, mark: string, version: string, state: string, place: string,
 *   actions: string[], dependants: string[], objections: string, advice: string, proposal: string,
 *   failure: Failure | null, doing: string, seen: boolean,
 *   deserves_look: boolean, setbacks: {at: number, commit: string, failure: Failure, review?: Review}[],
 *   html: Record<"brief" | "rebrief" | "question" | "account" | "baton", string>}} View
 * @typedef {{path: string, old_path: string, old_mode: number, mode: number, added: number,
 *   removed: number, size: string, unshown: string, flagged: boolean, generated: boolean,
 *   hunks: string | null}} ChangedFile
 */

/** @template T @typedef {{rows: T[], count: number}} Listing The first `rows` of `count`. */

const READ_TIMEOUT_MS = 20_000;
const SEND_TIMEOUT_MS = 8000;
const SILENCE_MS = 6000;
const RECONNECT_MS = 1000;
/** Twice is the same as once for these, and under an old id a later pause would not be carried out. */
const REPEATABLE = ["pause", "resume", "seen", "unseen"];

/** The service said no, so nothing was done. After any other error that is not known. */
export class Refusal extends Error {}

const tabs = new BroadcastChannel("following");

/** @param {string} url @param {RequestInit} options @returns {Promise<any>} */
async function call(url, options) {
  const response = await fetch(url, options).catch(() => null);
  const text = await response?.text().catch(() => null);
  if (!response || typeof text !== "string") throw new Error("the dashboard does not answer");
  if (!response.ok) throw response.status < 500 ? new Refusal(text) : new Error(text);
  return JSON.parse(text);
}

/** @param {string} path @param {Record<string, string>} query @returns {Promise<any>} */
export function get(path, query) {
  return call(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
}

/**
 * Sent again after a lost reply, even after a reload, a command keeps its id, and so is carried out once.
 * @param {{verb: string, task?: string, text?: string, shown?: string, repo?: string}} command
 * @returns {Promise<{message: string, added: string}>}
 */
export async function send(command) {
  const key = `unanswered/${JSON.stringify(command)}`;
  const id = localStorage.getItem(key) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  if (!REPEATABLE.includes(command.verb)) localStorage.setItem(key, id);
  try {
    const body = JSON.stringify({ ...command, id });
    const reply = await call("command", { method: "POST", body, signal: AbortSignal.timeout(SEND_TIMEOUT_MS) });
    localStorage.removeItem(key);
    return reply;
  } catch (error) {
    if (!(error instanceof Refusal)) {
      throw new Error(`It is not known whether that was done: ${messageOf(error)}. Press again; it cannot be done twice.`);
    }
    localStorage.removeItem(key);
    throw error;
  }
}

/** @param {unknown} error @returns {string} */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Follows the service's events for good. `lost` is called with the reason whenever they stop.
 * A browser opens only six connections to one server, and each notification opens a tab. So a tab
 * that is out of sight gives up its connection when another takes one, until it is looked at again.
 * @param {Record<string, (data: any) => void>} handlers @param {(why: string) => void} lost @returns {void}
 */
export function follow(handlers, lost) {
  const events = new EventSource("events");
  let heardAt = Date.now();
  const watchdog = setInterval(() => Date.now() - heardAt > SILENCE_MS && giveUp("The link to the dashboard hangs."), 500);

  /** @param {string} why */
  function stop(why) {
    events.close();
    clearInterval(watchdog);
    tabs.onmessage = null;
    lost(why);
  }

  /** @param {string} why */
  function giveUp(why) {
    stop(why);
    setTimeout(() => follow(handlers, lost), RECONNECT_MS);
  }

  tabs.postMessage(null);
  tabs.onmessage = () => {
    if (!document.hidden) return;
    stop("This tab was out of sight.");
    document.addEventListener("visibilitychange", () => follow(handlers, lost), { once: true });
  };

  for (const [name, handle] of Object.entries(handlers)) {
    events.addEventListener(name, (event) => {
      heardAt = Date.now();
      handle(JSON.parse(event.data));
    });
  }
  events.onerror = () => giveUp(events.readyState === EventSource.CLOSED
    ? "This link is refused; `nightshift web` prints the one that works."
    : "The dashboard does not answer; after `nightshift down`, `nightshift web` starts it again.");
}
