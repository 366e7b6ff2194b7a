// Shots, bursts and deaths. They run on the match's ticks, so they pause and speed up with it.

import { isPoint } from "../model/rules.js";
import { Shape } from "../model/shapes.js";
import { Mark } from "./marks.js";

/** @import { Battlefield } from "../model/battlefield.js" */
/** @import { Point } from "../model/rules.js" */
/** @import { Happening } from "../net/protocol.js" */
/** @import { Marks } from "./marks.js" */

/** Beyond so many, the oldest go early. */
const MOST_EFFECTS = 1200;
const MOST_SCORCHES = 500;
const FIRE = 0xff8a30;
const TRACER = 0xffd98a;
const SOOT = 0x0c0b0a;

/**
 * @typedef {object} Effect
 * @property {"bullet" | "shell" | "lob" | "flash" | "blast" | "ripple" | "scorch"} type
 * @property {Point} from
 * @property {Point} to
 * @property {number} size
 * @property {number} colour
 * @property {number} start A tick.
 * @property {number} ticks
 */

export class Effects {
  /** @type {Effect[]} */
  #flying = [];
  /** @type {Effect[]} */
  #scorches = [];
  #field;

  /** @param {Battlefield} field */
  constructor(field) {
    this.#field = field;
  }

  clear() {
    this.#flying = [];
    this.#scorches = [];
  }

  /**
   * @param {Happening} event
   * @param {number[]} colours
   */
  note({ tick, name, value }, colours) {
    const { rules, units } = this.#field;
    if (name === "fired" && isPoint(value?.from) && isPoint(value.to)) this.#fire(tick - 1, value);
    if (!isPoint(value?.at)) return;
    const radius = rules.kinds[value.kind]?.radius ?? 1;
    if (name === "burst") {
      this.#add("blast", value.at, Math.max(0.7, 1.15 * value.splash || 0), FIRE, tick - 1, value.splash ? 0.55 : 0.25);
      if (value.splash >= 2) this.#add("scorch", value.at, 0.6 * value.splash, SOOT, tick, 20);
    } else if (name === "died") {
      // The unit is gone from the start of this view on.
      this.#add("blast", value.at, 2.2 * radius, FIRE, units.lastTick, 0.35 + 0.3 * radius);
      this.#add("ripple", value.at, 2.2 * radius, colours[value.player] ?? FIRE, units.lastTick, 0.4);
      this.#add("scorch", value.at, 1.4 * radius, SOOT, units.lastTick, 30);
    } else if (name === "built") {
      this.#add("ripple", value.at, radius + 1.5, colours[value.player] ?? FIRE, tick - 1, 0.7);
    }
  }

  /**
   * @param {Marks} under
   * @param {Marks} over
   * @param {number} tick
   */
  draw(under, over, tick) {
    drawLiving(this.#scorches, under, tick);
    drawLiving(this.#flying, over, tick);
  }

  /**
   * @param {number} tick
   * @param {{unit: number, from: Point, to: Point}} shot
   */
  #fire(tick, { unit, from, to }) {
    const field = this.#field;
    const slot = field.units.slotOf(unit);
    const kind = slot === undefined ? undefined : field.kindAt(slot);
    if (slot !== undefined) field.units.aimAt(slot, to);
    const distance = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const barrel = Math.min(1, (1.3 * (kind?.radius ?? 0)) / distance);
    const muzzle = { x: from.x + (to.x - from.x) * barrel, y: from.y + (to.y - from.y) * barrel };
    const isHeavy = kind?.shape === Shape.tank || kind?.shape === Shape.artillery || kind?.shape === Shape.boat;
    const speed = kind?.weapon?.speed;
    const type = kind?.weapon?.lobbed ? "lob" : speed ? "shell" : "bullet";
    this.#add("flash", muzzle, isHeavy ? 0.85 : 0.42, TRACER, tick, 0.12);
    this.#add(type, muzzle, isHeavy ? 0.2 : speed ? 0.11 : 0.055, TRACER, tick, speed ? distance / speed : 0.16, to);
  }

  /**
   * @param {Effect["type"]} type
   * @param {Point} from
   * @param {number} size
   * @param {number} colour
   * @param {number} start
   * @param {number} seconds
   */
  #add(type, from, size, colour, start, seconds, to = from) {
    const [list, most] = type === "scorch" ? [this.#scorches, MOST_SCORCHES] : [this.#flying, MOST_EFFECTS];
    const ticks = seconds * this.#field.rules.tickRate;
    if (list.push({ type, from, to, size, colour, start, ticks }) > most) list.shift();
  }
}

/**
 * Draws those that have begun, and drops those that are over.
 * @param {Effect[]} effects
 * @param {Marks} marks
 * @param {number} tick
 */
function drawLiving(effects, marks, tick) {
  let kept = 0;
  for (const effect of effects) {
    const age = (tick - effect.start) / effect.ticks;
    if (age >= 1) continue;
    effects[kept++] = effect;
    if (age >= 0) drawOne(effect, marks, age);
  }
  effects.length = kept;
}

/**
 * @param {Effect} effect
 * @param {Marks} marks
 * @param {number} age
 */
function drawOne({ type, from, to, size, colour }, marks, age) {
  const { x, y } = from;
  if (type === "scorch") return marks.spot(Mark.scorch, x, y, size, colour, Math.min(0.42, 1 - age));
  if (type === "blast") return marks.spot(Mark.blast, x, y, size, colour, age);
  if (type === "ripple") return marks.spot(Mark.ring, x, y, size * Math.sqrt(age), colour, 0.9 * (1 - age));
  if (type === "flash") return marks.spot(Mark.tracer, x, y, size, colour, 1 - age);
  const across = to.x - x;
  const down = to.y - y;
  const distance = Math.hypot(across, down) || 1;
  const head = type === "bullet" ? Math.min(1, 0.35 + age) : age;
  const tail = Math.max(0, head - (type === "bullet" ? 0.55 : 2.2 / distance));
  const arch = type === "lob" ? 0.9 * distance : 0;
  if (arch) marks.spot(Mark.dot, x + across * head, y + down * head, size, SOOT, 0.35);
  const tailY = y + down * tail - arch * tail * (1 - tail);
  const headY = y + down * head - arch * head * (1 - head);
  marks.line(Mark.tracer, x + across * tail, tailY, x + across * head, headY, size, colour, 1);
}
