// The top of the screen: the game's counters, funds, units and score, the clock, and who holds the zones.

import { NEUTRAL } from "../model/palette.js";
import { byId, counted, make, rebuild, setText, timed, tinted } from "./dom.js";
import { timeLimitOf } from "./goals.js";

/** @import { Battlefield } from "../model/battlefield.js" */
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
export function updateStandings(session, stage) {
  const { field, colours } = stage;
  const { rules, zones, units } = field;
  updateAccount(session, field);
  updateOthers(session, stage);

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

/**
 * @param {Session} session
 * @param {Battlefield} field
 */
function updateAccount({ player }, field) {
  const { rules, hasFunds } = field;
  const own = field.accountOf(player);
  const values = player === null ? undefined : field.counters.get(player);
  const figure = (/** @type {string} */ style, /** @type {string} */ label, /** @type {Child[]} */ ...value) =>
    make("div", `figure ${style}`, make("span", "label", label), make("b", "", ...value));
  byId("account").hidden = !own && !values;
  rebuild(byId("account"), [own, values], () => {
    const labels = values ? rules.presentation.counters : [];
    const counters = labels.map((label, place) => figure("counter", label, counted(values?.[place] ?? 0)));
    if (!own) return counters;
    const count = own.units + own.queued;
    const cap = rules.unitCap && count <= rules.unitCap ? ` / ${counted(rules.unitCap)}` : "";
    return [
      ...counters,
      hasFunds && figure("funds", "Funds", counted(own.funds)),
      figure("units", "Units", counted(count), make("span", "cap", cap)),
      figure("score", "Score", counted(own.score)),
    ];
  });
}

/**
 * The table of the other players whose accounts or counters are shown.
 * @param {Session} session
 * @param {Stage} stage
 */
function updateOthers(session, { field, colours }) {
  const { accounts, counters, hasFunds, rules } = field;
  const known = new Set([...accounts.map((account) => account?.player), ...counters.keys()]);
  const players = [...known].filter((player) => player !== session.player).slice(0, MOST_ROWS);
  const labels = players.some((player) => counters.has(player)) ? rules.presentation.counters : [];
  const standard = accounts.length > 0 ? [...(hasFunds ? ["Funds"] : []), "Units", "Score"] : [];
  const rows = players.map((player) => {
    const account = field.accountOf(player);
    const figures = account ? [...(hasFunds ? [account.funds] : []), account.units, account.score] : [];
    const values = [...labels.map((_, place) => counters.get(player)?.[place]), ...figures];
    return { player, isOut: account?.out, texts: values.map((value) => (value === undefined ? "" : counted(value))) };
  });
  const heads = [session.player === null ? "Players" : "Allies", ...labels, ...standard];
  byId("others").hidden = rows.length === 0;
  rebuild(byId("others"), [heads, rows, session.seats], () => [
    make("tr", "", ...heads.map((head) => make("th", "", head))),
    ...rows.map(({ player, isOut, texts }) => {
      const name = make("td", "", make("i", "swatch"), make("span", "name", session.nameOf(player)));
      const cells = texts.map((text) => make("td", "", text));
      return tinted(make("tr", isOut ? "out" : "", name, ...cells), colours[player]);
    }),
  ]);
}
