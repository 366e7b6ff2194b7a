// A replay's controls: play, seek, speed, and whose fog.

import { byId, rebuild, setText, timed } from "./dom.js";
import { headline, reasonOf } from "./result.js";

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

/** While the handle is dragged, a seek goes out at most so often: each makes the server simulate. */
const SCRUB_PERIOD_MS = 250;

export class Timeline {
  #app;
  #seek = byId("seek", HTMLInputElement);
  #speed = byId("speed", HTMLSelectElement);
  #fog = byId("fog", HTMLSelectElement);
  #isScrubbing = false;
  /** @type {{at: number, tick: number, cuts: number} | undefined} The last seek, and the cuts before it. */
  #sought;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    const steer = (/** @type {HTMLSelectElement} */ menu, /** @type {string} */ name) =>
      menu.addEventListener("change", () => {
        app.session.send({ Replay: { [name]: menu.value === "" ? null : Number(menu.value) } });
        menu.blur();
      });
    steer(this.#speed, "Speed");
    steer(this.#fog, "Fog");
    byId("play").addEventListener("click", () => app.hud.menu.togglePause());
    this.#seek.addEventListener("input", () => {
      this.#isScrubbing = true;
      if (performance.now() - (this.#sought?.at ?? 0) > SCRUB_PERIOD_MS) this.#goTo(this.#seek.valueAsNumber);
    });
    this.#seek.addEventListener("change", () => {
      this.#isScrubbing = false;
      if (this.#pending() !== this.#seek.valueAsNumber) this.#goTo(this.#seek.valueAsNumber);
    });
    this.#seek.addEventListener("pointerup", () => setTimeout(() => this.#seek.blur()));
    this.#seek.addEventListener("blur", () => (this.#isScrubbing = false));
  }

  /** @param {number} seconds */
  skip(seconds) {
    const field = this.#app.stage?.field;
    if (field) this.#goTo((this.#pending() ?? field.units.tick) + seconds * field.rules.tickRate);
  }

  /** @param {Stage} stage */
  update({ field: { units, rules } }) {
    const { session } = this.#app;
    if (!session.timeline) return;
    const { first, last, playing, speed, fog, end } = session.timeline;
    Object.assign(this.#seek, { min: first, max: last });
    if (!this.#isScrubbing) this.#seek.valueAsNumber = this.#pending() ?? units.tick;
    const tick = this.#seek.valueAsNumber;
    this.#seek.style.setProperty("--share", String((tick - first) / Math.max(1, last - first)));
    const length = timed(last / rules.tickRate);
    setText(byId("position"), `${timed(tick / rules.tickRate)} / ${length}`);
    // A time that gains a digit would else push the slider.
    byId("position").style.width = `${2 * length.length + 1}ch`;
    const isOver = end && units.tick >= last;
    setText(byId("outcome"), isOver ? `${headline(end, session)}  ·  ${reasonOf(end, session)}` : "");
    byId("play").classList.toggle("playing", playing);
    byId("play").setAttribute("aria-label", playing ? "Pause" : "Play");
    rebuild(this.#fog, session.seats, () => [
      new Option("No fog", ""),
      ...session.seats.map(({ player }) => new Option(`As ${session.nameOf(player)}`, String(player))),
    ]);
    this.#fog.hidden = !rules.hasFog;
    if (document.activeElement !== this.#speed) this.#speed.value = String(speed);
    if (document.activeElement !== this.#fog) this.#fog.value = String(fog ?? "");
  }

  /** The tick that was asked for, until a view has come. */
  #pending() {
    return this.#sought?.cuts === this.#app.stage?.field.cuts ? this.#sought?.tick : undefined;
  }

  /** @param {number} wanted */
  #goTo(wanted) {
    const { session, stage } = this.#app;
    if (!session.timeline || !stage) return;
    const tick = Math.round(Math.max(session.timeline.first, Math.min(wanted, session.timeline.last)));
    this.#sought = { at: performance.now(), tick, cuts: stage.field.cuts };
    session.bookmark.abandonReturn();
    session.send({ Replay: { Seek: tick } });
  }
}
