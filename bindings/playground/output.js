// The output box. What the visitor's program or source says only ever becomes text nodes.
import { GuestError, LangError } from "../js/index.js";
import { element } from "./page.js";

const MAX_OUTPUT = 100_000;
const MAX_MESSAGE = 4000;

let printed = 0;
/** @type {HTMLElement | undefined} */
let firstFailure;

export function clear() {
  printed = 0;
  firstFailure = undefined;
  element("output").replaceChildren();
}

/** @param {string} text */
export function show(text, isError = false) {
  const span = document.createElement("span");
  span.className = isError ? "error" : "";
  span.textContent = text;
  element("output").append(span);
  return span;
}

/** @param {string} stream @param {Uint8Array} data */
export function print(stream, data) {
  if (printed > MAX_OUTPUT) return;
  const text = new TextDecoder().decode(data.subarray(0, MAX_OUTPUT));
  // A line costs the page more than its characters do.
  printed += text.length + 20;
  show(text, stream === "stderr");
  if (printed > MAX_OUTPUT) show("\nThe rest of the output is not shown.\n", true);
}

/** @param {unknown} error */
export function showFailure(error, heading = "") {
  const message = error instanceof Error ? error.message : `${error}`;
  const rest = message.length - MAX_MESSAGE;
  const cut = rest > 0 ? `${message.slice(0, MAX_MESSAGE)}… and ${rest} more characters` : message.trimEnd();
  const type = error instanceof GuestError ? `uncaught ${error.type}: ` : "";
  const span = show(`${heading}${type}${cut}\n${error instanceof LangError ? error.trace : ""}`, true);
  firstFailure ??= span;
}

/** Scrolls the box to the first failure, or else to its end. */
export function settle() {
  element("output").scrollTop = firstFailure ? firstFailure.offsetTop - 30 : element("output").scrollHeight;
}
