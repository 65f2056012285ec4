"""What programs and scripts were written against is still there: std, lang.h, the bindings and the commands."""

import json
import re
import shutil
import sys
from pathlib import Path

import harness
import hosts
import snapshots

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "units"))
import assembler  # noqa: E402

# These have gained parameters. Being generic, they are only held where a type is expected, which drops those again.
HARMLESS_TO_SOURCES = {"std.json.encode", "std.json.decode"}


class StandardLibrary(harness.Case):
    skip = ["win32"]

    def setUp(self):
        super().setUp()
        snapshots.dump_standard_library(self.target.build, self.folder)

    def test_it_breaks_no_client(self):
        self.call("langobjinfo", "--verify", ".")
        self.assertTrue(snapshots.standard_libraries())
        for released in snapshots.standard_libraries():
            report = json.loads(self.call("langobjinfo", "--diff", "--json", released, ".", status=None).out)
            self.assertEqual([change for change in report["changes"] if change["breaking"]
                              or change["sources"] and change["name"] not in HARMLESS_TO_SOURCES], [], released.name)

    def test_a_snapshot_would_hold_every_module_of_the_reference(self):
        self.assertEqual({unit.name.split(".")[0] for unit in self.folder.glob("std/*.bc")},
                         {page.name.split(".")[1] for page in harness.ROOT.glob("docs/library/std.*.md")})

    def test_a_break_would_be_seen(self):
        unit = self.folder / "std/math.bc"
        unit.write_bytes(assembler.seal([(tag, content.replace(b"\x05atan2", b"\x05atan3"))
                                         for tag, content in assembler.unseal(unit.read_bytes())]))
        self.assertIn("breaking: std.math.atan2 was removed",
                      self.call("langobjinfo", "--diff", HERE / "std.tar.gz", ".", status=1).stdout)


class Facts(harness.Case):
    skip = ["win32"]

    def test_none_is_lost(self):
        for name, find in snapshots.FACTS.items():
            with self.subTest(name):
                self.assertTrue(snapshots.released(name))
                if name != "liblang.symbols" or shutil.which("nm"):
                    self.assertEqual(snapshots.lost(name, find(self.target.build)), [])

    def test_liblang_exports_what_its_header_declares(self):
        harness.need("nm")
        header = (harness.ROOT / "host/lang.h").read_text(encoding="utf-8")
        self.assertEqual(set(snapshots.exported_symbols(self.target.build)), set(re.findall(r"\b(lang_\w+)\(", header)))

    def test_a_change_to_lang_h_would_be_seen(self):
        header = (harness.ROOT / "host/lang.h").read_text(encoding="utf-8")
        for old, new in [("LANG_THREW = 1", "LANG_THREW = 8"), ("int64_t steps", "int steps"), ("INT64_MAX", "-1")]:
            changed = self.write("lang.h", header.replace(old, new))
            self.assertEqual(len(snapshots.lost("lang.h.txt", snapshots.header_facts(changed))), 1, new)

    def test_a_binding_may_grow_and_not_change(self):
        bindings = harness.ROOT / "bindings"
        for breaks, file, old, new in [
            (False, "python/lang_vm/_vm.py", 'signature: str = ""', 'signature: str = "", more: int = 0'),
            (True, "python/lang_vm/_vm.py", 'signature: str = ""', 'more: int = 0, signature: str = ""'),
            (False, "js/index.d.ts", "origin?: string", "origin?: string, more?: number"),
            (True, "js/index.d.ts", "origin?: string", "origin: string"),
            (False, "ruby/sig/lang_vm.rbs", "?budget: Integer?", "?more: bool, ?budget: Integer?"),
            (True, "ruby/sig/lang_vm.rbs", "?budget:", "?steps:"),
            (False, "java/lang/vm/Vm.java", "long steps", "long count"),
            (True, "java/lang/vm/Vm.java", "public Vm build", "Vm build"),
            (False, "go/vm.go", "type Options struct {", "type Options struct {\n\tMore bool"),
            (True, "go/vm.go", "SetBudget(steps int64)", "SetBudget(steps int)"),
            (False, "rust/src/error.rs", "    Misuse,", "    Misuse,\n    More,"),
            (True, "rust/src/vm.rs", "    Stderr,", "    Stderr,\n    More,"),
        ]:
            language, source = file.split("/")[0], bindings / file
            for beside in source.parent.glob("*" + source.suffix):
                self.write(beside.relative_to(bindings), beside.read_bytes())
            self.assertIn(old, source.read_text(encoding="utf-8"))
            self.write(file, source.read_text(encoding="utf-8").replace(old, new))
            before, after = (set(getattr(hosts, language)(root / language)) for root in (bindings, self.folder))
            self.assertEqual(bool(before - after), breaks, new)

    def test_a_name_may_need_fewer_rights_and_not_more(self):
        for then, now, kept in [("files env", "env", True), ("env", "env own", True), ("env own", "", True),
                                ("c", "files", True), ("", "env", False), ("files", "files env", False),
                                ("env own", "env", False)]:
            self.assertEqual(snapshots.demands_no_more(f"std.a.b {now}", f"std.a.b {then}"), kept, (then, now))


class Commands(harness.Case):
    def test_exit_statuses(self):
        self.write("wrong.src", "fn main( {")
        self.write("throws.src", 'fn main() { fail("no") }\n\ntest "it" { assert(false) }\n')
        self.write("returns.src", "fn main() -> int {  3 }")
        self.write("exits.src", "import std.os\nfn main() { os.exit(4) }")
        old, new = (HERE / f"format2/made/repository/greet-{major}.0.0.tar.gz" for major in "12")
        for status, commands in {
            0: ["langc throws.src returns.src exits.src", "langrun --check throws.bc", "lang check returns.src"],
            1: ["langc wrong.src", "lang run wrong.src", "lang check wrong.src", "langrun throws.bc",
                "lang test throws.src", "lang fmt --check returns.src", "langobjinfo --verify wrong.src"],
            2: [f"{command} --unknown" for command in ("lang", "lang add", "langc", "langrun", "langobjinfo")],
            3: ["langrun returns.bc", "lang run returns.src"],
            4: ["langrun exits.bc"],
            125: ["langrun absent.bc", "langrun wrong.src"],
        }.items():
            for command in commands:
                self.call(*command.split(), status=status)
        self.call("langobjinfo", "--diff", old, old)
        self.call("langobjinfo", "--diff", old, new, status=1)

    def test_the_path_of_units(self):
        self.write("main.bc", (HERE / "units/main.bc").read_bytes())
        self.call("langrun", "--check", "main.bc", status=125)
        self.call("langrun", "--check", "main.bc", env={"LANGRUN_PATH": HERE / "units"})
