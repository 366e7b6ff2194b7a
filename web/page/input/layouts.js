// What a key means on any keyboard layout.

/** These count as typed, wherever a layout has them. */
const SIGNS = new Set(["+", "-", "?"]);

/**
 * A key's name: the Latin letter or the sign that it types, and else the letter that a US keyboard has in its place.
 * Letters are capitals.
 * @param {Pick<KeyboardEvent, "key" | "code">} event
 */
export function nameOf({ key, code }) {
  if (/^[a-z]$/i.test(key)) return key.toUpperCase();
  if (SIGNS.has(key)) return key;
  return /^Key([A-Z])$/.exec(code)?.[1] ?? key;
}

/**
 * The digit of a key in the top row or on the numpad, whatever it types.
 * @param {Pick<KeyboardEvent, "code">} event
 */
export function digitOf({ code }) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(code)?.[1];
  return digit === undefined ? undefined : Number(digit);
}

/**
 * Whether a key types a sign that is a control too, as the 6 does on AZERTY, and Shift and 1 on a Swiss keyboard.
 * @param {Pick<KeyboardEvent, "key">} event
 */
export function typesSign({ key }) {
  return SIGNS.has(key);
}
