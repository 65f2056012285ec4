// usage: node playground.mjs chrome|firefox EXECUTABLE PLAYGROUND.HTML SCREENSHOT-FOLDER
// Uses the playground as a visitor would, straight from the disk, on a desktop's screen and a phone's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

const [kind, executablePath, file, screenshots] = process.argv.slice(2);
const address = pathToFileURL(file).href;
const tutorial = readFileSync(new URL("../../docs/tutorial.md", import.meta.url), "utf8");
const TALLY = /```lang\n(\/\/ tally.src\n[^]*?)```/.exec(tutorial)[1];
const PATIENCE = 120_000;

const quiet = ["--disable-gpu", "--disable-quic", "--disable-component-update"];
const args = kind === "chrome" ? [...quiet, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])] : [];
const browser = await puppeteer.launch({ browser: kind, executablePath, args, timeout: PATIENCE });
const surprises = [];
let page;

async function open(url, viewport, prepare = () => {}) {
  await page?.close();
  page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", (error) => surprises.push(error));
  page.on("request", (request) => /^(file|data|about):/.test(request.url()) || surprises.push(request.url()));
  await page.setViewport(viewport);
  await page.evaluateOnNewDocument(prepare);
  await page.goto(url);
}

const text = (selector) => page.$eval(selector, (node) => node.textContent);
const source = (pane) => page.$$eval(`#${pane}-source .cm-line`, (all) => all.map((n) => n.textContent).join("\n"));
const choice = () => page.$eval("#change", (node) => node.value);

async function output(status) {
  const has = (wanted) => document.getElementById("status").textContent.startsWith(wanted);
  await page.waitForFunction(has, { polling: 20 }, status);
  return text("#output");
}

async function chord(key) {
  await page.keyboard.down("Control");
  await page.keyboard.press(key);
  await page.keyboard.up("Control");
}

async function paste(pane, content) {
  await page.focus(`#${pane}-source .cm-content`);
  await chord("a");
  await page.evaluate((pasted) => {
    const event = new Event("paste", { bubbles: true, cancelable: true });
    document.activeElement.dispatchEvent(Object.assign(event, { clipboardData: { getData: () => pasted } }));
  }, content);
}

async function run(body, status, prelude = "") {
  await paste("app", `${prelude}fn main() {\n    ${body}\n}\n`);
  await page.click("#run-all");
  return output(status);
}

// Whether its first line can be seen, through every box that it lies in.
const inView = (selector) => page.$eval(selector, (node) => {
  const [{ left, top }] = node.getClientRects();
  return node.contains(document.elementFromPoint(left + 2, top + 4));
});

async function changeTheLibrary() {
  assert.equal(await output("Finished"), "Result: 6\nPoint(x: 3, y: 4)\n");
  const symbols = await text("#app-symbols");
  assert.match(symbols, /imports[0-9a-f]{16}lib: .*inc\(n: int\) -> int/);
  await page.select("#change", "Add a field");
  assert.match(await output("Finished"), /Point\(label: "new", x: 3, y: 4\)/);
  await page.select("#change", "Change a type");
  await output("Failed");
  await page.click("#run-library");
  assert.match(await output("Failed"), /inc\(n: int\) -> int[^]*inc\(n: float\) -> float/);
  assert.ok(await inView("#output .error"));
  assert.deepEqual([await text("#app-symbols"), await text("#app-state")], [symbols, "not recompiled"]);
  await page.select("#change", "Add a parameter");
  assert.match(await output("Finished"), /^Result: 15\n/);
  await page.click("#run-all");
  assert.match(await output("Finished"), /^Result: 15\n/);
}

async function edit() {
  await page.focus("#lib-source .cm-content");
  await chord("End");
  await page.keyboard.press("Tab");
  await page.keyboard.type("// mine");
  const mine = await source("lib");
  assert.match(mine, /\n {4}\/\/ mine$/);
  assert.deepEqual([await choice(), await text("#lib-state")], ["As you edited it", "edited since it was compiled"]);
  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  assert.equal(await page.$("#lib-source .cm-content:focus"), null);
  await page.select("#change", "As released");
  await page.select("#change", "As you edited it");
  assert.equal(await source("lib"), mine);
  await output("Finished");

  await paste("app", 'fn main() { print("é ${1}" + nothing) }');
  assert.equal(await text("#app-state"), "edited since it was compiled");
  await page.waitForSelector("#app-source .cm-lintRange-error");
  assert.equal(await text("#app-source .cm-lintRange-error"), "nothing");
  assert.equal(await text("#app-source .cm-line span"), "fn");
  assert.match(await text("#app-source .cm-lineNumbers"), /1$/);

  await paste("app", 'fn main() { print("kept é") }');
  await page.reload();
  assert.deepEqual([await output("Finished"), await source("lib")], ["kept é\n", mine]);
  await page.click("#share");
  await output("The link");
  return page.evaluate(() => location.href);
}

