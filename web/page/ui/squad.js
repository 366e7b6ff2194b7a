// The panel that says what is selected.

import { produces } from "../input/actions.js";
import { colourOfBar, readBar } from "../model/bars.js";
import { NEUTRAL } from "../model/palette.js";
import { listOf } from "../model/rules.js";
import { progressOf } from "../model/sites.js";
import { capitalised } from "../net/wording.js";
import { COMPACT, byId, counted, make, meter, rebuild, tinted } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { Kind } from "../model/rules.js" */
/** @import { Stage } from "../stage.js" */

/** How many of a queue's first items are shown beside its last, until the player asks for all. */
const FIRST_QUEUED = 6;
const FIRST_QUEUED_COMPACT = 1;

/**
 * @param {App} app
 * @param {Stage} stage
 */
export function updateSquad(app, stage) {
  const { selection, colours } = stage;
  const census = selection.census();
  const colour = colours[selection.owner ?? 0] ?? NEUTRAL;
  const total = census.reduce((sum, [, count]) => sum + count, 0);
  const [slot] = total === 1 ? selection.slots() : [];
  const portrait = (/** @type {Kind} */ kind) => app.renderer.portrait(kind, colour);
  const { isGuess } = selection.squad;
  byId("squad").hidden = total === 0 && !isGuess;
  tinted(byId("squad"), colour);

  const counts = census.map(([kind, count]) => [kind.number, kind.shape, count]);
  rebuild(byId("squad-kinds"), [counts, colour], () =>
    census.map(([kind, count]) => {
      const chip = make("button", "chip", portrait(kind), total > 1 && make("b", "", counted(count)));
      chip.title = kind.title;
      chip.addEventListener("click", ({ shiftKey }) => selection.keep((other) => (other === kind.number) !== shiftKey));
      return chip;
    }),
  );
  const title = census.length === 1 ? census[0][0].title : `${counted(total)} units`;
  const owner = app.session.nameOf(selection.owner ?? 0);
  const facts = slot === undefined ? undefined : factsOf(stage, slot);
  const gauges = slot === undefined ? [] : gaugesOf(stage, slot);
  const states = statesOf(selection.squad);
  rebuild(byId("squad-facts"), [title, owner, facts, gauges, isGuess, states], () => [
    make("h3", "", isGuess ? "Counting…" : title, make("span", "name owner", owner)),
    states !== "" && make("p", "states", states),
    facts?.bar && make("div", "gauge", meter(facts.bar.share), facts.bar.words),
    ...gauges.map(({ share, words, tint }) => make("div", "gauge", tinted(meter(share), tint), words)),
    facts && make("p", facts.isSite ? "site" : "stats", facts.words),
  ]);
  updateQueue(stage, portrait);
}

/**
 * Such as `Holding`, or `12 holding  ·  3 carried or inactive`.
 * @param {import("../model/squad.js").Squad} squad
 */
function statesOf({ size, holding, inactive }) {
  const state = (/** @type {number} */ count, /** @type {string} */ words) =>
    count > 0 && (count === size ? capitalised(words) : `${counted(count)} ${words}`);
  return [state(holding, "holding"), state(inactive, "carried or inactive")].filter(Boolean).join("  ·  ");
}

/**
 * @param {Stage} stage
 * @param {number} slot
 */
function factsOf({ field }, slot) {
  const { units } = field;
  const kind = field.kindAt(slot);
  const progress = progressOf(field, slot);
  if (progress) {
    const { share, seconds } = progress;
    const work = produces(kind) ? "It can produce" : "It starts to work";
    const bar = { share, words: `${Math.floor(100 * share)}% built` };
    return { bar, words: `${work} once it is built, in ${Math.ceil(seconds)} s`, isSite: true };
  }
  const health = units.health[slot];
  const isKnown = kind.health > 0 && health >= 0;
  const bar = isKnown && { share: health / kind.health, words: `${counted(health)} / ${counted(kind.health)}` };
  return { bar, words: statsOf(kind), isSite: false };
}

/**
 * The game's own bars of a unit.
 * @param {Stage} stage
 * @param {number} slot
 */
function gaugesOf({ field: { rules, units } }, slot) {
  return rules.presentation.bars.flatMap((bar) => {
    const reading = readBar(bar, units, slot);
    if (!reading) return [];
    const words = `${bar.label} ${counted(reading.now)} / ${counted(reading.most)}`;
    return [{ share: reading.share, words, tint: colourOfBar(bar) }];
  });
}

/** @param {Kind} kind */
export function statsOf({ weapon, speed, domain, income, sight }) {
  const parts = [
    weapon && `Damage ${weapon.damage}`,
    weapon && `Range ${weapon.range}`,
    income > 0 && `Income ${income}/s`,
    domain !== "Static" && `Speed ${Math.round(speed * 10) / 10}`,
    !weapon && sight && `Sight ${sight}`,
  ];
  return parts.filter(Boolean).join("  ·  ");
}

/**
 * Shows the longest queue of the selected factories. Each item is a button that cancels it.
 * @param {Stage} stage
 * @param {(kind: Kind) => HTMLElement} portrait
 */
function updateQueue({ field, selection, commander }, portrait) {
  const { units, rules } = field;
  const slots = selection.census().some(([kind]) => produces(kind)) ? selection.slots() : [];
  const factories = slots.flatMap((slot) => units.detail("factory", units.id[slot]) ?? []);
  const [factory] = factories.sort((a, b) => listOf(b.queue).length - listOf(a.queue).length);
  const queue = listOf(factory?.queue).map((kind) => rules.kinds[kind]);
  const element = byId("queue");
  element.hidden = queue.length === 0;
  const few = COMPACT.matches ? FIRST_QUEUED_COMPACT : FIRST_QUEUED;
  if (queue.length <= few + 1) element.classList.remove("whole");
  if (queue.length === 0) return;
  const canCancel = commander.isInCommand && rules.orders.has("CancelItem");
  const shown = element.classList.contains("whole") ? queue.length : few;
  const first = [...queue.keys()].slice(0, -1).slice(0, shown);
  const skipped = queue.length - first.length - 1;
  const item = (/** @type {number} */ index) => {
    const kind = queue[index];
    if (!canCancel) return make("li", "", portrait(kind));
    const button = make("button", "", portrait(kind));
    button.title = button.ariaLabel = `Cancel item ${index + 1}: ${kind.title}`;
    button.addEventListener("click", () => commander.cancelItem(index, kind));
    return make("li", "", button);
  };
  rebuild(element, [queue.map((kind) => [kind.number, kind.shape]), shown, selection.owner, canCancel], () => [
    ...first.map(item),
    skipped > 0 && make("li", "more", moreButton(element, skipped)),
    item(queue.length - 1),
  ]);
  const share = factory.done ? 1 - (factory.done - units.tick) / queue[0].build_time : 0;
  element.style.setProperty("--share", String(Math.max(0, Math.min(1, share))));
}

/**
 * @param {HTMLElement} queue
 * @param {number} skipped
 */
function moreButton(queue, skipped) {
  const button = make("button", "", `+${skipped}`);
  button.title = button.ariaLabel = "Show the whole queue";
  button.addEventListener("click", () => queue.classList.add("whole"));
  return button;
}
