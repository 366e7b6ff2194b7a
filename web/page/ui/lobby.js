// The lobby: the map, the seats, and this player's name, team and readiness.

import { byId, counted, make, rebuild, setText, tinted } from "./dom.js";
import { goalsOf } from "./goals.js";

/** @import { App } from "../app.js" */
/** @import { Seat } from "../net/protocol.js" */
/** @import { Stage } from "../stage.js" */

export class Lobby {
  #session;
  #renderer;
  #name = byId("name", HTMLInputElement);
  #team = byId("team", HTMLSelectElement);
  #ready = byId("ready", HTMLButtonElement);
  #isPainted = false;

  /** @param {App} app */
  constructor({ session, renderer }) {
    this.#renderer = renderer;
    this.#session = session;
    this.#name.addEventListener("change", () => session.rename(this.#name.value));
    this.#team.addEventListener("change", () => {
      session.request({ Team: Number(this.#team.value) });
      this.#team.blur();
    });
    this.#ready.addEventListener("click", () => session.request({ Ready: !this.#own()?.ready }));
  }

  /** @param {Stage} stage */
  update(stage) {
    const { seats } = this.#session;
    const { ground, rules } = stage.field;
    if (!this.#isPainted && stage.relief) this.#renderer.survey(stage, byId("preview", HTMLCanvasElement));
    this.#isPainted = stage.relief !== undefined;
    const facts = [
      `${counted(ground.width)} × ${counted(ground.height)}`,
      `${seats.length} ${seats.length === 1 ? "seat" : "seats"}`,
    ];
    setText(byId("lobby-facts"), [...facts, ...(this.#session.welcome?.step ? ["stepped"] : [])].join("  ·  "));
    rebuild(byId("goals"), null, () => goalsOf(rules).map((goal) => make("li", "", goal)));
    rebuild(byId("seats"), seats, () => seats.map((seat) => this.#row(seat, stage.colours[seat.player])));

    const own = this.#own();
    const awaited = seats.filter((seat) => seat.occupant !== "Bot" && !seat.ready && seat !== own).length;
    const others = awaited > 0 ? `Waiting for ${awaited} more ${awaited === 1 ? "player" : "players"}.` : "";
    setText(
      byId("lobby-note"),
      own ? others || "The match starts when you are ready." : `You are spectating. ${others}`,
    );
    byId("own-seat").hidden = !own;
    if (!own) return;
    rebuild(this.#team, seats.length, () => seats.map((_, team) => new Option(`Team ${team}`, String(team))));
    this.#team.disabled = !this.#session.welcome?.free_teams;
    if (document.activeElement !== this.#team) this.#team.value = String(own.team);
    // What the player has typed stays until the server has another name.
    this.#name.defaultValue = own.name;
    setText(this.#ready, own.ready ? "Not ready" : "Ready");
    this.#ready.classList.toggle("primary", !own.ready);
  }

  #own() {
    return this.#session.seats.find((seat) => seat.player === this.#session.player);
  }

  /**
   * @param {Seat} seat
   * @param {number} colour
   */
  #row(seat, colour) {
    const isVacant = seat.occupant === "Vacant";
    const isReady = seat.ready || seat.occupant === "Bot";
    const role = seat.player === this.#session.player ? "you" : seat.occupant === "Bot" && "bot";
    const state = isVacant ? "Open" : isReady ? "Ready" : seat.connected ? "Not ready" : "Away";
    const row = make(
      "li",
      isVacant ? "vacant" : "",
      make("i", "swatch"),
      make("span", "name", isVacant && !seat.name ? "Open seat" : this.#session.nameOf(seat.player)),
      role && make("span", "tag", role),
      make("span", "team", `Team ${seat.team}`),
      make("span", isReady ? "state good" : "state", state),
    );
    return tinted(row, colour);
  }
}
