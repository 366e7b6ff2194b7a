// A short match in Firefox.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Firefox, Key } from "./firefox.js";
import { FACTORY, GROUND, SITE, TANK } from "./mixed.js";
import { Rig, noteMessages, takeNotes } from "./rig.js";

test("in Firefox a player sees the field, commands by keys, queues without Shift, and resigns", async (context) => {
  const rig = await Rig.of(context);
  const firefox = await Firefox.open(rig, (await rig.serve("mixed.ron", ["--bot", "1=idle"])).link);
  const sent = () => firefox.read(takeNotes);
  await firefox.shows("#seats", "you");
  await firefox.press("#ready");
  await firefox.until((app) => app.stage?.field.hasView && app.stage.relief !== undefined);
  await firefox.read(noteMessages);
  const [red, , blue] = await firefox.read(({ renderer, stage }, { x, y }) => {
    renderer.draw(stage, 0);
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    const [left, top] = stage.camera.toScreen(x, y + 0.4);
    pen?.drawImage(/** @type {HTMLCanvasElement} */ (document.getElementById("map")), -left, -top);
    return [...(pen?.getImageData(0, 0, 1, 1).data ?? [])];
  }, FACTORY);
  assert(blue > red + 40, "the factory is blue");

  await firefox.click(TANK);
  await firefox.holding(Key.control, () => firefox.type("1"));
  await firefox.click(FACTORY);
  await firefox.type(`q${Key.numpad1}`);
  await firefox.click(GROUND, "right");
  await firefox.type("d");
  await firefox.click({ x: SITE.x, y: GROUND.y }, "right");
  await firefox.type("d");
  assert.deepEqual(await sent(), ["Produce factory", "Move tank", "Move tank queued"]);
  await firefox.until(({ stage: { field, selection } }, { x }) => field.units.x[selection.slots()[0]] < x + 2, SITE);

  await firefox.type("p");
  await firefox.holding(Key.shift, () => firefox.click(GROUND));
  await firefox.click(FACTORY);
  await firefox.type(`${Key.enter}go`);
  await firefox.holding(Key.shift, () => firefox.type(Key.enter));
  await firefox.shows("#chat-log", "go");
  await firefox.press("#show-help");
  await firefox.shows("#help", "Controls");
  await firefox.type(`${Key.escape} k`);
  await firefox.shows("#banner", "Paused");
  await firefox.type("k");
  assert.deepEqual(await sent(), ["Patrol tank queued", "Team: go", "Pause", "Resume"]);

  await firefox.press("#resign");
  await firefox.press("#give-up");
  await firefox.shows("#result", "Defeat");
});
