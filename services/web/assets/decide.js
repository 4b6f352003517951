// What a task asks of the user, and the form with which they decide. What must stay true:
//
// - A decision carries the mark of `shown`, the view that is on the screen, and the text in the box.
// - Once the user may be deciding, `shown` changes only when they ask for it. Until then the
//   service refuses the old mark, and the page says what is new.
// - Approve is offered only while the change that it would approve is on the page.
// - The box is made once, so neither its text nor its focus can be lost to an update.

import { fileView, notesOf } from "./diff.js";
import { button, counted, el, item, markdown, prose, short, sync, taskLink } from "./dom.js";
import { clearSent, readDraft, saveDraft, sendOnCtrlEnter } from "./drafts.js";
import { get, messageOf, Refusal, send } from "./server.js";
import { steadily } from "./steady.js";
import { failureView } from "./story.js";

/**
 * @typedef {import("./server.js").View} View
 * @typedef {import("./server.js").ChangedFile} ChangedFile
 * @typedef {{key: string, files?: ChangedFile[], error?: string, loading?: Promise<void>}} Change
 */

/** How long a view waits for its diff, so that the two appear together. */
const DIFF_WAIT_MS = 2000;
const WAITS_FOR_YES = ["approval", "decision", "doubted_brief"];
const STOPPED_BY_FAILURE = ["out_of_attempts", "out_of_repeats", "refused", "escalated", "decision"];

/** @param {View} view @returns {boolean} */
function asks(view) {
  return view.task.state === "needs_you";
}

/** @param {string} text @returns {string} */
function sentence(text) {
  return text.replace(/^(you|it|its|the|cannot) /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/[^.?!]$/, "$&.");
}

/** @param {View} old @param {View} now @returns {string} */
function whatIsNew(old, now) {
  const [before, after] = [old, now].map(({ task }) => task.attempt?.commit ?? "");
  const news = [
    before !== after && (before && after ? `its change was replaced (${short(before)}, now ${short(after)})` : "its change is not the same"),
    old.task.brief.text !== now.task.brief.text && "its brief was edited",
    !asks(now) && `it ${now.place}`,
    asks(now) && now.task.wait === "question" && now.task.reason !== old.task.reason && "it asks a new question",
    asks(now) && now.task.wait !== "question" && (now.task.reason !== old.task.reason || now.objections !== old.objections) &&
      "it waits for other reasons",
  ];
  return `Since you opened this, ${news.filter(Boolean).join(", and ") || "it has run again"}.`;
}

/** @param {string} verb @param {View} view @returns {string} */
function labelOf(verb, view) {
  if (verb === "answer") return asks(view) ? "Answer" : "Send";
  if (verb === "retry" && view.task.wait === "dependency_gone") return `Go on without ${view.task.blocker}`;
  return verb === "cancel" ? "Cancel task" : verb[0].toUpperCase() + verb.slice(1);
}

/** @param {View} view @returns {string} */
function promptOf(view) {
  if (!asks(view)) return view.task.state === "working" ? "Message its agent" : "A note for its agent";
  return view.task.wait === "question" ? "Your answer" : "A note or advice (optional)";
}

/** @param {View} view @returns {boolean} */
function confirmCancel({ task: { id }, dependants: after }) {
  const names = after.slice(0, 10).join(", ") + (after.length > 10 ? " and more" : "");
  return confirm(`Cancel ${id}? This is final: it cannot be retried.` + (after.length === 0 ? ""
    : `\n\n${counted(after.length, "task")} after it will need you, to go on without it or be cancelled too: ${names}.`));
}

export class Decision {
  /**
   * @param {string} id @param {boolean} isOnTaskPage
   * @param {(view: View) => void} onDraw for whatever else must show the same view
   */
  constructor(id, isOnTaskPage, onDraw) {
    Object.assign(this, { id, isOnTaskPage, onDraw });
    /** @type {View | undefined} */
    this.shown = this.latest = undefined;
    /** @type {Change} */
    this.change = { key: "" };
    this.isDecided = this.isSending = this.looksAtOtherAttempt = false;
    this.earlierQuestion = "";
    this.redraw = () => this.draw();

    this.box = Object.assign(document.createElement("textarea"), { rows: 1, value: readDraft(id).text });
    this.box.oninput = () => saveDraft(id, { text: this.box.value, mark: this.shown?.mark, question: this.shown?.html.question });
    sendOnCtrlEnter(this.box, () => this.sendText());
    this.grounds = el("div.grounds");
    this.buttons = el("div.buttons");
    this.outcome = Object.assign(el("p.outcome"), { role: "status" });
    this.node = el("div.decision", this.grounds, el("div.form", this.box, this.buttons), this.outcome);
  }

