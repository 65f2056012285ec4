"""What was made with the first release keeps working, and the two corpora hold all that a unit can."""

import json
import re
import sys
from pathlib import Path

import attached
import harness
import snapshots

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "units"))
import assembler  # noqa: E402


class Corpus(harness.Case):
    targets = harness.EVERYWHERE

    def test_it_runs(self):
        expected = (HERE / "expected.txt").read_text(encoding="utf-8")
        for program in "units/main.bc", "corpus.tar.gz":
            self.call("langrun", HERE / program, stdout=expected)

    def test_its_sources_still_compile_and_mean_the_same(self):
        for source in HERE.glob("src/**/*.*"):
            self.write(source.relative_to(HERE / "src"), source.read_bytes())
        self.call("langc", "main.src", "externs.src", "structs.src", "words.src", "packed.src")
        self.call("langrun", "main.bc", stdout=(HERE / "expected.txt").read_text(encoding="utf-8"))
        self.call("langrun", "words.bc", stdout=(HERE / "words.txt").read_text(encoding="utf-8"))

    def test_its_c_signatures_are_understood(self):
        self.call("langrun", "--check", "--platform", "linux", HERE / "units/structs.bc")
        if "static" not in self.target.traits:
            self.call("langrun", HERE / "units/structs.bc", stdout="Division(quotient: 3, remainder: 1) .225\n")

    def test_it_verifies(self):
        self.call("langobjinfo", "--verify", HERE / "units", HERE / "corpus.tar.gz", HERE / "std.tar.gz")


class Packed(harness.Case):
    def test_it_runs_and_takes_a_new_runtime(self):
        old = attached.attach(self.target.path("langrun"), HERE / "packed.gz", self.folder / "old.exe")
        self.call(old, "a", stdout='2000 ["a"]\n')
        self.call("langrun", old, stdout="2000 []\n")
        self.call("langobjinfo", "--verify", old)
        self.call("lang", "pack", old, "--exe", "-o", "new.exe")
        self.call(self.folder / "new.exe", stdout="2000 []\n")


class Coverage(harness.Case):
    skip = ["win32"]

    def test_the_corpus_has_every_instruction_and_kind_of_import_of_version_1(self):
        listing = self.call("langobjinfo", "--disasm", HERE / "corpus.tar.gz").stdout
        self.assertEqual(set(re.findall(r"(?m)^ +\d+  line \d+ +(\w+)", listing)),
                         {name for name, _, since, _ in assembler.INSTRUCTIONS if since == "1"})
        self.assertEqual(set(re.findall(r"(?m)^  \w{16}  (\w+) ", listing)) & set(assembler.IMPORT_KINDS),
                         set(assembler.IMPORT_KINDS) - {"copy"})

    def test_the_second_corpus_has_all_that_version_2_adds(self):
        listing = self.call("langobjinfo", "--disasm", HERE / "format2/made/program").stdout
        self.assertEqual({name for name, _, since, _ in assembler.INSTRUCTIONS if since != "1"}
                         - set(re.findall(r"(?m)^ +\d+  line \d+ +(\w+)", listing)), set())
        rows = " ".join(listing.split())
        for row in ("copy library.Cube", "interface Solid: Shape", "<T: Solid>", "test library.Solid",
                    "convert library.Solid: Shape", "-> never"):
            self.assertTrue(row in rows, row)

    def test_the_corpora_call_all_that_the_compiler_stores_a_call_of(self):
        def names(key, *roots):
            reports = [json.loads(self.call("langobjinfo", "--json", root).out) for root in roots]
            rows = [row for report in reports for unit in report["units"] for row in unit[key]]
            return {row["name"] for row in rows if row["name"].startswith("Op.")}

        snapshots.dump_standard_library(self.target.build, self.folder)
        # Only `lang test` calls these two, and it writes no unit.
        self.assertEqual(names("exports", ".") - names("imports", HERE / "units", HERE / "format2/made/program"),
                         {"Op.assert_failed", "Op.assert_compared"})

    def test_the_corpus_has_every_section(self):
        found = {tag.decode() for unit in HERE.glob("**/*.bc") for tag, _ in assembler.unseal(unit.read_bytes())}
        header = (harness.ROOT / "loader/unit/format.h").read_text(encoding="utf-8")
        manual = (harness.ROOT / "docs/format.md").read_text(encoding="utf-8")
        self.assertEqual(found, set(re.findall(r'"(\w{4})"', header)))
        for tag in found:
            self.assertIn(f"\n| `{tag}` |", manual)

    def test_the_manual_lists_the_instructions(self):
        rows = "".join(f"| {opcode} | `{name}` | {' '.join(operands)} | {since} | {meaning} |\n"
                       for opcode, (name, operands, since, meaning) in enumerate(assembler.INSTRUCTIONS))
        manual = (harness.ROOT / "docs/format.md").read_text(encoding="utf-8")
        self.assertEqual(re.search(r"(?s)\| opcode .*?--- \|\n(.*?\n)\n", manual)[1], rows)
