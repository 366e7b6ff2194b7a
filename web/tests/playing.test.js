// A person plays through the page.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Rig } from "./rig.js";

/** @import { Tab, Unit } from "./rig.js" */

const AGAINST_IDLE = ["--bot", "1=idle"];
const FACTORY = { x: 16, y: 24 };

/** @param {Tab} tab */
async function selectInfantry(tab) {
  await tab.drag({ x: 22, y: 18 }, { x: 30, y: 26 });
  await tab.shows("#squad", /6\s*Infantry/);
}

/**
 * @param {Tab} tab
 * @param {{x: number, y: number}} goal
 */
function infantryArrives(tab, goal) {
  const isThere = (/** @type {Unit} */ { x, y }) => Math.hypot(x - goal.x, y - goal.y) < 3;
  return tab.until(
    () => tab.units("infantry"),
    (units) => units.length === 6 && units.every(isThere),
  );
}

test("a player joins, selects units, and sees them follow an order and a queued one", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", AGAINST_IDLE)).link);
  await tab.begin();
  assert.deepEqual(new Set((await tab.units()).map((unit) => unit.player)), new Set([0]), "the enemy is hidden");
  await tab.until(() => tab.read(({ stage }) => stage.field.fog.version > 1));
  const [lit, dark] = [await tab.colourAt({ x: 30, y: 28 }), await tab.colourAt({ x: 50, y: 28 })];
  assert(lit.green > 1.4 * dark.green, "ground out of sight is darker");

  await selectInfantry(tab);
  await tab.click({ x: 36, y: 16 }, "right");
  await infantryArrives(tab, { x: 36, y: 16 });

  await tab.click({ x: 44, y: 24 }, "right");
  await tab.page.keyboard.down("Shift");
  await tab.click({ x: 30, y: 30 }, "right");
  await tab.page.keyboard.up("Shift");
  const agenda = await tab.until(() =>
    tab.read(({ stage }) => stage.field.units.detail("agenda", [...stage.selection.members][0])),
  );
  assert.equal(Math.round(agenda.later[0].Move.to.y), 30);
  await infantryArrives(tab, { x: 30, y: 30 });
  await tab.shows("#status", /tick \d+[0-9a-f]{16}\d+ ms.*in sync/s);
});

test("a right drag draws a line to stand on, and the formation button shapes the next march", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", AGAINST_IDLE)).link);
  await tab.begin();
  await selectInfantry(tab);
  /** @param {number[][]} slots */
  const standOn = (slots) =>
    tab.until(
      () => tab.units("infantry"),
      (units) => slots.every(([x, y]) => units.some((unit) => Math.hypot(unit.x - x, unit.y - y) < 0.3)),
    );
  const rows = [16, 18, 20, 22, 24, 26];
  await tab.drag({ x: 36, y: 16 }, { x: 36, y: 26 }, "right");
  await standOn(rows.map((y) => [36, y]));
  // The next order keeps the line as it stands, so the last of them must have come to rest.
  await tab.until(
    async () => {
      const before = await tab.units("infantry");
      const tick = await tab.read(({ stage }) => stage.field.units.tick);
      await tab.until(() => tab.read(({ stage }, it) => stage.field.units.tick > it, tick + 10));
      return [before, await tab.units("infantry")].map((units) => JSON.stringify(units));
    },
    ([before, after]) => before === after,
  );

  await tab.button("Formation: Loose").click();
  await tab.page.keyboard.press("o");
  await tab.button("Formation: Keep").waitFor();
  await tab.click({ x: 30, y: 24 }, "right");
  await standOn(rows.map((y) => [30, y + 3]));
});

test("units follow the one that is clicked, and a click on nobody is refused", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", AGAINST_IDLE)).link);
  await tab.begin();
  await selectInfantry(tab);
  const [engineer] = await tab.units("engineer");
  await tab.page.keyboard.press("l");
  await tab.click({ x: 36, y: 16 });
  await tab.shows("#notices", "Pick a unit");
  await tab.click(engineer);

  await tab.click(engineer);
  await tab.shows("#squad", "Engineer");
  await tab.click({ x: 38, y: 14 }, "right");
  await tab.until(
    () => tab.units("infantry"),
    (units) => units.every(({ x, y }) => Math.hypot(x - 38, y - 14) < 6),
  );
});

test("a factory produces, an engineer builds, and a refusal is shown", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", AGAINST_IDLE)).link);
  await tab.begin();
  await tab.click(FACTORY);
  await tab.page.locator("#commands").getByRole("button", { name: "Infantry" }).click();
  await tab.until(async () => (await tab.units("infantry")).length === 7);
  await tab.shows(".funds", "550");

  await tab.page.keyboard.press("Shift+W");
  await tab.shows("#notices", /funds/);

  await tab.click((await tab.units("engineer"))[0]);
  await tab.page.locator("#commands").getByRole("button", { name: "Turret" }).click();
  await tab.click(FACTORY);
  await tab.shows("#notices", "no room");
  await tab.click({ x: 22, y: 32 });
  const [turret] = await tab.until(
    () => tab.units("turret"),
    (turrets) => turrets.length === 1,
  );
  assert(Math.hypot(turret.x - 22, turret.y - 32) < 0.2);
  await tab.shows(".funds", "350");
});

test("a reload keeps the seat and the control groups", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", AGAINST_IDLE)).link);
  await tab.begin();
  await selectInfantry(tab);
  await tab.page.keyboard.press("Control+1");
  const seat = () => tab.read(({ session }) => [session.player, session.welcome?.tenure]);
  const before = await seat();

  await tab.page.reload();
  await tab.seesField();
  // Another login could take the seat too, but would begin a new tenure.
  assert.deepEqual(await seat(), before);
  await tab.page.keyboard.press("1");
  await tab.click({ x: 34, y: 28 }, "right");
  await infantryArrives(tab, { x: 34, y: 28 });
});

