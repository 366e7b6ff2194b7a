// How the match is won, and the clocks that run toward that.

import { BAD, GOLD, GOOD } from "../model/palette.js";
import { byId, make, rebuild, timed, tinted } from "./dom.js";

/** @import { Battlefield } from "../model/battlefield.js" */
/** @import { Rules } from "../model/rules.js" */
/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */

/** The clock always shows the time limit. For so many last seconds it has a countdown too. */
const LAST_SECONDS = 60;

/**
 * @typedef {object} Countdown
 * @property {string} who A name, which is cut if it is long, or nothing.
 * @property {string} what
 * @property {number} seconds
 * @property {number} colour
 */

/** @param {Rules} rules */
export function goalsOf({ victory, zones, presentation }) {
  const goals = presentation.goal ? [presentation.goal] : [];
  if (victory.elimination) goals.push(`Destroy all enemy ${victory.elimination === "Units" ? "units" : "buildings"}`);
  if (victory.zones) {
    const which = victory.zones === zones.length ? "every zone" : `${victory.zones} of the ${zones.length} zones`;
    goals.push(`Hold ${which}${victory.hold_time ? ` for ${victory.hold_time} s` : ""}`);
  }
  if (victory.time_limit) goals.push(`Lead on score at ${timed(victory.time_limit)}`);
  return goals;
}

/**
 * The second at which the match ends at the latest, which may be Infinity.
 * @param {Session} session
 * @param {Rules} rules
 */
export function timeLimitOf({ welcome }, { victory, tickRate }) {
  return Math.min(victory.time_limit || Infinity, (welcome?.tick_limit || Infinity) / tickRate);
}

/**
 * @param {Session} session
 * @param {Stage} stage
 */
export function updateGoals(session, stage) {
  const goals = goalsOf(stage.field.rules);
  byId("match-goals").hidden = goals.length === 0;
  rebuild(byId("match-goal-list"), goals, () => goals.map((goal) => make("li", "", goal)));

  const running = [...holds(session, stage), ...captures(session, stage), ...lastMinute(session, stage.field)];
  const countdowns = session.end ? [] : running.filter(({ seconds }) => seconds > 0);
  rebuild(byId("countdowns"), countdowns, () =>
    countdowns.map(({ who, what, seconds, colour }) => {
      const name = who !== "" && make("span", "name", who);
      return tinted(make("li", "", name, ` ${what} `, make("b", "", timed(seconds))), colour);
    }),
  );
}

/**
 * The teams that hold enough zones to win.
 * @param {Session} session
 * @param {Stage} stage
 * @returns {Countdown[]}
 */
function holds(session, { field, colours }) {
  const { seats, player: own } = session;
  return field.holding.map(({ player, wins }) => {
    const seconds = secondsUntil(wins, field);
    if (own !== null && session.isAlly(player)) return { who: "", what: "You win by zones in", seconds, colour: GOOD };
    const team = seats[player]?.team;
    const isAlone = seats.filter((seat) => seat.team === team).length <= 1;
    const who = isAlone ? session.nameOf(player) : `Team ${team}`;
    return { who, what: "wins by zones in", seconds, colour: own === null ? colours[player] : BAD };
  });
}

/**
 * The own team's capture that is done first.
 * @param {Session} session
 * @param {Stage} stage
 * @returns {Countdown[]}
 */
function captures(session, { field }) {
  const ticks = field.zones.flatMap((zone) => (zone?.taking && session.isAlly(zone.taking[0]) ? [zone.taking[1]] : []));
  if (ticks.length === 0) return [];
  const what = ticks.length === 1 ? "Capturing a zone in" : `Capturing ${ticks.length} zones, the first in`;
  return [{ who: "", what, seconds: secondsUntil(Math.min(...ticks), field), colour: GOLD }];
}

/**
 * @param {Session} session
 * @param {Battlefield} field
 * @returns {Countdown[]}
 */
function lastMinute(session, field) {
  const limit = timeLimitOf(session, field.rules);
  const seconds = secondsUntil(limit * field.rules.tickRate, field);
  if (seconds > LAST_SECONDS || session.timeline) return [];
  const what = limit === field.rules.victory.time_limit ? "The score decides in" : "The match ends in";
  return [{ who: "", what, seconds, colour: GOLD }];
}

/**
 * @param {number} tick
 * @param {Battlefield} field
 */
function secondsUntil(tick, { units, rules }) {
  return Math.ceil((tick - units.tick) / rules.tickRate);
}
