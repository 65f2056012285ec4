// Keeps the visitor's texts in the page's address, so that they last through a reload and can be shared.
import { fromBase64 } from "./page.js";

/** @typedef {{ app: string, library: string, name: string, own: string }} Texts */

// Browsers limit how often the address may change. Until it has, the texts are in the tab's storage.
const DELAY = 400;
const KEY = "lang-playground";
let timer = 0;

/** A browser that blocks cookies throws at any use of the storage. @param {(storage: Storage) => any} use */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

/** @param {Texts} texts */
export function writeAddress(texts) {
  clearTimeout(timer);
  const bytes = new TextEncoder().encode(JSON.stringify(texts));
  history.replaceState(null, "", `#${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))}`);
  withStorage((storage) => storage.removeItem(KEY));
}

/** @param {Texts} texts */
export function keep(texts) {
  clearTimeout(timer);
  timer = window.setTimeout(() => writeAddress(texts), DELAY);
  withStorage((storage) => storage.setItem(KEY, JSON.stringify({ hash: location.hash, texts })));
}

/** Throws if the address has been damaged. @returns {Texts | undefined} */
export function recall() {
  const recent = JSON.parse(withStorage((storage) => storage.getItem(KEY)) ?? "{}");
  if (recent.hash === location.hash) return recent.texts;
  if (!location.hash) return undefined;
  const { app, library, name, own } = JSON.parse(new TextDecoder().decode(fromBase64(location.hash.slice(1))));
  if (![app, library, name, own].every((text) => typeof text === "string")) throw new TypeError("a text is missing");
  return { app, library, name, own };
}
