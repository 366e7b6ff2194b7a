// One match on screen: its field, and the camera, selection and effects that belong to it.

import { Effects } from "./draw/effects.js";
import { Relief } from "./draw/relief.js";
import { numbersOf, produces } from "./input/actions.js";
import { Commander } from "./input/commander.js";
import { Selector } from "./input/selector.js";
import { Camera } from "./model/camera.js";
import { Battlefield, eachSquare } from "./model/battlefield.js";
import { coloursOf } from "./model/palette.js";
import { EVERYWHERE, middleOf, unitsIn } from "./model/picking.js";
import { Selection } from "./model/selection.js";
import { Viewport } from "./model/viewport.js";

/** @import { Happening, Scene, View } from "./net/protocol.js" */
/** @import { Session } from "./net/session.js" */

/** How many units lie across the screen's shorter side when a player begins. */
const OPENING_SPAN = 42;
/** The least seconds between two looks, each of which costs the server a view. */
const LOOK_PERIOD = 0.12;

export class Stage {
  /** @type {number[]} By player. */
  colours = [];
  /** @type {Relief | undefined} It is there once the tiles are unpacked. */
  relief;
  /** Whether the camera has been put where the match begins. */
  isFramed = false;

  #session;
  #startsOver = false;
  #viewport = new Viewport();
  #lookedAt = -Infinity;
  #overtime = 0;
  /** @type {number | null | undefined} */
  #foggedFor;

  /**
   * @param {Scene} scene
   * @param {Session} session
   * @param {{event: (event: Happening) => void, warn: (text: string) => void}} listener
   */
  constructor(scene, session, listener) {
    this.#session = session;
    this.field = new Battlefield(scene, (event) => {
      this.effects.note(event, this.colours);
      listener.event(event);
    });
    this.camera = new Camera(this.field.ground);
    this.selection = new Selection(this.field, session);
    this.effects = new Effects(this.field);
    this.selector = new Selector(session, this);
    this.commander = new Commander(session, this, listener.warn);
    this.loaded = this.field.ground.loaded.then(() => void (this.relief = new Relief(this.field.ground)));
    this.recolour();
  }

  get isFogged() {
    return this.field.rules.hasFog && this.field.hasView && this.#session.viewer !== null;
  }

  /** Whether this player has lost or left a match that may go on. */
  get isOut() {
    const { player, seats } = this.#session;
    return player !== null && Boolean(seats[player]?.forfeited || this.field.accountOf(player)?.out);
  }

  /** The tick for effects, which burn out after the last view. */
  get effectTick() {
    return this.field.playhead.tick + this.#overtime;
  }

  /** @param {[x: number, y: number, zoom: number]} place */
  restoreCamera(place) {
    this.camera.moveTo(...place);
    this.isFramed = true;
  }

  recolour() {
    this.colours = coloursOf(this.#session.seats);
  }

  /** The page has been welcomed, and its views start over. Only a seat's ids outlast that. */
  connect() {
    this.#startsOver = true;
    if (this.#session.player === null) this.selection.forget();
  }

  /** The match has paused, gone on, or changed its speed. */
  retime() {
    this.field.playhead.expect(this.field.rules.tickRate * (this.#session.timeline?.speed ?? 1));
  }

  /**
   * @param {View} view
   * @param {number} now
   */
  receive(view, now) {
    const { field } = this;
    const isSeek = view.complete && this.#session.timeline !== undefined;
    if (isSeek) field.fog.forget();
    if (isSeek || this.#startsOver) {
      this.#startsOver = false;
      field.cut();
      this.effects.clear();
    }
    field.receive(view, now);
    if (!this.isFramed) this.#frame();
  }

  /**
   * @param {number} now
   * @param {number} seconds Since the last call.
   */
  advance(now, seconds) {
    const { field, camera } = this;
    const session = this.#session;
    field.advance(now);
    this.relief?.refresh();
    camera.advance(seconds);
    const isOver = session.end !== undefined && field.playhead.tick >= field.playhead.latest;
    if (isOver) this.#overtime += seconds * field.rules.tickRate;
    if (this.isFogged) {
      if (this.#foggedFor !== session.viewer) field.fog.forget();
      this.#foggedFor = session.viewer;
      field.updateFog((player) => session.isAlly(player), now);
    }
    if (session.state !== "open" || now - this.#lookedAt < LOOK_PERIOD) return;
    const look = this.#viewport.update(camera, field);
    if (!look) return;
    session.look(look);
    field.isCropped = look.area !== null;
    this.#lookedAt = now;
  }

  /** Centres on the selection, or else on the player's base or army. */
  goHome() {
    const { field, selection, camera } = this;
    const { player } = this.#session;
    const goTo = (/** @type {[number, number] | null | undefined} */ place) => {
      const found = place ?? this.#home();
      if (found) camera.moveTo(...found);
      else camera.showAll();
    };
    const slots = selection.slots();
    const isAllInView = slots.length >= selection.squad.size && !selection.squad.isGuess;
    if (selection.owner === player && !isAllInView) {
      selection.locate(undefined, goTo);
    } else if (slots.length === 0 && player !== null && field.isPartial) {
      selection.locate({ all: true, kinds: numbersOf(field.rules.kinds, produces) }, goTo);
    } else {
      goTo(middleOf(field, slots));
    }
  }

  #frame() {
    const { camera, field } = this;
    const home = this.#home();
    // A larger army needs more of the map on screen.
    const span = Math.max(OPENING_SPAN, 1.5 * Math.sqrt(field.units.count));
    if (home) camera.moveTo(...home, Math.min(camera.width, camera.height) / span);
    else camera.showAll();
    this.isFramed = true;
  }

  /** @returns {[number, number] | undefined} */
  #home() {
    const { field } = this;
    const { player } = this.#session;
    if (player === null) return undefined;
    const own = unitsIn(field, player, EVERYWHERE);
    const factories = own.filter((slot) => produces(field.kindAt(slot)));
    let home = middleOf(field, factories.length > 0 ? factories : own);
    const density = field.minimap ?? field.overview;
    if (home || !density) return home;
    let most = 0;
    eachSquare(density, (x, y, owner, count) => {
      if (owner === player && count > most) [home, most] = [[x, y], count];
    });
    return home;
  }
}
