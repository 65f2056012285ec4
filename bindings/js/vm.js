// A VM, and the loop that answers its events.
import { BudgetSpent, GuestError, LangError, NotFound, OutOfMemory, Refused, WrongType } from "./errors.js";
import { decode, encode } from "./values.js";
import { Wasm, decoder } from "./wasm.js";

const [DONE, , MODULE, CALL, OUTPUT, BUDGET, RELEASED] = [0, 1, 2, 3, 4, 5, 6];
const THREW = 1;
const ERRORS = [LangError, GuestError, Refused, OutOfMemory, NotFound, WrongType];
// The guest runs this many steps at a time, and lets the event loop run after this many milliseconds.
const SLICE = 100_000;
const PATIENCE = 20;

/**
 * A call in progress. It yields each promise that it must wait for, and nothing when it could pause.
 * @typedef {Generator<PromiseLike<unknown> | undefined, any, any>} Run
 */

/** @param {any} value @returns {value is PromiseLike<unknown>} */
const isPromise = (value) => typeof value?.then === "function";

/**
 * What all objects and functions inherit would lead a guest to `Function`, and so to everything.
 * @param {any} target
 * @param {string} name
 */
function member(target, name) {
  const inherited = name in Object.prototype || (typeof target === "function" && name in Function.prototype);
  if (name.startsWith("_") || name === "prototype" || inherited) throw new TypeError(`a guest cannot use ${name}`);
  if (!(name in Object(target))) throw new TypeError(`the object has no ${name}`);
  return target[name];
}

/** @param {unknown} target @param {string} name */
function isInstance(target, name) {
  for (let base = Object.getPrototypeOf(target); base; base = Object.getPrototypeOf(base)) {
    if (base.constructor?.name === name) return true;
  }
  return false;
}

/** @param {"stdout" | "stderr"} stream @param {Uint8Array} data */
function write(stream, data) {
  if (globalThis.process?.[stream]) globalThis.process[stream].write(data);
  else console[stream === "stdout" ? "log" : "error"](decoder.decode(data).replace(/\n$/, ""));
}

export class Vm {
  /** @type {Wasm | undefined} */
  #instance;
  #vm;
  #options;
  /** @type {Map<string, (...args: any[]) => unknown>} */
  #functions = new Map();
  /** @type {Map<bigint, unknown>} */
  #objects = new Map();
  /** @type {Map<unknown, bigint>} */
  #handles = new Map();
  /** The steps left to the call whose host function is running. @type {{ steps: number } | undefined} */
  #meter;

  /** @param {import("./index.js").VmOptions} options */
  static async create(options = {}) {
    return new Vm(await Wasm.create(options.wasm ?? new URL("./lang.wasm", import.meta.url)), options);
  }

  /** @param {Wasm} wasm @param {import("./index.js").VmOptions} options */
  constructor(wasm, options) {
    this.budget = options.budget ?? Infinity;
    this.#instance = wasm;
    this.#options = options;
    this.#vm = wasm.c.lang_new(0, 0, BigInt(Math.floor(Math.random() * 2 ** 53)));
    if (!this.#vm) throw new OutOfMemory("out of memory");
    wasm.c.lang_set_max_heap(this.#vm, BigInt(options.maxHeap ?? 0));
    this.#functions.set("std.host.get", member);
    this.#functions.set("std.host.call", (target, name, args) => Reflect.apply(member(target, name), target, args));
    this.#functions.set("std.host.is_instance", isInstance);
  }

  /** Each VM has an instance to itself, so the garbage collector frees it. */
  close() {
    this.#instance = undefined;
    this.#objects.clear();
    this.#handles.clear();
  }

  /** @param {Uint8Array} data */
  add(data, origin = "a unit") {
    const wasm = this.#wasm;
    if (!(data instanceof Uint8Array)) throw new TypeError("a unit must be a Uint8Array");
    this.#check(
      wasm.lend([origin, data], ([name, start], [, size]) => wasm.c.lang_add(this.#vm, name, start, size, wasm.out)),
    );
    return wasm.string(wasm.view.getUint32(wasm.out, true));
  }

  /** @param {string} name @param {(...args: any[]) => unknown} body */
  define(name, body, signature = "") {
    this.#check(this.#wasm.lend([name, signature], (starts) => this.#wasm.c.lang_declare(this.#vm, ...starts)));
    this.#functions.set(name, body);
  }

  /** @param {string} module */
  async load(module) {
    await this.#finish(this.#run(this.#beginLoad(module)));
  }

  /** @param {string} name @param {unknown[]} args */
  call(name, ...args) {
    return this.apply(name, args);
  }

  /** @param {string} name @param {unknown} args @param {{ signal?: AbortSignal }} options */
  async apply(name, args, { signal } = {}) {
    signal?.throwIfAborted();
    return this.#finish(this.#run(this.#beginCall(name, args)), signal);
  }

  /** @param {string} name @param {unknown[]} args */
  callSync(name, ...args) {
    return this.#finishNow(this.#run(this.#beginCall(name, args)));
  }

  collect() {
    this.#check(this.#wasm.c.lang_collect(this.#vm));
    this.#finishNow(this.#run(this.#beginLoad("std.core")));
  }

  get #wasm() {
    if (!this.#instance) throw new LangError("the VM is closed");
    return this.#instance;
  }

  /** @param {number} status */
  #check(status, trace = "", type = "") {
    if (!status) return;
    const message = this.#wasm.string(this.#wasm.c.lang_error(this.#vm));
    throw status === THREW ? new GuestError(message, trace, type) : new (ERRORS[status] ?? LangError)(message, trace);
  }

  /** Checks a function that gives a handle, and reads that. @param {number} status */
  #newHandle(status) {
    this.#check(status);
    return this.#wasm.view.getBigUint64(this.#wasm.out, true);
  }

  /** @param {unknown} object */
  #handleOf = (object) => {
    let handle = this.#handles.get(object);
    if (handle === undefined) {
      handle = this.#newHandle(this.#wasm.c.lang_object_new(this.#vm, 0, this.#wasm.out));
      this.#objects.set(handle, object);
      this.#handles.set(object, handle);
    }
    return handle;
  };

