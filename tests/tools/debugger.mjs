// Drives `lang debug` as an editor does.
//
// usage: node debugger.mjs LANG FOLDER SCENARIO [PROGRAM]
//
// LANG starts the command. FOLDER holds debuggee/, and `// @name` there names a line.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { DebugClient } from "@vscode/debugadapter-testsupport";

const [lang, folder, scenario, program = "main.src"] = process.argv.slice(2);
const seen = (path) => (process.env.WINEPREFIX ? `Z:${path.replaceAll("/", "\\")}` : path);
const client = new DebugClient(lang, "debug", "lang", undefined, true);
client.defaultTimeout = 100_000;

const output = { stdout: "", stderr: "", console: "" };
client.on("output", ({ body }) => (output[body.category] += body.output));

function place(label, file = "main.src") {
  const line = readFileSync(`${folder}/${file}`, "utf8").split("\n").findIndex((text) => text.endsWith(`@${label}`));
  assert.notEqual(line, -1);
  return line + 1;
}

async function setBreakpoints(breakpoints, file = "main.src") {
  const source = { path: seen(`${folder}/${file}`) };
  return (await client.setBreakpointsRequest({ source, breakpoints })).body.breakpoints;
}

async function launch(args, more = {}) {
  await Promise.all([client.waitForEvent("initialized"), client.launch({ program, args, cwd: seen(folder), ...more })]);
}

async function frames(threadId) {
  return (await client.stackTraceRequest({ threadId })).body.stackFrames;
}

// Makes a request that lets the program run, and checks where it stops.
async function until(request, reason, label, file = "main.src") {
  const [{ body }] = await Promise.all([client.waitForEvent("stopped"), request()]);
  const [frame] = await frames(body.threadId);
  assert.deepEqual([body.reason, frame.source.path], [reason, seen(`${folder}/${file}`)]);
  if (label) assert.equal(frame.line, place(label, file));
  return { ...body, frameId: frame.id };
}

async function untilExit(request) {
  const [{ body }] = await Promise.all([client.waitForEvent("exited"), client.waitForEvent("terminated"), request()]);
  return body.exitCode;
}

async function untilOutput(text) {
  while (!output.stdout.includes(text)) await client.waitForEvent("output");
}

async function open(variablesReference, range = {}) {
  const { variables } = (await client.variablesRequest({ variablesReference, ...range })).body;
  return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
}

async function scope(frameId, name) {
  const { scopes } = (await client.scopesRequest({ frameId })).body;
  return open(scopes.find((each) => each.name === name).variablesReference);
}

const texts = (variables) => Object.fromEntries(Object.values(variables).map(({ name, value }) => [name, value]));
const evaluate = async (expression, frameId) => (await client.evaluateRequest({ expression, frameId })).body.result;
const [start, resume, next, stepIn, stepOut, pause] = [
  "configurationDone", "continue", "next", "stepIn", "stepOut", "pause",
].map((command) => () => client.send(command, { threadId: 1 }));

