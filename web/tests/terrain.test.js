// What the page works out from terrains, outlines, facings and remembered buildings, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Rows } from "../page/draw/gl.js";
import { Relief } from "../page/draw/relief.js";
import { TROOP_FLOATS, packTroops } from "../page/draw/troops.js";
import { isFreeSite, unitAt, unitsIn } from "../page/model/picking.js";
import { Shape } from "../page/model/shapes.js";
import { Surface, looksOf } from "../page/model/terrains.js";
import { KIND, TERRAIN, TERRAINS, fieldOf, show, tileChanges, unit } from "./fields.js";

test("a class's walls are the terrains that don't list it, and the cliffs that it could go down", async () => {
  const { ground } = await fieldOf(["......", ".HHHHW", ".HH@HW", "./HHHW", "./HHH."]);
  const columns = [0, 1, 2, 3, 4, 5];
  const wallsOf = (/** @type {string} */ movementClass) =>
    [1, 2, 3].map((row) => columns.map((it) => (ground.isWall(it, row, movementClass) ? "#" : ".")).join(""));
  assert.deepEqual(wallsOf("land"), [".#####", ".#.#.#", ".....#"]);
  assert.deepEqual(wallsOf("boat"), ["#####.", "#####.", "#####."]);
});

test("a site is free by the movement class of what is built", async () => {
  const field = await fieldOf(Array(4).fill("....WWWW"));
  const fits = (/** @type {number} */ kind) => [2, 4, 6].map((x) => isFreeSite(field, x, 2, field.rules.kinds[kind]));
  assert.deepEqual(fits(KIND.fort), [true, false, false]);
  assert.deepEqual(fits(KIND.dock), [false, false, true]);
});

test("a terrain looks like what it does, in its own colour if it has one", () => {
  const plain = TERRAINS[TERRAIN["."]];
  const speeds = [{ land: 2 }, { land: 0.5 }, { land: 1, boat: 1 }, { boat: 1 }, {}];
  const others = speeds.map((speed) => /** @type {typeof plain} */ ({ ...plain, speed }));
  const bridge = { ...others[2], colour: [120, 80, 40] };
  const looks = looksOf([...TERRAINS, ...others, bridge]);
  const names = looks.map((look) => Object.entries(Surface).find(([, number]) => number === look.surface)?.[0]);
  assert.equal(names.join(" "), "soil rock water woods soil soil firm boggy water water barred firm");
  assert.deepEqual(looks.at(-1)?.colour, bridge.colour);
});

test("changed tiles add up, and a complete view starts from the scene's map", async () => {
  const field = await fieldOf(["..W."]);
  const row = () => [0, 1, 2, 3].map((column) => field.ground.terrainAt(column, 0));
  show(field, { details: [tileChanges([0, 0, 1, 1])] });
  show(field, { details: [tileChanges([2, 0, 2, 3])] });
  assert.deepEqual(row(), [1, 0, 3, 3]);
  show(field, { complete: true, details: [tileChanges([1, 0, 1, 2])] });
  assert.deepEqual(row(), [0, 2, 2, 0]);
  show(field, { complete: true });
  assert.deepEqual(row(), [0, 0, 2, 0]);
});

test("only what is near a change is repainted, and it looks as if it had always been so", async () => {
  const rows = Array.from({ length: 256 }, (_, row) => (row % 40 < 9 ? "@@@@...." : "........").repeat(32));
  const field = await fieldOf(rows);
  const relief = new Relief(field.ground);
  relief.takeRepainted();
  assert(!relief.isVaried);
  const runs = [..."W@HHHW"].map((letter, row) => [96, 122 + row, 32, TERRAIN[letter]]);
  const view = { complete: true, details: [tileChanges(...runs)] };
  show(field, view);
  relief.refresh();
  assert.deepEqual(relief.takeRepainted(), [{ left: 78, top: 78, right: 146, bottom: 146 }]);
  const fresh = new Relief(field.ground);
  for (const layer of /** @type {const} */ (["walls", "surfaces", "heights"])) {
    assert(Buffer.from(relief[layer]).equals(fresh[layer]), layer);
  }

  show(field, view);
  relief.refresh();
  assert.deepEqual(relief.takeRepainted(), [], "a stepped match repeats its changes in every view");
});

