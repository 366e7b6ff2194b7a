// The orders that this page has given, for as long as there is something to show of them.

import { BAD, GOLD, GOOD } from "./palette.js";

/** @import { Kind, Point } from "./rules.js" */

const PINGS = 8;
const COLOURS = new Map([
  ["Attack", BAD],
  ["AttackMove", BAD],
  ["Patrol", BAD],
  ["Build", GOLD],
  ["Rally", GOLD],
]);

/**
 * @typedef {object} Given
 * @property {number} sequence
 * @property {string} order
 * @property {string} troop It is the same for orders that went to the same units.
 * @property {boolean | undefined} queue An order without this field neither follows nor replaces another.
 * @property {Kind | undefined} kind What it produces or builds.
 * @property {number} count
 * @property {Point | undefined} from
 * @property {Point | undefined} to
 */

export class GivenOrders {
  /** @type {(Point & {colour: number, at: number})[]} Where the last orders went, and when in seconds. */
  pings = [];
  /** @type {(Given & {colour: number})[]} */
  #unanswered = [];
  #isUnanswered;

  /** @param {(sequence: number) => boolean} isUnanswered */
  constructor(isUnanswered) {
    this.#isUnanswered = isUnanswered;
  }

  /** The orders that have had no receipt, and that no later one replaces. */
  get unanswered() {
    this.#unanswered = this.#unanswered.filter(({ sequence }) => this.#isUnanswered(sequence));
    return this.#unanswered;
  }

  /**
   * @param {Given} given
   * @param {number} now
   */
  add(given, now) {
    const colour = COLOURS.get(given.order) ?? GOOD;
    const isOnRoute = (/** @type {Given} */ other) => other.troop === given.troop && other.queue !== undefined;
    const kept = this.unanswered.filter((other) => given.queue !== false || !isOnRoute(other));
    const from = kept.findLast(isOnRoute)?.to ?? given.from;
    this.#unanswered = [...kept, { ...given, from, colour }];
    if (given.to) this.pings = [...this.pings.slice(1 - PINGS), { ...given.to, colour, at: now }];
  }
}
