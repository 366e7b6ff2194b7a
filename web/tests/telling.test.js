// What the page tells a player about the match.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ENGINEER, FACTORY, GROUND, SITE, TANK, pause, playMixed } from "./mixed.js";
import { Rig } from "./rig.js";

test("a player sees the goals, each running clock, and that they are out", async (context) => {
  const rig = await Rig.of(context);
  const { seat_links } = await rig.serve("zones.ron", ["--bot", "1=idle"]);
  const tab = await rig.open(seat_links[0]);
  const holder = await rig.open(seat_links[2]);
  await Promise.all([tab.begin(), holder.begin()]);
  await tab.shows("#match-goals", /enemy buildings.*1 of the 2 zones for 300 s.*score at 8:00/);
  await tab.shows("#countdowns", /Player 2 wins by zones in 4:\d\d.*Capturing a zone in [23]:\d\d/);
  await holder.shows("#countdowns", /^ You win by zones in 4:\d\d$/);
  const clocks = () => tab.page.locator("#countdowns").textContent();
  const before = await clocks();
  await tab.until(clocks, (now) => now !== before);

  await tab.button("Resign").click();
  await tab.page.getByRole("dialog").getByRole("button", { name: "Resign" }).click();
  await tab.shows("#banner", /You are out.*team plays on/);
  assert.equal(await tab.page.getByRole("button", { name: /Pause|Resign|Army/ }).count(), 0);
});

test("the last minute before the limit is counted down", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("mixed.ron", ["--bot", "1=idle", "--ticks", "1800"])).link);
  await tab.begin();
  await tab.shows("#countdowns", /The match ends in 0:\d\d/);
});

test("a site says why it cannot produce, and a site or any item of a queue can be cancelled", async (context) => {
  const { tab, page, sent } = await playMixed(context);
  await tab.click(ENGINEER);
  await page.keyboard.press("z");
  await tab.click(SITE);
  await tab.until(async () => (await tab.units("factory")).length === 2);
  await tab.click(SITE);
  await tab.shows("#squad", /\d+% built.*can produce once it is built, in \d+ s/);
  await sent();
  await page.keyboard.press("q");
  await tab.shows("#notices", "Still being built");
  assert.deepEqual(await sent(), []);

  await tab.click(FACTORY);
  await page.keyboard.press("Shift+W");
  await page.keyboard.type("wwwe");
  await page.keyboard.press("Shift+Q");
  await tab.shows(".funds", "1,950");
  await page.getByRole("button", { name: "Cancel item 2: Tank" }).click();
  await tab.shows(".funds", "2,200");
  await tab.button("Show the whole queue").click();
  await page.getByRole("button", { name: /Cancel item \d: Artillery/ }).click();
  await tab.shows(".funds", "2,500");

  await tab.click(SITE);
  await page.getByRole("button", { name: "Pull down" }).click();
  await tab.shows(".funds", "3,000");
  await tab.until(async () => (await tab.units("factory")).length === 1);
});

test("the stance button goes through the stances, and a unit that is selected again shows its own", async (context) => {
  const { tab, page } = await playMixed(context);
  await tab.click(TANK);
  await page.getByRole("button", { name: "Stance: Free" }).click();
  await page.getByRole("button", { name: "Stance: Stand" }).waitFor();
  await page.keyboard.press("j");
  await tab.click(ENGINEER);
  await page.getByRole("button", { name: "Stance: Free" }).waitFor();
  await tab.click(TANK);
  await page.getByRole("button", { name: "Stance: No fire" }).waitFor();
});

test("orders given in a pause are named and drawn until their receipts come", async (context) => {
  const { tab, page } = await playMixed(context);
  await pause(tab);
  await tab.click(FACTORY);
  await page.keyboard.press("Shift+Q");
  await tab.click(TANK);
  await tab.click(SITE, "right");
  await tab.click(GROUND, "right");
  await tab.shows("#banner", /Orders waiting: Infantry ×5, Move\s*Resume/);
  // A ping marks the point too, for a moment.
  await tab.until(() =>
    tab.read(({ stage }) => stage.commander.pings.every(({ at }) => performance.now() / 1000 > at + 1)),
  );
  assert((await tab.colourAt(GROUND)).green > 220, "the order's point is marked");
  assert((await tab.colourAt(SITE)).green < 200, "the order that it replaced is not");

  await page.keyboard.press("k");
  await tab.until(async () => (await tab.units("tank"))[0].y > TANK.y + 1);
  await pause(tab);
  assert(await page.locator("#banner-orders").isHidden());
});

test("Help names every key and every button for a finger", async (context) => {
  const { tab, page } = await playMixed(context);
  await page.keyboard.press("f");
  await page.keyboard.down("Shift");
  await tab.click(FACTORY);
  await tab.click(ENGINEER);
  await page.keyboard.up("Shift");
  const orderKeys = await page.locator("#commands kbd").allTextContents();
  await page.keyboard.press("F1");
  const listed = await page.locator("#help kbd:visible").allTextContents();
  const otherKeys = ["F", "K", "Tab", "Home", "Space", "F1", "PgUp"];
  const keys = [...orderKeys.map((key) => key.replace("⌫", "Backspace")), ...otherKeys];
  assert.deepEqual(
    keys.filter((key) => !listed.includes(key)),
    [],
  );
  const touch = (await page.locator("#help .touch:visible").allTextContents()).join();
  for (const tool of await page.locator("#tools button").allTextContents()) assert(touch.includes(tool.trim()), tool);
});
