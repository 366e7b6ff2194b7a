// The pass that fills the screen with the terrains and the fog.

import { Program, Texture } from "./gl.js";
import { noise } from "./noise.js";
import { RELIEF_STEPS } from "./relief.js";
import { SURFACES } from "./surfaces.js";

/** @import { Fog } from "../model/fog.js" */
/** @import { Lens } from "./gl.js" */
/** @import { Relief } from "./relief.js" */

/** Fog and noise, which the marks use too. */
export const FOG = `
uniform sampler2D noise;
uniform sampler2D fog;
// The units that the texture spans, and 1 if there is fog.
uniform vec3 fogSpan;

vec3 fogged(vec3 lit, vec2 at) {
  if (fogSpan.z == 0.0) return lit;
  vec2 seen = smoothstep(0.36, 0.66, textureLod(fog, at / fogSpan.xy, 0.0).rg);
  vec3 night = mix(lit, dot(lit, vec3(0.3, 0.55, 0.15)) * vec3(0.72, 0.92, 1.2), mix(0.62, 0.4, seen.g));
  return mix(night * mix(0.46, 0.68, seen.g), lit, seen.r);
}
`;

const VERTEX = `
out vec2 at;
void main() {
  at = camera.xy + corner() / camera.zw;
  gl_Position = vec4(corner(), 0.0, 1.0);
}
`;

const FRAGMENT = `${FOG}
#ifdef VARIED
${SURFACES}
#endif
uniform sampler2D walls;
// The units that the relief spans, and a texel's side.
uniform vec3 reliefSpan;
uniform vec2 map;
in vec2 at;

const vec3 VOID = vec3(0.035, 0.045, 0.06);
const mat2 SKEW = mat2(0.8, 0.6, -0.6, 0.8);

vec3 soil(vec4 broad, vec4 middle, vec4 fine, vec4 wall, float close) {
  float dry = smoothstep(0.44, 0.62, broad.g + 0.35 * (middle.g - 0.5) + 0.12 * (fine.r - 0.5));
  vec3 grass = mix(vec3(0.25, 0.33, 0.22), vec3(0.35, 0.41, 0.25), smoothstep(0.3, 0.7, middle.r));
  vec3 lit = mix(grass, vec3(0.47, 0.44, 0.31), 0.8 * dry);
  float scree = smoothstep(0.45, 0.85, wall.a + 0.9 * (middle.g - 0.5));
  lit = mix(lit, vec3(0.42, 0.38, 0.31), 0.7 * scree);
  lit *= 1.0 + 0.22 * (broad.b - 0.5) + 0.14 * (middle.b - 0.5) + close * (0.16 * (fine.b - 0.5) + 0.07 * (fine.a - 0.5));
  vec2 line = abs(fract(at / 8.0 + 0.5) - 0.5) * 8.0 * pixels.x;
  return lit * (1.0 - 0.06 * close * clamp(1.0 - min(line.x, line.y), 0.0, 1.0));
}

vec3 shaded(vec3 lit, vec4 wall) {
  float shade = max(smoothstep(0.15, 0.6, wall.b), 0.75 * smoothstep(0.72, 1.0, wall.a));
  return lit * mix(vec3(1.0), vec3(0.5, 0.56, 0.68), shade);
}

// It rises in terraces, each with a cliff that is lit or shaded by the way that it faces.
vec3 rock(float depth, float sunward, vec4 middle, vec4 fine, float close, float soft) {
  float height = depth + 2.2 * (middle.r - 0.5) * smoothstep(0.6, 2.0, depth);
  float level = min(floor(max(height, 0.0) / 2.1), 2.0);
  float rise = height - 2.1 * level;
  float foot = level > 0.0 ? ease(2.0 * soft, 0.0, rise) : 0.0;
  float cliff = ease(0.6 + soft, 0.55 - soft, rise) * (level > 0.0 ? 0.7 * (1.0 - foot) : 1.0);
  vec3 top = mix(vec3(0.33, 0.35, 0.37), vec3(0.47, 0.48, 0.48), (level - foot) / 2.0);
  top *= mix(vec3(1.0), vec3(0.6, 0.63, 0.68), smoothstep(5.5, 8.0, depth));
  top *= 1.0 + 0.3 * (middle.b - 0.5) + 0.22 * close * (fine.b - 0.5);
  top *= 1.0 - 0.22 * max(foot, smoothstep(1.4, 2.1, rise) * step(level, 1.5)) * (0.6 - 0.6 * sunward);
  float light = smoothstep(-0.7, 0.9, sunward + 1.3 * close * (fine.b - 0.5));
  return mix(top, mix(vec3(0.12, 0.14, 0.18), vec3(0.66, 0.64, 0.58), light), cliff);
}

void main() {
  // The map lies in a bed of rock, which fades into the dark.
  vec2 beyond = at - clamp(at, vec2(0.0), map);
  float off = length(beyond);
  float dusk = off / (0.16 * min(map.x, map.y) + 4.0);
  if (dusk >= 1.0) {
    colour = vec4(VOID, 1.0);
    return;
  }
  vec4 broad = textureLod(noise, at / 230.0, 0.0);
  vec4 middle = textureLod(noise, SKEW * at / 61.0, 0.0);
  vec4 fine = textureLod(noise, at * SKEW / 17.0, 0.0);
  vec2 warped = at + 1.1 * (fine.rg - 0.5) * min(reliefSpan.z, 1.0);
  vec4 wall = textureLod(walls, warped / reliefSpan.xy, 0.0);
  float close = smoothstep(4.0, 14.0, pixels.x);
  float depth = (wall.r * 255.0 - 128.0) / ${RELIEF_STEPS}.0 + 0.08;
  float sunward = 2.0 * wall.g - 1.0;
  if (off > 0.0) {
    depth = max(depth, 0.0) + off / reliefSpan.z;
    sunward = mix(sunward, -dot(beyond / off, SUN), min(1.0, off));
  }
  float soft = 0.7 / (pixels.x * reliefSpan.z);
  float solid = smoothstep(-soft, soft, depth);
  vec3 lit = vec3(0.0);
  vec3 stone = vec3(1.0);
  if (solid < 1.0) lit = soil(broad, middle, fine, wall, close);
#ifdef VARIED
  Tiles tiles = tilesAt(warped / reliefSpan.z);
  if (solid < 1.0) lit = raised(tiles, covering(tiles, lit, at, middle, fine, close, soft), at, fine, close, soft);
  if (off == 0.0) stone = rockTint(tiles);
#endif
  lit = shaded(lit, wall);
  if (solid > 0.0) lit = mix(lit, stone * rock(depth, sunward, middle, fine, close, soft), solid);
  colour = vec4(mix(VOID, fogged(lit, at), (1.0 - dusk) * (1.0 - dusk)), 1.0);
}
`;

