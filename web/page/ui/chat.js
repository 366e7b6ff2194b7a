// The chat: its log, and the line that is being typed.

import { coloursOf } from "../model/palette.js";
import { keyOf } from "../net/chat-log.js";
import { byId, make, setText, tinted } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { Chat as Said } from "../net/protocol.js" */

export class Chat {
  #app;
  #log = byId("chat-log");
  #input = byId("chat-line", HTMLInputElement);
  #audience = byId("chat-audience");
  #toTeam = false;
  /** @type {Map<string, HTMLElement>} By the key of each line. A row stays, so that it fades only once. */
  #rows = new Map();
  /** @type {unknown[]} What the rows were made of. */
  #shown = [];

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    const { storage } = app.identity;
    const draft = storage.get("draft");
    this.#input.value = draft?.text ?? "";
    this.#toTeam = draft?.toTeam ?? false;
    const saveDraft = () => storage.set("draft", { text: this.#input.value, toTeam: this.#toTeam });
    for (const type of ["pagehide", "visibilitychange"]) addEventListener(type, saveDraft);
    this.#input.addEventListener("keydown", (event) => this.#press(event));
    const onClick = (/** @type {HTMLElement} */ button, /** @type {() => unknown} */ act) => {
      // The line keeps the focus, and a phone its keyboard.
      button.addEventListener("mousedown", (event) => event.preventDefault());
      button.addEventListener("click", act);
    };
    onClick(byId("open-chat"), () => (this.isOpen ? this.close() : this.open(false)));
    onClick(byId("send-chat"), () => this.#send());
    onClick(this.#audience, () => {
      this.#toTeam = !this.#toTeam;
      this.open(false);
    });
    new ResizeObserver(() => this.#showLatest()).observe(this.#log);
  }

  get isOpen() {
    return document.activeElement === this.#input;
  }

  /** @param {boolean} toTeam Otherwise the audience stays what it was. */
  open(toTeam) {
    if (this.#app.session.timeline) return;
    this.#toTeam ||= toTeam;
    this.#input.focus();
  }

  /** What was typed stays. */
  close() {
    this.#input.blur();
  }

  /** Gives the keys back to the game, unless a line is being typed. */
  closeIfEmpty() {
    if (this.#input.value === "") this.close();
  }

  update() {
    const audience = this.#audienceName();
    setText(this.#audience, audience);
    this.#audience.classList.toggle("good", audience === "Team");
    this.#updateLog();
  }

  #audienceName() {
    if (this.#app.session.speaker === null) return "Spectators";
    return this.#toTeam ? "Team" : "All";
  }

  #updateLog() {
    const { chatLog, speaker } = this.#app.session;
    const { lines, unsent } = chatLog;
    if (this.#shown[0] === lines && this.#shown[1] === unsent) return;
    this.#shown = [lines, unsent];
    /** @type {Map<string, HTMLElement>} */
    const rows = new Map();
    for (const line of lines) rows.set(keyOf(line), this.#rows.get(keyOf(line)) ?? this.#row(line.chat, ""));
    for (const { id, audience, line } of unsent) {
      rows.set(id, this.#rows.get(id) ?? this.#row({ player: speaker, name: "Sending…", audience, line }, "unsent"));
    }
    for (const [key, row] of this.#rows) if (!rows.has(key)) row.remove();
    [...rows.values()].forEach((row, place) => {
      const present = this.#log.children[place];
      if (present !== row) this.#log.insertBefore(row, present ?? null);
    });
    this.#rows = rows;
    this.#showLatest();
  }

  /**
   * @param {Said} chat
   * @param {string} style
   */
  #row({ player, name, audience, line }, style) {
    const { session } = this.#app;
    const row = make(
      "li",
      style,
      audience !== "All" && make("span", "tag", audience),
      make("b", "name", name || (player === null ? "Spectator" : session.nameOf(player))),
      make("bdi", "", line),
    );
    return tinted(row, player === null ? undefined : coloursOf(session.seats)[player]);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.isComposing) return;
    if (event.key === "Tab" && !event.shiftKey) {
      event.preventDefault();
      if (!event.repeat) this.#toTeam = !this.#toTeam;
    } else if (event.key === "Enter" && !event.repeat) {
      this.#toTeam ||= event.shiftKey;
      this.#send();
    } else if (event.key === "Escape") {
      this.#input.value = "";
      this.close();
    }
  }

  #send() {
    this.#app.session.chatLog.say(this.#audienceName(), this.#input.value);
    this.#input.value = "";
    // Only the field needs the keys back. In the lobby and on the result, people talk on.
    if (document.body.dataset.screen === "match") this.close();
  }

  #showLatest() {
    this.#log.scrollTop = this.#log.scrollHeight;
  }
}
