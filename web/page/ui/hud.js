// Decides which screen is up, and keeps its panels up to date.

import { Alarm } from "./alarm.js";
import { updateBanner } from "./banner.js";
import { Chat } from "./chat.js";
import { updateCommands } from "./commands.js";
import { updateSplash } from "./splash.js";
import { byId } from "./dom.js";
import { updateGoals } from "./goals.js";
import { Inspector } from "./inspector.js";
import { Lobby } from "./lobby.js";
import { Menu } from "./menu.js";
import { Minimap } from "./minimap.js";
import { Notices } from "./notices.js";
import { Result } from "./result.js";
import { updateSquad } from "./squad.js";
import { updateStandings } from "./standings.js";
import { updateStatus } from "./status.js";
import { Timeline } from "./timeline.js";
import { Tools } from "./tools.js";

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

export class Hud {
  #app;
  #lobby;
  #result;
  #inspector;
  #alarm;
  #tools;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    this.chat = new Chat(app);
    this.notices = new Notices(app);
    this.minimap = new Minimap(app);
    this.menu = new Menu(app);
    this.timeline = new Timeline(app);
    this.#alarm = new Alarm(app);
    this.#lobby = new Lobby(app);
    this.#result = new Result(app);
    this.#inspector = new Inspector(app.session);
    this.#tools = new Tools(app);
    byId("spectate").addEventListener("click", () => app.session.spectate());
    byId("cancel-order").addEventListener("click", () => app.stage?.commander.cancel());
    // After a click the keys go back to the game. Who came by the tab key keeps the focus. This comes before the
    // button's own listener, since a dialog that closes gives the focus back to whatever had it when it opened.
    addEventListener("click", ({ detail }) => detail > 0 && blurButton(), { capture: true });
  }

  /** Puts away the chat's line and the menus of a small screen, and gives whether any was open. */
  closePopups() {
    const wasOpen = this.chat.isOpen || this.menu.hasPopup;
    this.chat.close();
    this.menu.closePopups();
    return wasOpen;
  }

  update() {
    const { session, stage } = this.#app;
    this.#result.update();
    const screen = this.#screen();
    if (document.body.dataset.screen !== screen) {
      document.body.dataset.screen = screen;
      this.chat.closeIfEmpty();
      if (screen === "result") this.notices.clear();
    }
    updateSplash(this.#app);
    if (screen === "splash") return;
    this.chat.update();
    if (!stage) return;

    updateBanner(this.#app, stage);
    updateStatus(session, stage);
    if (screen === "lobby") return this.#lobby.update(stage);
    stage.commander.refresh();
    const slot = stage.field.units.slotOf(stage.commander.hovered);
    const attacks = slot !== undefined && stage.commander.isInCommand && stage.commander.isHostile(slot);
    byId("map").classList.toggle("aiming", stage.commander.armed !== undefined || attacks);
    updateStandings(session, stage);
    updateGoals(session, stage);
    this.#tools.update(stage);
    updateSquad(this.#app, stage);
    updateCommands(this.#app, stage);
    this.minimap.update(stage);
    this.#alarm.update(stage);
    this.menu.update();
    this.timeline.update(stage);
    this.#inspector.update(stage);
  }

  #screen() {
    const { session, stage } = this.#app;
    if (session.state === "dismissed") return "splash";
    if (this.#result.isOpen) return "result";
    if (!stage) return "splash";
    if (session.timeline) return "replay";
    return session.phase === "Lobby" && !session.end ? "lobby" : "match";
  }
}

function blurButton() {
  const focused = document.activeElement;
  if (focused instanceof HTMLButtonElement && !focused.closest("dialog")) focused.blur();
}
