// The status line: tick, hash, latency, and who is in sync.

import { unitsInAll } from "../model/battlefield.js";
import { byId, counted, make, rebuild, setText, tinted } from "./dom.js";

/** @import { Seat } from "../net/protocol.js" */
/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */

/**
 * @param {Session} session
 * @param {Stage} stage
 */
export function updateStatus(session, { field, colours }) {
  const { pulse, seats, timeline, welcome } = session;
  const delay = welcome?.delay ? `, ${Math.round(welcome.delay / field.rules.tickRate)} s behind` : "";
  const role = session.player === null ? `Spectating${delay}` : session.nameOf(session.player);
  const latency = pulse?.round_trip_ms ?? null;
  const inView = field.overview ? unitsInAll(field.overview) : field.units.count;
  setText(byId("role"), timeline ? "Replay" : role);
  setText(byId("tick"), field.hasView ? `tick ${field.units.tick}` : "");
  setText(byId("hash"), field.hasView ? (field.hash ?? "hash withheld") : "");
  setText(byId("latency"), latency === null ? "" : `${latency} ms`);
  setText(
    byId("in-view"),
    field.hasView ? `${counted(inView)} in view${field.overview ? ", zoom in to see them" : ""}` : "",
  );

  const states = timeline ? [] : seats.map((seat) => stateOf(seat, session));
  rebuild(byId("sync"), [states, seats], () =>
    states.map(([words, style], player) => {
      const name = make("span", "name", session.nameOf(player));
      return tinted(make("span", "peer", make("i", "swatch"), name, make("span", style, words)), colours[player]);
    }),
  );
}

/**
 * The status's words, and their style.
 * @param {Seat} seat
 * @param {Session} session
 */
function stateOf(seat, { pulse }) {
  if (seat.forfeited) return ["out", ""];
  if (seat.occupant !== "Client") return [seat.occupant === "Bot" ? "bot" : "open", ""];
  if (!seat.connected) return ["away", "bad"];
  const peer = pulse?.players.find((it) => it.player === seat.player);
  if (!peer) return ["", ""];
  if (!peer.in_sync) return [peer.mode === "Replica" ? "out of sync" : "lagging", "bad"];
  return [peer.desyncs > 0 ? `in sync, repaired ${peer.desyncs}×` : "in sync", "good"];
}
