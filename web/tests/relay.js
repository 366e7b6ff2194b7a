// A link between the browser and a server, which a test can cut or slow down.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as delay } from "node:timers/promises";

/** @import { AddressInfo, Socket } from "node:net" */
/** @import { Rig } from "./rig.js" */

const PACKET_BYTES = 1500;

export class Relay {
  /** Toward the browser. */
  bytesPerSecond = Infinity;
  /** How many WebSockets have been opened through it. */
  upgrades = 0;
  /** The port of the server behind it. */
  target = 0;
  #isCut = false;
  /** @type {Set<Socket>} */
  #sockets = new Set();
  #server = createServer((socket) => this.#carry(socket));

  /** @param {Rig} rig */
  static async open(rig) {
    const relay = new Relay();
    await once(relay.#server.listen(0, "127.0.0.1"), "listening");
    rig.atEnd(async () => {
      relay.cut();
      relay.#server.close();
    });
    return relay;
  }

  get url() {
    return `http://127.0.0.1:${/** @type {AddressInfo} */ (this.#server.address()).port}`;
  }

  /**
   * Starts a server behind it, whose links lead through it.
   * @param {Rig} rig
   * @param {string} scenario
   * @param {string[]} [flags]
   */
  async serve(rig, scenario, flags = []) {
    const server = await rig.serve(scenario, [...flags, "--public-url", this.url]);
    this.target = Number(server.http_address.split(":")[1]);
    return server;
  }

  cut() {
    this.#isCut = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  mend() {
    this.#isCut = false;
  }

  /** @param {Socket} browser */
  async #carry(browser) {
    if (this.#isCut) return void browser.destroy();
    const server = connect(this.target, "127.0.0.1");
    for (const socket of [browser, server]) {
      this.#sockets.add(socket);
      socket.setNoDelay().on("error", () => browser.destroy());
    }
    browser.on("data", (bytes) => (this.upgrades += Number(bytes.includes("GET /ws"))));
    browser.on("close", () => server.destroy()).pipe(server);
    try {
      for await (const bytes of server) await this.#deliver(bytes, browser);
      browser.end();
    } catch {
      // A cut is what it is there for.
      browser.destroy();
    }
  }

  /**
   * @param {Buffer} bytes
   * @param {Socket} browser
   */
  async #deliver(bytes, browser) {
    for (let first = 0; first < bytes.length; first += PACKET_BYTES) {
      const packet = bytes.subarray(first, first + PACKET_BYTES);
      if (this.bytesPerSecond < Infinity) await delay((1000 * packet.length) / this.bytesPerSecond);
      browser.write(packet);
    }
  }
}
