// The connection to a finished match, for its result and for chat.

import { Line } from "./line.js";
import { isTemporary, unwrap } from "./protocol.js";

/** @import { Conversation } from "./conversation.js" */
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
  #line;
  #conversation;
  #listener;

  /**
   * @param {Identity} identity
   * @param {Conversation} conversation
   * @param {Listener} listener
   */
  constructor(identity, conversation, listener) {
    this.#conversation = conversation;
    this.#listener = listener;
    conversation.connect(undefined);
    this.#line = new Line("result", {
      opened: () => this.#line.send({ Hello: { ...identity.hello, name: identity.name } }),
      received: (message) => this.#receive(...unwrap(message)),
      lost: () => conversation.connect(undefined),
      beat: () => conversation.repeat(),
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
      this.#line.expectsWord = false;
      this.#line.failures = 0;
      this.#conversation.connect((message) => this.#line.send(message));
      this.#listener.arrived(body);
    } else if (name !== "Dismissed") {
      this.#listener.received(name, body);
    } else if (isTemporary(body)) {
      this.#line.redial();
      this.#listener.delayed(body);
    } else {
      this.#line.close();
      this.#listener.refused(body);
    }
  }
}
