// What the page makes of a scene's kinds and rules. A game need not show any of the standard game's.

import { capitalised } from "../net/wording.js";
import { LAND } from "./terrains.js";

/** @import { Scene, SceneKind, Variant } from "../net/protocol.js" */

/** The silhouettes that the shader has. */
export const Shape = Object.freeze({
  pawn: 0,
  infantry: 1,
  engineer: 2,
  tank: 3,
  artillery: 4,
  aircraft: 5,
  turret: 6,
  factory: 7,
  refinery: 8,
  block: 9,
  /** The parts of a true outline. */
  slab: 10,
  drum: 11,
});

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{at: Point, radius: number, capture_time: number}} Zone */
/** @typedef {{player: number, funds: number, score: number, units: number, queued: number, out: boolean}} Account */
/** @typedef {{holder: number | null, taking: [player: number, done: number] | null}} ZoneState */

/**
 * @typedef {object} Weapon
 * @property {number} damage
 * @property {number} range
 * @property {number} cooldown
 * @property {number | null} speed
 * @property {boolean} lobbed
 * @property {Variant[]} [targets]
 */

/**
 * @typedef {object} Stats
 * @property {number} health It is 0 if the game doesn't say.
 * @property {number} cost
 * @property {number} build_time In ticks.
 * @property {number} income
 * @property {number[]} produces
 * @property {number[]} builds
 * @property {Weapon | null} weapon
 */

/** @typedef {SceneKind & Stats & {number: number, title: string, shape: number, moves: string}} Kind */

/** @type {Stats} */
const PLAIN = { health: 0, cost: 0, build_time: 1, income: 0, produces: [], builds: [], weapon: null };

export class Rules {
  /** @param {Scene} scene */
  constructor(scene) {
    const shown = scene.rules ?? {};
    this.tickRate = scene.tick_rate;
    /** The fields of each, by its name. */
    this.orders = new Map(scene.orders.map(({ name, fields }) => [name, fields]));
    /** @type {Kind[]} */
    this.kinds = scene.kinds.map((kind, number) => {
      const known = { ...PLAIN, ...shown.kinds?.[number], ...kind };
      const title = capitalised(kind.name.replaceAll("_", " "));
      return { ...known, number, title, shape: shapeOf(known), moves: scene.ground?.moves[number] ?? LAND };
    });
    this.hasFog = this.kinds.some((kind) => kind.sight !== null);
    this.longestSight = this.kinds.reduce((most, kind) => Math.max(most, kind.sight ?? 0), 0);
    /** @type {Zone[]} */
    this.zones = listOf(shown.zones).filter((zone) => isPoint(zone?.at) && zone.radius > 0);
    /** @type {number | undefined} */
    this.unitCap = shown.unit_cap;
    /** @type {{elimination?: string, zones?: number, hold_time?: number, time_limit?: number}} */
    this.victory = shown.victory ?? {};
  }
}

/**
 * A kind looks like what it does, so a scenario's own kinds need no art.
 * @param {SceneKind & Stats} kind
 */
function shapeOf({ domain, weapon, produces, builds, income }) {
  if (domain === "Air") return Shape.aircraft;
  if (domain === "Static") {
    if (produces.length > 0) return Shape.factory;
    if (weapon) return Shape.turret;
    return income > 0 ? Shape.refinery : Shape.block;
  }
  if (builds.length > 0) return Shape.engineer;
  if (!weapon) return Shape.pawn;
  if (weapon.lobbed) return Shape.artillery;
  return weapon.speed ? Shape.tank : Shape.infantry;
}

/**
 * @param {any} value
 * @returns {value is Point}
 */
export function isPoint(value) {
  return typeof value?.x === "number" && typeof value.y === "number";
}

/**
 * A game's value if it is a list, and else an empty one.
 * @param {unknown} value
 * @returns {any[]}
 */
export function listOf(value) {
  return Array.isArray(value) ? value : [];
}
