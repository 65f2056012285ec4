// The compiler, over the entry points in bindings/wasm/compiler.c.
import { CompileError, Refused } from "./errors.js";
import { Wasm, decoder } from "./wasm.js";

export class Compiler {
  #wasm;

  /** @param {Wasm} wasm */
  constructor(wasm) {
    this.#wasm = wasm;
  }

  /** @param {{ wasm?: import("./wasm.js").WasmSource }} options */
  static async create({ wasm } = {}) {
    return new Compiler(await Wasm.create(wasm ?? new URL("./langc.wasm", import.meta.url)));
  }

  /**
   * @param {string} path
   * @param {string | Uint8Array} source
   * @param {Uint8Array[]} imports
   */
  compile(path, source, imports = []) {
    const wasm = this.#wasm;
    const compiled = wasm.lend([path, source, ...imports], (starts, sizes) => {
      const texts = Uint32Array.from(starts.flatMap((start, i) => [start, sizes[i]]));
      return wasm.lend([new Uint8Array(texts.buffer)], ([table]) => wasm.c.wasm_compile(table, starts.length));
    });
    if (!compiled) throw new CompileError(decoder.decode(this.#result()));
    return this.#result();
  }

  /** @param {Uint8Array} unit */
  describe(unit) {
    const valid = this.#wasm.lend([unit], ([start], [size]) => this.#wasm.c.wasm_describe(start, size));
    const text = decoder.decode(this.#result());
    if (!valid) throw new Refused(text);
    return JSON.parse(text);
  }

  #result() {
    return this.#wasm.bytes(this.#wasm.c.wasm_result(this.#wasm.out));
  }
}
