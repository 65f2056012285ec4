// What the parts of the playground share of the page.

/** @param {string} id @returns {any} */
export const element = (id) => document.getElementById(id);

/** @param {string} text */
export const fromBase64 = (text) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
