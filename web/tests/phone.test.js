// Fingers, and screens as small as a phone's.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ENEMY_AIRCRAFT, ENGINEER, GROUND, INFANTRY, TANK, playMixed } from "./mixed.js";
import { Rig } from "./rig.js";

/** @import { Tab } from "./rig.js" */

const SCREENS = [
  { width: 320, height: 568 },
  { width: 568, height: 320 },
  { width: 390, height: 844 },
  { width: 844, height: 390 },
];
const PHONE = { viewport: SCREENS[2], hasTouch: true, isMobile: true };
/** The factory of zones.ron. */
const BASE = { x: 16, y: 24 };
const LONGEST_NAME = "W".repeat(48);

/**
 * Puts a finger down on the first point, draws it through the others, and lifts it.
 * @param {Tab} tab
 * @param {[number, number][]} points On the screen.
 * @param {number} [seconds] How long the browser is told that it stayed down.
 */
async function stroke({ page }, points, seconds = 0) {
  const devtools = await page.context().newCDPSession(page);
  const timestamp = Date.now() / 1000;
  for (const [place, [x, y]] of points.entries()) {
    const type = place === 0 ? "touchStart" : "touchMove";
    await devtools.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x, y }], timestamp: timestamp - seconds });
  }
  await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [], timestamp });
  await devtools.detach();
}

/**
 * Runs in the page, and says what is wrong with its layout.
 * @param {boolean} showsMap
 */
