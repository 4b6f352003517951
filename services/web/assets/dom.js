// Building the page. Strings become text nodes, so no agent's words can be markup. The one exception
// is fillMarkdown(), which takes only the HTML that the service made safe.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {{key: string, data: unknown, render: () => HTMLElement}} Item */

/**
 * With these a diff could show other code than it holds: controls, marks that reorder text, letters
 * that have no width, and line ends that a compiler obeys and a browser does not draw.
 */
const UNSEEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]|\r(?!\n|$)/gu;
const TOAST_MS = 7000;

/** @type {WeakMap<Element, {key: string, json: string}>} */
const rendered = new WeakMap();
let clockSkew = 0;
let toastTimer = 0;

/** @param {string} text @returns {string} */
export function plain(text) {
  return text.replace(UNSEEN, (mark) => `<U+${mark.codePointAt(0)?.toString(16).toUpperCase()}>`);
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
 * @param {HTMLElement} parent @param {(Item | false | "" | null | undefined)[]} items @returns {void}
 */
export function sync(parent, items) {
  const old = new Map([...parent.children].map((node) => [rendered.get(node)?.key, node]));
  const wanted = items.flatMap((one) => (one ? [one] : [])).map(({ key, data, render }) => {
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
  return sentences.length > 0 && el(selector, ...sentences.flatMap((text, i) => prose(`${i > 0 ? "\n" : ""}${label}: ${text}`)));
}

/** @param {number} count @param {string} noun @returns {string} */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A sentence in which backticks mark code. @param {string} text @returns {Child[]} */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? el("code", part) : part));
}

/** @param {string} selector @param {string} label @param {(event: MouseEvent) => void} press @returns {HTMLElement} */
export function button(selector, label, press) {
  return Object.assign(el(selector, label), { type: "button", onclick: press });
}

/** @param {number} added @param {number} removed @returns {Child} */
export function diffstat(added, removed) {
  return added + removed > 0 && el("span.stat", el("span.plus", `+${added}`), " ", el("span.minus", `−${removed}`));
}

/** @param {string} commit @returns {string} */
export function short(commit) {
  return commit.slice(0, 7);
}

/**
 * Blocks that are unchanged stay as they are, so a document can grow while it is being read.
 * @param {HTMLElement} node @param {string} html @returns {HTMLElement}
 */
export function fillMarkdown(node, html) {
  const { content } = Object.assign(document.createElement("template"), { innerHTML: html });
  for (const link of content.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer", title: link.href });
  const blocks = [...content.children];
  const kept = blocks.findIndex((block, i) => !block.isEqualNode(node.children[i] ?? null));
  const from = kept < 0 ? blocks.length : kept;
  while (node.children.length > from) node.lastElementChild?.remove();
  node.append(...blocks.slice(from));
  return node;
}

/** @param {string} html @returns {Child} */
export function markdown(html) {
  return html && fillMarkdown(el("div.markdown"), html);
}

/** @param {string} text @returns {void} */
export function toast(text) {
  byId("toast").replaceChildren(el("span", ...prose(text)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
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

// A timer that counts says that work goes on, so they all stand still when that is not known.
setInterval(() => {
  if (document.body.dataset.phase === "lost" || document.body.dataset.phase === "stalled") return;
  for (const node of document.querySelectorAll(".age")) showAge(/** @type {HTMLElement} */ (node));
}, 1000);
