// The buttons for what the selection can do.

import { FORMATION_KEY, QUEUE_KEY, takesFormation } from "../input/actions.js";
import { wishOf } from "../input/buttons.js";
import { byId, counted, make, rebuild, setPressed, setText } from "./dom.js";
import { statsOf } from "./squad.js";

/** @import { App } from "../app.js" */
/** @import { Action } from "../input/actions.js" */
/** @import { Stage } from "../stage.js" */

/** Each order's icon, as a path in a square of 24. */
const ICONS = new Map([
  ["Move", "M5 19 19 5M10 5h9v9"],
  ["AttackMove", "M12 2v6m0 8v6M2 12h6m8 0h6M12 5a7 7 0 1 0 0 14 7 7 0 0 0 0-14"],
  ["Patrol", "M4 11V7h15m-3-3 3 3-3 3M20 13v4H5m3-3-3 3 3 3"],
  ["Follow", "M3 12h9m-3-3 3 3-3 3M18 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6"],
  ["Stop", "M6 6h12v12H6z"],
  ["Hold", "M12 3 5 6v6c0 4 3 7 7 9 4-2 7-5 7-9V6z"],
  ["Rally", "M6 21V4h12l-3 4 3 4H6"],
  ["Cancel", "M6 6l12 12M18 6 6 18"],
  ["CancelSite", "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13"],
  ["SetStance", "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12M12 10v4"],
]);
const FORMATION_ICONS = new Map([
  ["Loose", "M5 7h1M12 4h1M18 9h1M10 12h1M5 17h1M16 18h1"],
  ["Together", "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M9 9h1M14 11h1M10 15h1"],
  ["Keep", "M12 5 4 18h16z"],
  ["Line", "M3 12h2m3 0h2m3 0h2m3 0h2"],
  ["Box", "M5 6h2m4 0h2m4 0h2M5 12h2m4 0h2m4 0h2M5 18h2m4 0h2m4 0h2"],
]);
const KEY_SIGNS = new Map([
  ["Backspace", "⌫"],
  ["Delete", "Del"],
]);
const QUEUE_ICON = "M3 18l6-9 6 6 6-10M17 5h4v4";
const CHOOSER_ICON = "M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM16.5 13v7M13 16.5h7";
const AT_UNIT_ICON = "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8";
const AT_POINT_ICON = "M12 22s7-7 7-12A7 7 0 0 0 5 10c0 5 7 12 7 12M12 9v2";
const OTHER_ICON = "M12 3l9 9-9 9-9-9zM12 11v2";

/**
 * @param {App} app
 * @param {Stage} stage
 */
export function updateCommands(app, stage) {
  const { commander, field } = stage;
  const { actions, armed, chooser } = commander;
  const panel = byId("commands");
  panel.hidden = actions.length === 0;
  const isQueued = (/** @type {Action} */ { order }) => field.rules.fieldsOfOrder.get(order)?.includes("queue");
  const queues = actions.some((action) => action.aims && isQueued(action));
  const forms = actions.some(({ order, button }) => !button && takesFormation(field.rules, order));
  const looks = actions.map((action) => [nameOf(action), action.key, action.kind?.shape]);
  rebuild(panel, [looks, commander.formation.title, commander.stance.name], () => [
    ...actions.map((action) => button(action, app, stage)),
    queues && queueButton(stage),
    forms && formationButton(stage),
  ]);
  const funds = field.accountOf(app.session.player)?.funds ?? Infinity;
  actions.forEach((action, place) => {
    const { classList } = panel.children[place];
    classList.toggle("armed", armed !== undefined && nameOf(armed) === nameOf(action));
    classList.toggle("dear", !action.button && funds < (action.kind?.cost ?? 0));
    classList.toggle("unready", commander.obstacleTo(action) !== undefined);
  });
  if (queues) setPressed(panel.children[actions.length], commander.isQueueing);
  const hinted = armed ?? chooser;
  byId("hint").hidden = !hinted;
  if (!hinted) return;
  setText(byId("hint-text"), armed ? promptOf(armed) : `${hinted.title}: choose a kind`);
  setText(byId("hint-note"), hinted.button?.hint ?? "");
  byId("hint-shift").hidden = !armed;
  setText(byId("hint-shift"), isQueued(hinted) ? "Shift queues" : "Shift repeats");
}

/** @param {Action} action */
function promptOf({ title, kind, button }) {
  if (kind && button?.point !== null) return `Place the ${kind.title.toLowerCase()}`;
  return `${title}: ${button ? wishOf(button) : "pick a target"}`;
}

/** @param {Action} action */
function nameOf({ order, kind, title, button }) {
  return JSON.stringify([order, kind?.name, title, button]);
}

/** @param {Action} action */
function outlineOf({ order, button, choices }) {
  if (choices) return CHOOSER_ICON;
  const aimed = button?.unit ? AT_UNIT_ICON : button?.point ? AT_POINT_ICON : OTHER_ICON;
  return ICONS.get(order) ?? aimed;
}

/**
 * @param {Action} action
 * @param {App} app
 * @param {Stage} stage
 */
function button(action, { renderer, session }, { commander, colours, field }) {
  const { kind, key, order, button: declared, lostKey } = action;
  const stance = !declared && order === "SetStance" ? commander.stance : undefined;
  const title = stance?.title ?? action.title;
  const element = make(
    "button",
    kind ? "making" : "",
    kind ? renderer.portrait(kind, colours[session.player ?? 0]) : icon(outlineOf(action)),
    make("span", "title", title),
    key !== "" && make("kbd", "", KEY_SIGNS.get(key) ?? key),
    lostKey && make("kbd", "lost", lostKey.key),
    kind && !declared && make("span", "cost", counted(kind.cost)),
  );
  element.setAttribute("aria-label", stance ? `Stance: ${title}` : title);
  if (stance) element.title = `Without an order, the units ${stance.hint}. Press for the next stance.`;
  if (declared) element.title = [title, declared.hint, lostKey?.reason].filter(Boolean).join("\n");
  else if (kind) element.title = `${title}: ${Math.round(kind.build_time / field.rules.tickRate)} s\n${statsOf(kind)}`;
  element.addEventListener("click", ({ shiftKey }) => commander.trigger(action, shiftKey));
  return element;
}

/** @param {Stage} stage */
function queueButton({ commander }) {
  const element = make("button", "", icon(QUEUE_ICON), make("span", "title", "Queue"), make("kbd", "", QUEUE_KEY));
  element.setAttribute("aria-label", "Queue");
  element.title = "While this is on, each order waits behind the last, as with Shift";
  element.addEventListener("click", () => commander.toggleQueueing());
  return element;
}

/** @param {Stage} stage */
function formationButton({ commander }) {
  const { title, hint } = commander.formation;
  const outline = FORMATION_ICONS.get(title) ?? OTHER_ICON;
  const element = make("button", "", icon(outline), make("span", "title", title), make("kbd", "", FORMATION_KEY));
  element.setAttribute("aria-label", `Formation: ${title}`);
  element.title = `A group marches ${hint}. Press for the next formation.`;
  element.addEventListener("click", () => commander.nextFormation());
  return element;
}

/** @param {string} outline */
function icon(outline) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  path.setAttribute("d", outline);
  svg.append(path);
  return svg;
}
