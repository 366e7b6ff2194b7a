// The map: its size, walls and round obstacles.

import { inflate } from "../net/decode.js";

/** @import { Scene } from "../net/protocol.js" */

/** @typedef {Pick<Scene, "width" | "height" | "tile_size" | "walls" | "obstacles">} Layout */

export class Ground {
  /** @type {Uint8Array | undefined} */
  #bits;
  #rowBytes;

  /** @param {Layout} scene */
  constructor(scene) {
    this.columns = scene.width;
    this.rows = scene.height;
    this.tile = scene.tile_size;
    /** The width in world units, like `height`. */
    this.width = this.columns * this.tile;
    this.height = this.rows * this.tile;
    this.obstacles = scene.obstacles;
    this.#rowBytes = Math.ceil(this.columns / 32) * 4;
    /** The map is open until this has resolved. */
    this.loaded = this.#load(scene.walls);
  }

  /** @param {string} walls */
  async #load(walls) {
    if (walls) this.#bits = await inflate(walls);
  }

  /**
   * @param {number} column
   * @param {number} row
   */
  isWall(column, row) {
    const byte = this.#bits?.[row * this.#rowBytes + (column >> 3)] ?? 0;
    return ((byte >> (column & 7)) & 1) === 1;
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
   * Whether a disc lies on the map, and meets no wall or obstacle.
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   */
  hasRoom(x, y, radius) {
    if (x < radius || y < radius || x + radius > this.width || y + radius > this.height) return false;
    const { tile } = this;
    for (let row = Math.floor((y - radius) / tile); row * tile < y + radius; row++) {
      for (let column = Math.floor((x - radius) / tile); column * tile < x + radius; column++) {
        const across = Math.max(column * tile - x, 0, x - (column + 1) * tile);
        const down = Math.max(row * tile - y, 0, y - (row + 1) * tile);
        if (this.isWall(column, row) && Math.hypot(across, down) < radius) return false;
      }
    }
    return this.obstacles.every(([at, size]) => Math.hypot(at[0] - x, at[1] - y) >= radius + size);
  }
}
