// Fits the help to the game: it lists no order that the game lacks, and adds the game's own buttons.

import { buttonsOf, hasField } from "../input/actions.js";
import { wishOf } from "../input/buttons.js";
import { byId, make, rebuild } from "./dom.js";

/** @import { Rules } from "../model/rules.js" */

/** @param {Rules} rules */
export function fitHelp(rules) {
  // An entry names the order or the field that it needs.
  for (const term of byId("help").querySelectorAll("dt")) {
    const { needs } = term.dataset;
    if (needs === undefined) continue;
    const isLacking = !rules.orders.has(needs) && !hasField(rules, needs);
    for (const element of [term, term.nextElementSibling]) element?.toggleAttribute("hidden", isLacking);
  }
  const buttons = buttonsOf(rules);
  byId("game-help").hidden = buttons.length === 0;
  rebuild(byId("game-controls"), null, () =>
    buttons.flatMap(({ title, key, aims, button, lostKey }) => {
      const steps = [button.kind !== null && "choose a kind", aims && wishOf(button)].filter(Boolean).join(", then ");
      const how = steps && `${steps[0].toUpperCase()}${steps.slice(1)}${button.right_click ? ", or right-click it" : ""}.`;
      const words = [how, button.hint, lostKey?.reason].filter(Boolean).join(" ");
      return [make("dt", "", key !== "" && make("kbd", "", key), ` ${title}`), make("dd", "", words)];
    }),
  );
}
