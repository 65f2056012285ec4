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
    const compiled = this.#wasm.callWithTexts("wasm_compile", [path, source, ...imports]);
    if (!compiled) throw new CompileError(decoder.decode(this.#wasm.result()));
    return this.#wasm.result();
  }

  /** @param {Uint8Array} unit */
  describe(unit) {
    const valid = this.#wasm.lend([unit], ([start], [size]) => this.#wasm.c.wasm_describe(start, size));
    const text = decoder.decode(this.#wasm.result());
    if (!valid) throw new Refused(text);
    return JSON.parse(text);
  }
}
