// The forms of the server's messages in JSON. docs/protocol.md and protocol-thin.md say what they mean.

export const PROTOCOL = 1;
export const NAME_BYTES = 48;
export const CHAT_BYTES = 500;
/** A client's orders from its oldest unanswered one on. */
export const ORDER_WINDOW = 1024;
/** The owner of units that are no player's. */
export const NEUTRAL_PLAYER = 65535;

/** The names of the engine's own details. Those of the map have no ids. */
export const Detail = Object.freeze({
  facing: "unit.facing",
  shapes: "unit.shapes",
  sight: "unit.sight",
  tiles: "map.tiles",
  forgotten: "map.forgotten",
  remembered: "map.remembered",
});

/**
 * A variant: its name alone, or an object whose one field is named after it.
 * @typedef {string | Record<string, any>} Variant
 */

/**
 * @typedef {object} Welcome
 * @property {number | null} player
 * @property {number} tenure
 * @property {string} epoch
 * @property {number | null} tick_limit
 * @property {number} next_sequence
 * @property {number} delay
 * @property {number | null} step
 * @property {boolean} free_teams
 */

/**
 * @typedef {object} Seat
 * @property {number} player
 * @property {string} name
 * @property {number} team
 * @property {"Vacant" | "Client" | "Bot"} occupant
 * @property {boolean} connected
 * @property {boolean} ready
 * @property {boolean} forfeited
 */

/**
 * @typedef {object} SceneKind
 * @property {string} name
 * @property {number} radius
 * @property {number} speed
 * @property {"Ground" | "Air" | "Static"} domain
 * @property {number | null} sight
 */

/**
 * @typedef {object} Terrain
 * @property {string} name
 * @property {Record<string, number>} speed By movement class.
 * @property {number} height
 * @property {boolean} blocks_shots
 * @property {boolean} blocks_sight
 * @property {number[] | null} colour
 */

/**
 * @typedef {object} Button
 * @property {string} label
 * @property {string} order
 * @property {string | null} hint
 * @property {string | null} key
 * @property {string[]} kinds
 * @property {string | null} unit The field that takes a unit, as `point` and `kind` are those for theirs.
 * @property {string[]} unit_kinds
 * @property {"any" | "ally" | "enemy"} unit_whose
 * @property {string | null} point
 * @property {string | null} kind
 * @property {string[]} choices
 * @property {boolean} right_click
 * @property {Record<string, any>} fields
 */

/** @typedef {{label: string, component: string, field: string | null, most: number | string, colour: number[]}} Bar */

/**
 * @typedef {object} Presentation
 * @property {string | null} goal
 * @property {Record<string, {figure: string | null} | undefined>} looks By the kind's name.
 * @property {Record<string, string>} images PNG files in base64, by the kind's name.
 * @property {string[]} counters
 * @property {Bar[]} bars
 * @property {Button[]} buttons
 */

/**
 * @typedef {object} Scene
 * @property {{game: string}} game
 * @property {number} tick_rate
 * @property {number} scale
 * @property {number} width
 * @property {number} height
 * @property {number} tile_size
 * @property {string} walls
 * @property {[[number, number], number][]} obstacles
 * @property {SceneKind[]} kinds
 * @property {{name: string, fields: string[]}[]} orders
 * @property {any} rules
 * @property {Presentation} [presentation] A game that declares nothing has none.
 * @property {{terrains: Terrain[], tiles: string, moves: string[]}} [ground] A replay of the engine's rules 1 has none.
 */

/**
 * @typedef {object} Density
 * @property {number} x
 * @property {number} y
 * @property {number} cell
 * @property {number} columns
 * @property {number} rows
 * @property {[square: number, player: number, count: number][]} counts
 */

