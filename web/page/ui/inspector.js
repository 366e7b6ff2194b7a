// In a replay: every field of the selected unit, as the simulation has it.

import { isPoint } from "../model/rules.js";
import { byId, make, rebuild } from "./dom.js";

/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */

export class Inspector {
  #session;
  /** @type {number | null} */
  #asked = null;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
  }

  /** @param {Stage} stage */
  update({ selection }) {
    const session = this.#session;
    if (!session.timeline) return;
    const [id = null] = selection.members.size === 1 ? selection.members : [];
    if (id !== this.#asked) session.send({ Replay: { Inspect: id } });
    this.#asked = id;
    const { inspected } = session;
    const fields = inspected?.id === id ? inspected.fields : null;
    byId("inspector").hidden = !fields;
    rebuild(byId("fields"), fields, () =>
      rowsOf(fields ?? {}, "").flatMap(([name, value]) => [make("dt", "", name), make("dd", "", value)]),
    );
  }
}

/**
 * Each innermost field, by its path.
 * @param {any} value
 * @param {string} path
 * @returns {[string, string][]}
 */
function rowsOf(value, path) {
  if (isPoint(value) && Object.keys(value).length === 2) return [[path, `${value.x}, ${value.y}`]];
  const isPlain = (/** @type {unknown} */ it) => typeof it !== "object" || it === null;
  if (isPlain(value)) return [[path, String(value ?? "none")]];
  if (Array.isArray(value) && value.every(isPlain)) return [[path, `[${value.join(", ")}]`]];
  const entries = Object.entries(value);
  if (entries.length === 0) return path ? [[path, "yes"]] : [];
  return entries.flatMap(([name, inner]) => rowsOf(inner, path ? `${path}.${name}` : name));
}
