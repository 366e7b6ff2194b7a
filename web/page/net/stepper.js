// A stepped match has no clock, so the page asks for each step when a clock would have taken it.

export class Stepper {
  /** @type {number | undefined} The tick at which the match waits for this seat. */
  #tick;
  #periodMs = 0;
  #askedAt = -Infinity;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #ask;

  /** @param {(tick: number) => void} ask */
  constructor(ask) {
    this.#ask = ask;
  }

  /**
   * @param {number} tick
   * @param {number} seconds The match time of a step.
   */
  await(tick, seconds) {
    this.#tick = tick;
    this.#periodMs = 1000 * seconds;
    this.askWhenDue();
  }

  askWhenDue() {
    clearTimeout(this.#timer);
    const tick = this.#tick;
    if (tick === undefined) return;
    const ask = () => {
      this.#askedAt = performance.now();
      this.#ask(tick);
    };
    this.#timer = setTimeout(ask, Math.max(0, this.#askedAt + this.#periodMs - performance.now()));
  }

  stop() {
    clearTimeout(this.#timer);
    this.#tick = undefined;
  }
}
