"""The form of the compiler's messages, and the advice in them."""

import gzip
import re
import tarfile

import harness

DECLARATIONS = """import std.os
record Point { x: int, height: int, fn length(self) -> int { 0 } }
enum Colour { Red, Green }
fn scale(factor: int) {}
"""


class Messages(harness.Case):
    def errors(self, source):
        self.write("app.src", source)
        return self.call("langc", "app.src", status=1).stderr

    def lines(self, source):
        return [int(line) for line in re.findall(r"^app\.src:(\d+):\d+: error:", self.errors(source), re.MULTILINE)]

    def test_the_caret_counts_characters_and_keeps_tabs(self):
        expected = 'app.src:2:15: error: unknown name `cuont`; did you mean `count`?\n'
        expected += '\tprint("é日" + cuont)\n\t' + " " * 13
        self.assertEqual(self.errors('fn f(count: string) {\r\n\tprint("é日" + cuont)\r\n}'), expected + "^\n")

    def test_a_long_line_is_cut_around_the_place(self):
        _, line, caret = self.errors("let a = [" + "1, " * 500 + "oops" + ", 1" * 500 + "]").splitlines()
        self.assertLess(len(line), 220)
        self.assertEqual(line.index("oops"), caret.index("^"))

    def test_advice(self):
        for statement, advice in [
            ("scael(1)", "did you mean `scale`?"),
            ("println(1)", "did you mean `print`?"),
            ("scale(facter: 1)", "did you mean `factor`?"),
            ("Point(1, 2).hieght", "did you mean `height`?"),
            ("Point(1, 2).lenght()", "did you mean `length`?"),
            ("[1].length()", "did you mean `len`?"),
            ('"a".startswith("b")', "did you mean `starts_with`?"),
            ("Colour.Gren", "did you mean `Green`?"),
            ("match Colour.Red { Rad => 1, _ => 2 }", "did you mean `Red`?"),
            ("os.arg()", "did you mean `args`?"),
            ('let s: String = ""', "did you mean `string`?"),
            ("let p: Piont? = None", "did you mean `Point`?"),
            ("Red", "write `Colour.Red`"),
            ("cwd()", "write `os.cwd`"),
            ('fs.exists("a")', "`import std.fs`"),
            ("let x: float = 1", "add `.0`"),
            ("let x: int? = 1", "`Some(…)`"),
            ('Some("a").len()', "unwrap"),
            ("if let Some(x) = Some(1) {}", "takes no `Some`"),
            ("for i in (0..2) {}", "a range is not a value"),
            ("[1][0:1]", "a slice is written"),
            ("let x = true ? 1 : 2", "use `if`"),
            ("let f = |x: int| -> int { x }", "result type is inferred"),
            ("let x = 1; x = 2", "declare it with `var`"),
            ("for i in 0..3 { i += 1 }", "copy it into a `var`"),
            ("if let x = Some(1) { x = 2 }", "copy it into a `var`"),
            ("let f = scale<int>", "if these are type arguments"),
            ("x++", "write `+= 1`"),
            ("var x: int", "with its first value"),
            ("let x = true\n&& false", "end the line before with it"),
            ("match (Colour.Red, Some(true)) { (Red, _) | (_, None | Some(true)) => 1 }", "`(Green, Some(false))`"),
        ]:
            with self.subTest(statement):
                errors = self.errors(f"{DECLARATIONS}fn main() {{\n    {statement}\n}}\n")
                self.assertIn(advice, errors)
                self.assertEqual(errors.count("error:"), 1, errors)

    def test_a_suggestion_is_not_the_opposite(self):
        for pair in ["compress decompress", "encode decode", "lock unlock", "min_size max_size", "is_some is_none",
                     "include exclude", "inflate deflate", "try_lock try_unlock", "get_mode set_mode", "gzip gunzip",
                     "is_valid is_invalid", "import_all export_all", "read_input read_output",
                     "getenv set_env", "getValue set_value", "get_modes set_mode", "find rfind",
                     "split_once rsplit_once"]:
            for declared, typed in (pair.split(), pair.split()[::-1]):
                with self.subTest(typed):
                    errors = self.errors(f"fn {declared}() {{}}\nfn main() {{\n{typed}()\n{declared}x()\n}}")
                    self.assertEqual(re.findall("`(.*)`; did you mean `(.*)`", errors), [(declared + "x", declared)])

    def test_the_helpers_of_the_standard_library_are_not_mentioned(self):
        for statement in ['["a": 1].rebuild()', '["a": 1].rebuil()', "os.end_program(1)", "os.end_progra(1)",
                          "char_count(1)", "char_coun(1)"]:
            with self.subTest(statement):
                errors = self.errors(f"import std.os\nfn main() {{\n    {statement}\n}}\n")
                self.assertNotRegex(errors, "private|did you mean")
        self.assertNotIn("did you mean", self.errors("import std.internal.event"))

    def test_control_characters_are_not_shown(self):
        errors = self.errors('let a = "\x1b[2J\x7f\x9b\u202e" + 1')
        self.assertIn('\nlet a = "?[2J???" + 1\n' + " " * 20 + "^\n", errors)

    def test_a_binary_file_is_named_for_what_it_is(self):
        unit = self.compile("fn main() {}").read_bytes()
        tar = tarfile.TarInfo("app.src").tobuf() + bytes(1024)
        for name, content, kind in [("app.bc", unit, "a compiled unit"), ("lib.tar", tar, "a tar archive"),
                                    ("lib.tar.gz", gzip.compress(tar), "a gzip archive"),
                                    ("noise.src", bytes(range(255, -1, -1))[3:], "binary data")]:
            self.write(name, content)
            for command in (["langc"], *(["lang", word] for word in ("run", "test", "check", "fmt", "doc"))):
                with self.subTest(name=name, command=command):
                    result = self.call(*command, name, status=1, stderr=[name, kind])
                    self.assertTrue(result.stderr.replace("\n", "").isprintable())

    def test_types_of_modules_whose_names_end_alike(self):
        for side in "ab":
            self.write(f"{side}/model.src", f"module {side}.model\npub record User {{}}")
        source = "import a.model as old\nimport b.model as new\nlet user: old.User = new.User()"
        self.assertIn("expected `a.model.User`, found `b.model.User`", self.errors(source))

    def test_a_field_in_the_way_of_a_method(self):
        errors = self.errors("record E: Error { message: string\nfn message(self) -> string { self.message } }")
        self.assertIn("app.src:1:19: error: the field `message` needs another name", errors)
        self.assertNotIn("missing", errors)

    def test_an_interpolated_name_of_a_test(self):
        self.assertIn("without `${…}`", self.errors('test "a ${1}" {}'))

    def test_parsing_goes_on_after_an_error(self):
        source = """fn a() {
    let x = (1 +
    let y = 2
    if y > { print(1) } else
    print("open)
    match y {
        1 => ,
        2 => f(1 2)
    }
}
record R {
    x int
    y: int
}
fn b( {
    print(1)
}
fn c() { 1 1 }
"""
        self.assertEqual(self.lines(source), [3, 4, 5, 7, 8, 12, 15, 18])

    def test_a_missing_brace_is_one_error(self):
        self.assertEqual(self.lines("fn a() {\n    if true {\n        print(1)\n}\n\nfn b() {\n}\n"), [6])
        self.assertEqual(self.lines("fn a() {\n    print(1)\n"), [1])

    def test_one_mistake_is_not_told_again(self):
        source = """import absent
fn f(p: Unknown) -> Unknown {
    let a = missing(p.x, [], None, |x| x)
    let (b, c) = a.part[0]!
    for d in absent.items() { d.go(b + c) }
    match a { Case(e) => e, Other => [b].map(|x| x.y)[0] }
}
"""
        self.assertEqual(self.lines(source), [1, 2, 2, 3])


class StandardLibrary(harness.Case):
    def test_a_public_signature_cannot_name_an_internal_type(self):
        if not self.target.path("langboot").exists():
            self.skipTest("this build has no boot compiler")
        self.write("part.src", "module std.internal.part\npub record Part {}\n")
        self.write("whole.src", """module std.whole
import std.internal.part
pub record Whole { private kept: part.Part }
pub fn parts() -> [part.Part] { [] }
fn helper(given: part.Part) {}
""")
        core = sorted((harness.ROOT / "stdlib/core").glob("core*.src"))
        result = self.call("langboot", "units", "whole.src", "part.src", "--using", *core, status=1,
                           stderr="cannot name `Part`, since `std.internal.part` is internal")
        self.assertEqual(re.findall(r"whole.src:(\d+:\d+): error", result.stderr), ["4:25"])
