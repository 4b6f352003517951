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
 * Takes what was sent out of the box and the draft, and leaves whatever else was typed. The two
 * differ if the user has gone on typing on another page or in another tab.
 * @param {string} key @param {HTMLTextAreaElement} box @param {string} sent @returns {void}
 */
export function clearSent(key, box, sent) {
  const unsent = (/** @type {string} */ text) => (text.startsWith(sent) ? text.slice(sent.length) : text);
  box.value = unsent(box.value);
  saveDraft(key, { text: unsent(readDraft(key).text) });
}

/** @param {HTMLTextAreaElement} box @param {() => void} send @returns {void} */
export function sendOnCtrlEnter(box, send) {
  box.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && box.value.trim()) send();
  };
}
