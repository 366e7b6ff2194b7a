// Decides which screen is up, and keeps its panels up to date.

import { Alarm } from "./alarm.js";
import { Chat } from "./chat.js";
import { updateCommands } from "./commands.js";
import { hideCurtain, showCurtain } from "./curtain.js";
import { byId, setText } from "./dom.js";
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

/** @import { App } from "../app.js" */
/** @import { Stage } from "../stage.js" */

export class Hud {
  #app;
  #lobby;
  #result;
  #inspector;
  #alarm;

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
    this.#result = new Result(app.session);
    this.#inspector = new Inspector(app.session);
    // After a click the keys go back to the game. Who came by the tab key keeps the focus.
    addEventListener("click", ({ detail }) => {
      const focused = document.activeElement;
      if (detail > 0 && focused instanceof HTMLButtonElement && !focused.closest("dialog")) focused.blur();
    });
  }

  update() {
    const { session, stage } = this.#app;
    const screen = this.#screen();
    if (document.body.dataset.screen !== screen) document.body.dataset.screen = screen;
    if (session.state === "dismissed") showCurtain(session.welcome ? "Disconnected" : "Cannot join", session.trouble);
    else if (stage) hideCurtain();
    else
      showCurtain("Connecting", session.trouble || (session.state === "lost" ? "The server does not answer yet." : ""));
    if (!stage || screen === "curtain") return;

    this.#banner(stage);
    updateStatus(session, stage);
    if (screen === "lobby") return this.#lobby.update(stage);
    stage.commander.refresh();
    const slot = stage.field.units.slotOf(stage.commander.hovered);
    const attacks = slot !== undefined && stage.commander.isInCommand && stage.commander.isHostile(slot);
    byId("map").classList.toggle("aiming", stage.commander.armed !== undefined || attacks);
    updateStandings(session, stage);
    updateSquad(this.#app, stage);
    updateCommands(this.#app, stage);
    this.minimap.update(stage);
    this.#alarm.update(stage);
    this.menu.update();
    this.timeline.update(stage);
    this.#inspector.update(stage);
    this.#result.update(stage);
  }

  #screen() {
    const { session, stage } = this.#app;
    if (!stage || session.state === "dismissed") return "curtain";
    if (session.timeline) return "replay";
    return session.phase === "Lobby" && !session.end ? "lobby" : "match";
  }

  /** @param {Stage} stage */
  #banner(stage) {
    const [title = "", text = ""] = this.#holdUp(stage) ?? [];
    byId("banner").hidden = title === "";
    byId("banner").classList.toggle("waiting", this.#app.session.state === "lost");
    setText(byId("banner-title"), title);
    setText(byId("banner-text"), text);
  }

  /** @param {Stage} stage */
  #holdUp({ field }) {
    const { session, renderer } = this.#app;
    const { state, phase, pausedBy, player, welcome } = session;
    if (state === "lost") return ["Reconnecting", session.trouble || "The connection to the server was lost."];
    if (renderer.isLost) return ["Graphics lost", "Waiting for the browser to restore them. A reload keeps your seat."];
    if (session.problem) return ["This replay has a problem", session.problem];
    if (state === "ended") return undefined;
    if (phase === "Waiting") return ["Waiting for players", "The server has restarted."];
    if (phase === "Paused" && pausedBy === null) return ["Paused", "By the operator."];
    if (phase === "Paused")
      return ["Paused", pausedBy === player ? "Press K to resume." : `By ${session.nameOf(pausedBy ?? 0)}.`];
    if (phase === "Running" && !field.hasView && welcome?.delay) {
      return ["Starting soon", `Spectators are kept ${Math.round(welcome.delay / field.rules.tickRate)} s behind.`];
    }
    return undefined;
  }
}
