// Unpacks the fields that JSON carries as bytes.

/**
 * Calls `visit` for each of a view's moves.
 * @param {string} base64
 * @param {(id: number, x: number, y: number) => void} visit
 */
export function eachMove(base64, visit) {
  const bytes = atob(base64);
  let place = 0;
  const unsigned = () => {
    let number = 0;
    for (let shift = 0; shift < 35 && place < bytes.length; shift += 7) {
      const byte = bytes.charCodeAt(place++);
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number >>> 0;
    }
    throw new RangeError("a view's moves are cut");
  };
  const signed = () => {
    const number = unsigned();
    return (number >>> 1) ^ -(number & 1);
  };
  for (let id = 0; place < bytes.length;) {
    id += unsigned();
    visit(id, signed(), signed());
  }
}

/** @param {string} base64 */
export function bytesOf(base64) {
  return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
}

/**
 * Undoes base64 and raw DEFLATE.
 * @param {string} base64
 */
export function inflate(base64) {
  return inflateBytes(bytesOf(base64));
}

/**
 * Undoes raw DEFLATE.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
export async function inflateBytes(bytes) {
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
