// Finds the cells of a grid that are in sight from one of them, by recursive shadowcasting.
// A cell is in sight if the line between the two centres crosses no other cell that is above the eye's level.

/** @typedef {{columns: number, rows: number, screens: Int16Array}} Screens A cell hides from those below its number. */
/** @typedef {{column: number, row: number, level: number, reach: number}} Eye */

/** For each eighth of the circle: the column and row of a step outward, and then of a step sideways. */
const OCTANTS = [1, -1].flatMap((out) =>
  [1, -1].flatMap((side) => [
    [out, 0, 0, side],
    [0, out, side, 0],
  ]),
);

/**
 * Sets `seen` to 1 for each cell in sight within the eye's reach, and leaves the others as they are.
 * @param {Screens} grid
 * @param {Eye} eye
 * @param {Uint8Array} seen
 */
export function castShadows(grid, eye, seen) {
  seen[eye.row * grid.columns + eye.column] = 1;
  for (const octant of OCTANTS) castBetween(grid, eye, seen, octant, 1, 0, 1);
}

/**
 * Follows the lines of one octant whose slopes are from `low` to `high`, from the distance `first` on.
 * @param {Screens} grid
 * @param {Eye} eye
 * @param {Uint8Array} seen
 * @param {number[]} octant
 * @param {number} first
 * @param {number} low
 * @param {number} high
 */
function castBetween(grid, eye, seen, octant, first, low, high) {
  const { columns, rows, screens } = grid;
  const { level, reach } = eye;
  const outStep = octant[0] + octant[1] * columns;
  const sideStep = octant[2] + octant[3] * columns;
  const roomAlong = (/** @type {number} */ across, /** @type {number} */ down) =>
    across > 0 ? columns - 1 - eye.column : across < 0 ? eye.column : down > 0 ? rows - 1 - eye.row : eye.row;
  const lastOut = Math.min(reach, roomAlong(octant[0], octant[1]));
  const lastSide = roomAlong(octant[2], octant[3]);
  for (let out = first; out <= lastOut; out++) {
    const line = eye.row * columns + eye.column + out * outStep;
    const end = Math.min(lastSide, Math.sqrt(reach * reach - out * out), high * (out + 0.5) + 0.5, out);
    // A cell hides only those that are farther out, and the one on the diagonal beside it.
    const [from, to] = [low * out, high * out];
    for (let side = Math.floor(low * (out - 0.5) + 0.5); side <= end; side++) {
      const cell = line + side * sideStep;
      if (side >= from && side <= to && low < high) seen[cell] = 1;
      if (screens[cell] <= level) continue;
      const shadowStart = Math.min(high, (side - 0.5) / (out + 0.5));
      if (shadowStart > low) castBetween(grid, eye, seen, octant, out + 1, low, shadowStart);
      low = Math.max(low, (side + 0.5) / (out - 0.5));
    }
    if (low >= high) return;
  }
}