  /** Reads the task again. Of calls that overlap, the last counts. @returns {Promise<void>} */
  async refresh() {
    const turn = (this.turn = {});
    this.hasFailedToRead = false;
    /** @type {View} */
    const view = (await get("task", { id: this.id, known: this.latest?.version ?? "" }).catch((error) => {
      this.hasFailedToRead = true;
      throw error;
    })) ?? this.latest;
    if (turn !== this.turn) return;
    this.latest = view;
    if (this.mayFollow(view)) await this.show(view);
    else if (!this.isDecided && !this.isSending && !this.askAboutLostPress()) this.tellNews();
  }

  /**
   * The task has moved on, perhaps by a press whose reply was lost. The same command again gets that
   * reply, or else a refusal, since its mark is old by now.
   * @returns {boolean} whether there was such a press
   */
  askAboutLostPress() {
    const lost = this.lostPress;
    if (lost?.typed !== this.box.value) return false;
    this.press(lost.pressed, lost.node, true);
    return true;
  }

  /** @param {View} view @returns {boolean} */
  mayFollow(view) {
    if (!this.shown || this.shown.mark === view.mark) return true;
    if (this.isDecided) return this.isOnTaskPage || asks(view);
    return !asks(this.shown) && !this.box.value;
  }

  /** @param {View} view @returns {Promise<void>} */
  async show(view) {
    const change = this.changeOf(view);
    await Promise.race([change.loading, new Promise((resolve) => setTimeout(resolve, DIFF_WAIT_MS))]);
    if (view !== this.latest) return;
    steadily(() => {
      const draft = readDraft(this.id);
      if (!this.shown && draft.mark && draft.mark !== view.mark) {
        this.earlierQuestion = draft.question ?? "";
        this.tell("warn", "You typed this before the task changed. Check that it still fits.");
      }
      if (this.shown?.mark !== view.mark && this.isDecided) {
        this.isDecided = false;
        if (asks(view)) this.tell("warn", "It needs you again.");
      }
      if (this.shown?.mark !== view.mark) this.lostPress = undefined;
      [this.shown, this.change] = [view, change];
      this.draw();
    });
  }

  /** Loads the view's diff, unless that is at hand or on its way. @param {View} view @returns {Change} */
  changeOf({ task, objections }) {
    const attempt = this.isOnTaskPage || task.wait === "approval" ? task.attempt?.commit : "";
    const key = attempt ? `${attempt} ${objections}` : "";
    if (!attempt) return { key };
    if (this.wanted?.key === key && !this.wanted.error) return this.wanted;

    /** @type {Change} */
    const change = (this.wanted = { key });
    change.loading = get("diff", { id: this.id, attempt })
      .then((files) => void (change.files = files), (error) => void (change.error = messageOf(error)))
      .then(() => steadily(this.redraw));
    return change;
  }

  /** @param {string} tone @param {...import("./dom.js").Child} words @returns {void} */
  tell(tone, ...words) {
    this.news = "";
    this.outcome.replaceChildren(el(`span.${tone}`, ...words));
  }

  /** @param {string} [lead] @returns {void} */
  tellNews(lead = "") {
    const { shown, latest } = this;
    const news = shown && latest ? whatIsNew(shown, latest) : "";
    if (!shown || !latest || (news === this.news && !lead)) return;
    this.tell("warn", lead, news, " ", button("button.link", "Show what is new", async () => {
      this.earlierQuestion = shown.html.question;
      this.tell("warn", news);
      await this.show(this.latest ?? latest);
      Object.assign(this.grounds, { tabIndex: -1 }).focus();
    }));
    this.news = news;
  }

  /** The files that the user is asked about. @returns {ChangedFile[]} */
  flagged() {
    return this.shown && asks(this.shown) ? (this.change.files ?? []).filter((file) => file.flagged) : [];
  }

  /** The verbs to offer, the likeliest first. @param {View} view @returns {string[]} */
  verbsFor(view) {
    const changeIsShown = this.isOnTaskPage ? this.change.files && !this.looksAtOtherAttempt : this.flagged().length > 0;
    let order = ["retry", "approve", "cancel"];
    if (!asks(view) || view.task.wait === "question") order = ["answer", "retry", "cancel"];
    else if (WAITS_FOR_YES.includes(view.task.wait)) order = ["approve", "retry", "cancel"];
    return order.filter((verb) => view.actions.includes(verb) && (verb !== "approve" || !view.task.attempt || changeIsShown));
  }

