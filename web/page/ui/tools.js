// The buttons that do what keys do: the army, a box, nothing, chat, and the control groups.

import { byId, counted, make, rebuild, setPressed, setText } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { Selector } from "../input/selector.js" */
/** @import { Stage } from "../stage.js" */

/** A group's button that is held for so long takes the selection. */
const HOLD_MS = 600;
/** The groups' digits, in the order of the keyboard. */
const DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 0];

export class Tools {
  #app;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    const onClick = (/** @type {string} */ id, /** @type {(stage: Stage) => unknown} */ act) =>
      byId(id).addEventListener("click", () => app.stage && act(app.stage));
    onClick("select-army", ({ selector }) => selector.selectArmy());
    onClick("select-nothing", ({ selector }) => selector.selectNothing());
    onClick("select-box", ({ selector, commander }) => {
      commander.cancel();
      selector.awaitsBox = !selector.awaitsBox;
    });
    onClick("new-group", ({ selector, selection }) => {
      const digit = freeDigit(selection.groups);
      if (digit !== undefined) selector.storeGroup(digit, false);
    });
  }

  /** @param {Stage} stage */
  update({ selector, selection, commander, isOut }) {
    const plays = this.#app.session.player !== null && !isOut;
    for (const id of ["select-army", "select-box", "select-nothing", "new-group"]) byId(id).hidden = !plays;
    setPressed(byId("select-box"), selector.awaitsBox);

    const sizes = selection.groups;
    const list = byId("group-list");
    // A size changes all through a fight, and a button that was replaced would lose the press on it.
    rebuild(list, [...sizes.keys()], () => [...sizes.keys()].map((digit) => groupButton(digit, selector)));
    const labels = list.querySelectorAll("span");
    [...sizes.values()].forEach((size, place) => setText(labels[place], counted(size)));
    // It stays in place, or the groups beside it would move between two taps.
    byId("new-group", HTMLButtonElement).disabled = !commander.isInCommand || freeDigit(sizes) === undefined;
  }
}

/** @param {Map<number, number>} sizes */
function freeDigit(sizes) {
  return DIGITS.find((digit) => !sizes.has(digit));
}

/**
 * @param {number} digit
 * @param {Selector} selector
 */
function groupButton(digit, selector) {
  const button = make("button", "", make("kbd", "", String(digit)), make("span", ""));
  button.title = `Group ${digit}. Hold this to put the selection in its place.`;
  /** @type {number | undefined} */
  let pressedAt;
  button.addEventListener("pointerdown", ({ timeStamp }) => (pressedAt = timeStamp));
  button.addEventListener("pointerleave", () => (pressedAt = undefined));
  button.addEventListener("pointerup", ({ timeStamp }) => {
    if (pressedAt !== undefined && timeStamp - pressedAt >= HOLD_MS) selector.storeGroup(digit, false);
  });
  button.addEventListener("click", ({ timeStamp }) => selector.recallGroup(digit, timeStamp));
  return button;
}
