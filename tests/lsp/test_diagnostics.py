"""What `lang lsp` reports as files are typed, saved and deleted."""

import random

import harness
import lsp_case

LIBRARY = "pub fn twice(n: int) -> int { n * 2 }\n\npub record Point { x: int, y: int }\n"
CLIENT = "import lib\n\nfn main() {\n    print(lib.twice(2))\n}\n"


class Diagnostics(lsp_case.Case):
    def test_ranges(self):
        self.start()
        uri = self.open("app.src", 'fn main() {\n    let n: string = 1 + 2 * 3\n    prnt("${n.sise()}")\n}\n')
        found = self.problems(uri)
        self.assertEqual([marked for marked, _ in found], ["1 + 2 * 3", "prnt", "sise"])
        self.assertEqual(found[1][1], "unknown name `prnt`; did you mean `print`?")
        self.editor.splice(uri, 12, len(self.text(uri)), "    let unused = 1\n}\n")
        self.assertEqual([each["severity"] for each in self.editor.diagnostics(uri)], [2])
        self.assertEqual(self.problems(uri)[0][0], "unused")

    def test_a_half_typed_line_hides_no_other_error_and_adds_none(self):
        self.start()
        before = "record Box {\n    n: int\n\n    fn get(self) -> int {\n        let m = self.n\n"
        after = """\
        let k: bool = m
        m
    }

    fn other(self) -> int { self.get() }
}

fn helper() -> int { Box(1).other() }

fn main() { print(helper() + "x") }
"""
        halves = ["let", "let a =", "let a = self.", "print(m, ", "m +", "if m > 1 {", "match m {", 'print("${m.']
        for half in [*halves, "for", "while m < (", "[1, ", "let a: Map<", "self.get().abs(|x| {", 'print("abc']:
            with self.subTest(half):
                found = self.editor.diagnostics(self.open("app.src", f"{before}        {half}\n{after}"))
                lines = [each["range"]["start"]["line"] for each in found]
                self.assertEqual((sorted(set(lines)), lines.count(6)), ([5, 6, 15], 1), found)

    def test_an_import_with_errors_still_serves(self):
        broken = LIBRARY.replace("n * 2", "n *") + "\npub fn lost(a: Nowhere) -> Nothing { a }\n\npub fn half(\n"
        self.start({"lib.src": broken})
        uri = self.open("app.src", 'import lib\n\nfn main() {\n    lib.lost(1).more()\n    lib.twice("2")\n}\n')
        self.assertEqual(self.problems(uri), [('"2"', "expected `int`, found `string`")])
        self.assertEqual(len(self.problems(self.uri("lib.src"))), 4)

    def test_a_half_typed_import_hides_no_later_one(self):
        self.start({"lib.src": LIBRARY}, root=None)
        self.assertEqual([marked for marked, _ in self.problems(self.open("app.src", "import std.\n" + CLIENT))], ["."])

    def test_dependents_follow_an_unsaved_edit(self):
        top = "import middle\n\nfn main() { print(middle.origin().x) }\n"
        middle = "import lib\n\npub fn origin() -> lib.Point { lib.Point(0, 0) }\n"
        self.start({"lib.src": LIBRARY, "app.src": CLIENT, "middle.src": middle, "top.src": top})
        uri = self.open("lib.src")
        self.editor.replace(uri, "twice", "double")
        self.assertEqual(self.problems(self.uri("app.src"), 1), [("twice", "the module `lib` has no `twice`")])
        self.editor.replace(uri, "x: int", "left: int")
        self.assertEqual(self.problems(self.uri("top.src"), 1)[0][0], "x")
        self.editor.close(uri)
        self.problems(self.uri("app.src"), 0)
        self.problems(self.uri("top.src"), 0)

    def test_files_that_come_and_go(self):
        self.start({"app.src": CLIENT}, root=None)
        uri = self.open("app.src")
        self.assertIn("cannot find the module", self.problems(uri, 1)[0][1])
        library = self.open("lib.src", LIBRARY)
        self.problems(uri, 0)
        self.editor.close(library)
        self.assertEqual(self.problems(uri, 1)[0][0], "lib")
        self.write("lib.src", LIBRARY + "let bad: int = ()\n")
        self.editor.notify("workspace/didChangeWatchedFiles", changes=[{"uri": library, "type": 1}])
        self.problems(uri, 0)
        self.problems(library, 1)
        (self.folder / "lib.src").unlink()
        self.editor.notify("textDocument/didSave", textDocument={"uri": uri})
        self.problems(uri, 1)
        self.problems(library, 0)

    def test_a_buffer_without_a_file(self):
        self.start(root=None)
        self.editor.open("untitled:Untitled-1", "import std.math\n\nfn main() { print(math.sin(2)) }")
        self.assertEqual(self.problems("untitled:Untitled-1")[0][0], "2")

    def test_a_cycle_is_reported_until_it_is_broken(self):
        self.start({"a.src": "import b\n\npub fn f() { b.g() }\n", "b.src": "pub fn g() {}\n"})
        uri = self.open("b.src", "import a\n\npub fn g() { a.f() }\n")
        self.assertIn("cycle", self.problems(uri, 1)[0][1])
        self.editor.splice(uri, 0, len(self.text(uri)), "pub fn g() {}\n")
        self.problems(uri, 0)
        self.assertEqual(self.problems(self.open("a.src"), 0), [])

    def test_variants(self):
        body = "module sys.dirs\n\npub fn home() -> string { VALUE }\n"
        files = {"sys/dirs.posix.src": body.replace("VALUE", '"/"'), "sys/dirs.win32.src": body.replace("VALUE", "1")}
        self.start({**files, "app.src": "import sys.dirs\n\nfn main() { print(dirs.home()) }\n"})
        app, windows = self.open("app.src"), self.open("sys/dirs.win32.src")
        self.assertEqual((self.problems(app), self.problems(windows)[0][0]), ([], "1"))
        self.assertEqual(self.line_at(self.ask("definition", app, "‸home"))[0], "dirs.posix.src")
        self.editor.replace(windows, "string", "int")
        message = "the variants of `sys.dirs` differ in interface: `home` is declared otherwise in dirs.posix.src"
        self.assertEqual(self.problems(windows, 1), [("home", message)])
        self.editor.replace(windows, "int { 1", 'string { "C:"')
        self.problems(windows, 0)
        self.assertEqual(len(self.ask("rename", app, "‸home", newName="base")["changes"]), 3)

    def test_units_and_included_folders(self):
        self.compile(LIBRARY, "app/lib").with_suffix(".src").unlink()
        self.start({"vendor/extra.src": "pub let one: int = 1\n"}, "-I", "vendor", root="app")
        uri = self.open("app/app.src", "import extra\nimport lib\n\nfn main() { print(lib.twice(extra.one, 2)) }\n")
        self.assertEqual(self.problems(uri), [("2", "too many arguments: `twice` has 1 parameter")])
        self.assertIn("fn twice(n: int) -> int", self.ask("hover", uri, "‸twice")["contents"]["value"])
        self.assertIsNone(self.ask("definition", uri, "‸twice"))