  /** @param {string} module */
  #beginLoad(module) {
    const wasm = this.#wasm;
    return this.#newHandle(wasm.lend([module], ([name]) => wasm.c.lang_load(this.#vm, name, wasm.out)));
  }

  /** @param {string} name @param {unknown} args */
  #beginCall(name, args) {
    const wasm = this.#wasm;
    const texts = [name, encode(args, this.#handleOf)];
    const status = wasm.lend(texts, (starts, [, size]) => wasm.c.lang_call(this.#vm, ...starts, size, wasm.out));
    return this.#newHandle(status);
  }

  /** @param {bigint} call */
  #text(call) {
    return this.#wasm.bytes(this.#wasm.c.lang_event_text(this.#vm, call, this.#wasm.out));
  }

  /** @param {bigint} call */
  #value(call) {
    return decode(decoder.decode(this.#text(call)) || "null", (handle) => this.#objects.get(handle));
  }

  /** @param {Run} run @param {AbortSignal} [signal] */
  async #finish(run, signal) {
    /** @type {(reason: unknown) => void} */
    let wake = () => {};
    const onAbort = () => wake(signal?.reason);
    signal?.addEventListener("abort", onAbort);
    try {
      let pauseAt = performance.now() + PATIENCE;
      let step = run.next();
      while (!step.done) {
        let awaited = step.value;
        if (!awaited && performance.now() > pauseAt) {
          awaited = new Promise((resolve) => setTimeout(resolve)).then(() => (pauseAt = performance.now() + PATIENCE));
        }
        let resume = () => run.next();
        if (awaited && !signal?.aborted) {
          await new Promise((resolve, reject) => {
            wake = reject;
            awaited.then(resolve, reject);
          }).then(
            (value) => (resume = () => run.next(value)),
            (error) => (resume = () => run.throw(error)),
          );
        }
        signal?.throwIfAborted();
        step = resume();
      }
      return step.value;
    } finally {
      signal?.removeEventListener("abort", onAbort);
      run.return(undefined);
    }
  }

  /** @param {Run} run */
  #finishNow(run) {
    let step = run.next();
    while (!step.done) {
      // Nothing will wait for the promise, so its failure must not count as unhandled.
      step.value?.then(undefined, () => {});
      step = step.value ? run.throw(new TypeError("callSync cannot wait for a promise")) : run.next();
    }
    return step.value;
  }

  /** @param {bigint} call @returns {Run} */
  *#run(call) {
    const meter = this.#meter ?? { steps: this.budget };
    try {
      for (;;) {
        const wasm = this.#wasm;
        const steps = Math.floor(Math.min(SLICE, meter.steps));
        wasm.c.lang_set_budget(this.#vm, BigInt(steps));
        const status = wasm.c.lang_next(this.#vm, call, wasm.out);
        const event = wasm.view.getInt32(wasm.out, true);
        meter.steps -= steps - Number(wasm.c.lang_budget(this.#vm));
        const name = wasm.string(wasm.c.lang_event_name(this.#vm, call));
        const object = wasm.c.lang_event_object(this.#vm, call);

        if (status) {
          if (object) throw this.#objects.get(object);
          this.#check(status, decoder.decode(this.#text(call)), name);
        } else if (event === DONE) {
          return this.#value(call);
        } else if (event === CALL) {
          yield* this.#answer(call, name, meter);
        } else if (event === OUTPUT) {
          const written = (this.#options.output ?? write)(name === "stderr" ? name : "stdout", this.#text(call));
          if (isPromise(written)) yield written;
        } else if (event === MODULE) {
          const found = this.#options.findModule?.(name);
          const unit = isPromise(found) ? yield found : found;
          if (unit) this.add(unit, name);
        } else if (event === RELEASED) {
          this.#handles.delete(this.#objects.get(object));
          this.#objects.delete(object);
        } else if (event === BUDGET && meter.steps < 1) {
          throw new BudgetSpent("the call has spent its budget");
        }
        yield;
      }
    } finally {
      this.#instance?.c.lang_end(this.#vm, call);
    }
  }

  /** @param {bigint} call @param {string} name @param {{ steps: number }} meter @returns {Run} */
  *#answer(call, name, meter) {
    let reply;
    try {
      const outer = this.#meter;
      let result;
      this.#meter = meter;
      try {
        result = this.#functions.get(name)?.(...this.#value(call));
      } finally {
        this.#meter = outer;
      }
      reply = encode(isPromise(result) ? yield result : result, this.#handleOf);
    } catch (error) {
      const message = error instanceof Error ? error.message : String(error);
      const cause = this.#handleOf(error);
      const { c } = this.#wasm;
      this.#check(this.#wasm.lend([message], ([text], [size]) => c.lang_throw(this.#vm, call, text, size, cause)));
      return;
    }
    const { c } = this.#wasm;
    this.#check(this.#wasm.lend([reply], ([text], [size]) => c.lang_reply(this.#vm, call, text, size)));
  }
}
