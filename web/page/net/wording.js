// The server's reasons, in words for a player.

import { unwrap } from "./protocol.js";

/** @import { Variant } from "./protocol.js" */

/** @type {Record<string, string | ((detail: any) => string)>} */
const REASONS = {
  Malformed: (cause) => cause,
  QueueFull: "Too many orders are waiting",
  MatchOver: "The match is over",
  Rejected: ({ cause }) => cause,
  TooManyUnits: (limit) => `An order can name at most ${limit} units`,
  Forfeited: "You are out of the match",
  Lost: "The server lost an order; give it again",
  Undone: "The server lost an order; give it again",

  TooOften: "Too many requests; wait a moment",
  NotAPlayer: "Only a player who is still in the match may do that",
  NotNow: "That cannot be done now",
  NoPauseLeft: "You have no pause time left",
  NotYourPause: "Only whoever paused can resume",
  Team: (cause) => `That team cannot be joined: ${cause}`,

  Protocol: (version) => `The server speaks protocol version ${version}. Reload the page.`,
  Rules: "The server plays by other rules. Reload the page.",
  WrongToken: "This link is not valid for the match. Ask for a new one.",
  NoSeat: "The match has no free seat.",
  Violation: (what) => `The server could not follow this page: ${what}`,
  TooSlow: "This page fell too far behind.",
  NoMatch: "The match is over, or is not on this server.",
  Replaced: "Another window or player has taken this seat.",
  Kicked: "The operator removed you from the match.",
  Stalled: "The connection stalled.",
  Busy: (limit) => `The server is busy: ${limit}`,
  Suspended: "The match is suspended until the server is back.",
  Failed: "The match failed on the server.",
  Idle: "The replay was closed after a long rest. Reload to go on from there.",

  TickLimit: "The match reached its tick limit",
  Deserted: "Every player left",
  Stopped: "The server stopped the match",
  Expired: "The match's time on the server ran out",
  Cut: "The replay was cut here",
  Verdict: ({ reason }) => VERDICTS.get(reason) ?? reason,
};

const VERDICTS = new Map([
  ["elimination", "By elimination"],
  ["resignation", "By resignation"],
  ["zones", "By holding the zones"],
  ["score", "On score, at the time limit"],
]);

/**
 * A refusal, a denial, a dismissal or an end. One that this page doesn't know goes by its name.
 * @param {Variant} reason
 */
export function inWords(reason) {
  const [name, detail] = unwrap(reason);
  const words = REASONS[name] ?? name;
  return capitalised(typeof words === "string" ? words : words(detail));
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