/**
 * @typedef {object} View
 * @property {number} number
 * @property {number} tick
 * @property {string | null} hash
 * @property {boolean} complete
 * @property {boolean} awaits_step
 * @property {number[]} gone
 * @property {Sighting[]} units
 * @property {string} moves
 * @property {{name: string, value: any, ids: number[]}[]} details
 * @property {Happening[]} events
 * @property {any} status
 * @property {Density | null} overview
 * @property {Density | null} minimap
 */

/** @typedef {{id: number, player: number, kind: number, x: number, y: number, radius: number}} Sighting */
/** @typedef {[column: number, row: number, length: number, terrain: number]} TileRun */
/** @typedef {{x: number, y: number} | number[]} Pair */
/** @typedef {{Circle?: {offset: Pair, radius: number}, Rect?: {offset: Pair, size: Pair}}} ColliderShape */
/** @typedef {Omit<Sighting, "id"> & {shapes: ColliderShape[]}} RememberedBuilding */
/** @typedef {{tick: number, name: string, value: any}} Happening */
/** @typedef {{area: number[] | null, minimap: boolean}} Look */
/** @typedef {{slots?: number[], units?: number[], area?: number[], all?: boolean, except?: number[], kinds?: number[]}} Recipe */
/** @typedef {Recipe & {squad: number, slot: number}} Select */
/** @typedef {{sequence: number, name: string, squad: number, kinds: number[], part: number[], fields: any}} SquadCommand */
/** @typedef {{last: number, slots: number[], kept_ids: number}} Squads */
/** @typedef {{squad: number, kinds: [number, number][], holding: number, inactive: number, centre: [number, number] | null}} SquadCount */
/** @typedef {{squads: SquadCount[], selection: number, complete: boolean, selected: number[]}} Roster */
/** @typedef {{pause_left: number, pause_ends_in: number | null, starts_in: number, may_spectate: boolean}} Standing */
/** @typedef {{sequence: number, outcome: {Ok?: number, Err?: Variant}}} Receipt */
/** @typedef {{player: number | null, name: string, audience: string, line: string}} Chat */
/** @typedef {{id: string, chat: Chat}} ChatLine */
/** @typedef {{id: string, audience: string, line: string}} Say */
/** @typedef {{player: number, mode: string, in_sync: boolean, desyncs: number}} PlayerPulse */
/** @typedef {{round_trip_ms: number | null, players: PlayerPulse[]}} Pulse */
/** @typedef {{winners: number[], reason: string, scores: number[]}} Verdict */
/** @typedef {{player: number, cause: string}} Forfeit */
/** @typedef {{tick: number, hash: string, reason: Variant}} End */

/**
 * What a finished match tells a page.
 * @typedef {object} Summary
 * @property {number | null} player
 * @property {Seat[]} seats
 * @property {End} end
 * @property {Forfeit[]} forfeits
 * @property {number} tick_rate
 * @property {boolean} has_replay
 */

/**
 * Only a replay's viewer sends this.
 * @typedef {object} Timeline
 * @property {number} first
 * @property {number} last
 * @property {number} tick
 * @property {boolean} playing
 * @property {number} speed
 * @property {number | null} fog
 * @property {End | null} end
 */

/**
 * A variant's name and its fields.
 * @param {Variant} variant
 * @returns {[string, any]}
 */
export function unwrap(variant) {
  return typeof variant === "string" ? [variant, undefined] : (Object.entries(variant)[0] ?? ["", undefined]);
}

/** @param {Variant} dismissal */
export function isTemporary(dismissal) {
  return ["Stalled", "Busy", "Suspended"].includes(unwrap(dismissal)[0]);
}

/** @param {number} bytes */
export function randomHex(bytes) {
  const drawn = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(drawn, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Cuts a text to so many bytes of UTF-8, between two characters.
 * @param {string} text
 * @param {number} bytes
 */
export function cut(text, bytes) {
  const buffer = new Uint8Array(bytes);
  const { written } = new TextEncoder().encodeInto(text, buffer);
  return new TextDecoder().decode(buffer.subarray(0, written));
}
