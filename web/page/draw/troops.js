// The pass that draws every unit, with its shadow, ring and health bar, in one instanced call.
// Its rows hold two views and the shader blends them, so a frame between views uploads nothing.

import { colourOfBar, readBar } from "../model/bars.js";
import { innerRadius, outerRadius } from "../model/outline.js";
import { NEUTRAL } from "../model/palette.js";
import { Shape } from "../model/shapes.js";
import { FIGURES } from "./figures.js";
import { Program, Quads, Rows } from "./gl.js";
import { IMAGES, IMAGE_UNIT, ImageTexture } from "./images.js";
import { SILHOUETTES } from "./silhouettes.js";

/** @import { Battlefield } from "../model/battlefield.js" */
/** @import { Part } from "../model/outline.js" */
/** @import { Kind, Rules } from "../model/rules.js" */
/** @import { Units } from "../model/units.js" */
/** @import { Lens } from "./gl.js" */

export const TROOP_FLOATS = 16;
const LAYERS = ["Static", "Ground", "Air"];
const Pose = Object.freeze({ plain: 0, selected: 1, ghost: 2, portrait: 3, remembered: 4, emblem: 5 });
/** The silhouettes whose gun turns by itself. */
const TURRETED = new Set(/** @type {number[]} */ ([Shape.tank, Shape.artillery, Shape.turret]));
/** A kind's silhouette lies on the thickest part of a true outline, and takes this share of it. */
const EMBLEM_SHARE = 0.72;
/** CSS pixels from one of a game's own bars to the next. It is even. */
const BAR_PITCH = 4;

const VERTEX = `
layout(location = 0) in vec4 path;   // the last place, and the next
layout(location = 1) in vec4 turns;  // the last heading and the next; the same of the aim. Or a part's size, or a bar's level
layout(location = 2) in vec4 body;   // radius, share of health, share built, when it was hurt
layout(location = 3) in vec4 look;   // colour, shape, pose, a random share
// How far the frame is between the views, and its tick.
uniform vec2 clock;
out vec2 p;
flat out vec4 state;  // heading, aim, health, share built
flat out vec4 tint;   // colour, and a pixel's side in radii
flat out ivec2 style; // shape, or -1 for a dot; pose

void main() {
  // However far the camera is, a unit stays a dot.
  float radius = max(body.x * pixels.x, 1.1 * pixels.y);
  bool isDot = radius < 3.2 * pixels.y;
  float reach = isDot ? 1.0 + 1.0 / radius : int(look.y) == ${Shape.aircraft} ? 2.4 : 1.55 + 3.0 / radius;
  p = corner() * reach;
  if (int(look.y) == ${Shape.bar}) {
    // Bars are stacked above the unit, in CSS pixels. A dot has none, and full ones would bury a small unit.
    float halfWidth = clamp(0.85 * radius / pixels.y, 4.0, 36.0);
    bool isHidden = isDot || body.y == 1.0 && radius < 6.0 * pixels.y;
    p = isHidden ? vec2(0.0) : corner() * vec2(halfWidth + 1.0, ${BAR_PITCH / 2}.0);
    state = vec4(halfWidth, 0.0, body.yz);
    tint = vec4(unpack(look.x), 1.0 / pixels.y);
    style = ivec2(look.yz);
    vec2 above = vec2(0.0, radius / pixels.y + ${BAR_PITCH}.0 * (turns.x + 0.7));
    gl_Position = project(mix(path.xy, path.zw, clock.x) + (p - above) * pixels.y / pixels.x);
    return;
  }
  float flash = clamp(1.0 - (clock.y - body.w) / 5.0, 0.0, 1.0) * min(1.0, 0.7 / body.x);
  state = vec4(mix(turns.xz, turns.yw, clock.x), body.yz);
  // Dots differ a little in shade, so that a crowd of them has a grain.
  tint = vec4(mix(unpack(look.x) * (isDot ? 1.08 - 0.36 * look.w : 1.0), vec3(1.0), 0.6 * flash), 1.0 / radius);
  style = ivec2(isDot ? -1 : int(look.y), int(look.z));
  gl_Position = project(mix(path.xy, path.zw, clock.x) + p * radius / pixels.x);
}
`;

