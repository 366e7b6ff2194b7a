// Makes the textures that the terrain is shaded from: the shape of the walls, and noise.

/** @import { Ground } from "../model/ground.js" */
/** @import { Raster } from "./gl.js" */

/** The most texels along a side. Every WebGL2 has textures of this size. */
const TEXELS = 2048;
/** A byte's steps for each texel of distance from a wall's edge, which is 128. */
export const RELIEF_STEPS = 16;
const NOISE_SIDE = 256;

/**
 * For each texel: how deep it is in a wall, how much that slope faces the sun, how much shade it gets, and
 * how much wall is around it.
 * @param {Ground} ground
 * @returns {Raster & {cell: number}} `cell` is a texel's side in units.
 */
export function reliefOf(ground) {
  const step = Math.ceil(Math.max(ground.columns, ground.rows) / TEXELS);
  const columns = Math.ceil(ground.columns / step);
  const rows = Math.ceil(ground.rows / step);
  const walls = new Float32Array(columns * rows);
  for (let place = 0; place < walls.length; place++) {
    walls[place] = Number(ground.isWall((place % columns) * step, Math.floor(place / columns) * step));
  }
  const inside = distances(walls, 0, columns);
  const outside = distances(walls, 1, columns);
  const depth = inside.map((within, place) => (within > 0 ? within - 0.5 : 0.5 - outside[place]));
  const at = (/** @type {number} */ column, /** @type {number} */ row) =>
    depth[Math.max(0, Math.min(row, rows - 1)) * columns + Math.max(0, Math.min(column, columns - 1))];
  const bytes = new Uint8ClampedArray(4 * walls.length);
  for (let place = 0; place < walls.length; place++) {
    const column = place % columns;
    const row = Math.floor(place / columns);
    const across = at(column + 1, row) - at(column - 1, row);
    const down = at(column, row + 1) - at(column, row - 1);
    bytes[4 * place] = 128 + depth[place] * RELIEF_STEPS;
    bytes[4 * place + 1] = 128 + (0.6 * across + 0.8 * down) * 60;
    bytes[4 * place + 2] = 128 + Math.max(at(column - 1, row - 1), at(column - 1, row - 2) - 0.5) * 110;
    bytes[4 * place + 3] = 255 * Math.exp(Math.min(0, depth[place]) / 3);
  }
  return { columns, rows, bytes: new Uint8Array(bytes.buffer), cell: step * ground.tile };
}

/**
 * How far each texel is from one with the value `goal`, by steps along and across the grid, up to 16.
 * @param {Float32Array} values
 * @param {number} goal
 * @param {number} columns
 */
function distances(values, goal, columns) {
  const far = values.map((value) => (value === goal ? 0 : 16));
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

/**
 * Noise that tiles: two cloudy channels, the sunlit slopes of the first, and a fine grain.
 * @returns {Raster}
 */
export function noise() {
  const bytes = new Uint8ClampedArray(4 * NOISE_SIDE ** 2);
  const heights = Float32Array.from({ length: NOISE_SIDE ** 2 }, (_, place) => clouds(place, 1));
  for (let place = 0; place < heights.length; place++) {
    const row = place - (place % NOISE_SIDE);
    const beyond = (row + NOISE_SIDE + ((place + 1) % NOISE_SIDE)) % heights.length;
    bytes[4 * place] = 255 * heights[place];
    bytes[4 * place + 1] = 255 * clouds(place, 2);
    bytes[4 * place + 2] = 128 + 1500 * (heights[beyond] - heights[place]);
    bytes[4 * place + 3] = 255 * random(place, 0, 3);
  }
  return { columns: NOISE_SIDE, rows: NOISE_SIDE, bytes: new Uint8Array(bytes.buffer) };
}

/**
 * @param {number} place
 * @param {number} seed
 */
function clouds(place, seed) {
  let sum = 0.5;
  for (let cells = 4, weight = 0.6; cells <= 64; cells *= 2, weight *= 0.58) {
    const x = ((place % NOISE_SIDE) * cells) / NOISE_SIDE;
    const y = (Math.floor(place / NOISE_SIDE) * cells) / NOISE_SIDE;
    const column = Math.floor(x);
    const row = Math.floor(y);
    for (let corner = 0; corner < 4; corner++) {
      const across = x - column - (corner & 1);
      const down = y - row - (corner >> 1);
      const angle = 2 * Math.PI * random((column + (corner & 1)) % cells, (row + (corner >> 1)) % cells, seed + cells);
      sum += weight * fade(across) * fade(down) * (across * Math.cos(angle) + down * Math.sin(angle));
    }
  }
  return sum;
}

/** @param {number} offset */
function fade(offset) {
  const near = 1 - Math.abs(offset);
  return near * near * (3 - 2 * near);
}

/**
 * From 0 to 1, and the same in every browser.
 * @param {number} x
 * @param {number} y
 * @param {number} seed
 */
function random(x, y, seed) {
  let bits = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1) ^ Math.imul(seed, 0x9e3779b9);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}
