// The players' colours, as 0xRRGGBB. Allies get neighbouring hues, and the first two teams cool against warm.

/** @import { Seat } from "../net/protocol.js" */

const FAMILIES = [
  [0x3fa7ff, 0x2fe0d0, 0x8f8cff, 0xb5e3ff],
  [0xff5340, 0xffa033, 0xff7fb4, 0xc9744a],
  [0xffdc3d, 0xf3ecb0],
  [0xc070ff, 0xe9b8ff],
  [0x63e05a, 0xc2f06b],
  [0xf2f2f2],
];

export const NEUTRAL = 0xd9d4c3;
export const GOOD = 0x8ff0a4;
export const BAD = 0xff6b57;
export const GOLD = 0xf2c66d;

/**
 * A colour for each player.
 * @param {Pick<Seat, "player" | "team">[]} seats
 */
export function coloursOf(seats) {
  /** @type {Map<number, {family: number[], taken: number}>} */
  const teams = new Map();
  return seats.map(({ player, team }) => {
    const known = teams.get(team) ?? { family: FAMILIES[teams.size] ?? [], taken: 0 };
    teams.set(team, known);
    return known.family[known.taken++] ?? ofHue(player * 0.381966);
  });
}

/** @param {number} colour */
export function css(colour) {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

/** @param {number} turns */
function ofHue(turns) {
  const part = (/** @type {number} */ third) => Math.round(165 + 90 * Math.cos(2 * Math.PI * (turns - third / 3)));
  return (part(0) << 16) | (part(1) << 8) | part(2);
}