function faultsOfLayout(showsMap) {
  const FINGER = 44;
  const all = (/** @type {string} */ selector) =>
    [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility({ opacityProperty: true }));
  const nameOf = (/** @type {Element} */ it) => it.id || it.getAttribute("aria-label") || it.className || it.tagName;
  const meet = (/** @type {DOMRect} */ a, /** @type {DOMRect} */ b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
  const faults = [];

  const middle = new DOMRect(innerWidth / 2 - FINGER / 2, innerHeight / 2 - FINGER / 2, FINGER, FINGER);
  const panels = all("#hud .panel, #group-list, #new-group, #banner, #countdowns, #chat-log, #chat-entry, .screen");
  for (const [place, panel] of panels.entries()) {
    const box = panel.getBoundingClientRect();
    if (box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight) {
      faults.push(`${nameOf(panel)} leaves the screen`);
    }
    if (panel.matches(".panel, .screen") && panel.scrollWidth > panel.clientWidth + 1) {
      faults.push(`${nameOf(panel)} is too narrow`);
    }
    if (showsMap && meet(box, middle)) faults.push(`${nameOf(panel)} covers the middle`);
    const covered = panels.slice(place + 1).filter((other) => meet(box, other.getBoundingClientRect()));
    faults.push(...covered.map((other) => `${nameOf(panel)} meets ${nameOf(other)}`));
  }

  for (const control of all("button, input, select").filter((it) => !it.closest("#chat") || !showsMap)) {
    // These rows scroll once they are full.
    if (control.closest("#commands, #group-list, #squad-kinds")) control.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = control.getBoundingClientRect();
    if (Math.min(width, height) < FINGER - 0.5) faults.push(`${nameOf(control)} is too small`);
    const hit = document.elementFromPoint(x + width / 2, y + height / 2);
    if (!control.contains(hit)) faults.push(`${nameOf(control)} cannot be pressed`);
  }
  return faults;
}

/**
 * @param {Tab} tab
 * @param {string} state
 */
async function checkLayout(tab, state) {
  const { page } = tab;
  const showsMap = await page.locator("#minimap").isVisible();
  for (const screen of SCREENS) {
    await tab.resize(screen);
    const faults = await page.evaluate(faultsOfLayout, showsMap);
    assert.deepEqual(faults, [], `${state}, ${screen.width} × ${screen.height}`);
  }
  await tab.resize(PHONE.viewport);
}

test("a finger selects, orders, cancels, keeps groups and chats", async (context) => {
  const { tab, page, sent } = await playMixed(context, PHONE);
  await tab.button("Menu").tap();
  await tab.button("Pause").tap();
  await tab.shows("#banner", "Paused");
  await sent();

  const [left, top] = await tab.onScreen(ENGINEER);
  await page.touchscreen.tap(left + 18, top);
  assert.deepEqual(await tab.selected(), { engineer: 1 }, "a tap beside a small unit takes it");
  await tab.button("Army").tap();
  await tab.button("New group").tap();
  await tab.tap(GROUND);
  await tab.tap(ENEMY_AIRCRAFT);
  await tab.button("Queue").tap();
  await tab.tap(GROUND);
  assert.deepEqual(await sent(), ["Move infantry tank", "Attack infantry", "Move tank", "Move infantry tank queued"]);

  await tab.button("Patrol").tap();
  await page.locator("#hint").getByRole("button", { name: "Cancel" }).tap();
  await tab.button("None").tap();
  await tab.tap(GROUND);
  assert.deepEqual(await sent(), []);

  await tab.button("Box").tap();
  const corners = [
    { x: INFANTRY.x + 2, y: INFANTRY.y - 2 },
    { x: ENGINEER.x - 2, y: ENGINEER.y + 1 },
  ];
  await stroke(tab, await Promise.all(corners.map((corner) => tab.onScreen(corner))));
  assert.deepEqual(await tab.selected(), { engineer: 1, infantry: 1 });
  const group = page.locator("#group-list button");
  await tab.button("None").tap();
  const box = await group.boundingBox();
  assert(box);
  await group.tap();
  assert.deepEqual(await tab.selected(), { infantry: 1, tank: 1 });
  assert.deepEqual(await group.boundingBox(), box, "a second tap would hit the same button");
  await tab.tap(TANK);
  await stroke(tab, [[box.x + box.width / 2, box.y + box.height / 2]], 1);
  await tab.shows("#group-list span", /^1$/);

  await tab.button("Chat").tap();
  await page.keyboard.type("push");
  await tab.button("All").tap();
  await tab.button("Send").tap();
  await tab.button("Chat").tap();
  await tab.tap(GROUND);
  assert.deepEqual(await sent(), ["Team: push"], "the tap that closes the chat is no order");

  await page.locator("#clock").tap();
  await tab.shows("#match-goals", "Destroy all enemy buildings");
});

test("on a phone nothing covers the map's middle or a control, with long names and a full chat", async (context) => {
  const rig = await Rig.of(context);
  const { seat_links } = await rig.serve("zones.ron", ["--bot", "1=idle"]);
  const tab = await rig.open(seat_links[0], undefined, PHONE);
  const enemy = await rig.open(seat_links[2], undefined, { viewport: SCREENS[0] });
  const { page } = tab;
  for (const player of [tab, enemy]) {
    await player.page.getByLabel("Name").fill(LONGEST_NAME);
    await player.page.keyboard.press("Enter");
  }
  await page.locator("#seats .name", { hasText: LONGEST_NAME }).nth(1).waitFor();
  // The server would let so many lines through only slowly.
  await tab.read(({ session }, name) => {
    const chat = { player: 2, name, audience: "Team", line: "W".repeat(500) };
    session.chatLog.hear(Array.from({ length: 30 }, (_, id) => ({ id: String(id), chat })));
  }, LONGEST_NAME);
  await checkLayout(tab, "the lobby");

  await Promise.all([tab.begin(), enemy.begin()]);
  await tab.shows("#countdowns", "wins by zones");
  await tab.click(BASE);
  await page.keyboard.press("Shift+W");
  await page.keyboard.press("Control+1");
  await page.locator("#queue").waitFor();
  await checkLayout(tab, "a factory");

  await enemy.page.keyboard.press("k");
  await tab.shows("#banner", "Paused");
  await page.keyboard.press("f");
  await page.keyboard.down("Shift");
  await tab.click(BASE);
  await tab.click((await tab.units("engineer"))[0]);
  await page.keyboard.up("Shift");
  await page.keyboard.type("s");
  for (const digit of "234567") await page.keyboard.press(`Control+${digit}`);
  assert.equal(Object.keys(await tab.selected()).length, 6);
  await checkLayout(tab, "every kind in a pause");
  await page.keyboard.press("z");
  await checkLayout(tab, "an armed order");

  await enemy.read(({ session }) => session.request("Resign"));
  await tab.shows("#result", "Victory");
  await page.locator("#result").evaluate((result) => Promise.all(result.getAnimations().map((it) => it.finished)));
  await checkLayout(tab, "the result");
  assert(await page.getByRole("textbox", { name: "Chat" }).isEditable());
});
