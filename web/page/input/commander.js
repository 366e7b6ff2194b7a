// Turns what the player points at and presses into orders.

import { GivenOrders } from "../model/given.js";
import { middleOf, isFreeSite, unitAt } from "../model/picking.js";
import { hasSite, secondsUntilBuilt } from "../model/sites.js";
import { FORMATIONS, STANCES, actionsFor, canHit, isStandard, moves, numbersOf, produces, takesFormation } from "./actions.js";

/** @import { Kind } from "../model/rules.js" */
/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */
/** @import { Action } from "./actions.js" */

/** @typedef {(kind: Kind) => boolean} KindTest */

/** How many pixels beside a unit a click may land. */
const SLACK = 5;
/** To a finger, every unit has at least this radius in pixels. */
const FINGER = 22;
const BATCH = 5;

export class Commander {
  /** @type {Action | undefined} It waits for a click on the map. */
  armed;
  /** @type {[left: number, top: number] | undefined} The pointer, while it is over the map. */
  cursor;
  /** The id of the unit under it, or 0. */
  hovered = 0;
  /** How the groups that it sends are to march. */
  formation = FORMATIONS[0];
  /** @type {[from: [number, number], to: [number, number]] | undefined} The line that is being drawn on the map. */
  line;

  #session;
  #stage;
  #warn;
  #given;
  /** Whether the armed action has had a point, and is still armed only because that one was queued. */
  #isChaining = false;
  /** @type {number | undefined} The version of the selection for which the Queue switch is on. */
  #queueingFor;
  /** @type {{version: number, name: string} | undefined} The stance that a selection was last given. */
  #stanceGiven;

  /**
   * @param {Session} session
   * @param {Stage} stage
   * @param {(text: string) => void} warn
   */
  constructor(session, stage, warn) {
    this.#session = session;
    this.#stage = stage;
    this.#warn = warn;
    this.#given = new GivenOrders((sequence) => session.orders.unacked.isOpen(sequence));
  }

  /** Whether the selection takes this player's orders. */
  get isInCommand() {
    const { player, state } = this.#session;
    return this.#stage.selection.owner === player && (state === "open" || state === "lost");
  }

  get actions() {
    const { field, selection } = this.#stage;
    const kinds = this.isInCommand ? selection.kinds : [];
    return actionsFor(field.rules, kinds).filter(({ order }) => order !== "CancelSite" || hasSite(field, selection));
  }

  /** The stance that the selection was given, or else that of a unit of it in view that is not free. */
  get stance() {
    const { field, selection } = this.#stage;
    const given = this.#stanceGiven?.version === selection.version ? this.#stanceGiven.name : undefined;
    const holder = field.units.holdersOf("combat_stance").find((id) => selection.members.has(id));
    const name = given ?? (holder === undefined ? undefined : field.units.detail("combat_stance", holder));
    return STANCES.find((it) => it.name === name) ?? STANCES[0];
  }

  /** Whether orders are queued without Shift. That ends with the selection, so it cannot be left on by mistake. */
  get isQueueing() {
    return this.#queueingFor === this.#stage.selection.version;
  }

  /** The order that a drawn line would give: the armed one, or else a move. There is none unless it takes a line. */
  get lineOrder() {
    const order = this.armed?.order ?? "Move";
    return this.#hasAny(moves) && takesFormation(this.#stage.field.rules, order) ? order : undefined;
  }

  get pings() {
    return this.#given.pings;
  }

  /** The orders that a pause or a lost connection holds up. */
  get waiting() {
    return this.#isHeldUp() ? this.#given.unanswered : [];
  }

  /** @param {number} slot */
  isHostile(slot) {
    return this.#session.player !== null && !this.#session.isAlly(this.#stage.field.units.player[slot]);
  }

  /**
   * The slot of the unit at a point of the screen.
   * @param {[left: number, top: number]} place
   * @param {boolean} [byFinger]
   */
  unitUnder(place, byFinger = false) {
    const { field, camera } = this.#stage;
    return unitAt(field, camera.toWorld(...place), SLACK / camera.zoom, byFinger ? FINGER / camera.zoom : 0);
  }

