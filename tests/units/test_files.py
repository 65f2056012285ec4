"""Units as they really arrive: damaged, converted, too new, misplaced, or past a limit."""

import json
import os

import harness
from assembler import counted, member, number, program, seal, unseal

HELLO = 'fn main() { print("hello") }\n'
USES_LIB = "import lib\nfn main() { print(lib.name()) }\n"


def library(name):
    return f'pub fn name() -> string {{ "{name}" }}\n'


class Damage(harness.Case):
    targets = harness.EVERYWHERE

    def setUp(self):
        super().setUp()
        self.unit = self.compile(HELLO).read_bytes()

    def refused(self, content, *words):
        self.write("bad.bc", content)
        return self.call("langrun", "bad.bc", status=125, stdout="", stderr=["bad.bc", *words])

    def test_a_later_format_is_not_called_damaged(self):
        for rest in self.unit[12:], b"", b"anything at all" * 100:
            result = self.refused(self.unit[:8] + b"\3\0\0\0" + rest, "version 3", "version 2")
            self.assertNotIn("damaged", result.stderr)

    def test_every_cut_and_every_changed_byte(self):
        cuts = [self.unit[:size] for size in range(1, len(self.unit))]
        changes = [self.unit[:at] + bytes([byte ^ 1 << at % 8]) + self.unit[at + 1:]
                   for at, byte in enumerate(self.unit)]
        for variants, causes in (cuts, "cut short"), (changes, "damaged|cut short|format version"):
            names = [self.write(f"{index}.bc", content).name for index, content in enumerate(variants)]
            lines = self.call("langobjinfo", *names, status=1).stderr.splitlines()
            for name, line in zip(names, lines, strict=True):
                self.assertRegex(line, f"{name}: .*({causes})")
            for content in variants[::1 if harness.ALL and self.target is harness.native else 97]:
                self.assertRegex(self.refused(content).stderr, causes)

    def test_converted_line_ends(self):
        self.refused(self.unit.replace(b"\n", b"\r\n"), "line ends")
        self.refused(self.unit.replace(b"\r\n", b"\n"), "line ends")

    def test_files_that_are_no_unit(self):
        self.refused(b"", "empty")
        self.refused(HELLO, "langc")
        self.refused(b"\xef\xbb\xbf" + HELLO.encode(), "langc")
        self.refused(self.unit + b"\n", "damaged")

    def test_unknown_sections(self):
        sections = unseal(self.unit)
        self.write("app.bc", seal([sections[0], (b"next", b"\xff" * 9), *sections[1:], (b"last", b"")]))
        self.call("langrun", "app.bc", stdout="hello\n")
        self.assertNotIn("damaged", self.refused(seal([*sections, (b"NEXT", b"")]), "NEXT", "newer").stderr)

    def test_misplaced_sections(self):
        head, modules, *rest = unseal(self.unit)
        self.refused(seal([head, modules, modules, *rest]), "out of order")
        self.refused(seal([modules, head, *rest]), "malformed")
        self.refused(seal([head, (b"MODS", modules[1] + b"\0"), *rest]), "cannot be decoded")
        self.refused(seal([]), "malformed")
        self.refused(seal([head, modules, *rest], version=0), "version 0")


class SameBytes(harness.Case):
    targets = harness.EVERYWHERE
    SOURCE = 'pub let ratio: float = 0.1\nfn main() {\n    let text = `a\nb`\n    print("${text} ${ratio}")\n}\n'

    def test_from_any_host_folder_and_time_zone(self):
        expected = self.compile(self.SOURCE).read_bytes()
        source = self.write("é deep/er/app.src", self.SOURCE)
        os.utime(source, (1, 1))
        self.call("langc", "é deep/er/app.src", env={"TZ": "NPT-5:45"})
        self.assertEqual(source.with_suffix(".bc").read_bytes(), expected)
        self.assertNotIn(self.folder.name.encode(), expected)

    def test_however_the_source_was_saved(self):
        def listing(content):
            self.write("app.src", content)
            self.call("langc", "-c", "app.src")
            return self.call("langobjinfo", "--disasm", "app.bc").stdout

        expected = listing(self.SOURCE)
        for content in ("\ufeff" + self.SOURCE, self.SOURCE.replace("\n", "\r\n"), self.SOURCE.replace("    ", "\t"),
                        self.SOURCE.rstrip()):
            self.assertEqual(listing(content), expected)

    def test_other_encodings_are_refused(self):
        for encoding, place, cause in ("utf-16", "app.src:1:", "UTF-16"), ("latin-1", "app.src:2:", "UTF-8"):
            self.write("app.src", '\nfn main() { print("é") }\n'.encode(encoding))
            self.call("langc", "app.src", status=1, stderr=[place, cause])


