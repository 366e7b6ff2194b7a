// The units in view, in columns: each as of the last two views, so that a frame can lie between them.

import { eachMove } from "../net/decode.js";
import { Detail } from "../net/protocol.js";
import { partsOf } from "./outline.js";

/** @import { Sighting, View } from "../net/protocol.js" */
/** @import { Part } from "./outline.js" */
/** @import { Kind } from "./rules.js" */

/** Radians a second. */
const TURN_RATE = 9;
/** How long a unit keeps its gun on where it last shot. */
const AIM_SECONDS = 3;
/** A unit that moves at less than this share of its speed is being pushed, and doesn't turn. */
const MARCHING = 0.35;

const COLUMNS = /** @type {const} */ ([
  ...["id", "player", "kind", "radius", "health", "hurtAt", "listedIn", "cameIn", "facing", "sight"],
  ...["x", "y", "heading", "aim", "lastX", "lastY", "lastHeading", "lastAim"],
  ...["course", "bearing", "aimsUntil"],
]);

/** Slots are dense, so a unit's slot changes when another goes. Its id does not. */
export class Units {
  count = 0;
  id = new Float64Array();
  player = new Float64Array();
  kind = new Float64Array();
  radius = new Float64Array();
  /** NaN if the game shows none. */
  health = new Float64Array();
  /** The tick at which it last lost health. */
  hurtAt = new Float64Array();
  /** The count of views when one last listed it. */
  listedIn = new Float64Array();
  /** The count of views when it came into view. */
  cameIn = new Float64Array();
  /** Where the simulation has it face, in radians, and its own range of sight. Each is NaN if it has none. */
  facing = new Float64Array();
  sight = new Float64Array();
  x = new Float64Array();
  y = new Float64Array();
  /** Where its body points, and its gun. Without a facing, the page makes up both. */
  heading = new Float64Array();
  aim = new Float64Array();
  lastX = new Float64Array();
  lastY = new Float64Array();
  lastHeading = new Float64Array();
  lastAim = new Float64Array();
  /** Where its body is turning to, and its gun until `aimsUntil`. */
  course = new Float64Array();
  bearing = new Float64Array();
  aimsUntil = new Float64Array();

  /** The ticks of the last two views. */
  tick = 0;
  lastTick = 0;
  /** Counts the views. */
  version = 0;

  /** @type {Map<number, number>} */
  #slots = new Map();
  /** @type {Map<string, Map<number, any>>} By name, then by id. Health, facing and sight have columns. */
  #details = new Map();
  #scene;

  /** @param {{scale: number, tickRate: number, kinds: Pick<Kind, "speed" | "domain">[], width: number, height: number}} scene */
  constructor(scene) {
    this.#scene = scene;
  }

  /** @param {number} id */
  slotOf(id) {
    return this.#slots.get(id);
  }

  /**
   * A component of a unit, if it has that and the game shows it.
   * @param {string} name
   * @param {number} id
   */
  detail(name, id) {
    return this.#details.get(name)?.get(id);
  }

