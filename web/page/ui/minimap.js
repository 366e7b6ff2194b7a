// The minimap: its picture, the camera's frame on it, and clicks.

import { paintMinimap } from "../draw/minimap.js";
import { byId } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

const SIDE = 256;
const PERIOD_MS = 200;

export class Minimap {
  #canvas = byId("chart", HTMLCanvasElement);
  #frame = byId("frame");
  #painted = { at: -Infinity, source: "" };
  #isDragging = false;

  /** @param {App} app */
  constructor(app) {
    const canvas = this.#canvas;
    canvas.addEventListener("pointerdown", (event) => {
      if (!app.stage) return;
      const { commander, camera } = app.stage;
      const point = this.#pointOf(event, app.stage);
      if (event.button === 2) commander.direct(point, undefined, event.shiftKey);
      else if (commander.armed) commander.aim(point, undefined, event.shiftKey);
      else {
        camera.moveTo(...point);
        canvas.setPointerCapture(event.pointerId);
        this.#isDragging = true;
      }
    });
    canvas.addEventListener("pointermove", (event) => {
      if (this.#isDragging) app.stage?.camera.moveTo(...this.#pointOf(event, app.stage));
    });
    canvas.addEventListener("lostpointercapture", () => (this.#isDragging = false));
  }

  /** @param {Stage} stage */
  update(stage) {
    const { units, fog } = stage.field;
    const at = performance.now();
    const source = [units.version, fog.version, stage.isFogged, stage.relief?.version].join();
    if (source === this.#painted.source || at - this.#painted.at < PERIOD_MS) return;
    this.#painted = { at, source };
    paintMinimap(this.#canvas, stage, SIDE);
  }

  /** @param {Stage} stage */
  follow({ camera, field: { ground } }) {
    const [left, top, right, bottom] = camera.bounds;
    const insets = [top / ground.height, 1 - right / ground.width, 1 - bottom / ground.height, left / ground.width];
    this.#frame.style.inset = insets.map((share) => `${(100 * Math.max(0, share)).toFixed(2)}%`).join(" ");
  }

  /**
   * @param {PointerEvent} event
   * @param {Stage} stage
   */
  #pointOf({ clientX, clientY }, { field: { ground } }) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    return ground.nearest(((clientX - left) / width) * ground.width, ((clientY - top) / height) * ground.height);
  }
}