const FRAGMENT = `${SILHOUETTES}${FIGURES}${IMAGES}
in vec2 p;
flat in vec4 state;
flat in vec4 tint;
flat in ivec2 style;

const vec3 SELECTED = vec3(0.8, 1.0, 0.85);

void shadow() {
  // These fill too little of their disc for a round shadow.
  if (style.x >= ${Shape.image} || style.x == ${Shape.boat} || style.x == ${Shape.flag}) return;
  bool flies = style.x == ${Shape.aircraft};
  float outline = flies ? wings(facing((p + 1.35 * SUN) * 1.2, state.y)) : disc(p + 0.2 * SUN, style.x < ${Shape.tank} ? 0.72 : 0.92);
  paint = vec4(0.0, 0.01, 0.03, flies ? 0.3 : 0.42) * ease(0.14, -0.14, outline);
}

void bar(float share, vec3 filled) {
  float height = clamp(0.1, 0.9 * pixels.y * pixel, 2.2 * pixels.y * pixel);
  vec2 at = p + vec2(0.0, style.x < ${Shape.tank} ? 1.02 : 1.3);
  float frame = box(at, vec2(0.85, height), 0.0);
  fill(frame - pixel, vec3(0.03, 0.04, 0.06), 0.8);
  fill(max(frame, at.x - 0.85 * (2.0 * share - 1.0)), filled, 1.0);
}

void drawOwnBar() {
  paint = vec4(0.03, 0.04, 0.06, 1.0) * 0.8;
  fill(max(box(p, vec2(state.x, ${BAR_PITCH / 2}.0 - 0.75), 0.0), p.x - state.x * (2.0 * state.z - 1.0)), tint.rgb, 1.0);
}

// An image has its own colours, so a ring under it tells the owner.
void drawImage() {
  if (style.y != ${Pose.portrait}) fill(abs(disc(p, 0.95)) - 0.75 * pixels.y * pixel, tint.rgb, 0.85);
  image(style.x - ${Shape.image}, facing(p, state.x));
}

void drawPart(bool isSelected) {
  vec2 size = max(state.xy, 0.6 * pixel);
  float thickness = min(size.x, size.y);
  float distance = outlinePart(style.x, p, size);
  float shade = outlinePart(style.x, p + 0.25 * thickness * SUN, size) / thickness;
  if (style.y < ${Pose.ghost}) paint = vec4(0.0, 0.01, 0.03, 0.42) * ease(0.14, -0.14, shade);
  if (isSelected) fill(abs(distance - 3.0 * pixels.y * pixel) - 0.65 * pixels.y * pixel, SELECTED, 0.95);
  masonry(distance, thickness, tint.rgb);
}

// What is remembered lies in the fog, and is as dim and cold.
vec4 finished() {
  if (style.y != ${Pose.remembered}) return paint;
  return vec4(0.56 * mix(paint.rgb, dot(paint.rgb, vec3(0.3, 0.55, 0.15)) * vec3(0.72, 0.92, 1.2), 0.35), paint.a);
}

void main() {
  pixel = tint.a;
  paint = vec4(0.0);
  bool isSelected = style.y == ${Pose.selected};
  bool wantsBar = isSelected || style.y == ${Pose.emblem};
  float health = state.z;
  float built = state.w;
  if (style.x < 0) {
    vec3 lit = tint.rgb * (0.62 + 0.38 * health) * (1.0 + 0.2 * dot(p, SUN));
    fill(disc(p, 0.95), isSelected ? mix(lit, vec3(1.0), 0.65) : lit, 1.0);
    colour = finished();
    return;
  }
  if (style.x == ${Shape.bar}) {
    drawOwnBar();
    colour = paint;
    return;
  }
  if (style.x == ${Shape.slab} || style.x == ${Shape.drum}) {
    drawPart(isSelected);
    colour = finished();
    return;
  }
  if (style.y < ${Pose.ghost}) shadow();
  if (isSelected) fill(abs(disc(p, style.x < ${Shape.tank} ? 1.06 : 1.16 + pixel)) - 0.65 * pixels.y * pixel, SELECTED, 0.95);
  vec4 under = paint;
  if (style.x >= ${Shape.image}) drawImage();
  else figure(style.x, p, state.x, state.y, tint.rgb);
  if (style.y == ${Pose.ghost}) paint = vec4(mix(paint.rgb, tint.rgb * paint.a, 0.55), paint.a) * 0.6;
  if (built < 1.0) {
    // What is not built yet is a hatched plan.
    float plan = cover(p.y - 1.0 + 2.0 * built) * cover(octagon(p, 0.95, 1.05));
    vec4 hatch = vec4(tint.rgb, 1.0) * (0.25 + 0.25 * cover(stripes(p.x - p.y, 0.2)));
    paint = mix(paint, mix(hatch + 0.4 * under, paint, 0.25), plan);
    bar(built, HAZARD);
  } else if (health < 1.0 ? wantsBar || pixel * pixels.y < 0.16 : health == 1.0 && wantsBar && style.x >= ${Shape.tank}) {
    bar(health, health > 0.6 ? vec3(0.45, 0.92, 0.5) : health > 0.3 ? HAZARD : vec3(1.0, 0.35, 0.28));
  }
  colour = finished();
}
`;

