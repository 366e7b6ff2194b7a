// Builds and updates elements. Every string goes in as text: nothing on this page parses markup.

import { css } from "../model/palette.js";

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id} of that type`);
  return /** @type {T} */ (found);
}

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...present(children));
  return element;
}

/**
 * Gives an element the `--tint` that its style uses.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {number | undefined} colour
 */
export function tinted(element, colour) {
  if (colour !== undefined) element.style.setProperty("--tint", css(colour));
  return element;
}

/**
 * A bar that is filled to a share.
 * @param {number} share
 */
export function meter(share) {
  const bar = make("span", "meter");
  bar.style.setProperty("--share", String(Math.max(0, Math.min(1, share))));
  return bar;
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {Element} button
 * @param {boolean} isPressed
 */
export function setPressed(button, isPressed) {
  button.setAttribute("aria-pressed", String(isPressed));
}

/** Whether the screen is as small as a phone's. The compact styles have the same test. */
export const COMPACT = matchMedia("(width < 900px), (height < 520px)");

/** @type {WeakMap<HTMLElement, string>} */
const sources = new WeakMap();

/**
 * Replaces an element's children if what they are made from has changed, so that a click on them isn't lost.
 * @param {HTMLElement} element
 * @param {unknown} source
 * @param {() => Child[]} build
 */
export function rebuild(element, source, build) {
  const key = JSON.stringify(source);
  if (sources.get(element) === key) return;
  sources.set(element, key);
  element.replaceChildren(...present(build()));
}

/** @param {Child[]} children */
function present(children) {
  return children.filter((child) => child !== false && child !== undefined);
}

/** The characters of a name that a sentence has room for. */
const BRIEF = 16;

/**
 * A name that is short enough to stand in a sentence.
 * @param {string} name
 */
export function brief(name) {
  const characters = [...name];
  return characters.length > BRIEF ? `${characters.slice(0, BRIEF - 1).join("")}…` : name;
}

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} number */
export function counted(number) {
  return NUMBERS.format(number);
}

/**
 * Such as `4:07` or `1:02:30`.
 * @param {number} seconds
 */
export function timed(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const two = (/** @type {number} */ part) => String(Math.floor(part) % 60).padStart(2, "0");
  return whole < 3600
    ? `${Math.floor(whole / 60)}:${two(whole)}`
    : `${Math.floor(whole / 3600)}:${two(whole / 60)}:${two(whole)}`;
}

/**
 * The time left for pausing. An hour or more is not worth showing.
 * @param {number | null | undefined} seconds
 */
export function pauseTimed(seconds) {
  return typeof seconds === "number" && seconds < 3600 ? timed(seconds) : "";
}
