// What the page knows of one set of the player's units. The server has the set, and corrects this as it counts.

/** @import { SquadCount } from "../net/protocol.js" */

export class Squad {
  /** The server's number for it, or 0 for the empty one. */
  number = 0;
  /** @type {Map<number, number>} By kind. A kind that it only may have counts 0. */
  counts = new Map();
  /** @type {Set<number>} The ids of some of its units. Of the selection, those in view are among them. */
  members = new Set();
  holding = 0;
  inactive = 0;
  /** @type {[number, number] | null} */
  centre = null;
  /** Whether it may have units that are out of view, which the server has yet to count. */
  isGuess = false;

  /**
   * The union of some squads, as far as the page can tell what they share.
   * @param {Squad[]} squads
   * @param {(id: number) => number | undefined} kindOf The kind of a unit in view.
   */
  static unionOf(squads, kindOf) {
    const union = new Squad();
    for (const { counts, members, holding, inactive, centre, isGuess } of squads) {
      for (const [kind, count] of counts) union.add(kind, count);
      for (const id of members) {
        const kind = union.members.has(id) ? kindOf(id) : undefined;
        if (kind !== undefined) union.add(kind, -1);
        union.members.add(id);
      }
      union.holding += holding;
      union.inactive += inactive;
      union.centre ??= centre;
      union.isGuess ||= isGuess;
    }
    return union;
  }

  get size() {
    let size = 0;
    for (const count of this.counts.values()) size += count;
    return size;
  }

  get isEmpty() {
    return this.size === 0 && !this.isGuess;
  }

  /**
   * @param {number} kind
   * @param {number} count
   */
  add(kind, count) {
    this.counts.set(kind, Math.max(0, (this.counts.get(kind) ?? 0) + count));
  }

  /** @param {SquadCount} count */
  correct({ kinds, holding, inactive, centre }) {
    this.counts = new Map(kinds);
    this.holding = holding;
    this.inactive = inactive;
    this.centre = centre;
    this.isGuess = false;
  }
}
