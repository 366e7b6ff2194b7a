// The buttons that a game declares, as actions: their keys, their targets, and the fields of their orders.

/** @import { Kind, Rules } from "../model/rules.js" */
/** @import { Button } from "../net/protocol.js" */
/** @import { Action } from "./actions.js" */

/** @typedef {Action & {button: Button}} ButtonAction */
/** @typedef {{id: number, kind: Kind, side: "ally" | "enemy" | "neutral"}} Target */
/** @typedef {Pick<Action, "key" | "title" | "suits">} KeyUse */

/** A chooser takes the whole panel, so its keys are free. */
const CHOICE_KEYS = "QWERTYUIZXCVBN";

/**
 * A button loses its key to any use that can be on offer at the same time, and then says so.
 * @param {Rules} rules
 * @param {KeyUse[]} pageUses The keys of the page's own controls in this game.
 * @returns {ButtonAction[]}
 */
export function actionsOfButtons({ kinds, presentation }, pageUses) {
  const uses = [...pageUses];
  return presentation.buttons.map((button) => {
    const suits = (/** @type {Kind} */ kind) => button.kinds.length === 0 || button.kinds.includes(kind.name);
    const key = button.key?.toUpperCase() ?? "";
    const rival = uses.find((use) => use.key === key && kinds.some((kind) => suits(kind) && use.suits(kind)));
    const fault = /^[A-Z]?$/.test(key) ? rival && `is taken by ${rival.title}` : "is no Latin letter";
    const aims = button.unit !== null || button.point !== null;
    /** @type {ButtonAction} */
    const action = { order: button.order, title: button.label, key: fault ? "" : key, aims, suits, button };
    if (fault) action.lostKey = { key, reason: `The key ${key} ${fault}.` };
    if (action.key) uses.push(action);

    const choices = button.choices.flatMap((name) => kinds.filter((kind) => kind.name === name));
    if (button.kind === null) return action;
    if (choices.length === 1) return { ...action, kind: choices[0] };
    const choice = (/** @type {Kind} */ kind, /** @type {number} */ place) => {
      return { order: button.order, title: kind.title, key: CHOICE_KEYS.charAt(place), aims, suits, button, kind };
    };
    return { ...action, choices: choices.map(choice) };
  });
}

/**
 * Whether an action is on offer even while nothing is selected.
 * @param {Action} action
 */
export function needsNoUnits({ button }) {
  return button?.kinds.length === 0;
}

/**
 * Whether a button can be aimed at a unit.
 * @param {Button} button
 * @param {Target | undefined} target
 */
export function accepts({ unit_kinds, unit_whose }, target) {
  if (!target || (unit_whose !== "any" && unit_whose !== target.side)) return false;
  return unit_kinds.length === 0 || unit_kinds.includes(target.kind.name);
}

/**
 * What a button waits for, such as `pick an enemy worker or shaman`.
 * @param {Button} button
 */
export function wishOf({ unit, unit_kinds, unit_whose }) {
  if (unit === null) return "pick a place";
  const whose = { any: "", ally: "friendly ", enemy: "enemy " }[unit_whose];
  const what = whose + (unit_kinds.join(" or ").replaceAll("_", " ") || "unit");
  return `pick ${/^(?!uni)[aeiou]/.test(what) ? "an" : "a"} ${what}`;
}

/**
 * @param {Action} action
 * @param {Button} button
 * @param {{point?: [number, number], target?: Target, queue: boolean}} aim
 */
export function fieldsOf({ kind }, button, { point, target, queue }) {
  return {
    queue,
    ...button.fields,
    ...(button.kind !== null && { [button.kind]: kind?.name }),
    ...(button.unit !== null && { [button.unit]: target?.id }),
    ...(button.point !== null && { [button.point]: point }),
  };
}

/**
 * Whether a button has a kind place buildings.
 * @param {Rules} rules
 * @param {Kind} kind
 */
export function buildsByButton({ kinds, presentation }, kind) {
  const isBuilding = (/** @type {string} */ name) => kinds.some((it) => it.name === name && it.domain === "Static");
  return presentation.buttons.some(
    (button) => button.point !== null && button.kinds.includes(kind.name) && button.choices.some(isBuilding),
  );
}
