// The client's half of the protocol: the hello, the room, receipts, and answers to views.

import { Ledger } from "./ledger.js";
import { Line } from "./line.js";
import { NAME_BYTES, PROTOCOL, cut, unwrap } from "./protocol.js";
import { inWords } from "./wording.js";

/** @import { Identity } from "./identity.js" */
/** @import { Chat, Command, End, Forfeit, Pulse, Receipt, Scene, Seat, Timeline, Variant, View, Welcome } from "./protocol.js" */

const TEMPORARY = new Set(["Stalled", "Busy", "Suspended"]);
/** After these dismissals the seat's token is of no more use. */
const FINAL = new Set(["WrongToken", "Kicked", "NoMatch"]);
/** So many ids of any length fit a frame. */
const COMMAND_UNITS = 40_000;

/**
 * @typedef {object} Listener
 * @property {(scene: Scene, welcome: Welcome) => void} scene Once for each connection.
 * @property {(view: View) => void} view
 * @property {(chat: Chat) => void} chat
 * @property {(text: string) => void} warn
 * @property {(message: string) => void} changed Some field of the session has, by a message of this name.
 */

export class Session {
  /** @type {"connecting" | "open" | "lost" | "dismissed" | "ended"} */
  state = "connecting";
  /** Why it is lost or dismissed, if the server has said. */
  trouble = "";
  /** @type {Welcome | undefined} */
  welcome;
  /** @type {Seat[]} By player. */
  seats = [];
  phase = "";
  /** @type {number | null} */
  pausedBy = null;
  /** @type {Pulse | undefined} */
  pulse;
  /** @type {End | undefined} */
  end;
  /** @type {Forfeit[] | undefined} The server sends them once the match is over. */
  forfeits;
  /** @type {Timeline | undefined} Only a replay has one. */
  timeline;
  /** @type {{id: number, tick: number, fields: Record<string, any> | null} | undefined} */
  inspected;
  /** What is wrong with the replay. */
  problem = "";

  #identity;
  #twins;
  #listener;
  #line;
  #ledger = new Ledger();
  /** @type {End | undefined} The end, until the forfeits have come too. */
  #ending;
  #view = 0;
  #tickRate = 30;
  /** @type {{tick?: number, sentAt: number, timer?: ReturnType<typeof setTimeout>}} */
  #step = { sentAt: -Infinity };

