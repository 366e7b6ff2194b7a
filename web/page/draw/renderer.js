// Owns the WebGL2 context, and draws a frame: terrain, marks on the ground, units, marks above them.

import { Rows } from "./gl.js";
import { markPass } from "./marks.js";
import { Overlay } from "./overlay.js";
import { Terrain } from "./terrain.js";
import { TROOP_FLOATS, Troops, packTroops } from "./troops.js";

/** @import { Kind } from "../model/rules.js" */
/** @import { Stage } from "../stage.js" */

/** More device pixels to a CSS pixel than this cost much and show little. */
const FINEST = 2;
const PORTRAIT_SIDE = 96;

export class Renderer {
  #canvas;
  #gl;
  /** @type {ReturnType<typeof passesOf> | undefined} There are none while the context is lost. */
  #passes;
  #overlay = new Overlay();
  #rows = new Rows(TROOP_FLOATS);
  /** @type {unknown[]} What the units' rows were made from. */
  #packed = [];
  /** @type {Map<string, ImageData>} */
  #portraits = new Map();
  /** @type {ImageBitmap[]} The game's own, which the kinds' shapes refer to. */
  images = [];

  /**
   * There is none without WebGL2.
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} onRestored
   */
  static open(canvas, onRestored) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    return gl ? new Renderer(canvas, gl, onRestored) : undefined;
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WebGL2RenderingContext} gl
   * @param {() => void} onRestored
   */
  constructor(canvas, gl, onRestored) {
    this.#canvas = canvas;
    this.#gl = gl;
    this.#passes = passesOf(gl);
    canvas.addEventListener("webglcontextlost", (event) => {
      // Without this the browser never gives the context back.
      event.preventDefault();
      this.#passes = undefined;
    });
    canvas.addEventListener("webglcontextrestored", () => {
      this.#passes = passesOf(gl);
      this.#packed = [];
      onRestored();
    });
  }

  get isLost() {
    return this.#passes === undefined;
  }

  /**
   * @param {Stage} stage
   * @param {number} now
   */
  draw(stage, now) {
    const { field, camera, selection, colours, relief } = stage;
    if (!this.#passes || !relief) return;
    const { terrain, troops, marks } = this.#passes;
    const { x, y, zoom, width, height } = camera;
    const lens = { x, y, zoom, width, height, ratio: Math.min(devicePixelRatio, FINEST) };
    this.#fit(Math.round(width * lens.ratio), Math.round(height * lens.ratio));

    troops.images.hold(this.images);
    const sources = [field, this.images, field.units.version, selection.members, selection.members.size, colours];
    if (sources.some((source, place) => source !== this.#packed[place])) {
      packTroops(this.#rows, field, colours, selection.members);
      troops.units.upload(this.#rows);
      this.#packed = sources;
    }
    const overlay = this.#overlay;
    overlay.compose(stage, now);
    marks.under.upload(overlay.under);
    marks.over.upload(overlay.over);

    const fog = stage.isFogged ? field.fog : undefined;
    this.#gl.disable(this.#gl.BLEND);
    terrain.draw(lens, field.ground, relief, fog);
    this.#gl.enable(this.#gl.BLEND);
    marks.program.use(lens);
    terrain.shareFog(marks.program, fog);
    marks.under.draw();
    troops.draw(lens, field.blend, stage.effectTick);
    troops.drawFigures(lens, overlay.ghosts);
    marks.program.use(lens);
    marks.over.draw();
  }

  /**
   * Copies a picture of the whole map to another canvas.
   * @param {Stage} stage
   * @param {HTMLCanvasElement} target
   */
  survey(stage, target) {
    const { camera, field } = stage;
    camera.showAll();
    this.draw(stage, 0);
    const ratio = this.#canvas.width / camera.width;
    const [left, top] = camera.toScreen(0, 0).map((part) => Math.round(part * ratio));
    target.width = Math.max(1, field.ground.width * camera.zoom * ratio);
    target.height = Math.max(1, field.ground.height * camera.zoom * ratio);
    target.getContext("2d")?.drawImage(this.#canvas, -left, -top);
  }

  /**
   * A kind's picture, for the panels.
   * @param {Kind} kind
   * @param {number} colour
   */
  portrait(kind, colour) {
    const key = `${kind.shape} ${colour}`;
    this.#passes?.troops.images.hold(this.images);
    const image = this.#portraits.get(key) ?? this.#passes?.troops.portrait(kind, colour, PORTRAIT_SIDE);
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = PORTRAIT_SIDE;
    if (image && !this.#gl.isContextLost()) this.#portraits.set(key, image);
    if (image) canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    return canvas;
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  #fit(width, height) {
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    this.#gl.viewport(0, 0, this.#gl.drawingBufferWidth, this.#gl.drawingBufferHeight);
  }
}

/** @param {WebGL2RenderingContext} gl */
function passesOf(gl) {
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  return { terrain: new Terrain(gl), troops: new Troops(gl), marks: markPass(gl) };
}