class Positions(lsp_case.Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_utf16_crlf_and_odd_paths(self):
        self.start({"é #1/lib.src": "\ufeff" + LIBRARY.replace("\n", "\r\n")})
        text = 'import lib\r\n\r\nfn main() {\r\n    print("é😀😀" + lib.twice(1))\r\n}\r\n'
        uri = self.open("é #1/app.src", text)
        self.assertEqual([marked for marked, _ in self.problems(uri)], ["lib.twice(1)"])
        self.editor.replace(uri, '😀" + lib.twice(1)', '" + str(lib.twice(1))')
        self.assertEqual(self.problems(uri), [])
        found = self.ask("definition", uri, "twice‸")
        self.assertEqual(found["uri"], self.uri("é #1/lib.src"))
        self.assertEqual(found["range"]["start"], {"line": 0, "character": 7})
        self.assertEqual(self.line_at(self.ask("definition", uri, "‸print"))[1][:14], "pub fn «print»")
        self.assertEqual(self.editor.request("textDocument/formatting", textDocument={"uri": uri}), [])

    def test_a_bom_that_the_editor_sends_counts(self):
        self.start()
        uri = self.open("app.src", "\ufeffpub let n: int = bad\n")
        self.assertEqual(self.problems(uri)[0][0], "bad")
        self.assertEqual(self.ask("hover", uri, "n‸:")["range"]["start"], {"line": 0, "character": 9})


class History(lsp_case.Case):
    """Whatever edits have gone before, the errors end as a new server would give them."""

    CHOICES = {
        "base": [
            "pub record T { n: int }\npub fn f() -> T { T(1) }\n",
            "pub record T { m: int }\npub fn f() -> T { T(1) }\n",
            "pub record U { n: int }\npub fn f() -> U { U(1) }\n",
            "pub record T { n: int }\npub fn f(n: int) -> T { print(n); T(n) }\n",
            "pub record T { n: int }\npub fn f() -> T { print(1); T(1) }\n",
            "pub record T { n: int }\npub fn f() -> T { T(\n",
        ],
        "middle": [
            "import base\npub fn g() -> base.T { base.f() }\n",
            "pub import base.{T, f}\npub fn g() -> T { f(); f() }\n",
            "pub fn g() -> int { 1 }\n",
        ],
        "top": ["import middle\npub fn h() { print(middle.g().n) }\n", "import middle\npub fn h() { middle.g() }\n"],
        "app": ["import middle\nimport top\nfn main() { top.h(); middle.f().n }\n"],
    }

    def settled(self, editor):
        self.assertEqual(editor.finish(), 0)
        found = [(uri, each) for uri, last in sorted(editor.published.items()) for each in last["diagnostics"]]
        return [(uri, each) for uri, each in found if each["severity"] == 1]

    def test_seeded_edits(self):
        for seed in range(12):
            choose = random.Random(seed)
            for name, texts in self.CHOICES.items():
                self.write(f"{name}.src", texts[0])
            editor = self.launch()
            editor.initialize(self.uri(""))
            for name in ["app", *choose.choices(["base", "base", "middle", "top"], k=choose.randint(1, 6))]:
                text = choose.choice(self.CHOICES[name])
                uri = self.uri(f"{name}.src")
                if uri not in editor.texts:
                    self.open(f"{name}.src")
                editor.splice(uri, 0, len(editor.texts[uri]), text)
                editor.diagnostics(uri)
                self.write(f"{name}.src", text)
            found = self.settled(editor)
            self.launch().initialize(self.uri(""))
            self.assertEqual(found, self.settled(self.editor), seed)