  /**
   * @param {URL} url
   * @param {Identity} identity
   * @param {Listener} listener
   */
  constructor(url, identity, listener) {
    this.#identity = identity;
    this.#listener = listener;
    this.#line = new Line(url, {
      opened: () => this.#greet(),
      received: (message) => this.#receive(...unwrap(message)),
      lost: () => this.#lose(),
      beat: () => this.timeline && this.#acknowledge(),
    });
    // A duplicated tab has this one's login, and the two would take the seat from each other for ever.
    this.#twins = new BroadcastChannel(`phalanx/${identity.login}`);
    this.#twins.onmessage = () => !this.timeline && this.#receive("Dismissed", "Replaced");
    this.#twins.postMessage("here");
  }

  /** This client's seat, unless it watches. */
  get player() {
    return this.welcome?.player ?? null;
  }

  /** Whose fog is shown, if anybody's. */
  get viewer() {
    return this.timeline ? this.timeline.fog : this.player;
  }

  /** @param {number} player */
  nameOf(player) {
    return player in this.seats ? this.seats[player].name || `Player ${player}` : "Nobody";
  }

  /**
   * Whether a player is on the viewer's team.
   * @param {number} player
   */
  isAlly(player) {
    const { viewer, seats } = this;
    return viewer !== null && (player === viewer || seats[player]?.team === seats[viewer]?.team);
  }

  /**
   * Sends a message, or drops it while the client is not in the match.
   * @param {Variant} message
   */
  send(message) {
    if (this.state === "open") this.#line.send(message);
  }

  /** @param {Variant} request */
  request(request) {
    if (this.state === "open") this.send({ Request: request });
    else this.#listener.warn("Not connected");
  }

  /** @param {string} name */
  rename(name) {
    const kept = cut(name.trim(), NAME_BYTES);
    if (!kept) return;
    this.#identity.profile.set("name", kept);
    this.request({ Name: kept });
  }

  /**
   * Gives an order. Without a connection it waits for the next one.
   * @param {string} name
   * @param {number[]} units
   * @param {any} fields
   * @returns {number | undefined} The number of its last part, unless it was dropped.
   */
  command(name, units, fields) {
    let sequence;
    for (let first = 0; first < units.length; first += COMMAND_UNITS) {
      const command = this.#ledger.issue(name, units.slice(first, first + COMMAND_UNITS), fields);
      if (command) this.send({ Command: command });
      else this.#listener.warn(inWords("QueueFull"));
      sequence = command?.sequence ?? sequence;
    }
    return sequence;
  }

  /** @param {number} sequence */
  isUnanswered(sequence) {
    return this.#ledger.isOpen(sequence);
  }

  #greet() {
    const { token, login, resume, profile } = this.#identity;
    const name = resume ? "" : cut(String(profile.get("name") ?? ""), NAME_BYTES);
    this.#line.send({ Hello: { protocol: PROTOCOL, token, mode: "Thin", login, name, resume } });
  }

  /**
   * @param {string} name
   * @param {any} body
   */
  #receive(name, body) {
    switch (name) {
      case "View":
        return this.#see(body);
      case "Receipts":
        return this.#settle(body);
      case "Denied":
        return this.#listener.warn(inWords(body));
      case "Chat":
        return this.#listener.chat(body);
      case "Welcome":
        this.#enter(body);
        break;
      case "Scene":
        this.#tickRate = body.tick_rate;
        if (this.welcome) this.#listener.scene(body, this.welcome);
        break;
      case "Seats":
        for (const seat of body) this.seats[seat.player] = seat;
        break;
      case "Phase":
        [this.phase, this.pausedBy = null] = unwrap(body);
        if (this.phase === "Running") this.#askForStep();
        break;
      case "Pulse":
        this.pulse = body;
        this.#acknowledge();
        break;
      case "Timeline":
        this.timeline = body;
        this.#line.expectsWord = false;
        break;
      case "Inspected":
        this.inspected = body;
        break;
      case "Problem":
        this.problem = body;
        break;
      case "End":
        this.#ending = body;
        if (this.forfeits || !this.seats.some((seat) => seat.forfeited)) this.#finish();
        break;
      case "Forfeits":
        this.forfeits = body;
        if (this.#ending) this.#finish();
        break;
      case "SeatToken":
        return this.#identity.keepSeat(body);
      case "Dismissed":
        this.trouble = inWords(body);
        if (FINAL.has(unwrap(body)[0])) this.#identity.forgetSeat();
        if (TEMPORARY.has(unwrap(body)[0])) this.#line.redial();
        else this.#close("dismissed");
        break;
    }
    this.#listener.changed(name);
  }

  /** @param {Welcome} welcome */
  #enter(welcome) {
    this.welcome = welcome;
    this.state = "open";
    this.trouble = "";
    this.#view = 0;
    this.#line.failures = 0;
    this.#identity.remember(welcome);
    this.send("Subscribe");
    const { again, dropped } = this.#ledger.resume(welcome);
    for (const command of again) this.send({ Command: command });
    if (dropped > 0) this.#listener.warn("The server restarted before your last orders; give them again");
  }

  /** @param {View} view */
  #see(view) {
    this.#view = view.number;
    this.#listener.view(view);
    this.#acknowledge();
    if (!view.awaits_step) return;
    this.#step.tick = view.tick;
    this.#askForStep();
  }

  /** @param {Receipt[]} receipts */
  #settle(receipts) {
    for (const { sequence, outcome } of receipts) {
      const command = this.#ledger.settle(sequence);
      if (command && outcome.Err) this.#listener.warn(inWords(outcome.Err));
    }
  }

  #acknowledge() {
    this.send({ Seen: { view: this.#view, answered: this.#ledger.answered } });
  }

  /** A stepped match has no clock, so the page asks for each step when a clock would have taken it. */
  #askForStep() {
    const step = this.#step;
    clearTimeout(step.timer);
    if (step.tick === undefined) return;
    const due = step.sentAt + ((this.welcome?.step ?? 1) / this.#tickRate) * 1000;
    step.timer = setTimeout(
      () => {
        step.sentAt = performance.now();
        this.send({ Step: step.tick });
      },
      Math.max(0, due - performance.now()),
    );
  }

  #finish() {
    this.end = this.#ending;
    this.#identity.forgetSeat();
    this.send("Leave");
    this.#close("ended");
  }

  #lose() {
    clearTimeout(this.#step.timer);
    this.#step.tick = this.pulse = undefined;
    this.state = "lost";
    if (this.#ending) this.#finish();
    this.#listener.changed("");
  }

  /** @param {"dismissed" | "ended"} state */
  #close(state) {
    this.state = state;
    this.#line.close();
  }
}
