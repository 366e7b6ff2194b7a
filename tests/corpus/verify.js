// node verify.js MODULE FOLDER: verifies every replay under a folder with the wasm32 build of this crate.

import { readFile, readdir } from "node:fs/promises";
import { join } from "node:path";

/**
 * The exports of src/wasm.rs.
 * @typedef {object} Verifier
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => void} resize_buffer
 * @property {() => number} buffer_start
 * @property {() => number} buffer_length
 * @property {() => number} verify
 */

/**
 * A view of the buffer. It is good until the next call, which may grow the memory.
 * @param {Verifier} verifier
 */
function buffer(verifier) {
  // WebAssembly hands an address over as a signed number.
  const start = verifier.buffer_start() >>> 0;
  return new Uint8Array(verifier.memory.buffer, start, verifier.buffer_length());
}

/**
 * Each replay gets an instance of its own, since a trap leaves one unusable.
 * @param {WebAssembly.Module} module
 * @param {Uint8Array} file
 * @returns {Promise<{ passed: boolean, report: string }>}
 */
async function verify(module, file) {
  // Without imports, so the simulation has no clock and no randomness to ask for.
  const { exports } = await WebAssembly.instantiate(module);
  const verifier = /** @type {Verifier} */ (exports);
  const report = () => new TextDecoder().decode(buffer(verifier));
  verifier.resize_buffer(file.length);
  buffer(verifier).set(file);
  try {
    const passed = verifier.verify() === 1;
    return { passed, report: report() };
  } catch (trap) {
    return { passed: false, report: `${trap}: ${report()}` };
  }
}

/**
 * @param {string} modulePath
 * @param {string} folder
 */
async function run(modulePath, folder) {
  const module = await WebAssembly.compile(await readFile(modulePath));
  const names = await readdir(folder, { recursive: true });
  const paths = names.filter((name) => name.endsWith(".replay")).map((name) => join(folder, name));
  if (paths.length === 0) {
    throw new Error(`there is no replay in ${folder}`);
  }
  let failed = 0;
  for (const path of paths.sort()) {
    const { passed, report } = await verify(module, await readFile(path));
    console.log(`${passed ? "ok" : "FAILED"} ${path}: ${report}`);
    failed += passed ? 0 : 1;
  }
  if (failed > 0) {
    throw new Error(`${failed} of ${paths.length} replays failed`);
  }
}

const [modulePath, folder, ...rest] = process.argv.slice(2);
if (modulePath === undefined || folder === undefined || rest.length > 0) {
  console.error("usage: node verify.js MODULE FOLDER");
  process.exitCode = 2;
} else {
  await run(modulePath, folder).catch((error) => {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  });
}
