// JSON under a prefix in a browser's storage. Where that is forbidden or full, nothing is kept.

export class JsonStorage {
  #storage;
  #prefix;

  /**
   * @param {() => Storage} storage
   * @param {string} prefix
   */
  constructor(storage, prefix) {
    this.#storage = storage;
    this.#prefix = prefix;
  }

  keys() {
    try {
      const own = Object.keys(this.#storage()).filter((key) => key.startsWith(this.#prefix));
      return own.map((key) => key.slice(this.#prefix.length));
    } catch {
      return [];
    }
  }

  /** @param {string} key */
  get(key) {
    try {
      return JSON.parse(this.#storage().getItem(this.#prefix + key) ?? "null");
    } catch {
      return null;
    }
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    try {
      this.#storage().setItem(this.#prefix + key, JSON.stringify(value));
    } catch (error) {
      console.warn("something will not survive a reload", error);
    }
  }

  /** @param {string} key */
  remove(key) {
    try {
      this.#storage().removeItem(this.#prefix + key);
    } catch {
      // A storage that is forbidden has kept nothing.
    }
  }
}
