// Armies that are larger than what the page sees of them.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Relay } from "./relay.js";
import { Rig } from "./rig.js";

/** @import { Tab } from "./rig.js" */

/**
 * Zooms in on a point, and waits until the views are of that place alone.
 * @param {Tab} tab
 * @param {{x: number, y: number}} point
 * @param {number} units How many are there.
 */
async function lookAt(tab, point, units) {
  await tab.read(({ stage }, { x, y }) => stage.camera.moveTo(x, y, 14), point);
  await tab.until(
    () => tab.read(({ stage: { field } }) => (field.isCropped && !field.overview ? field.units.count : -1)),
    (count) => count === units,
  );
}

/**
 * @param {Tab} tab
 * @param {{x: number, y: number}} point
 * @param {number} within
 */
function cameraComesTo(tab, point, within) {
  const camera = () => tab.read(({ stage: { camera } }) => ({ x: camera.x, y: camera.y }));
  return tab.until(camera, ({ x, y }) => Math.hypot(x - point.x, y - point.y) < within);
}

test("units that are out of view are selected, counted, found and ordered", async (context) => {
  const rig = await Rig.of(context);
  const server = await rig.serve("armies.ron", ["--bot", "1=idle"]);
  const tab = await rig.open(server.link);
  const { keyboard } = tab.page;
  await tab.begin();
  await lookAt(tab, { x: 300, y: 100 }, 0);
  await keyboard.press("f");
  await tab.shows("#squad", "5,300 units");
  await keyboard.press("h");
  await tab.shows("#squad", "Holding");
  await tab.page.getByTitle("Walker").click();
  await keyboard.press("Control+1");
  await tab.shows("#group-list", /^1300$/);

  await keyboard.press("Escape");
  await keyboard.type("11");
  await cameraComesTo(tab, { x: 500, y: 100 }, 10);
  await tab.until(
    () => tab.read(({ stage }) => stage.selection.slots().length),
    (marked) => marked === 300,
  );
  await tab.click({ x: 528, y: 100 }, "right");
  await keyboard.press("Escape");
  await keyboard.press("Space");
  await cameraComesTo(tab, { x: 20, y: 20 }, 25);

  // The minimap's right edge is behind the guns.
  await keyboard.press("1");
  const chart = await tab.page.locator("#chart").boundingBox();
  assert(chart);
  await tab.page.mouse.click(chart.x + 0.935 * chart.width, chart.y + chart.height / 2, { button: "right" });
  await tab.shows("#group-list", /^129\d$/);
  await keyboard.press("k");
  await tab.shows("#banner", "Paused");
  const counts = () =>
    tab.read(({ stage }) => [stage.field.accountOf(0)?.units, (stage.selection.groups.get(1) ?? 0) + 5001]);
  await tab.until(counts, ([all, counted]) => all === counted);
});

test("a box and an order cover a million units that are only shown as a density", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("multitude.ron")).link);
  await tab.begin();
  await tab.page.keyboard.press("Home");
  await tab.shows("#in-view", "1,000,000 in view, zoom in");
  await tab.drag({ x: 1150, y: 200 }, { x: 2150, y: 1050 });
  await tab.shows("#squad", /400,000/);
  await tab.page.keyboard.press("f");
  await tab.shows("#squad", /1,000,000/);
  await tab.page.keyboard.press("h");
  await tab.until(
    () => tab.read(({ stage }) => stage.selection.squad.holding),
    (holding) => holding === 1_000_000,
  );
});

test("units that are carried stay in the selection, which says so", async (context) => {
  const rig = await Rig.of(context);
  const { link } = await rig.serve("skirmish.ron", ["--bot", "1=idle"]);
  // The standard game carries nobody, so the server's counts are changed on their way.
  const carryTwo = (/** @type {string | Buffer} */ message) =>
    typeof message === "string" ? message.replace('"inactive":0', '"inactive":2') : message;
  const tab = await rig.open(link, (page) =>
    page.routeWebSocket(/\/ws/, (socket) => socket.connectToServer().onMessage((it) => socket.send(carryTwo(it)))),
  );
  await tab.begin();
  await tab.page.keyboard.press("f");
  await tab.shows("#squad", /6.*2 carried or inactive/s);
});

test("a large match loads on one connection of half a megabit", async (context) => {
  const rig = await Rig.of(context);
  const relay = await Relay.open(rig);
  const { spectator_link } = await relay.serve(rig, "host.ron", ["--bot", "0=idle"]);
  relay.bytesPerSecond = 62_500;
  const tab = await rig.open(spectator_link);
  await tab.shows("#in-view", "50,000 in view");
  assert.equal(relay.upgrades, 1);
});
