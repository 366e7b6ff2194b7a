// Runs the real binary and a real Chromium. PHALANX and CHROMIUM name others than the usual ones.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

/** @import { Browser, Page } from "playwright-core" */
/** @import { App } from "../page/app.js" */
/** @import { Stage } from "../page/stage.js" */

/** How long anything may take. A busy machine that draws in software needs much of it. */
export const PATIENCE_MS = 90_000;

/** @param {string} path */
export const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

const BINARY = process.env.PHALANX ?? beside("../../target/debug/phalanx");

/**
 * The program that a variable of the environment names, or else the first of some names on the PATH.
 * @param {string} variable
 * @param {string[]} names
 */
export function findProgram(variable, names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = names.flatMap((name) => folders.map((it) => join(it, name)));
  const found = process.env[variable] ?? paths.find(existsSync);
  assert(found, `there is no ${names[0]} on the PATH; run .ci/browser, install it, or name it in ${variable}`);
  return found;
}

/** One test's folder, processes and browser, which end with it. */
export class Rig {
  /** @type {Browser | undefined} */
  #browser;
  /** @type {(() => Promise<unknown>)[]} */
  #stops = [];
  /** @type {string[]} */
  #errors = [];

  /** @param {import("node:test").TestContext} test */
  static async of(test) {
    const rig = new Rig(await mkdtemp(join(tmpdir(), "phalanx-browser-")));
    test.after(() => rig.#close());
    return rig;
  }

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
  }

  /** @param {() => Promise<unknown>} stop It runs before those that were given earlier. */
  atEnd(stop) {
    this.#stops.unshift(stop);
  }

  /**
   * Starts a command, and gives its first event of that name.
   * @param {string[]} args
   * @param {string} [awaited]
   * @returns {Promise<Record<string, any> & {kill: () => Promise<unknown>, closed: Promise<unknown>}>}
   */
  async start(args, awaited = "listening") {
    const child = spawn(BINARY, [...args, "--json"], { cwd: this.folder, stdio: ["ignore", "pipe", "pipe"] });
    await once(child, "spawn");
    const closed = once(child, "close");
    const kill = () => (child.kill("SIGKILL"), closed);
    this.atEnd(kill);
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    return new Promise((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        const event = JSON.parse(line);
        if (event.event === awaited) resolve({ ...event, kill, closed });
      });
      closed.then(() => reject(new Error(`phalanx ${args.join(" ")} ended without "${awaited}": ${log}`)));
    });
  }

  /**
   * @param {string} scenario
   * @param {string[]} [flags]
   * @param {string} [http]
   */
  serve(scenario, flags = [], http = "127.0.0.1:0") {
    return this.start([
      "serve",
      beside(scenario),
      "--listen",
      "127.0.0.1:0",
      "--http",
      http,
      "--data",
      "data",
      ...flags,
    ]);
  }

  /**
   * A tab with storage of its own. An exception or a breach of the page's policy fails the test.
   * @param {string} link
   * @param {(page: Page) => Promise<unknown>} [prepare]
   * @param {import("playwright-core").BrowserContextOptions} [device]
   */
  async open(link, prepare, device = { viewport: { width: 960, height: 600 } }) {
    const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];
    const executablePath = findProgram("CHROMIUM", ["chromium", "google-chrome", "chromium-browser"]);
    this.#browser ??= await chromium.launch({ executablePath, args });
    const page = await this.#browser.newPage(device);
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.#errors.push(error.stack ?? error.message));
    page.on("console", (message) => {
      const isFault = message.type() === "error" || message.text().includes("GL_INVALID");
      // The browser logs each try to reach a server that a test has killed.
      if (isFault && !message.text().startsWith("WebSocket connection")) this.#errors.push(message.text());
    });
    await prepare?.(page);
    await page.goto(link);
    return new Tab(page);
  }

  async #close() {
    await this.#browser?.close();
    for (const stop of this.#stops) await stop().catch((error) => this.#errors.push(String(error)));
    await rm(this.folder, { recursive: true });
    assert.deepEqual(this.#errors, []);
  }
}

/**
 * Runs in the page. It notes each request, and each order with the kinds that get it, such as `Move tank queued`.
 * @param {App & {stage: Stage}} app
 */
export function noteMessages({ session, stage }) {
  /** @type {string[]} */
  const notes = [];
  Object.assign(window, { notes });
  const said = new Set();
  const send = session.send.bind(session);
  session.send = (/** @type {any} */ message) => {
    const { SquadCommand: command, Request: request, Say: say } = message;
    if (request) notes.push(JSON.stringify(request).replaceAll('"', ""));
    if (say && !said.has(say.id)) notes.push(`${say.audience}: ${say.line}`);
    said.add(say?.id);
    if (command) {
      const kinds = command.kinds.map((/** @type {number} */ kind) => stage.field.rules.kinds[kind].name).sort();
      notes.push([command.name, ...kinds, ...(command.fields?.queue ? ["queued"] : [])].join(" "));
    }
    send(message);
  };
}

