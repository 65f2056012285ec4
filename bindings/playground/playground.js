// The playground: a library and its client, in two editors, and the two ways to run them.
import { NotFound } from "../js/index.js";
import { Editor } from "./editor.js";
import { startManual } from "./manual.js";
import { keep, recall, writeAddress } from "./memory.js";
import { clear, settle, show, showFailure } from "./output.js";
import { element } from "./page.js";
import { Tools, pathOf } from "./tools.js";

/** @typedef {import("./tools.js").Source} Source */

const MAX_SYMBOLS = 200;
const CHECK_DELAY = 250;

const CLIENT = `import lib

fn main() {
    let point = lib.Point(x: 3, y: 4)
    print("Result: \${lib.inc(5)}")
    print(point)
}
`;
const POINT = "pub record Point {\n    x: int\n    y: int\n}\n\n";
const INC = "pub fn inc(n: int) -> int { n + 1 }\n";
const LIBRARIES = new Map([
  ["As released", POINT + INC],
  ["Add a function", `${POINT}pub fn dec(n: int) -> int { n - 1 }\n\n${INC}`],
  ["Add a parameter", `${POINT}pub fn inc(n: int, step: int = 10) -> int { n + step }\n`],
  ["Add a field", POINT.replace("    x:", '    label: string = "new"\n    x:') + INC],
  ["Change a type", `${POINT}pub fn inc(n: float) -> float { n + 1.0 }\n`],
]);
const OWN = "As you edited it";

const app = new Editor(element("app-source"), "The client", onEdit, () => run(true));
const library = new Editor(element("lib-source"), "The library", onLibraryEdit, () => run(false));
/** The library as the visitor last wrote it, which a prepared change does not lose. */
let own = "";
/** @type {Tools | undefined} */
let tools;
/** @type {Record<string, { source: Source, unit: Uint8Array, state: string }>} */
const compiled = {};
let running = new AbortController();
let checking = 0;

// ---- Editing ----

/** @param {string} text */
const declaredName = (text) => /^module ([\w.]+)/m.exec(text)?.[1];
const texts = () => ({ app: app.text, library: library.text, name: element("lib-name").value, own });

/** @returns {Record<string, Source>} */
function sources() {
  return {
    app: { name: declaredName(app.text) ?? "app", text: app.text },
    lib: { name: declaredName(library.text) ?? (element("lib-name").value.trim() || "lib"), text: library.text },
  };
}

function showStates() {
  for (const [pane, { name, text }] of Object.entries(sources())) {
    const last = compiled[pane];
    const same = last?.source.text === text && last.source.name === name;
    element(`${pane}-state`).textContent = !last ? "not compiled" : same ? last.state : "edited since it was compiled";
  }
}

// While the library has errors, the client is checked against the last one that had none.
let soundLibrary = /** @type {Uint8Array[]} */ ([]);

function check() {
  if (!tools) return;
  const { app: client, lib } = sources();
  const { problems } = tools.check(lib, []);
  library.mark(problems);
  if (problems.every(({ warning }) => warning)) soundLibrary = [tools.compiler.compile(pathOf(lib), lib.text)];
  app.mark(tools.check(client, soundLibrary).problems);
}

function onEdit() {
  showStates();
  keep(texts());
  clearTimeout(checking);
  checking = window.setTimeout(check, CHECK_DELAY);
}

let headedName = "";

function onLibraryEdit() {
  const prepared = [...LIBRARIES].find(([, text]) => text === library.text);
  if (!prepared) own = library.text;
  element("change").lastChild.disabled = !own;
  element("change").value = prepared?.[0] ?? OWN;
  // A sample from the manual starts with its file's name.
  const headed = declaredName(library.text) ?? /^\/\/ (\w+)\.src\n/.exec(library.text)?.[1] ?? "";
  if (headed && headed !== headedName) element("lib-name").value = headed;
  headedName = headed;
  onEdit();
}

function restore() {
  let kept = { app: CLIENT, library: POINT + INC, name: "lib", own: "" };
  let whole = true;
  try {
    kept = recall() ?? kept;
  } catch {
    whole = false;
  }
  own = kept.own;
  app.text = kept.app;
  library.text = kept.library;
  element("lib-name").value = kept.name;
  onEdit();
  return whole;
}

