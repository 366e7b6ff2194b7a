// The mouse and fingers on the map: selecting, ordering, panning and zooming.

import { byId } from "../ui/dom.js";

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

/** A press that moves fewer pixels is a click. A finger is less steady. */
const MOUSE_DRAG = 5;
const FINGER_DRAG = 12;
/** A right drag draws a line from so many pixels on. A hasty click slides less. */
const LEAST_LINE = 30;
const RIGHT = 2;
/** In full screen, the pointer pans within so many pixels of an edge. */
const EDGE = 3;
const FULL_SCREEN = matchMedia("(display-mode: fullscreen)");

/**
 * @typedef {object} Press
 * @property {[number, number]} from Where it began on the screen.
 * @property {[number, number]} anchor Where it began on the map, which may pan under it.
 * @property {[number, number]} at
 * @property {boolean} pans Otherwise a drag draws a box, or with the right button a line.
 * @property {number} button
 * @property {number} unit The id of the unit that it began on, or 0.
 * @property {boolean} hasMoved
 */

export class Pointer {
  /** Which way the pointer pushes the screen's edge. */
  edge = [0, 0];
  /** @type {Map<number, Press>} */
  #presses = new Map();
  #box = byId("box");
  #app;

  /**
   * @param {HTMLElement} map
   * @param {App} app
   */
  constructor(map, app) {
    this.#app = app;
    map.addEventListener("pointerdown", (event) => {
      map.setPointerCapture(event.pointerId);
      if (app.stage) this.#press(event, app.stage);
    });
    map.addEventListener("pointermove", (event) => app.stage && this.#move(event, app.stage));
    map.addEventListener("pointerup", (event) => app.stage && this.#release(event, app.stage));
    map.addEventListener("pointercancel", (event) => this.#presses.delete(event.pointerId));
    map.addEventListener("pointerleave", () => app.stage && (app.stage.commander.cursor = undefined));
    map.addEventListener("wheel", (event) => this.#zoom(event), { passive: false });
    addEventListener("contextmenu", (event) => event.target instanceof HTMLInputElement || event.preventDefault());
    addEventListener("pointermove", ({ clientX, clientY, pointerType }) => {
      const pushes = FULL_SCREEN.matches && pointerType === "mouse";
      const push = (/** @type {number} */ at, /** @type {number} */ side) =>
        pushes ? Number(at >= side - EDGE) - Number(at < EDGE) : 0;
      this.edge = [push(clientX, innerWidth), push(clientY, innerHeight)];
    });
  }

  /**
   * Draws the box or the line that is being dragged. The camera may have moved, though the pointer has not.
   * @param {Stage} stage
   */
  follow({ camera, commander }) {
    for (const press of this.#presses.values()) {
      press.hasMoved ||= !press.pans && distance(camera.toScreen(...press.anchor), press.at) > FINGER_DRAG;
    }
    const presses = [...this.#presses.values()];
    const line = presses.find((it) => isLine(it) && commander.lineOrder);
    commander.line = line && [line.anchor, camera.toWorld(...line.at)];
    const press = presses.find((it) => it.hasMoved && !it.pans && it.button !== RIGHT);
    this.#box.hidden = !press || commander.armed !== undefined;
    if (!press) return;
    const [left, top, right, bottom] = between(camera.toScreen(...press.anchor), press.at);
    const box = { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` };
    Object.assign(this.#box.style, box);
  }

  /**
   * @param {PointerEvent} event
   * @param {Stage} stage
   */
  #press(event, { commander, camera, selector, field }) {
    const { hud, session } = this.#app;
    const at = placeOf(event);
    const anchor = camera.toWorld(...at);
    // The tap that puts a menu or the keyboard away must not also send the army there.
    if (hud.closePopups() && isFinger(event)) return;
    const { button } = event;
    const pans = button === 1 || session.player === null || (isFinger(event) && !selector.awaitsBox);
    const slot = commander.unitUnder(at);
    const unit = slot === undefined ? 0 : field.units.id[slot];
    this.#presses.set(event.pointerId, { from: at, anchor, at, pans, button, unit, hasMoved: false });
    if (this.#presses.size === 1) return;
    // Two fingers pinch, and neither is a tap or a box.
    for (const press of this.#presses.values()) Object.assign(press, { pans: true, hasMoved: true });
  }

  /**
   * @param {PointerEvent} event
   * @param {Stage} stage
   */
  #move(event, { commander, camera }) {
    const at = placeOf(event);
    commander.cursor = at;
    const press = this.#presses.get(event.pointerId);
    if (!press) return;
    press.hasMoved ||= distance(press.from, at) > (isFinger(event) ? FINGER_DRAG : MOUSE_DRAG);
    if (!press.hasMoved) return;
    const other = [...this.#presses.values()].find((it) => it !== press);
    if (other) camera.zoomBy(distance(at, other.at) / distance(press.at, other.at) || 1, ...other.at);
    else if (press.pans) camera.pan(press.at[0] - at[0], press.at[1] - at[1]);
    press.at = at;
  }

  /**
   * @param {PointerEvent} event
   * @param {Stage} stage
   */
  #release(event, { commander, camera, selector, field }) {
    const press = this.#presses.get(event.pointerId);
    this.#presses.delete(event.pointerId);
    if (!press || (press.pans && press.hasMoved)) return;
    const { shiftKey, ctrlKey, metaKey, timeStamp } = event;
    const point = camera.toWorld(...placeOf(event));
    if (press.button === RIGHT) {
      if (isLine(press) && commander.lineOrder) commander.standOn(press.anchor, point, shiftKey);
      else commander.direct(press.anchor, field.units.slotOf(press.unit), shiftKey);
    }
    if (press.button !== 0) return;
    const slot = commander.unitUnder(placeOf(event), isFinger(event));
    const isOwn = slot !== undefined && field.units.player[slot] === this.#app.session.player;
    // A finger has no right button, so its tap on anything but an own unit is the usual order.
    const takesOrders = commander.isInCommand && commander.actions.length > 0;
    const directs = isFinger(event) && !isOwn && !selector.awaitsBox && takesOrders;
    if (commander.armed) commander.aim(point, slot, shiftKey);
    else if (press.hasMoved) selector.selectBox(between(press.anchor, point), shiftKey);
    else if (directs) commander.direct(point, slot, shiftKey);
    else selector.selectUnit(slot, { adds: shiftKey, takesKind: ctrlKey || metaKey, at: timeStamp });
  }

  /** @param {WheelEvent} event */
  #zoom(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);
    // A pinch on a touchpad comes as a wheel with the control key, in much smaller steps.
    this.#app.stage?.camera.zoomBy(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), ...placeOf(event));
  }
}

/**
 * It goes by the pointer's own way, so that a click stays one while the camera pans.
 * @param {Press} press
 */
function isLine({ button, from, at }) {
  return button === RIGHT && distance(from, at) >= LEAST_LINE;
}

/** @param {PointerEvent} event */
function isFinger({ pointerType }) {
  return pointerType === "touch";
}

/**
 * The map fills the window.
 * @param {MouseEvent} event
 * @returns {[number, number]}
 */
function placeOf(event) {
  return [event.clientX, event.clientY];
}

/**
 * @param {number[]} a
 * @param {number[]} b
 */
function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/**
 * @param {number[]} a
 * @param {number[]} b
 */
function between(a, b) {
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[0], b[0]), Math.max(a[1], b[1])];
}
