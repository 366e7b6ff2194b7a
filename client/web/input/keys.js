// The keyboard.

import { EVERYWHERE, unitsIn } from "../model/picking.js";
import { moves } from "./actions.js";

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

const DOUBLE_TAP_MS = 400;
const ZOOM_STEP = 1.4;
const SKIP_SECONDS = 10;

export class Keys {
  /** @type {Set<string>} */
  #arrows = new Set();
  #lastGroup = { digit: -1, at: -Infinity };
  #app;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    addEventListener("keydown", (event) => {
      if (!app.stage || isForPage(event)) return;
      if (this.#press(event, app.stage) !== false) event.preventDefault();
    });
    addEventListener("keyup", (event) => this.#arrows.delete(event.key));
    addEventListener("blur", () => this.#arrows.clear());
  }

  /** Which way the arrows pan. */
  get heading() {
    const held = (/** @type {string} */ way) => Number(this.#arrows.has(`Arrow${way}`));
    return [held("Right") - held("Left"), held("Down") - held("Up")];
  }

  /**
   * Gives false for a key that is the browser's.
   * @param {KeyboardEvent} event
   * @param {Stage} stage
   * @returns {unknown}
   */
  #press(event, stage) {
    const { hud, session } = this.#app;
    const { commander, selection, camera } = stage;
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    if (digit) return event.repeat || this.#group(Number(digit), event, stage);
    if (event.ctrlKey || event.metaKey || event.altKey) return false;
    if (event.key.startsWith("Arrow")) return this.#arrows.add(event.key);
    const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
    switch (key) {
      case "Escape":
        return commander.armed ? (commander.armed = undefined) : selection.select([]);
      case "Enter":
        return hud.chat.open(event.shiftKey);
      case "?":
      case "F1":
        return hud.menu.showHelp();
      case "K":
      case "Pause":
        return hud.menu.togglePause();
      case " ":
        return session.timeline ? hud.menu.togglePause() : stage.goHome();
      case "Home":
        return camera.showAll();
      case "+":
      case "=":
        return camera.zoomBy(ZOOM_STEP);
      case "-":
        return camera.zoomBy(1 / ZOOM_STEP);
      case "F":
        return this.#selectArmy(stage);
      case "J":
      case "L":
        return hud.timeline.skip(key === "J" ? -SKIP_SECONDS : SKIP_SECONDS);
    }
    const action = commander.actions.find((it) => it.key === key);
    return action ? commander.trigger(action, event.shiftKey) : false;
  }

  /**
   * @param {number} digit
   * @param {KeyboardEvent} event
   * @param {Stage} stage
   */
  #group(digit, event, stage) {
    const { player } = this.#app.session;
    if (player === null) return false;
    if (event.ctrlKey || event.metaKey || event.shiftKey) {
      if (stage.commander.isInCommand) stage.selection.store(digit, event.shiftKey);
      return true;
    }
    stage.selection.recall(digit, player);
    if (this.#lastGroup.digit === digit && event.timeStamp - this.#lastGroup.at < DOUBLE_TAP_MS) stage.goHome();
    this.#lastGroup = { digit, at: event.timeStamp };
    return true;
  }

  /** @param {Stage} stage */
  #selectArmy({ field, selection }) {
    const own = unitsIn(field, this.#app.session.player ?? -1, EVERYWHERE);
    selection.select(own.filter((slot) => moves(field.kindAt(slot)) && field.kindAt(slot).builds.length === 0));
  }
}

/**
 * Whether a key belongs to a dialog, a field that is being typed in, or a button that has the focus.
 * @param {KeyboardEvent} event
 */
function isForPage({ target, key }) {
  if (document.querySelector("dialog[open]")) return true;
  if (target instanceof HTMLButtonElement) return key === "Enter" || key === " ";
  return target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
}
