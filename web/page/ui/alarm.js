// Tells the player when units are being hurt off the screen, and shows where on the minimap.

import { byId } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

/** Seconds of the match between two alarms. */
const QUIET_SECONDS = 20;

export class Alarm {
  #app;
  #ring = byId("alarm");
  #quietUntil = 0;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    this.#ring.addEventListener("animationend", () => (this.#ring.hidden = true));
  }

  /** @param {Stage} stage */
  update({ field: { units, rules, ground }, camera }) {
    const { player } = this.#app.session;
    if (player === null || units.tick < this.#quietUntil) return;
    const [left, top, right, bottom] = camera.bounds;
    for (let slot = 0; slot < units.count; slot++) {
      if (units.player[slot] !== player || units.hurtAt[slot] < units.tick - rules.tickRate / 2) continue;
      const [x, y] = [units.x[slot], units.y[slot]];
      if (x >= left && x <= right && y >= top && y <= bottom) continue;
      this.#quietUntil = units.tick + QUIET_SECONDS * rules.tickRate;
      this.#app.hud.notices.warn(`${rules.kinds[units.kind[slot]].title} under attack`);
      this.#ring.style.left = `${(100 * x) / ground.width}%`;
      this.#ring.style.top = `${(100 * y) / ground.height}%`;
      this.#ring.hidden = false;
      return;
    }
  }
}
