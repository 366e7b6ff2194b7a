// The mouse and the keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ENEMY_AIRCRAFT, ENGINEER, FACTORY, GROUND, INFANTRY, SITE, TANK, pause, playMixed } from "./mixed.js";
import { Rig } from "./rig.js";

/** @import { Page } from "playwright-core" */

const SHIFT = 8;
const CONTROL = 2;

/**
 * Presses a key of another layout than Playwright's.
 * @param {Page} page
 * @param {string} key What it types.
 * @param {string} code Where it is.
 * @param {number} [modifiers]
 */
async function pressForeign(page, key, code, modifiers = 0) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key, code, modifiers });
  await devtools.send("Input.dispatchKeyEvent", { type: "keyUp", key, code, modifiers });
  await devtools.detach();
}

/** @param {Page} page */
const focusOf = (page) => page.evaluate(() => document.activeElement?.id);

test("Shift-Enter never sends to all; the chat keeps its audience, and in the lobby the focus", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("mixed.ron", ["--bot", "1=idle"])).link);
  const { keyboard } = tab.page;
  await tab.button("Ready").waitFor();
  const sent = await tab.overhear();
  await tab.page.getByRole("textbox", { name: "Chat" }).click();
  await keyboard.type("one\ntwo\n");
  // A line is sent only once the one before it has come back.
  const confirmed = (/** @type {string} */ line) => tab.shows("#chat-log li:not(.unsent)", line);
  await confirmed("two");
  assert.deepEqual(await sent(), ["All: one", "All: two"]);

  await tab.begin();
  await sent();
  await keyboard.type("\nsecret");
  await keyboard.press("Shift+Enter");
  await keyboard.type("\nanother\n\n");
  await tab.shows("#chat-audience", "Team");
  await keyboard.press("Tab");
  await keyboard.type("hello\n");
  await confirmed("hello");
  assert.deepEqual(await sent(), ["Team: secret", "Team: another", "All: hello"]);
  assert.equal(await focusOf(tab.page), "");
});

test("an order is disarmed with Shift, the Queue switch, or a right click on the minimap", async (context) => {
  const { tab, page, sent } = await playMixed(context);
  const { keyboard } = page;
  await pause(tab);
  await sent();
  await tab.click(TANK);
  await keyboard.press("Shift+P");
  await keyboard.down("Shift");
  await tab.click(GROUND);
  await tab.click(SITE);
  await keyboard.up("Shift");
  await tab.click(ENGINEER);
  assert.deepEqual(await sent(), ["Patrol tank queued", "Patrol tank queued"]);
  assert.deepEqual(await tab.selected(), { engineer: 1 });

  await keyboard.type("dc");
  assert.equal(await tab.button("Queue").getAttribute("aria-pressed"), "true");
  await tab.click(SITE);
  await tab.click(GROUND);
  await tab.button("Queue").click();
  await tab.click(TANK);
  assert.deepEqual(await sent(), ["Build engineer queued", "Build engineer queued"]);

  // The switch was for the tank, and not for the next selection.
  await keyboard.press("d");
  await tab.click(GROUND, "right");
  await tab.click(INFANTRY);
  await tab.click(GROUND, "right");
  assert.deepEqual(await sent(), ["Move tank queued", "Move infantry"]);

  await keyboard.press("a");
  await page.locator("#chart").click({ button: "right" });
  assert(await page.locator("#hint").isHidden());
  assert.deepEqual(await sent(), []);
});

test("every part of a mixed selection gets an order that fits it", async (context) => {
  const { tab, page, sent } = await playMixed(context);
  await pause(tab);
  await sent();
  await page.keyboard.press("f");
  await page.keyboard.down("Shift");
  await tab.click(FACTORY);
  await tab.click(ENGINEER);
  await page.keyboard.up("Shift");

  await tab.click(GROUND, "right");
  assert.deepEqual(await sent(), ["Move engineer infantry tank", "Rally factory"]);
  await tab.click(ENEMY_AIRCRAFT, "right");
  assert.deepEqual(await sent(), ["Attack infantry", "Move engineer tank", "Rally factory"]);
  await page.keyboard.press("a");
  await tab.click(ENEMY_AIRCRAFT);
  assert.deepEqual(await sent(), ["Attack infantry", "AttackMove engineer tank"]);
});