// ---- Running ----

/** @param {Tools} tools @param {string} pane @param {Uint8Array[]} imports */
function compile({ compiler }, pane, imports) {
  const source = sources()[pane];
  const unit = compiler.compile(pathOf(source), source.text, imports);
  compiled[pane] = { source, unit, state: "compiled" };
  const listing = /** @type {any} */ (compiler.describe(unit));
  const rows = [["interface", listing.interface_hash, `${source.name}.bc, ${unit.length} bytes`]];
  for (const symbol of listing.exports) rows.push(["exports", symbol.hash, symbol.signature]);
  for (const symbol of listing.imports) rows.push(["imports", symbol.hash, `${symbol.module}: ${symbol.signature}`]);
  const table = element(`${pane}-symbols`);
  table.replaceChildren();
  for (const cells of rows.slice(0, MAX_SYMBOLS)) {
    const row = table.insertRow();
    for (const text of cells) row.insertCell().textContent = text;
  }
  return unit;
}

/**
 * The library's tests come first, so that they run whatever the client is. Gives the status.
 * @param {Tools} tools @param {boolean} both @param {AbortSignal} signal
 */
async function compileAndRun(tools, both, signal) {
  const imports = [compile(tools, "lib", [])];
  const outcomes = await tools.test(sources().lib, [], signal);
  const failed = () => outcomes.filter((passed) => !passed).length;
  try {
    if (both || !compiled.app) {
      compile(tools, "app", imports);
      outcomes.push(...(await tools.test(sources().app, imports, signal)));
    } else {
      compiled.app.state = "not recompiled";
    }
  } finally {
    if (outcomes.length && !signal.aborted) show(`${outcomes.length - failed()} passed, ${failed()} failed\n`);
  }
  const { vm, module } = await tools.load([...imports, compiled.app.unit]);
  try {
    const result = await vm.apply(`${module}.main`, [], { signal });
    return failed() ? "Failed" : `Finished with status ${result ?? 0}`;
  } catch (error) {
    if (!(error instanceof NotFound)) throw error;
    if (!outcomes.length) throw new Error("There is nothing to run: give app.src a `fn main()`, or a `test` block.");
    return failed() ? "Failed" : "Finished";
  }
}

/** @param {boolean} both */
async function run(both, reveal = true) {
  if (!tools) return;
  running.abort();
  const { signal } = (running = new AbortController());
  clear();
  element("status").textContent = "Running…";
  element("stop").disabled = false;
  if (reveal) element("result").scrollIntoView({ block: "nearest" });
  let status;
  try {
    status = await compileAndRun(tools, both, signal);
  } catch (error) {
    status = signal.aborted ? "Stopped" : "Failed";
    if (!signal.aborted) showFailure(error);
  }
  if (signal !== running.signal) return;
  showStates();
  settle();
  element("status").textContent = status;
  element("stop").disabled = true;
  if (reveal) element("result").scrollIntoView({ block: "nearest" });
}

// ---- Starting ----

async function share() {
  writeAddress(texts());
  const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  element("status").textContent = copied ? "The link is copied" : "The link is in the address bar";
}

async function open() {
  const whole = restore();
  await run(true, false);
  if (!whole) show("The link is damaged, perhaps cut short, so this is the sample.\n", true);
}

startManual();
for (const title of [...LIBRARIES.keys(), OWN]) element("change").add(new Option(title));
element("change").addEventListener("change", () => {
  library.text = LIBRARIES.get(element("change").value) ?? own;
  run(false);
});
element("lib-name").addEventListener("input", onEdit);
element("run-all").addEventListener("click", () => run(true));
element("run-library").addEventListener("click", () => run(false));
element("stop").addEventListener("click", () => running.abort());
element("share").addEventListener("click", share);
window.addEventListener("hashchange", open);
try {
  tools = await Tools.create();
  element("run-all").disabled = element("run-library").disabled = false;
} catch (error) {
  element("status").textContent = "Cannot start";
  showFailure(error, "The playground cannot run programs: ");
}
await open();
