// The page's decoding and bookkeeping, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";

import { actionsFor } from "../page/input/actions.js";
import { Fog } from "../page/model/fog.js";
import { Ground } from "../page/model/ground.js";
import { Playhead } from "../page/model/playhead.js";
import { Rules } from "../page/model/rules.js";
import { Units } from "../page/model/units.js";
import { eachMove } from "../page/net/decode.js";
import { Unacked } from "../page/net/unacked.js";
import { ORDER_WINDOW, cut } from "../page/net/protocol.js";

const base64 = (/** @type {ArrayLike<number>} */ bytes) => Buffer.from(Uint8Array.from(bytes)).toString("base64");

/** @param {number[]} bytes */
function movesOf(bytes) {
  /** @type {number[][]} */
  const moves = [];
  eachMove(base64(bytes), (...move) => moves.push(move));
  return moves;
}

test("moves are ids that add up, and zigzag numbers of any length", () => {
  const [largest, smallest] = [0xfe, 0xff].map((first) => [first, 0xff, 0xff, 0xff, 0x0f]);
  assert.deepEqual(movesOf([3, 2, 1, 0xac, 0x02, 0x80, 0x01, 0, 1, ...largest, ...smallest]), [
    [3, 1, -1],
    [303, 64, 0],
    [304, 2 ** 31 - 1, -(2 ** 31)],
  ]);
  assert.throws(() => movesOf([3, 2]), RangeError);
  assert.throws(() => movesOf([3, 2, 0x80]), RangeError);
});

test("walls are padded rows of bits, the lowest first", async () => {
  const bits = new Uint8Array(8 * 8);
  bits[8 * 3 + 4] = 0b10;
  const ground = new Ground({ width: 40, height: 8, tile_size: 2, walls: base64(deflateRawSync(bits)), obstacles: [] });
  await ground.loaded;
  const tiles = Array.from({ length: 40 * 8 }, (_, tile) => [tile % 40, Math.floor(tile / 40)]);
  assert.deepEqual(
    tiles.filter(([column, row]) => ground.isWall(column, row)),
    [[33, 3]],
  );
  assert(ground.hasRoom(64, 7, 2) && !ground.hasRoom(64.1, 7, 2) && !ground.hasRoom(1, 7, 2));
});

test("a view's parts apply in their order", () => {
  const units = new Units({ scale: 32, tickRate: 30, kinds: [{ speed: 6, domain: "Ground" }], width: 64, height: 64 });
  const empty = { complete: false, gone: [], units: [], moves: "", details: [] };
  const unit = (/** @type {number} */ id, x = 32 * id) => ({ id, player: 0, kind: 0, x, y: 0, radius: 0.5 });
  const state = (/** @type {number} */ id) => {
    const slot = units.slotOf(id);
    return slot === undefined
      ? "gone"
      : [units.lastX[slot], units.x[slot], units.health[slot], units.detail("agenda", id)];
  };
  const details = [
    { name: "health", value: 9, ids: [1, 2, 3] },
    { name: "agenda", value: "Hold", ids: [2, 3] },
  ];
  units.apply({ ...empty, tick: 0, units: [1, 2, 3].map((id) => unit(id)), details });
  units.apply({ ...empty, tick: 3, gone: [1], units: [unit(2, 0)], moves: base64([3, 32, 0]) });
  assert.deepEqual([1, 2, 3].map(state), ["gone", [2, 0, NaN, undefined], [3, 3.5, 9, "Hold"]]);
  units.apply({ ...empty, tick: 6, complete: true, units: [unit(3, 128)] });
  assert.deepEqual([2, 3].map(state), ["gone", [3.5, 4, NaN, undefined]]);
});

/** A browser's storage. */
function fakeStorage() {
  const kept = new Map();
  return {
    get: (/** @type {string} */ key) => JSON.parse(kept.get(key) ?? "null"),
    set: (/** @type {string} */ key, /** @type {unknown} */ value) => void kept.set(key, JSON.stringify(value)),
  };
}

const STOP = { name: "Stop", squad: 1, kinds: [0], part: [0, 1], fields: null };

