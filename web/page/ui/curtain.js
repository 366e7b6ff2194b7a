// The screen for when there is no match to show.

import { byId, setText } from "./dom.js";

/** @import { App } from "../app.js" */

/**
 * @param {string} title
 * @param {string} text
 * @param {{label: string, act: () => void}} [action]
 */
export function showCurtain(title, text, action) {
  setText(byId("curtain-title"), title);
  setText(byId("curtain-text"), text);
  const button = byId("curtain-action");
  button.hidden = !action;
  button.onclick = action?.act ?? null;
  setText(button, action?.label ?? "");
  byId("curtain").hidden = false;
}

/** @param {App} app */
export function updateCurtain({ session, stage, identity }) {
  const { state, trouble } = session;
  const { link } = identity;
  const back = link.wantsReplay ? { label: "Back to the result", act: () => link.goTo("result") } : undefined;
  if (state === "dismissed") {
    const retake = session.isReplaced && { label: "Take the seat back", act: () => session.takeSeatBack() };
    showCurtain(session.welcome ? "Disconnected" : "Cannot join", trouble, retake || back);
  } else if (stage || session.end) {
    byId("curtain").hidden = true;
  } else {
    showCurtain("Connecting", trouble || (state === "lost" ? "The server does not answer yet." : ""), back);
  }
}
