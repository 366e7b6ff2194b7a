// `phalanx replay view` through the page.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Rig, beside } from "./rig.js";

test("a replay seeks both ways, shows a player's fog and a unit's fields", async (context) => {
  const rig = await Rig.of(context);
  const last = await rig.start(["run", beside("march.ron"), "--ticks", "600", "--record", "march.replay"], "finished");
  const tab = await rig.open((await rig.start(["replay", "view", "march.replay", "--http", "127.0.0.1:0"])).link);
  await tab.seesField();
  if (await tab.read(({ session }) => session.timeline?.playing)) await tab.page.keyboard.press("Space");
  await tab.page.getByRole("button", { name: "Play" }).waitFor();
  const seek = async (/** @type {number} */ tick) => {
    await tab.page.getByRole("slider").fill(String(tick));
    await tab.shows("#tick", new RegExp(`^tick ${tick}$`));
    return { hash: await tab.page.locator("#hash").textContent(), x: (await tab.units()).map((unit) => unit.x) };
  };

  const early = await seek(90);
  const late = await seek(600);
  assert.equal(late.hash, last.hash);
  assert(late.x[0] > early.x[0] + 60, "the tank has driven on");
  assert.deepEqual(await seek(90), early);

  await tab.page.getByLabel("Fog").selectOption("0");
  const [tank] = await tab.until(
    () => tab.units(),
    (units) => units.length === 1,
  );
  assert.equal(tank.player, 0);
  await tab.click(tank);
  await tab.shows("#fields", /health\s*600/);

  await seek(300);
  await tab.shows("#fields", /health\s*600/);
  await tab.page.reload();
  await tab.shows("#tick", /^tick 300$/);
  assert.equal((await tab.units()).length, 1, "the fog is still that player's");

  await tab.page.getByLabel("Speed").selectOption("16");
  await tab.page.getByRole("button", { name: "Play" }).click();
  await tab.shows("#tick", "tick 600");
  await tab.shows("#outcome", "tick limit");
});

test("the slider stays in place when a unit's fields open, and leaves the viewer its keys", async (context) => {
  const rig = await Rig.of(context);
  await rig.start(["run", beside("march.ron"), "--ticks", "900", "--record", "march.replay"], "finished");
  const tab = await rig.open((await rig.start(["replay", "view", "march.replay", "--http", "127.0.0.1:0"])).link);
  const { page } = tab;
  const slider = page.getByRole("slider");
  await tab.seesField();
  if (await tab.read(({ session }) => session.timeline?.playing)) await page.keyboard.press("Space");
  await tab.button("Play").waitFor();
  await slider.fill("0");
  await tab.shows("#tick", /^tick 0$/);
  await slider.focus();
  await page.keyboard.press("l");
  await tab.shows("#tick", /^tick 300$/);
  await page.keyboard.press("j");
  await tab.shows("#tick", /^tick 0$/);
  await page.keyboard.press("Space");
  await tab.button("Pause").waitFor();
  await page.keyboard.press("k");
  await tab.button("Play").waitFor();
  await slider.fill("300");
  await tab.shows("#tick", /^tick 300$/);

  for (const [width, height] of [
    [960, 600],
    [1280, 720],
    [390, 844],
    [844, 390],
  ]) {
    await tab.resize({ width, height });
    await page.keyboard.press("Escape");
    await page.locator("#inspector").waitFor({ state: "hidden" });
    const before = await slider.boundingBox();
    await tab.click((await tab.units())[0]);
    await tab.shows("#fields", "health");
    assert.deepEqual(await slider.boundingBox(), before, `at ${width} × ${height}`);
  }
});

test("a replay's chat is that up to its place, however often that is passed", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", ["--bot", "1=idle"])).link);
  await tab.begin();
  const passes = (/** @type {number} */ tick) => tab.until(() => tab.read(({ stage }, it) => stage.field.units.tick > it, tick));
  await passes(10);
  await tab.read(({ session }) => session.chatLog.say("All", "hello"));
  await tab.until(() => tab.read(({ session }) => session.chatLog.unsent.length === 0));
  await tab.read(({ session }) => session.request("Resign"));
  await tab.button("Watch the replay").click();
  const log = () => tab.page.locator("#chat-log bdi").allTextContents();
  for (let round = 0; round < 2; round++) {
    await tab.shows("#outcome", "wins");
    assert.deepEqual(await log(), ["hello"]);
    await tab.page.getByRole("slider").fill("0");
    await tab.until(log, (lines) => lines.length === 0);
    await tab.button("Play").click();
  }
});
