// What reaches WebGL, and what happens without it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Rig } from "./rig.js";

test("50,000 units are one instanced draw call", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("host.ron", ["--bot", "0=idle"])).spectator_link);
  await tab.shows("#in-view", "50,000 in view");
  const calls = await tab.read(({ renderer, stage }) => {
    const gl = /** @type {any} */ (document.querySelector("canvas")?.getContext("webgl2"));
    /** @type {[string, number][]} */
    const calls = [];
    for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
      const draw = gl[name];
      gl[name] = (/** @type {number[]} */ ...args) => {
        calls.push([name, args[args.length - 1]]);
        draw.apply(gl, args);
      };
    }
    renderer.draw(stage, performance.now() / 1000);
    return [...calls];
  });
  assert.deepEqual(calls, [
    ["drawArrays", 4],
    ["drawArraysInstanced", 50_000],
  ]);
  const [crowd, ground] = [await tab.colourAt({ x: 200, y: 150 }), await tab.colourAt({ x: 5, y: 5 })];
  assert(crowd.blue > crowd.green && ground.blue < ground.green, "the crowd is blue, and the ground is not");

  // With a lower limit, an overview stands for them.
  await tab.read(({ session }) => session.send({ Look: { most: 1000, minimap: true } }));
  await tab.shows("#in-view", "50,000 in view, zoom in");
  const haze = await tab.colourAt({ x: 200, y: 150 });
  assert(haze.blue > haze.green, "the overview is blue");

  // Up close, only the units around the screen are sent.
  await tab.page.mouse.move(480, 300);
  await tab.page.mouse.wheel(0, -1200);
  await tab.until(
    () => tab.read(({ stage }) => stage.field.units.count),
    (count) => count > 0 && count < 50_000,
  );
});

test("the picture comes back after the context was lost", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", ["--bot", "1=idle"])).link);
  await tab.begin();
  const roof = { x: 16, y: 24.4 };
  const before = await tab.colourAt(roof);
  assert(before.blue > before.red + 40, "the factory is blue");

  const loser = await tab.page.evaluateHandle(() =>
    document.querySelector("canvas")?.getContext("webgl2")?.getExtension("WEBGL_lose_context"),
  );
  await loser.evaluate((it) => it?.loseContext());
  await tab.shows("#banner", "Graphics lost");
  await loser.evaluate((it) => it?.restoreContext());
  await tab.page.locator("#banner").waitFor({ state: "hidden" });
  assert.deepEqual(await tab.colourAt(roof), before);
});

test("a browser without WebGL2 is told so, and takes no seat", async (context) => {
  const rig = await Rig.of(context);
  const { link } = await rig.serve("skirmish.ron");
  const blind = await rig.open(link, (page) =>
    page.addInitScript("HTMLCanvasElement.prototype.getContext = () => null"),
  );
  await blind.shows("#splash", "no WebGL2");
  const tab = await rig.open(link);
  await tab.shows("#seats li:first-child", "you");
});
