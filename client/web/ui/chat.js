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
    const input = this.#input;
    input.addEventListener("focus", () => this.#address(this.#toTeam));
    this.#audience.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      this.open(!this.#toTeam);
    });
    input.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (event.key === "Tab" && !event.shiftKey) {
        event.preventDefault();
        this.#address(!this.#toTeam);
      } else if (event.key === "Enter" || event.key === "Escape") {
        const line = cut(input.value.trim(), CHAT_BYTES);
        if (event.key === "Enter" && line) app.session.request({ Chat: [this.#toTeam ? "Team" : "All", line] });
        input.value = "";
        input.blur();
      }
    });
  }

  /** @param {boolean} toTeam */
  open(toTeam) {
    if (this.#app.session.timeline) return;
    this.#address(toTeam);
    this.#input.focus();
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
    this.#log.scrollTop = this.#log.scrollHeight;
  }

  /** @param {boolean} toTeam */
  #address(toTeam) {
    const watches = this.#app.session.player === null;
    this.#toTeam = toTeam && !watches;
    setText(this.#audience, watches ? "Spectators" : this.#toTeam ? "Team" : "All");
  }
}
