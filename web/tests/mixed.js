// Where things are in mixed.ron, and the start of a match on it.

import { Rig } from "./rig.js";

export const FACTORY = { x: 60, y: 48 };
export const ENGINEER = { x: 52, y: 44 };
export const INFANTRY = { x: 62, y: 40 };
export const TANK = { x: 68, y: 46 };
export const ENEMY_AIRCRAFT = { x: 76, y: 40 };
/** Nothing is near either. */
export const GROUND = { x: 70, y: 53 };
export const SITE = { x: 50, y: 52 };

/**
 * Begins a match against an idle bot. `sent` gives what the page has sent since its last call.
 * @param {import("node:test").TestContext} context
 * @param {import("playwright-core").BrowserContextOptions} [device]
 */
export async function playMixed(context, device) {
  const rig = await Rig.of(context);
  const { link } = await rig.serve("mixed.ron", ["--bot", "1=idle"]);
  const tab = await rig.open(link, undefined, device);
  await tab.begin();
  return { tab, page: tab.page, sent: await tab.overhear() };
}

/**
 * Pauses, so that units stay where they are whatever they are told.
 * @param {import("./rig.js").Tab} tab
 */
export async function pause(tab) {
  await tab.page.keyboard.press("k");
  await tab.shows("#banner", "Paused");
}
