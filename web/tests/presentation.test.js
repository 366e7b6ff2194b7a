// What the page makes of a game's own looks, counters, bars and buttons.

import assert from "node:assert/strict";
import { appendFile, cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { deflateSync, gzipSync } from "node:zlib";

import { actionsFor, buttonsOf } from "../page/input/actions.js";
import { Rules } from "../page/model/rules.js";
import { Shape } from "../page/model/shapes.js";
import { Rig, beside } from "./rig.js";

/** @import { Tab } from "./rig.js" */

/**
 * A PNG file of a red pixel and a blue one above two more, whose header may claim another size.
 * @param {number} side
 */
function png(side = 2) {
  const word = (/** @type {number} */ number) => Buffer.from(Uint32Array.of(number).buffer).reverse();
  const chunk = (/** @type {string} */ name, /** @type {Buffer} */ body) => {
    const named = Buffer.concat([Buffer.from(name), body]);
    // A gzip file ends with the same checksum and a length.
    return [word(body.length), named, gzipSync(named).subarray(-8, -4).reverse()];
  };
  const row = [0, 255, 0, 0, 0, 0, 255];
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    ...chunk("IHDR", Buffer.concat([word(side), word(side), Buffer.of(8, 2, 0, 0, 0)])),
    ...chunk("IDAT", deflateSync(Buffer.of(...row, ...row))),
    ...chunk("IEND", Buffer.of()),
  ]);
}

/** @param {Rig} rig */
async function writeHarbour(rig) {
  const folder = join(rig.folder, "harbour");
  await cp(beside("harbour"), folder, { recursive: true });
  await mkdir(join(folder, "images"));
  const images = { buoy: png(), cut: png().subarray(0, 30), huge: png(60_000) };
  for (const [name, bytes] of Object.entries(images)) await writeFile(join(folder, "images", `${name}.png`), bytes);
  return folder;
}

/** @param {Tab} tab */
function shapesIn(tab) {
  return tab.read(({ stage }) => Object.fromEntries(stage.field.rules.kinds.map((it) => [it.name, it.shape])));
}

/** @param {Tab} tab */
function offered(tab) {
  return tab.page.locator("#commands .title").allTextContents();
}

/**
 * The rules of a game that extends the standard one.
 * @param {object[]} buttons
 */
function extension(buttons) {
  const kind = (/** @type {string} */ name, domain = "Air") => ({ name, radius: 1, speed: 5, domain, sight: null });
  const plain = { kinds: [], unit: null, point: null, kind: null, choices: [] };
  const scene = {
    game: { game: "isles" },
    kinds: [kind("aircraft"), kind("skiff"), kind("factory", "Static")],
    orders: ["Move", "Produce", "Cast"].map((name) => ({ name, fields: ["to", "queue"] })),
    rules: { kinds: [{}, {}, { produces: [0] }], victory: null },
    presentation: { buttons: buttons.map((button) => ({ ...plain, label: "Cast", order: "Cast", ...button })) },
  };
  return new Rules(/** @type {any} */ (scene));
}

test("a game that extends the standard one keeps its figures only for the standard kinds", () => {
  assert.deepEqual(
    extension([]).kinds.map((kind) => kind.shape),
    [Shape.aircraft, Shape.pawn, Shape.factory],
  );
});

test("a declared key yields to a control that is on offer with it, and a row of keys yields to the declared one", () => {
  const keys = [{ key: "M" }, { key: "M", kinds: ["factory"] }, { key: "q" }, { key: "Q" }, { key: "D" }, { key: "1" }];
  const rules = extension(keys);
  assert.deepEqual(
    buttonsOf(rules).map(({ key, lostKey }) => lostKey?.reason ?? key),
    [
      "The key M is taken by Move.",
      "M",
      "Q",
      "The key Q is taken by Cast.",
      "The key D is taken by Queue.",
      "The key 1 is no Latin letter.",
    ],
  );
  assert.equal(actionsFor(rules, [rules.kinds[2]]).find(({ order }) => order === "Produce")?.key, "W");
});

