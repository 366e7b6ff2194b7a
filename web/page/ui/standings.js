// The top of the screen: funds, units and score, the clock, and who holds the zones.

import { NEUTRAL } from "../model/palette.js";
import { byId, counted, make, rebuild, setText, timed, tinted } from "./dom.js";
import { timeLimitOf } from "./goals.js";

/** @import { Account } from "../model/rules.js" */
/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */
/** @import { Child } from "./dom.js" */

/** More would not fit, and the map shows them too. */
const MOST_ZONES = 16;
const MOST_ROWS = 8;

/**
 * @param {Session} session
 * @param {Stage} stage
 */
export function updateStandings(session, { field, colours }) {
  const { rules, zones, units, hasFunds } = field;
  const own = field.accountOf(session.player);
  const figure = (/** @type {string} */ label, /** @type {Child[]} */ ...value) =>
    make("div", `figure ${label.toLowerCase()}`, make("span", "label", label), make("b", "", ...value));
  byId("account").hidden = !own;
  rebuild(byId("account"), own ?? null, () => {
    if (!own) return [];
    const count = own.units + own.queued;
    const cap = rules.unitCap && count <= rules.unitCap ? ` / ${counted(rules.unitCap)}` : "";
    return [
      hasFunds && figure("Funds", counted(own.funds)),
      figure("Units", counted(count), make("span", "cap", cap)),
      figure("Score", counted(own.score)),
    ];
  });

  const others = field.accounts.filter((account) => account !== own).slice(0, MOST_ROWS);
  const cells = (/** @type {"th" | "td"} */ tag, /** @type {(string | false)[]} */ texts) =>
    texts.map((text) => text !== false && make(tag, "", text));
  const row = (/** @type {Account} */ { player, funds, units: count, score, out }) => {
    const name = make("td", "", make("i", "swatch"), make("span", "name", session.nameOf(player)));
    const figures = cells("td", [hasFunds && counted(funds), counted(count), counted(score)]);
    return tinted(make("tr", out ? "out" : "", name, ...figures), colours[player]);
  };
  byId("others").hidden = others.length === 0;
  rebuild(byId("others"), [others, session.seats], () => [
    make("tr", "", ...cells("th", [own ? "Allies" : "Players", hasFunds && "Funds", "Units", "Score"])),
    ...others.map(row),
  ]);

  const limit = timeLimitOf(session, rules);
  setText(byId("time"), timed(units.tick / rules.tickRate));
  setText(byId("time-limit"), limit < Infinity && !session.timeline ? `/ ${timed(limit)}` : "");
  const holders = zones.slice(0, MOST_ZONES).map((zone) => zone?.holder ?? null);
  rebuild(byId("zones"), holders, () =>
    holders.map((holder) =>
      tinted(make("i", holder === null ? "" : "held"), holder === null ? NEUTRAL : colours[holder]),
    ),
  );
}
