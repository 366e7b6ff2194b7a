// The chat's log, and the lines that the server has yet to confirm. Both outlast a reload.

import { CHAT_BYTES, cut, randomHex } from "./protocol.js";

/** @import { ChatLine, Say, Variant } from "./protocol.js" */
/** @import { JsonStorage } from "./storage.js" */

/** More than the server keeps, so that no line that it repeats is taken for a new one. */
const KEPT_LINES = 400;
const ID_BYTES = 8;

/** @param {ChatLine} line */
export function keyOf({ id, chat }) {
  return `${chat.player} ${id}`;
}

export class ChatLog {
  /** @type {ChatLine[]} */
  lines;
  /** @type {Say[]} Only one is ever on its way, so that none overtakes another. */
  unsent;
  #storage;
  /** @type {((message: Variant) => void) | undefined} */
  #send;
  #isInPlay = false;

  /** @param {Pick<JsonStorage, "get" | "set">} storage */
  constructor(storage) {
    this.#storage = storage;
    const kept = storage.get("chat");
    this.lines = kept?.lines ?? [];
    this.unsent = kept?.unsent ?? [];
  }

  /** Whether a line for players has yet to come back. */
  get owesPlayers() {
    return this.unsent.some(({ audience }) => audience !== "Spectators");
  }

  /**
   * @param {((message: Variant) => void) | undefined} send The way to the server, while there is one.
   * @param {boolean} [isInPlay] A player who spectates has the seat again for a moment on each connection.
   */
  connect(send, isInPlay = false) {
    this.#send = send;
    this.#isInPlay = isInPlay;
    this.repeat();
  }

  /**
   * @param {"All" | "Team" | "Spectators"} audience
   * @param {string} text
   */
  say(audience, text) {
    const line = cut(text.trim(), CHAT_BYTES);
    if (!line) return;
    this.unsent = [...this.unsent, { id: randomHex(ID_BYTES), audience, line }];
    this.#save();
    if (this.unsent.length === 1) this.repeat();
  }

  /** Sends the oldest line that has not come back. The server takes it once. */
  repeat() {
    const say = this.unsent.find(({ audience }) => audience !== "Spectators" || !this.#isInPlay);
    if (say) this.#send?.({ Say: say });
  }

  /** @param {ChatLine[]} lines */
  hear(lines) {
    const known = new Set(this.lines.map(keyOf));
    this.lines = [...this.lines, ...lines.filter((line) => !known.has(keyOf(line)))].slice(-KEPT_LINES);
    const waiting = this.unsent.length;
    this.unsent = this.unsent.filter((say) => !lines.some((line) => line.id === say.id));
    this.#save();
    if (this.unsent.length < waiting) this.repeat();
  }

  /** @param {ChatLine[]} lines All that a replay has had up to where it now stands. */
  replace(lines) {
    this.lines = lines;
  }

  #save() {
    this.#storage.set("chat", { lines: this.lines, unsent: this.unsent });
  }
}
