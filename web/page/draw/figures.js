// The silhouettes that only a game's own looks and boats have, in GLSL. It needs the functions of the standard ones.

import { Shape } from "../model/shapes.js";

export const FIGURES = `
const vec3 WOOD = vec3(0.55, 0.38, 0.21);
const vec3 STONE = vec3(0.58, 0.58, 0.56);
const vec3 LEAF = vec3(0.17, 0.42, 0.19);

void animal(vec2 p, vec3 team) {
  vec3 fur = mix(WOOD, team, 0.55);
  p.y = abs(p.y);
  part(box(vec2(abs(p.x + 0.14) - 0.36, p.y - 0.42), vec2(0.1, 0.16), 0.08), fur * 0.6, 0.05);
  part(box(p + vec2(0.9, 0.0), vec2(0.22, 0.06), 0.06), fur * 0.8, 0.05);
  part(box(p + vec2(0.14, 0.0), vec2(0.66, 0.4), 0.38), fur, 0.3);
  part(disc(p - vec2(0.52, 0.29), 0.12), fur * 0.75, 0.06);
  part(box(p - vec2(0.72, 0.0), vec2(0.34, 0.23), 0.22), mix(fur, PALE, 0.25), 0.15);
}

void boat(vec2 p, vec3 team) {
  float hull = max(disc(vec2(p.x + 0.25, abs(p.y) + 1.75), 2.25), -0.95 - p.x);
  part(hull, team * 0.85, 0.12);
  fill(hull + 0.13, mix(WOOD, PALE, 0.35), 1.0);
  part(box(p + vec2(0.25, 0.0), vec2(0.36, 0.22), 0.08), PALE, 0.1);
  fill(disc(p + vec2(0.32, 0.0), 0.12), team, 1.0);
}

void house(vec2 p, vec3 team) {
  part(box(p - vec2(0.0, 0.36), vec2(0.66, 0.46), 0.03), mix(WOOD, PALE, 0.55), 0.06);
  fill(box(p - vec2(0.0, 0.56), vec2(0.15, 0.26), 0.03), WOOD * 0.5, 1.0);
  fill(box(vec2(abs(p.x) - 0.41, p.y - 0.42), vec2(0.1), 0.0), TRACK, 0.85);
  part(box(p - vec2(0.44, -0.56), vec2(0.09, 0.22), 0.0), STONE, 0.04);
  float roof = max(side(vec2(abs(p.x), p.y), vec2(0.0, -0.92), vec2(1.0, -0.9)), p.y - 0.12);
  part(roof, team * 0.9, 0.08);
  fill(max(roof + 0.05, stripes(p.y, 0.2) + 0.035), TRACK, 0.25);
}

void tower(vec2 p, vec3 team) {
  part(disc(p, 0.92), STONE * 0.7, 0.06);
  vec2 merlon = facing(p, TAU / 12.0 * round(atan(p.y, p.x) * 12.0 / TAU));
  part(box(merlon - vec2(0.8, 0.0), vec2(0.12, 0.13), 0.02), STONE * 1.2, 0.05);
  part(octagon(p, 0.54, 0.54), team * 0.9, 0.5);
  part(disc(p, 0.07), HAZARD, 0.05);
}

void wall(vec2 p, vec3 team) {
  float outline = box(p, vec2(0.9), 0.08);
  part(outline, STONE, 0.12);
  float course = floor((p.y + 0.9) / 0.6);
  float joints = min(stripes(p.y + 0.6, 0.6) + 0.125, stripes(p.x + 0.45 * course, 0.9) + 0.2);
  fill(max(outline + 0.06, joints), TRACK, 0.55);
  fill(box(p, vec2(0.24, 0.18), 0.03), team, 1.0);
}

// It has a post at each corner, since a wall may meet it from any side.
void gate(vec2 p, vec3 team) {
  float doors = box(p, vec2(0.72), 0.0);
  part(doors, WOOD, 0.05);
  fill(max(doors, stripes(p.x + 0.1, 0.2) + 0.04), TRACK, 0.4);
  fill(max(doors, abs(abs(p.x) - abs(p.y)) - 0.07), TRACK, 0.7);
  vec2 post = abs(p) - 0.66;
  part(box(post, vec2(0.25), 0.05), STONE, 0.08);
  fill(box(post, vec2(0.13), 0.03), team, 1.0);
}

void tree(vec2 p, vec3 team) {
  vec2 bough = facing(p, TAU / 7.0 * round(atan(p.y, p.x) * 7.0 / TAU));
  vec3 leaves = mix(LEAF, team, 0.08);
  part(min(disc(bough - vec2(0.6, 0.0), 0.38), disc(p, 0.7)), leaves, 0.3);
  part(disc(p - 0.1 * SUN, 0.46), leaves * 1.3, 0.4);
}

void crystal(vec2 p, vec3 team) {
  float gem = side(abs(p), vec2(0.0, 1.0), vec2(1.0, 0.66));
  part(gem, team, 0.06);
  fill(max(gem, max(p.x, p.y)), PALE, 0.55);
  fill(max(gem, max(-p.x, -p.y)), TRACK, 0.35);
}

void flag(vec2 p, vec3 team) {
  part(box(p - vec2(-0.4, 0.76), vec2(0.32, 0.13), 0.12), STONE, 0.08);
  part(box(vec2(p.x - 0.2, p.y + 0.44 + 0.07 * sin(6.0 * p.x)), vec2(0.6, 0.36), 0.02), team, 0.12);
  part(box(p + vec2(0.4, 0.08), vec2(0.06, 0.86), 0.05), PALE, 0.04);
}

void figure(int shape, vec2 p, float heading, float aim, vec3 team) {
  if (shape == ${Shape.animal}) animal(facing(p, heading), team);
  else if (shape == ${Shape.boat}) boat(facing(p, heading), team);
  else if (shape == ${Shape.disc}) part(disc(p, 0.92), team, 0.3);
  else if (shape == ${Shape.square}) part(box(p, vec2(0.82), 0.08), team, 0.2);
  else if (shape == ${Shape.house}) house(p, team);
  else if (shape == ${Shape.tower}) tower(p, team);
  else if (shape == ${Shape.wall}) wall(p, team);
  else if (shape == ${Shape.gate}) gate(p, team);
  else if (shape == ${Shape.tree}) tree(p, team);
  else if (shape == ${Shape.crystal}) crystal(p, team);
  else if (shape == ${Shape.flag}) flag(p, team);
  else silhouette(shape, p, heading, aim, team);
}
`;