test("selections and orders are sent again after a reload or a restart, but not on what a power cut took", () => {
  const again = (/** @type {{next_sequence?: number, last?: number, kept_ids?: number}} */ lost) => {
    const storage = fakeStorage();
    const before = new Unacked(storage);
    before.resume({ epoch: "a", next_sequence: 5 }, { last: 3, kept_ids: 0 });
    before.noteId(20);
    for (let order = 0; order < 3; order++) before.issue({ ...STOP, squad: before.select(0, {}).squad }, false);
    before.confirm(5);
    assert.equal(before.settle(6, true)?.command.squad, 5);
    const server = { epoch: "b", next_sequence: 7, last: 5, kept_ids: 20, ...lost };
    const { selects, commands, hasLost } = new Unacked(storage).resume(server, server);
    return [selects.map((it) => it.squad), commands.map((it) => it.sequence), hasLost];
  };
  assert.deepEqual(again({}), [[6], [5, 7], false]);
  for (const lost of [{ kept_ids: 19 }, { last: 4 }, { next_sequence: 6 }]) {
    assert.deepEqual(again(lost), [[], [5], true]);
  }
});

test("no more orders are numbered than the server keeps receipts for", () => {
  const unacked = new Unacked({ get: () => null, set: () => {} });
  while (unacked.issue(STOP, false));
  unacked.settle(0, true);
  assert.equal(unacked.issue(STOP, false)?.sequence, ORDER_WINDOW);
});

/**
 * Plays 20 s at 60 frames a second, and gives the ticks that each frame of the last 10 advanced, and the last lag.
 * @param {number} pace The ticks a second that really come.
 * @param {number} stride Ticks a view.
 * @param {number} jitter The most seconds that a view is late.
 */
function playOut(pace, stride, jitter) {
  const playhead = new Playhead(30);
  const arrival = (/** @type {number} */ view) => (view * stride) / pace + jitter * ((view * 0.618034) % 1);
  const steps = [];
  for (let frame = 0, view = 1; frame < 1200; frame++) {
    for (; arrival(view) <= frame / 60; view++) playhead.arrive(view * stride, arrival(view));
    const before = playhead.tick;
    playhead.advance(frame / 60);
    if (frame >= 600) steps.push(playhead.tick - before);
  }
  return { steps, lag: 20 - playhead.tick / pace, playhead };
}

test("the playhead is steady through jitter, sparse views and a slow server, and trails no more than they need", () => {
  for (const [pace, stride, jitter, longestLag] of [
    [30, 1, 0, 0.08],
    [30, 3, 0.08, 0.3],
    [30, 15, 0, 0.7],
    [12, 1, 0.02, 0.2],
  ]) {
    const { steps, lag } = playOut(pace, stride, jitter);
    const worst = Math.max(...steps.map((step) => Math.abs((step * 60) / pace - 1)));
    assert(worst < 0.2 && lag < longestLag, `${[pace, stride, jitter]}: a frame is off by ${worst}, the lag is ${lag}`);
  }
});

test("the playhead stops on the last view", () => {
  const { playhead } = playOut(30, 3, 0);
  for (let frame = 0; frame < 30; frame++) playhead.advance(20 + frame / 60);
  assert.equal(playhead.tick, playhead.latest);
});

test("the fog is the union of the eyes' discs, and remembers", async () => {
  const ground = new Ground({ width: 64, height: 48, tile_size: 1, walls: "", obstacles: [] });
  await ground.loaded;
  const fog = new Fog(ground);
  const eyes = [
    [10.3, 20.7, 12],
    [18.5, 22.1, 5],
    [50.9, 40.2, 16],
  ];
  for (const [x, y, sight] of eyes) fog.see(x, y, sight);
  fog.finish();
  const cells = Array.from({ length: 64 * 48 }, (_, cell) => cell);
  const channel = (/** @type {number} */ part) => cells.filter((cell) => fog.bytes[2 * cell + part] >= 128);
  const seen = cells.filter((cell) =>
    eyes.some(([x, y, sight]) => Math.hypot((cell % 64) + 0.5 - x, Math.floor(cell / 64) + 0.5 - y) <= sight),
  );
  assert.deepEqual(channel(0), seen);
  fog.finish();
  assert.deepEqual([channel(0), channel(1)], [[], seen]);
});

test("a game without the standard rules is offered only its own orders", () => {
  const kinds = [{ name: "runner", radius: 0.5, speed: 5, domain: "Ground", sight: null }];
  const orders = ["Run", "Throw"].map((name) => ({ name, fields: ["to"] }));
  const scene = { game: { game: "flags" }, tick_rate: 30, kinds, orders, rules: null };
  const rules = new Rules(/** @type {any} */ (scene));
  assert.deepEqual(
    actionsFor(rules, rules.kinds).map((action) => action.order),
    ["Run", "Throw"],
  );
  assert(!rules.hasFog);
});

test("a text is cut between characters", () => {
  assert.equal(cut("aé界", 5), "aé");
});
