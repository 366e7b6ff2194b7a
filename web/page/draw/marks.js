// The pass for all that is neither terrain nor a unit: rings, lines, shots and fire. Each is a capsule.

import { Program, Quads, Rows } from "./gl.js";
import { FOG } from "./terrain.js";

const FLOATS = 8;

/** What `phase` means is beside each. */
export const Mark = Object.freeze({
  /** The value is the opacity, as for the next four. */
  ring: 0,
  route: 1,
  dot: 2,
  scorch: 3,
  crowd: 4,
  /** Nothing. */
  boulder: 5,
  /** 1 if it is held. */
  zone: 6,
  /** The share of a circle. */
  arc: 7,
  /** The value is the brightness, which is highest at the second end. */
  tracer: 8,
  /** The value is the age, from 0 to 1. */
  blast: 9,
});

const VERTEX = `
layout(location = 0) in vec4 ends;
layout(location = 1) in vec4 look; // radius, mark, colour, phase
out vec2 p;
out vec2 at;
flat out vec4 form; // radius, length, phase, a random angle
flat out vec4 tint; // colour, mark

void main() {
  vec2 span = ends.zw - ends.xy;
  float extent = length(span);
  vec2 along = extent > 1e-4 ? span / extent : vec2(1.0, 0.0);
  float radius = max(look.x, 0.7 * pixels.y / pixels.x);
  float reach = radius * (int(look.y) == ${Mark.boulder} ? 1.3 : 1.0) + 3.0 * pixels.y / pixels.x;
  p = corner() * reach + vec2(corner().x > 0.0 ? extent : 0.0, 0.0);
  at = ends.xy + along * p.x + vec2(-along.y, along.x) * p.y;
  form = vec4(radius, extent, look.w, fract(ends.x * 7.31 + ends.y * 3.17) * TAU);
  tint = vec4(unpack(look.z), look.y);
  gl_Position = project(at);
}
`;

