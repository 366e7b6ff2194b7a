// What the team sees now and has seen before. It is only for drawing: the server decides what is sent.

/** The most cells along a side. */
const CELLS = 512;
/** A byte's steps for each cell of distance from the edge of sight, which is 128. */
const STEPS = 32;
const BEYOND = -128 / STEPS;

export class Fog {
  version = 0;
  /** @type {number[]} For each eye: x, y and sight, in cells. */
  #eyes = [];

  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    /** A cell's side in units. */
    this.cell = Math.max(1, Math.max(width, height) / CELLS);
    this.columns = Math.ceil(width / this.cell);
    this.rows = Math.ceil(height / this.cell);
    /** Two bytes a cell: how deep it is in sight, and the deepest that it has been. */
    this.bytes = new Uint8Array(2 * this.columns * this.rows);
    /** The same depth in cells, and the place of the eye that gives it. */
    this.depth = new Float32Array(this.columns * this.rows).fill(BEYOND);
    this.eye = new Int32Array(this.columns * this.rows);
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
   */
  see(x, y, sight) {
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
    for (let cell = 0; cell < depth.length; cell++) {
      bytes[2 * cell] = Math.min(255, 128 + depth[cell] * STEPS);
      bytes[2 * cell + 1] = Math.max(bytes[2 * cell], bytes[2 * cell + 1]);
    }
    depth.fill(BEYOND);
    this.#eyes.length = 0;
    this.version++;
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
