// Makes the textures that the terrain is shaded from, and keeps them as the ground changes.

import { CLIMB } from "../model/ground.js";
import { Surface, looksOf } from "../model/terrains.js";

/** @import { Ground, Patch } from "../model/ground.js" */

/** The most texels along a side. Every WebGL2 has textures of this size. */
const TEXELS = 2048;
/** A byte's steps for each texel of distance from an edge, of rock or of water. */
export const RELIEF_STEPS = 16;
/** A byte's steps for each level that a slope rises, away from the sun, over two texels. */
export const SLOPE_STEPS = 40;
/** Distances are measured up to this many texels. */
const FARTHEST = 16;
/** A tile has a say in the texels this near: by a distance, and by the slope of that. */
const REACH = FARTHEST + 2;
/** With more patches than this to upload, it uploads everything. */
const MOST_PATCHES = 256;

/**
 * A patch of texels, with the number of each one's terrain.
 * @typedef {Patch & {columns: number, terrains: Uint8Array}} Window
 */

/** Each texture has four bytes a texel. */
export class Relief {
  /** Counts the changes. */
  version = 0;
  /** Whether there has been anything but level ground and grey rock. Until then `walls` says it all. */
  isVaried = false;
  #ground;
  #changes;
  #looks;
  /** A texel's side in tiles. */
  #step;
  /** @type {Patch[]} */
  #repainted = [];

  /** @param {Ground} ground It must have loaded. */
  constructor(ground) {
    this.#ground = ground;
    this.#changes = ground.watch();
    this.#looks = looksOf(ground.terrains);
    this.#step = Math.ceil(Math.max(ground.columns, ground.rows) / TEXELS);
    this.columns = Math.ceil(ground.columns / this.#step);
    this.rows = Math.ceil(ground.rows / this.#step);
    /** A texel's side in units. */
    this.cell = this.#step * ground.tile;
    /** @type {Patch} */
    this.whole = { left: 0, top: 0, right: this.columns, bottom: this.rows };
    const texture = () => new Uint8Array(4 * this.columns * this.rows);
    /** How deep it is in rock, from 128 on; how much that slope faces the sun; its shade; the rock around it. */
    this.walls = texture();
    /** Its colour, and its `Surface`. */
    this.surfaces = texture();
    /** How far it is from the shore; 255 on a cliff; and, signed, how much its slope faces the sun, and its level. */
    this.heights = texture();
    this.#paint(this.whole);
  }

  /** Repaints where the ground has changed. */
  refresh() {
    const step = this.#step;
    const patches = this.#changes().map(({ left, top, right, bottom }) => {
      const texels = {
        left: Math.floor(left / step),
        top: Math.floor(top / step),
        right: Math.ceil(right / step),
        bottom: Math.ceil(bottom / step),
      };
      return this.#grown(texels);
    });
    const work = patches.reduce((sum, patch) => sum + areaOf(this.#grown(patch)), 0);
    for (const patch of work < areaOf(this.whole) ? patches : [this.whole]) this.#paint(patch);
  }

  /** The patches that have been painted since the last call. */
  takeRepainted() {
    return this.#repainted.splice(0);
  }

  /**
   * @param {Patch} patch
   * @returns {Patch}
   */
  #grown({ left, top, right, bottom }) {
    return {
      left: Math.max(0, left - REACH),
      top: Math.max(0, top - REACH),
      right: Math.min(this.columns, right + REACH),
      bottom: Math.min(this.rows, bottom + REACH),
    };
  }

  /** @param {Patch} patch */
  #paint(patch) {
    const window = this.#read(this.#grown(patch));
    this.#paintWalls(patch, window);
    this.#paintSurfaces(patch, window);
    if (this.isVaried) this.#paintHeights(patch, window);
    if (this.#repainted.push(patch) > MOST_PATCHES) this.#repainted = [this.whole];
    this.version++;
  }

  /**
   * @param {Patch} patch
   * @returns {Window}
   */
  #read(patch) {
    const ground = this.#ground;
    const isPlain = ground.terrains.map(
      ({ height, colour }, number) => height === 0 && !colour && this.#looks[number].surface <= Surface.rock,
    );
    const terrains = new Uint8Array(areaOf(patch));
    for (let row = patch.top, place = 0; row < patch.bottom; row++) {
      for (let column = patch.left; column < patch.right; column++, place++) {
        terrains[place] = ground.terrainAt(column * this.#step, row * this.#step);
        this.isVaried ||= !isPlain[terrains[place]];
      }
    }
    return { ...patch, columns: patch.right - patch.left, terrains };
  }

  /**
   * 1 for each texel of a window that has a surface, and 0 for the others.
   * @param {Window} window
   * @param {number} surface
   */
  #maskOf({ terrains }, surface) {
    const has = this.#looks.map((look) => Number(look.surface === surface));
    return terrains.map((terrain) => has[terrain]);
  }

