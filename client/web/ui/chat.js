// The chat: its log, and the line that is being typed.

import { CHAT_BYTES, cut } from "../net/protocol.js";
import { byId, make, setText, tinted } from "./dom.js";

/** @import { App } from "../app.js" */

const KEPT_LINES = 100;

export class Chat {
  #app;
  #log = byId("chat-log");
  #input = byId("chat-line", HTMLInputElement);
  #audience = byId("chat-audience");
  #toTeam = false;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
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
    const watches = this.#app.session.player === null;
    setText(this.#audience, watches ? "Spectators" : this.#toTeam ? "Team" : "All");
    this.#audience.classList.toggle("good", this.#toTeam && !watches);
  }

  /** @param {import("../net/protocol.js").Chat} chat */
  add({ player, name, audience, line }) {
    const { session, stage } = this.#app;
    const row = make(
      "li",
      "",
      audience !== "All" && make("span", "tag", audience),
      make("b", "name", name || (player === null ? "Spectator" : session.nameOf(player))),
      make("bdi", "", line),
    );
    this.#log.append(tinted(row, player === null ? undefined : stage?.colours[player]));
    if (this.#log.childElementCount > KEPT_LINES) this.#log.firstElementChild?.remove();
    this.#showLatest();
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
    const { session } = this.#app;
    const line = cut(this.#input.value.trim(), CHAT_BYTES);
    const audience = this.#toTeam && session.player !== null ? "Team" : "All";
    if (line) session.request({ Chat: [audience, line] });
    this.#input.value = "";
    // Only the field needs the keys back. In the lobby and on the result, people talk on.
    if (document.body.dataset.screen === "match") this.close();
  }

  #showLatest() {
    this.#log.scrollTop = this.#log.scrollHeight;
  }
}
