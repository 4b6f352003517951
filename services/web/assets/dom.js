// Building the page. Strings only ever become text nodes, so no agent's words can be markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {{key: string, data: unknown, render: () => HTMLElement}} Item */

/** The marks that reorder text, with which a diff could show other code than it holds. */
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

/** @type {WeakMap<Element, {key: string, json: string}>} */
const rendered = new WeakMap();
let clockSkew = 0;

/** @param {string} text @returns {string} */
export function plain(text) {
  return text.replace(REORDERING, (mark) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`);
}

/**
 * el("p.body.warn", "text", child). Empty children are left out.
 * @param {string} selector @param {...Child} children @returns {HTMLElement}
 */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children) {
    if (child) node.append(typeof child === "string" ? plain(child) : child);
  }
  return node;
}

/** @param {string} id @returns {HTMLElement} */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} key @param {T} data @param {(data: T) => HTMLElement} render @returns {Item} @template T */
export function item(key, data, render) {
  return { key, data, render: () => render(data) };
}

/**
 * Makes `items` the children of `parent`. One whose data is unchanged keeps its element, and with
 * it the focus, the selection and whatever has been typed into it.
 * @param {HTMLElement} parent @param {Item[]} items @returns {void}
 */
export function sync(parent, items) {
  const old = new Map([...parent.children].map((node) => [rendered.get(node)?.key, node]));
  const wanted = items.map(({ key, data, render }) => {
    const json = JSON.stringify(data);
    const kept = old.get(key);
    const node = kept && rendered.get(kept)?.json === json ? kept : render();
    rendered.set(node, { key, json });
    return node;
  });
  const staying = new Set(wanted);
  for (const node of [...parent.children]) if (!staying.has(node)) node.remove();
  wanted.forEach((node, i) => {
    if (parent.children[i] !== node) parent.insertBefore(node, parent.children[i] ?? null);
  });
}

/** @param {string} id @param {string} [words] @returns {HTMLElement} */
export function taskLink(id, words = id) {
  return Object.assign(el("a.name", words), { href: `#task/${encodeURIComponent(id)}` });
}

/** @param {...Child} parts @returns {HTMLElement} */
export function facts(...parts) {
  return el("span.facts", ...parts.filter(Boolean).flatMap((part, i) => [i > 0 && " · ", part]));
}

/**
 * One line of a list, with anything more beneath it.
 * @param {string} tone @param {Child[]} what @param {Child} small @param {...Child} more
 * @returns {HTMLElement}
 */
export function entry(tone, what, small, ...more) {
  const words = what.filter(Boolean).flatMap((part) => [part, " "]);
  return el(`li.entry.${tone}`, el("div.line", el("span.what", ...words), small), ...more);
}

/**
 * A line for each sentence.
 * @param {string} selector @param {string} label @param {string[]} sentences @returns {Child}
 */
export function labelled(selector, label, sentences) {
  return sentences.length > 0 && el(selector, sentences.map((text) => `${label}: ${text}`).join("\n"));
}

/** @param {string} grade @param {string[]} cautions @returns {boolean} */
export function deservesLook(grade, cautions) {
  return grade === "untested" || grade === "unknown" || cautions.length > 0;
}

/** @param {number} count @param {string} noun @returns {string} */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} usd @returns {string} */
export function dollars(usd) {
  return `$${usd.toFixed(2)}`;
}

/** @param {HTMLElement} node @returns {HTMLElement} */
function showAge(node) {
  const seconds = Math.max(0, Math.floor((Date.now() + clockSkew - Number(node.dataset.at)) / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) node.textContent = `${seconds}s`;
  else if (hours === 0) node.textContent = `${minutes}m ${seconds % 60}s`;
  else node.textContent = hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d`;
  return node;
}

/** The time since `at`, which keeps counting. @param {number} at @returns {HTMLElement} */
export function age(at) {
  const node = el("span.age");
  node.dataset.at = String(at);
  return showAge(node);
}

/** @param {number} serverNow @returns {void} */
export function setClock(serverNow) {
  clockSkew = serverNow - Date.now();
}

setInterval(() => {
  for (const node of document.querySelectorAll(".age")) showAge(/** @type {HTMLElement} */ (node));
}, 1000);
