// Wires the session, the stage, the renderer, the input and the panels together, and runs the frames.

import { loadImages } from "./draw/images.js";
import { buttonsOf } from "./input/actions.js";
import { Keys } from "./input/keys.js";
import { Pointer } from "./input/pointer.js";
import { Session } from "./net/session.js";
import { Stage } from "./stage.js";
import { fitHelp } from "./ui/help.js";
import { Hud } from "./ui/hud.js";

/** @import { Renderer } from "./draw/renderer.js" */
/** @import { Rules } from "./model/rules.js" */
/** @import { Identity } from "./net/identity.js" */
/** @import { Scene } from "./net/protocol.js" */

/** Pixels a second, for the arrows and the screen's edge. */
const PAN_SPEED = 1100;
/** After the last view or input it draws for so many seconds more, and then rests. */
const AWAKE_SECONDS = 2.5;
const HUD_PERIOD_MS = 100;

const clock = () => performance.now() / 1000;

export class App {
  /** @type {Stage | undefined} */
  stage;
  #canvas;
  #keys = new Keys(this);
  #pointer;
  #awakeUntil = 0;
  #lastFrame = 0;
  /** @type {string | undefined} The scene that the stage was built for. */
  #sceneText;

  /**
   * @param {Identity} identity
   * @param {HTMLCanvasElement} canvas
   * @param {Renderer} renderer
   */
  constructor(identity, canvas, renderer) {
    this.identity = identity;
    this.#canvas = canvas;
    this.renderer = renderer;
    /** @type {Session} */
    this.session = new Session(identity, {
      scene: (scene) => this.#open(scene),
      view: (view) => {
        this.stage?.receive(view, clock());
        this.wake();
      },
      squads: (numbers) => this.stage?.selection.resume(numbers),
      roster: (roster) => this.stage?.selection.correct(roster),
      warn: (text) => this.hud.notices.warn(text),
      changed: (message) => this.#react(message),
    });
    /** @type {Hud} */
    this.hud = new Hud(this);
    this.#pointer = new Pointer(canvas, this);

    for (const type of ["pointermove", "wheel"]) addEventListener(type, () => this.wake());
    for (const type of ["pointerdown", "pointerup", "click", "keydown", "keyup"]) {
      addEventListener(type, () => this.#react(""));
    }
    addEventListener("resize", () => this.#resize());
    // A phone may drop a hidden tab without another word.
    for (const type of ["pagehide", "visibilitychange"]) addEventListener(type, () => this.#savePlace());
    setInterval(() => document.hidden || this.hud.update(), HUD_PERIOD_MS);
    requestAnimationFrame(() => this.#frame());
  }

  /** Something may look different now. */
  wake() {
    this.#awakeUntil = clock() + AWAKE_SECONDS;
  }

  /** A page that has shown nothing yet leaves the last one's place as it is. */
  #savePlace() {
    const { stage, session, identity } = this;
    if (stage?.isFramed) identity.storage.set("camera", [stage.camera.x, stage.camera.y, stage.camera.zoom]);
    session.bookmark.save();
  }

  /** @param {Scene} scene */
  #open(scene) {
    const sceneText = JSON.stringify(scene);
    if (this.stage && sceneText !== this.#sceneText && !this.session.timeline) return this.#reload();
    this.#sceneText ??= sceneText;
    if (!this.stage) {
      const { notices } = this.hud;
      this.stage = new Stage(scene, this.session, {
        event: (event) => notices.announce(event),
        warn: (text) => notices.warn(text),
      });
      this.#resize();
      const camera = this.identity.storage.get("camera");
      if (camera) this.stage.restoreCamera(camera);
      this.stage.loaded.then(() => this.wake());
      this.#present(this.stage.field.rules);
    }
    this.stage.connect();
  }

  /** @param {Rules} rules */
  async #present(rules) {
    fitHelp(rules);
    for (const { title, lostKey } of buttonsOf(rules)) {
      if (lostKey) console.warn(`The button "${title}" has no key. ${lostKey.reason}`);
    }
    this.renderer.images = await loadImages(rules);
    this.wake();
  }

  /** The server or the scripts have changed, and views no longer fit the stage. The seat and orders outlast a reload. */
  #reload() {
    this.#savePlace();
    this.stage = undefined;
    location.reload();
  }

  /** @param {string} message */
  #react(message) {
    if (message === "Seats") this.stage?.recolour();
    if (message === "Phase" || message === "Timeline") this.stage?.retime();
    if (message !== "Pulse" && message !== "Inspected") this.wake();
    this.hud.update();
  }

  #resize() {
    this.stage?.camera.resize(this.#canvas.clientWidth, this.#canvas.clientHeight);
    if (this.stage && !this.stage.isFramed) this.stage.camera.showAll();
    this.wake();
  }

  #frame() {
    requestAnimationFrame(() => this.#frame());
    const now = clock();
    const seconds = Math.min(0.25, now - this.#lastFrame);
    this.#lastFrame = now;
    if (!this.stage) return;
    const [right, down] = this.#keys.heading.map((way, axis) => way || this.#pointer.edge[axis]);
    if (right || down) {
      this.stage.camera.pan(right * PAN_SPEED * seconds, down * PAN_SPEED * seconds);
      this.wake();
    }
    this.stage.advance(now, seconds);
    if (this.stage.isFogged && !this.stage.field.fog.isSettled) this.wake();
    if (now > this.#awakeUntil) return;
    this.#pointer.follow(this.stage);
    this.renderer.draw(this.stage, now);
    this.hud.minimap.follow(this.stage);
  }
}
