// Short notices that fade: refusals, and news of the match.

import { BAD, GOLD } from "../model/palette.js";
import { brief, byId, make, tinted } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { Happening } from "../net/protocol.js" */

const MOST = 4;

export class Notices {
  #app;
  #list = byId("notices");

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    this.#list.addEventListener("animationend", ({ target }) => target instanceof Element && target.remove());
  }

  /** @param {string} text */
  warn(text) {
    this.#show(text, BAD);
  }

  clear() {
    this.#list.replaceChildren();
  }

  /** @param {Happening} event */
  announce({ name, value }) {
    const { session, stage } = this.#app;
    if (!stage || session.end) return;
    const { field, colours } = stage;
    const nameOf = (/** @type {number} */ player) => brief(session.nameOf(player));
    const isOwn = value?.player === session.player;
    const kind = field.rules.kinds[value?.kind];
    if (name === "captured") {
      const holder = field.zones[value?.zone]?.holder ?? null;
      if (holder === null) return;
      this.#show(session.isAlly(holder) ? "Zone captured" : `${nameOf(holder)} took a zone`, colours[holder]);
    } else if (name === "eliminated" && typeof value?.player === "number") {
      this.#show(isOwn ? "You are out" : `${nameOf(value.player)} is out`, colours[value.player]);
    } else if (isOwn && kind?.domain === "Static") {
      if (name === "built") this.#show(`${kind.title} complete`, GOLD);
      if (name === "died") this.warn(`${kind.title} lost`);
      if (name === "abandoned") this.warn(`The ${kind.title.toLowerCase()}'s site is taken or out of reach`);
    }
  }

  /**
   * @param {string} text
   * @param {number} colour
   */
  #show(text, colour) {
    for (const old of [...this.#list.children]) if (old.textContent === text) old.remove();
    this.#list.append(tinted(make("li", "", text), colour));
    if (this.#list.childElementCount > MOST) this.#list.firstElementChild?.remove();
  }
}
