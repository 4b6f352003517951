// The service, and the shapes that it sends. Every URL is relative, and so carries the token.

/**
 * @typedef {{task: string, title: string, repo: string, state: string, wait: string,
 *   reason: string, command: string, evidence: string, at: number, attempts: number,
 *   commit: string, insertions: number, deletions: number, advice: string, proof: string,
 *   cautions: string[], approved: string[]}} Row
 * @typedef {Row & {actions: string[], attempt: string}} Decidable
 * @typedef {{run: string, task: string, title: string, role: string, started_at: number,
 *   doing: string, waiting_for: string}} Lane
 * @typedef {{name: string, lanes: number, waits: string, runs: Lane[]}} Agent
 * @typedef {{repo: string, target: string, tip: string, health: string, doing: string,
 *   batch: string[]}} Line
 * @typedef {{rule: string, subject: string, message: string, kind: string, opened_at: number,
 *   advice: string}} Alert
 * @typedef {{span: string, spent: number, limit: number}} Limit
 * @typedef {{agent: string, runs: number, cost_usd: number}} Spend
 * @typedef {{phase: string, needs_you: Listing<Decidable>, agents: Agent[], lines: Line[],
 *   gating: Listing<Row>, next: Listing<Row>, awaiting_review: number, alerts: Alert[],
 *   budget: Limit[]}} Live
 * @typedef {{headline: string, period: string, spend: Spend[],
 *   shares: {key: string, words: string, count: number}[], landed: Listing<Row>,
 *   delivered: Listing<Row>, no_change: Listing<Row>, undone: Listing<Row>,
 *   unbacked: Listing<Row>}} Night
 */

/** @template T @typedef {{rows: T[], count: number}} Listing The first `rows` of `count`. */

/**
 * Throws the service's own words if it refuses.
 * @param {string} url @param {RequestInit} [options] @returns {Promise<Response>}
 */
async function call(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} path @param {Record<string, string>} query @returns {Promise<Response>} */
export function get(path, query) {
  return call(`${path}?${new URLSearchParams(query)}`);
}

/**
 * @param {{verb: string, task?: string, text?: string, attempt?: string}} command
 * @returns {Promise<string>} the board's reply
 */
export async function send(command) {
  const headers = { "Content-Type": "application/json" };
  return (await call("command", { method: "POST", headers, body: JSON.stringify(command) })).text();
}

/** @param {unknown} error @returns {string} */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
