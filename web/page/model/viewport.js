// Decides what to ask the server to show: the whole map while that is cheap, and else what is around the screen.

import { unitsInAll } from "./battlefield.js";

/** @import { Look } from "../net/protocol.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Battlefield } from "./battlefield.js" */

/** With more units in sight than the first it crops, until there are fewer than the second. */
const MANY_UNITS = 4000;
const FEW_UNITS = 3000;
/** How far the area reaches beyond each edge, as a share of the screen. */
const PADDING = 0.35;

export class Viewport {
  /** @type {Look | undefined} */
  #sent;
  #isCrowded = false;

  /**
   * The look to send, if the last one no longer does.
   * @param {Camera} camera
   * @param {Pick<Battlefield, "minimap" | "ground" | "longestSight">} field
   * @returns {Look | undefined}
   */
  update(camera, { minimap, ground, longestSight }) {
    if (minimap) this.#isCrowded = unitsInAll(minimap) > (this.#isCrowded ? FEW_UNITS : MANY_UNITS);
    const [left, top, right, bottom] = camera.bounds;
    // Units beyond the screen light the fog on it.
    const padded = (/** @type {number} */ share) => {
      const x = (right - left) * share + longestSight;
      const y = (bottom - top) * share + longestSight;
      const low = [left - x, top - y].map((part) => Math.max(0, Math.floor(part)));
      return [...low, Math.ceil(Math.min(ground.width, right + x)), Math.ceil(Math.min(ground.height, bottom + y))];
    };
    const whole = [0, 0, Math.ceil(ground.width), Math.ceil(ground.height)];
    const wanted = this.#isCrowded ? padded(PADDING) : whole;
    const held = this.#sent?.area ?? whole;
    const needed = this.#isCrowded ? padded(PADDING / 4) : whole;
    if (this.#sent && covers(held, needed) && size(held) <= 2 * size(wanted)) return undefined;
    this.#sent = { area: covers(wanted, whole) ? null : wanted, minimap: true };
    return this.#sent;
  }
}

/**
 * @param {number[]} outer
 * @param {number[]} inner
 */
export function covers(outer, inner) {
  return outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3];
}

/** @param {number[]} area */
function size([left, top, right, bottom]) {
  return (right - left) * (bottom - top);
}
