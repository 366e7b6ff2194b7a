// Makes the noise that gives ground, rock and fire their grain.

/** @import { Raster } from "./gl.js" */

const NOISE_SIDE = 256;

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