test("a game in Lua is drawn and played by what it declares, also after its script is saved", async (context) => {
  const rig = await Rig.of(context);
  const folder = await writeHarbour(rig);
  const tab = await rig.open((await rig.start(["play", "--game", folder, "--http", "127.0.0.1:0"])).link);
  const { keyboard } = tab.page;
  await tab.begin();
  await tab.shows("#match-goals", "Ship <i>wood</i>.");
  await tab.shows("#account", "<u>Wood</u>0");

  const shapes = await tab.until(
    () => shapesIn(tab),
    ({ buoy }) => buoy === Shape.image,
  );
  assert.deepEqual([shapes.ferry, shapes.raft], [Shape.boat, Shape.pawn]);
  assert.deepEqual([shapes.wreck, shapes.reef], [Shape.block, Shape.block], "a bad image leaves a neutral figure");
  const [[ferry], [buoy], [pine]] = await Promise.all(["ferry", "buoy", "pine"].map((kind) => tab.units(kind)));
  const left = await tab.colourAt({ x: buoy.x - 1, y: buoy.y });
  const right = await tab.colourAt({ x: buoy.x + 1, y: buoy.y });
  assert(left.red > 200 && left.blue < 60 && right.blue > 200 && right.red < 60, JSON.stringify([left, right]));

  assert.deepEqual(await offered(tab), ["<s>Beg</s>"]);
  await tab.click(ferry);
  await tab.button("Sail").waitFor();
  assert.deepEqual(await offered(tab), ["Sail", "Load", "Build", "<s>Beg</s>"]);
  assert.match((await tab.button("Load").getAttribute("title")) ?? "", /The key F is taken by Army/);

  await tab.button("Load").click();
  await tab.click(buoy);
  await tab.shows("#notices", "Load: pick a pine");
  await tab.click(pine);
  await tab.shows("#squad", "Cargo 2 / 4");
  const zoom = await tab.read(({ stage }) => stage.camera.zoom);
  const barAt = (/** @type {number} */ x) => tab.colourAt({ x: ferry.x + x, y: ferry.y - 2 - 3 / zoom });
  assert((await barAt(-1)).blue > 150 && (await barAt(1)).blue < 80, "the bar is half full");
  await tab.click(pine, "right");
  await tab.shows("#squad", "Cargo 4 / 4");

  const buildBuoy = async () => {
    await keyboard.press("b");
    await tab.shows("#hint", /Build: choose a kind\s*For 5 wood/);
    await keyboard.press("w");
    await tab.click({ x: 22, y: 14 });
  };
  await buildBuoy();
  await tab.shows("#notices", "takes <b>5</b> wood");
  await keyboard.press("d");
  await tab.shows("#account", "<u>Wood</u>7");
  await buildBuoy();
  await tab.until(async () => (await tab.units("buoy")).length === 2);
  await tab.click({ x: 20, y: 22 }, "right");
  await tab.until(async () => (await tab.units("ferry"))[0].x < 22);
  await keyboard.press("Escape");
  await keyboard.press("d");
  await tab.shows("#account", "<u>Wood</u>9");

  await appendFile(join(folder, "game.lua"), 'game.goal("Fly a flag.")\ngame.look("raft", { figure = "flag" })\n');
  await tab.shows("#match-goals", "Fly a flag.");
  await tab.shows("#account", "<u>Wood</u>9");
  assert.equal((await shapesIn(tab)).raft, Shape.flag);
  await keyboard.press("d");
  await tab.shows("#account", "<u>Wood</u>16");
});

test("a spectator and a replay show every player's counters, and offer no button", async (context) => {
  const rig = await Rig.of(context);
  const folder = await writeHarbour(rig);
  const flags = ["--game", folder, "--ticks", "60", "--record", "harbour.replay"];
  await rig.start(["run", beside("harbour/scenario.ron"), ...flags], "finished");
  const viewer = await rig.start(["replay", "view", "harbour.replay", "--http", "127.0.0.1:0"]);
  const bots = ["--bot", "0=idler", "--bot", "1=idler", "--spectator-delay", "0s"];
  const server = await rig.serve("harbour/scenario.ron", ["--game", folder, ...bots]);
  for (const link of [viewer.link, server.spectator_link]) {
    const tab = await rig.open(link);
    await tab.shows("#others", /^Players<u>Wood<\/u>.+0.+0$/);
    await tab.until(async () => (await shapesIn(tab)).buoy === Shape.image);
    assert.deepEqual(await offered(tab), []);
    await tab.page.close();
  }
});
