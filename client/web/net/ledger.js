// Numbers the orders, and keeps each until its receipt has come.

import { ORDER_WINDOW } from "./protocol.js";

/** @import { Command, Welcome } from "./protocol.js" */

export class Ledger {
  /** @type {Map<number, Command>} Rising. */
  #open = new Map();
  #next = 0;
  #epoch = "";

  /** Every order below this number has had its receipt. */
  get answered() {
    return this.#open.keys().next().value ?? this.#next;
  }

  /**
   * The order with its number, unless too many are unanswered.
   * @param {string} name
   * @param {number[]} units
   * @param {any} fields
   */
  issue(name, units, fields) {
    if (this.#next - this.answered >= ORDER_WINDOW) return undefined;
    const command = { sequence: this.#next++, name, units, fields };
    this.#open.set(command.sequence, command);
    return command;
  }

  /** @param {number} sequence */
  isOpen(sequence) {
    return this.#open.has(sequence);
  }

  /**
   * The order that a receipt is for, unless it has had one.
   * @param {number} sequence
   */
  settle(sequence) {
    const command = this.#open.get(sequence);
    this.#open.delete(sequence);
    return command;
  }

  /**
   * The orders to send again, and how many were dropped because their ids mean other units now.
   * @param {Pick<Welcome, "epoch" | "next_sequence">} welcome
   */
  resume({ epoch, next_sequence }) {
    const before = this.#open.size;
    if (epoch !== this.#epoch) {
      this.#open = new Map([...this.#open].filter(([sequence]) => sequence < next_sequence));
    }
    this.#epoch = epoch;
    this.#next = Math.max(this.#next, next_sequence);
    return { again: [...this.#open.values()], dropped: before - this.#open.size };
  }
}
