"""A packed executable has only the parts of the runtime that its program reaches."""

import re
import sys
import unittest

import harness
import shipping

HELLO = 'fn main() { print("hello") }'
JSON = "import std.json\nfn main() { print(json.encode([1, 2])) }"
DIGEST = 'import std.hash\nfn main() { print(hash.sha256("").slice(0, 4)) }'
PATTERN = 'import std.regex\nfn main() { print(regex.compile(regex.escape("a.")).pattern) }'
VARIANTS = 'import std.dirs\nimport std.path\nfn main() { print(path.parent("b/a")) }'
# Records with private fields may pass between threads only if they are of the portable modules.
WORKER = 'import std.worker\nfn main() { let ages = ["a": 1]\n print(worker.spawn(|| ages.len()).join()) }'
# It names std.c nowhere.
C_FUNCTION = 'extern? "absent" fn nothing()\nfn main() { try { nothing() } catch _ { print("missing") } }'


@unittest.skipIf(sys.platform == "darwin", "a signed runtime is packed whole")
class Case(shipping.Case):
    def packed(self, source, *options, runtime=None):
        """The executable, and the number of units of std that the report says were added to its runtime."""
        program = self.folder / "program.exe"
        report = self.pack(self.write("app.src", source), *(options or ["--exe"]), "-o", program,
                           "--runtime", runtime or self.target.path("langrun"), env={"CC": None}).stdout
        found = re.search(r"  std \((\d+) units?\)", report)
        return program, int(found[1]) if found else None


class Everywhere(Case):
    targets = harness.EVERYWHERE

    def test_hello_has_only_the_core(self):
        program, units = self.packed(HELLO)
        self.assertEqual(units, 1)
        self.call(program, stdout="hello\n")
        self.assertIn(b"std/core.src", program.read_bytes())
        self.assertNotIn(b"std/json.src", program.read_bytes())
        self.assertLess(program.stat().st_size, self.target.path("langrun").stat().st_size - 500_000)

    def test_what_is_reached_is_there(self):
        for source, output in [(JSON, "[1,2]"), (DIGEST, "e3b0"), (VARIANTS, "b"), (WORKER, "1"),
                               (C_FUNCTION, "missing")]:
            program, units = self.packed(source)
            self.assertGreater(units, 1)
            self.call(program, stdout=output + "\n")

    def test_a_program_that_may_use_a_library_has_the_whole_runtime(self):
        program, units = self.packed(PATTERN)
        self.assertIsNone(units)
        self.assertGreater(program.stat().st_size, self.target.path("langrun").stat().st_size)
        self.call(program, stdout="a\\.\n")

    def test_only_plain_literal_patterns_do_with_the_small_runtime(self):
        source = 'import std.regex\nfn main() { print(regex.compile(`(?i)(?<u>u)+`).is_match("U")) }'
        program, units = self.packed(source)
        self.assertGreater(units, 1)
        self.call(program, stdout="true\n")
        for use in ["compile(`(?iu)a`)", "compile(`[\\p{L}]`)", "compile(if true { `a` } else { `b` })",
                    "[`a`].map(compile)"]:
            self.assertIsNone(self.packed(f"import std.regex.{{compile}}\nfn main() {{ print({use}) }}")[1], use)

    def test_only_tables_and_bars_take_std_term_to_the_whole_runtime(self):
        program, units = self.packed("""import std.term
            fn main() { print((term.Style(bold: true).paint("\u65e5"), term.size(), term.confirm("\u00e9"))) }""")
        self.assertGreater(units, 1)
        self.call(program, input="y\n", stdout='("\u65e5", None, true)\n')
        self.write("cells.src", "pub import std.term.{table}")
        for source in ['import std.term\nfn main() { ["a"].map(|name| term.progress(name)) }',
                       'import cells\nfn main() { print(cells.table([["a"]])) }']:
            self.assertIsNone(self.packed(source)[1], source)


class Runtimes(Case):
    skip = ("win32",)

    def test_a_stripped_copy_serves(self):
        self.tool("strip", "-o", "copy", self.target.path("langrun"))
        program, units = self.packed(HELLO, runtime="copy")
        self.assertEqual(units, 1)
        self.call(program, stdout="hello\n")

    def test_another_version_is_packed_whole(self):
        other = re.sub(rb"LANGSTD1\d(?=\d+ \d)", b"LANGSTD1x", self.target.path("langrun").read_bytes())
        program, units = self.packed(JSON, runtime=self.write("other", other))
        self.assertIsNone(units)
        self.call(program, stdout="[1,2]\n")

    def test_a_small_executable_serves_another_program(self):
        first = self.packed(HELLO)[0].rename(self.folder / "first")
        self.call(self.packed(JSON, runtime=first)[0], stdout="[1,2]\n")
        self.pack(self.write("app.src", PATTERN), "--exe", "--runtime", first, "-o", "x", status=1,
                  stderr="give --runtime a langrun")

    def test_its_program_outlives_it(self):
        program = self.packed(JSON)[0]
        self.call("langrun", program, stdout="[1,2]\n")
        self.pack(program, "-o", "again.tar")
        self.pack("app.src", "-o", "direct.tar")
        self.assertEqual((self.folder / "again.tar").read_bytes(), (self.folder / "direct.tar").read_bytes())

    def test_a_damaged_shelf_is_refused(self):
        program = self.packed(HELLO)[0]
        whole = program.read_bytes()
        edition = whole.rindex(b"LANGSTD1")
        # The edition, its magic, and the top byte of each number of the trailer and the row.
        for at in [edition + 8, edition, *range(edition - 1, edition - 56, -8)]:
            program.write_bytes(whole[:at] + b"\xff" + whole[at + 1:])
            self.call(program, status=125, stdout="", stderr="its standard library is damaged")

    def test_a_damaged_small_runtime_is_refused(self):
        whole = self.target.path("langrun").read_bytes()
        at = whole.index(b"small: \x1f\x8b") + 1000
        self.write("bad", whole[:at] + bytes(100) + whole[at + 100:])
        self.pack(self.write("app.src", HELLO), "--exe", "--runtime", "bad", "-o", "x", status=1, stderr="damaged")


class Static(Case):
    targets = (harness.NATIVE, "linux-x86_64-musl")
    skip = ("sanitized", "win32")

    def test_it_has_only_what_is_reached(self):
        program, units = self.packed(JSON, "--static")
        self.assertGreater(units, 1)
        self.call(program, stdout="[1,2]\n")
        self.assertIn(b"std/json.src", program.read_bytes())
        self.assertNotIn(b"std/xml.src", program.read_bytes())
