// Buildings that are not finished.

/** @import { Battlefield } from "./battlefield.js" */
/** @import { Kind } from "./rules.js" */
/** @import { Selection } from "./selection.js" */

/**
 * How far a building is, and the seconds that it still needs, unless it is finished.
 * @param {Battlefield} field
 * @param {number} slot
 */
export function progressOf(field, slot) {
  const { units, rules } = field;
  const done = units.detail("construction", units.id[slot])?.done;
  if (typeof done !== "number") return undefined;
  const ticks = Math.max(0, done - units.tick);
  return { share: Math.max(0, 1 - ticks / field.kindAt(slot).build_time), seconds: ticks / rules.tickRate };
}

/**
 * The slots of the sites in view.
 * @param {Battlefield} field
 */
function sitesOf({ units }) {
  return units.holdersOf("construction").flatMap((id) => units.slotOf(id) ?? []);
}

/**
 * Whether a site in view is selected.
 * @param {Battlefield} field
 * @param {Selection} selection
 */
export function hasSite({ units }, selection) {
  return units.holdersOf("construction").some((id) => selection.members.has(id));
}

/**
 * The seconds until the first of some selected units is finished, if all of them are sites.
 * @param {Battlefield} field
 * @param {Selection} selection
 * @param {(kind: Kind) => boolean} suits
 */
export function secondsUntilBuilt(field, selection, suits) {
  if (!sitesOf(field).some((slot) => suits(field.kindAt(slot)))) return undefined;
  const count = selection.census().reduce((sum, [kind, units]) => sum + (suits(kind) ? units : 0), 0);
  const slots = selection.slots().filter((slot) => suits(field.kindAt(slot)));
  const waits = slots.flatMap((slot) => progressOf(field, slot)?.seconds ?? []);
  return count > 0 && waits.length === count ? waits.reduce((a, b) => Math.min(a, b)) : undefined;
}
