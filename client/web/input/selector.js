// The ways to select units. Keys, buttons, the mouse and fingers all come through here.

import { EVERYWHERE, unitsIn } from "../model/picking.js";
import { moves } from "./actions.js";

/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */

/** Two presses of one thing within so long are a double press. */
const DOUBLE_PRESS_MS = 400;

export class Selector {
  /** Whether a finger's next drag draws a box, and doesn't pan. */
  awaitsBox = false;
  #session;
  #stage;
  #lastPress = { what: "", at: -Infinity };

  /**
   * @param {Session} session
   * @param {Stage} stage
   */
  constructor(session, stage) {
    this.#session = session;
    this.#stage = stage;
  }

  selectNothing() {
    this.#stage.selection.select([]);
  }

  /** The army is all that moves and doesn't build. */
  selectArmy() {
    const { field, selection } = this.#stage;
    const own = unitsIn(field, this.#session.player ?? -1, EVERYWHERE);
    selection.select(own.filter((slot) => moves(field.kindAt(slot)) && field.kindAt(slot).builds.length === 0));
  }

  /**
   * A box takes buildings only if it holds nothing else.
   * @param {number[]} area Left, top, right and bottom, on the map.
   * @param {boolean} adds
   */
  selectBox(area, adds) {
    const { field, selection } = this.#stage;
    const own = unitsIn(field, this.#session.player ?? -1, area);
    const troops = own.filter((slot) => moves(field.kindAt(slot)));
    selection.select(troops.length > 0 ? troops : own, adds);
    this.awaitsBox = false;
  }

  /**
   * A click or a tap. The second on one unit takes all of its kind on screen.
   * @param {number | undefined} slot The unit there.
   * @param {{adds: boolean, takesKind: boolean, at: number}} press With its time in milliseconds.
   */
  selectUnit(slot, { adds, takesKind, at }) {
    const { field, selection, camera } = this.#stage;
    const { units } = field;
    if (slot === undefined) {
      selection.select([], adds);
    } else if (this.#isDouble(`unit ${units.id[slot]}`, at) || takesKind) {
      const onScreen = unitsIn(field, units.player[slot], camera.bounds);
      const alike = onScreen.filter((other) => units.kind[other] === units.kind[slot]);
      selection.select(alike, adds);
    } else if (adds) {
      selection.toggle(slot);
    } else {
      selection.select([slot]);
    }
  }

  /**
   * The size of each group that has units, by its digit, rising.
   * @returns {Map<number, number>}
   */
  groupSizes() {
    const { selection } = this.#stage;
    const sizes = new Map();
    for (const [digit, squad] of [...selection.groups].sort(([a], [b]) => a - b)) {
      const size = selection.ids(undefined, squad).length;
      if (size > 0) sizes.set(digit, size);
    }
    return sizes;
  }

  /**
   * @param {number} digit
   * @param {boolean} adds
   */
  storeGroup(digit, adds) {
    if (this.#stage.commander.isInCommand) this.#stage.selection.store(digit, adds);
  }

  /**
   * Selects a group, and on a double press goes to it. One without units leaves the selection as it is.
   * @param {number} digit
   * @param {number} at The time of the press, in milliseconds.
   */
  recallGroup(digit, at) {
    const { player } = this.#session;
    if (player === null || !this.groupSizes().has(digit)) return;
    this.#stage.selection.recall(digit, player);
    if (this.#isDouble(`group ${digit}`, at)) this.#stage.goHome();
  }

  /**
   * @param {string} what
   * @param {number} at The event's own time, since a slow frame may lie between the two.
   */
  #isDouble(what, at) {
    const last = this.#lastPress;
    this.#lastPress = { what, at };
    return last.what === what && at - last.at < DOUBLE_PRESS_MS;
  }
}
