// A task's log, which follows its end for as long as the user stays there.

import { el, plain } from "./dom.js";
import { get } from "./server.js";

const LONGEST = 200_000;

export class Log {
  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.from = "";
    this.length = 0;
    this.isReading = false;
    this.cut = Object.assign(el("p.facts", "Earlier output is left out; ", el("code", `nightshift logs ${id}`), " has it."), { hidden: true });
    this.text = Object.assign(el("pre.quote.log"), { tabIndex: 0 });
    this.latest = el("p.latest");
    this.node = el("div", this.cut, this.text, this.latest);
  }

  /** @returns {Promise<void>} */
  async refresh() {
    if (this.isReading) return;
    this.isReading = true;
    try {
      const { text, next, cut } = await get("log", { id: this.id, from: this.from });
      this.from = String(next);
      this.cut.hidden &&= !cut;
      this.append(cut && this.length > 0 ? `\n[…]\n${text}` : text);
    } finally {
      this.isReading = false;
    }
  }

  /** @param {string} more @returns {void} */
  append(more) {
    const { text } = this;
    if (!more) return;
    const isFollowing = text.scrollTop + text.clientHeight >= text.scrollHeight - 8;
    text.append(el("span", plain(text.firstChild ? more : more.trimStart())));
    this.length += more.length;
    while (isFollowing && this.length > LONGEST && text.childNodes.length > 1) {
      this.length -= text.firstChild?.textContent?.length ?? 0;
      text.firstChild?.remove();
      this.cut.hidden = false;
    }
    if (isFollowing) this.toEnd();
  }

  /** @returns {void} */
  toEnd() {
    this.text.scrollTop = this.text.scrollHeight;
  }
}
