// Battlefields from a few lines of letters, and views for them, for the tests that need no server.

import { deflateRawSync } from "node:zlib";

import { Battlefield } from "../page/model/battlefield.js";
import { OLD_TERRAINS } from "../page/model/terrains.js";

/** @import { View } from "../page/net/protocol.js" */

const SCALE = 32;
const [GROUND, ROCK, WATER] = OLD_TERRAINS;

export const TERRAINS = [
  GROUND,
  { ...ROCK, blocks_sight: true },
  WATER,
  { ...GROUND, name: "forest", blocks_sight: true },
  { ...GROUND, name: "ramp", height: 1 },
  { ...GROUND, name: "hill", height: 2 },
];
/** @type {Record<string, number>} */
export const TERRAIN = { ".": 0, "@": 1, W: 2, F: 3, "/": 4, H: 5 };

export const KIND = { scout: 0, plane: 1, fort: 2, dock: 3 };
const DOMAINS = ["Ground", "Air", "Static", "Static"];
export const SIGHT = 16;

/**
 * @param {string[]} rows A letter of `TERRAIN` for each tile.
 * @param {number} [tile]
 */
export async function fieldOf(rows, tile = 1) {
  const tiles = deflateRawSync(Uint8Array.from(rows.join(""), (letter) => TERRAIN[letter])).toString("base64");
  const kinds = Object.keys(KIND).map((name, it) => ({ name, radius: 1, speed: 5, domain: DOMAINS[it], sight: SIGHT }));
  const ground = { terrains: TERRAINS, tiles, moves: ["land", "land", "land", "boat"] };
  const map = { width: rows[0].length, height: rows.length, tile_size: tile, walls: "", obstacles: [], ground };
  const scene = { ...map, tick_rate: 30, scale: SCALE, kinds, orders: [], rules: null };
  const field = new Battlefield(/** @type {any} */ (scene), () => {});
  await field.ground.loaded;
  return field;
}

/**
 * One of player 0's.
 * @param {number} id
 * @param {number} kind
 * @param {number} x
 * @param {number} y
 */
export function unit(id, kind, x, y) {
  return { id, player: 0, kind, x: SCALE * x, y: SCALE * y, radius: 1 };
}

/** @param {number[][]} runs */
export function tileChanges(...runs) {
  return { name: "map.tiles", value: runs, ids: [] };
}

/**
 * Shows the next tick at once.
 * @param {Battlefield} field
 * @param {Partial<View>} parts
 */
export function show(field, parts) {
  const tick = field.units.tick + 1;
  const lists = { gone: [], units: [], moves: "", details: [], events: [] };
  const rest = { hash: null, complete: false, awaits_step: false, status: null, overview: null, minimap: null };
  field.receive({ number: tick, tick, ...lists, ...rest, ...parts }, tick);
  field.playhead.jump(tick);
  field.advance(tick);
}
