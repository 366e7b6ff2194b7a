// Pauses, being out, and watching at a delay.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Relay } from "./relay.js";
import { Rig } from "./rig.js";

const BOTS = ["--bot", "1=idle", "--bot", "2=idle"];

test("a player sees the pause time that is left, and everybody when a pause ends", async (context) => {
  const rig = await Rig.of(context);
  const { link, spectator_link } = await rig.serve("three.ron", [...BOTS, "--pause-budget", "10m"]);
  const tab = await rig.open(link);
  await tab.begin();
  await tab.shows("#pause", "10:00");
  await tab.page.keyboard.press("k");
  await tab.shows("#banner", /Paused 9:\d\d\s*By you/);
  await (await rig.open(spectator_link)).shows("#banner", /Paused 9:\d\d\s*By Player 0/);
});

test("a delayed spectator is told how long the wait is", async (context) => {
  const rig = await Rig.of(context);
  const { spectator_link } = await rig.serve("three.ron", [...BOTS, "--bot", "0=idle", "--spectator-delay", "10m"]);
  await (await rig.open(spectator_link)).shows("#banner", /Starting in 9:\d\d.*600 s behind/);
});

test("a player who is out watches on as a spectator, also after a reload, and is heard by no player", async (context) => {
  const rig = await Rig.of(context);
  const relay = await Relay.open(rig);
  const { seat_links } = await relay.serve(rig, "three.ron", ["--bot", "2=idle", "--spectator-delay", "1s"]);
  const tab = await rig.open(seat_links[0]);
  const other = await rig.open(seat_links[1]);
  await Promise.all([tab.begin(), other.begin()]);
  await tab.read(({ session }) => session.request("Resign"));
  await tab.button("Watch as a spectator").click();
  for (const reloads of [false, true]) {
    if (reloads) await tab.page.reload();
    await tab.shows("#role", "Spectating, 1 s behind");
    const owners = async () => (await tab.units()).map((unit) => unit.player).sort();
    await tab.until(owners, (found) => found.join() === "1,2");
  }

  relay.cut();
  await tab.shows("#banner", "Reconnecting");
  await tab.page.getByRole("textbox", { name: "Chat" }).fill("the base is empty");
  await tab.page.keyboard.press("Enter");
  relay.mend();
  await tab.shows("#chat-log li:not(.unsent)", /^Spectators.*the base is empty/);
  await other.until(() => other.read(({ session }) => session.state === "open"));
  await other.read(({ session }) => session.request("Resign"));
  await other.shows("#result", "Defeat");
  assert.equal(await other.page.locator("#chat-log li").count(), 0);
  await tab.shows("#result", "Defeat");
});

test("in a thin-only match a player who is out is offered no more than the result", async (context) => {
  const rig = await Rig.of(context);
  const tab = await rig.open((await rig.serve("three.ron", [...BOTS, "--thin-only"])).link);
  await tab.begin();
  await tab.read(({ session }) => session.request("Resign"));
  await tab.shows("#banner", "You are out");
  await tab.until(() => tab.read(({ stage }) => stage.field.units.tick > 30));
  assert.equal(await tab.button("Watch as a spectator").count(), 0);
});
