// What a frame shows beside terrain, units and effects: zones, the overview, and what the player has ordered.

import { eachSquare } from "../model/battlefield.js";
import { outerRadius } from "../model/outline.js";
import { BAD, GOLD, GOOD, NEUTRAL } from "../model/palette.js";
import { isPoint, listOf } from "../model/rules.js";
import { unwrap } from "../net/protocol.js";
import { Rows } from "./gl.js";
import { Mark, Marks } from "./marks.js";
import { TROOP_FLOATS, addFigure } from "./troops.js";

/** @import { Commander } from "../input/commander.js" */
/** @import { Point } from "../model/rules.js" */
/** @import { Stage } from "../stage.js" */

/** The selected units whose routes are drawn. More would only be clutter. */
const ROUTES = 24;
const PING_SECONDS = 0.6;

export class Overlay {
  under = new Marks();
  over = new Marks();
  ghosts = new Rows(TROOP_FLOATS);

  /**
   * @param {Stage} stage
   * @param {number} now
   */
  compose(stage, now) {
    this.under.count = this.over.count = this.ghosts.count = 0;
    stage.effects.draw(this.under, this.over, stage.effectTick);
    this.#ground(stage);
    this.#overview(stage);
    this.#plans(stage);
    this.#waiting(stage);
    this.#aim(stage.commander, stage);
    for (const { x, y, colour, at } of stage.commander.pings) {
      const age = (now - at) / PING_SECONDS;
      if (age >= 1) continue;
      this.over.spot(Mark.ring, x, y, (5 + 22 * (1 - age) ** 2) / stage.camera.zoom, colour, 1 - age ** 3);
      this.over.spot(Mark.dot, x, y, 2.5 / stage.camera.zoom, colour, 1 - age ** 3);
    }
  }

  /** @param {Stage} stage */
  #ground({ field, colours, camera }) {
    const { rules, zones, ground, playhead } = field;
    rules.zones.forEach(({ at, radius, capture_time }, number) => {
      const { holder = null, taking = null } = zones[number] ?? {};
      this.under.spot(
        Mark.zone,
        at.x,
        at.y,
        radius,
        holder === null ? NEUTRAL : colours[holder],
        Number(holder !== null),
      );
      if (!taking) return;
      const share = 1 - (taking[1] - playhead.tick) / (capture_time * rules.tickRate);
      this.under.spot(Mark.arc, at.x, at.y, radius, colours[taking[0]], share);
    });
    const [left, top, right, bottom] = camera.bounds;
    for (const [at, radius] of ground.obstacles) {
      const reach = 1.3 * radius;
      if (at[0] + reach < left || at[0] - reach > right || at[1] + reach < top || at[1] - reach > bottom) continue;
      this.under.spot(Mark.boulder, at[0], at[1], radius, 0, 0);
    }
  }

  /** @param {Stage} stage */
  #overview({ field: { overview }, colours }) {
    if (!overview) return;
    const most = overview.counts.reduce((largest, [, , count]) => Math.max(largest, count), 1);
    eachSquare(overview, (x, y, player, count) => {
      this.under.spot(
        Mark.crowd,
        x,
        y,
        1.05 * overview.cell,
        colours[player] ?? NEUTRAL,
        0.25 + 0.65 * Math.sqrt(count / most),
      );
    });
  }

  /**
   * The orders that wait, which no agenda shows yet.
   * @param {Stage} stage
   */
  #waiting({ commander, camera }) {
    for (const { from, to, kind, colour } of commander.waiting) {
      if (!to) continue;
      if (from) this.under.line(Mark.route, from.x, from.y, to.x, to.y, 0, colour, 0.9);
      if (kind) addFigure(this.ghosts, "ghost", kind, to, colour);
      this.over.spot(Mark.ring, to.x, to.y, 9 / camera.zoom, colour, 0.9);
      this.over.spot(Mark.dot, to.x, to.y, 4 / camera.zoom, colour, 1);
    }
  }

  /** @param {Stage} stage */
  #plans({ field, selection, camera, colours }) {
    const { units, rules } = field;
    const slots = selection.slots(ROUTES);
    const drawn = new Set();
    for (const slot of slots) {
      let from = { x: field.xOf(slot), y: field.yOf(slot) };
      const goTo = (/** @type {Point} */ to, /** @type {number} */ colour, /** @type {boolean} */ isFirst) => {
        // Units that were ordered together share a route, which is drawn once.
        const leg = isFirst ? `${to.x} ${to.y}` : `${from.x} ${from.y} ${to.x} ${to.y}`;
        if (!drawn.has(leg)) {
          this.under.line(Mark.route, from.x, from.y, to.x, to.y, 0, colour, 0.7);
          this.under.spot(Mark.dot, to.x, to.y, 3.5 / camera.zoom, colour, 0.9);
        }
        drawn.add(leg);
        from = to;
      };
      const rally = listOf(units.detail("factory", units.id[slot])?.rally).filter(isPoint);
      for (const point of rally) goTo(point, GOLD, false);
      const agenda = units.detail("agenda", units.id[slot]);
      (agenda?.current ? [agenda.current, ...listOf(agenda.later)] : []).forEach((task, place) => {
        const [name, body] = unwrap(task);
        const target = units.slotOf(name === "Attack" || name === "Breach" ? body : body?.target);
        const to = target === undefined ? (body?.to ?? body?.at) : { x: field.xOf(target), y: field.yOf(target) };
        if (!isPoint(to)) return;
        goTo(to, name === "Move" || name === "Follow" ? GOOD : name === "Build" ? GOLD : BAD, place === 0);
        const kind = name === "Build" && rules.kinds[body.kind];
        if (kind) addFigure(this.ghosts, "ghost", kind, to, colours[units.player[slot]]);
      });
    }
    const weapon = slots.length === 1 && field.kindAt(slots[0]).weapon;
    if (weapon) {
      const [slot] = slots;
      this.under.spot(Mark.ring, field.xOf(slot), field.yOf(slot), weapon.range + units.radius[slot], NEUTRAL, 0.25);
    }
  }

  /**
   * @param {Commander} commander
   * @param {Stage} stage
   */
  #aim(commander, { field, camera }) {
    if (commander.line) {
      const [from, to] = commander.line;
      const colour = commander.lineOrder === "Move" ? GOOD : BAD;
      this.over.line(Mark.route, ...from, ...to, 0, colour, 1);
      for (const end of commander.line) this.over.spot(Mark.dot, ...end, 4 / camera.zoom, colour, 1);
    }
    const site = commander.site();
    if (site) {
      const { kind, x, y, isFree } = site;
      addFigure(this.ghosts, "ghost", kind, site, isFree ? GOOD : BAD);
      this.over.spot(Mark.ring, x, y, kind.radius, isFree ? GOOD : BAD, 0.9);
      if (kind.weapon) this.over.spot(Mark.ring, x, y, kind.radius + kind.weapon.range, NEUTRAL, 0.35);
    }
    const slot = field.units.slotOf(commander.hovered);
    if (slot === undefined || site) return;
    const colour = commander.isHostile(slot) ? BAD : NEUTRAL;
    const parts = field.units.partsAt(slot);
    const radius = parts ? 1.05 * outerRadius(parts) : 1.2 * field.units.radius[slot];
    this.over.spot(Mark.ring, field.xOf(slot), field.yOf(slot), radius, colour, 0.7);
  }
}
