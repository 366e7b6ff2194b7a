// Sends a seat's selections and orders: each once and in order, whatever becomes of the connection.

import { Unacked } from "./unacked.js";
import { inWords } from "./wording.js";

/** @import { Receipt, Recipe, SquadCommand, Squads, Variant, Welcome } from "./protocol.js" */
/** @import { JsonStorage } from "./storage.js" */

/** So many units fit one order, however scattered they are. */
const PART_UNITS = 150_000;

export class Orders {
  /** Whether the server has ever said what it has, before which no squad can be numbered. */
  isReady = false;
  #send;
  #warn;
  /** Whether the server has all that came before, so that more may follow. */
  #isCaughtUp = false;

  /**
   * @param {JsonStorage} storage
   * @param {(message: Variant) => void} send
   * @param {(text: string) => void} warn
   */
  constructor(storage, send, warn) {
    this.unacked = new Unacked(storage);
    this.#send = send;
    this.#warn = warn;
  }

  /**
   * Has the server form a squad, and gives its number.
   * @param {number} slot
   * @param {Recipe} recipe
   */
  select(slot, recipe) {
    const select = this.unacked.select(slot, recipe);
    if (this.#isCaughtUp) this.#send({ Select: select });
    return select.squad;
  }

  /**
   * Gives an order. Without a connection it waits for the next one.
   * @param {Omit<SquadCommand, "sequence" | "part">} order
   * @param {{units: number, isGuess: boolean}} extent At most so many units. A guess may find that it has none.
   * @returns {number | undefined} The number of its last part, unless it was dropped.
   */
  command(order, { units, isGuess }) {
    const parts = Math.max(1, Math.ceil(units / PART_UNITS));
    let sequence;
    for (let part = 0; part < parts; part++) {
      const command = this.unacked.issue({ ...order, part: [part, parts] }, isGuess || parts > 1);
      if (!command) this.#warn(inWords("QueueFull"));
      else if (this.#isCaughtUp) this.#transmit(command);
      sequence = command?.sequence ?? sequence;
    }
    return sequence;
  }

  /** The connection is gone. */
  hold() {
    this.#isCaughtUp = false;
  }

  /**
   * Sends what the server lacks, and gives the number of the squad that each slot then has.
   * @param {Welcome} welcome
   * @param {Squads} squads
   */
  catchUp(welcome, squads) {
    const { selects, commands, hasLost } = this.unacked.resume(welcome, squads);
    const slots = [...squads.slots];
    for (const select of selects) {
      slots[select.slot] = select.squad;
      this.#send({ Select: select });
    }
    for (const command of commands) this.#transmit(command);
    if (hasLost) this.#warn("The server lost its last moments; check your groups and your last orders");
    this.isReady = true;
    this.#isCaughtUp = true;
    return slots;
  }

  /** @param {Receipt[]} receipts */
  settle(receipts) {
    for (const { sequence, outcome } of receipts) {
      const entry = this.unacked.settle(sequence, outcome.Err === undefined);
      const isByRules = typeof outcome.Err === "object" && "Rejected" in outcome.Err;
      if (entry && outcome.Err && !(entry.isQuiet && isByRules)) this.#warn(inWords(outcome.Err));
    }
  }

  /**
   * Squad 0 stands for an order that needs no units. The rules would refuse one for a squad that is empty.
   * @param {SquadCommand} command
   */
  #transmit(command) {
    const { sequence, name, squad, fields } = command;
    this.#send(squad === 0 ? { Command: { sequence, name, fields } } : { SquadCommand: command });
  }
}