const scenarios = {
  async steps() {
    await launch(["steps"]);
    const moved = await setBreakpoints([{ line: place("start") - 1 }, { line: 9999 }]);
    assert.deepEqual(moved.map(({ verified, line }) => [verified, line]), [[true, place("start")], [false, undefined]]);
    await until(start, "breakpoint", "start");
    await until(next, "step", "loop");
    await until(next, "step", "call");
    const { frameId } = await until(stepIn, "step", "double");
    const stack = await frames(1);
    assert.deepEqual(stack.map(({ name, line }) => [name, line]),
      [["main.double", place("double")], ["main.steps", place("call")], ["main.main", place("main")]]);
    assert.deepEqual(texts(await scope(frameId, "Locals")), { n: "0" });
    assert.deepEqual(texts(await scope(stack[1].id, "Locals")), { total: "0", i: "0" });
    await until(next, "step", "result");
    await until(stepOut, "step", "call");
    await until(next, "step", "loop");
    await until(next, "step", "call");
    await until(next, "step", "loop");
    await setBreakpoints([{ line: place("print") }]);
    const end = await until(resume, "breakpoint", "print");
    assert.deepEqual(texts(await scope(end.frameId, "Locals")), { total: "6" });
    assert.deepEqual(texts(await scope(end.frameId, "Globals")), { limit: "3", calls: "3" });
    await until(next, "step", "main");
    assert.equal(await untilExit(resume), 3);
    assert.equal(output.stdout, "total 6\n");
  },

  async values() {
    await launch(["values"]);
    await setBreakpoints([{ line: place("inner") }, { line: place("outer") }]);
    await setBreakpoints(["method", "generic"].map((label) => ({ line: place(label, "shapes.src") })), "shapes.src");
    let { frameId } = await until(start, "breakpoint", "inner");
    const locals = await scope(frameId, "Locals");
    const { numbers, ring, ...rest } = texts(locals);
    assert.deepEqual(rest, {
      box: 'Box(name: "é", opened: 0)',
      table: '["a": (1.5, Some(Word(text: "x"))), "b": (2.0, None)]',
      error: 'Failure(text: "no")',
      shared: "2",
      bump: "<fn>",
      hidden: "5",
    });
    assert.match(numbers, /^\[0, 1, 2, .{150,250}…\]$/);
    assert.match(ring, /^Ring\(next: Some\(Ring\(.*…\)+$/);
    assert.deepEqual([locals.table.type, locals.numbers.indexedVariables], ["Map<string, (float, Token?)>", 5000]);
    assert.deepEqual(texts(await open(locals.numbers.variablesReference, { start: 4998, count: 100 })),
      { "[4998]": "4998", "[4999]": "4999" });
    const entry = (await open(locals.table.variablesReference))['"a"'];
    assert.deepEqual(texts(await open(entry.variablesReference)), { 0: "1.5", 1: 'Some(Word(text: "x"))' });

    assert.equal(await evaluate("numbers[hidden] + shared + double(limit)", frameId), "13");
    assert.equal(await evaluate('table["a"].1 == Some(Token.End) || os.args().len() == 1', frameId), "true");
    assert.equal(await evaluate("shapes.first(numbers.skip(7))", frameId), "7");
    await assert.rejects(evaluate("nmbers", frameId), /nmbers/);
    await assert.rejects(evaluate("numbers[-1]", frameId), /-1/);
    await assert.rejects(evaluate("1 +", frameId), /expected/);
    await assert.rejects(evaluate("1", 999), /no such frame/);

    ({ frameId } = await until(resume, "breakpoint", "outer"));
    assert.equal(await evaluate("hidden", frameId), '"outer"');
    ({ frameId } = await until(resume, "breakpoint", "method", "shapes.src"));
    assert.equal(await evaluate('"${self.name} self ${self.opened + times}"', frameId), '"é self 2"');
    ({ frameId } = await until(resume, "breakpoint", "generic", "shapes.src"));
    assert.equal(await evaluate("[found] + items", frameId), "[End, End]");
  },

  async conditions() {
    await launch(["hot"]);
    await setBreakpoints([{ line: place("hot"), condition: "i % 140_000 == 139_999" }]);
    for (const [request, i] of [[start, 139_999], [resume, 279_999]]) {
      const { frameId } = await until(request, "breakpoint", "hot");
      assert.deepEqual(texts(await scope(frameId, "Locals")), { sum: `${i * (i - 1)}`, i: `${i}` });
    }
    await setBreakpoints([{ line: place("double"), condition: "n" }]);
    await until(resume, "breakpoint", "double");
    assert.match(output.console, /`n` is not a bool/);
    await setBreakpoints([]);
    assert.equal(await untilExit(resume), 3);
    assert.equal(output.stdout, "89999700000\n");
  },

  async errors() {
    await launch(["errors"]);
    const { frameId, text } = await until(start, "exception", "divide");
    assert.match(text, /^DivideByZero: /);
    assert.equal((await client.exceptionInfoRequest({ threadId: 1 })).body.exceptionId, "DivideByZero");
    assert.deepEqual(texts(await scope(frameId, "Locals")), { a: "7", b: "0" });
    assert.equal((await frames(1))[1].line, place("fatal"));
    assert.equal(await evaluate("a + 1", frameId), "8");
    assert.equal(await untilExit(resume), 1);
    assert.match(output.stderr, /^left\nleft\n.*uncaught DivideByZero.*\n {2}at main.divide/);
  },

  async ignoredErrors() {
    await launch(["errors"]);
    await client.setExceptionBreakpointsRequest({ filters: [] });
    assert.equal(await untilExit(start), 1);
  },

  async defers() {
    await launch(["tidy"]);
    await setBreakpoints([{ line: place("deferred") }]);
    for (const [request, early] of [[start, "true"], [resume, "false"]]) {
      assert.equal(await evaluate("early", (await until(request, "breakpoint", "deferred")).frameId), early);
    }
    assert.equal(await untilExit(resume), 3);
  },

  async configuredFirst() {
    await Promise.all([client.waitForEvent("initialized"), client.initializeRequest()]);
    const [{ id, verified }] = await setBreakpoints([{ line: place("start") - 1 }]);
    assert.equal(verified, false);
    await start();
    const placed = client.waitForEvent("breakpoint");
    await until(() => client.launchRequest({ program, args: ["steps"], cwd: seen(folder) }), "breakpoint", "start");
    assert.deepEqual((await placed).body.breakpoint, { id, verified: true, line: place("start") });
    assert.equal(await untilExit(resume), 3);
  },

  // The sources are test_debugger.py's.
  async names() {
    await launch([]);
    for (const file of ["log/util.src", "app/my-tool.src"]) await setBreakpoints([{ line: place("here", file) }], file);
    let { frameId } = await until(start, "breakpoint", "here", "log/util.src");
    assert.deepEqual(texts(await scope(frameId, "Globals")), { who: '"log"' });
    assert.equal(await evaluate("(made.n + deep.more, who, given.n)", frameId), '(3, "log", 7)');
    ({ frameId } = await until(resume, "breakpoint", "here", "app/my-tool.src"));
    assert.equal(await evaluate("(own.n + limit, util.who)", frameId), '(8, "app")');
  },

  async namesakes() {
    await launch([], { cwd: seen(`${folder}/app`) });
    assert.equal((await setBreakpoints([{ line: place("here", "log/util.src") }], "app/util.src"))[0].verified, false);
    assert.equal(await untilExit(start), 0);
  },

  async published() {
    await launch([]);
    await setBreakpoints([{ line: place("call", program) }], program);
    await until(start, "breakpoint", "call", program);
    await Promise.all([client.waitForEvent("stopped"), stepIn()]);
    const [{ source }] = await frames(1);
    const { content } = (await client.sourceRequest({ source, sourceReference: source.sourceReference })).body;
    assert.equal(content, readFileSync(`${folder}/log/log/inner.src`, "utf8"));
    await client.setBreakpointsRequest({ source, breakpoints: [{ line: place("last", "log/log/inner.src") }] });
    await Promise.all([client.waitForEvent("stopped"), resume()]);
    assert.equal(await evaluate("json.encode([n])", (await frames(1))[0].id), '"[2]"');
  },

  async tasks() {
    await launch(["tasks"]);
    await setBreakpoints([{ line: place("sending") }]);
    assert.equal((await until(start, "breakpoint", "sending")).threadId, 3);
    const { threads } = (await client.threadsRequest()).body;
    assert.deepEqual(threads.map(({ name }) => name), ["main", "task 1", "task 2"]);
    assert.equal((await frames(1))[0].line, place("join"));
    const [waiting] = await frames(2);
    assert.deepEqual([waiting.line, await evaluate("mine", waiting.id)], [place("waiting"), "41"]);
    assert.equal(await untilExit(resume), 3);
    assert.equal(output.stdout, "42\n");
  },

  async pauseInLoop() {
    await launch(["spin"]);
    await Promise.all([untilOutput("spinning"), start()]);
    await assert.rejects(frames(1), /running/);
    const rounds = async () => Number(await evaluate("rounds", (await until(pause, "pause")).frameId));
    const before = await rounds();
    await resume();
    assert.ok((await rounds()) >= before);
    await untilExit(() => client.terminateRequest({}));
  },

  async pauseInWait() {
    await launch(["sleep"]);
    await Promise.all([untilOutput("sleeping"), start()]);
    await until(pause, "pause", "sleep");
    await until(() => Promise.all([resume(), pause()]), "pause", "sleep");
  },

  async arguments() {
    await launch(["a b", "--é"], { env: { GIVEN: "yes" }, stopOnEntry: true });
    await until(start, "entry");
    assert.equal(await untilExit(resume), 3);
    assert.equal(output.stdout, `["a b", "--é"] in ${seen(folder)} with Some("yes") \ufffd\n`);
  },

  async unmarked() {
    await launch(["steps"]);
    assert.match((await setBreakpoints([{ line: place("call") }]))[0].message, /--debug/);
    assert.equal(await untilExit(start), 3);
  },

  async refusals() {
    await client.initializeRequest();
    await assert.rejects(client.threadsRequest(), /launch one first/);
    await assert.rejects(client.launchRequest({}), /needs a `program`/);
    await assert.rejects(client.launchRequest({ program, args: [1] }), /list of strings/);
    await assert.rejects(client.launchRequest({ program, cwd: seen(`${folder}/absent`) }), /absent/);
    await assert.rejects(client.launchRequest({ program: "absent.src" }), /cannot read absent.src/);
    await assert.rejects(client.launchRequest({ program: seen(`${folder}/broken.src`) }), /broken.src:1:\d+: error/);
    await launch(["steps"]);
    await assert.rejects(client.send("frobnicate"), /not supported/);
    await assert.rejects(client.variablesRequest({ variablesReference: 5 }), /no variable 5/);
    assert.equal(await untilExit(start), 3);
    await assert.rejects(client.threadsRequest(), /has ended/);
  },
};

await client.start();
try {
  await scenarios[scenario]();
} finally {
  await client.stop();
}
