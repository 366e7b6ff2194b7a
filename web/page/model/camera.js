// Which part of the map is on screen. Screen lengths are CSS pixels.

/** Pixels a unit, at most. */
const CLOSEST = 64;
/** How far the panels reach into the screen. */
const PANELS = 200;
/** The share of the way to the wanted zoom that is left after a second. */
const EASE = 1e-7;

export class Camera {
  x = 0;
  y = 0;
  /** Pixels a unit. */
  zoom = 1;
  width = 1;
  height = 1;
  #map;
  /** @type {{zoom: number, left: number, top: number} | undefined} */
  #wanted;

  /** @param {{width: number, height: number}} map */
  constructor(map) {
    this.#map = map;
  }

  /** The zoom at which the whole map is on screen, with a margin for the panels. */
  get widest() {
    return Math.min(CLOSEST, (0.96 * this.width) / this.#map.width, (0.84 * this.height) / this.#map.height);
  }

  /** Left, top, right and bottom, in units. */
  get bounds() {
    return [...this.toWorld(0, 0), ...this.toWorld(this.width, this.height)];
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    this.width = Math.max(1, width);
    this.height = Math.max(1, height);
    this.moveTo(this.x, this.y);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} [zoom]
   */
  moveTo(x, y, zoom = this.zoom) {
    this.zoom = this.#allowed(zoom);
    // The map's edge may come so far into the screen that it clears the panels.
    const within = (/** @type {number} */ at, /** @type {number} */ side, /** @type {number} */ screen) => {
      const margin = Math.min(side / 2, Math.max(0.25 * screen, screen / 2 - PANELS) / this.zoom);
      return Math.max(margin, Math.min(at, side - margin));
    };
    this.x = within(x, this.#map.width, this.width);
    this.y = within(y, this.#map.height, this.height);
  }

  showAll() {
    this.moveTo(this.#map.width / 2, this.#map.height / 2, 0);
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.moveTo(this.x + right / this.zoom, this.y + down / this.zoom);
  }

  /**
   * Begins to zoom, about a point of the screen that stays where it is.
   * @param {number} factor
   * @param {number} [left]
   * @param {number} [top]
   */
  zoomBy(factor, left = this.width / 2, top = this.height / 2) {
    this.#wanted = { zoom: this.#allowed((this.#wanted?.zoom ?? this.zoom) * factor), left, top };
  }

  /** @param {number} seconds */
  advance(seconds) {
    if (!this.#wanted) return;
    const { zoom: wanted, left, top } = this.#wanted;
    const [x, y] = this.toWorld(left, top);
    const zoom = wanted * (this.zoom / wanted) ** (EASE ** seconds);
    this.moveTo(x - (left - this.width / 2) / zoom, y - (top - this.height / 2) / zoom, zoom);
    if (Math.abs(zoom / wanted - 1) < 0.002 || this.zoom !== zoom) this.#wanted = undefined;
  }

  /**
   * @param {number} left
   * @param {number} top
   * @returns {[number, number]}
   */
  toWorld(left, top) {
    return [this.x + (left - this.width / 2) / this.zoom, this.y + (top - this.height / 2) / this.zoom];
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]}
   */
  toScreen(x, y) {
    return [(x - this.x) * this.zoom + this.width / 2, (y - this.y) * this.zoom + this.height / 2];
  }

  /** @param {number} zoom */
  #allowed(zoom) {
    return Math.max(this.widest, Math.min(zoom, CLOSEST));
  }
}