/** The relief's textures, by the names that they have there and in the shader. Only a varied map needs all. */
const LAYERS = /** @type {const} */ (["walls", "surfaces", "heights"]);

export class Terrain {
  #gl;
  /** @type {Program | undefined} */
  #program;
  #noise;
  #fog;
  #layers;
  /** What the textures hold. */
  #held = { relief: {}, isVaried: false, fog: {}, version: -1 };

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#noise = new Texture(gl, 0, gl.REPEAT);
    this.#fog = new Texture(gl, 1, gl.CLAMP_TO_EDGE);
    this.#layers = LAYERS.map((name, place) => ({ name, texture: new Texture(gl, 2 + place, gl.CLAMP_TO_EDGE) }));
    this.#noise.upload(noise());
  }

  /**
   * @param {Lens} lens
   * @param {{width: number, height: number}} map
   * @param {Relief} relief
   * @param {Fog | undefined} fog
   */
  draw(lens, map, relief, fog) {
    const gl = this.#gl;
    const { columns, rows, isVaried } = relief;
    const isNew = this.#held.relief !== relief || this.#held.isVaried !== isVaried;
    Object.assign(this.#held, { relief, isVaried });
    // A map of level ground and rock gets a shader that costs far less.
    const variant = isVaried ? "#define VARIED\n" : "";
    if (isNew || !this.#program) this.#program = new Program(gl, VERTEX, variant + FRAGMENT);
    const program = this.#program;
    program.use(lens);
    const patches = relief.takeRepainted();
    for (const { name, texture } of isVaried ? this.#layers : this.#layers.slice(0, 1)) {
      const raster = { columns, rows, bytes: relief[name] };
      if (isNew) texture.upload(raster);
      else for (const patch of patches) texture.uploadPatch(raster, patch);
      gl.uniform1i(program.uniform(name), texture.unit);
    }
    this.shareFog(program, fog);
    gl.uniform3f(program.uniform("reliefSpan"), columns * relief.cell, rows * relief.cell, relief.cell);
    gl.uniform2f(program.uniform("map"), map.width, map.height);
    gl.bindVertexArray(null);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }

  /**
   * Gives the program in use what `FOG` needs.
   * @param {Program} program
   * @param {Fog | undefined} fog
   */
  shareFog(program, fog) {
    const held = this.#held;
    if (fog && (held.fog !== fog || held.version !== fog.version)) {
      this.#fog.upload(fog);
      Object.assign(held, { fog, version: fog.version });
    }
    const span = fog ? [fog.columns * fog.cell, fog.rows * fog.cell, 1] : [1, 1, 0];
    this.#gl.uniform1i(program.uniform("noise"), this.#noise.unit);
    this.#gl.uniform1i(program.uniform("fog"), fog ? this.#fog.unit : this.#noise.unit);
    this.#gl.uniform3fv(program.uniform("fogSpan"), span);
  }
}
