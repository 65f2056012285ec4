// An editor for Lang, on CodeMirror.
import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, bracketMatching, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import grammar from "../../tools/editors/lang.tmLanguage.json";

/** @typedef {{ from: number[], to: number[], warning: boolean, message: string }} Problem */

const KEYWORD = new RegExp(`^(?:${grammar.repository.keywords.patterns.map(({ match }) => match).join("|")})`);

/** `open` has what ends each string that this place is inside, and a `}` for each brace since its `${`. */
const language = StreamLanguage.define({
  startState: () => ({ open: /** @type {string[]} */ ([]) }),
  token(stream, { open }) {
    if (stream.sol() && open.at(-1) === '"') open.pop();
    const end = open.at(-1) ?? "}";
    if (end !== "}") {
      if (stream.match(end)) open.pop();
      else if (end !== "`" && stream.match("${")) open.push("}");
      else stream.match(end === "`" ? /^[^`]+/ : /^(?:\\.|.)[^"\\$]*/);
      return "string";
    }
    if (stream.match(/^"""|^["`]/)) {
      open.push(stream.current());
      return "string";
    }
    if (open.length && stream.eat("{")) open.push("}");
    else if (open.length && stream.eat("}")) open.pop();
    else if (stream.match(/^\/\/.*/)) return "comment";
    else if (stream.match(/^\d\w*(\.\d\w*)?|^'(\\.|[^'\\])+'/)) return "number";
    else if (stream.match(KEYWORD)) return "keyword";
    else if (stream.match(/^([A-Z]\w*|(int|float|bool|string)\b)/)) return "typeName";
    else stream.match(/^\w+|^./);
    return null;
  },
  languageData: { commentTokens: { line: "//" } },
});

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: [tags.string, tags.number], color: "var(--literal)" },
  { tag: tags.typeName, color: "var(--type)" },
  { tag: tags.comment, color: "var(--dim)" },
]);

export class Editor {
  #view;

  /**
   * @param {Element} parent
   * @param {string} label
   * @param {() => void} onChange
   * @param {() => void} onRun
   */
  constructor(parent, label, onChange, onRun) {
    const run = { key: "Mod-Enter", run: () => (onRun(), true) };
    const extensions = [
      [lineNumbers(), lintGutter(), history(), bracketMatching(), indentUnit.of("    ")],
      [language, syntaxHighlighting(colours)],
      keymap.of([run, indentWithTab, ...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of((update) => update.docChanged && onChange()),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /** Undo takes it back. */
  set text(insert) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, annotations: isolateHistory.of("full") });
  }

  /** @param {Problem[]} problems */
  mark(problems) {
    const { doc } = this.#view.state;
    const offset = (/** @type {number[]} */ [line, column]) =>
      line < doc.lines ? Math.min(doc.line(line + 1).from + column, doc.line(line + 1).to) : doc.length;
    const diagnostics = problems.map(({ from, to, warning, message }) => {
      const severity = /** @type {"warning" | "error"} */ (warning ? "warning" : "error");
      return { from: offset(from), to: offset(to), severity, message };
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }
}