class Finding(harness.Case):
    targets = harness.EVERYWHERE

    def test_modules_that_differ_only_in_case(self):
        self.write("one/BookMark.bc", program("BookMark").bytes())
        self.write("two/Bookmark.bc", program("Bookmark").bytes())
        self.write("app.bc", program(imports=["BookMark", "Bookmark"]).bytes())
        self.call("langrun", "-L", "one", "-L", "two", "app.bc", status=125, stderr=["BookMark", "Bookmark", "case"])

    def test_an_import_in_the_wrong_case(self):
        self.write("BookMark.bc", program("BookMark").bytes())
        self.write("app.bc", program(imports=["Bookmark"]).bytes())
        self.call("langrun", "app.bc", status=125, stderr=["BookMark", "Bookmark"])
        self.write("other.src", "import Bookmark\n")
        self.call("langc", "other.src", status=1, stderr=["BookMark", "Bookmark"])

    def test_the_working_directory_is_never_searched(self):
        self.write("lib.src", library("planted"))
        unit = self.compile(USES_LIB)
        self.write("elsewhere/app.bc", unit.read_bytes())
        self.write("relative/lib.bc", (self.folder / "lib.bc").read_bytes())
        separator = ";" if self.target.windows else ":"
        for path in None, "", separator, ".", f"relative{separator}{separator}./relative":
            self.call("langrun", "elsewhere/app.bc", env={"LANGRUN_PATH": path}, status=125, stdout="",
                      stderr=["app.src:1 imports lib", "not found"])

    def test_a_unit_must_be_the_module_that_is_sought(self):
        self.write("lib.bc", program("other").bytes())
        self.write("app.bc", program(imports=["lib"]).bytes())
        self.call("langrun", "app.bc", status=125, stderr=["lib.bc", "other"])

    def test_a_variant_for_another_system(self):
        unit = program()
        unit.platform = "openbsd"
        self.write("app.openbsd.bc", unit.bytes())
        self.call("langrun", "app.openbsd.bc", status=125, stderr="openbsd")
        self.call("langrun", "--check", "--platform", "openbsd", "app.openbsd.bc")


class Refusals(harness.Case):
    def test_every_problem_is_listed_with_its_place(self):
        self.write("feed.src", "pub record Feed { title: string }\npub fn parse(text: string) -> Feed { Feed(text) }\n"
                               "pub let limit: int = 1\n")
        self.write("gone.src", "")
        self.compile('import feed\nimport gone\nfn main() {\n    let it = feed.parse("x")\n    print(it.title)\n'
                     "    print(feed.limit)\n}\n")
        self.write("spare/feed.bc", (self.folder / "feed.bc").read_bytes())
        self.compile('pub record Feed { name: string }\npub fn parse(text: string, strict: bool) -> Feed { Feed("") }\n'
                     "pub let limit: float = 1.0\n", "libs/feed")
        for name in "feed.bc", "gone.bc":
            (self.folder / name).unlink()
        self.call("langrun", "-L", "libs", "-L", "spare", "app.bc", status=125, stdout="", stderr=[
            "langrun: cannot link app.bc\n",
            "  app.src:2 imports gone, which was not found\n",
            "  app.src:4 calls feed.parse(text: string) -> Feed\n"
            "  but libs/feed.bc has feed.parse(text: string, strict: bool) -> Feed\n  `strict` ",
            "  app.src:5 reads feed.Feed.title: string\n  but libs/feed.bc has record feed.Feed(name: string)\n",
            "  `limit` was int and is now float",
            "libs/feed.bc hides another copy of feed, spare/feed.bc",
        ])

    def test_types_of_one_name_are_told_apart(self):
        self.write("lib.src", "import a\npub fn all() -> [a.Point] { [] }\n")
        for name in "ab":
            self.write(f"{name}.src", "pub record Point { x: int }\n")
        self.compile("import lib\nfn main() { print(lib.all()) }\n")
        self.compile("import b\npub fn all() -> [b.Point] { [] }\n", "lib")
        self.call("langrun", "app.bc", status=125, stderr="the Point of a and now has that of b")


