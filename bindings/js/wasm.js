// An instance of one of the package's WebAssembly modules, and moving bytes in and out of its memory.
import { OutOfMemory } from "./errors.js";

/** @typedef {URL | BufferSource | WebAssembly.Module} WasmSource */

export const encoder = new TextEncoder();
export const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** @type {Map<string, WebAssembly.Module>} */
const compiled = new Map();

/**
 * @param {URL} url
 * @returns {Promise<BufferSource>}
 */
async function read(url) {
  if (url.protocol === "file:") {
    // A bundler for browsers fails on an import that it can follow, even one that is never reached.
    const files = "node:fs/promises";
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ files)).readFile(url);
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url}: status ${response.status}`);
  return response.arrayBuffer();
}

/** @param {WasmSource} source */
async function compile(source) {
  if (source instanceof WebAssembly.Module) return source;
  if (!(source instanceof URL)) return WebAssembly.compile(source);
  const module = compiled.get(source.href) ?? (await WebAssembly.compile(await read(source)));
  compiled.set(source.href, module);
  return module;
}

export class Wasm {
  /** @param {WasmSource} source */
  static async create(source) {
    const module = await compile(source);
    // The C library names a few system calls, which only a bug could reach.
    /** @type {Record<string, () => never>} */
    const system = {};
    for (const { name } of WebAssembly.Module.imports(module)) {
      system[name] = () => {
        throw new Error(`Lang's WebAssembly module called ${name}`);
      };
    }
    return new Wasm(await WebAssembly.instantiate(module, { wasi_snapshot_preview1: system }));
  }

  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    /** @type {Record<string, (...args: (number | bigint)[]) => any>} */
    this.c = /** @type {any} */ (instance.exports);
    this.memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
    this.c._initialize();
    /** Where C functions leave what they give through a pointer. */
    this.out = this.copy(new Uint8Array(8));
  }

  /** Growing the memory detaches its views, so each use makes one. */
  get view() {
    return new DataView(this.memory.buffer);
  }

  /** @param {Uint8Array} bytes */
  copy(bytes) {
    const start = this.c.wasm_allocate(bytes.length + 1) >>> 0;
    if (!start) throw new OutOfMemory("out of memory");
    const room = new Uint8Array(this.memory.buffer, start, bytes.length + 1);
    room.set(bytes);
    room[bytes.length] = 0;
    return start;
  }

  /**
   * Lends `use` a copy of each text, ended by a NUL.
   * @template T
   * @param {(string | Uint8Array)[]} texts
   * @param {(starts: number[], sizes: number[]) => T} use
   */
  lend(texts, use) {
    const contents = texts.map((text) => (typeof text === "string" ? encoder.encode(text) : text));
    /** @type {number[]} */
    const starts = [];
    try {
      for (const content of contents) starts.push(this.copy(content));
      return use(
        starts,
        contents.map((content) => content.length),
      );
    } finally {
      for (const start of starts) this.c.wasm_free(start);
    }
  }

  /**
   * Calls an entry point of the compiler that takes an array of texts.
   * @param {string} entry
   * @param {(string | Uint8Array)[]} texts
   */
  callWithTexts(entry, texts) {
    return this.lend(texts, (starts, sizes) => {
      const table = Uint32Array.from(starts.flatMap((start, i) => [start, sizes[i]]));
      return this.lend([new Uint8Array(table.buffer)], ([start]) => this.c[entry](start, starts.length));
    });
  }

  /** What the compiler's last call has made. */
  result() {
    return this.bytes(this.c.wasm_result(this.out));
  }

  /** A copy of the bytes at `start`, whose size is in `out`. @param {number} start */
  bytes(start) {
    return new Uint8Array(this.memory.buffer, start >>> 0, this.view.getUint32(this.out, true)).slice();
  }

  /** @param {number} start */
  string(start) {
    const rest = new Uint8Array(this.memory.buffer, start >>> 0);
    return decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }
}
