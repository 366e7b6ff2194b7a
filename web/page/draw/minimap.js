// Paints the minimap's picture.

import { eachSquare } from "../model/battlefield.js";
import { NEUTRAL, css } from "../model/palette.js";
import { Surface } from "../model/terrains.js";

/** @import { Part } from "../model/outline.js" */
/** @import { Stage } from "../stage.js" */
/** @import { Relief } from "./relief.js" */

const ROCK = [44, 49, 56];
/** Rock is far darker here than on the map, so that the ways between it stand out. */
const ROCK_SHADE = 0.46;
const CLIFF = [58, 46, 38];
const REMEMBERED_OPACITY = 0.5;
/** With more units than this, the server's overview of them is as good, and cheaper. */
const MOST_DOTS = 4000;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Stage} stage
 * @param {number} side The longer side, in the canvas's pixels.
 */
export function paintMinimap(canvas, stage, side) {
  const { field, colours, relief } = stage;
  const { ground, units, rules } = field;
  const scale = side / Math.max(ground.width, ground.height);
  const [width, height] = [ground.width, ground.height].map((length) => Math.max(1, Math.round(length * scale)));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  if (!pen || !relief) return;

  const image = pen.createImageData(width, height);
  const fog = stage.isFogged ? field.fog : undefined;
  for (let place = 0; place < width * height; place++) {
    const x = Math.min(ground.width - 0.01, ((place % width) + 0.5) / scale);
    const y = Math.min(ground.height - 0.01, (Math.floor(place / width) + 0.5) / scale);
    const texel = 4 * (Math.floor(y / relief.cell) * relief.columns + Math.floor(x / relief.cell));
    const isCliff = relief.isVaried && hasCliff(relief, x, y, 1 / scale);
    let light = isCliff ? 1 : lightAt(relief, texel);
    if (fog) {
      const cell = 2 * (Math.floor(y / fog.cell) * fog.columns + Math.floor(x / fog.cell));
      light *= fog.bytes[cell] >= 128 ? 1.15 : fog.bytes[cell + 1] >= 128 ? 0.8 : 0.6;
    }
    for (let part = 0; part < 3; part++) {
      image.data[4 * place + part] = (isCliff ? CLIFF[part] : relief.surfaces[texel + part]) * light;
    }
    image.data[4 * place + 3] = 255;
  }
  pen.putImageData(image, 0, 0);

  const circle = (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ radius) => {
    pen.beginPath();
    pen.arc(x * scale, y * scale, radius * scale, 0, 2 * Math.PI);
  };
  pen.fillStyle = `rgb(${ROCK.join(" ")})`;
  for (const [[x, y], radius] of ground.obstacles) {
    circle(x, y, radius);
    pen.fill();
  }
  pen.lineWidth = side / 200;
  rules.zones.forEach(({ at, radius }, number) => {
    const holder = field.zones[number]?.holder ?? null;
    pen.strokeStyle = css(holder === null ? NEUTRAL : colours[holder]);
    pen.fillStyle = `${pen.strokeStyle}${holder === null ? "18" : "50"}`;
    circle(at.x, at.y, radius);
    pen.fill();
    pen.stroke();
  });

  const styles = colours.map(css);
  const square = (/** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ size) => {
    const drawn = Math.max(side / 90, size * scale);
    pen.fillRect(x * scale - drawn / 2, y * scale - drawn / 2, drawn, drawn);
  };
  /** @type {(x: number, y: number, radius: number, parts?: Part[]) => void} */
  const body = (x, y, radius, parts) => {
    if (!parts?.length) return square(x, y, 2 * radius);
    for (const part of parts) {
      const [across, down] = [part.halfWidth, part.halfHeight].map((half) => Math.max(side / 180, half * scale));
      pen.fillRect((x + part.x) * scale - across, (y + part.y) * scale - down, 2 * across, 2 * down);
    }
  };
  pen.globalAlpha = REMEMBERED_OPACITY;
  for (const { player, x, y, radius, parts } of field.remembered) {
    pen.fillStyle = styles[player] ?? css(NEUTRAL);
    body(x, y, radius, parts);
  }
  pen.globalAlpha = 1;
  const density = field.isPartial || units.count > MOST_DOTS ? field.minimap : null;
  if (density) {
    eachSquare(density, (x, y, player, count) => {
      pen.fillStyle = styles[player] ?? css(NEUTRAL);
      square(x, y, Math.min(density.cell, 1.3 * Math.sqrt(count)));
    });
  }
  for (let slot = 0; !density && slot < Math.min(units.count, MOST_DOTS); slot++) {
    pen.fillStyle = styles[units.player[slot]] ?? css(NEUTRAL);
    body(units.x[slot], units.y[slot], units.radius[slot], units.partsAt(slot));
  }
}

/**
 * What a texel's colour is multiplied by.
 * @param {Relief} relief
 * @param {number} texel Its first byte.
 */
function lightAt({ walls, surfaces, heights }, texel) {
  if (surfaces[texel + 3] === Surface.rock) return ROCK_SHADE * (0.75 + walls[texel + 1] / 500);
  const level = (heights[texel + 3] << 24) >> 24;
  return (1.1 - walls[texel + 3] / 1200) * (1 + level / (3 + Math.abs(level)));
}

/**
 * Whether a cliff crosses a pixel. It is one tile thin, so it would mostly miss the pixel's centre.
 * @param {Relief} relief
 * @param {number} x
 * @param {number} y
 * @param {number} side The pixel's, in units.
 */
function hasCliff({ heights, cell, columns, rows }, x, y, side) {
  const column = Math.floor(x / cell);
  const row = Math.floor(y / cell);
  const span = Math.ceil(side / cell);
  for (let step = -(span >> 1); step < span - (span >> 1); step++) {
    const across = Math.max(0, Math.min(columns - 1, column + step));
    const down = Math.max(0, Math.min(rows - 1, row + step));
    if (heights[4 * (row * columns + across) + 1] || heights[4 * (down * columns + column) + 1]) return true;
  }
  return false;
}
