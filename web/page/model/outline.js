// The shapes that take the place of a unit's disc. They don't turn with the unit.

/** @import { ColliderShape, Pair } from "../net/protocol.js" */

/**
 * A circle or an upright rectangle, placed from its unit's centre.
 * @typedef {{x: number, y: number, halfWidth: number, halfHeight: number, isRound: boolean}} Part
 */

/**
 * A shape that this page doesn't know is left out.
 * @param {ColliderShape[]} shapes
 * @returns {Part[]}
 */
export function partsOf(shapes) {
  return shapes.flatMap(({ Circle: circle, Rect: rect }) => {
    const shape = circle ?? rect;
    if (!shape) return [];
    const [x, y] = pairOf(shape.offset);
    const [width, height] = "size" in shape ? pairOf(shape.size) : [2 * shape.radius, 2 * shape.radius];
    return [{ x, y, halfWidth: width / 2, halfHeight: height / 2, isRound: circle !== undefined }];
  });
}

/**
 * A unit's detail has a point as a record, and a remembered building as a list.
 * @param {Pair} point
 */
function pairOf(point) {
  return Array.isArray(point) ? point : [point.x, point.y];
}

/**
 * How far a point, from the unit's centre, is outside a part. It is negative within.
 * @param {Part} part
 * @param {number} x
 * @param {number} y
 */
export function gapTo(part, x, y) {
  if (part.isRound) return Math.hypot(x - part.x, y - part.y) - part.halfWidth;
  const across = Math.abs(x - part.x) - part.halfWidth;
  const down = Math.abs(y - part.y) - part.halfHeight;
  return Math.hypot(Math.max(across, 0), Math.max(down, 0)) + Math.min(0, Math.max(across, down));
}

/**
 * The radius of the largest disc in a part.
 * @param {Part} part
 */
export function innerRadius({ halfWidth, halfHeight }) {
  return Math.min(halfWidth, halfHeight);
}

/**
 * The radius of the disc around a unit's centre that holds all its parts.
 * @param {Part[]} parts
 */
export function outerRadius(parts) {
  const reaches = parts.map(({ x, y, halfWidth, halfHeight, isRound }) =>
    isRound ? Math.hypot(x, y) + halfWidth : Math.hypot(Math.abs(x) + halfWidth, Math.abs(y) + halfHeight),
  );
  return Math.max(...reaches);
}