const FRAGMENT = `${FOG}
in vec2 p;
in vec2 at;
flat in vec4 form;
flat in vec4 tint;

float cover(float distance) { return clamp(0.5 - distance * pixels.x, 0.0, 1.0); }
float stroke(float distance, float width) { return cover(abs(distance) - 0.5 * width * pixels.y / pixels.x); }
float turn() { return fract(atan(p.x, -p.y) / TAU); }

// A patch of noise that is this mark's own, around 0.
vec3 billows(float spread) {
  return textureLod(noise, p / form.x * spread + form.w * vec2(1.0, 1.7), 0.0).rgb - 0.5;
}

vec4 boulder(float radius, float away) {
  float facet = round(turn() * 9.0 + form.w) - form.w;
  vec2 outward = vec2(sin(facet * TAU / 9.0), -cos(facet * TAU / 9.0));
  float rim = cover(radius - min(0.4 * radius, 0.9 + 0.08 * radius) - dot(p, outward));
  vec3 lit = mix(vec3(0.38, 0.4, 0.41), mix(vec3(0.14, 0.16, 0.2), vec3(0.64, 0.62, 0.57), 0.5 + 0.5 * dot(outward, SUN)), rim);
  float shade = 0.45 * ease(1.05, 0.9, length(p + SUN * min(0.2 * radius, 1.5)) / radius);
  return mix(vec4(0.0, 0.0, 0.01, shade), vec4(fogged(lit, at), 1.0), cover((away - 1.0) * radius));
}

vec4 blast(float away, float age) {
  float size = 0.4 + 0.45 * sqrt(age);
  vec3 cloud = billows(0.2 / size);
  float within = (1.0 - away / size + 1.1 * cloud.r) * ease(1.0, 0.85, away);
  float heat = clamp((within + 0.9 * cloud.g) * 1.35 - 1.7 * age + 0.1, 0.0, 1.0);
  float ball = smoothstep(0.0, 0.3, within) * (1.0 - age * age) * mix(0.6, 1.0, min(1.0, 3.0 * heat));
  vec3 fire = mix(vec3(0.17, 0.16, 0.16) * (1.0 + cloud.b), tint.rgb * vec3(0.9, 0.5, 0.4), smoothstep(0.0, 0.25, heat));
  fire = mix(mix(fire, tint.rgb * 1.2, smoothstep(0.2, 0.55, heat)), vec3(1.0, 0.97, 0.8), smoothstep(0.55, 1.0, heat));
  float glow = ease(1.0, 0.2, away) * pow(1.0 - age, 3.0);
  float wave = ease(0.04, 0.0, abs(away - 0.95 * pow(age, 0.3))) * pow(1.0 - age, 4.0);
  return vec4(fire * ball + 0.45 * glow * tint.rgb + 0.3 * wave, ball);
}

void main() {
  float radius = form.x;
  float phase = form.z;
  float distance = length(vec2(p.x - clamp(p.x, 0.0, form.y), p.y));
  float away = distance / radius;
  int mark = int(tint.a + 0.5);
  float alpha = 0.0;
  if (mark == ${Mark.blast}) { colour = blast(away, phase); return; }
  if (mark == ${Mark.boulder}) { colour = boulder(radius, away); return; }
  if (mark == ${Mark.tracer}) {
    float glow = ease(1.0 + 1.0 / (radius * pixels.x), 0.0, away) * phase * (form.y > 0.0 ? clamp(p.x / form.y, 0.0, 1.0) : 1.0);
    colour = vec4(mix(tint.rgb, vec3(1.0), glow * glow) * glow, 0.45 * glow);
    return;
  }
  if (mark == ${Mark.ring}) alpha = phase * stroke(distance - radius, 1.5);
  else if (mark == ${Mark.route}) alpha = phase * stroke(distance, 1.5) * step(0.35, fract((form.y - p.x) * pixels.x / pixels.y / 11.0));
  else if (mark == ${Mark.dot}) alpha = phase * cover(distance - radius);
  else if (mark == ${Mark.scorch}) alpha = phase * ease(0.9, 0.2, away + 0.9 * billows(0.25).r) * ease(1.0, 0.8, away);
  else if (mark == ${Mark.crowd}) alpha = phase * ease(1.0, 0.35, away);
  else if (mark == ${Mark.arc}) alpha = stroke(distance - radius, 4.0) * step(turn(), phase);
  else {
    float dashes = stroke(distance - 0.9 * radius, 2.5) * step(0.5, fract(turn() * 24.0));
    float emblem = stroke(abs(p.x) + abs(p.y) - 0.17 * radius, 2.0) + cover(abs(p.x) + abs(p.y) - 0.08 * radius);
    float wash = cover(distance - radius) * (0.04 + 0.16 * pow(away, 5.0));
    alpha = (0.55 + 0.4 * phase) * min(1.0, stroke(distance - radius, 1.5) + 0.5 * dashes + 0.8 * emblem + wash * (1.0 + phase));
  }
  colour = vec4(tint.rgb, 1.0) * alpha;
}
`;

/** A frame's marks, in the order in which they lie. */
export class Marks extends Rows {
  constructor() {
    super(FLOATS);
  }

  /**
   * @param {number} mark
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   * @param {number} colour
   * @param {number} phase
   */
  spot(mark, x, y, radius, colour, phase) {
    this.line(mark, x, y, x, y, radius, colour, phase);
  }

  /**
   * @param {number} mark
   * @param {number} x
   * @param {number} y
   * @param {number} toX
   * @param {number} toY
   * @param {number} radius
   * @param {number} colour
   * @param {number} phase
   */
  line(mark, x, y, toX, toY, radius, colour, phase) {
    const place = this.add();
    const { floats } = this;
    floats[place] = x;
    floats[place + 1] = y;
    floats[place + 2] = toX;
    floats[place + 3] = toY;
    floats[place + 4] = radius;
    floats[place + 5] = mark;
    floats[place + 6] = colour;
    floats[place + 7] = phase;
  }
}

/** @param {WebGL2RenderingContext} gl */
export function markPass(gl) {
  return { program: new Program(gl, VERTEX, FRAGMENT), under: new Quads(gl, FLOATS), over: new Quads(gl, FLOATS) };
}
