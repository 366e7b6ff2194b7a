// The panel that says what is selected, and the control groups above it.

import { NEUTRAL } from "../model/palette.js";
import { listOf } from "../model/rules.js";
import { byId, counted, make, meter, rebuild, tinted } from "./dom.js";

/** @import { App } from "../app.js" */
/** @import { Kind } from "../model/rules.js" */
/** @import { Stage } from "../stage.js" */

const QUEUE_SHOWN = 7;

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
  byId("squad").hidden = total === 0;
  tinted(byId("squad"), colour);

  const counts = census.map(([kind, count]) => [kind.number, count]);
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
  rebuild(byId("squad-facts"), [title, owner, facts], () => [
    make("h3", "", title, make("span", "name owner", owner)),
    facts?.bar && make("div", "gauge", meter(facts.bar.share), facts.bar.words),
    facts && make("p", "", facts.words),
  ]);
  updateQueue(stage, portrait);
  updateGroups(app, stage);
}

/**
 * @param {Stage} stage
 * @param {number} slot
 */
function factsOf({ field }, slot) {
  const { units } = field;
  const kind = field.kindAt(slot);
  const done = units.detail("construction", units.id[slot])?.done;
  const built = 1 - (done - units.tick) / kind.build_time;
  const health = units.health[slot];
  let bar;
  if (done !== undefined) bar = { share: built, words: `${Math.floor(100 * built)}% built` };
  else if (kind.health && health >= 0)
    bar = { share: health / kind.health, words: `${counted(health)} / ${counted(kind.health)}` };
  return { bar, words: statsOf(kind) };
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
 * Shows the longest queue of the selected factories.
 * @param {Stage} stage
 * @param {(kind: Kind) => HTMLElement} portrait
 */
function updateQueue({ field: { units, rules }, selection }, portrait) {
  const factories = selection.ids((kind) => kind.produces.length > 0).map((id) => units.detail("factory", id));
  const [factory] = factories.sort((a, b) => listOf(b?.queue).length - listOf(a?.queue).length);
  const queue = listOf(factory?.queue);
  const element = byId("queue");
  element.hidden = queue.length === 0;
  rebuild(element, [queue, selection.owner], () => [
    ...queue.slice(0, QUEUE_SHOWN).map((kind) => make("li", "", portrait(rules.kinds[kind]))),
    queue.length > QUEUE_SHOWN && make("li", "more", `+${queue.length - QUEUE_SHOWN}`),
  ]);
  const share =
    factory?.done && queue.length > 0 ? 1 - (factory.done - units.tick) / rules.kinds[queue[0]].build_time : 0;
  element.style.setProperty("--share", String(Math.max(0, Math.min(1, share))));
}

/**
 * @param {App} app
 * @param {Stage} stage
 */
function updateGroups({ session }, { selection }) {
  const sizes = [...selection.groups].map(([digit, squad]) => [digit, selection.ids(undefined, squad).length]);
  const groups = sizes.filter(([, size]) => size > 0).sort(([a], [b]) => a - b);
  rebuild(byId("groups"), groups, () =>
    groups.map(([digit, size]) => {
      const button = make("button", "", make("kbd", "", String(digit)), counted(size));
      button.addEventListener("click", () => selection.recall(digit, session.player ?? 0));
      return button;
    }),
  );
}
