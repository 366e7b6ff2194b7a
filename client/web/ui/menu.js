// The buttons at the top right, and their dialogs: pause, resign, full screen and help.

import { byId, setText } from "./dom.js";

/** @import { App } from "../app.js" */

export class Menu {
  #session;
  #help = byId("help", HTMLDialogElement);

  /** @param {App} app */
  constructor({ session }) {
    this.#session = session;
    const resigning = byId("resigning", HTMLDialogElement);
    const onClick = (/** @type {string} */ id, /** @type {() => unknown} */ act) =>
      byId(id).addEventListener("click", act);
    onClick("pause", () => this.togglePause());
    onClick("show-help", () => this.showHelp());
    onClick("close-help", () => this.#help.close());
    onClick("resign", () => resigning.showModal());
    onClick("stay", () => resigning.close());
    onClick("give-up", () => {
      session.request("Resign");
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
      this.#help.close();
    });
  }

  showHelp() {
    this.#help.showModal();
  }

  togglePause() {
    const session = this.#session;
    if (session.timeline) session.send({ Replay: session.timeline.playing ? "Pause" : "Play" });
    else if (this.#isPlaying()) session.request(session.phase === "Paused" ? "Resume" : "Pause");
  }

  update() {
    byId("pause").hidden = byId("resign").hidden = !this.#isPlaying();
    setText(byId("pause"), this.#session.phase === "Paused" ? "Resume" : "Pause");
  }

  #isPlaying() {
    const { player, seats, end } = this.#session;
    return player !== null && !seats[player]?.forfeited && !end;
  }
}