class Limits(harness.Case):
    """Each input is refused in 1 GiB of address space, and long before it could have been worked through."""

    skip = ["win32", "sanitized", "stress"]

    def refused(self, unit, *words, command="langrun", status=125):
        if unit:
            self.write("app.bc", unit if isinstance(unit, bytes) else unit.bytes())
        script = 'ulimit -v 1048576; ulimit -t 10; exec "$@"'
        result = harness.execute(["sh", "-c", script, "sh", self.target.path(command), "app.bc"], cwd=self.folder)
        self.assertEqual(result.status, status, result)
        for word in words:
            self.assertIn(word, result.stderr)

    def test_size_of_a_unit(self):
        os.truncate(self.write("app.bc", program().bytes()), (64 << 20) + 1)
        self.refused(None, "64 MiB")
        os.truncate(self.folder / "app.bc", 3 << 30)
        self.refused(None, "large")

    def test_rows_in_a_table(self):
        count = (1 << 20) + 1
        self.refused(seal([*program().sections(), (b"STRS", number(count) + bytes(count))]), "strings")

    def test_members(self):
        def wide(count):
            return [member(f"m{index}", 0) for index in range(count)]

        for spoil, word in [
            (lambda unit: unit.function("f", 0, parameters=wide(256)), "255"),
            (lambda unit: unit.function("f", 0, generics=33), "32"),
            (lambda unit: unit.declaration("R", "record", cases=[("", wide(1025))]), "1024"),
            (lambda unit: unit.declaration("E", "enum", cases=[(f"C{n}", []) for n in range(16385)]), "16384"),
        ]:
            unit = program()
            spoil(unit)
            self.refused(unit, word)

    def test_depth_and_size_of_a_type(self):
        for arguments, levels in (1, 64), (2, 10):
            unit = program()
            for level in range(levels):
                unit.type("tuple", *[level] * arguments)
            self.refused(unit, "64 levels or of 1024 parts")
            unit.types.pop()
            self.write("app.bc", unit.bytes())
            self.call("langrun", "app.bc")

    def test_number_of_units(self):
        self.refused(program(imports=[f"m{index}" for index in range(10001)]), "10000 units")

    def test_work_to_link(self):
        unit = program()
        owner = unit.imported("type", "R")
        default = unit.function("default", 0, kind="default")
        unit.declaration("R", "record", cases=[("", [member(f"{'m' * 40}{n:04}", 0, default) for n in range(1024)])])
        row = unit.write_import(unit.imports[unit.imported("get_field", "m" * 40 + "1023", owner=owner, type=0)])
        rows = counted([unit.write_import(unit.imports[owner])] + [row] * 200000)
        self.refused(seal([(tag, rows if tag == b"IMPT" else content) for tag, content in unit.sections()]), "steps")

    def test_depth_of_instantiation(self):
        self.compile("fn grow<T>(x: T, n: int) -> int { if n == 0 { 0 } else { grow([x], n - 1) } }\n"
                     "fn main() { print(grow(1, 1000)) }\n")
        self.refused(None, "64 levels")


class LongChains(harness.Case):
    slow = True
    skip = ["win32", "sanitized"]

    def test_the_longest_chain_of_imports_needs_no_stack(self):
        for index in range(9998):
            self.write(f"m{index}.bc", program(f"m{index}", [f"m{index - 1}"] * bool(index)).bytes())
        self.write("app.bc", program(imports=["m9997"]).bytes())
        command = ["sh", "-c", 'ulimit -s 128; exec "$@"', "sh", self.target.path("langrun"), "app.bc"]
        self.tool(*command)
        self.write("top.bc", program("top", ["app"]).bytes())
        self.call("langrun", "top.bc", status=125, stderr="limit of 10000 units")


class Hashes(harness.Case):
    def info(self, source, name="lib"):
        return json.loads(self.call("langobjinfo", "--json", self.compile(source, name)).stdout)

    def test_the_interface_hash_follows_only_the_interface(self):
        first, second = "pub fn same<T>(x: T, n: int = 1) -> T { x }\n", "pub record Point { x: int }\n"
        original = self.info(first + second)["interface_hash"]
        for source in (second + first, first.replace("{ x }", "{ let y = x; y }") + second + "fn hidden() {}\n",
                       first.replace("T", "Item").replace("= 1", "= 2") + second,
                       first + second.replace(": int", ": int, private y: int = 0")):
            self.assertEqual(self.info(source)["interface_hash"], original, source)
        for source in (first, first.replace("n:", "m:") + second, first.replace(" = 1", "") + second,
                       first.replace("<T>", "<T: Ord>") + second, first + second.replace("x:", "var x:"),
                       first + second.replace(": int", ": int, private y: int")):
            self.assertNotEqual(self.info(source)["interface_hash"], original, source)

    def test_a_call_has_the_hash_of_what_it_calls(self):
        [export] = self.info(library("x"))["exports"]
        [call] = [row for row in self.info(USES_LIB, "app")["imports"] if row["module"] == "lib"]
        self.assertEqual((call["name"], call["signature"], call["hash"]), ("name", "name() -> string", export["hash"]))
