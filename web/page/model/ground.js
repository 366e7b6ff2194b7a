// The map as this client knows it: its size, its tiles and its round obstacles.

import { inflate } from "../net/decode.js";
import { GROUND, LAND, OLD_TERRAINS, admits } from "./terrains.js";

/** @import { Scene, TileRun } from "../net/protocol.js" */

/** @typedef {Pick<Scene, "width" | "height" | "tile_size" | "walls" | "obstacles" | "ground">} Layout */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Patch It ends before `right` and `bottom`. */

/** Changes are kept, and told, in square pages with this side. */
const PAGE = 32;
/** In a page: the tile is as in the scene. */
const UNCHANGED = -1;
/** The greatest difference in height that a unit walks up or down. */
export const CLIMB = 1;
const SIDES = [
  [1, 0],
  [-1, 0],
  [0, 1],
  [0, -1],
];

export class Ground {
  isLoaded = false;
  /** @type {Uint8Array | undefined} The scene's terrains, a byte a tile. */
  #tiles;
  /** @type {Uint8Array | undefined} In their place, if they are only ground and rock: a bit a tile. */
  #bits;
  #rowBytes;
  #pagesAcross;
  /** @type {Map<number, Int16Array>} */
  #pages = new Map();
  /** @type {Set<number>[]} For each watcher, the pages that it has yet to hear of. */
  #unheard = [];

  /** @param {Layout} scene */
  constructor(scene) {
    this.columns = scene.width;
    this.rows = scene.height;
    this.tile = scene.tile_size;
    /** The width in world units, like `height`. */
    this.width = this.columns * this.tile;
    this.height = this.rows * this.tile;
    this.obstacles = scene.obstacles;
    this.terrains = scene.ground?.terrains ?? OLD_TERRAINS;
    this.#rowBytes = Math.ceil(this.columns / 32) * 4;
    this.#pagesAcross = Math.ceil(this.columns / PAGE);
    /** The map is open until this has resolved. */
    this.loaded = this.#load(scene);
  }

  /** @param {Layout} scene */
  async #load({ ground, walls }) {
    if (ground?.tiles) this.#tiles = await inflate(ground.tiles);
    else if (walls) this.#bits = await inflate(walls);
    this.isLoaded = true;
  }

  /**
   * The number of the terrain of a tile on the map.
   * @param {number} column
   * @param {number} row
   */
  terrainAt(column, row) {
    if (this.#pages.size > 0) {
      const terrain = this.#pages.get(this.#pageOf(column, row))?.[placeInPage(column, row)] ?? UNCHANGED;
      if (terrain !== UNCHANGED) return terrain;
    }
    if (this.#tiles) return this.#tiles[row * this.columns + column];
    return this.#bits ? (this.#bits[row * this.#rowBytes + (column >> 3)] >> (column & 7)) & 1 : GROUND;
  }

  /**
   * The level of the ground at a point, or at the nearest one on the map.
   * @param {number} x
   * @param {number} y
   */
  levelAt(x, y) {
    const column = Math.max(0, Math.min(this.columns - 1, Math.floor(x / this.tile)));
    const row = Math.max(0, Math.min(this.rows - 1, Math.floor(y / this.tile)));
    return this.terrains[this.terrainAt(column, row)].height;
  }

  /**
   * Takes a view's changes.
   * @param {TileRun[]} runs
   * @param {boolean} isComplete Whether they start from the scene's map.
   */
  change(runs, isComplete) {
    const before = isComplete ? this.#pages : undefined;
    if (before) this.#pages = new Map();
    const touched = new Set(before?.keys());
    for (const [first, row, length, terrain] of runs) {
      for (let column = first; column < first + length; column++) {
        const number = this.#pageOf(column, row);
        const page = this.#pages.get(number) ?? new Int16Array(PAGE * PAGE).fill(UNCHANGED);
        page[placeInPage(column, row)] = terrain;
        this.#pages.set(number, page);
        touched.add(number);
      }
    }
    for (const number of touched) {
      // Every view of a stepped match is complete, and mostly repeats the last one's changes.
      if (areAlike(before?.get(number), this.#pages.get(number))) continue;
      for (const unheard of this.#unheard) unheard.add(number);
    }
  }

  /**
   * Gives a function that says which tiles may have changed since it was last called.
   * @returns {() => Patch[]}
   */
  watch() {
    /** @type {Set<number>} */
    const unheard = new Set();
    this.#unheard.push(unheard);
    return () => {
      const patches = Array.from(unheard, (number) => {
        const left = (number % this.#pagesAcross) * PAGE;
        const top = Math.floor(number / this.#pagesAcross) * PAGE;
        return { left, top, right: Math.min(this.columns, left + PAGE), bottom: Math.min(this.rows, top + PAGE) };
      });
      unheard.clear();
      return patches;
    };
  }

  /**
   * Whether a movement class can't enter a tile: its terrain doesn't admit the class, or it is a cliff.
   * @param {number} column
   * @param {number} row
   * @param {string} [movementClass]
   */
  isWall(column, row, movementClass = LAND) {
    const terrain = this.#terrainOf(column, row);
    if (!terrain || !admits(terrain, movementClass)) return true;
    return SIDES.some(([across, down]) => {
      const beside = this.#terrainOf(column + across, row + down);
      return beside !== undefined && terrain.height - beside.height > CLIMB && admits(beside, movementClass);
    });
  }

  /**
   * The nearest point on the map, to a hundredth.
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]}
   */
  nearest(x, y) {
    const within = (/** @type {number} */ part, /** @type {number} */ side) =>
      Math.floor(Math.max(0, Math.min(part, side - 0.01)) * 100) / 100;
    return [within(x, this.width), within(y, this.height)];
  }

  /**
   * Whether a disc lies on the map, and meets no obstacle and no wall of a movement class.
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   * @param {string} [movementClass]
   */
  hasRoom(x, y, radius, movementClass = LAND) {
    if (x < radius || y < radius || x + radius > this.width || y + radius > this.height) return false;
    const { tile } = this;
    for (let row = Math.floor((y - radius) / tile); row * tile < y + radius; row++) {
      for (let column = Math.floor((x - radius) / tile); column * tile < x + radius; column++) {
        const across = Math.max(column * tile - x, 0, x - (column + 1) * tile);
        const down = Math.max(row * tile - y, 0, y - (row + 1) * tile);
        if (Math.hypot(across, down) < radius && this.isWall(column, row, movementClass)) return false;
      }
    }
    return this.obstacles.every(([at, size]) => Math.hypot(at[0] - x, at[1] - y) >= radius + size);
  }

  /**
   * There is none off the map.
   * @param {number} column
   * @param {number} row
   */
  #terrainOf(column, row) {
    const isOnMap = column >= 0 && row >= 0 && column < this.columns && row < this.rows;
    return isOnMap ? this.terrains[this.terrainAt(column, row)] : undefined;
  }

  /**
   * @param {number} column
   * @param {number} row
   */
  #pageOf(column, row) {
    return Math.floor(row / PAGE) * this.#pagesAcross + Math.floor(column / PAGE);
  }
}

/**
 * @param {number} column
 * @param {number} row
 */
function placeInPage(column, row) {
  return (row % PAGE) * PAGE + (column % PAGE);
}

/**
 * @param {Int16Array | undefined} page
 * @param {Int16Array | undefined} other
 */
function areAlike(page, other) {
  return page !== undefined && other !== undefined && page.every((terrain, place) => terrain === other[place]);
}
