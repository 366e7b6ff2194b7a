// The result of the match.

import { coloursOf } from "../model/palette.js";
import { unwrap } from "../net/protocol.js";
import { inWords } from "../net/wording.js";
import { byId, counted, make, meter, setText, timed, tinted } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { End, Verdict } from "../net/protocol.js" */
/** @import { Session } from "../net/session.js" */

const FORFEITS = new Map([
  ["Resigned", "resigned"],
  ["Absent", "absent"],
  ["Kicked", "kicked"],
]);

export class Result {
  #app;
  #isShown = false;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    const { link } = app.identity;
    const show = () => (link.wantsReplay ? link.goTo("result") : (byId("result").hidden = false));
    byId("close-result").addEventListener("click", () => (byId("result").hidden = true));
    byId("show-result").addEventListener("click", show);
    byId("show-result").hidden = !link.wantsReplay;
    byId("watch-replay").addEventListener("click", () => link.goTo("replay"));
  }

  get isOpen() {
    return !byId("result").hidden;
  }

  update() {
    const { session, stage } = this.#app;
    const { end, seat: player, seats } = session;
    byId("watch-replay").hidden = !session.hasReplay;
    byId("close-result").hidden = !stage;
    if (!end || this.#isShown) return;
    this.#isShown = true;
    const colours = coloursOf(seats);
    const { winners, scores } = verdictOf(end) ?? { winners: /** @type {number[]} */ ([]), scores: [] };
    const own = player === null || winners.length === 0 ? undefined : winners.includes(player) ? "Victory" : "Defeat";
    setText(byId("result-title"), own ?? headline(end, session));
    setText(byId("result-reason"), `${reasonOf(end, session)}  ·  ${timed(end.tick / session.tickRate)}`);
    setText(byId("result-hash"), `tick ${end.tick}  ·  ${end.hash}`);
    const best = Math.max(1, ...scores);
    const rank = (/** @type {number} */ seat) => Number(winners.includes(seat)) + (scores[seat] ?? 0) / (best + 1);
    const players = seats.map((seat) => seat.player).sort((a, b) => rank(b) - rank(a));
    const row = (/** @type {number} */ seat) =>
      make(
        "li",
        "",
        make("i", "swatch"),
        make("span", "name", session.nameOf(seat)),
        winners.includes(seat) && make("span", "tag", "winner"),
        forfeitTag(causeOf(seat, session)),
        seat in scores && meter(scores[seat] / best),
        seat in scores && make("b", "", counted(scores[seat])),
      );
    byId("scores").replaceChildren(...players.map((seat) => tinted(row(seat), colours[seat])));
    byId("result").classList.toggle("lost", own === "Defeat");
    byId("result").hidden = byId("show-result").hidden = false;
  }
}

/**
 * @param {End} end
 * @returns {Verdict | undefined}
 */
function verdictOf(end) {
  const [reason, verdict] = unwrap(end.reason);
  return reason === "Verdict" ? verdict : undefined;
}

/**
 * Why a seat forfeited, if it did and the server has said.
 * @param {number} seat
 * @param {Session} session
 */
function causeOf(seat, session) {
  return session.forfeits?.find(({ player }) => player === seat)?.cause;
}

/** @param {string | undefined} cause */
function forfeitTag(cause) {
  return cause !== undefined && make("span", "tag", FORFEITS.get(cause) ?? cause);
}

/**
 * Why the match ended. The game calls every forfeit a resignation, and a replay has no causes.
 * @param {End} end
 * @param {Session} session
 */
export function reasonOf(end, session) {
  if (verdictOf(end)?.reason !== "resignation") return inWords(end.reason);
  if (session.timeline) return "By resignation or forfeit";
  return session.forfeits?.some(({ cause }) => cause !== "Resigned") ? "By forfeit" : inWords(end.reason);
}

/**
 * The result, for one who did not play.
 * @param {End} end
 * @param {Session} session
 */
export function headline(end, session) {
  const winners = verdictOf(end)?.winners;
  if (!winners) return "Match over";
  if (winners.length === 0) return "Draw";
  return winners.length === 1 ? `${session.nameOf(winners[0])} wins` : `Team ${session.seats[winners[0]]?.team} wins`;
}
