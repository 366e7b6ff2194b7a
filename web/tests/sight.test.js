// The page's fog against the engine's rule of sight, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";

import { Fog } from "../page/model/fog.js";
import { Ground } from "../page/model/ground.js";
import { KIND, SIGHT, TERRAIN, TERRAINS, fieldOf, show, tileChanges, unit } from "./fields.js";

/** @import { Battlefield } from "../page/model/battlefield.js" */

let now = 0;

/**
 * Gives the test of whether a point is in sight, after one update.
 * @param {Battlefield} field
 */
function look(field) {
  field.updateFog((player) => player === 0, (now += 60));
  const { bytes, columns } = field.fog;
  return (/** @type {number} */ x, /** @type {number} */ y) =>
    bytes[2 * (Math.floor(y) * columns + Math.floor(x))] >= 128;
}

/**
 * A square map on which every so many tiles one has another terrain than ground.
 * @param {number} side
 * @param {number} rarity
 */
function scattered(side, rarity) {
  let seed = 7;
  const letter = () => "@WF/H"[(seed = (seed * 48271) % 0x7fffffff) % (5 * rarity)] ?? ".";
  return Array.from({ length: side }, () => Array.from({ length: side }, letter).join(""));
}

/**
 * The engine's rule, between the centres of two tiles. A line through a corner may go either way round it.
 * @param {string[]} rows
 * @param {number[]} from
 * @param {number[]} to
 * @param {number} lean It decides the way round a corner.
 */
function isClear(rows, [column, row], [lastColumn, lastRow], lean) {
  const terrain = () => TERRAINS[TERRAIN[rows[row][column]]];
  const level = terrain().height;
  const [across, down] = [Math.abs(lastColumn - column), Math.abs(lastRow - row)];
  for (let left = across + down - 1, error = down - across; left > 0; left--) {
    const goesAcross = error + lean < 0;
    if (goesAcross) column += Math.sign(lastColumn - column);
    else row += Math.sign(lastRow - row);
    error += goesAcross ? 2 * down : -2 * across;
    if (terrain().blocks_sight || terrain().height > level) return false;
  }
  return true;
}

test("the fog hides what the engine's line of sight hides, from any place and level", async () => {
  const rows = scattered(40, 12);
  const field = await fieldOf(rows);
  const outcomes = { seen: 0, hidden: 0 };
  for (let place = 0; place < 40 * 40; place += 7) {
    const from = [place % 40, Math.floor(place / 40)];
    show(field, { complete: true, units: [unit(1, KIND.scout, from[0] + 0.5, from[1] + 0.5)] });
    const sees = look(field);
    for (let cell = 0; cell < 40 * 40; cell++) {
      const to = [cell % 40, Math.floor(cell / 40)];
      const isNear = Math.hypot(to[0] - from[0], to[1] - from[1]) <= SIGHT;
      const [one, other] = [0.5, -0.5].map((lean) => isNear && isClear(rows, from, to, lean));
      // Lines through several corners may be let through by the one, and stopped by the other.
      const [across, down] = [to[0] - from[0], to[1] - from[1]];
      const meetsCorner = across !== 0 && (across & -across) === (down & -down);
      if (meetsCorner && !(one && other)) continue;
      assert.equal(sees(to[0], to[1]), one, `from ${from} to ${to}`);
      if (isNear) outcomes[one ? "seen" : "hidden"]++;
    }
  }
  assert(outcomes.seen > 10_000 && outcomes.hidden > 10_000, JSON.stringify(outcomes));
});

test("a wall of tiles that touch only at their corners hides what is behind it", async () => {
  const field = await fieldOf(Array.from({ length: 9 }, (_, row) => `${".".repeat(8 - row)}@${".".repeat(row)}`));
  show(field, { units: [unit(1, KIND.scout, 1.5, 2.5)] });
  const sees = look(field);
  assert(sees(3, 4) && !sees(4, 5) && !sees(7, 8));
});

test("the walls of a scene without terrains hide nothing, as under the engine's rules 1", async () => {
  const walls = deflateRawSync(Uint8Array.of(0b100, 0, 0, 0)).toString("base64");
  const ground = new Ground({ width: 8, height: 1, tile_size: 1, walls, obstacles: [] });
  await ground.loaded;
  const fog = new Fog(ground);
  fog.see(0.5, 0.5, SIGHT);
  fog.finish();
  assert(ground.isWall(2, 0) && fog.bytes[2 * 7] >= 128);
});

test("an aircraft sees over the ground, and a unit's own sight takes the place of its kind's", async () => {
  const field = await fieldOf(Array(9).fill("....@".padEnd(40, ".")));
  show(field, { units: [unit(1, KIND.plane, 1.5, 4.5)] });
  const reach = () => {
    const sees = look(field);
    return Array.from({ length: 40 }, (_, x) => sees(x, 4)).lastIndexOf(true);
  };
  assert.equal(reach(), 1 + SIGHT);
  show(field, { details: [{ name: "unit.sight", value: 30, ids: [1] }] });
  assert.deepEqual([reach(), field.longestSight], [31, 30]);
  show(field, { units: [unit(1, KIND.scout, 1.5, 4.5)] });
  assert.equal(reach(), 4);
});

test("the whole of a large tile that blocks sight is seen, and nothing behind it", async () => {
  const field = await fieldOf(Array(3).fill("..F.."), 4);
  show(field, { units: [unit(1, KIND.scout, 2, 6)] });
  const sees = look(field);
  assert(sees(11, 6) && !sees(12, 6));
});

test("what one unit has behind a wall is not lit by another that is too far from it", async () => {
  const field = await fieldOf(Array(9).fill("..@".padEnd(40, ".")));
  show(field, { units: [unit(1, KIND.scout, 0.5, 4.5), unit(2, KIND.scout, 22.5, 4.5)] });
  const sees = look(field);
  assert(!sees(5, 4) && sees(6, 4));
});

test("the fog follows a change of the ground under a unit that stands still", async () => {
  const field = await fieldOf(["........"]);
  show(field, { units: [unit(1, KIND.scout, 0.5, 0.5)] });
  assert(look(field)(7, 0));
  for (const letter of "F.H") {
    show(field, { details: [tileChanges([4, 0, 1, TERRAIN[letter]])] });
    assert.equal(look(field)(7, 0), letter === ".");
  }
});

test("10,000 scattered units get their sight over a few updates, and keep it while they march", async () => {
  const field = await fieldOf(scattered(512, 30));
  const army = (/** @type {number} */ way) =>
    Array.from({ length: 10_000 }, (_, it) => unit(it + 1, KIND.scout, 5 * (it % 100) + way, 5 * Math.floor(it / 100)));
  show(field, { units: army(0) });
  let updates = 0;
  for (; !field.fog.isSettled; updates++) look(field);
  assert(updates > 1 && updates <= 16, `it took ${updates} updates, each of a bounded cost`);
  for (let way = 0.5; way <= 4; way += 0.5) {
    const units = army(way);
    show(field, { units });
    const sees = look(field);
    const blind = units.filter(({ x, y }) => !sees(x / 32 + 1, y / 32)).length;
    assert(blind < 20, `after a way of ${way}, ${blind} units don't see the tile ahead`);
  }
});
