// Turns what the player points at and presses into orders.

import { BAD, GOLD, GOOD } from "../model/palette.js";
import { isFreeSite, unitAt } from "../model/picking.js";
import { actionsFor, fights, isStandard, moves, produces } from "./actions.js";

/** @import { Kind } from "../model/rules.js" */
/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */
/** @import { Action } from "./actions.js" */

/** How many pixels beside a unit a click may land. */
const SLACK = 5;
const BATCH = 5;
const PINGS = 8;

export class Commander {
  /** @type {Action | undefined} It waits for a click on the map. */
  armed;
  /** @type {[left: number, top: number] | undefined} The pointer, while it is over the map. */
  cursor;
  /** The id of the unit under it, or 0. */
  hovered = 0;
  /** @type {{x: number, y: number, colour: number, at: number}[]} Where the last orders went. */
  pings = [];

  #session;
  #stage;
  #warn;

  /**
   * @param {Session} session
   * @param {Stage} stage
   * @param {(text: string) => void} warn
   */
  constructor(session, stage, warn) {
    this.#session = session;
    this.#stage = stage;
    this.#warn = warn;
  }

  /** Whether the selection takes this player's orders. */
  get isInCommand() {
    const { player, state } = this.#session;
    return this.#stage.selection.owner === player && (state === "open" || state === "lost");
  }

  get actions() {
    const { field, selection } = this.#stage;
    const kinds = this.isInCommand ? selection.census().map(([kind]) => kind) : [];
    return actionsFor(field.rules, kinds);
  }

  /** @param {number} slot */
  isHostile(slot) {
    return this.#session.player !== null && !this.#session.isAlly(this.#stage.field.units.player[slot]);
  }

  /**
   * The slot of the unit at a point of the screen.
   * @param {number} left
   * @param {number} top
   */
  unitUnder(left, top) {
    const { field, camera } = this.#stage;
    return unitAt(field, ...camera.toWorld(left, top), SLACK / camera.zoom);
  }

  /** Notes what is under the pointer, and drops an armed action that no selected unit can do any more. */
  refresh() {
    const slot = this.cursor && this.unitUnder(...this.cursor);
    this.hovered = slot === undefined ? 0 : this.#stage.field.units.id[slot];
    if (this.armed && !(this.isInCommand && this.#stage.selection.ids(this.armed.suits).length > 0)) {
      this.armed = undefined;
    }
  }

  /** Where the building that is being placed would stand. */
  site() {
    const kind = this.armed?.kind;
    if (!kind || !this.cursor) return undefined;
    const [x, y] = this.#stage.camera.toWorld(...this.cursor);
    return { kind, x, y, isFree: isFreeSite(this.#stage.field, x, y, kind.radius) };
  }

  /**
   * A button or its key.
   * @param {Action} action
   * @param {boolean} shift
   */
  trigger(action, shift) {
    const { order, suits, kind } = action;
    this.armed = action.aims ? action : undefined;
    if (action.aims) return;
    if (kind) this.#give(order, suits, { kind: kind.name, count: shift ? BATCH : 1 });
    else this.#give(order, suits, order === "Cancel" ? null : { queue: shift });
  }

  /**
   * Gives the armed action its point. With `queue` it stays armed.
   * @param {[number, number]} point
   * @param {number | undefined} slot The unit there.
   * @param {boolean} queue
   */
  aim(point, slot, queue) {
    if (!this.armed) return;
    const { order, suits, kind } = this.armed;
    const { field } = this.#stage;
    const to = field.ground.nearest(...point);
    if (kind && !isFreeSite(field, ...to, kind.radius)) return this.#warn("There is no room there");
    if (!queue) this.armed = undefined;
    if (order === "AttackMove" && this.#attack(slot, queue)) return;
    if (kind) this.#give(order, suits, { kind: kind.name, at: to, queue });
    else if (isStandard(order)) this.#give(order, suits, { to, queue });
    else this.#give(order, suits, ownFields(field.rules.orders.get(order) ?? [], to, queue));
    this.#ping(to, order === "AttackMove" || order === "Patrol" ? BAD : kind || order === "Rally" ? GOLD : GOOD);
  }

  /**
   * A right click: attack an enemy, or else move, or else rally.
   * @param {[number, number]} point
   * @param {number | undefined} slot The unit there.
   * @param {boolean} queue
   */
  direct(point, slot, queue) {
    if (!this.isInCommand || this.#attack(slot, queue)) return;
    const { actions } = this;
    this.armed =
      actions.find(({ order }) => order === "Move") ??
      actions.find(({ suits }) => suits === produces) ??
      actions.find(({ order }) => !isStandard(order) && this.#stage.selection.ids(moves).length > 0);
    this.aim(point, undefined, queue);
    this.armed = undefined;
  }

  /**
   * @param {number | undefined} slot
   * @param {boolean} queue
   */
  #attack(slot, queue) {
    const { units, rules } = this.#stage.field;
    if (slot === undefined || !this.isHostile(slot) || !rules.orders.has("Attack")) return false;
    if (!this.#give("Attack", fights, { target: units.id[slot], queue })) return false;
    this.#ping([units.x[slot], units.y[slot]], BAD);
    return true;
  }

  /**
   * @param {string} order
   * @param {(kind: Kind) => boolean} suits
   * @param {unknown} fields
   */
  #give(order, suits, fields) {
    const ids = this.#stage.selection.ids(suits).sort((a, b) => a - b);
    this.#session.command(order, ids, fields);
    return ids.length > 0;
  }

  /**
   * @param {[number, number]} point
   * @param {number} colour
   */
  #ping([x, y], colour) {
    this.pings = [...this.pings.slice(1 - PINGS), { x, y, colour, at: performance.now() / 1000 }];
  }
}

/**
 * A game's own order is taken to want a point in its first field.
 * @param {string[]} names
 * @param {[number, number]} point
 * @param {boolean} queue
 */
function ownFields(names, point, queue) {
  const first = names.find((name) => name !== "queue");
  return { ...(first && { [first]: point }), ...(names.includes("queue") && { queue }) };
}