/**
 * Runs in the page.
 * @returns {string[]}
 */
export function takeNotes() {
  return /** @type {any} */ (window).notes.splice(0);
}

/** @typedef {{id: number, player: number, kind: string, x: number, y: number}} Unit */

/** It acts by mouse and keyboard, and reads the page's own state. */
export class Tab {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /**
   * Runs a function in the page.
   * @template T
   * @param {(app: App & {stage: Stage}, argument: any) => T} read
   * @param {unknown} [argument]
   * @returns {Promise<T>}
   */
  read(read, argument) {
    return this.page.evaluate(`import("./main.js").then(({ app }) => (${read})(app, ${JSON.stringify(argument)}))`);
  }

  /**
   * Waits until a reading passes a test, and gives it.
   * @template T
   * @param {() => Promise<T>} read
   * @param {(value: T) => unknown} passes
   */
  async until(read, passes = Boolean) {
    const deadline = performance.now() + PATIENCE_MS;
    for (;;) {
      const value = await read();
      if (passes(value)) return value;
      assert(performance.now() < deadline, `${passes} never held; the last value was ${JSON.stringify(value)}`);
      await this.page.evaluate(() => new Promise(requestAnimationFrame));
    }
  }

  /** Says that it is ready, and waits for the first view. */
  async begin() {
    await this.page.getByRole("button", { name: "Ready", exact: true }).click();
    await this.seesField();
  }

  seesField() {
    return this.until(() => this.read((app) => app.stage?.field.hasView));
  }

  /**
   * @param {string} [kind]
   * @returns {Promise<Unit[]>} By id.
   */
  async units(kind) {
    const all = await this.read(({ stage: { field } }) =>
      Array.from({ length: field.units.count }, (_, slot) => {
        const { id, player, x, y } = field.units;
        return { id: id[slot], player: player[slot], kind: field.kindAt(slot).name, x: x[slot], y: y[slot] };
      }),
    );
    return all.filter((unit) => !kind || unit.kind === kind).sort((a, b) => a.id - b.id);
  }

  /** @param {{x: number, y: number}} point On the map. */
  onScreen(point) {
    return this.read((app, { x, y }) => app.stage.camera.toScreen(x, y), point);
  }

  /**
   * @param {{x: number, y: number}} point
   * @param {"left" | "right"} [button]
   */
  async click(point, button = "left") {
    await this.page.mouse.click(...(await this.onScreen(point)), { button });
  }

  /** @param {{x: number, y: number}} point */
  async tap(point) {
    await this.page.touchscreen.tap(...(await this.onScreen(point)));
  }

  /** @param {{width: number, height: number}} screen */
  async resize(screen) {
    await this.page.setViewportSize(screen);
    await this.until(() => this.read(({ stage }, width) => stage.camera.width === width, screen.width));
  }

  /** @param {string} name */
  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** How many units of each kind are selected. */
  selected() {
    return this.read(({ stage }) => Object.fromEntries(stage.selection.census().map(([kind, n]) => [kind.name, n])));
  }

  /** Begins to note what the page sends, and gives the function that takes the notes made since its last call. */
  async overhear() {
    await this.read(noteMessages);
    return () => this.read(takeNotes);
  }

  /**
   * @param {{x: number, y: number}} from
   * @param {{x: number, y: number}} to
   * @param {"left" | "right"} [button]
   */
  async drag(from, to, button = "left") {
    const { mouse } = this.page;
    await mouse.move(...(await this.onScreen(from)));
    await mouse.down({ button });
    await mouse.move(...(await this.onScreen(to)), { steps: 2 });
    await mouse.up({ button });
  }

  /**
   * Waits until an element shows a text.
   * @param {string} selector
   * @param {string | RegExp} text
   */
  shows(selector, text) {
    return this.page.locator(selector, { hasText: text }).first().waitFor();
  }

  /**
   * The colour on screen at a point of the map, from a frame drawn for the purpose.
   * @param {{x: number, y: number}} point
   */
  colourAt(point) {
    return this.read((app, { x, y }) => {
      app.renderer.draw(app.stage, performance.now() / 1000);
      const pen = new OffscreenCanvas(1, 1).getContext("2d");
      const [left, top] = app.stage.camera.toScreen(x, y);
      pen?.drawImage(/** @type {HTMLCanvasElement} */ (document.getElementById("map")), -left, -top);
      const [red = 0, green = 0, blue = 0] = pen?.getImageData(0, 0, 1, 1).data ?? [];
      return { red, green, blue };
    }, point);
  }
}
