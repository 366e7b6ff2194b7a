// How full a game's own bars are.

/** @import { Bar } from "../net/protocol.js" */
/** @import { Units } from "./units.js" */

/**
 * A unit has no such bar unless its component is shown, and holds numbers where the bar looks for them.
 * @param {Bar} bar
 * @param {Units} units
 * @param {number} slot
 */
export function readBar({ component, field, most: length }, units, slot) {
  const health = component === "health" ? units.health[slot] : undefined;
  const value = units.detail(component, units.id[slot]) ?? health;
  const now = field === null ? value : value?.[field];
  const most = typeof length === "number" ? length : value?.[length];
  if (!Number.isFinite(now) || !Number.isFinite(most) || most <= 0) return undefined;
  return { now, most, share: Math.max(0, Math.min(1, now / most)) };
}

/**
 * As 0xRRGGBB.
 * @param {Bar} bar
 */
export function colourOfBar({ colour: [red, green, blue] }) {
  return (red << 16) | (green << 8) | blue;
}
