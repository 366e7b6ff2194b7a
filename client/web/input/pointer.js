// The mouse and fingers on the map: selecting, ordering, panning and zooming.

import { unitsIn } from "../model/picking.js";
import { byId } from "../ui/dom.js";
import { moves } from "./actions.js";

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

/** A press that moves fewer pixels is a click. */
const DRAG = 5;
const DOUBLE_CLICK_MS = 350;
/** In full screen, the pointer pans within so many pixels of an edge. */
const EDGE = 3;
const FULL_SCREEN = matchMedia("(display-mode: fullscreen)");

/** @typedef {{from: [number, number], at: [number, number], pans: boolean, button: number, hasMoved: boolean}} Press */

export class Pointer {
  /** Which way the pointer pushes the screen's edge. */
  edge = [0, 0];
  /** @type {Map<number, Press>} */
  #presses = new Map();
  #lastClick = { id: 0, at: -Infinity };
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
    map.addEventListener("pointercancel", (event) => this.#drop(event));
    map.addEventListener("pointerleave", () => app.stage && (app.stage.commander.cursor = undefined));
    map.addEventListener("wheel", (event) => this.#zoom(event), { passive: false });
    addEventListener("contextmenu", (event) => event.target instanceof HTMLInputElement || event.preventDefault());
    addEventListener("pointermove", ({ clientX, clientY }) => {
      const push = (/** @type {number} */ at, /** @type {number} */ side) =>
        FULL_SCREEN.matches ? Number(at >= side - EDGE) - Number(at < EDGE) : 0;
      this.edge = [push(clientX, innerWidth), push(clientY, innerHeight)];
    });
  }

  /**
   * @param {PointerEvent} event
   * @param {Stage} stage
   */
  #press(event, { commander, camera }) {
    const at = placeOf(event);
    if (event.button === 2) {
      if (commander.armed) commander.armed = undefined;
      else commander.direct(camera.toWorld(...at), commander.unitUnder(...at), event.shiftKey);
      return;
    }
    const pans = event.button === 1 || event.pointerType === "touch" || this.#app.session.player === null;
    this.#presses.set(event.pointerId, { from: at, at, pans, button: event.button, hasMoved: false });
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
    press.hasMoved ||= distance(press.from, at) > DRAG;
    if (!press.hasMoved) return;
    const other = [...this.#presses.values()].find((it) => it !== press);
    if (other) {
      other.hasMoved = true;
      camera.zoomBy(distance(at, other.at) / distance(press.at, other.at) || 1, ...other.at);
    } else if (press.pans) {
      camera.pan(press.at[0] - at[0], press.at[1] - at[1]);
    } else if (!commander.armed) {
      const [left, top, right, bottom] = between(press.from, at);
      const box = { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` };
      Object.assign(this.#box.style, box);
      this.#box.hidden = false;
    }
    press.at = at;
  }

  /**
   * @param {PointerEvent} event
   * @param {Stage} stage
   */
  #release(event, stage) {
    const { commander, camera } = stage;
    const press = this.#presses.get(event.pointerId);
    const at = placeOf(event);
    this.#drop(event);
    if (!press || press.button !== 0 || (press.pans && press.hasMoved)) return;
    if (commander.armed) commander.aim(camera.toWorld(...at), commander.unitUnder(...at), event.shiftKey);
    else if (press.hasMoved)
      this.#selectBox(stage, between(camera.toWorld(...press.from), camera.toWorld(...at)), event);
    else this.#click(stage, commander.unitUnder(...at), event);
  }

  /** @param {PointerEvent} event */
  #drop(event) {
    this.#presses.delete(event.pointerId);
    this.#box.hidden = true;
  }

  /**
   * A box takes buildings only if it holds nothing else.
   * @param {Stage} stage
   * @param {number[]} area
   * @param {PointerEvent} event
   */
  #selectBox({ field, selection }, area, event) {
    const own = unitsIn(field, this.#app.session.player ?? -1, area);
    const troops = own.filter((slot) => moves(field.kindAt(slot)));
    selection.select(troops.length > 0 ? troops : own, event.shiftKey);
  }

  /**
   * @param {Stage} stage
   * @param {number | undefined} slot
   * @param {PointerEvent} event
   */
  #click({ field, selection, camera }, slot, event) {
    if (slot === undefined) return selection.select([], event.shiftKey);
    const { units } = field;
    const isDouble = this.#lastClick.id === units.id[slot] && event.timeStamp - this.#lastClick.at < DOUBLE_CLICK_MS;
    this.#lastClick = { id: units.id[slot], at: event.timeStamp };
    if (isDouble || event.ctrlKey || event.metaKey) {
      const onScreen = unitsIn(field, units.player[slot], camera.bounds);
      const alike = onScreen.filter((other) => units.kind[other] === units.kind[slot]);
      selection.select(alike, event.shiftKey);
    } else if (event.shiftKey) selection.toggle(slot);
    else selection.select([slot]);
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
