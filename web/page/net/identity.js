// Who this tab is to the server, and where it keeps what has to outlast a reload.

import { NAME_BYTES, PROTOCOL, cut, randomHex } from "./protocol.js";
import { JsonStorage } from "./storage.js";

/** @import { Link, Token } from "./link.js" */

const LOGIN_BYTES = 16;

export class Identity {
  #profile = new JsonStorage(() => localStorage, "phalanx/");
  #tab;
  /** @type {Token} A login holds its seat only with the token that it came in with. */
  #token;
  /** @type {{player: number | null, tenure: number} | null} */
  #resume;

  /** @param {Link} link */
  constructor(link) {
    this.link = link;
    const prefix = `phalanx/${link.token.match_id}/${link.token.secret}/`;
    this.#tab = new JsonStorage(() => sessionStorage, prefix);
    /** The storage for what is on screen in this tab. A match and its replay each have their own. */
    this.storage = new JsonStorage(() => sessionStorage, `${prefix}${link.wantsReplay ? "replay" : "match"}/`);
    this.#token = this.#tab.get("token") ?? link.seatToken ?? link.token;
    this.#tab.set("token", this.#token);
    /** @type {string} */
    this.login = this.#tab.get("login") ?? randomHex(LOGIN_BYTES);
    this.#tab.set("login", this.login);
    this.#resume = this.#tab.get("resume");
  }

  /** What the person last chose to be called, in any match on this server. */
  get name() {
    return cut(String(this.#profile.get("name") ?? ""), NAME_BYTES);
  }

  set name(name) {
    this.#profile.set("name", name);
  }

  /** The hello has no name, which would replace the one that the operator gave the seat. */
  get hello() {
    const { login } = this;
    return { protocol: PROTOCOL, token: this.#token, mode: "Thin", login, resume: this.#resume, ground: true };
  }

  /** @param {{player: number | null, tenure: number}} welcome */
  remember({ player, tenure }) {
    this.#resume = { player, tenure };
    this.#tab.set("resume", this.#resume);
  }

  /** After a reload this tab is a newcomer, who may take the seat from whichever login has it. */
  forgetLogin() {
    for (const key of ["token", "login", "resume"]) this.#tab.remove(key);
  }
}
