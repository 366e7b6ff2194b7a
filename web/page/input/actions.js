// What the selected units can be told, as far as the game has the orders for it.

import { actionsOfButtons, needsNoUnits } from "./buttons.js";

/** @import { Kind, Rules } from "../model/rules.js" */
/** @import { Button } from "../net/protocol.js" */
/** @import { ButtonAction } from "./buttons.js" */

/**
 * @typedef {object} Action
 * @property {string} order
 * @property {string} title
 * @property {string} key Its letter or the key's name, or nothing.
 * @property {boolean} aims Whether it needs a point on the map.
 * @property {(kind: Kind) => boolean} suits Whether units of a kind can carry it out.
 * @property {Kind} [kind] What it produces or builds.
 * @property {Button} [button] The game's declaration of it.
 * @property {Action[]} [choices] It only opens these, one for each kind.
 * @property {{key: string, reason: string}} [lostKey] The key that the game wanted for it, and cannot have.
 */

/** @param {Kind} kind */
export const moves = (kind) => kind.domain !== "Static";
/** @param {Kind} kind */
const fights = (kind) => kind.weapon !== null;
/** @param {Kind} kind */
export const produces = (kind) => kind.produces.length > 0;

/** A weapon's name for the units of each domain. */
const LAYERS = { Ground: "Ground", Air: "Air", Static: "Building" };

/**
 * A scene doesn't tell a scenario's own layers, so a weapon that names any is left to the server to judge.
 * @param {Kind} kind
 * @param {Kind} target
 */
export function canHit({ weapon }, target) {
  if (!weapon) return false;
  return weapon.targets?.some((layer) => typeof layer !== "string" || layer === LAYERS[target.domain]) ?? true;
}

/**
 * The numbers of the kinds that pass a test.
 * @param {Kind[]} kinds
 * @param {(kind: Kind) => boolean} test
 */
export function numbersOf(kinds, test) {
  return kinds.filter(test).map((kind) => kind.number);
}

/** @type {Action[]} */
const STANDARD = [
  { order: "Move", title: "Move", key: "M", aims: true, suits: moves },
  { order: "AttackMove", title: "Attack", key: "A", aims: true, suits: moves },
  { order: "Patrol", title: "Patrol", key: "P", aims: true, suits: moves },
  { order: "Follow", title: "Follow", key: "L", aims: true, suits: moves },
  { order: "Stop", title: "Stop", key: "S", aims: false, suits: (kind) => moves(kind) || fights(kind) },
  { order: "Hold", title: "Hold", key: "H", aims: false, suits: moves },
  { order: "SetStance", title: "Stance", key: "J", aims: false, suits: (kind) => moves(kind) || fights(kind) },
  { order: "Rally", title: "Rally", key: "G", aims: true, suits: produces },
  { order: "Cancel", title: "Cancel", key: "Backspace", aims: false, suits: produces },
  { order: "CancelSite", title: "Pull down", key: "Delete", aims: false, suits: (kind) => !moves(kind) },
];
const KNOWN = new Set([...STANDARD.map((action) => action.order), "Attack", "Produce", "CancelItem", "Build", "Resign"]);
const PRODUCE_KEYS = "QWERTYUI";
const BUILD_KEYS = "ZXCVBN";
/** The key that queues orders without Shift, since Firefox opens its own menu on Shift and a right click. */
export const QUEUE_KEY = "D";
export const FORMATION_KEY = "O";
export const ARMY_KEY = "F";
export const PAUSE_KEY = "K";

/** How groups can march, in the order in which the button goes through them, with the fields that say so. */
export const FORMATIONS = [
  { title: "Loose", hint: "each unit at its own speed", fields: {} },
  { title: "Together", hint: "at the pace of the slowest", fields: { together: true } },
  { title: "Keep", hint: "in the shape that it has", fields: { formation: "Keep" } },
  { title: "Line", hint: "in wide ranks", fields: { formation: "Line" } },
  { title: "Box", hint: "in a square", fields: { formation: "Box" } },
];

