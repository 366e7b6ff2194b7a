// Numbers the selections and the orders, and keeps each until the server has it, also across a reload.

import { ORDER_WINDOW } from "./protocol.js";

/** @import { Recipe, Select, SquadCommand, Squads, Welcome } from "./protocol.js" */
/** @import { JsonStorage } from "./storage.js" */

/** @typedef {{command: SquadCommand, isQuiet: boolean}} Entry The refusal of a quiet one is not worth a warning. */

export class Unacked {
  #storage;
  /** @type {Map<number, Entry>} Rising. */
  #open;
  /** @type {Select[]} Rising. */
  #selects;
  #nextSequence = 0;
  #lastSquad;
  /** @type {{epoch: string, id: number, squad: number, sequence: number}} The highest of each that the server had. */
  #known;

  /** @param {Pick<JsonStorage, "get" | "set">} storage */
  constructor(storage) {
    this.#storage = storage;
    const kept = storage.get("unacked");
    this.#open = new Map(kept?.open);
    this.#selects = kept?.selects ?? [];
    this.#nextSequence = kept?.nextSequence ?? 0;
    this.#lastSquad = kept?.lastSquad ?? 0;
    this.#known = kept?.known ?? { epoch: "", id: 0, squad: 0, sequence: -1 };
  }

  /** Every order below this number has had its receipt. */
  get answered() {
    return this.#open.keys().next().value ?? this.#nextSequence;
  }

  /** @param {number} id Of a unit that has come into view. */
  noteId(id) {
    this.#known.id = Math.max(this.#known.id, id);
  }

  /**
   * @param {number} slot
   * @param {Recipe} recipe
   * @returns {Select}
   */
  select(slot, recipe) {
    const select = { ...recipe, slot, squad: ++this.#lastSquad };
    this.#selects.push(select);
    this.#save();
    return select;
  }

  /** @param {number} squad The server has formed it, and so all before it. */
  confirm(squad) {
    if (squad <= this.#known.squad) return;
    this.#known.squad = squad;
    this.#selects = this.#selects.filter((select) => select.squad > squad);
    this.#save();
  }

  /**
   * The order with its number, unless too many are unanswered.
   * @param {Omit<SquadCommand, "sequence">} order
   * @param {boolean} isQuiet
   */
  issue(order, isQuiet) {
    if (this.#nextSequence - this.answered >= ORDER_WINDOW) return undefined;
    const command = { sequence: this.#nextSequence++, ...order };
    this.#open.set(command.sequence, { command, isQuiet });
    this.#save();
    return command;
  }

  /** @param {number} sequence */
  isOpen(sequence) {
    return this.#open.has(sequence);
  }

  /**
   * The order that a receipt is for, unless it has had one.
   * @param {number} sequence
   * @param {boolean} hasApplied
   */
  settle(sequence, hasApplied) {
    if (hasApplied) this.#known.sequence = Math.max(this.#known.sequence, sequence);
    const entry = this.#open.get(sequence);
    if (this.#open.delete(sequence)) this.#save();
    return entry;
  }

  /**
   * What to send again. If a power cut has taken what that builds on, it is dropped, since it might hit other units.
   * @param {Pick<Welcome, "epoch" | "next_sequence">} welcome
   * @param {Pick<Squads, "last" | "kept_ids">} squads
   */
  resume({ epoch, next_sequence }, { last, kept_ids }) {
    const known = this.#known;
    const isBehind = known.id > kept_ids || known.squad > last || known.sequence >= next_sequence;
    const hasLost = epoch !== known.epoch && isBehind;
    if (hasLost) {
      this.#open = new Map([...this.#open].filter(([sequence]) => sequence < next_sequence));
      this.#selects = [];
      this.#known = { epoch, id: kept_ids, squad: last, sequence: next_sequence - 1 };
    }
    this.#known.epoch = epoch;
    this.confirm(last);
    this.#nextSequence = Math.max(this.#nextSequence, next_sequence);
    this.#lastSquad = Math.max(this.#lastSquad, last);
    this.#save();
    const commands = Array.from(this.#open.values(), ({ command }) => command);
    return { selects: [...this.#selects], commands, hasLost };
  }

  /** Another login has had the seat, and has used these numbers. */
  forget() {
    this.#open.clear();
    this.#selects = [];
    this.#save();
  }

  #save() {
    this.#storage.set("unacked", {
      open: [...this.#open],
      selects: this.#selects,
      nextSequence: this.#nextSequence,
      lastSquad: this.#lastSquad,
      known: this.#known,
    });
  }
}