  /**
   * @param {Patch} patch
   * @param {Window} window
   */
  #paintWalls(patch, window) {
    const rock = this.#maskOf(window, Surface.rock);
    const inside = distances(rock, 0, window.columns);
    const outside = distances(rock, 1, window.columns);
    const depths = inside.map((within, place) => (within > 0 ? within - 0.5 : 0.5 - outside[place]));
    const at = (/** @type {number} */ column, /** @type {number} */ row) => depths[placeIn(window, column, row)];
    const bytes = new Uint8ClampedArray(this.walls.buffer);
    this.#eachTexel(patch, (column, row, byte) => {
      const depth = at(column, row);
      const across = at(column + 1, row) - at(column - 1, row);
      const down = at(column, row + 1) - at(column, row - 1);
      bytes[byte] = 128 + depth * RELIEF_STEPS;
      bytes[byte + 1] = 128 + (0.6 * across + 0.8 * down) * 60;
      bytes[byte + 2] = 128 + Math.max(at(column - 1, row - 1), at(column - 1, row - 2) - 0.5) * 110;
      bytes[byte + 3] = 255 * Math.exp(Math.min(0, depth) / 3);
    });
  }

  /**
   * @param {Patch} patch
   * @param {Window} window
   */
  #paintSurfaces(patch, window) {
    const looks = new Uint32Array(Uint8Array.from(this.#looks.flatMap((it) => [...it.colour, it.surface])).buffer);
    const texels = new Uint32Array(this.surfaces.buffer);
    this.#eachTexel(patch, (column, row, byte) => {
      texels[byte / 4] = looks[window.terrains[placeIn(window, column, row)]];
    });
  }

  /**
   * @param {Patch} patch
   * @param {Window} window
   */
  #paintHeights(patch, window) {
    const ground = this.#ground;
    const { heights, walls } = this;
    const shore = distances(this.#maskOf(window, Surface.water), 0, window.columns);
    // Rock has no level, so that one on a plateau does not lie in a pit.
    const isRock = this.#looks.map((look) => look.surface === Surface.rock);
    const levelOf = ground.terrains.map((it, number) => (isRock[number] ? NaN : it.height));
    const classesOf = ground.terrains.map((it) => Object.keys(it.speed));
    const terrainAt = (/** @type {number} */ column, /** @type {number} */ row) =>
      window.terrains[placeIn(window, column, row)];
    this.#eachTexel(patch, (column, row, byte) => {
      const terrain = terrainAt(column, row);
      const level = levelOf[terrain];
      const west = levelOf[terrainAt(column - 1, row)] - level || 0;
      const east = levelOf[terrainAt(column + 1, row)] - level || 0;
      const north = levelOf[terrainAt(column, row - 1)] - level || 0;
      const south = levelOf[terrainAt(column, row + 1)] - level || 0;
      const slope = 0.6 * (walkable(east) - walkable(west)) + 0.8 * (walkable(south) - walkable(north));
      const isCliff =
        Math.min(west, east, north, south) < -CLIMB &&
        (this.#step > 1 || classesOf[terrain].some((it) => ground.isWall(column, row, it)));
      heights[byte] = Math.min(255, shore[placeIn(window, column, row)] * RELIEF_STEPS);
      heights[byte + 1] = isCliff ? 255 : 0;
      heights[byte + 2] = Math.round(SLOPE_STEPS * slope);
      heights[byte + 3] = level;
      const isShaded = west > CLIMB || north > CLIMB || levelOf[terrainAt(column - 1, row - 1)] - level > CLIMB;
      if (isShaded) walls[byte + 2] = Math.max(walls[byte + 2], 170);
    });
  }

  /**
   * @param {Patch} patch
   * @param {(column: number, row: number, byte: number) => void} visit `byte` is the texel's first in a texture.
   */
  #eachTexel({ left, top, right, bottom }, visit) {
    for (let row = top; row < bottom; row++) {
      for (let column = left; column < right; column++) visit(column, row, 4 * (row * this.columns + column));
    }
  }
}

/**
 * A rise, unless it is a cliff's. That has a face of its own, and no slope.
 * @param {number} rise
 */
function walkable(rise) {
  return Math.abs(rise) > CLIMB ? 0 : rise;
}

/** @param {Patch} patch */
function areaOf({ left, top, right, bottom }) {
  return (right - left) * (bottom - top);
}

/**
 * The place of a texel in a window, or of the nearest that is in it.
 * @param {Window} window
 * @param {number} column
 * @param {number} row
 */
function placeIn({ left, top, right, bottom, columns }, column, row) {
  return Math.max(0, Math.min(row, bottom - 1) - top) * columns + Math.max(0, Math.min(column, right - 1) - left);
}

/**
 * How far each texel is from one with the value `goal`, by steps along and across the grid, up to `FARTHEST`.
 * @param {Uint8Array} values
 * @param {number} goal
 * @param {number} columns
 */
function distances(values, goal, columns) {
  const far = new Float32Array(values).map((value) => (value === goal ? 0 : FARTHEST));
  for (const way of [1, -1]) {
    for (let place = way > 0 ? 0 : far.length - 1; place >= 0 && place < far.length; place += way) {
      const column = place % columns;
      const above = place - way * columns;
      let best = far[place];
      if (column - way >= 0 && column - way < columns) best = Math.min(best, far[place - way] + 1);
      if (above >= 0 && above < far.length) {
        best = Math.min(best, far[above] + 1);
        if (column > 0) best = Math.min(best, far[above - 1] + Math.SQRT2);
        if (column < columns - 1) best = Math.min(best, far[above + 1] + Math.SQRT2);
      }
      far[place] = best;
    }
  }
  return far;
}
