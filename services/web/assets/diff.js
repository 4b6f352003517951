// A change, file by file, with findings and unnoticed mutants at their lines.
//
// A line is one element, and CSS draws its numbers. The first screens are drawn at once and the rest
// in slices, so a long diff opens as fast as a short one and can still be searched in the browser.

import { button, counted, diffstat, el, facts, plain } from "./dom.js";
import { messageOf } from "./server.js";

/**
 * @typedef {import("./server.js").ChangedFile} ChangedFile
 * @typedef {{path: string, line: number, original?: string, render: () => HTMLElement}} Note
 * @typedef {{kind: string, text: string, old: number, now: number}} Line
 * @typedef {(path: string) => Promise<ChangedFile[]>} FileLoader
 */

const LINES_AT_A_TIME = 400;
const LINES_IN_A_BLOCK = 100;
const LONGEST_OPEN_LIST = matchMedia("(min-width: 56rem)").matches ? Infinity : 6;
/** @type {Record<string, string>} */
const KINDS = { "+": "added", "-": "removed", " ": "context" };
/** @type {Record<number, string>} */
const MODES = { 0o100755: "executable", 0o120000: "a link", 0o160000: "a submodule" };

/** @param {{review?: import("./server.js").Review, proof?: import("./server.js").Proof}} task @returns {Note[]} */
export function notesOf({ review, proof }) {
  return [
    ...(review?.findings ?? []).map(({ file, line, text }) => ({
      path: file.replace(/^\.\//, ""), line, render: () => el("div.remark", el("b", "The reviewer: "), text),
    })),
    ...(proof?.mutants ?? []).filter(({ result }) => result === "unnoticed").map(({ path, line, original, mutated }) => ({
      path, line, original, render: () => el("div.remark", el("b", "No test notices if this is: "), el("code", mutated.trim())),
    })),
  ];
}

/** @param {string} hunks @returns {Line[]} */
function parse(hunks) {
  let [old, now] = [0, 0];
  return hunks.split("\n").slice(0, -1).map((text) => {
    const kind = KINDS[text[0]] ?? "hunk";
    const start = kind === "hunk" && /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (start) [old, now] = [Number(start[1]), Number(start[2])];
    return { kind, text, old: kind === "removed" || kind === "context" ? old++ : 0, now: kind === "added" || kind === "context" ? now++ : 0 };
  });
}

/** A mutant's line was counted after merging, so it is found by its text. @param {Note} note @param {Line[]} lines */
function lineOf({ line, original }, lines) {
  if (original === undefined) return lines.find(({ now }) => line > 0 && now === line);
  return lines.filter(({ now, text }) => now > 0 && text.slice(1).trim() === original.trim())
    .sort((a, b) => Math.abs(a.now - line) - Math.abs(b.now - line))[0];
}

/** @param {Line} line @returns {HTMLElement} */
function row({ kind, text, old, now }) {
  const node = document.createElement("div");
  node.className = `row ${kind}`;
  node.textContent = plain(text);
  if (old) node.setAttribute("data-old", String(old));
  if (now) node.setAttribute("data-new", String(now));
  return node;
}

/** @param {ChangedFile} file @param {Note[]} notes @param {boolean} isFarDown @returns {HTMLElement[]} */
function body(file, notes, isFarDown) {
  const lines = parse(file.hunks ?? "");
  const places = notes.map((note) => lineOf(note, lines));
  const blocks = notes.filter((_, i) => !places[i]).map((note) => {
    const node = note.render();
    node.append(note.line ? ` (line ${note.line})` : "");
    return node;
  });
  if (file.unshown) return [...blocks, el("p.unshown", `A ${file.unshown} file of ${file.size}. Its content is not shown.`)];
  if (lines.length === 0) return [...blocks, el("p.unshown", "No line differs.")];
  for (let from = 0; from < lines.length; from += LINES_IN_A_BLOCK) {
    const some = lines.slice(from, from + LINES_IN_A_BLOCK);
    const block = el(isFarDown || from > LINES_AT_A_TIME ? "div.rows.lazy" : "div.rows");
    block.style.setProperty("--rows", String(some.length));
    for (const line of some) block.append(row(line), ...notes.filter((_, i) => places[i] === line).map((note) => note.render()));
    blocks.push(block);
  }
  return blocks;
}

/** @param {ChangedFile} file @param {Note[]} notes @returns {import("./dom.js").Child[]} */
function caption(file, notes) {
  const fate = !file.old_mode ? "new" : !file.mode ? "deleted" : file.old_path && `renamed from ${file.old_path}`;
  const mode = file.mode && file.mode !== file.old_mode && (MODES[file.mode] ?? (file.old_mode ? "now a plain file" : ""));
  return [el("code.path", file.path), facts(file.flagged && el("span.grade.warn", "for approval"),
    notes.length > 0 && el("span.grade.warn", counted(notes.length, "remark")), file.generated && "generated", fate, mode || "",
    file.unshown ? file.size : diffstat(file.added, file.removed))];
}

/** @param {ChangedFile} file @param {Note[]} notes @returns {Note[]} */
function notesOn(file, notes) {
  return notes.filter(({ path }) => path === file.path);
}

/** A file that needs approval, which cannot be folded. @param {ChangedFile} file @param {Note[]} notes @returns {HTMLElement} */
export function fileView(file, notes) {
  const own = notesOn(file, notes);
  const node = el("section.file.flagged", el("div.caption", ...caption(file, own)), ...body(file, own, false));
  node.dataset.path = file.path;
  return node;
}

/**
 * @param {ChangedFile} file @param {Note[]} notes @param {FileLoader} load @param {boolean} isFarDown
 * @returns {{node: HTMLDetailsElement, draw: () => Promise<void>}}
 */
function foldable(file, notes, load, isFarDown) {
  const content = el("div");
  const node = /** @type {HTMLDetailsElement} */ (el("details.file", el("summary.caption", ...caption(file, notes)), content));
  let isDrawn = false;

  async function draw() {
    if (isDrawn || !node.open) return;
    isDrawn = true;
    try {
      if (file.hunks === null && !file.unshown) content.replaceChildren(el("p.unshown", "Loading…"));
      content.replaceChildren(...body(file.hunks === null && !file.unshown ? (await load(file.path))[0] : file, notes, isFarDown));
    } catch (error) {
      isDrawn = false;
      content.replaceChildren(el("p.unshown", `It could not be loaded: ${messageOf(error)}. `, button("button.link", "Try again", draw)));
    }
  }

  node.dataset.path = file.path;
  node.open = notes.length > 0 || (!file.generated && (file.hunks !== null || file.unshown !== ""));
  node.firstElementChild?.addEventListener("click", () => setTimeout(draw));
  return { node, draw };
}

/** @param {{file: ChangedFile, draw: () => void}[]} waiting @returns {void} */
function drawInSlices(waiting) {
  for (let lines = 0, next; lines < LINES_AT_A_TIME && (next = waiting.shift()); lines += next.file.added + next.file.removed + 6) {
    next.draw();
  }
  if (waiting.length > 0) setTimeout(() => drawInSlices(waiting), 20);
}

/** @param {ChangedFile[]} files @param {Note[]} notes @param {(path: string) => void} jumpTo @returns {HTMLElement} */
function fileList(files, notes, jumpTo) {
  const sum = (/** @type {"added" | "removed"} */ key) => files.reduce((all, file) => all + file[key], 0);
  const list = el("details.files", el("summary", counted(files.length, "file"), " ", diffstat(sum("added"), sum("removed"))),
    el("ul", ...files.map((file) => {
      const link = button("button.caption", "", () => jumpTo(file.path));
      link.append(.../** @type {Node[]} */ (caption(file, notesOn(file, notes))));
      return el("li", link);
    })));
  return Object.assign(list, { open: files.length > 1 && files.length <= LONGEST_OPEN_LIST });
}

/**
 * @param {ChangedFile[]} files @param {Note[]} notes @param {FileLoader} load
 * @param {boolean} flaggedAreAbove beside Approve, so that here they are only listed @returns {HTMLElement}
 */
export function diffView(files, notes, load, flaggedAreAbove) {
  let linesAbove = 0;
  const parts = files.filter((file) => !file.flagged).map((file) => {
    const part = { file, ...foldable(file, notesOn(file, notes), load, linesAbove > LINES_AT_A_TIME) };
    linesAbove += part.node.open ? file.added + file.removed : 0;
    return part;
  });

  /** @param {string} path */
  function jumpTo(path) {
    const part = parts.find(({ file }) => file.path === path);
    if (part) Object.assign(part.node, { open: true }) && part.draw();
    const node = document.querySelector(`#task .file[data-path="${CSS.escape(path)}"]`);
    node?.scrollIntoView();
    Object.assign(/** @type {HTMLElement} */ (node?.firstElementChild), { tabIndex: 0 }).focus({ preventScroll: true });
  }

  const fold = button("button.link.fold", "Fold all", () => {
    const opens = fold.textContent === "Unfold all";
    fold.textContent = opens ? "Fold all" : "Unfold all";
    for (const { file, node } of parts) node.open = opens && !file.generated;
    drawInSlices([...parts]);
  });
  drawInSlices([...parts]);
  return el("div.diff", parts.length > 1 && fold, fileList(files, notes, jumpTo),
    ...files.filter((file) => file.flagged && !flaggedAreAbove).map((file) => fileView(file, notes)), ...parts.map(({ node }) => node));
}
