// A WebSocket that comes back by itself.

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
 */

export class Line {
  /** The tries since the last one that the server accepted. */
  failures = 0;
  /** Whether silence means that the server is lost. */
  expectsWord = true;
  /** @type {WebSocket | undefined} */
  #socket;
  #url;
  #listener;
  #silence = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retry;
  #clock = setInterval(() => this.#tick(), 1000);

  /**
   * @param {URL} url
   * @param {Listener} listener
   */
  constructor(url, listener) {
    this.#url = url;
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
    this.#retry = setTimeout(() => this.#dial(), wait * (0.5 + Math.random() / 2));
    this.#listener.lost();
  }

  /** Closes for good. */
  close() {
    this.#hangUp();
    clearInterval(this.#clock);
  }

  #dial() {
    const socket = new WebSocket(this.#url);
    this.#socket = socket;
    this.#silence = 0;
    this.expectsWord = true;
    socket.onopen = () => this.#listener.opened();
    socket.onclose = () => this.redial();
    socket.onmessage = (event) => {
      this.#silence = 0;
      this.#listener.received(JSON.parse(event.data));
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
