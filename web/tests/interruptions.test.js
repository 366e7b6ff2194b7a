// What outlasts a cut, a reload, a second tab and a restart of the server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Relay } from "./relay.js";
import { Rig, Tab } from "./rig.js";

const AGAINST_IDLE = ["--bot", "1=idle"];
const GOAL = { x: 34, y: 28 };

/** @param {Tab} tab */
async function groupInfantry(tab) {
  await tab.drag({ x: 22, y: 18 }, { x: 30, y: 26 });
  await tab.page.keyboard.press("Control+1");
  await tab.shows("#group-list", /^16$/);
}

/**
 * @param {Tab} tab
 * @param {string} line
 */
async function say(tab, line) {
  await tab.page.getByRole("textbox", { name: "Chat" }).fill(line);
  await tab.page.keyboard.press("Enter");
}

/**
 * Waits until the log is just these lines, and none of them is on its way.
 * @param {Tab} tab
 * @param {string[]} lines
 */
function logIs(tab, lines) {
  const log = () => tab.page.locator("#chat-log li:not(.unsent) bdi").allTextContents();
  return tab.until(log, (found) => found.join() === lines.join());
}

test("groups, the selection and waiting orders outlast a killed server", async (context) => {
  const rig = await Rig.of(context);
  const relay = await Relay.open(rig);
  const server = await relay.serve(rig, "skirmish.ron", AGAINST_IDLE);
  const tab = await rig.open(server.link);
  await tab.begin();
  const [engineer] = await tab.units("engineer");
  await tab.page.keyboard.press("k");
  await tab.shows("#banner", "Paused");
  await groupInfantry(tab);
  await tab.click(GOAL, "right");
  await tab.until(() => tab.read(({ stage }) => stage.selection.squad.centre));

  await server.kill();
  await tab.shows("#banner", "Reconnecting");
  await tab.click(engineer);
  await tab.click({ x: 10, y: 34 }, "right");
  await relay.serve(rig, "skirmish.ron", AGAINST_IDLE);
  await tab.page.getByRole("button", { name: "Resume" }).click();
  const near = async (/** @type {string} */ kind, /** @type {{x: number, y: number}} */ goal) =>
    (await tab.units(kind)).filter(({ x, y }) => Math.hypot(x - goal.x, y - goal.y) < 3).length;
  await tab.until(async () => (await near("infantry", GOAL)) === 6 && (await near("engineer", { x: 10, y: 34 })) === 1);
  assert.deepEqual(await tab.selected(), { engineer: 1 });
  await tab.page.keyboard.press("1");
  assert.deepEqual(await tab.selected(), { infantry: 6 });
});

test("a page that returns to an upgraded server reloads, and keeps its groups and its order", async (context) => {
  const rig = await Rig.of(context);
  const relay = await Relay.open(rig);
  const server = await relay.serve(rig, "skirmish.ron", AGAINST_IDLE);
  const tab = await rig.open(server.link);
  await tab.begin();
  await groupInfantry(tab);
  // Until the page reloads, every scene seems to be of a later version.
  await tab.page.evaluate(() => {
    const parse = JSON.parse;
    JSON.parse = (text) => parse(text.replace('"game_version":1', '"game_version":2'));
  });

  relay.cut();
  await tab.shows("#banner", "Reconnecting");
  await tab.click(GOAL, "right");
  const reloaded = tab.page.waitForEvent("load");
  relay.mend();
  await reloaded;
  await tab.shows("#group-list", /^16$/);
  const isNear = (/** @type {{x: number, y: number}} */ { x, y }) => Math.hypot(x - GOAL.x, y - GOAL.y) < 3;
  await tab.until(async () => (await tab.units("infantry")).filter(isNear).length === 6);
});

test("the camera and the groups outlast a reload that never connects", async (context) => {
  const rig = await Rig.of(context);
  const { link } = await rig.serve("skirmish.ron", AGAINST_IDLE);
  let answers = true;
  const tab = await rig.open(link, (page) => page.routeWebSocket(/\/ws/, (it) => answers && it.connectToServer()));
  await tab.begin();
  await groupInfantry(tab);
  await tab.read(({ stage }) => stage.camera.moveTo(60, 20, 30));
  const camera = () => tab.read(({ stage: { camera } }) => [camera.x, camera.y, camera.zoom]);
  const before = await camera();

  answers = false;
  await tab.page.reload();
  await tab.shows("#splash", "Connecting");
  answers = true;
  await tab.page.reload();
  await tab.shows("#group-list", /^16$/);
  assert.deepEqual(await camera(), before);
  assert.deepEqual(await tab.selected(), { infantry: 6 });
});

