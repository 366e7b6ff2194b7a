// The link that opened this page. Its secret leaves the address bar, where a shared screen would give it away.

import { JsonStorage } from "./storage.js";

/** @typedef {{match_id: string, secret: string}} Token */

/** The browser forgets a match's secrets this long after it last opened the match. */
const KEPT_MS = 30 * 24 * 3600 * 1000;

/**
 * What every tab of this browser knows of one match.
 * @typedef {object} Visit
 * @property {number} at
 * @property {string} secret Of the link that was opened last.
 * @property {Record<string, Token>} seats By a link's secret, the token of the seat that it has led to.
 */

const visits = new JsonStorage(() => localStorage, "phalanx/match/");

export class Link {
  /** Whether the page is to show the finished match's replay. */
  wantsReplay = location.search === "?replay";

  /** The address is `#MATCH/SECRET`, or `#MATCH` alone where this tab or this browser has had the secret. */
  static take() {
    for (const key of visits.keys()) {
      if (!(Date.now() - visits.get(key)?.at < KEPT_MS)) visits.remove(key);
    }
    const [, match, given] = /^#([0-9a-f]{16})(?:\/([0-9a-f]{32}))?$/.exec(location.hash.toLowerCase()) ?? [];
    if (!match) return undefined;
    const secret = given ?? history.state?.secret ?? visits.get(match)?.secret;
    if (!secret) return undefined;
    history.replaceState({ secret }, "", `#${match}`);
    visits.set(match, { seats: {}, ...visits.get(match), at: Date.now(), secret });
    return new Link({ match_id: match, secret });
  }

  /** @param {Token} token */
  constructor(token) {
    this.token = token;
  }

  /**
   * The open link takes no seat of a running match, so a later tab on it comes in by this token.
   * @returns {Token | undefined}
   */
  get seatToken() {
    return visits.get(this.token.match_id)?.seats[this.token.secret];
  }

  set seatToken(token) {
    /** @type {Visit | null} */
    const visit = visits.get(this.token.match_id);
    if (visit) visits.set(this.token.match_id, { ...visit, seats: { ...visit.seats, [this.token.secret]: token } });
  }

  /** @param {"replay" | "result"} screen The browser's Back leads here again. */
  goTo(screen) {
    const search = screen === "replay" ? "?replay" : "";
    history.pushState({ secret: this.token.secret }, "", location.pathname + search + location.hash);
    location.reload();
  }
}
