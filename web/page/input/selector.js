// The ways to select units. Keys, buttons, the mouse and fingers all come through here.

import { EVERYWHERE, unitsIn } from "../model/picking.js";
import { covers } from "../model/viewport.js";
import { moves, numbersOf } from "./actions.js";
import { buildsByButton } from "./buttons.js";

/** @import { Kind } from "../model/rules.js" */
/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */

/** Two presses of one thing within so long are a double press. */
const DOUBLE_PRESS_MS = 400;
/** More units than this go to the server as an area, and not as a list. */
const MOST_LISTED = 2000;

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
    const { player } = this.#session;
    if (player === null) return;
    const builds = (/** @type {Kind} */ kind) => kind.builds.length > 0 || buildsByButton(field.rules, kind);
    const isSoldier = (/** @type {Kind} */ kind) => moves(kind) && !builds(kind);
    const inView = unitsIn(field, player, EVERYWHERE).filter((slot) => isSoldier(field.kindAt(slot)));
    selection.selectAll({ all: true, kinds: numbersOf(field.rules.kinds, isSoldier) }, inView);
  }

  /**
   * A box takes buildings only if it holds nothing else.
   * @param {number[]} area Left, top, right and bottom, on the map.
   * @param {boolean} adds
   */
  selectBox(area, adds) {
    const { field } = this.#stage;
    const player = this.#session.player ?? -1;
    const own = unitsIn(field, player, area);
    const hasOnlyBuildings = own.length > 0 && !own.some((slot) => moves(field.kindAt(slot)));
    this.#selectIn(area, player, hasOnlyBuildings ? () => true : moves, adds);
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
      this.#selectIn(camera.bounds, units.player[slot], (kind) => kind === field.kindAt(slot), adds);
    } else if (adds) {
      selection.toggle(slot);
    } else {
      selection.select([slot]);
    }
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
    const { selection } = this.#stage;
    if (!selection.groups.has(digit)) return;
    selection.recall(digit);
    if (this.#isDouble(`group ${digit}`, at)) this.#stage.goHome();
  }

  /**
   * A list of ids takes just what is drawn there. An area also takes what the page doesn't know of.
   * @param {number[]} area
   * @param {number} player
   * @param {(kind: Kind) => boolean} test
   * @param {boolean} adds
   */
  #selectIn(area, player, test, adds) {
    const { field, selection, camera } = this.#stage;
    const slots = unitsIn(field, player, area).filter((slot) => test(field.kindAt(slot)));
    const isAllInView = !field.overview && (!field.isCropped || covers(camera.bounds, area));
    if (player !== this.#session.player || (isAllInView && slots.length <= MOST_LISTED)) {
      selection.select(slots, adds);
    } else {
      selection.selectAll({ area: area.map(Math.round), kinds: numbersOf(field.rules.kinds, test) }, slots, adds);
    }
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
