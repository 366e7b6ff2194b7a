// Starts the page, or says why it cannot.

import { App } from "./app.js";
import { Renderer } from "./draw/renderer.js";
import { Identity } from "./net/identity.js";
import { Link } from "./net/link.js";
import { showSplash } from "./ui/splash.js";
import { byId } from "./ui/dom.js";

/** @returns {App | undefined} */
function start() {
  const link = Link.take();
  if (!link) {
    showSplash("No match in this link", "Open the whole link that the server printed. It ends in #MATCH/SECRET.");
    return undefined;
  }
  const canvas = byId("map", HTMLCanvasElement);
  // This comes before the hello, so a browser that cannot play takes no seat.
  const renderer = Renderer.open(canvas, () => app?.wake());
  if (!renderer) {
    showSplash(
      "This browser has no WebGL2",
      "Phalanx draws with it. Turn on hardware acceleration, or try another browser.",
    );
    return undefined;
  }
  return new App(new Identity(link), canvas, renderer);
}

// Another link has been pasted, or Back leads from the replay to the result.
addEventListener("popstate", () => location.reload());

/** For the console and for tests: `(await import("./main.js")).app`. */
export const app = (() => {
  try {
    return start();
  } catch (error) {
    console.error(error);
    showSplash("The page could not start", String(error));
    return undefined;
  }
})();

// Firefox's WebDriver has modules of its own, where an import would start a second page.
Object.assign(window, { phalanx: app });
