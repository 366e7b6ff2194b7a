// Terrains, their fog and remembered buildings, from a real server to the screen.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Rig } from "./rig.js";

/** @import { Tab } from "./rig.js" */

/** @param {{red: number, green: number, blue: number}} colour */
const lightOf = ({ red, green, blue }) => red + green + blue;

/**
 * @param {Tab} tab
 * @param {number[][]} points
 */
function sees(tab, points) {
  return tab.read(({ stage }, /** @type {number[][]} */ points) => {
    const { bytes, columns } = stage.field.fog;
    return points.map(([x, y]) => bytes[2 * (y * columns + x)] >= 128);
  }, points);
}

test("each terrain has its look, and a changed tile gets its new one", async (context) => {
  const rig = await Rig.of(context);
  const { spectator_link } = await rig.serve("vale.ron", ["--bot", "0=idle", "--bot", "1=idle"]);
  const tab = await rig.open(spectator_link);
  await tab.until(() => tab.read(({ stage }) => stage?.field.hasView && stage.relief !== undefined));
  const grass = { x: 50, y: 9 };
  const [lake, road] = [await tab.colourAt({ x: 19, y: 24 }), await tab.colourAt({ x: 36, y: 26 })];
  assert(lake.blue > lake.red + 40 && road.red > road.green + 80, JSON.stringify({ lake, road }));
  const before = await tab.colourAt(grass);
  assert(lightOf(await tab.colourAt({ x: 17, y: 6 })) > lightOf(before), "the hill is lighter");

  /** @param {number[][]} runs */
  const lay = async (runs) => {
    await tab.read(({ stage }, runs) => {
      stage.field.ground.change(runs, true);
      stage.relief?.refresh();
    }, runs);
    return tab.colourAt(grass);
  };
  const flooded = await lay([3, 4, 5].map((row) => [23, row, 4, 2]));
  assert(flooded.blue > flooded.red + 40, "the grass is under water");
  assert.deepEqual(await lay([]), before);
});

test("the fog agrees with the server, and a building that is left behind is drawn dimmed", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("vale.ron", ["--bot", "1=idle"])).link);
  await tab.begin();
  await tab.page.keyboard.press("Home");
  const [onHill, behindForest, beyondLake] = [
    [21, 5],
    [11, 17],
    [21, 27],
  ];
  await tab.until(() => tab.read(({ stage }) => stage.field.fog.isSettled));
  assert.deepEqual(await sees(tab, [onHill, behindForest, beyondLake]), [false, false, true]);
  const units = await tab.units();
  const strangers = units.filter((unit) => unit.player === 1).map(({ x, y }) => [x, y].map(Math.round));
  assert.deepEqual(strangers, [beyondLake]);
  const heading = await tab.read(({ stage: { field } }) => field.units.heading[field.units.slotOf(1) ?? 0]);
  assert.equal(heading, Math.PI / 2);

  const roof = { x: 29, y: 16 };
  const seen = await tab.colourAt(roof);
  await tab.click(roof);
  await tab.shows("#squad-facts", "Neutral");
  await tab.click(units[0]);
  await tab.shows("#squad-facts", "Engineer");
  await tab.click({ x: 56, y: 11 }, "right");
  await tab.until(() => tab.read(({ stage }) => [...stage.field.remembered].length === 1));
  const [dim, fog] = [await tab.colourAt(roof), await tab.colourAt({ x: 29, y: 22 })].map(lightOf);
  assert(fog + 50 < dim && dim < 0.7 * lightOf(seen), `${fog}, ${dim}, ${lightOf(seen)}`);
});
