// The selected units and the control groups. They hold ids, so units may leave the viewport and come back.

/** @import { Field } from "./field.js" */
/** @import { Kind } from "./rules.js" */

/** @typedef {Map<number, number>} Squad Each unit's kind, by its id. */

export class Selection {
  /** @type {Squad} */
  squad = new Map();
  /** @type {number | undefined} All of the squad are one player's. */
  owner;
  /** @type {Map<number, Squad>} By digit. */
  groups = new Map();
  version = 0;
  #field;

  /** @param {Field} field */
  constructor(field) {
    this.#field = field;
  }

  /**
   * The ids of a squad's units that are not known to be dead.
   * @param {(kind: Kind) => unknown} [test]
   * @param {Squad} [squad]
   */
  ids(test = () => true, squad = this.squad) {
    const { units, rules, isPartial } = this.#field;
    const ids = [];
    for (const [id, kind] of squad) {
      if ((isPartial || units.slotOf(id) !== undefined) && test(rules.kinds[kind])) ids.push(id);
    }
    return ids;
  }

  /**
   * The slots of those that are in view.
   * @param {number} [most]
   */
  slots(most = Infinity) {
    const slots = [];
    for (const id of this.squad.keys()) {
      const slot = this.#field.units.slotOf(id);
      if (slot !== undefined && slots.push(slot) >= most) break;
    }
    return slots;
  }

  /** How many there are of each kind, in the order of the kinds. */
  census() {
    /** @type {Map<Kind, number>} */
    const counts = new Map();
    this.ids((kind) => void counts.set(kind, (counts.get(kind) ?? 0) + 1));
    return [...counts].sort(([a], [b]) => a.number - b.number);
  }

  /**
   * @param {number[]} slots All are one player's.
   * @param {boolean} [adds]
   */
  select(slots, adds = false) {
    const { units } = this.#field;
    if (adds && slots.length === 0) return;
    const owner = slots.length > 0 ? units.player[slots[0]] : undefined;
    if (!adds || owner !== this.owner) this.squad = new Map();
    for (const slot of slots) this.squad.set(units.id[slot], units.kind[slot]);
    this.owner = owner;
    this.version++;
  }

  /** @param {number} slot */
  toggle(slot) {
    if (this.squad.delete(this.#field.units.id[slot])) this.version++;
    else this.select([slot], true);
  }

  /** @param {(kind: number) => boolean} test */
  keep(test) {
    this.squad = new Map([...this.squad].filter(([, kind]) => test(kind)));
    this.version++;
  }

  /**
   * @param {number} digit
   * @param {boolean} adds
   */
  store(digit, adds) {
    this.groups.set(digit, new Map([...((adds && this.groups.get(digit)) || []), ...this.squad]));
  }

  /**
   * @param {number} digit
   * @param {number} owner
   */
  recall(digit, owner) {
    const group = this.groups.get(digit);
    if (!group) return;
    this.squad = new Map(group);
    this.owner = owner;
    this.version++;
  }

  /** @param {number} id */
  bury(id) {
    this.squad.delete(id);
    for (const group of this.groups.values()) group.delete(id);
  }

  /** The ids mean other units now. */
  forget() {
    this.select([]);
    this.groups.clear();
  }
}
