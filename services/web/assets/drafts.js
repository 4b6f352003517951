// Text boxes whose text outlives a reload, and is the same wherever the box appears.

/** @typedef {{text: string, mark?: string, question?: string}} Draft What it was typed in answer to. */

/** @param {string} key @returns {Draft} */
export function readDraft(key) {
  return JSON.parse(localStorage.getItem(`draft/${key}`) ?? '{"text": ""}');
}

/** @param {string} key @param {Draft} draft @returns {void} */
export function saveDraft(key, draft) {
  if (draft.text) localStorage.setItem(`draft/${key}`, JSON.stringify(draft));
  else localStorage.removeItem(`draft/${key}`);
}

/**
 * Takes what was sent out of the box, and leaves whatever was typed while it was on its way.
 * @param {string} key @param {HTMLTextAreaElement} box @param {string} sent @returns {void}
 */
export function clearSent(key, box, sent) {
  if (box.value.startsWith(sent)) box.value = box.value.slice(sent.length);
  saveDraft(key, { text: box.value });
}

/** @param {HTMLTextAreaElement} box @param {() => void} send @returns {void} */
export function sendOnCtrlEnter(box, send) {
  box.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && box.value.trim()) send();
  };
}
