// The tick that is on screen. It trails the latest view by just enough that the next one is there in time.

/** A longer wait for a view is an outage, which no buffer should try to cover. */
const LONGEST_GAP = 2;
/** The seconds in which a late view, or an old pace, fades from memory. */
const MEMORY = 3;
/** Further behind than its buffer by so many seconds, it jumps. */
const LONGEST_CATCH_UP = 1;

/** All times are in seconds. */
export class Playhead {
  tick = 0;
  /** The tick of the latest view. */
  latest = 0;
  /** The longest recent wait for a view. */
  #gap = 0.05;
  /** Recent ticks, and the time that they took to come. Their ratio is the match's true pace. */
  #ticks = 0;
  #time = 1;
  /** @type {number | undefined} */
  #arrivedAt;
  /** @type {number | undefined} */
  #now;

  /** @param {number} pace Ticks a second. */
  constructor(pace) {
    this.expect(pace);
  }

  /** How far it trails. */
  get delay() {
    return this.#gap * 1.2 + 0.015;
  }

  /**
   * Views will come at this pace from now on, and the wait for the next says nothing about the link.
   * @param {number} pace
   */
  expect(pace) {
    this.#time = 0.5;
    this.#ticks = pace * this.#time;
    this.#arrivedAt = undefined;
  }

  /** @param {number} tick */
  jump(tick) {
    this.tick = this.latest = tick;
    this.#arrivedAt = undefined;
  }

  /**
   * @param {number} tick
   * @param {number} now
   */
  arrive(tick, now) {
    if (tick <= this.latest) return;
    const gap = now - (this.#arrivedAt ?? -Infinity);
    if (gap <= LONGEST_GAP) {
      const kept = Math.exp(-gap / MEMORY);
      this.#gap = Math.max(gap, this.#gap * kept);
      this.#ticks = this.#ticks * kept + tick - this.latest;
      this.#time = this.#time * kept + gap;
    }
    this.latest = tick;
    this.#arrivedAt = now;
  }

  /** @param {number} now */
  advance(now) {
    const elapsed = Math.max(0, now - (this.#now ?? now));
    this.#now = now;
    const pace = this.#ticks / this.#time;
    const waited = Math.min(Math.max(0, now - (this.#arrivedAt ?? -Infinity)), this.delay);
    const goal = this.latest + (waited - this.delay) * pace;
    const coasted = this.tick + elapsed * pace;
    const behind = (goal - coasted) / pace;
    // Once views have stopped it plays out what it has. Else it closes in on the goal, too gently to see.
    const nudge = waited < this.delay ? (goal - coasted) * Math.min(1, elapsed * 2) : 0;
    const next = behind > LONGEST_CATCH_UP ? goal : coasted + nudge;
    this.tick = Math.min(this.latest, Math.max(this.tick, next));
  }
}