/** In place of a share of health, for a unit that gets no bar. */
const NO_HEALTH = 1.01;

/**
 * A row for each unit, and for each part of a true outline. Remembered buildings come first, then the others,
 * then aircraft, and the game's own bars last, which is the order that they lie in.
 * @param {Rows} rows
 * @param {Battlefield} field
 * @param {number[]} colours
 * @param {Set<number>} selected
 */
export function packTroops(rows, { units, rules, remembered }, colours, selected) {
  rows.count = 0;
  for (const { player, kind, x, y, radius, parts } of remembered) {
    addFigure(rows, "remembered", { shape: rules.kinds[kind].shape, radius }, { x, y }, colours[player] ?? NEUTRAL);
    if (parts.length > 0 && rules.kinds[kind].shape < Shape.image) spreadOver(rows, parts);
  }
  for (const layer of LAYERS) {
    const isIn = rules.kinds.map((kind) => kind.domain === layer);
    for (let slot = 0; slot < units.count; slot++) {
      if (!isIn[units.kind[slot]]) continue;
      const kind = rules.kinds[units.kind[slot]];
      const done = layer === "Static" ? units.detail("construction", units.id[slot])?.done : undefined;
      const health = units.health[slot] / kind.health;
      const aimsAhead = !Number.isNaN(units.facing[slot]) && !TURRETED.has(kind.shape);
      const place = rows.add();
      const { floats } = rows;
      floats[place] = units.lastX[slot];
      floats[place + 1] = units.lastY[slot];
      floats[place + 2] = units.x[slot];
      floats[place + 3] = units.y[slot];
      floats[place + 4] = units.lastHeading[slot];
      floats[place + 5] = units.heading[slot];
      floats[place + 6] = aimsAhead ? units.lastHeading[slot] : units.lastAim[slot];
      floats[place + 7] = aimsAhead ? units.heading[slot] : units.aim[slot];
      floats[place + 8] = units.radius[slot];
      floats[place + 9] = health <= 1 ? health : NO_HEALTH;
      floats[place + 10] = done === undefined ? 1 : Math.max(0, 0.999 - (done - units.tick) / kind.build_time);
      floats[place + 11] = units.hurtAt[slot];
      floats[place + 12] = colours[units.player[slot]] ?? NEUTRAL;
      floats[place + 13] = kind.shape;
      floats[place + 14] = selected.size > 0 && selected.has(units.id[slot]) ? Pose.selected : Pose.plain;
      floats[place + 15] = (units.id[slot] * 0.618034) % 1;
      const parts = units.partsAt(slot);
      if (kind.shape < Shape.image) {
        if (parts) spreadOver(rows, parts);
      } else if (Number.isNaN(units.facing[slot]) && (layer === "Static" || kind.speed === 0)) {
        // The image of what never turns stays upright.
        floats.fill(0, place + 4, place + 8);
      }
    }
  }
  if (rules.presentation.bars.length > 0) packBars(rows, units, rules);
}

/**
 * @param {Rows} rows
 * @param {Units} units
 * @param {Rules} rules
 */
function packBars(rows, units, rules) {
  for (let slot = 0; slot < units.count; slot++) {
    const parts = units.partsAt(slot);
    // The standard bar of health has the lowest place.
    let level = rules.kinds[units.kind[slot]].health > 0 ? 1 : 0;
    for (const bar of rules.presentation.bars) {
      const reading = readBar(bar, units, slot);
      if (!reading) continue;
      const place = rows.add();
      const { floats } = rows;
      floats.fill(0, place, place + TROOP_FLOATS);
      floats[place] = units.lastX[slot];
      floats[place + 1] = units.lastY[slot];
      floats[place + 2] = units.x[slot];
      floats[place + 3] = units.y[slot];
      floats[place + 4] = level++;
      floats[place + 8] = parts ? outerRadius(parts) : units.radius[slot];
      floats[place + 9] = reading.share;
      floats[place + 12] = colourOfBar(bar);
      floats[place + 13] = Shape.bar;
    }
  }
}

