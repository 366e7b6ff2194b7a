// A WebSocket that comes back by itself, and puts large messages together from their pieces.

import { inflateBytes } from "./decode.js";

/** @import { Variant } from "./protocol.js" */

const FIRST_WAIT_MS = 250;
/** Well within the 15 s for which a restarted match waits for its players. */
const LONGEST_WAIT_MS = 4000;
/** A cut cable closes no socket, so a server that says nothing for so many seconds counts as lost. */
const SILENT_SECONDS = 10;

/**
 * @typedef {object} Listener
 * @property {() => void} opened
 * @property {(message: Variant) => void} received
 * @property {() => void} lost
 * @property {() => void} beat Called each second while the socket is open.
 * @property {() => boolean} [isWanted] While it is not, a lost connection waits.
 */

export class ReconnectingSocket {
  /** The tries since the last one that the server accepted. */
  failures = 0;
  /** Whether silence means that the server is lost. */
  expectsWord = true;
  /** @type {WebSocket | undefined} */
  #socket;
  #url = new URL("ws", location.href);
  #listener;
  #silence = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retry;
  #clock = setInterval(() => this.#tick(), 1000);

  /**
   * @param {"match" | "result" | "replay"} destination
   * @param {Listener} listener
   */
  constructor(destination, listener) {
    this.#url.protocol = this.#url.protocol.replace("http", "ws");
    this.#url.search = destination === "match" ? "deflate" : `deflate&${destination}`;
    this.#listener = listener;
    this.#dial();
  }

  /**
   * Sends a message, or drops it while there is no connection.
   * @param {Variant} message
   */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** Gives up this connection, and tries another after a wait that grows. */
  redial() {
    this.#hangUp();
    const wait = Math.min(FIRST_WAIT_MS * 2 ** this.failures++, LONGEST_WAIT_MS);
    this.#dialAfter(wait * (0.5 + Math.random() / 2));
    this.#listener.lost();
  }

  /** Closes for good. */
  close() {
    this.#hangUp();
    clearInterval(this.#clock);
  }

  /** @param {number} wait */
  #dialAfter(wait) {
    const dial = () => (this.#listener.isWanted?.() === false ? this.#dialAfter(FIRST_WAIT_MS) : this.#dial());
    this.#retry = setTimeout(dial, wait);
  }

  #dial() {
    const socket = new WebSocket(this.#url);
    this.#socket = socket;
    this.#silence = 0;
    this.expectsWord = true;
    socket.binaryType = "arraybuffer";
    /** @type {Promise<Uint8Array<ArrayBuffer>>[]} */
    let pieces = [];
    // Inflating takes a turn of the event loop, and nothing may overtake the message meanwhile.
    let handled = Promise.resolve();
    const inTurn = (/** @type {Promise<string> | string} */ text, /** @type {(text: string) => void} */ handle) => {
      const next = handled.then(() => text).then((whole) => void (this.#socket === socket && handle(whole)));
      handled = next.catch(reportError);
    };
    const receive = (/** @type {string} */ text) => this.#listener.received(JSON.parse(text));
    socket.onopen = () => this.#listener.opened();
    socket.onclose = () => inTurn("", () => this.redial());
    socket.onmessage = ({ data }) => {
      this.#silence = 0;
      if (typeof data === "string") return inTurn(data, receive);
      const piece = new Uint8Array(data);
      pieces.push(inflateBytes(piece.subarray(1)));
      const isLast = piece[0] === 1;
      if (!isLast) return;
      inTurn(textOf(pieces), receive);
      pieces = [];
    };
  }

  #hangUp() {
    clearTimeout(this.#retry);
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  // Beats are counted and no clock is read, so a page that was frozen doesn't blame the server.
  #tick() {
    if (!this.#socket) return;
    if (this.expectsWord && ++this.#silence > SILENT_SECONDS) this.redial();
    else this.#listener.beat();
  }
}

/** @param {Promise<Uint8Array<ArrayBuffer>>[]} pieces A character may lie across two. */
async function textOf(pieces) {
  const decoder = new TextDecoder();
  return (await Promise.all(pieces)).map((bytes) => decoder.decode(bytes, { stream: true })).join("");
}
