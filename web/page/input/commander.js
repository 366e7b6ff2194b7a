// Turns what the player points at and presses into orders.

import { isFreeSite, unitAt } from "../model/picking.js";
import { hasSite, secondsUntilBuilt } from "../model/sites.js";
import { NEUTRAL_PLAYER } from "../net/protocol.js";
import { FORMATIONS, STANCES, actionsFor, buttonsOf, canHit, guessedFields, guessedOrders } from "./actions.js";
import { isStandard, moves, produces, takesFormation } from "./actions.js";
import { accepts, fieldsOf, needsNoUnits, wishOf } from "./buttons.js";
import { Dispatcher } from "./dispatcher.js";

/** @import { Kind } from "../model/rules.js" */
/** @import { Session } from "../net/session.js" */
/** @import { Stage } from "../stage.js" */
/** @import { Action } from "./actions.js" */
/** @import { Target } from "./buttons.js" */
/** @import { KindTest } from "./dispatcher.js" */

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
  #dispatcher;
  /** @type {{version: number, action: Action} | undefined} The chooser that is open, and for which selection. */
  #choosing;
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
    this.#dispatcher = new Dispatcher(session, stage);
  }

  /** Whether the selection takes this player's orders. */
  get isInCommand() {
    const { player, state } = this.#session;
    return this.#stage.selection.owner === player && (state === "open" || state === "lost");
  }

  get actions() {
    const { field, selection } = this.#stage;
    if (!this.#isPlaying()) return [];
    const kinds = this.isInCommand ? selection.kinds : [];
    const isDue = (/** @type {Action} */ it) => it.button || it.order !== "CancelSite" || hasSite(field, selection);
    return this.chooser?.choices ?? actionsFor(field.rules, kinds).filter(isDue);
  }

  /** The action whose kinds are on offer in place of all other actions. It closes with the selection. */
  get chooser() {
    return this.#choosing?.version === this.#stage.selection.version ? this.#choosing.action : undefined;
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
    if (this.armed?.button) return undefined;
    const order = this.armed?.order ?? "Move";
    return this.#hasAny(moves) && takesFormation(this.#stage.field.rules, order) ? order : undefined;
  }

  get pings() {
    return this.#dispatcher.pings;
  }

  /** The orders that a pause or a lost connection holds up. */
  get waiting() {
    return this.#dispatcher.waiting;
  }

  /** @param {number} slot */
  isHostile(slot) {
    const side = this.#targetAt(slot)?.side;
    // The standard attack can be aimed at what is neutral.
    const isPrey = side === "enemy" || (side === "neutral" && this.#stage.field.rules.orders.has("Attack"));
    return this.#session.player !== null && isPrey;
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
    if (this.armed && !this.#canDo(this.armed)) this.#arm(undefined);
    if (this.chooser && !this.#canDo(this.chooser)) this.#choosing = undefined;
    if (!this.isQueueing && this.#queueingFor !== undefined) this.#stopQueueing();
  }

  /** Where the building that is being placed would stand. */
  site() {
    const kind = this.armed?.kind;
    if (!kind || !this.cursor || this.armed?.button?.point === null) return undefined;
    const [x, y] = this.#stage.camera.toWorld(...this.cursor);
    return { kind, x, y, isFree: isFreeSite(this.#stage.field, x, y, kind) };
  }

  /**
   * Why an action cannot be given yet, if the page can tell.
   * @param {Action} action
   */
  obstacleTo({ order, suits, button }) {
    if (button || order === "CancelSite") return undefined;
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

  /** Drops the armed action, closes the chooser and turns the Queue switch off. Gives whether there was any. */
  cancel() {
    const hadAny = this.armed !== undefined || this.chooser !== undefined || this.isQueueing;
    this.#choosing = undefined;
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
    this.#arm(aims && !action.choices ? action : undefined);
    if (action.choices) this.#choosing = { version: this.#stage.selection.version, action };
    if (aims || action.choices) return;
    if (action.button) this.#press(action, { queue: shift || this.isQueueing });
    else if (kind) this.#give(order, suits, { kind: kind.name, count: shift ? BATCH : 1 });
    else if (order === "SetStance") this.#nextStance(suits);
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
    const { armed } = this;
    if (!armed) return;
    const { order, suits, kind, button } = armed;
    const { field } = this.#stage;
    const to = field.ground.nearest(...point);
    const queue = shift || this.isQueueing;
    if (button) {
      const target = this.#targetAt(slot);
      if (button.unit !== null && !accepts(button, target)) return this.#warn(`${armed.title}: ${wishOf(button)}`);
      this.#spend(queue);
      return this.#press(armed, { point: to, target, queue });
    }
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
   * A right click or a tap. It cancels an armed action. Else each selected kind does the first that it can of these:
   * a button's order for the unit there, an attack on it, following it, a button's order for the point, a move, a rally.
   * @param {[number, number]} point
   * @param {number | undefined} slot The unit there.
   * @param {boolean} shift
   */
  direct(point, slot, shift) {
    this.#choosing = undefined;
    if (this.armed) return this.#arm(undefined);
    const { ground, rules } = this.#stage.field;
    const to = ground.nearest(...point);
    const queue = shift || this.isQueueing;
    const aim = { point: to, target: this.#targetAt(slot), queue };
    const quick = buttonsOf(rules).filter(({ button }) => button.right_click);
    const atUnit = quick.filter(({ button }) => button.unit !== null && accepts(button, aim.target));
    const atPoint = quick.filter(({ button }) => button.point !== null);

    const hasTarget = this.#pressFirst(atUnit, aim, () => false);
    const attacks = this.#attack(slot, queue, hasTarget);
    if (slot !== undefined && this.#isLeader(slot) && this.#hasAny(moves)) {
      return this.#give("Follow", (kind) => moves(kind) && !hasTarget(kind), { target: aim.target?.id, queue });
    }
    if (!this.isInCommand && atUnit.some(needsNoUnits)) return;
    const isBusy = this.#pressFirst(atPoint, aim, (kind) => hasTarget(kind) || attacks(kind));
    const march = rules.orders.has("Move") ? "Move" : guessedOrders(rules)[0];
    if (march) this.#sendTo(march, (kind) => moves(kind) && !isBusy(kind), to, queue);
    this.#sendTo("Rally", (kind) => produces(kind) && !moves(kind) && !isBusy(kind), to, queue);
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
    this.#choosing = undefined;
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

  #stopQueueing() {
    this.#queueingFor = undefined;
    if (this.#isChaining) this.#arm(undefined);
  }

  #isPlaying() {
    const { player, state } = this.#session;
    return player !== null && (state === "open" || state === "lost") && (this.isInCommand || !this.#stage.isOut);
  }

  /** @param {Action} action */
  #canDo(action) {
    return needsNoUnits(action) ? this.#isPlaying() : this.#hasAny(action.suits);
  }

  /** @param {KindTest} suits */
  #hasAny(suits) {
    return this.isInCommand && this.#stage.selection.kinds.some(suits);
  }

  /**
   * Has those who can hit a unit attack it, if it is an enemy, and gives the test of who they are.
   * @param {number | undefined} slot
   * @param {boolean} queue
   * @param {KindTest} [isBusy] Who is left out.
   * @returns {KindTest}
   */
  #attack(slot, queue, isBusy = () => false) {
    const { field } = this.#stage;
    if (slot === undefined || !this.isHostile(slot) || !field.rules.orders.has("Attack")) return () => false;
    const target = field.kindAt(slot);
    const attacks = (/** @type {Kind} */ kind) => canHit(kind, target) && !isBusy(kind);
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
    if (names) this.#give(order, suits, isStandard(order) ? { to, queue, ...style } : guessedFields(names, to, queue));
  }

  /**
   * Gives an order to the selected units whose kind suits it. Without any it is not sent.
   * @param {string} order
   * @param {KindTest} suits
   * @param {Record<string, any>} fields
   */
  #give(order, suits, fields) {
    if (this.#hasAny(suits)) this.#dispatcher.send(order, suits, fields);
  }

  /**
   * Gives the order of a button that the game declares.
   * @param {Action} action
   * @param {Parameters<typeof fieldsOf>[2]} aim
   */
  #press(action, aim) {
    const { order, suits, button } = action;
    if (!button || !this.#canDo(action)) return;
    this.#dispatcher.send(order, suits, fieldsOf(action, button, aim), button.unit === null ? 0 : aim.target?.id);
  }

  /**
   * Gives each selected kind the first of some buttons that a right click presses, and gives the test of who got one.
   * @param {Action[]} actions
   * @param {Parameters<typeof fieldsOf>[2]} aim
   * @param {KindTest} isBusy Who has had an order from this click already.
   */
  #pressFirst(actions, aim, isBusy) {
    return actions.reduce((/** @type {KindTest} */ hasOrder, action) => {
      const suits = (/** @type {Kind} */ kind) => action.suits(kind) && !hasOrder(kind);
      if (this.#hasAny(suits) || (!this.isInCommand && action === actions.find(needsNoUnits))) {
        this.#press({ ...action, suits }, aim);
      }
      return (kind) => hasOrder(kind) || action.suits(kind);
    }, isBusy);
  }

  /**
   * @param {number | undefined} slot
   * @returns {Target | undefined}
   */
  #targetAt(slot) {
    if (slot === undefined) return undefined;
    const { field } = this.#stage;
    const player = field.units.player[slot];
    const side = player === NEUTRAL_PLAYER ? "neutral" : this.#session.isAlly(player) ? "ally" : "enemy";
    return { id: field.units.id[slot], kind: field.kindAt(slot), side };
  }
}
