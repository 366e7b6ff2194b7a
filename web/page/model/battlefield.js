// The battlefield as it is on screen. Views wait here until the playhead reaches them.

import { Detail } from "../net/protocol.js";
import { Fog } from "./fog.js";
import { Ground } from "./ground.js";
import { Playhead } from "./playhead.js";
import { Remembered } from "./remembered.js";
import { Rules, listOf } from "./rules.js";
import { Units } from "./units.js";

/** @import { Density, Happening, Scene, View } from "../net/protocol.js" */
/** @import { Account, ZoneState } from "./rules.js" */

/** The least seconds between two updates of the fog. */
const FOG_PERIOD = 0.06;
/** The most of the page's time that the fog takes. A slow machine with a large army updates it less often. */
const FOG_SHARE = 0.15;

export class Battlefield {
  /** Whether a view has come since the ids were last forgotten. */
  hasView = false;
  /** @type {string | null} Of `units.tick`. */
  hash = null;
  /** @type {Density | null} It stands for the units while there are too many. */
  overview = null;
  /** @type {Density | null} */
  minimap = null;
  /** @type {Account[]} */
  accounts = [];
  /** @type {Map<number, number[]>} The values of the game's own counters, by player. */
  counters = new Map();
  /** Whether any account has had funds. Many scenarios have no economy. */
  hasFunds = false;
  /** @type {ZoneState[]} */
  zones = [];
  /** @type {{player: number, wins: number}[]} Who holds enough zones for their team, and when that wins. */
  holding = [];
  /** Whether the views are of a viewport, and not of the whole map. */
  isCropped = false;
  cuts = 0;

  /** @type {View[]} */
  #waiting = [];
  #fogged = { version: -1, next: -Infinity };
  #onEvent;

  /**
   * @param {Scene} scene
   * @param {(event: Happening) => void} onEvent
   */
  constructor(scene, onEvent) {
    this.ground = new Ground(scene);
    this.rules = new Rules(scene);
    const { width, height } = this.ground;
    this.units = new Units({ scale: scene.scale, tickRate: scene.tick_rate, kinds: this.rules.kinds, width, height });
    this.fog = new Fog(this.ground);
    this.remembered = new Remembered(scene.scale);
    /** No unit has been known to see farther. */
    this.longestSight = this.rules.longestSight;
    this.playhead = new Playhead(scene.tick_rate);
    this.#onEvent = onEvent;
  }

  /** How far the frame is from the last view but one to the last, from 0 to 1. */
  get blend() {
    const { tick, lastTick } = this.units;
    return tick > lastTick ? Math.max(0, Math.min(1, (this.playhead.tick - lastTick) / (tick - lastTick))) : 1;
  }

  /** Whether a unit of the own team that is not listed may still be alive. */
  get isPartial() {
    return this.isCropped || this.overview !== null;
  }

  /** How many units are in sight anywhere, as of the last minimap. */
  get unitsOnMinimap() {
    return this.minimap ? unitsInAll(this.minimap) : 0;
  }

  /** @param {number} slot */
  kindAt(slot) {
    return this.rules.kinds[this.units.kind[slot]];
  }

  /**
   * Where a unit is drawn.
   * @param {number} slot
   */
  xOf(slot) {
    return this.units.lastX[slot] + (this.units.x[slot] - this.units.lastX[slot]) * this.blend;
  }

  /** @param {number} slot */
  yOf(slot) {
    return this.units.lastY[slot] + (this.units.y[slot] - this.units.lastY[slot]) * this.blend;
  }

  /** @param {number | null} player */
  accountOf(player) {
    return this.accounts.find((account) => account?.player === player);
  }

  /** The next view does not follow from the last: its ids may be others, and its tick any. */
  cut() {
    this.cuts++;
    this.#waiting.length = 0;
    this.units.clear();
    this.remembered.clear();
    this.hasView = false;
    this.minimap = null;
  }

  /**
   * @param {View} view
   * @param {number} now In seconds.
   */
  receive(view, now) {
    if (this.hasView) this.playhead.arrive(view.tick, now);
    else this.playhead.jump(view.tick);
    this.#waiting.push(view);
    if (!this.hasView) this.#show();
    this.hasView = true;
    // A hidden tab has no frames, and its views must not pile up.
    this.advance(now);
  }

  /** @param {number} now */
  advance(now) {
    this.playhead.advance(now);
    while (this.#waiting.length > 0 && this.playhead.tick >= this.units.tick) this.#show();
  }

  /**
   * Brings the fog up to date, if it is time.
   * @param {(player: number) => boolean} isAlly
   * @param {number} now
   */
  updateFog(isAlly, now) {
    const { units, fog, rules } = this;
    const isCurrent = this.#fogged.version === units.version && fog.isSettled;
    if (isCurrent || now < this.#fogged.next) return;
    const start = performance.now();
    for (let slot = 0; slot < units.count; slot++) {
      if (!isAlly(units.player[slot])) continue;
      const kind = this.kindAt(slot);
      const sight = Number.isNaN(units.sight[slot]) ? (kind.sight ?? 0) : units.sight[slot];
      this.longestSight = Math.max(this.longestSight, sight);
      fog.see(units.x[slot], units.y[slot], sight, kind.domain === "Air");
    }
    if (this.overview) {
      // An overview doesn't say where in a square the units stand, so no ground can be said to hide anything.
      const sight = rules.longestSight;
      eachSquare(this.overview, (x, y, player) => isAlly(player) && fog.see(x, y, sight, true));
    }
    fog.finish();
    const seconds = (performance.now() - start) / 1000;
    this.#fogged = { version: units.version, next: now + Math.max(FOG_PERIOD, seconds / FOG_SHARE) };
  }

  #show() {
    const view = this.#waiting.shift();
    if (!view) return;
    this.units.apply(view);
    const news = (/** @type {string} */ name) => listOf(view.details.find((it) => it.name === name)?.value);
    this.ground.change(news(Detail.tiles), view.complete);
    if (view.complete) this.remembered.clear();
    this.remembered.change(news(Detail.forgotten), news(Detail.remembered));
    this.hash = view.hash;
    this.overview = view.overview;
    this.minimap = view.minimap ?? this.minimap;
    if (view.status !== null) {
      this.accounts = listOf(view.status.accounts);
      this.counters = new Map(listOf(view.status.counters).map((it) => [it?.player, listOf(it?.values)]));
      this.hasFunds ||= this.accounts.some((account) => account?.funds > 0);
      this.zones = listOf(view.status.zones);
      this.holding = listOf(view.status.holding).filter((hold) => typeof hold?.wins === "number");
    }
    for (const event of view.events) this.#onEvent(event);
  }
}

/** @param {Density} density */
export function unitsInAll({ counts }) {
  return counts.reduce((sum, [, , count]) => sum + count, 0);
}

/**
 * Calls `visit` with the centre of each square, for each player who has units in it.
 * @param {Density} density
 * @param {(x: number, y: number, player: number, count: number) => unknown} visit
 */
export function eachSquare({ x, y, cell, columns, counts }, visit) {
  for (const [square, player, count] of counts) {
    visit(x + ((square % columns) + 0.5) * cell, y + (Math.floor(square / columns) + 0.5) * cell, player, count);
  }
}
