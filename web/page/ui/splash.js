// The screen for when there is no match to show.

import { byId, setText } from "./dom.js";

/** @import { App } from "../app.js" */

/**
 * @param {string} title
 * @param {string} text
 * @param {{label: string, act: () => void}} [action]
 */
export function showSplash(title, text, action) {
  setText(byId("splash-title"), title);
  setText(byId("splash-text"), text);
  const button = byId("splash-action");
  button.hidden = !action;
  button.onclick = action?.act ?? null;
  setText(button, action?.label ?? "");
  byId("splash").hidden = false;
}

/** @param {App} app */
export function updateSplash({ session, stage, identity }) {
  const { state, trouble } = session;
  const { link } = identity;
  const back = link.wantsReplay ? { label: "Back to the result", act: () => link.goTo("result") } : undefined;
  if (state === "dismissed") {
    const retake = session.isReplaced && { label: "Take the seat back", act: () => session.takeSeatBack() };
    showSplash(session.welcome ? "Disconnected" : "Cannot join", trouble, retake || back);
  } else if (stage || session.end) {
    byId("splash").hidden = true;
  } else {
    showSplash("Connecting", trouble || (state === "lost" ? "The server does not answer yet." : ""), back);
  }
}
