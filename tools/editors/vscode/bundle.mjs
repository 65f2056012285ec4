// Fills out/ with what the extension ships: its code with the client library, and the grammar.
import { copyFile } from "node:fs/promises";
import { build } from "esbuild";

await build({
  entryPoints: ["extension.mjs"],
  outfile: "out/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
await copyFile("../lang.tmLanguage.json", "out/lang.tmLanguage.json");