test("the first tab takes its seat back from a second that has closed", async (context) => {
  const rig = await Rig.of(context);
  const { link } = await rig.serve("skirmish.ron", AGAINST_IDLE);
  const first = await rig.open(link);
  await first.begin();
  await groupInfantry(first);
  const opening = first.page.context().waitForEvent("page");
  await first.page.evaluate((url) => void open(url, "", "noopener"), link);
  const second = new Tab(await opening);
  await second.shows("#group-list", /^16$/);
  await first.shows("#splash", "taken this seat");
  await second.page.close();

  await first.page.reload();
  await first.button("Take the seat back").click();
  await first.shows("#group-list", /^16$/);
  await first.click(GOAL, "right");
  await first.until(async () => (await first.units("infantry")).every(({ x }) => x > 31));
});

test("the secret leaves the address bar, and the operator's name outranks the browser's", async (context) => {
  const rig = await Rig.of(context);
  const { http } = await rig.start(["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--data", "data"]);
  const creation = ["match", "create", "duel", "--name", "0=Red", "--data", "data"];
  const { id: match, invites } = await rig.start(creation, "finished");
  const seat_links = invites.links.seats;
  const tab = await rig.open(seat_links[0], (page) =>
    page.addInitScript(() => localStorage.setItem("phalanx/name", '"Ada"')),
  );
  await tab.shows("#seats", /Red\s*you/);
  assert.equal(tab.page.url(), `${http}/#${match}`);
  await tab.page.reload();
  await tab.shows("#seats", /Red\s*you/);
  await tab.page.goto(seat_links[1]);
  await tab.shows("#seats", /Ada\s*you/);
  await (await rig.open(tab.page.url())).shows("#splash", "No match in this link");
});

test("chat arrives once and stays, through a cut, a reload, a restart and the end", async (context) => {
  const rig = await Rig.of(context);
  const relay = await Relay.open(rig);
  const server = await relay.serve(rig, "skirmish.ron");
  const first = await rig.open(server.seat_links[0]);
  const second = await rig.open(server.seat_links[1]);
  await first.button("Ready").waitFor();
  await say(first, "lobby");
  await Promise.all([first.begin(), second.begin()]);

  relay.cut();
  await first.shows("#banner", "Reconnecting");
  await say(first, "cut");
  await say(first, "still cut");
  await first.shows("#chat-log .unsent", "still cut");
  relay.mend();
  const lines = ["lobby", "cut", "still cut"];
  await logIs(second, lines);

  await second.page.getByRole("textbox", { name: "Chat" }).fill("half a li");
  await second.page.reload();
  await logIs(second, lines);
  assert.equal(await second.page.getByRole("textbox", { name: "Chat" }).inputValue(), "half a li");

  await server.kill();
  await second.shows("#banner", "Reconnecting");
  await say(second, "restart");
  await relay.serve(rig, "skirmish.ron");
  await logIs(first, [...lines, "restart"]);

  await first.read(({ session }) => session.request("Resign"));
  await second.shows("#result", "Victory");
  await say(second, "gg");
  await first.page.evaluate(() => sessionStorage.clear());
  await first.page.reload();
  await first.shows("#result", "Defeat");
  for (const tab of [first, second]) await logIs(tab, [...lines, "restart", "gg"]);
});

test("one who returns after a forfeit sees the result and the replay, and so does a reload", async (context) => {
  const rig = await Rig.of(context);
  const { seat_links, match } = await rig.serve("skirmish.ron", ["--grace", "1s", "--end-grace", "1s"]);
  const winner = await rig.open(seat_links[0]);
  await winner.button("Ready").waitFor();
  await rig.start(["match", "start", match, "--data", "data"], "finished");
  await winner.shows("#result", "Victory");
  const state = async () => (await rig.start(["match", "show", match, "--data", "data"], "finished")).state;
  await winner.until(state, (it) => it === "finished");

  const absent = await rig.open(seat_links[1]);
  await absent.shows("#result", /Defeat\s*By forfeit/);
  await absent.button("Watch the replay").click();
  await absent.shows("#outcome", "wins");
  assert.deepEqual(new Set((await absent.units()).map((unit) => unit.player)), new Set([0]));
  await absent.page.goBack();
  await absent.shows("#result", "Defeat");
  await winner.page.reload();
  await winner.shows("#result", "Victory");
});

test("`play` keeps the result and the replay up while a page is open", async (context) => {
  const rig = await Rig.of(context);
  const play = await rig.start(["play", "--bot", "idle", "--http", "127.0.0.1:0"]);
  const tab = await rig.open(play.link);
  await tab.begin();
  await tab.read(({ session }) => session.request("Resign"));
  await tab.button("Watch the replay").waitFor();
  await tab.page.reload();
  await tab.button("Watch the replay").click();
  await tab.shows("#outcome", "wins");
  await tab.page.close();
  assert.deepEqual(await play.closed, [0, null]);
});