const OPEN = Array(32).fill(".".repeat(32));
const WALL_AND_TOWER = [
  { Rect: { offset: { x: 0, y: 0 }, size: { x: 12, y: 1 } } },
  { Circle: { offset: { x: 6, y: 0 }, radius: 2 } },
];

/** @param {import("../page/model/battlefield.js").Battlefield} field */
function rowsOf(field) {
  const rows = new Rows(TROOP_FLOATS);
  packTroops(rows, field, [0x0000ff], new Set());
  return Array.from({ length: rows.count }, (_, row) => {
    const floats = rows.floats.subarray(row * TROOP_FLOATS);
    return { x: floats[2], shape: floats[13], turns: [...floats.subarray(4, 8)] };
  });
}

test("a unit with shapes is drawn, picked and built around by those, and not by its disc", async () => {
  const field = await fieldOf(OPEN);
  const details = [{ name: "unit.shapes", value: WALL_AND_TOWER, ids: [1] }];
  show(field, { units: [unit(1, KIND.fort, 16, 16)], details });
  const isPicked = (/** @type {number} */ x, /** @type {number} */ y) => unitAt(field, [x, y], 0.1, 0) === 0;
  assert(isPicked(10.5, 16) && isPicked(22, 17.9) && !isPicked(16, 16.9));
  assert.deepEqual([unitsIn(field, 0, [9, 15, 11, 17]), unitsIn(field, 0, [15, 16.8, 17, 18])], [[0], []]);
  const fort = field.rules.kinds[KIND.fort];
  assert(isFreeSite(field, 16, 17.6, fort) && !isFreeSite(field, 11, 17.4, fort));
  assert.deepEqual(
    rowsOf(field).map(({ x, shape }) => [x, shape]),
    [
      [16, Shape.slab],
      [22, Shape.drum],
      [22, Shape.block],
    ],
  );

  show(field, { details: [{ name: "unit.shapes", value: null, ids: [1] }] });
  assert(!isPicked(10.5, 16) && isPicked(16, 16.9));
});

test("a unit comes into view with its facing, and turns the short way round", async () => {
  const field = await fieldOf(OPEN);
  const facing = (/** @type {number} */ value) => [{ name: "unit.facing", value, ids: [1] }];
  const degrees = () => rowsOf(field)[0].turns.map((turn) => Math.round((turn * 180) / Math.PI));
  show(field, { units: [unit(1, KIND.plane, 4, 4)], details: facing(350) });
  assert.deepEqual(degrees(), [350, 350, 350, 350]);
  show(field, { details: facing(20) });
  assert.deepEqual(degrees(), [350, 380, 350, 380]);
  show(field, { complete: true, units: [unit(1, KIND.plane, 4, 20)], details: facing(300) });
  assert.deepEqual(degrees(), [380, 300, 380, 300], "it faces that way wherever it moves");
});

test("buildings are remembered until they are forgotten, or a view is complete", async () => {
  const field = await fieldOf(OPEN);
  const fort = (/** @type {number} */ x) => ({ player: 1, kind: KIND.fort, x: 32 * x, y: 64, radius: 1, shapes: [] });
  const wall = { ...fort(9), shapes: [{ Rect: { offset: [1, 0], size: [4, 2] } }] };
  const news = (/** @type {string} */ name, /** @type {unknown[]} */ ...value) => ({ name, value, ids: [] });
  const drawn = () => rowsOf(field).map((row) => row.x);
  show(field, { details: [news("map.remembered", fort(3), fort(6))] });
  assert.deepEqual(drawn(), [3, 6]);
  assert.equal(unitAt(field, [3, 2], 0, 0), undefined);
  show(field, { details: [news("map.forgotten", fort(3)), news("map.remembered", wall)] });
  assert.deepEqual(drawn(), [6, 10, 10]);
  show(field, { complete: true });
  assert.deepEqual(drawn(), []);
});
