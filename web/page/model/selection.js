// The selected units and the control groups. The server keeps the player's own, since most may be out of view.
// Each change shows at once as far as the page can foresee it. Other players' units are only selected here.

import { Squad } from "./squad.js";

/** @import { Orders } from "../net/orders.js" */
/** @import { Recipe, Roster } from "../net/protocol.js" */
/** @import { Battlefield } from "./battlefield.js" */
/** @import { Kind } from "./rules.js" */

/** The server's slots: the selection, then a group for each digit, then two for the page's own use. */
const SELECTED = 0;
const FIRST_GROUP = 1;
const GROUPS = 10;
const TO_ADD = FIRST_GROUP + GROUPS;
const TO_FIND = TO_ADD + 1;

export class Selection {
  /** Counts the changes that the player has made. */
  version = 0;
  #field;
  #seat;
  /** @type {Squad[]} By slot. */
  #squads = [];
  /** @type {{owner: number, ids: Set<number>} | undefined} Selected units that take no orders from this page. */
  #foreign;
  /** @type {{squad: Squad, found: (centre: [number, number] | null) => void} | undefined} */
  #search;

  /**
   * @param {Battlefield} field
   * @param {{player: number | null, orders: Pick<Orders, "isReady" | "select">}} seat
   */
  constructor(field, seat) {
    this.#field = field;
    this.#seat = seat;
  }

  /** The player's own selected units. */
  get squad() {
    return this.#inSlot(SELECTED);
  }

  /** Whose the selected units are, if there are any. All are one player's. */
  get owner() {
    return this.#foreign?.owner ?? (this.squad.isEmpty ? undefined : (this.#seat.player ?? undefined));
  }

  /** The ids of the selected units in view, and perhaps of others. */
  get members() {
    return this.#foreign?.ids ?? this.squad.members;
  }

  /** The kinds that are selected, or may be. */
  get kinds() {
    const { kinds } = this.#field.rules;
    return this.squad.isGuess ? kinds.filter(({ number }) => this.squad.counts.has(number)) : this.#kindsCounted();
  }