test("Russian, AZERTY, Swiss and Dvorak keys and the numpad work", async (context) => {
  const { tab, page, sent } = await playMixed(context);
  await pressForeign(page, "а", "KeyF");
  await pressForeign(page, "ы", "KeyS");
  assert.deepEqual(await sent(), ["Stop infantry tank"], "Russian");
  await pressForeign(page, "h", "KeyJ");
  assert.deepEqual(await sent(), ["Hold infantry tank"], "Dvorak");
  await pressForeign(page, "a", "KeyQ");
  await tab.shows("#hint", "Attack");
  await page.keyboard.press("Escape");

  const zoom = () => tab.read(({ stage }) => stage.camera.zoom);
  const opening = await zoom();
  await pressForeign(page, "-", "Digit6");
  await tab.until(zoom, (now) => now < 0.72 * opening);
  await pressForeign(page, "+", "Digit1", SHIFT);
  await tab.until(zoom, (now) => now > 0.99 * opening);
  assert.equal(await page.locator("#group-list button").count(), 0, "the Swiss + sets no group");

  await pressForeign(page, "-", "Digit6", CONTROL);
  for (const [key, code] of Object.entries({ "-": "Digit6", 6: "Numpad6" })) {
    await page.keyboard.press("Escape");
    await pressForeign(page, key, code);
    assert.deepEqual(await tab.selected(), { infantry: 1, tank: 1 }, `${code} recalls the group`);
  }
});

test("a held K pauses once, and only who paused is offered Resume", async (context) => {
  const rig = await Rig.of(context);
  const { seat_links } = await rig.serve("mixed.ron");
  const tab = await rig.open(seat_links[0]);
  const other = await rig.open(seat_links[1]);
  await Promise.all([tab.begin(), other.begin()]);
  const sent = await tab.overhear();
  await tab.page.keyboard.down("k");
  await tab.page.getByRole("button", { name: "Resume" }).waitFor();
  for (let repeat = 0; repeat < 3; repeat++) await tab.page.keyboard.down("k");
  await tab.page.keyboard.up("k");
  assert.deepEqual(await sent(), ["Pause"]);

  await other.shows("#banner", "By Player 0");
  assert.equal(await other.page.getByRole("button", { name: /Resume|Pause/ }).count(), 0);
});

test("a closed dialog stays closed, and a box's first corner stays on the map while it pans", async (context) => {
  const { tab, page } = await playMixed(context);
  for (const [button, key] of Object.entries({ "#show-help": "Space", "#resign": "Enter" })) {
    await page.locator(button).click();
    await page.getByRole("dialog").waitFor();
    await page.keyboard.press("Escape");
    await page.keyboard.press(key);
    assert.equal(await page.getByRole("dialog").count(), 0, `${key} reopened ${button}`);
  }
  await page.keyboard.press("Escape");

  await page.mouse.move(...(await tab.onScreen({ x: INFANTRY.x - 2, y: INFANTRY.y - 2 })));
  await page.mouse.down();
  await page.mouse.move(...(await tab.onScreen({ x: INFANTRY.x + 1, y: TANK.y + 2 })), { steps: 2 });
  await page.keyboard.down("ArrowRight");
  await tab.until(async () => ((await page.locator("#box").boundingBox())?.width ?? 0) > 200);
  await page.keyboard.up("ArrowRight");
  await page.mouse.up();
  assert.deepEqual(await tab.selected(), { infantry: 1, tank: 1 });
});

test("recalling a group whose units are dead leaves the selection as it is", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("doomed.ron", ["--bot", "1=idle"])).link);
  await tab.begin();
  await tab.page.keyboard.press("f");
  await tab.page.keyboard.press("Control+1");
  await tab.shows("#group-list", "1");
  await tab.click({ x: 44, y: 24 }, "right");
  await tab.click({ x: 16, y: 24 });
  await tab.page.locator("#group-list button").waitFor({ state: "detached" });
  await tab.page.keyboard.press("1");
  assert.deepEqual(await tab.selected(), { factory: 1 });
});
