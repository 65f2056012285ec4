// The compiler and the VM, as the playground uses them.
import { Compiler } from "../js/compiler.js";
import { Vm } from "../js/index.js";
import { Wasm, decoder } from "../js/wasm.js";
import { print, show, showFailure } from "./output.js";
import { element, fromBase64 } from "./page.js";

/** @typedef {{ name: string, text: string }} Source */
/** @typedef {{ problems: import("./editor.js").Problem[], tests: { name: string, line: number }[] }} Findings */

const MAX_HEAP = 256 << 20;

/** @param {Source} source */
export const pathOf = ({ name }) => `${name.replaceAll(".", "/")}.src`;

export class Tools {
  #wasm;
  #runtime;

  /** @param {Wasm} wasm @param {WebAssembly.Module} runtime */
  constructor(wasm, runtime) {
    this.#wasm = wasm;
    this.#runtime = runtime;
    this.compiler = new Compiler(wasm);
  }

  static async create() {
    if (typeof WebAssembly !== "object") throw new Error("this browser has no WebAssembly, or has it turned off");
    const [compiler, runtime] = ["compiler", "runtime"].map((id) => fromBase64(element(id).textContent));
    return new Tools(await Wasm.create(compiler), await WebAssembly.compile(runtime));
  }

  /** @param {string} entry @param {Source} source @param {Uint8Array[]} imports */
  #call(entry, source, imports) {
    this.#wasm.callWithTexts(entry, [pathOf(source), source.text, ...imports]);
    return this.#wasm.result();
  }

  /** @param {Source} source @param {Uint8Array[]} imports @returns {Findings} */
  check(source, imports) {
    return JSON.parse(decoder.decode(this.#call("wasm_check", source, imports)));
  }

  /** @param {Uint8Array[]} units The last is the one that is run. */
  async load(units) {
    const vm = await Vm.create({ wasm: this.#runtime, output: print, maxHeap: MAX_HEAP });
    const names = units.map((unit) => vm.add(unit, `${/** @type {any} */ (this.compiler.describe(unit)).name}.bc`));
    return { vm, module: names.at(-1) };
  }

  /**
   * Runs a source's tests, and reports each as `lang test` does. Gives whether each has passed.
   * @param {Source} source @param {Uint8Array[]} imports @param {AbortSignal} signal
   */
  async test(source, imports, signal) {
    const { problems, tests } = this.check(source, imports);
    if (!tests.length) return [];
    const unit = this.#call("wasm_compile_tests", source, imports);
    if (problems.some(({ warning }) => !warning)) throw new Error(decoder.decode(unit));
    const { vm, module } = await this.load([...imports, unit]);
    const outcomes = [];
    for (const [index, { name, line }] of tests.entries()) {
      const title = `${pathOf(source)}:${line} ${name}\n`;
      try {
        await vm.apply(`${module}.test-${index}`, [], { signal });
        show(`ok   ${title}`);
        outcomes.push(true);
      } catch (error) {
        signal.throwIfAborted();
        showFailure(error, `FAIL ${title}`);
        outcomes.push(false);
      }
    }
    return outcomes;
  }
}