  /**
   * The size of each group that has units, by its digit, rising.
   * @returns {Map<number, number>}
   */
  get groups() {
    const groups = Array.from({ length: GROUPS }, (_, digit) => this.#inSlot(FIRST_GROUP + digit));
    return new Map(groups.flatMap((squad, digit) => (squad.isEmpty ? [] : [[digit, squad.size]])));
  }

  /**
   * The slots of the selected units that are in view.
   * @param {number} [most]
   */
  slots(most = Infinity) {
    const slots = [];
    for (const id of this.members) {
      const slot = this.#field.units.slotOf(id);
      if (slot !== undefined && slots.push(slot) >= most) break;
    }
    return slots;
  }

  /**
   * How many there are of each kind, in the order of the kinds.
   * @returns {[Kind, number][]}
   */
  census() {
    const { counts } = this.#foreign ? this.#squadOf(this.slots()) : this.squad;
    const present = [...counts].filter(([, count]) => count > 0).sort(([a], [b]) => a - b);
    return present.map(([kind, count]) => [this.#field.rules.kinds[kind], count]);
  }

  /**
   * @param {number[]} slots All are one player's.
   * @param {boolean} [adds]
   */
  select(slots, adds = false) {
    const { units } = this.#field;
    if (adds && slots.length === 0) return;
    const owner = slots.length > 0 ? units.player[slots[0]] : undefined;
    const ids = slots.map((slot) => units.id[slot]);
    if (owner === this.#seat.player) return this.#take({ units: ids }, this.#squadOf(slots), adds);
    const earlier = adds && owner === this.#foreign?.owner ? this.members : [];
    if (this.squad.number > 0 && !this.squad.isEmpty) this.#form(SELECTED, {}, new Squad());
    this.#foreign = owner === undefined ? undefined : { owner, ids: new Set([...earlier, ...ids]) };
    this.version++;
  }

  /**
   * Selects the player's units by a description, which also covers those that are out of view.
   * @param {Recipe & {kinds: number[]}} recipe
   * @param {number[]} slots Those of them that are in view.
   * @param {boolean} [adds]
   */
  selectAll(recipe, slots, adds = false) {
    const foreseen = this.#squadOf(slots);
    foreseen.isGuess = this.#field.isPartial;
    if (foreseen.isGuess) for (const kind of recipe.kinds) foreseen.add(kind, 0);
    this.#take(recipe, foreseen, adds);
  }

  /** @param {number} slot */
  toggle(slot) {
    const { units } = this.#field;
    const id = units.id[slot];
    if (!this.members.has(id)) return this.select([slot], true);
    if (this.#foreign) return this.select(this.slots().filter((other) => other !== slot));
    const rest = this.#unionOf(this.squad);
    rest.members.delete(id);
    rest.add(units.kind[slot], -1);
    this.#form(SELECTED, { slots: [SELECTED], except: [id] }, rest);
  }

  /** @param {(kind: number) => boolean} test */
  keep(test) {
    const { units } = this.#field;
    const slots = this.slots().filter((slot) => test(units.kind[slot]));
    if (this.#foreign) return this.select(slots);
    const kept = this.#squadOf(slots);
    kept.counts = new Map([...this.squad.counts].filter(([kind]) => test(kind)));
    kept.isGuess = this.squad.isGuess;
    this.#form(SELECTED, { slots: [SELECTED], kinds: [...kept.counts.keys()] }, kept);
  }

  /**
   * @param {number} digit
   * @param {boolean} adds
   */
  store(digit, adds) {
    const slot = FIRST_GROUP + digit;
    this.#join(slot, adds ? [slot, SELECTED] : [SELECTED]);
  }

  /** @param {number} digit */
  recall(digit) {
    this.#join(SELECTED, [FIRST_GROUP + digit]);
  }

  /**
   * Says where some of the player's units are, once the server has counted them. A later search replaces this one.
   * @param {Recipe | undefined} recipe Or else the selection.
   * @param {(centre: [number, number] | null) => void} found
   */
  locate(recipe, found) {
    const squad = recipe ? new Squad() : this.squad;
    this.#search = undefined;
    if (squad.centre && !squad.isGuess) return found(squad.centre);
    if (recipe) this.#form(TO_FIND, recipe, squad);
    this.#search = { squad, found };
  }

  /** @param {number[]} numbers Of the squad that the server has in each slot. */
  resume(numbers) {
    this.#squads = numbers.map((number, slot) => {
      const known = this.#inSlot(slot);
      return known.number === number ? known : Object.assign(new Squad(), { number });
    });
  }

  /** @param {Roster} roster */
  correct({ squads, selection, complete, selected }) {
    for (const count of squads) {
      const squad = this.#squads.find((it) => it?.number === count.squad);
      squad?.correct(count);
      if (!squad || squad !== this.#search?.squad) continue;
      this.#search.found(squad.centre);
      this.#search = undefined;
    }
    const { squad } = this;
    if (squad.number !== selection) return;
    if (complete) squad.members = new Set();
    for (const id of selected) squad.members.add(id);
  }

  /** The page watches, and its ids mean other units now. */
  forget() {
    this.#squads = [];
    this.#foreign = undefined;
    this.version++;
  }

  #kindsCounted() {
    return this.census().map(([kind]) => kind);
  }

  /** @param {number} slot */
  #inSlot(slot) {
    return (this.#squads[slot] ??= new Squad());
  }

  /** @param {number[]} slots */
  #squadOf(slots) {
    const { units } = this.#field;
    const squad = new Squad();
    for (const slot of slots) {
      squad.members.add(units.id[slot]);
      squad.add(units.kind[slot], 1);
    }
    return squad;
  }

  /** @param {...Squad} squads */
  #unionOf(...squads) {
    const { units } = this.#field;
    return Squad.unionOf(squads, (id) => {
      const slot = units.slotOf(id);
      return slot === undefined ? undefined : units.kind[slot];
    });
  }

  /**
   * @param {Recipe} recipe
   * @param {Squad} foreseen
   * @param {boolean} adds
   */
  #take(recipe, foreseen, adds) {
    if (!adds) return this.#form(SELECTED, recipe, foreseen);
    // A recipe's kinds would also thin out what is selected already.
    this.#form(TO_ADD, recipe, foreseen);
    this.#join(SELECTED, [SELECTED, TO_ADD]);
  }

  /**
   * @param {number} slot
   * @param {number[]} slots
   */
  #join(slot, slots) {
    this.#form(slot, { slots }, this.#unionOf(...slots.map((other) => this.#inSlot(other))));
  }

  /**
   * @param {number} slot
   * @param {Recipe} recipe
   * @param {Squad} foreseen
   */
  #form(slot, recipe, foreseen) {
    if (!this.#seat.orders.isReady || !this.#field.hasView) return;
    foreseen.number = this.#seat.orders.select(slot, recipe);
    this.#squads[slot] = foreseen;
    if (slot !== SELECTED) return;
    this.#foreign = undefined;
    this.version++;
  }
}
