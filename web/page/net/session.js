// The client's half of the protocol: the hello, the lobby, answers to views, and the end.

import { Bookmark } from "./bookmark.js";
import { ChatLog } from "./chat-log.js";
import { ReconnectingSocket } from "./socket.js";
import { Orders } from "./orders.js";
import { PostGame } from "./post-game.js";
import { NAME_BYTES, NEUTRAL_PLAYER, cut, isTemporary, unwrap } from "./protocol.js";
import { Stepper } from "./stepper.js";
import { inWords } from "./wording.js";

/** @import { Identity } from "./identity.js" */
/** @import { End, Forfeit, Look, Pulse, Roster, Scene, Seat, Standing, Summary, Timeline, Variant, View, Welcome } from "./protocol.js" */

/** After these dismissals the seat's token is of no more use. */
const REVOKING = new Set(["WrongToken", "Kicked"]);
/** How long the page keeps an ended match waiting for its farewell, while it connects for the result. */
const FAREWELL_MS = 2000;

/**
 * @typedef {object} Listener
 * @property {(scene: Scene) => void} scene After each welcome.
 * @property {(view: View) => void} view
 * @property {(squads: number[]) => void} squads The number in each slot, once for each connection.
 * @property {(roster: Roster) => void} roster
 * @property {(text: string) => void} warn
 * @property {(message: string) => void} changed Some field of the session has, by a message of this name.
 */

export class Session {
  /** @type {"connecting" | "open" | "lost" | "dismissed" | "ended"} */
  state = "connecting";
  /** Why it is lost or dismissed, if the server has said. */
  trouble = "";
  /** Whether another login has the seat, from which this page can take it back. */
  isReplaced = false;
  /** @type {Welcome | undefined} */
  welcome;
  /** @type {number | null} The seat that this client has, or had before it began to spectate. */
  seat = null;
  /** @type {Seat[]} By player. */
  seats = [];
  tickRate = 30;
  phase = "";
  /** @type {number | null} */
  pausedBy = null;
  /** @type {Pulse | undefined} */
  pulse;
  /** @type {Standing | undefined} */
  standing;
  /** @type {End | undefined} */
  end;
  /** @type {Forfeit[] | undefined} The server sends them once the match is over. */
  forfeits;
  /** Whether the server shows this match's replay. */
  hasReplay = false;
  /** @type {Timeline | undefined} Only a replay has one. */
  timeline;
  /** @type {{id: number, tick: number, fields: Record<string, any> | null} | undefined} */
  inspected;
  /** What is wrong with the replay. */
  problem = "";

  #identity;
  #twins;
  #listener;
  #socket;
  #stepper = new Stepper((tick) => this.send({ Step: tick }));
  /** @type {End | undefined} The end, until the forfeits have come too. */
  #ending;
  #view = 0;
  /** @type {Look} */
  #look = { area: null, minimap: true };
  /** Whether it has asked to spectate on this connection. */
  #hasAskedToSpectate = false;

