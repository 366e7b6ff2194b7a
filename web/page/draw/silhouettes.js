// The look of each kind, in GLSL: parts with a bevel and a dark edge, stacked from the bottom up.
// A unit's radius is 1 here, and it faces along x.

import { Shape } from "../model/shapes.js";

export const SILHOUETTES = `
const vec3 TRACK = vec3(0.13, 0.14, 0.16);
const vec3 STEEL = vec3(0.36, 0.39, 0.43);
const vec3 PALE = vec3(0.86, 0.89, 0.92);
const vec3 HAZARD = vec3(1.0, 0.8, 0.25);

// What is painted so far, premultiplied; and a pixel's side.
vec4 paint;
float pixel;

vec2 facing(vec2 p, float angle) {
  vec2 way = vec2(cos(angle), sin(angle));
  return vec2(dot(p, way), p.y * way.x - p.x * way.y);
}

float disc(vec2 p, float radius) { return length(p) - radius; }

float box(vec2 p, vec2 size, float rounding) {
  vec2 q = abs(p) - size + rounding;
  return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - rounding;
}

float octagon(vec2 p, float size, float cut) {
  p = abs(p);
  return max(max(p.x, p.y) - size, (p.x + p.y) * 0.7071 - cut);
}

// How far p is behind the line through a with the outward normal n.
float side(vec2 p, vec2 a, vec2 n) { return dot(p - a, normalize(n)); }

float cover(float distance) { return clamp(0.5 - distance / pixel, 0.0, 1.0); }

void fill(float distance, vec3 tint, float alpha) {
  paint = mix(paint, vec4(tint, 1.0), alpha * cover(distance));
}

void part(float distance, vec3 tint, float bevel) {
  vec2 slope = vec2(dFdx(distance), -dFdy(distance)) / pixel;
  float sunward = clamp(dot(slope, SUN), -1.0, 1.0);
  float edge = 0.02 + 0.6 * pixel;
  fill(distance - edge * (1.0 + 0.9 * max(-sunward, 0.0)), vec3(0.03, 0.04, 0.06), 0.7);
  float light = sunward * smoothstep(-bevel - pixel, -0.3 * bevel, distance);
  fill(distance, light > 0.0 ? mix(tint, vec3(1.0), 0.38 * light) : tint * (1.0 + 0.4 * light), 1.0);
}

float stripes(float along, float period) {
  return (abs(fract(along / period) - 0.5) - 0.25) * period;
}

float wings(vec2 p) {
  p.y = abs(p.y);
  float wing = max(side(p, vec2(0.75, 0.0), vec2(0.72, 0.7)), side(p, vec2(-0.42, 0.0), vec2(-1.0, -0.22)));
  float tail = max(side(p, vec2(-0.45, 0.0), vec2(0.7, 0.7)), -1.1 - p.x);
  return min(max(wing, p.y - 1.15), max(tail, p.y - 0.52));
}

void pawn(vec2 p, vec3 team) {
  part(disc(p, 0.8), team, 0.35);
  p.y = abs(p.y);
  fill(max(abs(side(p, vec2(0.35, 0.0), vec2(1.0, 1.0))) - 0.11, p.y - 0.42), PALE, 0.85);
}

void infantry(vec2 p, vec3 team) {
  part(box(p - vec2(0.55, 0.3), vec2(0.62, 0.1), 0.04), STEEL * 0.8, 0.08);
  part(box(p + vec2(0.1, 0.0), vec2(0.46, 0.84), 0.42), team * 0.88, 0.3);
  part(disc(p, 0.4), mix(team, PALE, 0.45), 0.3);
}

void engineer(vec2 p, vec3 team) {
  part(box(p + vec2(0.58, 0.0), vec2(0.3, 0.5), 0.1), STEEL, 0.12);
  part(box(vec2(p.x - 0.5, abs(p.y) - 0.52), vec2(0.42, 0.12), 0.1), PALE * 0.8, 0.08);
  part(box(p, vec2(0.44, 0.8), 0.42), team * 0.88, 0.3);
  part(disc(p - vec2(0.08, 0.0), 0.44), HAZARD, 0.3);
}

void tank(vec2 p, vec2 gun, vec3 team) {
  float tracks = box(vec2(p.x, abs(p.y) - 0.58), vec2(0.92, 0.2), 0.1);
  part(tracks, TRACK, 0.08);
  fill(max(tracks + 0.04, stripes(p.x, 0.24)), STEEL, 0.5);
  part(box(p, vec2(0.8, 0.5), 0.14), team * 0.74, 0.14);
  fill(box(p + vec2(0.62, 0.0), vec2(0.08, 0.3), 0.02), TRACK, 0.6);
  part(min(box(gun - vec2(0.7, 0.0), vec2(0.56, 0.08), 0.02), box(gun - vec2(1.2, 0.0), vec2(0.1, 0.12), 0.03)), PALE * 0.8, 0.06);
  part(octagon(gun * vec2(0.88, 1.0), 0.38, 0.42), mix(team, PALE, 0.12), 0.16);
  fill(disc(gun + vec2(0.1, 0.08), 0.12), TRACK, 0.55);
}

void artillery(vec2 p, vec2 gun, vec3 team) {
  part(box(abs(p) - vec2(0.52, 0.62), vec2(0.3, 0.17), 0.09), TRACK, 0.08);
  part(octagon(p * vec2(0.62, 1.0), 0.52, 0.6), team * 0.74, 0.14);
  part(box(gun + vec2(0.28, 0.0), vec2(0.4, 0.32), 0.08), mix(team, PALE, 0.12), 0.14);
  part(min(box(gun - vec2(0.55, 0.0), vec2(0.95, 0.1), 0.03), box(gun - vec2(0.1, 0.0), vec2(0.45, 0.17), 0.05)), PALE * 0.85, 0.1);
  fill(box(gun - vec2(1.25, 0.0), vec2(0.07, 0.1), 0.0), team, 1.0);
}

void aircraft(vec2 p, vec3 team) {
  fill(box(p + vec2(1.2, 0.0), vec2(0.24, 0.08), 0.08), vec3(1.0, 0.85, 0.55), 0.8);
  part(wings(p), team, 0.16);
  part(0.22 * (length((p - vec2(0.14, 0.0)) / vec2(1.2, 0.22)) - 1.0), mix(team, PALE, 0.7), 0.12);
  fill(box(p - vec2(0.6, 0.0), vec2(0.24, 0.09), 0.09), TRACK, 0.9);
}

void turret(vec2 p, vec2 gun, vec3 team) {
  part(octagon(p, 0.92, 0.98), STEEL, 0.16);
  fill(abs(disc(p, 0.66)) - 0.06, team, 0.9);
  part(box(vec2(gun.x - 0.68, abs(gun.y) - 0.16), vec2(0.52, 0.075), 0.02), PALE * 0.8, 0.06);
  part(box(gun, vec2(0.46, 0.42), 0.24), team, 0.2);
  fill(box(gun - vec2(0.16, 0.0), vec2(0.05, 0.2), 0.04), TRACK, 0.7);
}

void factory(vec2 p, vec3 team) {
  part(octagon(p, 0.9, 1.0), STEEL * 0.8, 0.05);
  float apron = box(p - vec2(0.0, 0.7), vec2(0.36, 0.14), 0.0);
  fill(apron, TRACK, 1.0);
  fill(max(max(apron, 0.74 - p.y), stripes(p.x + p.y, 0.14)), HAZARD, 0.85);
  part(box(vec2(abs(p.x) - 0.64, p.y), vec2(0.15, 0.44), 0.04), team * 0.72, 0.05);
  fill(max(box(vec2(abs(p.x) - 0.64, p.y), vec2(0.08, 0.34), 0.0), stripes(p.y, 0.1)), TRACK, 0.55);
  float roof = box(p - vec2(0.0, 0.1), vec2(0.45, 0.48), 0.04);
  part(roof, team * (0.8 + 0.25 * fract((p.y + 0.38) / 0.24)), 0.05);
  fill(max(roof + 0.09, abs(fract((p.y + 0.38) / 0.24) - 0.25) * 0.24 - 0.022), PALE, 0.7);
  vec2 stack = vec2(abs(p.x) - 0.24, p.y + 0.63);
  part(disc(stack, 0.16), PALE * 0.75, 0.07);
  fill(disc(stack, 0.085), TRACK, 1.0);
}

void refinery(vec2 p, vec3 team) {
  part(octagon(p, 0.9, 1.0), STEEL * 0.8, 0.07);
  vec2 arm = facing(p, TAU / 3.0 * round((atan(p.y, p.x) + TAU / 4.0) * 3.0 / TAU) - TAU / 4.0);
  part(box(arm, vec2(0.5, 0.07), 0.0), PALE * 0.7, 0.05);
  part(disc(arm - vec2(0.5, 0.0), 0.32), team, 0.2);
  fill(abs(disc(arm - vec2(0.5, 0.0), 0.15)) - 0.02, PALE, 0.7);
  part(disc(p, 0.13), HAZARD, 0.1);
}

void block(vec2 p, vec3 team) {
  part(octagon(p, 0.9, 0.98), STEEL, 0.1);
  part(octagon(p, 0.58, 0.62), team, 0.16);
  fill(octagon(p, 0.3, 0.17), PALE, 0.85);
}

// How far p is outside a part of a true outline.
float outlinePart(int shape, vec2 p, vec2 size) {
  return shape == ${Shape.drum} ? disc(p, size.x) : box(p, size, 0.1 * min(size.x, size.y));
}

void masonry(float distance, float thickness, vec3 team) {
  part(distance, mix(STEEL, team, 0.25), 0.16 * thickness);
  fill(abs(distance + 0.26 * thickness) - 0.05 * thickness, team, 0.9);
}

void silhouette(int shape, vec2 p, float heading, float aim, vec3 team) {
  vec2 body = facing(p, heading);
  vec2 gun = facing(p, aim);
  if (shape == ${Shape.infantry}) infantry(gun, team);
  else if (shape == ${Shape.pawn}) pawn(body, team);
  else if (shape == ${Shape.engineer}) engineer(body, team);
  else if (shape == ${Shape.tank}) tank(body, gun, team);
  else if (shape == ${Shape.artillery}) artillery(body, gun, team);
  else if (shape == ${Shape.aircraft}) aircraft(gun, team);
  else if (shape == ${Shape.turret}) turret(p, gun, team);
  else if (shape == ${Shape.factory}) factory(p, team);
  else if (shape == ${Shape.refinery}) refinery(p, team);
  else block(p, team);
}
`;
