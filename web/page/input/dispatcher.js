// Sends orders to the selected units, and keeps what there is to show of those orders.

import { GivenOrders } from "../model/given.js";
import { middleOf } from "../model/picking.js";
import { numbersOf } from "./actions.js";

/** @import { Kind } from "../model/rules.js" */
/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */

/** @typedef {(kind: Kind) => boolean} KindTest */

export class Dispatcher {
  #session;
  #stage;
  #given;

  /**
   * @param {Session} session
   * @param {Stage} stage
   */
  constructor(session, stage) {
    this.#session = session;
    this.#stage = stage;
    this.#given = new GivenOrders((sequence) => session.orders.unacked.isOpen(sequence));
  }

  get pings() {
    return this.#given.pings;
  }

  /** The orders that a pause or a lost connection holds up. */
  get waiting() {
    return this.#isHeldUp() ? this.#given.unanswered : [];
  }

  /**
   * Every order leaves here, for the player's selected units whose kind suits it. With none selected it has no units.
   * @param {string} order
   * @param {KindTest} suits
   * @param {Record<string, any>} wishes Those that are no fields of the order are left out.
   * @param {number} [target] The id of the unit that it is aimed at.
   */
  send(order, suits, wishes, target = wishes.target) {
    const { field, selection } = this.#stage;
    const names = field.rules.fieldsOfOrder.get(order) ?? [];
    const fields = Object.fromEntries(Object.entries(wishes).filter(([name]) => names.includes(name)));
    const { number, size, isGuess, isEmpty } = selection.squad;
    const kinds = numbersOf(selection.kinds, suits);
    const command = { name: order, squad: isEmpty ? 0 : number, kinds, fields: names.length > 0 ? fields : null };
    const units = isGuess ? field.unitsOnMinimap : size;
    const sequence = this.#session.orders.command(command, { units, isGuess });
    if (sequence !== undefined) this.#note(sequence, order, suits, fields, target);
  }

  #isHeldUp() {
    const { state, phase } = this.#session;
    return state === "lost" || (state === "open" && phase !== "Running");
  }

  /**
   * @param {number} sequence
   * @param {string} order
   * @param {KindTest} suits
   * @param {Record<string, any>} fields
   * @param {number} targetId
   */
  #note(sequence, order, suits, fields, targetId) {
    const { field, selection } = this.#stage;
    const { units, rules } = field;
    const kinds = numbersOf(selection.kinds, suits);
    // Only an order that waits is drawn with a line from its units.
    const slots = this.#isHeldUp() ? selection.slots().filter((slot) => suits(field.kindAt(slot))) : [];
    const target = units.slotOf(targetId);
    const goal = target === undefined ? Object.values(fields).find(Array.isArray) : [units.x[target], units.y[target]];
    const given = {
      sequence,
      order,
      troop: `${selection.version} ${kinds}`,
      queue: fields.queue,
      kind: order === "CancelItem" ? undefined : rules.kinds.find(({ name }) => name === fields.kind),
      count: fields.count ?? 1,
      from: pointOf(middleOf(field, slots)),
      to: pointOf(goal),
    };
    this.#given.add(given, performance.now() / 1000);
  }
}

/** @param {number[] | undefined} pair */
function pointOf(pair) {
  return pair && { x: pair[0], y: pair[1] };
}
