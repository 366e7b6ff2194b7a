// Finds units by where they are drawn.

/** @import { Battlefield } from "./battlefield.js" */

/**
 * The slot of the unit under a point, or else of the nearest within `slack` of it.
 * @param {Battlefield} field
 * @param {[number, number]} point
 * @param {number} slack
 * @param {number} reach A unit whose centre is this near counts, however small it is.
 */
export function unitAt(field, [x, y], slack, reach) {
  const { units } = field;
  let found;
  let best = Infinity;
  for (let slot = 0; slot < units.count; slot++) {
    const across = field.xOf(slot) - x;
    const down = field.yOf(slot) - y;
    const distance = Math.sqrt(across * across + down * down);
    if (distance > Math.max(units.radius[slot] + slack, reach) || distance >= best) continue;
    best = distance;
    found = slot;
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
  const slots = [];
  for (let slot = 0; slot < units.count; slot++) {
    if (units.player[slot] !== player) continue;
    const x = field.xOf(slot);
    const y = field.yOf(slot);
    const radius = units.radius[slot];
    if (x + radius >= left && x - radius <= right && y + radius >= top && y - radius <= bottom) slots.push(slot);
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
 * @param {number} radius
 */
export function isFreeSite(field, x, y, radius) {
  const { units } = field;
  for (let slot = 0; slot < units.count; slot++) {
    if (field.kindAt(slot).domain !== "Static") continue;
    if (Math.hypot(units.x[slot] - x, units.y[slot] - y) < units.radius[slot] + radius) return false;
  }
  return field.ground.hasRoom(x, y, radius);
}
