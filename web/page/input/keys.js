// The keyboard.

import { ARMY_KEY, FORMATION_KEY, PAUSE_KEY, QUEUE_KEY, hasField } from "./actions.js";
import { digitOf, nameOf, typesSign } from "./layouts.js";

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

const ZOOM_STEP = 1.4;
const SKIP_SECONDS = 10;
/** The orders that a held key gives again and again. */
const REPEATED_ORDERS = new Set(["Produce", "Cancel"]);
/** The keys that work a slider or a menu which has the focus. */
const STEERING = /^(Arrow|Page|Home|End)/;

/** @typedef {{act: () => unknown, repeats?: boolean}} Binding */

export class Keys {
  /** @type {Set<string>} */
  #arrows = new Set();
  #app;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    addEventListener("keydown", (event) => {
      if (!app.stage || isForPage(event)) return;
      const binding = this.#groupBinding(event, app.stage) ?? this.#binding(event, app.stage);
      if (!binding) return;
      event.preventDefault();
      if (binding.repeats || !event.repeat) binding.act();
    });
    addEventListener("keyup", ({ key }) => {
      this.#arrows.delete(key);
      if (key === "Shift") app.stage?.commander.releaseShift();
    });
    // A key that is let go while another window has the focus is never reported.
    addEventListener("blur", () => {
      this.#arrows.clear();
      app.stage?.commander.releaseShift();
    });
  }

  /** Which way the arrows pan. */
  get heading() {
    const held = (/** @type {string} */ way) => Number(this.#arrows.has(`Arrow${way}`));
    return [held("Right") - held("Left"), held("Down") - held("Up")];
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Stage} stage
   * @returns {Binding | undefined}
   */
  #groupBinding(event, { selector, selection }) {
    const digit = digitOf(event);
    if (digit === undefined || event.altKey || this.#app.session.player === null) return undefined;
    if (event.ctrlKey || event.metaKey) return { act: () => selector.storeGroup(digit, event.shiftKey) };
    // Where one key is both a digit and a sign, it is the digit only to recall a group that has units.
    if (typesSign(event) && (event.shiftKey || !selection.groups.has(digit))) return undefined;
    if (event.shiftKey) return { act: () => selector.storeGroup(digit, true) };
    return { act: () => selector.recallGroup(digit, event.timeStamp) };
  }

  /**
   * There is none for a key that is the browser's.
   * @param {KeyboardEvent} event
   * @param {Stage} stage
   * @returns {Binding | undefined}
   */
  #binding(event, stage) {
    if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
    const { hud, session } = this.#app;
    const { commander, selector, camera } = stage;
    const key = nameOf(event);
    if (key.startsWith("Arrow")) return { act: () => this.#arrows.add(key), repeats: true };
    switch (key) {
      case "Escape":
        return { act: () => commander.cancel() || selector.selectNothing() };
      case "Enter":
        return { act: () => hud.chat.open(event.shiftKey) };
      case "?":
      case "F1":
        return { act: () => hud.menu.showHelp() };
      case PAUSE_KEY:
      case "Pause":
        return { act: () => hud.menu.togglePause() };
      case " ":
        return { act: () => (session.timeline ? hud.menu.togglePause() : stage.goHome()) };
      case "Home":
        return { act: () => camera.showAll() };
      case "+":
      case "=":
      case "PageUp":
        return { act: () => camera.zoomBy(ZOOM_STEP), repeats: true };
      case "-":
      case "PageDown":
        return { act: () => camera.zoomBy(1 / ZOOM_STEP), repeats: true };
      case ARMY_KEY:
        return { act: () => selector.selectArmy() };
    }
    const { rules } = stage.field;
    if (key === QUEUE_KEY && hasField(rules, "queue")) return { act: () => commander.toggleQueueing() };
    if (key === FORMATION_KEY && hasField(rules, "formation")) return { act: () => commander.nextFormation() };
    if (session.timeline && (key === "J" || key === "L")) {
      return { act: () => hud.timeline.skip(key === "J" ? -SKIP_SECONDS : SKIP_SECONDS), repeats: true };
    }
    const action = commander.actions.find((it) => it.key === key);
    if (!action) return undefined;
    return { act: () => commander.trigger(action, event.shiftKey), repeats: REPEATED_ORDERS.has(action.order) };
  }
}

/**
 * Whether a key belongs to a dialog, or to the control that has the focus.
 * @param {KeyboardEvent} event
 */
function isForPage({ target, key }) {
  if (document.querySelector("dialog[open]")) return true;
  const presses = key === "Enter" || key === " ";
  if (target instanceof HTMLButtonElement) return presses;
  if (target instanceof HTMLSelectElement) return presses || STEERING.test(key);
  return target instanceof HTMLInputElement && (target.type !== "range" || STEERING.test(key));
}
