// Where a replay stands, so that a reload or a new connection goes on from there.

/** @import { Timeline, Variant } from "./protocol.js" */
/** @import { JsonStorage } from "./storage.js" */

export class Bookmark {
  #storage;
  /** @type {Pick<Timeline, "tick" | "playing" | "speed" | "fog"> | null} There is none in a match. */
  #place;
  /** The viewer begins at the first tick, which must not be taken for the place. */
  #isReturning = false;

  /** @param {JsonStorage} storage */
  constructor(storage) {
    this.#storage = storage;
    this.#place = storage.get("bookmark");
  }

  /**
   * What to ask of a viewer that has just been greeted.
   * @returns {Variant[]}
   */
  wayBack() {
    if (!this.#place) return [];
    const { tick, playing, speed, fog } = this.#place;
    this.#isReturning = true;
    const controls = [{ Speed: speed }, { Fog: fog }, ...(playing ? [] : ["Pause"]), { Seek: tick }];
    return controls.map((control) => ({ Replay: control }));
  }

  /** @param {Timeline} timeline */
  noteTimeline({ tick, playing, speed, fog }) {
    this.#isReturning &&= tick !== this.#place?.tick;
    if (!this.#isReturning) this.#place = { tick, playing, speed, fog };
  }

  /** @param {number} tick */
  noteView(tick) {
    if (this.#place && !this.#isReturning) this.#place.tick = tick;
  }

  /** The person has chosen another place. */
  abandonReturn() {
    this.#isReturning = false;
  }

  save() {
    this.#storage.set("bookmark", this.#place);
  }
}