async function runTests() {
  await paste("app", TALLY);
  await page.click("#run-all");
  assert.match(await output("Finished"), /^ok +app.src:\d+ puts frequent words first\n.*\n2 passed, 0 failed\n$/);
  await paste("lib", TALLY.replace('Entry("b", 1)', 'Entry("b", 7)'));
  assert.match(await run('print(tally.count("x"))', "Failed", "import tally\n"),
    /^FAIL tally.src[^]*count: 7[^]*1 passed, 1 failed\n\[Entry\(word: "x", count: 1\)\]\n$/);
  await paste("lib", "pub fn one() -> int { 1 }");
  assert.match(await run("", "Failed", "import words\n"), /the library here is named `tally`/);
  await page.focus("#lib-name");
  await chord("a");
  await page.keyboard.type("words");
  assert.equal(await run("print(words.one())", "Finished", "import words\n"), "1\n");
}

async function fail() {
  await run('for i in 0..30 { print(i) }; fail("late")', "Failed");
  assert.ok(await inView("#output .error"));
  assert.match(await run("", "Failed", "import std.maths\n"), /did you mean `std.math`/);
  assert.match(await run("", "Failed", "import std.fs\n"), /operating system/);
  assert.match(await run('fail("x".repeat(20000000))', "Failed"), /^uncaught Failure: x{4000}… and \d+ more/);
  for (const loop of ["while true {}", 'while true { try { print("again") } catch e {} }']) {
    await run(loop, "Running");
    await page.click("#stop");
    await output("Stopped");
  }
  const markup = "<b>x</b><img src=x onerror=alert(1)>&amp;";
  assert.equal(await run(`print("${markup}")`, "Finished"), `${markup}\n`);
  assert.equal(await run(`fail("${markup}")`, "Failed"), `uncaught Failure: ${markup}\n  at app.main (app.src:2)\n`);
  assert.match(await run(`let x: int = "${markup}"`, "Failed"), /^app\.src:2:\d+: error: [^]*<b>x<\/b>/);
  assert.equal(await page.$("#output b, #output img"), null);
}

async function look(name) {
  const controls = "body > :not(dialog) :is(button, select, input, a)";
  const sizes = await page.$$eval(controls, (all) => all.map((node) => node.offsetHeight));
  assert.ok(Math.min(...sizes) >= 44, sizes);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.screenshot({ path: `${screenshots}/${kind}-${name}.png` });
  await page.click("header a");
  await page.click('#page-text a[href*="language.md"]');
  assert.equal(await text("#page-text h1"), "The language");
  await page.keyboard.press("Escape");
}

function checkContrast() {
  const luminance = (hex) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => {
    const share = parseInt(hex.replace(/^(.)(.)(.)$/, "$1$1$2$2$3$3").substr(2 * i, 2), 16) / 255;
    return sum + weight * (share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4);
  }, 0.05);
  const schemes = readFileSync(file, "utf8").match(/:root \{[^}]*\}/g);
  assert.equal(schemes.length, 2);
  for (const scheme of schemes) {
    const of = (name) => luminance(new RegExp(`--${name}: #(\\w+)`).exec(scheme)[1]);
    for (const name of ["text", "bad", "dim", "keyword", "literal", "type"]) {
      assert.ok(Math.max(of(name) / of("page"), of("page") / of(name)) >= 4.5, name);
    }
  }
}

try {
  const [desktop, phone] = [{ width: 1280, height: 860 }, { width: 390, height: 720 }];
  for (const [name, viewport] of Object.entries({ desktop, phone })) {
    await open(address, viewport);
    await changeTheLibrary();
    await look(name);
    await open(await edit(), viewport);
    assert.equal(await output("Finished"), "kept é\n");
    await runTests();
    await fail();
  }
  await open(`${address}#eyJh`, phone);
  assert.match(await output("Finished"), /^Result: 6[^]*link is damaged/);
  await open(address, phone, () => delete globalThis.WebAssembly);
  assert.match(await output("Cannot start"), /no WebAssembly/);
  checkContrast();
  assert.deepEqual(surprises, []);
} finally {
  await browser.close();
}
