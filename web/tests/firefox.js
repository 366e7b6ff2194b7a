// Runs a real Firefox through geckodriver. FIREFOX and GECKODRIVER name others than those on the PATH.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { PATIENCE_MS, findProgram } from "./rig.js";

/** @import { App } from "../page/app.js" */
/** @import { Stage } from "../page/stage.js" */
/** @import { Rig } from "./rig.js" */

/** WebDriver's characters for the keys that type none. */
export const Key = Object.freeze({
  shift: "\uE008",
  control: "\uE009",
  enter: "\uE006",
  escape: "\uE00C",
  numpad1: "\uE01B",
});

const BUTTONS = { left: 0, right: 2 };

/**
 * Starts a program that ends with the test, and gives the first match in its output.
 * @param {Rig} rig
 * @param {string[]} command
 * @param {RegExp} pattern
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {Promise<string>} The pattern's first group.
 */
async function launch(rig, [program, ...args], pattern, env) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  const exited = once(child, "exit");
  rig.atEnd(() => (child.kill(), exited));
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  return new Promise((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      const found = pattern.exec(line);
      if (found) resolve(found[1]);
    });
    exited.then(() => reject(new Error(`${program} ended before it was ready: ${log}`)));
  });
}

/**
 * @param {string} method
 * @param {string} url
 * @param {unknown} [body]
 */
async function call(method, url, body) {
  const headers = { "content-type": "application/json" };
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal });
  const { value } = await response.json();
  assert(response.ok, `${method} ${url}: ${value?.message}`);
  return value;
}

export class Firefox {
  #session;

  /**
   * @param {Rig} rig
   * @param {string} link
   */
  static async open(rig, link) {
    const binary = findProgram("FIREFOX", ["firefox-esr", "firefox"]);
    const driver = findProgram("GECKODRIVER", ["geckodriver"]);
    // Without a display Firefox has no WebGL2, even when it is headless.
    const display = await launch(rig, [findProgram("XVFB", ["Xvfb"]), "-displayfd", "1"], /^(\d+)$/);
    const flags = ["--port", "0", "--websocket-port", "0", "--profile-root", rig.folder];
    const address = await launch(rig, [driver, ...flags], /Listening on (\S+)/, { DISPLAY: `:${display}` });
    const options = { binary, args: ["-headless", "-width", "960", "-height", "700"] };
    const capabilities = { alwaysMatch: { "moz:firefoxOptions": options } };
    const { sessionId } = await call("POST", `http://${address}/session`, { capabilities });
    const session = `http://${address}/session/${sessionId}`;
    rig.atEnd(() => call("DELETE", session));
    await call("POST", `${session}/url`, { url: link });
    return new Firefox(session);
  }

  /** @param {string} session Its URL. */
  constructor(session) {
    this.#session = session;
  }

  /**
   * Runs a function in the page, after the next frame.
   * @template T
   * @param {(app: App & {stage: Stage}, argument: any) => T} read
   * @param {unknown} [argument]
   * @returns {Promise<T>}
   */
  read(read, argument) {
    const script = `return new Promise(requestAnimationFrame).then(() => (${read})(window.phalanx, arguments[0]))`;
    return call("POST", `${this.#session}/execute/sync`, { script, args: [argument ?? null] });
  }

  /**
   * Waits until a function in the page gives something true, and gives that.
   * @template T
   * @param {(app: App & {stage: Stage}, argument: any) => T} read
   * @param {unknown} [argument]
   */
  async until(read, argument) {
    const deadline = performance.now() + PATIENCE_MS;
    for (;;) {
      const value = await this.read(read, argument);
      if (value) return value;
      assert(performance.now() < deadline, `${read} never held for ${JSON.stringify(argument)}`);
    }
  }

  /**
   * Waits until an element shows a text.
   * @param {string} selector
   * @param {string} text
   */
  shows(selector, text) {
    const isShown = (/** @type {App} */ _, /** @type {string[]} */ [selector, text]) => {
      const element = document.querySelector(selector);
      return element?.checkVisibility() && element.textContent?.includes(text);
    };
    return this.until(isShown, [selector, text]);
  }

  /** @param {string} selector */
  async press(selector) {
    const found = await call("POST", `${this.#session}/element`, { using: "css selector", value: selector });
    await call("POST", `${this.#session}/element/${Object.values(found)[0]}/click`, {});
  }

  /**
   * @param {{x: number, y: number}} point On the map.
   * @param {"left" | "right"} [side]
   */
  async click(point, side = "left") {
    const [x, y] = await this.read(({ stage }, { x, y }) => stage.camera.toScreen(x, y).map(Math.round), point);
    const button = BUTTONS[side];
    const actions = [
      { type: "pointerMove", x, y },
      { type: "pointerDown", button },
      { type: "pointerUp", button },
    ];
    await this.#act({ type: "pointer", id: "mouse", actions });
  }

  /** @param {string} keys */
  type(keys) {
    const actions = [...keys].flatMap((value) => ["keyDown", "keyUp"].map((type) => ({ type, value })));
    return this.#act({ type: "key", id: "keyboard", actions });
  }

  /**
   * @param {string} value The key that is held.
   * @param {() => Promise<unknown>} act
   */
  async holding(value, act) {
    await this.#act({ type: "key", id: "keyboard", actions: [{ type: "keyDown", value }] });
    await act();
    await this.#act({ type: "key", id: "keyboard", actions: [{ type: "keyUp", value }] });
  }

  /** @param {unknown} source */
  #act(source) {
    return call("POST", `${this.#session}/actions`, { actions: [source] });
  }
}