  /**
   * The ids of the units that have a component.
   * @param {string} name
   */
  holdersOf(name) {
    return [...(this.#details.get(name)?.keys() ?? [])];
  }

  /**
   * The parts of a unit's outline, unless that is its disc.
   * @param {number} slot
   * @returns {Part[] | undefined}
   */
  partsAt(slot) {
    return this.#details.get(Detail.shapes)?.get(this.id[slot]);
  }

  /** Forgets every unit. */
  clear() {
    this.count = 0;
    this.#slots.clear();
    this.#details.clear();
    this.version++;
  }

  /** @param {Pick<View, "tick" | "complete" | "gone" | "units" | "moves" | "details">} view */
  apply(view) {
    const { scale } = this.#scene;
    this.version++;
    this.lastTick = Math.min(this.tick, view.tick);
    this.tick = view.tick;
    this.lastX.set(this.x);
    this.lastY.set(this.y);
    this.lastHeading.set(this.heading);
    this.lastAim.set(this.aim);

    for (const id of view.gone) this.#remove(id);
    for (const unit of view.units) this.#put(unit);
    // A complete view keeps those that it lists again, so they glide through a stepped match.
    for (let slot = this.count - 1; view.complete && slot >= 0; slot--) {
      if (this.listedIn[slot] !== this.version) this.#remove(this.id[slot]);
    }
    eachMove(view.moves, (id, x, y) => {
      const slot = this.#slots.get(id);
      if (slot === undefined) return;
      this.x[slot] += x / scale;
      this.y[slot] += y / scale;
    });
    for (const { name, value, ids } of view.details) if (ids.length > 0) this.#setDetail(name, value, ids);
    this.#turn();
  }

  /**
   * Has a unit turn its gun to a point.
   * @param {number} slot
   * @param {{x: number, y: number}} target
   */
  aimAt(slot, target) {
    const bearing = Math.atan2(target.y - this.y[slot], target.x - this.x[slot]);
    this.bearing[slot] = bearing;
    this.aim[slot] = turned(this.lastAim[slot], bearing, Math.PI);
    this.aimsUntil[slot] = this.tick + AIM_SECONDS * this.#scene.tickRate;
  }

  /** @param {Sighting} unit */
  #put(unit) {
    const { scale, width, height } = this.#scene;
    const x = unit.x / scale;
    const y = unit.y / scale;
    let slot = this.#slots.get(unit.id);
    if (slot === undefined) {
      if (this.count === this.id.length) this.#grow();
      slot = this.count++;
      this.#slots.set(unit.id, slot);
      const inward = Math.atan2(height / 2 - y, width / 2 - x);
      this.id[slot] = unit.id;
      this.cameIn[slot] = this.version;
      this.lastX[slot] = x;
      this.lastY[slot] = y;
      this.heading[slot] = this.lastHeading[slot] = this.course[slot] = inward;
      this.aim[slot] = this.lastAim[slot] = inward;
      this.hurtAt[slot] = this.aimsUntil[slot] = -1000;
    } else {
      for (const holders of this.#details.values()) holders.delete(unit.id);
    }
    this.player[slot] = unit.player;
    this.kind[slot] = unit.kind;
    this.radius[slot] = unit.radius;
    this.x[slot] = x;
    this.y[slot] = y;
    this.health[slot] = this.facing[slot] = this.sight[slot] = NaN;
    this.listedIn[slot] = this.version;
  }

  /** @param {number} id */
  #remove(id) {
    const slot = this.#slots.get(id);
    if (slot === undefined) return;
    const last = --this.count;
    for (const column of COLUMNS) this[column][slot] = this[column][last];
    this.#slots.set(this.id[slot], slot);
    this.#slots.delete(id);
    for (const holders of this.#details.values()) holders.delete(id);
  }

  #grow() {
    for (const column of COLUMNS) {
      const larger = new Float64Array(Math.max(256, 2 * this.count));
      larger.set(this[column]);
      this[column] = larger;
    }
  }

  /**
   * @param {string} name
   * @param {any} value
   * @param {number[]} ids
   */
  #setDetail(name, value, ids) {
    if (name === Detail.shapes && value !== null) {
      const parts = partsOf(value);
      value = parts.length > 0 ? parts : null;
    }
    const holders = this.#details.get(name) ?? new Map();
    this.#details.set(name, holders);
    for (const id of ids) {
      const slot = this.#slots.get(id);
      if (slot === undefined) continue;
      if (name === "health" && (value === null || typeof value === "number")) {
        holders.delete(id);
        if (value < this.health[slot]) this.hurtAt[slot] = this.lastTick;
        this.health[slot] = value ?? NaN;
      } else if (name === Detail.facing) this.facing[slot] = ((value ?? NaN) * Math.PI) / 180;
      else if (name === Detail.sight) this.sight[slot] = value ?? NaN;
      else if (value === null) holders.delete(id);
      else holders.set(id, value);
    }
  }

  #turn() {
    const { kinds, tickRate } = this.#scene;
    const seconds = (this.tick - this.lastTick) / tickRate;
    for (let slot = 0; slot < this.count; slot++) {
      if (!Number.isNaN(this.facing[slot])) {
        this.#face(slot, seconds);
        continue;
      }
      const kind = kinds[this.kind[slot]];
      const x = this.x[slot] - this.lastX[slot];
      const y = this.y[slot] - this.lastY[slot];
      const isMarching = x * x + y * y > (MARCHING * kind.speed * seconds) ** 2;
      if (isMarching) this.course[slot] = Math.atan2(y, x);
      this.heading[slot] = turned(this.heading[slot], this.course[slot], TURN_RATE * seconds);
      const isAiming = this.tick < this.aimsUntil[slot];
      if (isMarching || isAiming) {
        const goal = isMarching ? this.course[slot] : this.bearing[slot];
        this.aim[slot] = turned(this.aim[slot], goal, TURN_RATE * seconds);
      }
    }
  }

  /**
   * Turns a unit to its facing. Its gun turns with it, unless that is aiming.
   * @param {number} slot
   * @param {number} seconds
   */
  #face(slot, seconds) {
    const facing = this.facing[slot];
    if (this.cameIn[slot] === this.version) this.lastHeading[slot] = this.lastAim[slot] = this.aim[slot] = facing;
    this.heading[slot] = this.course[slot] = turned(this.lastHeading[slot], facing, Math.PI);
    const goal = this.tick < this.aimsUntil[slot] ? this.bearing[slot] : facing;
    const swing = Math.abs(this.heading[slot] - this.lastHeading[slot]);
    this.aim[slot] = turned(this.aim[slot], goal, swing + TURN_RATE * seconds);
  }
}

/**
 * An angle after it has turned the short way toward a goal. It is not wrapped, so it can be blended.
 * @param {number} angle
 * @param {number} goal
 * @param {number} most
 */
function turned(angle, goal, most) {
  const turns = (goal - angle) / (2 * Math.PI);
  const rest = (turns - Math.round(turns)) * 2 * Math.PI;
  return angle + Math.max(-most, Math.min(most, rest));
}
