"""What has been released keeps working: sources, units, the commands, and the interfaces of std and liblang."""

import re
import sys
from pathlib import Path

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
        self.call("langc", "main.src", "externs.src", "structs.src")
        self.call("langrun", "main.bc", stdout=(HERE / "expected.txt").read_text(encoding="utf-8"))

    def test_its_c_signatures_are_understood(self):
        self.call("langrun", "--check", "--platform", "linux", HERE / "units/structs.bc")
        if "static" not in self.target.traits:
            self.call("langrun", HERE / "units/structs.bc", stdout="Division(quotient: 3, remainder: 1) .225\n")

    def test_it_verifies(self):
        self.call("langobjinfo", "--verify", HERE / "units", HERE / "corpus.tar.gz", HERE / "std.tar.gz")


class Coverage(harness.Case):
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


class Interfaces(harness.Case):
    skip = ["win32"]

    def test_the_standard_library_breaks_no_client(self):
        snapshots.dump_standard_library(self.target.build, self.folder)
        self.call("langobjinfo", "--verify", ".")
        self.call("langobjinfo", "--diff", HERE / "std.tar.gz", ".")

    def test_a_snapshot_would_hold_every_module_of_the_reference(self):
        snapshots.dump_standard_library(self.target.build, self.folder)
        self.assertEqual({unit.name.split(".")[0] for unit in self.folder.glob("std/*.bc")},
                         {page.name.split(".")[1] for page in harness.ROOT.glob("docs/library/std.*.md")})

    def test_the_commands_keep_their_flags(self):
        released = set((HERE / "commands.txt").read_text(encoding="utf-8").splitlines())
        self.assertIn("lang pack --exe", released)
        self.assertEqual(released - set(snapshots.command_facts(self.target.build)), set())

    def test_a_break_in_the_standard_library_would_be_seen(self):
        snapshots.dump_standard_library(self.target.build, self.folder)
        unit = self.folder / "std/math.bc"
        unit.write_bytes(assembler.seal([(tag, content.replace(b"\x05atan2", b"\x05atan3"))
                                         for tag, content in assembler.unseal(unit.read_bytes())]))
        self.assertIn("breaking: std.math.atan2 was removed",
                      self.call("langobjinfo", "--diff", HERE / "std.tar.gz", ".", status=1).stdout)

    def test_liblang_exports_what_it_did_and_what_its_header_declares(self):
        harness.need("nm")
        exported = set(snapshots.exported_symbols(self.target.build))
        self.assertEqual(set((HERE / "liblang.symbols").read_text(encoding="utf-8").split()) - exported, set())
        header = (harness.ROOT / "host/lang.h").read_text(encoding="utf-8")
        self.assertEqual(exported, set(re.findall(r"\b(lang_\w+)\(", header)))

    def test_lang_h_keeps_its_signatures_and_values(self):
        released = set((HERE / "lang.h.txt").read_text(encoding="utf-8").splitlines())
        header = harness.ROOT / "host/lang.h"
        self.assertEqual(released - set(snapshots.header_facts(header)), set())
        for old, new in [("LANG_THREW = 1", "LANG_THREW = 8"), ("int64_t steps", "int steps"), ("INT64_MAX", "-1")]:
            changed = self.write("lang.h", header.read_text(encoding="utf-8").replace(old, new))
            self.assertEqual(len(released - set(snapshots.header_facts(changed))), 1, new)