test("a new tab on the open link returns to the seat that the browser had, and no other does", async (context) => {
  const rig = await Rig.of(context);
  const { link } = await rig.serve("skirmish.ron", AGAINST_IDLE);
  const tab = await rig.open(link);
  await tab.begin();
  await (await rig.open(link)).shows("#splash", "no free seat");

  for (const isNewTab of [true, false]) {
    if (isNewTab) await tab.page.evaluate(() => sessionStorage.clear());
    await tab.page.reload();
    await tab.seesField();
    assert.deepEqual(await tab.read(({ session }) => [session.player, session.welcome?.tenure]), [0, 2]);
  }
});

test("the result tells a player who stayed away from one who resigned", async (context) => {
  const rig = await Rig.of(context);
  const { link, match } = await rig.serve("skirmish.ron", ["--grace", "1s"]);
  const tab = await rig.open(link);
  await tab.page.getByRole("button", { name: "Ready", exact: true }).waitFor();
  await rig.start(["match", "start", match, "--data", "data"], "finished");
  await tab.shows("#result", /Victory\s*By forfeit.*absent/s);
});

test("a duplicated tab takes the seat, and the first gives way", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", AGAINST_IDLE)).link);
  await tab.begin();
  // A window that a page opens gets a copy of its session storage, as a duplicate does.
  const [twin] = await Promise.all([tab.page.waitForEvent("popup"), tab.page.evaluate("void open(location.href)")]);
  await tab.page.getByText(/taken|another/i).first().waitFor();
  await twin.getByText("in sync").first().waitFor();
});

test("an order that a broken connection swallowed is sent again", async (context) => {
  const rig = await Rig.of(context);
  const { link } = await rig.serve("skirmish.ron", AGAINST_IDLE);
  let commands = 0;
  const tab = await rig.open(link, (page) =>
    page.routeWebSocket(/\/ws/, (socket) => {
      const server = socket.connectToServer();
      socket.onMessage((message) => {
        if (String(message).startsWith('{"SquadCommand"') && ++commands === 1) socket.close();
        else server.send(message);
      });
    }),
  );
  await tab.begin();
  await selectInfantry(tab);
  await tab.click({ x: 34, y: 28 }, "right");
  await infantryArrives(tab, { x: 34, y: 28 });
  assert.equal(commands, 2);
});

test("the page plays on after the server is killed and started again", async (context) => {
  const rig = await Rig.of(context);
  const server = await rig.serve("skirmish.ron", AGAINST_IDLE);
  const tab = await rig.open(server.link);
  await tab.begin();
  await server.kill();
  await tab.shows("#banner", "Reconnecting");

  await rig.serve("skirmish.ron", AGAINST_IDLE, new URL(server.http).host);
  await tab.page.locator("#banner").waitFor({ state: "hidden" });
  await tab.seesField();
  await selectInfantry(tab);
  await tab.click({ x: 34, y: 28 }, "right");
  await infantryArrives(tab, { x: 34, y: 28 });
});

test("a stepped, thin-only match goes on as the page asks", async (context) => {
  const rig = await Rig.of(context);
  const flags = [...AGAINST_IDLE, "--thin-only", "--step", "10", "--step-timeout", "10m"];
  const tab = await rig.open((await rig.serve("skirmish.ron", flags)).link);
  await tab.begin();
  await selectInfantry(tab);
  await tab.click({ x: 34, y: 28 }, "right");
  await infantryArrives(tab, { x: 34, y: 28 });
  await tab.shows("#hash", "withheld");
});

test("a player pauses, resumes, resigns and sees the result", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("skirmish.ron", AGAINST_IDLE)).link);
  await tab.begin();
  await tab.page.keyboard.press("k");
  await tab.shows("#banner", "Paused");
  await tab.page.getByRole("button", { name: "Resume" }).click();
  await tab.page.locator("#banner").waitFor({ state: "hidden" });
  await tab.page.locator("nav").getByRole("button", { name: "Resign" }).click();
  await tab.page.getByRole("dialog").getByRole("button", { name: "Resign" }).click();
  await tab.shows("#result", /Defeat\s*By resignation/);
});

test("markup in a name and in chat stays text", async (context) => {
  const rig = await Rig.of(context);
  const { seat_links } = await rig.serve("skirmish.ron");
  const [name, line] = ["<img src=x class=planted>", '<b class="planted">hi</b> &amp; <script>alert(1)</script>'];
  const [writer, reader] = [await rig.open(seat_links[0]), await rig.open(seat_links[1])];
  await writer.page.getByLabel("Name").fill(name);
  await writer.page.keyboard.press("Enter");
  await reader.shows("#seats", name);
  await writer.page.getByRole("textbox", { name: "Chat" }).fill(line);
  await writer.page.keyboard.press("Enter");
  await reader.shows("#chat-log", name + line);

  await Promise.all([writer.begin(), reader.begin()]);
  await reader.shows("#sync", name);
  await writer.read(({ session }) => session.request("Resign"));
  await reader.shows("#scores", name);
  for (const { page } of [writer, reader]) assert.equal(await page.locator(".planted, body script").count(), 0);
});

test("a wrong link says what is wrong", async (context) => {
  const rig = await Rig.of(context);
  const { http, link } = await rig.serve("skirmish.ron");
  await (await rig.open(http)).shows("#splash", "No match in this link");
  await (await rig.open(link.slice(0, -32) + "0".repeat(32))).shows("#splash", "not valid");
});
