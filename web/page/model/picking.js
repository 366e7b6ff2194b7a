// Finds units by where they are drawn.

import { gapTo, innerRadius } from "./outline.js";

/** @import { Battlefield } from "./battlefield.js" */
/** @import { Kind } from "./rules.js" */

/**
 * The slot of the unit under a point, or else of the nearest within `slack` of it.
 * @param {Battlefield} field
 * @param {[number, number]} point
 * @param {number} slack
 * @param {number} reach A unit whose centre is this near counts, however small it is.
 */
export function unitAt(field, [x, y], slack, reach) {
  const { units } = field;
  /** @type {number | undefined} */
  let found;
  let best = Infinity;
  const offer = (/** @type {number} */ slot, /** @type {number} */ distance, /** @type {number} */ radius) => {
    if (distance > Math.max(radius + slack, reach) || distance >= best) return;
    best = distance;
    found = slot;
  };
  for (let slot = 0; slot < units.count; slot++) {
    const across = x - field.xOf(slot);
    const down = y - field.yOf(slot);
    const parts = units.partsAt(slot);
    if (!parts) offer(slot, Math.sqrt(across * across + down * down), units.radius[slot]);
    // A part's middle line counts as a disc's centre does.
    else for (const part of parts) offer(slot, gapTo(part, across, down) + innerRadius(part), innerRadius(part));
  }
  return found;
}

/**
 * The slots of a player's units that reach into an area.
 * @param {Battlefield} field
 * @param {number} player
 * @param {number[]} area Left, top, right and bottom.
 */
export function unitsIn(field, player, [left, top, right, bottom]) {
  const { units } = field;
  /** @type {(x: number, y: number, across: number, down: number) => boolean} */
  const meets = (x, y, across, down) =>
    x + across >= left && x - across <= right && y + down >= top && y - down <= bottom;
  const slots = [];
  for (let slot = 0; slot < units.count; slot++) {
    if (units.player[slot] !== player) continue;
    const x = field.xOf(slot);
    const y = field.yOf(slot);
    const radius = units.radius[slot];
    const isIn = units.partsAt(slot)?.some((it) => meets(x + it.x, y + it.y, it.halfWidth, it.halfHeight));
    if (isIn ?? meets(x, y, radius, radius)) slots.push(slot);
  }
  return slots;
}

export const EVERYWHERE = [-Infinity, -Infinity, Infinity, Infinity];

/**
 * Where the unit is that is nearest to the middle of some. The middle itself may be empty.
 * @param {Battlefield} field
 * @param {number[]} slots
 * @returns {[number, number] | undefined}
 */
export function middleOf({ units }, slots) {
  if (slots.length === 0) return undefined;
  const x = slots.reduce((sum, slot) => sum + units.x[slot], 0) / slots.length;
  const y = slots.reduce((sum, slot) => sum + units.y[slot], 0) / slots.length;
  const away = (/** @type {number} */ slot) => (units.x[slot] - x) ** 2 + (units.y[slot] - y) ** 2;
  const heart = slots.reduce((best, slot) => (away(slot) < away(best) ? slot : best));
  return [units.x[heart], units.y[heart]];
}

/**
 * Whether a building fits at a point, as far as this client can tell.
 * @param {Battlefield} field
 * @param {number} x
 * @param {number} y
 * @param {Pick<Kind, "radius" | "moves">} kind
 */
export function isFreeSite(field, x, y, { radius, moves }) {
  const { units } = field;
  for (let slot = 0; slot < units.count; slot++) {
    if (field.kindAt(slot).domain !== "Static") continue;
    const across = x - units.x[slot];
    const down = y - units.y[slot];
    const overlaps = units.partsAt(slot)?.some((part) => gapTo(part, across, down) < radius);
    if (overlaps ?? Math.hypot(across, down) < units.radius[slot] + radius) return false;
  }
  return field.ground.hasRoom(x, y, radius, moves);
}