  /** @param {View} view @returns {(import("./dom.js").Item | false | "" | null | undefined)[]} */
  groundsOf(view) {
    const { task, html, objections, failure } = view;
    const hasFailed = failure && (STOPPED_BY_FAILURE.includes(task.wait) || task.state === "board");
    const others = (this.change.files?.length ?? 0) - this.flagged().length;
    const earlier = this.earlierQuestion !== html.question && this.earlierQuestion;
    return [
      html.question ? item("question", html.question, markdown)
        : task.reason && !objections && (asks(view) || task.wait !== "nothing" || hasFailed) &&
          item("reason", task.reason, (text) => el("p.body", ...prose(sentence(text)))),
      earlier && item("earlier", earlier, () => el("details.earlier", el("summary", "The question before this one"), markdown(earlier))),
      hasFailed && item("failure", failure, failureView),
      objections && item("objections", objections, (text) => el("pre.quote.objections", text.trimEnd())),
      objections && task.reason.includes("; also, ") && item("also", task.reason, (text) => el("p.body", sentence(text.split("; also, ")[0]))),
      task.wait === "doubted_brief" && item("brief", task.brief.text, (text) => el("pre.quote", text.trim())),
      view.proposal && item("proposal", view.proposal, (text) => el("pre.quote", text.trim())),
      ...(asks(view) && !this.isOnTaskPage ? task.cautions : []).map((text, i) =>
        item(`caution/${i}`, text, () => el("p.body.cautions", ...prose(`Caution: ${text}`)))),
      ...this.flagged().map((file) => item(`file/${file.path}`, this.change.key, () => fileView(file, notesOf(task)))),
      asks(view) && this.change.key && !this.change.files && item("unloaded", this.change.error ?? "", (error) =>
        el("p.body.cautions", error ? `The change could not be loaded, so it cannot be approved: ${error}.` : "Loading the change…")),
      this.isOnTaskPage && view.advice && item("advice", view.advice, (text) => el("p.body.advice", ...prose(text))),
      !this.isOnTaskPage && task.attempt && item("more", others, () => el("p.more",
        taskLink(this.id, this.flagged().length > 0 && others > 0 ? `See the whole change: ${counted(others, "more file")}` : "Review the change"))),
    ];
  }

  /** @returns {void} */
  draw() {
    const view = this.shown;
    if (!view) return;
    this.box.placeholder = promptOf(view);
    this.box.ariaLabel = `${this.box.placeholder} for ${this.id}`;
    this.box.hidden = !view.actions.includes("answer") && !asks(view) && !this.box.value;
    sync(this.grounds, this.groundsOf(view));
    sync(this.buttons, this.verbsFor(view).map((verb, i) =>
      item(verb, [labelOf(verb, view), i, asks(view) && view.mark], () => this.buttonFor(verb, view, i === 0))));
    for (const node of this.buttons.children) node.ariaDisabled = String(this.isDecided && asks(view));
    this.onDraw(view);
  }

  /** @param {string} verb @param {View} view @param {boolean} isFirst @returns {HTMLElement} */
  buttonFor(verb, view, isFirst) {
    const style = verb === "cancel" ? ".danger" : isFirst && asks(view) ? ".primary" : "";
    const label = labelOf(verb, view);
    const node = button(`button.decides${style}`, label, () => this.press(verb, node));
    return Object.assign(node, { value: verb, ariaLabel: `${label.replace(/ task$/, "")} ${this.id}` });
  }

  /** Ctrl+Enter sends the words to the agent, and never approves or cancels. @returns {void} */
  sendText() {
    const node = this.buttons.querySelector("[value=answer], [value=retry]");
    if (node instanceof HTMLButtonElement) this.press(node.value, node);
  }

  /** @param {string} pressed @param {HTMLElement} node @param {boolean} isRepeat @returns {Promise<void>} */
  async press(pressed, node, isRepeat = false) {
    const [view, typed] = [this.shown, this.box.value];
    if (!view || this.isSending || node.ariaDisabled === "true") return;
    const text = typed.trim();
    const verb = pressed === "retry" && text ? "answer" : pressed;
    this.isSending = true;
    this.lostPress = undefined;
    node.ariaBusy = "true";
    try {
      if (verb !== "cancel" || isRepeat || confirmCancel(view)) {
        this.tell("quiet", "Sending…");
        const { message } = await send({ verb, task: this.id, text, shown: view.mark });
        clearSent(this.id, this.box, typed);
        [this.isDecided, this.earlierQuestion] = [asks(view), ""];
        const isIdle = document.body.dataset.phase === "stopped" && verb !== "cancel";
        this.tell("good", "✓ ", sentence(message), ...prose(isIdle ? " The next `nightshift run` carries on with it." : ""));
      }
    } catch (error) {
      if (!(error instanceof Refusal) && !isRepeat) this.lostPress = { pressed, node, typed };
      await this.explain(error, view);
    }
    this.isSending = false;
    node.ariaBusy = null;
    this.draw();
    if (this.isDecided || this.lostPress) this.refresh().catch(() => {}); // Whoever polls will try again.
  }

  /** @param {unknown} error @param {View} view the one that was decided on @returns {Promise<void>} */
  async explain(error, view) {
    this.tell("bad", sentence(messageOf(error)));
    if (!(error instanceof Refusal)) return;
    this.latest = await get("task", { id: this.id }).catch(() => this.latest);
    if (this.latest?.mark !== view.mark) this.tellNews("Nothing was done. ");
  }
}
