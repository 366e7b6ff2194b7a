// Who this tab is: the link's token, and what it keeps across a reload or for a later tab.

/**
 * The token in a link's `#MATCH/SECRET`, if it has that form.
 * @param {string} fragment
 */
export function tokenOf(fragment) {
  const parts = /^#([0-9a-f]{16})\/([0-9a-f]{32})$/i.exec(fragment);
  return parts ? { match_id: parts[1], secret: parts[2] } : undefined;
}

/** JSON under a prefix in a browser's storage. Where that is forbidden or full, nothing is kept. */
class Shelf {
  #storage;
  #prefix;

  /**
   * @param {() => Storage} storage
   * @param {string} prefix
   */
  constructor(storage, prefix) {
    this.#storage = storage;
    this.#prefix = prefix;
  }

  /** @param {string} key */
  get(key) {
    try {
      return JSON.parse(this.#storage().getItem(this.#prefix + key) ?? "null");
    } catch {
      return null;
    }
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    try {
      this.#storage().setItem(this.#prefix + key, JSON.stringify(value));
    } catch (error) {
      console.warn(`the ${key.split("/")[0]} will not survive a reload`, error);
    }
  }

  /** @param {string} key */
  remove(key) {
    try {
      this.#storage().removeItem(this.#prefix + key);
    } catch {
      // A storage that is forbidden has kept nothing.
    }
  }
}

/** @typedef {{match_id: string, secret: string}} Token */

export class Identity {
  /** Where the profile keeps the token of the seat that this link has led to. */
  #seatKey;

  /** @param {Token} token The link's. */
  constructor(token) {
    this.#seatKey = `seat/${token.match_id}/${token.secret}`;
    /** For this tab and this link. */
    this.session = new Shelf(() => sessionStorage, `phalanx/${token.match_id}/${token.secret}/`);
    /** For every match on this server. */
    this.profile = new Shelf(() => localStorage, "phalanx/");
    /** @type {Token} A login holds its seat only with the token that it came in with. */
    this.token = this.session.get("token") ?? this.profile.get(this.#seatKey) ?? token;
    this.session.set("token", this.token);
    /** @type {string} */
    this.login = this.session.get("login") ?? randomLogin();
    this.session.set("login", this.login);
    /** @type {{player: number | null, tenure: number} | null} */
    this.resume = this.session.get("resume");
  }

  /** @param {{player: number | null, tenure: number}} welcome */
  remember({ player, tenure }) {
    this.resume = { player, tenure };
    this.session.set("resume", this.resume);
  }

  /**
   * The open link takes no seat of a running match, so a later tab on it comes in by this token.
   * @param {Token} token
   */
  keepSeat(token) {
    this.profile.set(this.#seatKey, token);
  }

  forgetSeat() {
    this.profile.remove(this.#seatKey);
  }
}

function randomLogin() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
