// Which silhouette a kind has: the one that its game declares, or else one that cannot be wrong.

/** @import { SceneKind } from "../net/protocol.js" */
/** @import { Stats } from "./rules.js" */

/** What the shader can draw. Those before `tank` are small, and those from `turret` on don't move. */
export const Shape = Object.freeze({
  pawn: 0,
  infantry: 1,
  engineer: 2,
  animal: 3,
  tank: 4,
  artillery: 5,
  aircraft: 6,
  boat: 7,
  turret: 8,
  factory: 9,
  refinery: 10,
  block: 11,
  disc: 12,
  square: 13,
  house: 14,
  tower: 15,
  wall: 16,
  gate: 17,
  tree: 18,
  crystal: 19,
  flag: 20,
  /** The parts of a true outline. */
  slab: 21,
  drum: 22,
  /** One of a game's own bars. */
  bar: 23,
  /** The game's first image. The others follow. */
  image: 24,
});

/**
 * The figures that a game can declare.
 * @type {Map<string, number>}
 */
export const FIGURES = new Map([
  ["disc", Shape.disc],
  ["square", Shape.square],
  ["soldier", Shape.infantry],
  ["worker", Shape.engineer],
  ["tank", Shape.tank],
  ["artillery", Shape.artillery],
  ["jet", Shape.aircraft],
  ["boat", Shape.boat],
  ["animal", Shape.animal],
  ["house", Shape.house],
  ["factory", Shape.factory],
  ["tower", Shape.tower],
  ["wall", Shape.wall],
  ["gate", Shape.gate],
  ["tree", Shape.tree],
  ["crystal", Shape.crystal],
  ["flag", Shape.flag],
]);

const STANDARD_KINDS = ["infantry", "tank", "artillery", "aircraft", "engineer", "turret", "factory", "refinery"];

/**
 * @param {SceneKind & Stats & {moves: string}} kind
 * @param {string | null | undefined} figure The one that the game declares.
 * @param {"standard" | "extension" | "other"} lineage How the game is related to the standard one.
 */
export function shapeOf(kind, figure, lineage) {
  const declared = FIGURES.get(figure ?? "");
  if (declared !== undefined) return declared;
  const isStandard = lineage === "standard" || (lineage === "extension" && STANDARD_KINDS.includes(kind.name));
  if (isStandard) return shapeByRole(kind);
  return kind.domain === "Static" ? Shape.block : Shape.pawn;
}

/**
 * A kind of the standard game looks like what it does, so a scenario's own kinds need no art.
 * @param {SceneKind & Stats & {moves: string}} kind
 */
function shapeByRole({ domain, weapon, produces, builds, income, moves }) {
  if (domain === "Air") return Shape.aircraft;
  if (domain === "Static") {
    if (produces.length > 0) return Shape.factory;
    if (weapon) return Shape.turret;
    return income > 0 ? Shape.refinery : Shape.block;
  }
  if (moves === "boat") return Shape.boat;
  if (builds.length > 0) return Shape.engineer;
  if (!weapon) return Shape.pawn;
  if (weapon.lobbed) return Shape.artillery;
  return weapon.speed ? Shape.tank : Shape.infantry;
}
