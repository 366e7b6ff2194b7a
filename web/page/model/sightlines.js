// Which ground the terrain lets some eye see. Eyes that are alike in cell, level and range share one stamp,
// which is kept until the ground near it changes. So an army pays only for the cells that it newly steps on.

import { castShadows } from "./shadowcast.js";

/** @import { Ground, Patch } from "./ground.js" */
/** @import { Eye } from "./shadowcast.js" */

/**
 * @typedef {object} Stamp
 * @property {Eye} eye
 * @property {Int32Array} edges Pairs of a cell and of how its weight differs from that of the cell before.
 * @property {number} error 0 if it is right. It counts the steps of its unit, and changes of the ground.
 */

/** A cell's weight in a stamp if it is within the eye's range. It is above any sum of `FRINGE`s. */
export const IN_RANGE = 2 ** 20;
/** The weight of a cell that is in clear line, and so little out of range that the fog's soft edge lies on it. */
const FRINGE = 1;
const FRINGE_CELLS = 3;
/** The level of an eye that sees over everything, and the screen of a terrain that blocks sight. */
const ALOFT = 128;
/** Ranges are rounded to one over this many cells. */
const RANGE_STEPS = 4;
/** The cells that new stamps may cover in one round. Other eyes make do with an old stamp until the next. */
const ROUND_CELLS = 1_000_000;
/** Unused stamps are dropped when they hold this many numbers: 16 MB. */
const SPARE_NUMBERS = 4_000_000;

export class Sightlines {
  /** Whether the last round had a stamp of its own for every eye. */
  isSettled = true;
  #ground;
  #changes;
  /** A cell's side in tiles. */
  #step;
  /** @type {Int16Array} By terrain. */
  #screenOf;
  #isSurveyed = false;
  #lowest = ALOFT;
  #highest = -ALOFT;
  /** @type {Map<number, Stamp>} */
  #stamps = new Map();
  #storedNumbers = 0;
  /** @type {Set<number>} The keys of the eyes of this round. */
  #eyes = new Set();
  /** @type {{range: number, level: number}[]} An eye's key is a place in this list, and a cell. */
  #sorts = [];
  /** @type {Map<number, number>} */
  #sortNumbers = new Map();
  /** @type {Map<Int32Array, number>} The edges that are laid, each with the last round that wanted them. */
  #laid = new Map();
  /** The sum of the laid edges. One more number ends the last row. */
  #differences;
  #round = 0;
  #seen;