  /** Notes what is under the pointer, and drops an armed action that no selected unit can do any more. */
  refresh() {
    const slot = this.cursor && this.unitUnder(this.cursor);
    this.hovered = slot === undefined ? 0 : this.#stage.field.units.id[slot];
    if (this.armed && !this.#hasAny(this.armed.suits)) this.#arm(undefined);
    if (!this.isQueueing && this.#queueingFor !== undefined) this.#stopQueueing();
  }

  /** Where the building that is being placed would stand. */
  site() {
    const kind = this.armed?.kind;
    if (!kind || !this.cursor) return undefined;
    const [x, y] = this.#stage.camera.toWorld(...this.cursor);
    return { kind, x, y, isFree: isFreeSite(this.#stage.field, x, y, kind) };
  }

  /**
   * Why an action cannot be given yet, if the page can tell.
   * @param {Action} action
   */
  obstacleTo({ order, suits }) {
    if (order === "CancelSite") return undefined;
    const seconds = secondsUntilBuilt(this.#stage.field, this.#stage.selection, suits);
    return seconds === undefined ? undefined : `Still being built: ready in ${Math.ceil(seconds)} s`;
  }

  toggleQueueing() {
    if (this.isQueueing) this.#stopQueueing();
    else if (this.isInCommand) this.#queueingFor = this.#stage.selection.version;
  }

  nextFormation() {
    this.formation = FORMATIONS[(FORMATIONS.indexOf(this.formation) + 1) % FORMATIONS.length];
  }

  releaseShift() {
    if (this.#isChaining && !this.isQueueing) this.#arm(undefined);
  }

  /** Drops the armed action and turns the Queue switch off. Gives whether there was either. */
  cancel() {
    const hadAny = this.armed !== undefined || this.isQueueing;
    this.#arm(undefined);
    this.#stopQueueing();
    return hadAny;
  }

  /**
   * A button or its key.
   * @param {Action} action
   * @param {boolean} shift
   */
  trigger(action, shift) {
    const { order, suits, kind, aims } = action;
    const obstacle = this.obstacleTo(action);
    if (obstacle) return this.#warn(obstacle);
    this.#arm(aims ? action : undefined);
    if (aims) return;
    if (kind) this.#give(order, suits, { kind: kind.name, count: shift ? BATCH : 1 });
    else if (order === "SetStance") this.#nextStance(suits);
    else if (order === "Cancel" || order === "CancelSite") this.#give(order, suits, null);
    else this.#give(order, suits, { queue: shift || this.isQueueing });
  }

  /**
   * Takes an item out of the selected factories' queues.
   * @param {number} index
   * @param {Kind} kind
   */
  cancelItem(index, kind) {
    this.#give("CancelItem", produces, { index, kind: kind.name });
  }

  /**
   * Gives the armed action its point. One that is queued stays armed, for the next point.
   * @param {[number, number]} point
   * @param {number | undefined} slot The unit there.
   * @param {boolean} shift
   */
  aim(point, slot, shift) {
    if (!this.armed) return;
    const { order, suits, kind } = this.armed;
    const { field } = this.#stage;
    const to = field.ground.nearest(...point);
    const queue = shift || this.isQueueing;
    if (kind && !isFreeSite(field, ...to, kind)) return this.#warn("There is no room there");
    if (order === "Follow" && slot === undefined) return this.#warn("Pick a unit to follow");
    this.#spend(queue);
    if (kind) {
      this.#give(order, suits, { kind: kind.name, at: to, queue });
    } else if (order === "Follow" && slot !== undefined) {
      this.#give(order, suits, { target: field.units.id[slot], queue });
    } else {
      const attacks = this.#attack(order === "AttackMove" ? slot : undefined, queue);
      this.#sendTo(order, (it) => suits(it) && !attacks(it), to, queue);
    }
  }

  /**
   * A right click or a tap. It cancels an armed action. Else a friend there is followed. Or those who can hit an
   * enemy there attack it, the others who move go there, and the other factories rally there.
   * @param {[number, number]} point
   * @param {number | undefined} slot The unit there.
   * @param {boolean} shift
   */
  direct(point, slot, shift) {
    if (this.armed) return this.#arm(undefined);
    const { ground, rules } = this.#stage.field;
    const to = ground.nearest(...point);
    const queue = shift || this.isQueueing;
    const attacks = this.#attack(slot, queue);
    if (slot !== undefined && this.#isLeader(slot) && this.#hasAny(moves)) {
      return this.#give("Follow", moves, { target: this.#stage.field.units.id[slot], queue });
    }
    const march = rules.orders.has("Move") ? "Move" : [...rules.orders.keys()].find((order) => !isStandard(order));
    if (march) this.#sendTo(march, (kind) => moves(kind) && !attacks(kind), to, queue);
    this.#sendTo("Rally", (kind) => produces(kind) && !moves(kind) && !attacks(kind), to, queue);
  }

  /**
   * Sends those who move to stand on a line.
   * @param {[number, number]} from
   * @param {[number, number]} to
   * @param {boolean} shift
   */
  standOn(from, to, shift) {
    const order = this.lineOrder;
    if (!order) return;
    const { ground } = this.#stage.field;
    const [a, b] = [ground.nearest(...from), ground.nearest(...to)];
    const queue = shift || this.isQueueing;
    if (this.armed) this.#spend(queue);
    const middle = [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
    this.#give(order, moves, { to: middle, span: [b[0] - a[0], b[1] - a[1]], formation: "Line", queue });
  }

  /** @param {KindTest} suits */
  #nextStance(suits) {
    const { name } = STANCES[(STANCES.indexOf(this.stance) + 1) % STANCES.length];
    this.#stanceGiven = { version: this.#stage.selection.version, name };
    this.#give("SetStance", suits, { stance: name });
  }

  /**
   * The armed action has had its target. One that is queued stays armed.
   * @param {boolean} queue
   */
  #spend(queue) {
    if (queue) this.#isChaining = true;
    else this.#arm(undefined);
  }

  /** @param {Action | undefined} action */
  #arm(action) {
    this.armed = action;
    this.#isChaining = false;
  }

  /**
   * Whether a right click on a unit follows it: it is a friend that moves, and is not selected itself.
   * @param {number} slot
   */
  #isLeader(slot) {
    const { field, selection } = this.#stage;
    const isFriend = this.#session.isAlly(field.units.player[slot]) && moves(field.kindAt(slot));
    return isFriend && !selection.members.has(field.units.id[slot]) && field.rules.orders.has("Follow");
  }

  #isHeldUp() {
    const { state, phase } = this.#session;
    return state === "lost" || (state === "open" && phase !== "Running");
  }

  #stopQueueing() {
    this.#queueingFor = undefined;
    if (this.#isChaining) this.#arm(undefined);
  }

  /** @param {KindTest} suits */
  #hasAny(suits) {
    return this.isInCommand && this.#stage.selection.kinds.some(suits);
  }

  /**
   * Has those who can hit a unit attack it, if it is an enemy, and gives the test of who they are.
   * @param {number | undefined} slot
   * @param {boolean} queue
   * @returns {KindTest}
   */
  #attack(slot, queue) {
    const { field } = this.#stage;
    if (slot === undefined || !this.isHostile(slot) || !field.rules.orders.has("Attack")) return () => false;
    const target = field.kindAt(slot);
    const attacks = (/** @type {Kind} */ kind) => canHit(kind, target);
    this.#give("Attack", attacks, { target: field.units.id[slot], queue });
    return attacks;
  }

