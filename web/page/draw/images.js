// A game's own images: decoded from a stranger's bytes, and kept as the layers of one texture.

import { Shape } from "../model/shapes.js";
import { bytesOf } from "../net/decode.js";

/** @import { Rules } from "../model/rules.js" */

/** Each image is fitted into a square of so many texels. */
const SIDE = 128;
/** WebGL2 promises so many layers. */
const MOST_IMAGES = 256;
/** A small file can claim gigabytes of pixels, so a larger image is not decoded. */
const LONGEST_SIDE = 2048;
/** A PNG file's first chunk has this name at this offset, and then the width and the height. */
const HEADER = { name: 0x49484452, offset: 12 };
/** The terrain has the units before it. */
export const IMAGE_UNIT = 5;

/**
 * Gives each kind with a sound image the shape of its layer. The others keep their figures.
 * @param {Rules} rules
 */
export async function loadImages({ kinds, presentation }) {
  /** @type {ImageBitmap[]} */
  const layers = [];
  const files = new Map(Object.entries(presentation.images));
  const shapes = new Map();
  for (const kind of kinds) {
    const file = files.get(kind.name);
    if (file === undefined) continue;
    try {
      if (layers.length === MOST_IMAGES) throw new RangeError(`the game has over ${MOST_IMAGES} images`);
      layers.push(await decode(bytesOf(file)));
      shapes.set(kind, Shape.image + layers.length - 1);
    } catch (error) {
      console.warn(`The image of "${kind.name}" is not shown: ${error}`);
    }
  }
  // No frame may see a shape before its layer.
  for (const [kind, shape] of shapes) kind.shape = shape;
  return layers;
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function decode(bytes) {
  const view = new DataView(bytes.buffer);
  const [name, width, height] = [0, 4, 8].map((offset) => view.getUint32(HEADER.offset + offset));
  if (name !== HEADER.name) throw new TypeError("it has no PNG header");
  const longer = Math.max(width, height);
  if (longer > LONGEST_SIDE) throw new RangeError(`it is over ${LONGEST_SIDE} pixels wide or high`);

  const image = await createImageBitmap(new Blob([bytes], { type: "image/png" }));
  const canvas = new OffscreenCanvas(SIDE, SIDE);
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  if (!pen) throw new Error("the browser has no canvas for it");
  const across = (SIDE * width) / longer;
  const down = (SIDE * height) / longer;
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, (SIDE - across) / 2, (SIDE - down) / 2, across, down);
  image.close();
  return createImageBitmap(canvas, { premultiplyAlpha: "premultiply" });
}

export class ImageTexture {
  #gl;
  /** @type {ImageBitmap[] | undefined} */
  #layers;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    gl.activeTexture(gl.TEXTURE0 + IMAGE_UNIT);
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    this.hold([]);
  }

  /** @param {ImageBitmap[]} layers They are uploaded unless it holds them already. */
  hold(layers) {
    if (layers === this.#layers) return;
    this.#layers = layers;
    const gl = this.#gl;
    const target = gl.TEXTURE_2D_ARRAY;
    gl.activeTexture(gl.TEXTURE0 + IMAGE_UNIT);
    gl.texImage3D(target, 0, gl.RGBA8, SIDE, SIDE, Math.max(1, layers.length), 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
    layers.forEach((image, layer) => {
      gl.texSubImage3D(target, 0, 0, 0, layer, SIDE, SIDE, 1, gl.RGBA, gl.UNSIGNED_BYTE, image);
    });
    gl.generateMipmap(target);
  }
}

/** GLSL that paints an image into the square around a unit's disc. It needs the silhouettes' functions. */
export const IMAGES = `
uniform mediump sampler2DArray images;

void image(int layer, vec2 p) {
  float level = log2(0.5 * ${SIDE}.0 * pixel);
  vec4 texel = textureLod(images, vec3(0.5 + 0.5 * p, layer), level) * cover(box(p, vec2(1.0), 0.0));
  paint = texel + paint * (1.0 - texel.a);
}
`;
