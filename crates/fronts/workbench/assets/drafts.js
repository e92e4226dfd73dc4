// Unsaved text, kept in the browser so that it outlives the page and the server.

/** @typedef {{model: string, text: string, version: string}} Draft `version` is that of the file that was edited. */

export class Drafts {
  /** @param {string} folder Keeps apart the folders that were served at one address. */
  constructor(folder) {
    this.prefix = `draft ${folder} `;
  }

  /** @returns {string[]} */
  files() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    return keys.map((key) => key.slice(this.prefix.length));
  }

  /** @param {string} file @returns {Draft | null} */
  get(file) {
    return JSON.parse(localStorage.getItem(this.prefix + file) ?? "null");
  }

  /**
   * Says whether the browser had room.
   * @param {string} file
   * @param {Draft | null} draft
   */
  set(file, draft) {
    try {
      if (draft) localStorage.setItem(this.prefix + file, JSON.stringify(draft));
      else localStorage.removeItem(this.prefix + file);
      return true;
    } catch {
      return false;
    }
  }

  /** @param {(file: string) => void} listener Called when another tab has changed a file's draft. */
  watch(listener) {
    addEventListener("storage", ({ key }) => {
      if (key?.startsWith(this.prefix)) listener(key.slice(this.prefix.length));
    });
  }
}