/** What units may do of their own accord, in the order in which the button goes through them. */
export const STANCES = [
  { name: "Free", title: "Free", hint: "chase, answer attacks or flee, and help friends" },
  { name: "Stand", title: "Stand", hint: "shoot at what is in range, and stay" },
  { name: "HoldFire", title: "No fire", hint: "neither shoot nor move" },
];

/**
 * Whether an order takes a formation, and a line to stand on.
 * @param {Rules} rules
 * @param {string} order
 */
export function takesFormation(rules, order) {
  return isStandard(order) && (rules.orders.get(order)?.includes("formation") ?? false);
}

/**
 * Whether any order of the game has a field of this name.
 * @param {Rules} rules
 * @param {string} name
 */
export function hasField(rules, name) {
  return [...rules.fieldsOfOrder.values()].some((fields) => fields.includes(name));
}

/** @type {WeakMap<Rules, ButtonAction[]>} */
const buttons = new WeakMap();

/**
 * The actions of all buttons that the game declares.
 * @param {Rules} rules
 */
export function buttonsOf(rules) {
  const known = buttons.get(rules);
  if (known) return known;
  const always = (/** @type {string} */ key, /** @type {string} */ title) => ({ key, title, suits: () => true });
  const actions = actionsOfButtons(rules, [
    always(ARMY_KEY, "Army"),
    always(PAUSE_KEY, "Pause"),
    ...(hasField(rules, "queue") ? [always(QUEUE_KEY, "Queue")] : []),
    ...(hasField(rules, "formation") ? [always(FORMATION_KEY, "Formation")] : []),
    ...STANDARD.filter(({ order }) => rules.orders.has(order)),
  ]);
  buttons.set(rules, actions);
  return actions;
}

/**
 * The orders that the page takes to need one point, since it knows nothing of them and the game declares no button.
 * @param {Rules} rules
 */
export function guessedOrders(rules) {
  return rules.presentation.buttons.length > 0 ? [] : [...rules.orders.keys()].filter((order) => !KNOWN.has(order));
}

/**
 * The fields of such an order, whose point goes into the first.
 * @param {string[]} names
 * @param {[number, number]} point
 * @param {boolean} queue
 */
export function guessedFields(names, point, queue) {
  const first = names.find((name) => name !== "queue");
  return { ...(first && { [first]: point }), queue };
}

/**
 * @param {Rules} rules
 * @param {Kind[]} selected
 * @returns {Action[]}
 */
export function actionsFor(rules, selected) {
  const declared = buttonsOf(rules).filter((action) => needsNoUnits(action) || selected.some(action.suits));
  // The keys along a row have no meaning of their own, so they make way.
  const free = (/** @type {string} */ keys) => [...keys].filter((key) => declared.every((it) => it.key !== key));
  /**
   * @param {string} order
   * @param {"produces" | "builds"} list
   * @param {string} keys
   */
  const making = (order, list, keys) =>
    [...new Set(selected.flatMap((kind) => kind[list]))].map((number, place) => ({
      order,
      title: rules.kinds[number].title,
      key: free(keys)[place] ?? "",
      aims: order === "Build",
      suits: (/** @type {Kind} */ maker) => maker[list].includes(number),
      kind: rules.kinds[number],
    }));
  const own = [
    ...STANDARD,
    ...guessedOrders(rules).map((order) => ({ order, title: order, key: "", aims: true, suits: () => true })),
    ...making("Produce", "produces", PRODUCE_KEYS),
    ...making("Build", "builds", BUILD_KEYS),
  ].filter((action) => rules.orders.has(action.order) && selected.some(action.suits));
  return [...own, ...declared];
}

/** @param {string} order */
export function titleOf(order) {
  if (order === "CancelItem") return "Cancel";
  return STANDARD.find((action) => action.order === order)?.title ?? order;
}

/**
 * Whether the page knows an order's fields.
 * @param {string} order
 */
export function isStandard(order) {
  return KNOWN.has(order);
}