/**
 * Replaces the last row by one for each part of its outline, and one for its silhouette on the thickest of them.
 * @param {Rows} rows
 * @param {Part[]} parts
 */
function spreadOver(rows, parts) {
  const last = --rows.count * TROOP_FLOATS;
  const unit = rows.floats.slice(last, last + TROOP_FLOATS);
  const addAt = (/** @type {Part} */ { x, y }, /** @type {number} */ radius) => {
    const place = rows.add();
    rows.floats.set(unit, place);
    rows.floats.set([unit[0] + x, unit[1] + y, unit[2] + x, unit[3] + y], place);
    rows.floats[place + 8] = radius;
    return place;
  };
  for (const part of parts) {
    const radius = Math.max(part.halfWidth, part.halfHeight);
    const place = addAt(part, radius);
    rows.floats.fill(part.halfWidth / radius, place + 4, place + 6);
    rows.floats.fill(part.halfHeight / radius, place + 6, place + 8);
    rows.floats[place + 13] = part.isRound ? Shape.drum : Shape.slab;
  }
  const thickest = parts.reduce((best, part) => (innerRadius(part) > innerRadius(best) ? part : best));
  const place = addAt(thickest, EMBLEM_SHARE * innerRadius(thickest));
  // The parts have the line around them that says that it is selected.
  if (unit[14] === Pose.selected) rows.floats[place + 14] = Pose.emblem;
}

/**
 * Adds a figure that is no unit: a planned or a remembered building, or a button's picture.
 * @param {Rows} rows
 * @param {"ghost" | "remembered" | "portrait"} pose
 * @param {Pick<Kind, "shape" | "radius">} kind
 * @param {{x: number, y: number}} at
 * @param {number} colour
 */
export function addFigure(rows, pose, { shape, radius }, { x, y }, colour) {
  const place = rows.add();
  const turns = Array(4).fill(shape >= Shape.image ? 0 : -Math.PI / 4);
  rows.floats.set([x, y, x, y, ...turns, radius, NO_HEALTH, 1, -1000, colour, shape, Pose[pose]], place);
}

export class Troops {
  #gl;
  #program;
  #figures;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#program = new Program(gl, VERTEX, FRAGMENT);
    this.#figures = new Quads(gl, TROOP_FLOATS);
    this.units = new Quads(gl, TROOP_FLOATS);
    this.images = new ImageTexture(gl);
  }

  /**
   * @param {Lens} lens
   * @param {number} blend
   * @param {number} tick
   */
  draw(lens, blend, tick) {
    this.#use(lens);
    this.#gl.uniform2f(this.#program.uniform("clock"), blend, tick);
    this.units.draw();
  }

  /**
   * @param {Lens} lens
   * @param {Rows} rows
   */
  drawFigures(lens, rows) {
    this.#use(lens);
    this.#figures.upload(rows);
    this.#figures.draw();
  }

  /**
   * A square picture of a kind, drawn off the screen.
   * @param {Kind} kind
   * @param {number} colour
   * @param {number} side
   */
  portrait({ shape }, colour, side) {
    const gl = this.#gl;
    const frame = gl.createFramebuffer();
    const target = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, target);
    gl.renderbufferStorage(gl.RENDERBUFFER, gl.RGBA8, side, side);
    gl.bindFramebuffer(gl.FRAMEBUFFER, frame);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, target);
    gl.viewport(0, 0, side, side);
    const rows = new Rows(TROOP_FLOATS);
    addFigure(rows, "portrait", { shape, radius: 1 }, { x: 0, y: 0 }, colour);
    const span = shape < Shape.turret ? 2.7 : 2.2;
    this.drawFigures({ x: 0, y: 0, zoom: side / span, width: side, height: side, ratio: 1 }, rows);
    const bytes = new Uint8Array(4 * side * side);
    gl.readPixels(0, 0, side, side, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
    gl.deleteFramebuffer(frame);
    gl.deleteRenderbuffer(target);

    // WebGL's rows run upward, and its colours are premultiplied.
    const image = new ImageData(side, side);
    for (let place = 0; place < bytes.length; place++) {
      const from = (side - 1 - Math.floor(place / (4 * side))) * 4 * side + (place % (4 * side));
      image.data[place] = place % 4 === 3 ? bytes[from] : (bytes[from] * 255) / bytes[from | 3];
    }
    return image;
  }

  /** @param {Lens} lens */
  #use(lens) {
    this.#program.use(lens);
    this.#gl.uniform1i(this.#program.uniform("images"), IMAGE_UNIT);
  }
}
