// The banner: what holds the match up or keeps the player out of it, and the orders that wait meanwhile.

import { titleOf } from "../input/actions.js";
import { brief, byId, pauseTimed, setText, timed } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { Given } from "../model/given.js" */
/** @import { Stage } from "../stage.js" */

/** More of the waiting orders are only counted. */
const MOST_NAMED = 4;

/**
 * @param {App} app
 * @param {Stage} stage
 */
export function updateBanner(app, stage) {
  const [title = "", text = ""] = newsOf(app, stage) ?? [];
  byId("banner").hidden = title === "";
  byId("banner").classList.toggle("waiting", app.session.state === "lost");
  byId("spectate").hidden = app.session.state !== "open" || !app.session.standing?.may_spectate;
  setText(byId("banner-title"), title);
  setText(byId("banner-text"), text);
  setText(byId("banner-orders"), inWords(stage.commander.waiting));
}

/**
 * The banner's title and text, if there is any.
 * @param {App} app
 * @param {Stage} stage
 */
function newsOf({ session, renderer }, { field, isOut }) {
  const { state, phase, pausedBy, player, welcome, standing } = session;
  if (state === "lost") return ["Reconnecting", session.trouble || "The connection to the server was lost."];
  if (renderer.isLost) return ["Graphics lost", "Waiting for the browser to restore them. A reload keeps your seat."];
  if (session.problem) return ["This replay has a problem", session.problem];
  if (state === "ended") return undefined;
  if (phase === "Waiting") return ["Waiting for players", "The server has restarted."];
  if (phase === "Paused") {
    if (pausedBy === null) return ["Paused", "By the operator."];
    const title = `Paused ${pauseTimed(standing?.pause_ends_in)}`.trim();
    return [title, `By ${pausedBy === player ? "you" : brief(session.nameOf(pausedBy))}.`];
  }
  if (isOut) {
    const hasAlly = field.accounts.some((account) => account?.player !== player && !account?.out);
    return ["You are out", hasAlly ? "Your team plays on." : "The match goes on without you."];
  }
  if (phase === "Running" && welcome?.delay && (standing?.starts_in || !field.hasView)) {
    const title = standing?.starts_in ? `Starting in ${timed(standing.starts_in)}` : "Starting soon";
    return [title, `Spectators are kept ${Math.round(welcome.delay / field.rules.tickRate)} s behind.`];
  }
  return undefined;
}

/**
 * Such as `Orders waiting: Move, Tank ×5`.
 * @param {Given[]} waiting
 */
function inWords(waiting) {
  if (waiting.length === 0) return "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { order, kind, count } of waiting) {
    const title = kind?.title ?? titleOf(order);
    counts.set(title, (counts.get(title) ?? 0) + count);
  }
  const names = [...counts].map(([title, count]) => (count > 1 ? `${title} ×${count}` : title));
  const rest = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return `Orders waiting: ${names.slice(0, MOST_NAMED).join(", ")}${rest}`;
}
