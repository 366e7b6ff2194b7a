// The buildings that the team knows of and does not see. They may be gone by now.

import { partsOf } from "./outline.js";

/** @import { RememberedBuilding } from "../net/protocol.js" */
/** @import { Part } from "./outline.js" */

/** @typedef {{player: number, kind: number, x: number, y: number, radius: number, parts: Part[]}} Building */

export class Remembered {
  /** @type {Map<string, Building>} A building has no id, so its key is all that is said of it. */
  #buildings = new Map();
  #scale;

  /** @param {number} scale */
  constructor(scale) {
    this.#scale = scale;
  }

  [Symbol.iterator]() {
    return this.#buildings.values();
  }

  clear() {
    this.#buildings.clear();
  }

  /**
   * @param {RememberedBuilding[]} forgotten
   * @param {RememberedBuilding[]} added
   */
  change(forgotten, added) {
    for (const building of forgotten) this.#buildings.delete(JSON.stringify(building));
    for (const building of added) {
      const { player, kind, radius, shapes } = building;
      const [x, y] = [building.x / this.#scale, building.y / this.#scale];
      this.#buildings.set(JSON.stringify(building), { player, kind, x, y, radius, parts: partsOf(shapes) });
    }
  }
}
