// What the page makes of a scene's kinds and rules. A game need not show any of the standard game's.

import { capitalised } from "../net/wording.js";
import { shapeOf } from "./shapes.js";
import { LAND } from "./terrains.js";

/** @import { Presentation, Scene, SceneKind, Variant } from "../net/protocol.js" */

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

/** @type {Presentation} */
const UNDECLARED = { goal: null, looks: {}, images: {}, counters: [], bars: [], buttons: [] };

const STANDARD_GAME = "phalanx";

export class Rules {
  /** @param {Scene} scene */
  constructor(scene) {
    const shown = scene.rules ?? {};
    this.tickRate = scene.tick_rate;
    this.presentation = { ...UNDECLARED, ...scene.presentation };
    const { looks, buttons } = this.presentation;
    const hasStandardRules = Array.isArray(shown.kinds) && "victory" in shown;
    const lineage = !hasStandardRules ? "other" : scene.game.game === STANDARD_GAME ? "standard" : "extension";
    /** The fields of every order, by its name. */
    this.fieldsOfOrder = new Map(scene.orders.map(({ name, fields }) => [name, fields]));
    /** The same of those that the page's own controls may give. Another game's `Build` is not the standard one. */
    this.orders = new Map(this.fieldsOfOrder);
    if (!hasStandardRules) for (const { order } of buttons) this.orders.delete(order);
    /** @type {Kind[]} */
    this.kinds = scene.kinds.map((kind, number) => {
      const known = { ...PLAIN, ...shown.kinds?.[number], ...kind, moves: scene.ground?.moves[number] ?? LAND };
      const title = capitalised(kind.name.replaceAll("_", " "));
      return { ...known, number, title, shape: shapeOf(known, looks[kind.name]?.figure, lineage) };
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
