// What the team sees now and has seen before. It is only for drawing: the server decides what is sent.

import { IN_RANGE, Sightlines } from "./sightlines.js";

/** @import { Ground } from "./ground.js" */

/** The most cells along a side. */
const CELLS = 512;
/** A byte's steps for each cell of distance from the edge of sight, which is 128. */
const STEPS = 32;
const BEYOND = -128 / STEPS;
/** How far an eye's true range may end beyond that of its stamp, in the stamp's cells. */
const STAMP_ERROR = 1.5;

export class Fog {
  version = 0;
  /** @type {number[]} For each eye: x, y and sight, in cells. */
  #eyes = [];
  #ground;
  #sightlines;
  /** 1 for each cell that the terrain lets some eye see. */
  #clear;
  /** Whether the last `finish` knew the tiles. */
  #knewGround = false;

  /** @param {Ground} ground */
  constructor(ground) {
    const { width, height } = ground;
    /** A cell's side in units. */
    this.cell = Math.max(1, Math.max(width, height) / CELLS);
    this.columns = Math.ceil(width / this.cell);
    this.rows = Math.ceil(height / this.cell);
    /** Two bytes a cell: how deep it is in sight, and the deepest that it has been. */
    this.bytes = new Uint8Array(2 * this.columns * this.rows);
    /** The same depth in cells, and the place of the eye that gives it. */
    this.depth = new Float32Array(this.columns * this.rows).fill(BEYOND);
    this.eye = new Int32Array(this.columns * this.rows);
    this.#ground = ground;
    this.#sightlines = new Sightlines(ground, this.cell);
    this.#clear = new Uint8Array(this.columns * this.rows);
  }

  /** Whether the same eyes would give the same fog again. After a rush of new ones, that takes a few updates. */
  get isSettled() {
    return this.#knewGround && this.#sightlines.isSettled;
  }

  forget() {
    this.bytes.fill(0);
    this.version++;
  }

  /**
   * Adds an eye to the next `finish`.
   * @param {number} x
   * @param {number} y
   * @param {number} sight
   * @param {boolean} [seesOver] Whether no ground hides anything from it.
   */
  see(x, y, sight, seesOver = false) {
    // What it saw through walls that are not unpacked yet would stay explored.
    if (!this.#ground.isLoaded) return;
    this.#sightlines.see(x, y, sight, seesOver);
    const { cell, columns, rows } = this;
    const column = Math.min(columns - 1, Math.floor(x / cell));
    const row = Math.min(rows - 1, Math.floor(y / cell));
    const eye = this.#eyes.push(x / cell, y / cell, sight / cell) - 3;
    this.#offer(column, row, eye);
  }

  /** Hands each cell's best eye on to its neighbours, down the map and up again. More eyes cost no more. */
  finish() {
    const { columns, rows, depth, bytes } = this;
    for (const down of [1, -1]) {
      for (let row = down > 0 ? 0 : rows - 1; row >= 0 && row < rows; row += down) {
        for (let column = 0; column < columns; column++) this.#handOn(column, row, 1, 0);
        for (let column = columns - 1; column >= 0; column--) {
          this.#handOn(column, row, -1, 0);
          this.#handOn(column, row, 0, down);
        }
      }
    }
    const hasShadows = this.#sightlines.finish();
    if (hasShadows) this.#findClear();
    for (let cell = 0; cell < depth.length; cell++) {
      const most = hasShadows && depth[cell] > BEYOND ? this.#shadowLimit(cell) : 255;
      bytes[2 * cell] = Math.min(most, 128 + depth[cell] * STEPS);
      bytes[2 * cell + 1] = Math.max(bytes[2 * cell], bytes[2 * cell + 1]);
    }
    depth.fill(BEYOND);
    this.#eyes.length = 0;
    this.#knewGround = this.#ground.isLoaded;
    this.version++;
  }

  /** The discs give the soft edge of sight, and the stamps say where in those the ground is in the way. */
  #findClear() {
    const { columns, rows, depth } = this;
    const lines = this.#sightlines;
    const ratio = this.cell / lines.cell;
    for (let row = 0, cell = 0; row < rows; row++) {
      const line = Math.min(lines.rows - 1, Math.floor((row + 0.5) * ratio)) * lines.columns;
      for (let column = 0; column < columns; column++, cell++) {
        const weight = lines.weights[line + Math.min(lines.columns - 1, Math.floor((column + 0.5) * ratio))];
        // Deep in a disc, a cell that is only in a stamp's fringe is hidden from that disc's eye.
        this.#clear[cell] = Number(weight >= IN_RANGE || (weight > 0 && depth[cell] * ratio < STAMP_ERROR));
      }
    }
  }

  /**
   * The highest byte that the shadows leave a cell. Its neighbours count too, which softens a shadow's edge.
   * @param {number} cell
   */
  #shadowLimit(cell) {
    const { columns } = this;
    const clear = this.#clear;
    const column = cell % columns;
    const west = column > 0 ? -1 : 0;
    const east = column < columns - 1 ? 1 : 0;
    const above = cell >= columns ? cell - columns : cell;
    const below = cell + columns < clear.length ? cell + columns : cell;
    const sides = clear[cell + west] + clear[cell + east] + clear[above] + clear[below];
    const corners = clear[above + west] + clear[above + east] + clear[below + west] + clear[below + east];
    const byte = (255 * (4 * clear[cell] + 2 * sides + corners)) / 16;
    return clear[cell] ? Math.max(byte, 144) : Math.min(byte, 112);
  }

  /**
   * @param {number} column
   * @param {number} row
   * @param {number} across
   * @param {number} down
   */
  #handOn(column, row, across, down) {
    const cell = row * this.columns + column;
    if (this.depth[cell] > BEYOND) this.#offer(column + across, row + down, this.eye[cell]);
  }

  /**
   * @param {number} column
   * @param {number} row
   * @param {number} eye
   */
  #offer(column, row, eye) {
    if (column < 0 || row < 0 || column >= this.columns || row >= this.rows) return;
    const x = column + 0.5 - this.#eyes[eye];
    const y = row + 0.5 - this.#eyes[eye + 1];
    const depth = this.#eyes[eye + 2] - Math.sqrt(x * x + y * y);
    const cell = row * this.columns + column;
    if (depth <= this.depth[cell]) return;
    this.depth[cell] = depth;
    this.eye[cell] = eye;
  }
}