  /**
   * Gives an order that takes a point.
   * @param {string} order
   * @param {KindTest} suits
   * @param {[number, number]} to
   * @param {boolean} queue
   */
  #sendTo(order, suits, to, queue) {
    const { rules } = this.#stage.field;
    const names = rules.orders.get(order);
    const style = takesFormation(rules, order) ? this.formation.fields : {};
    if (names) this.#give(order, suits, isStandard(order) ? { to, queue, ...style } : ownFields(names, to, queue));
  }

  /**
   * Every order leaves here, for the selected units whose kind suits it. Without any it is not sent.
   * @param {string} order
   * @param {KindTest} suits
   * @param {Record<string, any> | null} fields
   */
  #give(order, suits, fields) {
    if (!this.#hasAny(suits)) return;
    const { field, selection } = this.#stage;
    const { number, size, isGuess } = selection.squad;
    const command = { name: order, squad: number, kinds: numbersOf(selection.kinds, suits), fields };
    const units = isGuess ? field.unitsOnMinimap : size;
    const sequence = this.#session.orders.command(command, { units, isGuess });
    if (sequence !== undefined) this.#note(sequence, order, suits, fields ?? {});
  }

  /**
   * @param {number} sequence
   * @param {string} order
   * @param {KindTest} suits
   * @param {Record<string, any>} fields
   */
  #note(sequence, order, suits, fields) {
    const { field, selection } = this.#stage;
    const { units, rules } = field;
    const kinds = numbersOf(selection.kinds, suits);
    // Only an order that waits is drawn with a line from its units.
    const slots = this.#isHeldUp() ? selection.slots().filter((slot) => suits(field.kindAt(slot))) : [];
    const target = units.slotOf(fields.target);
    const goal = target === undefined ? Object.values(fields).find(Array.isArray) : [units.x[target], units.y[target]];
    const given = {
      sequence,
      order,
      troop: `${selection.version} ${kinds}`,
      queue: fields.queue,
      kind: order === "CancelItem" ? undefined : rules.kinds.find(({ name }) => name === fields.kind),
      count: fields.count ?? 1,
      from: pointOf(middleOf(field, slots)),
      to: pointOf(goal),
    };
    this.#given.add(given, performance.now() / 1000);
  }
}

/** @param {number[] | undefined} pair */
function pointOf(pair) {
  return pair && { x: pair[0], y: pair[1] };
}

/**
 * A game's own order is taken to want a point in its first field.
 * @param {string[]} names
 * @param {[number, number]} point
 * @param {boolean} queue
 */
function ownFields(names, point, queue) {
  const first = names.find((name) => name !== "queue");
  return { ...(first && { [first]: point }), ...(names.includes("queue") && { queue }) };
}
