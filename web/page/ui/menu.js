// The buttons at the top, and what they open: the goals, pause, resign, full screen and help.

import { COMPACT, byId, pauseTimed, setText } from "./dom.js";

/** @import { App } from "../app.js" */

export class Menu {
  #app;
  #help = byId("help", HTMLDialogElement);

  /** The buttons that fold the goals and, on a small screen, the menu out and in. */
  #folds = [byId("clock"), byId("show-menu")];

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    const resigning = byId("resigning", HTMLDialogElement);
    const onClick = (/** @type {string} */ id, /** @type {() => unknown} */ act) =>
      byId(id).addEventListener("click", act);
    for (const fold of this.#folds) fold.addEventListener("click", () => this.#unfold(isOpen(fold) ? undefined : fold));
    const startFolds = () => this.#unfold(COMPACT.matches ? undefined : byId("clock"));
    COMPACT.addEventListener("change", startFolds);
    startFolds();
    onClick("menu", () => this.closePopups());
    onClick("pause", () => this.togglePause());
    onClick("resume", () => this.togglePause());
    onClick("show-help", () => this.showHelp());
    onClick("close-help", () => this.#help.close());
    onClick("resign", () => resigning.showModal());
    onClick("stay", () => resigning.close());
    onClick("give-up", () => {
      app.session.request("Resign");
      resigning.close();
    });
    onClick("full-screen", () =>
      document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
    );
    byId("full-screen").hidden = !document.fullscreenEnabled;
    this.#help.addEventListener("keydown", (event) => {
      if (event.key !== "?" && event.key !== "F1") return;
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) this.#help.close();
    });
  }

  /** Whether something is folded out over the map of a small screen. */
  get hasPopup() {
    return COMPACT.matches && this.#folds.some(isOpen);
  }

  closePopups() {
    if (this.hasPopup) this.#unfold(undefined);
  }

  showHelp() {
    this.#help.showModal();
  }

  togglePause() {
    const { session } = this.#app;
    if (session.timeline) session.send({ Replay: session.timeline.playing ? "Pause" : "Play" });
    else if (this.#mayResume()) session.request("Resume");
    else if (this.#mayPause()) session.request("Pause");
  }

  update() {
    byId("pause").hidden = !this.#mayPause();
    setText(byId("pause-left"), pauseTimed(this.#app.session.standing?.pause_left));
    byId("resume").hidden = !this.#mayResume();
    byId("resign").hidden = !this.#isPlaying();
  }

  /** @param {HTMLElement | undefined} opened */
  #unfold(opened) {
    for (const fold of this.#folds) fold.setAttribute("aria-expanded", String(fold === opened));
  }

  #mayPause() {
    return this.#isPlaying() && this.#app.session.phase === "Running";
  }

  /** Only whoever paused may. */
  #mayResume() {
    const { state, phase, pausedBy, player } = this.#app.session;
    return state === "open" && phase === "Paused" && player !== null && pausedBy === player;
  }

  #isPlaying() {
    const { session, stage } = this.#app;
    return session.player !== null && !stage?.isOut && !session.end;
  }
}

/** @param {HTMLElement} fold */
function isOpen(fold) {
  return fold.getAttribute("aria-expanded") === "true";
}