  /**
   * @param {Identity} identity
   * @param {Listener} listener
   */
  constructor(identity, listener) {
    this.#identity = identity;
    this.#listener = listener;
    this.orders = new Orders(identity.storage, (message) => this.send(message), listener.warn);
    this.chatLog = new ChatLog(identity.storage);
    this.bookmark = new Bookmark(identity.storage);
    this.#socket = new ReconnectingSocket(identity.link.wantsReplay ? "replay" : "match", {
      opened: () => this.#greet(),
      received: (message) => this.#receive(...unwrap(message)),
      lost: () => this.#lose(),
      beat: () => this.#beat(),
    });
    // A duplicated tab has this one's login, and the two would take the seat from each other for ever.
    this.#twins = new BroadcastChannel(`phalanx/${identity.login}`);
    this.#twins.onmessage = () => !this.timeline && !this.end && this.#receive("Dismissed", "Replaced");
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

  /** The seat from which it chats. After the match, one who was out is a player again. */
  get speaker() {
    if (this.end) return this.seat;
    return this.#identity.storage.get("spectates") && this.standing?.may_spectate ? null : this.player;
  }

  /** @param {number} player */
  nameOf(player) {
    if (player === NEUTRAL_PLAYER) return "Neutral";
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
    if (this.state === "open") this.#socket.send(message);
  }

  /** @param {Variant} request */
  request(request) {
    if (this.state === "open") this.send({ Request: request });
    else this.#listener.warn("Not connected");
  }

  /** @param {Look} look It holds for later connections too. */
  look(look) {
    this.#look = look;
    this.send({ Look: look });
  }

  /** @param {string} name */
  rename(name) {
    const kept = cut(name.trim(), NAME_BYTES);
    if (!kept) return;
    this.#identity.name = kept;
    this.request({ Name: kept });
  }

  /** For a player who is out: watches the rest as a spectator, also after a reload. */
  spectate() {
    this.#identity.storage.set("spectates", true);
    this.#spectateIfWanted();
  }

  takeSeatBack() {
    this.orders.unacked.forget();
    this.#identity.forgetLogin();
    location.reload();
  }

  /** All goes out with the hello, so that the first view is already of the right place. */
  #greet() {
    const { hello, name } = this.#identity;
    const greeting = [{ Hello: hello }, { Look: this.#look }, "Subscribe", { Interactive: { name } }];
    for (const message of [...greeting, ...this.bookmark.wayBack()]) this.#socket.send(message);
  }

  /**
   * @param {string} name
   * @param {any} body
   */
  #receive(name, body) {
    switch (name) {
      case "View":
        return this.#see(body);
      case "Roster":
        for (const { squad } of body.squads) this.orders.unacked.confirm(squad);
        return this.#listener.roster(body);
      case "Receipts":
        return this.orders.settle(body);
      case "Denied":
        return this.#listener.warn(inWords(body));
      case "SeatToken":
        this.#identity.link.seatToken = body;
        return;
      case "Welcome":
        this.#enter(body);
        break;
      case "Scene":
        this.tickRate = body.tick_rate;
        this.#listener.scene(body);
        break;
      case "Squads":
        if (this.welcome) this.#listener.squads(this.orders.catchUp(this.welcome, body));
        break;
      case "Seats":
        for (const seat of body) this.seats[seat.player] = seat;
        break;
      case "Phase":
        [this.phase, this.pausedBy = null] = unwrap(body);
        if (this.phase === "Running") this.#stepper.askWhenDue();
        break;
      case "Pulse":
        this.pulse = body;
        this.#acknowledge();
        break;
      case "Standing":
        this.standing = body;
        this.#spectateIfWanted();
        break;
      case "Lines":
        this.chatLog.hear(body);
        this.#spectateIfWanted();
        break;
      case "End":
        this.#ending = body;
        if (this.forfeits || !this.seats.some((seat) => seat.forfeited)) this.#finish();
        break;
      case "Forfeits":
        this.forfeits = body;
        if (this.#ending) this.#finish();
        break;
      case "Dismissed":
        this.#dismiss(body);
        break;
      default:
        this.#receiveFromViewer(name, body);
    }
    this.#listener.changed(name);
  }

  /**
   * @param {string} name
   * @param {any} body
   */
  #receiveFromViewer(name, body) {
    switch (name) {
      case "Timeline":
        this.timeline = body;
        this.bookmark.noteTimeline(body);
        this.#socket.expectsWord = false;
        break;
      case "ChatLog":
        this.chatLog.replace(body);
        break;
      case "Inspected":
        this.inspected = body;
        break;
      case "Idle":
        this.#dismiss("Idle");
        break;
      case "Problem":
        this.problem = body;
        break;
    }
  }

  /** @param {Welcome} welcome A second one on a connection is for a player who has begun to spectate. */
  #enter(welcome) {
    const isFirst = this.state !== "open";
    this.welcome = welcome;
    this.state = "open";
    this.chatLog.connect((message) => this.send(message), welcome.player !== null);
    if (!isFirst) return;
    this.trouble = "";
    this.seat = welcome.player;
    this.#view = 0;
    this.#hasAskedToSpectate = false;
    this.#socket.failures = 0;
    if (!this.#identity.link.wantsReplay) this.#identity.remember(welcome);
  }

  /** What was said to players goes to them first. */
  #spectateIfWanted() {
    const isWanted = this.standing?.may_spectate && this.#identity.storage.get("spectates");
    if (!isWanted || this.#hasAskedToSpectate || this.chatLog.owesPlayers) return;
    this.#hasAskedToSpectate = true;
    this.send("Spectate");
  }

  /** @param {View} view */
  #see(view) {
    this.#view = view.number;
    this.orders.unacked.noteId(view.units.at(-1)?.id ?? 0);
    this.bookmark.noteView(view.tick);
    this.#listener.view(view);
    this.#acknowledge();
    if (view.awaits_step) this.#stepper.await(view.tick, (this.welcome?.step ?? 1) / this.tickRate);
  }

  /** On a slow link one view can take longer than the server waits for a sign of life. */
  #beat() {
    if (this.state !== "open") return;
    this.#acknowledge();
    this.chatLog.repeat();
  }

  #acknowledge() {
    this.send({ Seen: { view: this.#view, answered: this.orders.unacked.answered } });
  }

  /** @param {Variant} reason */
  #dismiss(reason) {
    const [name] = unwrap(reason);
    if (this.end) return this.#socket.close();
    if (name === "NoMatch" && !this.#identity.link.wantsReplay) return this.#askForResult();
    this.trouble = inWords(reason);
    if (isTemporary(reason)) return this.#socket.redial();
    if (REVOKING.has(name)) this.#identity.link.seatToken = undefined;
    this.isReplaced = name === "Replaced";
    this.state = "dismissed";
    this.#socket.close();
  }

  /** The farewell waits for the connection to the result, so that a server which is about to exit sees that. */
  #finish() {
    if (this.end) return;
    this.end = this.#ending;
    this.state = "ended";
    setTimeout(() => this.#leave(), FAREWELL_MS);
    this.#openPostGame();
  }

  #leave() {
    this.#socket.send("Leave");
    this.#socket.close();
  }

  /** The match may have ended while this page was away. */
  #askForResult() {
    this.#socket.close();
    this.#openPostGame();
  }

  #openPostGame() {
    this.#twins.close();
    new PostGame(this.#identity, this.chatLog, {
      arrived: (summary) => this.#conclude(summary),
      received: (name, body) => this.#receive(name, body),
      delayed: (reason) => (this.trouble = inWords(reason)),
      refused: (reason) => {
        this.#leave();
        if (this.end) return;
        this.state = "dismissed";
        this.trouble = inWords(reason);
        this.#listener.changed("");
      },
    });
  }

  /** @param {Summary} summary */
  #conclude({ player, seats, end, forfeits, tick_rate, has_replay }) {
    this.#leave();
    this.state = "ended";
    this.seat = player;
    this.seats = seats;
    this.end = end;
    this.forfeits = forfeits;
    this.tickRate = tick_rate;
    this.hasReplay = has_replay;
    this.#listener.changed("Seats");
  }

  #lose() {
    this.#stepper.stop();
    this.orders.hold();
    this.pulse = undefined;
    if (this.#ending) this.#finish();
    if (this.end) {
      this.#socket.close();
    } else {
      this.state = "lost";
      this.chatLog.connect(undefined);
    }
    this.#listener.changed("");
  }
}
