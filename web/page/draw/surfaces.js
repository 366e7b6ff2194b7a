// The look of each terrain but plain ground and rock, and of heights, in GLSL.
// A point lies between the centres of four tiles, and each vec4 here has a number for each of them.

import { CLIMB } from "../model/ground.js";
import { Surface } from "../model/terrains.js";
import { RELIEF_STEPS, SLOPE_STEPS } from "./relief.js";

export const SURFACES = `
uniform sampler2D surfaces;
uniform sampler2D heights;

struct Tiles {
  // Each tile's share of the point.
  vec4 share;
  mat4 looks;
  vec4 surface;
  vec4 shore;
  vec4 cliff;
  vec4 sunward;
  vec4 level;
};

mat4 fourOf(sampler2D image, ivec2 first) {
  ivec2 last = textureSize(image, 0) - 1;
  ivec2 low = clamp(first, ivec2(0), last);
  ivec2 high = clamp(first + 1, ivec2(0), last);
  return mat4(texelFetch(image, low, 0), texelFetch(image, ivec2(high.x, low.y), 0),
              texelFetch(image, ivec2(low.x, high.y), 0), texelFetch(image, high, 0));
}

vec4 signedBytes(vec4 value) { return mod(round(value * 255.0) + 128.0, 256.0) - 128.0; }
vec4 being(vec4 values, float value) { return vec4(equal(values, vec4(value))); }
float most(vec4 values) { return max(max(values.x, values.y), max(values.z, values.w)); }

Tiles tilesAt(vec2 texel) {
  ivec2 first = ivec2(floor(texel - 0.5));
  vec2 within = fract(texel - 0.5);
  vec4 share = vec4(1.0 - within.x, within.x, 1.0 - within.x, within.x) * vec2(1.0 - within.y, within.y).xxyy;
  mat4 looks = fourOf(surfaces, first);
  mat4 lie = transpose(fourOf(heights, first));
  vec4 surface = round(transpose(looks)[3] * 255.0);
  vec4 shore = lie[0] * 255.0 / ${RELIEF_STEPS}.0;
  vec4 sunward = signedBytes(lie[2]) / ${SLOPE_STEPS}.0;
  return Tiles(share + 1e-5, looks, surface, shore, lie[1], sunward, signedBytes(lie[3]));
}

// The shares of the tiles that are no rock. Their ground goes on under it.
vec4 openShare(Tiles tiles) {
  vec4 share = tiles.share * (1.0 - being(tiles.surface, ${Surface.rock}.0)) + 1e-9;
  return share / dot(share, vec4(1.0));
}

// What grey rock is multiplied by.
vec3 rockTint(Tiles tiles) {
  vec4 share = tiles.share * being(tiles.surface, ${Surface.rock}.0);
  float sum = dot(share, vec4(1.0));
  return sum > 0.0 ? (tiles.looks * share).rgb / sum / vec3(0.4, 0.412, 0.424) : vec3(1.0);
}

// Round crowns, one to each square of a jittered grid. It gives how much light the topmost gets.
float canopy(vec2 at) {
  float top = 0.0;
  float light = 0.45;
  for (int corner = 0; corner < 4; corner++) {
    vec2 square = floor(at - 0.5) + vec2(corner & 1, corner >> 1);
    vec3 chance = fract(sin(mod(square, 289.0) * mat3x2(12.99, 78.23, 39.35, 11.14, 73.16, 52.24)) * 437.585);
    vec2 offset = (at - square - 0.25 - 0.5 * chance.xy) / (0.55 + 0.2 * chance.z);
    float height = (1.0 - dot(offset, offset)) * (0.6 + chance.z);
    if (height <= top) continue;
    top = height;
    light = mix(0.45, 0.85 + 0.35 * chance.x + 0.42 * dot(offset, SUN), smoothstep(0.0, 0.3, height));
  }
  return light;
}

vec3 water(vec3 tint, float shore, vec2 at, vec4 middle, float close) {
  float deep = smoothstep(0.3, 5.0, shore + 3.0 * (middle.r - 0.5));
  vec3 lit = mix(tint * 1.1 + vec3(0.05, 0.1, 0.06), tint * vec3(0.68, 0.76, 0.86), deep);
  float swell = textureLod(noise, at * vec2(0.02, 0.055) + 0.12 * middle.rg, 0.0).b;
  return lit * (1.0 + 0.2 * close * (swell - 0.5)) + close * 0.09 * smoothstep(0.68, 0.85, swell);
}

// The colour of the ground, where plain soil would have the colour soil. A pixel is soft tiles wide.
vec3 covering(Tiles tiles, vec3 soil, vec2 at, vec4 middle, vec4 fine, float close, float soft) {
  vec4 share = openShare(tiles);
  // The terrain with the most of the point takes it, so borders are sharp and corners are cut.
  vec4 votes;
  for (int tile = 0; tile < 4; tile++) {
    mat4 looks = tiles.looks;
    vec4 look = looks[tile];
    votes[tile] = dot(share, vec4(looks[0] == look, looks[1] == look, looks[2] == look, looks[3] == look));
  }
  vec4 taken = share * smoothstep(-0.14 - 2.0 * soft, 0.0, votes - most(votes));
  taken /= dot(taken, vec4(1.0));
  float bare = dot(taken, being(tiles.surface, ${Surface.soil}.0));
  float wet = dot(taken, being(tiles.surface, ${Surface.water}.0));
  float wooded = dot(taken, being(tiles.surface, ${Surface.woods}.0));
  float boggy = dot(taken, being(tiles.surface, ${Surface.boggy}.0));
  float barred = dot(taken, being(tiles.surface, ${Surface.barred}.0));

  vec3 tint = (tiles.looks * taken).rgb;
  vec3 lit = tint * (1.0 + 0.3 * (middle.r - 0.5) + close * (0.14 * (fine.b - 0.5) + 0.08 * (fine.a - 0.5)));
  lit = mix(lit, soil, bare);
  lit *= mix(vec3(1.0), vec3(0.68, 0.8, 0.95), boggy * smoothstep(0.5, 0.56, fine.g));
  lit *= 1.0 - 0.3 * barred * mix(0.5, smoothstep(0.2, 0.3, abs(fract(0.7 * (at.x + at.y)) - 0.5)), close);
  if (wooded > 0.0) lit *= mix(1.0, mix(0.85, canopy(at / 1.5), smoothstep(1.5, 5.0, pixels.x)), wooded);

  float nearWater = dot(share, being(tiles.surface, ${Surface.water}.0));
  if (nearWater < 0.001) return lit;
  lit = mix(lit, vec3(0.6, 0.56, 0.42), 0.7 * bare * smoothstep(0.0, 0.35, nearWater));
  lit = mix(lit, water(tint, dot(share, tiles.shore), at, middle, close), wet);
  float foam = wet * ease(0.55 + 0.4 * fine.g, 0.5, nearWater);
  return mix(lit, vec3(0.8, 0.88, 0.88), 0.4 * close * foam);
}

// Higher ground is lighter. A slope that units can walk has steps, and a cliff has a face and a rim of stone.
vec3 raised(Tiles tiles, vec3 lit, vec2 at, vec4 fine, float close, float soft) {
  vec4 share = openShare(tiles);
  vec4 isRock = being(tiles.surface, ${Surface.rock}.0);
  float top = most(tiles.level - 999.0 * isRock);
  float foot = -most(-tiles.level - 999.0 * isRock);
  float level = dot(share, tiles.level);
  float lift = level / (3.0 + abs(level));
  lit *= 1.0 + lift * vec3(0.8, 0.68, 0.52);

  // Only the tiles on either side of a drop have a face, so it leaves a gap for the narrowest ramp.
  vec4 levels = mix(tiles.level, vec4(top), isRock);
  vec4 drops = max(abs(levels - levels.yxwz), abs(levels - levels.zwxy));
  float steep = smoothstep(0.4, 0.55, dot(share, step(${CLIMB}.5, drops)));
  lit *= 1.0 + 0.24 * dot(share, tiles.sunward);
  float rise = top > foot ? (level - foot) / (top - foot) : 1.0;
  float tread = abs(fract(3.0 * rise) - 0.5) / 3.0;
  lit *= 1.0 - 0.26 * (1.0 - steep) * ease(0.035 + soft, 0.0, tread) * ease(0.22, 0.08, soft);

  float rim = smoothstep(0.32 - soft, 0.46 + soft, dot(share, tiles.cliff) + 0.4 * (fine.g - 0.5));
  lit = mix(lit, vec3(0.56, 0.52, 0.43) * (1.0 + 0.4 * close * (fine.b - 0.5)), 0.75 * rim);
  if (steep == 0.0) return lit;
  // Gullies run down the face.
  vec2 within = tiles.share.yz + tiles.share.w;
  vec2 uphill = mix(levels.yz - levels.x, levels.w - levels.zy, within.yx);
  float sunward = -dot(uphill, SUN) / (length(uphill) + 0.01);
  vec2 stretch = abs(uphill.x) > abs(uphill.y) ? vec2(0.02, 0.11) : vec2(0.11, 0.02);
  float gully = textureLod(noise, at * stretch, 0.0).b - 0.5;
  vec3 face = mix(vec3(0.2, 0.17, 0.16), vec3(0.56, 0.47, 0.36), smoothstep(-1.3, 1.1, sunward + 1.4 * close * gully));
  face *= mix(0.55, 1.1, rise);
  lit *= 1.0 - 0.3 * steep * smoothstep(0.0, 0.3, rise) * step(rise, 0.5);
  return mix(lit, face, steep * smoothstep(0.26 - soft, 0.3 + soft, rise) * ease(0.95 + 0.3 * soft, 0.9 - soft, rise));
}
`;
