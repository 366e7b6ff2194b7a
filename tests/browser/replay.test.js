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

  await tab.page.getByLabel("Speed").selectOption("16");
  await tab.page.getByRole("button", { name: "Play" }).click();
  await tab.shows("#tick", "tick 600");
  await tab.shows("#outcome", "tick limit");
});
