// The connection to a finished match, for its result and for chat.

import { ReconnectingSocket } from "./socket.js";
import { isTemporary, unwrap } from "./protocol.js";

/** @import { ChatLog } from "./chat-log.js" */
/** @import { Identity } from "./identity.js" */
/** @import { Summary, Variant } from "./protocol.js" */

/**
 * @typedef {object} Listener
 * @property {(summary: Summary) => void} arrived Once for each connection.
 * @property {(reason: Variant) => void} delayed It tries again.
 * @property {(reason: Variant) => void} refused The server has no result for this link.
 * @property {(name: string, body: any) => void} received Any other message.
 */

export class PostGame {
  #socket;
  #chatLog;
  #listener;

  /**
   * @param {Identity} identity
   * @param {ChatLog} chatLog
   * @param {Listener} listener
   */
  constructor(identity, chatLog, listener) {
    this.#chatLog = chatLog;
    this.#listener = listener;
    chatLog.connect(undefined);
    this.#socket = new ReconnectingSocket("result", {
      opened: () => this.#socket.send({ Hello: { ...identity.hello, name: identity.name } }),
      received: (message) => this.#receive(...unwrap(message)),
      lost: () => chatLog.connect(undefined),
      beat: () => chatLog.repeat(),
      // The server closes a connection that is idle, so that a forgotten tab holds no place.
      isWanted: () => !document.hidden,
    });
  }

  /**
   * @param {string} name
   * @param {any} body
   */
  #receive(name, body) {
    if (name === "PostGame") {
      this.#socket.expectsWord = false;
      this.#socket.failures = 0;
      this.#chatLog.connect((message) => this.#socket.send(message));
      this.#listener.arrived(body);
    } else if (name !== "Dismissed") {
      this.#listener.received(name, body);
    } else if (isTemporary(body)) {
      this.#socket.redial();
      this.#listener.delayed(body);
    } else {
      this.#socket.close();
      this.#listener.refused(body);
    }
  }
}
