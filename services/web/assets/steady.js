// Nothing moves under a finger. The page holds still while it is being touched, and a button that
// decides something takes no tap that was aimed before it stood where it is now.

import { toast } from "./dom.js";

const STILL_AFTER_TOUCH_MS = 450;
const LONGEST_TOUCH_MS = 5000; // in case its end is never reported
const AIMING_MS = 500;
const WATCH_EVERY_MS = 100;

/** @type {Set<() => void>} */
const postponed = new Set();
/** @type {WeakMap<Element, {onPage: number, onScreen: number, since: number}>} */
const places = new WeakMap();
let stillUntil = 0;

/** Changes the page now, or once the finger has left it. @param {() => void} draw @returns {void} */
export function steadily(draw) {
  if (performance.now() < stillUntil) postponed.add(draw);
  else draw();
}

/** Scrolling changes only one of its two places, and so is no move. @param {Element} node @returns {number} */
function standingSince(node) {
  const { top, left } = node.getBoundingClientRect();
  const [onScreen, onPage] = [Math.round(top + left), Math.round(top + left + scrollY)];
  const last = places.get(node);
  const stayed = last && (Math.abs(last.onScreen - onScreen) < 4 || Math.abs(last.onPage - onPage) < 4);
  const since = stayed ? last.since : performance.now();
  places.set(node, { onPage, onScreen, since });
  return since;
}

addEventListener("pointerdown", () => (stillUntil = performance.now() + LONGEST_TOUCH_MS), true);
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => (stillUntil = performance.now() + STILL_AFTER_TOUCH_MS), true);
}

// A press by keyboard has no `detail`, and goes to the focused button wherever that is.
addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target).closest(".decides");
  if (!target || event.detail === 0) return;
  const hasMoved = performance.now() - standingSince(target) < AIMING_MS;
  if (!hasMoved && event.detail === 1) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.detail === 1) toast("The page had just moved, so that press was not taken.");
}, true);

setInterval(() => {
  if (performance.now() >= stillUntil) {
    for (const draw of postponed) postponed.delete(draw) && draw();
  }
  if (!document.hidden) document.querySelectorAll(".decides").forEach(standingSince);
}, WATCH_EVERY_MS);
