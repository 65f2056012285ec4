"""langc as a command: where it finds modules, what it compiles again, and what it leaves behind."""

import os
import tarfile

import harness

APP = "import lib\nfn main() { print(lib.value()) }\n"
LIB = "pub fn value() -> int { 1 }\n"


class Building(harness.Case):
    def units(self):
        return sorted(path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*.bc"))

    def rewritten(self, *arguments):
        """The units that a run of langc writes."""
        for name in self.units():
            os.utime(self.folder / name, (0, 0))
        self.call("langc", *arguments)
        return [name for name in self.units() if (self.folder / name).stat().st_mtime > 0]


class Finding(Building):
    targets = (harness.NATIVE, "windows-x86_64")

    def test_imports_are_compiled_first_with_all_their_variants(self):
        self.write("app.src", "import net.feed\nfn main() { print(feed.name()) }\n")
        self.write("net/feed.src", "module net.feed\nimport where\npub fn name() -> string { where.name() }\n")
        for tag in ("posix", "win32"):
            self.write(f"where.{tag}.src", 'pub fn name() -> string { "here" }\n')
        self.write("unused.src", "not a program")
        self.call("langc", "app.src")
        self.assertEqual(self.units(), ["app.bc", "net/feed.bc", "where.posix.bc", "where.win32.bc"])
        self.call("langrun", "app.bc", stdout="here\n")

    def test_the_root_of_a_dotted_module_is_above_it(self):
        self.write("src/lib.src", LIB)
        self.write("src/net/feed.src", "module net.feed\n" + APP)
        for path, folder in [("src/net/feed.src", "."), ("net/feed.src", "src"), ("feed.src", "src/net")]:
            self.call("langc", path, cwd=self.folder / folder)
        self.call("langrun", "src/net/feed.bc", stdout="1\n")

    def test_a_module_line_must_suit_the_path(self):
        self.write("feed.src", "module net.feed\n")
        self.call("langc", "feed.src", status=1,
                  stderr=["feed.src:1:8: error:", "must lie in net/feed.src", "\nmodule net.feed\n       ^\n"])
        self.write("other.src", "module feed\n")
        self.call("langc", "other.src", status=1, stderr="other.src:1:8: error: the module `feed` must be in a file")
        self.write("net/plain.src", LIB)
        self.write("app.src", "import net.plain\n")
        self.call("langc", "app.src", status=1, stderr="net/plain.src must start with the line `module net.plain`")
        self.assertEqual(self.units(), [])

    def test_the_root_comes_before_each_include_in_order(self):
        self.write("app/app.src", APP)
        for folder in ("second", "first", "app"):
            self.write(f"{folder}/lib.src", f'pub fn value() -> string {{ "{folder}" }}\n')
            self.call("lang", "run", "-I", "first", "-Isecond", "app/app.src", stdout=f"{folder}\n")

    def test_a_library_needs_no_source_and_may_be_an_archive(self):
        self.write("app/app.src", APP)
        self.compile(LIB, "libs/lib").with_suffix(".src").unlink()
        with tarfile.open(self.folder / "libs.tar.gz", "w:gz") as archive:
            archive.add(self.folder / "libs/lib.bc", "lib.bc")
        for place in ("libs", "libs.tar.gz"):
            self.call("langc", "-c", "app/app.src", "-I", place)
            self.call("langrun", "-L", place, "app/app.bc", stdout="1\n")

    def test_a_library_s_own_dependency_is_needed_only_for_its_types(self):
        self.write("inner.src", "pub record Point { x: int }\n")
        self.compile("import inner\n" + LIB + "pub fn point() -> inner.Point { inner.Point(2) }\n", "lib")
        for name in ("inner.src", "inner.bc"):
            (self.folder / name).unlink()
        self.write("app.src", APP)
        self.call("langc", "-c", "app.src")
        self.write("app.src", "import lib\nfn main() { print(lib.point().x) }\n")
        result = self.call("langc", "-c", "app.src", status=1, stderr="app.src:2:23: error: cannot import `inner`")
        self.assertEqual(result.stderr.count("error:"), 1)

    def test_a_unit_whose_source_was_renamed_draws_a_warning(self):
        self.write("lib.src", LIB)
        self.compile(APP)
        self.assertEqual(self.call("langc", "-c", "app.src").stderr, "")
        (self.folder / "lib.src").rename(self.folder / "renamed.src")
        commands = [["langc"], ["langc", "-c"], ["lang", "run"], ["lang", "pack", "-o", "app.tar.gz"]]
        for command in commands:
            self.assertEqual(self.call(*command, "app.src").stderr.count("warning: lib.bc has no source"), 1, command)
        self.write("libs/lib.bc", (self.folder / "lib.bc").read_bytes())
        (self.folder / "lib.bc").unlink()
        for command in commands:
            self.assertEqual(self.call(*command, "-I", "libs", "app.src").stderr, "", command)

    def test_c_compiles_only_what_is_named_in_any_order(self):
        self.write("app.src", APP)
        self.write("lib.src", LIB)
        self.call("langc", "-c", "app.src", status=1, stderr=["app.src:1:8: error:", "lib.src is not compiled"])
        self.assertEqual(self.rewritten("-c", "app.src", "lib.src"), ["app.bc", "lib.bc"])
        self.assertEqual(self.rewritten("-c", "app.src"), ["app.bc"])

    def test_a_missing_module_gets_a_suggestion(self):
        self.write("parser.src", LIB)
        self.write("app.src", "import praser\nimport json\nimport std.procss\n")
        hints = ["did you mean `parser`?", "did you mean `std.json`?", "did you mean `std.process`?"]
        self.call("langc", "app.src", status=1, stderr=hints)

    def test_a_damaged_import_is_named(self):
        self.write("lib.bc", b"nonsense")
        self.write("app.src", APP)
        self.call("langc", "app.src", status=1, stderr=["app.src:1:8: error:", "cannot read lib.bc"])

    def test_a_cycle_is_shown_once(self):
        self.write("app.src", "import a\n")
        self.write("a.src", "import b\n")
        self.write("b.src", "\nimport a\n")
        result = self.call("langc", "app.src", status=1, stderr=["b.src:2:8: error:", "cycle: a -> b -> a"])
        self.assertEqual(result.stderr.count("error:"), 1)
        self.write("app.src", "import app\n")
        self.call("langc", "app.src", status=1, stderr="cycle")

    def test_a_cycle_through_an_older_unit(self):
        self.write("lib.src", LIB)
        self.compile(APP)
        self.write("lib.src", "import app\n" + LIB)
        self.call("langc", "-c", "lib.src", status=1, stderr=["lib.src:1:8: error:", "cycle"])
        self.call("langc", "app.src", status=1, stderr="cycle")

    def test_errors_in_several_modules_come_in_one_run(self):
        self.write("app.src", "import a\nimport b\n")
        self.write("a.src", "fn f() { x }\n")
        self.write("b.src", "fn f() { y }\n")
        result = self.call("langc", "app.src", status=1, stderr=["a.src:1:10: error:", "b.src:1:10: error:"])
        self.assertEqual(result.stderr.count("error:"), 2)


class Variants(Building):
    def setUp(self):
        super().setUp()
        self.write("app.src", APP)
        self.write("lib.posix.src", "pub fn value() -> int { helper() }\nfn helper() -> int { 1 }\n")
        self.write("lib.win32.src", 'pub fn value() -> string { "1" }\npub fn extra() {}\n')

    def test_that_differ_are_refused_with_the_names_and_nothing_is_written(self):
        messages = ["lib.win32.src:1:8: error:", "`value` is declared otherwise", "`extra` is not exported by"]
        for arguments in (["app.src"], ["lib.posix.src"], ["-c", "lib.posix.src", "lib.win32.src"]):
            self.call("langc", *arguments, status=1, stderr=messages[1:])
        self.call("langc", "app.src", status=1, stderr=messages + ["\npub fn extra() {}\n       ^\n"])
        self.assertEqual(self.units(), [])

    def test_compiled_one_at_a_time(self):
        self.call("langc", "-c", "lib.posix.src")
        self.call("langc", "-c", "lib.win32.src", status=1, stderr="differ in interface")
        self.write("lib.posix.src", 'pub fn value() -> string { "1" }\npub fn extra() {}\n')
        self.call("langc", "-c", "lib.win32.src")
        self.call("langc", "-c", "app.src", status=1, stderr="lib.posix.bc and lib.win32.bc differ in interface")
        self.call("langc", "-c", "lib.posix.src")
        self.call("langc", "-c", "app.src")

    def test_a_unit_that_is_left_over_and_would_be_preferred(self):
        (self.folder / "lib.win32.src").unlink()
        self.assertEqual(self.call("langc", "app.src").stderr, "")
        (self.folder / "lib.posix.src").rename(self.folder / "lib.src")
        self.call("langc", "app.src", stderr="warning: lib.posix.bc has no source; `langrun` may link it, "
                  "but `lang pack` leaves it out: remove it if it is left over\n")

    def test_an_unknown_tag(self):
        self.write("lib.windows.src", LIB)
        self.call("langc", "lib.windows.src", status=1, stderr="`windows` is not a platform tag")


SHAPES = """pub interface Named { fn name(self) -> string { "named" } }
pub record Point: Named { x: int, y: int = 0 }
pub enum Side { Left, Right }
pub fn pair(a: int, b: int) -> int { a - b }
pub fn unused(a: int) {}
pub let limit: int = 1
"""
CLIENT = """import lib
fn main() {
    let side = match lib.Side.Left { Left => 0, Right => 1 }
    print("${lib.pair(5, 3)} ${lib.Point(1).x} ${lib.Point(1).name()} ${lib.limit} ${side}")
}
"""


class Rebuilding(Building):
    def setUp(self):
        super().setUp()
        self.write("lib.src", SHAPES)
        self.compile(CLIENT)

    def after(self, old, new):
        self.assertIn(old, SHAPES)
        self.write("lib.src", SHAPES)
        self.call("langc", "app.src")
        self.write("lib.src", SHAPES.replace(old, new))
        return self.rewritten("app.src")

    def test_goes_by_content(self):
        self.write("lib.src", "\ufeff" + SHAPES.replace("\n", "\r\n"))
        self.assertEqual(self.rewritten("app.src"), [])
        self.write("app.src", CLIENT + "// a remark\n")
        os.utime(self.folder / "app.src", (0, 0))
        self.assertEqual(self.rewritten("app.src"), ["app.bc"])

    def test_a_change_to_what_is_not_used_compiles_one_file(self):
        for old, new in [
            ("a - b", "a + b"),
            ("int = 1", "int = 2"),
            ("y: int = 0", "y: int = 7"),
            ("unused(a: int)", "unused(b: string)"),
            ("pub fn pair", "pub fn added() {}\npub fn pair"),
            ("y: int = 0 }", "y: int = 0, fn added(self) {} }"),
        ]:
            with self.subTest(new):
                self.assertEqual(self.after(old, new), ["lib.bc"])

    def test_a_change_to_what_is_used_compiles_the_client_as_from_nothing(self):
        for old, new in [
            ("a: int, b: int", "b: int, a: int"),
            ("a: int, b: int", "a: int, b: int, c: int = 0"),
            ("x: int, y: int = 0", "y: int, x: int = 0"),
            ("y: int = 0 }", "y: int = 0, fn name(self) -> string { str(1) } }"),
            ("limit: int = 1", 'limit: string = ""'),
        ]:
            with self.subTest(new):
                self.assertEqual(self.after(old, new), ["app.bc", "lib.bc"])
                rebuilt = (self.folder / "app.bc").read_bytes()
                self.call("langc", "-c", "app.src")
                self.assertEqual(rebuilt, (self.folder / "app.bc").read_bytes())

    def test_a_change_that_breaks_the_client_is_reported_and_its_unit_is_kept(self):
        before = (self.folder / "app.bc").read_bytes()
        for old, new in [("Right }", "Right, Up }"), ("y: int = 0", "y: int = 0, private z: int"), ("pub let", "let")]:
            with self.subTest(new):
                self.write("lib.src", SHAPES.replace(old, new))
                self.call("langc", "app.src", status=1, stderr="app.src:")
                self.assertEqual((self.folder / "app.bc").read_bytes(), before)

    def test_what_no_signature_shows(self):
        point = "pub record Point { x: int }"
        shape = "pub interface Shape { fn a(self), fn b(self) }"
        default = "pub interface I { fn size(self) -> int { 2 } }\npub record R: I {}"
        self.write("inner.src", point)
        self.write("maker.src", "import inner\npub fn make() -> inner.Point { inner.Point(1) }")
        for old, new, client in [
            (default, default.replace("I {}", "I { private size: int = 5 }"), "fn main() { print(lib.R().size()) }"),
            (default, default.replace("I {}", "I { private fn size() {} }"), "fn main() { print(lib.R().size()) }"),
            (shape, shape.replace("a(self), fn b", "b(self), fn a"),
             "record R: lib.Shape { fn a(self) {}, fn b(self) {} }"),
            ("", "pub import inner.{Point}", "import maker\nfn main() { print(maker.make().x) }"),
        ]:
            with self.subTest(new):
                self.write("lib.src", old)
                app = self.compile("import lib\n" + client)
                self.write("lib.src", new)
                again = self.call("langc", "app.src", status=None).status or app.read_bytes()
                app.unlink()
                self.assertEqual(again, self.call("langc", "app.src", status=None).status or app.read_bytes())

    def test_a_damaged_unit_is_replaced(self):
        self.write("lib.bc", (self.folder / "lib.bc").read_bytes()[:-3])
        self.assertEqual(self.rewritten("app.src"), ["lib.bc"])


class CommandLine(Building):
    def test_usage(self):
        self.write("app.src", "fn main() {}\n")
        for arguments in ([], ["--fast", "app.src"], ["app.src", "-I"], ["-o", "x.bc", "app.src", "app.src"]):
            self.call("langc", *arguments, status=2, stderr="Try `langc --help`")
        self.call("langc", "app.src", "-o", "app.src", status=2, stderr="over a source")
        self.assertIn("-I DIR", self.call("langc", "--help").stdout)
        self.assertRegex(self.call("langc", "--version").stdout, r"^langc \d+\.\d+")

    def test_files_that_cannot_be_read_or_written(self):
        self.call("langc", "absent.src", status=1, stderr="cannot read absent.src: no such file")
        self.compile("fn main() {}\n")
        self.call("langc", "app.bc", status=1, stderr="app.bc is a compiled unit, not a source")
        self.call("langc", "app.src", "-o", "absent/app.bc", status=1, stderr="cannot write absent/app.bc")
        self.assertEqual(sorted(os.listdir(self.folder)), ["app.bc", "app.src"])

    def test_an_output_elsewhere_and_a_file_name_that_is_no_identifier(self):
        self.write("01-hello world.src", "fn main() { print(1) }\n")
        self.call("langc", "-c", "01-hello world.src", "-o", "out.bc")
        self.assertEqual(self.units(), ["out.bc"])
        self.call("langrun", "out.bc", stdout="1\n")


class Launching(Building):
    targets = (harness.NATIVE, "windows-x86_64")

    def test_run_passes_on_arguments_assets_and_status_and_writes_nothing(self):
        self.write("tool/assets/a.txt", "asset")
        self.write("tool/lib.src", LIB)
        body = 'fn main() -> int { print("${os.args()} ${assets.text("a.txt")}"); lib.value() + 2 }\n'
        self.write("tool/app.src", "import std.os\nimport std.assets\nimport lib\n" + body)
        self.call("lang", "run", "tool/app.src", "--help", "--", "", status=3, stdout='["--help", "--", ""] asset\n')
        self.assertEqual(self.units(), [])

    def test_run_takes_a_script_without_an_extension(self):
        self.write("script", "#!/usr/bin/env -S lang run\nfn main() { print(7) }\n")
        self.call("lang", "run", "script", stdout="7\n")

    def test_run_reports_errors(self):
        self.write("app.src", "fn main() { x }\n")
        self.call("lang", "run", "app.src", status=1, stdout="", stderr="app.src:1:13: error:")
        self.write("app.src", 'fn main() {\n    fail("no")\n}\n')
        self.call("lang", "run", "app.src", status=1, stderr=["no", "app.src:2"])

    def test_test_runs_every_block_under_a_folder(self):
        self.write("lib.src", LIB + 'var runs = 0\ntest "fresh" { runs += 1; assert(runs == 1) }\n')
        self.write("app.src", APP + 'test "wrong" { assert(lib.value() == 2, "not two") }\ntest "right" {}\n')
        self.write("sub/none.src", "fn f() {}\n")
        output = self.call("lang", "test", status=1).stdout
        for piece in ("FAIL app.src:3 wrong", "not two", "ok   app.src:4 right", "3 fresh", "2 passed, 1 failed"):
            self.assertIn(piece, output)
        self.assertIn("1 passed, 0 failed", self.call("lang", "test", "--filter", "right").stdout)
        self.assertIn("1 passed, 0 failed", self.call("lang", "test", "lib.src").stdout)
        self.assertEqual(self.units(), [])

    def test_test_fails_on_a_source_that_does_not_compile(self):
        self.write("app.src", 'test "broken" { x }\n')
        self.call("langc", "app.src")
        self.call("lang", "test", status=1, stderr="app.src:1:17: error:")
        self.call("lang", "test", "absent.src", status=1, stderr="absent.src")

    def test_usage(self):
        for arguments in ([], ["walk"], ["run"], ["run", "--fast", "app.src"], ["test", "--fast"]):
            self.call("lang", *arguments, status=2, stderr="--help")
        for arguments in ([], ["run"], ["test"]):
            self.assertIn("usage: lang", self.call("lang", *arguments, "--help").stdout)