  /**
   * @param {Ground} ground
   * @param {number} finest The least side of a cell, in units.
   */
  constructor(ground, finest) {
    this.#ground = ground;
    this.#changes = ground.watch();
    this.#step = Math.ceil(finest / ground.tile);
    this.#screenOf = Int16Array.from(ground.terrains, (it) => (it.blocks_sight ? ALOFT : it.height));
    /** A cell's side in units. */
    this.cell = this.#step * ground.tile;
    this.columns = Math.ceil(ground.columns / this.#step);
    this.rows = Math.ceil(ground.rows / this.#step);
    this.screens = new Int16Array(this.columns * this.rows);
    /** For each cell, the sum of the last round's stamps. */
    this.weights = new Float64Array(this.screens.length);
    this.#differences = new Float64Array(this.screens.length + 1);
    this.#seen = new Uint8Array(this.screens.length);
  }

  /**
   * Adds an eye to the next `finish`.
   * @param {number} x
   * @param {number} y
   * @param {number} sight
   * @param {boolean} seesOver
   */
  see(x, y, sight, seesOver) {
    const { cell, columns, rows } = this;
    const column = Math.max(0, Math.min(columns - 1, Math.floor(x / cell)));
    const row = Math.max(0, Math.min(rows - 1, Math.floor(y / cell)));
    const level = seesOver ? ALOFT : this.#ground.levelAt(x, y);
    const range = Math.round(Math.min(sight / cell, columns + rows) * RANGE_STEPS);
    const both = range * (2 * ALOFT + 1) + level;
    let sort = this.#sortNumbers.get(both);
    if (sort === undefined) {
      sort = this.#sorts.push({ range: range / RANGE_STEPS, level }) - 1;
      this.#sortNumbers.set(both, sort);
    }
    this.#eyes.add((sort * rows + row) * columns + column);
  }

  /** Ends a round. Gives false, and no weights, if nothing on the map can hide anything. */
  finish() {
    this.#followGround();
    const hides = this.#highest > this.#lowest;
    this.isSettled = true;
    if (hides) this.#layStamps();
    this.#eyes.clear();
    return hides;
  }

  #followGround() {
    const ground = this.#ground;
    if (!ground.isLoaded) return;
    const patches = this.#changes();
    if (!this.#isSurveyed) patches.push({ left: 0, top: 0, right: ground.columns, bottom: ground.rows });
    this.#isSurveyed = true;
    for (const patch of patches) {
      const changed = this.#survey(patch);
      if (!changed) continue;
      for (const stamp of this.#stamps.values()) if (reaches(stamp.eye, changed)) stamp.error++;
    }
  }

  /**
   * Reads some tiles, and gives the patch of cells that hide otherwise than before, if any do.
   * @param {Patch} tiles
   */
  #survey(tiles) {
    const ground = this.#ground;
    const step = this.#step;
    const changed = { left: Infinity, top: Infinity, right: 0, bottom: 0 };
    for (let row = Math.floor(tiles.top / step); row * step < tiles.bottom; row++) {
      const tileRow = Math.min(ground.rows - 1, row * step + (step >> 1));
      for (let column = Math.floor(tiles.left / step); column * step < tiles.right; column++) {
        const terrain = ground.terrainAt(Math.min(ground.columns - 1, column * step + (step >> 1)), tileRow);
        const screen = this.#screenOf[terrain];
        this.#lowest = Math.min(this.#lowest, ground.terrains[terrain].height);
        this.#highest = Math.max(this.#highest, screen);
        if (this.screens[row * this.columns + column] === screen) continue;
        this.screens[row * this.columns + column] = screen;
        changed.left = Math.min(changed.left, column);
        changed.top = Math.min(changed.top, row);
        changed.right = Math.max(changed.right, column + 1);
        changed.bottom = row + 1;
      }
    }
    return changed.right > 0 ? changed : undefined;
  }

  #layStamps() {
    const { weights } = this;
    this.#renewStamps();
    const round = ++this.#round;
    let laidNumbers = 0;
    for (const key of this.#eyes) {
      const edges = this.#stamps.get(key)?.edges;
      if (!edges) continue;
      if (!this.#laid.has(edges)) this.#add(edges, 1);
      this.#laid.set(edges, round);
      laidNumbers += edges.length;
    }
    this.#laid.forEach((wantedIn, edges) => {
      if (wantedIn === round) return;
      this.#add(edges, -1);
      this.#laid.delete(edges);
    });
    const differences = this.#differences;
    for (let cell = 0, sum = 0; cell < weights.length; cell++) weights[cell] = sum += differences[cell];
    // Whatever stamp an eye has, it sees where it stands.
    for (const key of this.#eyes) weights[key % this.screens.length] += IN_RANGE;
    if (this.#storedNumbers - laidNumbers < SPARE_NUMBERS) return;
    for (const key of this.#stamps.keys()) if (!this.#eyes.has(key)) this.#stamps.delete(key);
    this.#storedNumbers = laidNumbers;
  }

  /**
   * @param {Int32Array} edges
   * @param {number} times
   */
  #add(edges, times) {
    const differences = this.#differences;
    for (let place = 0; place < edges.length; place += 2) differences[edges[place]] += times * edges[place + 1];
  }

  /** Makes as many stamps as a round may, for the eyes that have none or the worst. */
  #renewStamps() {
    const needs = [];
    for (const key of this.#eyes) {
      const stamp = this.#stamps.get(key) ?? this.#borrowFor(key);
      if (stamp?.error !== 0) needs.push({ key, error: stamp?.error ?? Number.MAX_VALUE });
    }
    let budget = ROUND_CELLS;
    for (const { key } of needs.sort((a, b) => b.error - a.error)) {
      this.isSettled = budget > 0;
      if (!this.isSettled) return;
      const stamp = this.#store(key, this.#stampOf(key));
      budget -= Math.min((2 * stamp.eye.reach + 1) ** 2, this.screens.length);
    }
  }

  /**
   * @param {number} key
   * @param {Stamp} stamp
   */
  #store(key, stamp) {
    this.#storedNumbers += stamp.edges.length - (this.#stamps.get(key)?.edges.length ?? 0);
    this.#stamps.set(key, stamp);
    return stamp;
  }

  /**
   * Gives an eye the stamp of a like one in a cell beside it, where a marching unit has just been.
   * @param {number} key
   */
  #borrowFor(key) {
    const { columns } = this;
    const column = key % columns;
    const row = Math.floor(key / columns) % this.rows;
    for (let down = row > 0 ? -1 : 0; down <= 1 && row + down < this.rows; down++) {
      for (let across = column > 0 ? -1 : 0; across <= 1 && column + across < columns; across++) {
        const stamp = this.#stamps.get(key + down * columns + across);
        if (stamp) return this.#store(key, { ...stamp, error: stamp.error + 1 });
      }
    }
    return undefined;
  }

  /**
   * @param {number} key
   * @returns {Stamp}
   */
  #stampOf(key) {
    const { columns, rows } = this;
    const { range, level } = this.#sorts[Math.floor(key / (columns * rows))];
    const reach = Math.ceil(range) + FRINGE_CELLS;
    const eye = { column: key % columns, row: Math.floor(key / columns) % rows, level, reach };
    const seen = this.#seen;
    castShadows(this, eye, seen);
    const edges = [];
    const left = Math.max(0, eye.column - reach);
    const right = Math.min(columns, eye.column + reach + 1);
    for (let row = Math.max(0, eye.row - reach); row <= Math.min(rows - 1, eye.row + reach); row++) {
      const room = range * range - (row - eye.row) ** 2;
      let last = 0;
      for (let column = left; column < right; column++) {
        const cell = row * columns + column;
        const across = column - eye.column;
        const weight = seen[cell] === 0 ? 0 : across * across <= room ? IN_RANGE : FRINGE;
        seen[cell] = 0;
        if (weight !== last) edges.push(cell, weight - last);
        last = weight;
      }
      if (last !== 0) edges.push(row * columns + right, -last);
    }
    return { eye, edges: new Int32Array(edges), error: 0 };
  }
}

/**
 * @param {Eye} eye
 * @param {Patch} cells
 */
function reaches({ column, row, reach }, { left, top, right, bottom }) {
  return column + reach >= left && column - reach < right && row + reach >= top && row - reach < bottom;
}
