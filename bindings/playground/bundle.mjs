// usage: node bundle.mjs LANG.WASM LANGC.WASM > playground.html
//
// Puts the playground and the manual into one file, which works from any server or straight from the disk.
import { readFileSync, readdirSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";
import { Marked } from "marked";

/** @param {string} path */
const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const pages = readdirSync(near("../../docs"), { recursive: true, encoding: "utf8" }).filter((n) => n.endsWith(".md"));

/**
 * A link to another page names it from the manual's top.
 * One that leaves the manual is only text.
 * @param {string} page
 */
function render(page) {
  const marked = new Marked({
    renderer: {
      link({ href, tokens }) {
        const text = this.parser.parseInline(tokens);
        const [file, section = ""] = href.split("#");
        const target = file ? posix.join(posix.dirname(page), file) : page;
        return pages.includes(target) ? `<a href="../../docs/${target}#${section}">${text}</a>` : text;
      },
    },
  });
  return `<template data-page="${page}">${marked.parse(readFileSync(near(`../../docs/${page}`), "utf8"))}</template>`;
}

const { outputFiles } = await build({
  entryPoints: [near("playground.js")],
  bundle: true,
  minify: true,
  format: "esm",
  write: false,
});
const [runtime, compiler] = process.argv.slice(2).map((file) => readFileSync(file).toString("base64"));
const parts = new Map([
  ["manual", pages.sort().map(render).join("\n")],
  ["runtime", runtime],
  ["compiler", compiler],
  ["script", outputFiles[0].text],
]);
const page = readFileSync(near("index.html"), "utf8");
process.stdout.write(page.replace(/\{\{(\w+)\}\}/g, (_, name) => parts.get(name) ?? ""));
