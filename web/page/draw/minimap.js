// Paints the minimap's picture.

import { eachSquare } from "../model/battlefield.js";
import { NEUTRAL, css } from "../model/palette.js";

/** @import { Stage } from "../stage.js" */

const SOIL = [84, 99, 66];
const ROCK = [44, 49, 56];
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
    const isRock = relief.bytes[texel] >= 128;
    let light = isRock ? 0.75 + relief.bytes[texel + 1] / 500 : 1.1 - relief.bytes[texel + 3] / 1200;
    if (fog) {
      const cell = 2 * (Math.floor(y / fog.cell) * fog.columns + Math.floor(x / fog.cell));
      light *= fog.bytes[cell] >= 128 ? 1.15 : fog.bytes[cell + 1] >= 128 ? 0.8 : 0.6;
    }
    for (let part = 0; part < 3; part++) image.data[4 * place + part] = (isRock ? ROCK : SOIL)[part] * light;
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
  const density = field.isPartial || units.count > MOST_DOTS ? field.minimap : null;
  if (density) {
    eachSquare(density, (x, y, player, count) => {
      pen.fillStyle = styles[player] ?? css(NEUTRAL);
      square(x, y, Math.min(density.cell, 1.3 * Math.sqrt(count)));
    });
  }
  for (let slot = 0; !density && slot < Math.min(units.count, MOST_DOTS); slot++) {
    pen.fillStyle = styles[units.player[slot]] ?? css(NEUTRAL);
    square(units.x[slot], units.y[slot], 2 * units.radius[slot]);
  }
}
