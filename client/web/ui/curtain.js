// The screen for when there is no match to show.

import { byId, setText } from "./dom.js";

/**
 * @param {string} title
 * @param {string} text
 */
export function showCurtain(title, text) {
  setText(byId("curtain-title"), title);
  setText(byId("curtain-text"), text);
  byId("curtain").hidden = false;
}

export function hideCurtain() {
  byId("curtain").hidden = true;
}
