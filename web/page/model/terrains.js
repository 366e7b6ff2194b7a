// What the page makes of a terrain: how it looks follows from what it does, so a scenario's own need no art.

/** @import { Terrain } from "../net/protocol.js" */

/** The movement class of a kind that names none. */
export const LAND = "land";
export const GROUND = 0;
export const ROCK = 1;
const WATER = 2;

/** The surfaces that the shader has. */
export const Surface = Object.freeze({ soil: 0, rock: 1, water: 2, woods: 3, firm: 4, boggy: 5, barred: 6 });

const OPEN = { speed: {}, height: 0, blocks_shots: false, blocks_sight: false, colour: null };

/** @type {Terrain[]} Those of a scene without `ground`. That is of the engine's rules 1, where rock hid nothing. */
export const OLD_TERRAINS = [
  { ...OPEN, name: "ground", speed: { [LAND]: 1 } },
  { ...OPEN, name: "rock", blocks_shots: true },
  { ...OPEN, name: "water", speed: { boat: 1 } },
];

/** @typedef {{surface: number, colour: number[]}} Look The colour is red, green and blue. */

/**
 * @param {Terrain} terrain
 * @param {string} movementClass
 */
export function admits(terrain, movementClass) {
  return Object.hasOwn(terrain.speed, movementClass);
}

/**
 * A look for each terrain.
 * @param {Terrain[]} terrains
 * @returns {Look[]}
 */
export function looksOf(terrains) {
  const sailors = Object.keys(terrains[WATER].speed).filter((it) => !admits(terrains[GROUND], it));
  return terrains.map((terrain, number) => {
    const isWet = number === WATER || sailors.some((it) => admits(terrain, it));
    const { surface, colour } = lookOf(terrain, isWet);
    return { surface, colour: terrain.colour ?? colour };
  });
}

/**
 * @param {Terrain} terrain
 * @param {boolean} isWet
 * @returns {Look}
 */
function lookOf(terrain, isWet) {
  const { speed, blocks_shots, blocks_sight, colour } = terrain;
  const isWalkable = admits(terrain, LAND);
  if (!isWalkable && blocks_shots) return { surface: Surface.rock, colour: [102, 105, 108] };
  if (blocks_sight) return { surface: Surface.woods, colour: [50, 88, 48] };
  if (!isWalkable && isWet) return { surface: Surface.water, colour: [40, 92, 128] };
  if (!isWalkable) return { surface: Surface.barred, colour: [92, 62, 54] };
  // Only its colour tells a ford from a bridge.
  if (isWet && (!colour || colour[2] > colour[0])) return { surface: Surface.water, colour: [70, 118, 132] };
  if (speed[LAND] < 1) return { surface: Surface.boggy, colour: [68, 76, 52] };
  if (speed[LAND] > 1 || colour) return { surface: Surface.firm, colour: [150, 134, 102] };
  return { surface: Surface.soil, colour: [84, 99, 66] };
}
