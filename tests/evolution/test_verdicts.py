"""Holds `langobjinfo --diff` to the linker, for each cause of a refusal; and to the compiler, for sources."""

import json
import random
import re
import shutil
import sys
from pathlib import Path

import harness

sys.path.insert(0, str(harness.ROOT / "tests/units"))
import assembler  # noqa: E402

TOTAL = "pub fn total() -> int { 1 }\n"
CALL = "print(lib.total())"
UNSAFE = 'import std.c\nextern? "c" fn abs(x: c.int) -> c.int\n'
OUTAGE = 'pub record Outage: Error { fn message(self) -> string { "outage" } }\n'
FETCH = "pub fn fetch() { throw Outage() }\n"
SHAPE = "pub interface Shape {}\n"
VIA_BASE = "pub import base.{Outage}\n" + FETCH
DIAMOND = {"base": OUTAGE, "disk": VIA_BASE, "lib": VIA_BASE + SHAPE}


class Versions(harness.Case):
    def build(self, folder, modules):
        """`modules` is the source of `lib`, or sources by name. They may import from the folder `deps`."""
        modules = {"lib": modules} if isinstance(modules, str) else modules
        shutil.rmtree(self.folder / folder, ignore_errors=True)
        self.call("langc", *(self.write(f"{folder}/{name}.src", text) for name, text in modules.items()), "-I", "deps")

    def prepare(self, old, new, main=CALL, client=""):
        self.build("old", old)
        self.build("new", new)
        self.write("app/app.src", f"import lib\n{client}\nfn main() {{\n{main}\n}}\n")
        self.call("langc", "-c", "app/app.src", "-I", "old", "-I", "deps")

    def diff(self, *arguments):
        """The changes by name."""
        result = self.call("langobjinfo", "--diff", "--json", *(arguments or ["old", "new"]), status=None)
        changes = json.loads(result.stdout)["changes"]
        self.assertEqual(result.status, any(change["verdict"] == "breaking" for change in changes), result)
        return {change["name"]: change for change in changes}

    def says(self, name, verdict, word, *arguments):
        change = self.diff(*arguments)[name]
        self.assertEqual(change["verdict"], verdict, change)
        self.assertIn(word, " ".join(change["reasons"]))
        return change

    def refused(self, *options):
        """The client links with the old version, and not with the new one."""
        self.call("langrun", *options, "-L", "old", "app/app.bc")
        self.call("langrun", *options, "-L", "new", "app/app.bc", status=125, stdout="")


class Causes(Versions):
    def test_a_new_dependency_that_is_not_there(self):
        self.build("deps", {"rates": ""})
        self.prepare(TOTAL, "import rates\n" + TOTAL)
        self.refused()
        self.says("lib", "breaking", "rates, which was not found")
        self.says("lib", "conditional", "would hide it", "-L", "deps", "old", "new")
        self.call("langobjinfo", "--diff", "-L", "deps", "old", "new")

    def test_a_new_module_under_the_library_s_own_name_is_no_condition(self):
        self.prepare(TOTAL, {"lib": "import lib.rates\n" + TOTAL, "lib/rates": "module lib.rates\n"})
        self.assertEqual({change["verdict"] for change in self.diff().values()}, {"compatible"})

    def test_more_is_used_of_a_dependency_that_is_not_at_hand(self):
        self.build("deps", {"rates": "pub fn low() {}\npub fn high() {}"})
        old = "import rates\npub fn total() -> int { rates.low(); 1 }"
        self.prepare(old, old.replace("low", "high"))
        self.says("lib", "conditional", "more of rates")
        self.assertEqual(self.diff("-L", "deps", "old", "new"), {})
        self.build("deps", {"rates": "pub fn low() {}"})
        self.says("the library", "breaking", "rates.high", "-L", "deps", "old", "new")

    def test_a_re_export_from_a_dependency_that_is_not_at_hand(self):
        self.build("deps", {"rates": TOTAL})
        self.prepare("pub import rates.{total}", 'import rates\npub fn total() -> string { "" }')
        self.refused("-L", "deps")
        self.says("lib.total", "breaking", "rates, which was not found")

    def test_a_dependency_that_a_system_lacks(self):
        self.build("deps", {"rates.posix": ""})
        self.prepare(TOTAL, "import rates\n" + TOTAL)
        self.refused("--check", "--platform", "win32", "-L", "deps")
        self.assertEqual(self.says("lib", "breaking", "rates", "-L", "deps", "old", "new")["systems"], ["win32"])

    def test_unsafe_code(self):
        self.prepare(TOTAL, UNSAFE + TOTAL)
        self.refused("--safe")
        self.says("lib", "breaking", "--safe")
        self.prepare({"lib": TOTAL, "raw": UNSAFE}, {"lib": "import raw\n" + TOTAL, "raw": UNSAFE})
        self.refused("--safe")
        self.says("lib", "breaking", "raw, which is unsafe")
        self.prepare(*({"lib": "import raw\n" + more + TOTAL, "raw": UNSAFE} for more in ("", UNSAFE)))
        self.assertEqual(self.diff(), {})

    def test_a_host_function(self):
        host = "extern fn rate(day: int) -> int\n"
        self.prepare(TOTAL, host + TOTAL)
        self.refused()
        self.says("lib", "breaking", "host function lib.rate(int) -> int")
        self.prepare(host + TOTAL, host.replace("day", "when") + TOTAL)
        self.assertEqual(self.diff(), {})

    def test_a_c_function(self):
        self.prepare(UNSAFE + TOTAL, UNSAFE + 'extern "absent" fn rate()\n' + TOTAL)
        self.refused()
        self.says("lib", "breaking", 'C function rate of "absent"')

    def test_a_c_library_that_is_no_longer_carried(self):
        self.prepare(*['extern "rates" fn rate()\n' + TOTAL] * 2)
        self.write("old/native/linux-x86_64/libother.so", "")
        self.assertEqual(self.diff(), {})
        self.write("old/native/linux-x86_64/librates.so", "")
        self.says("the library", "breaking", "librates.so is gone")

    def test_what_an_embedding_host_may_lack(self):
        self.prepare(TOTAL, "import std.fs\n" + TOTAL)
        self.says("lib", "conditional", "platform layer")
        self.assertNotIn("all changes are compatible", self.call("langobjinfo", "--diff", "old", "new").stdout)
        self.prepare(TOTAL, {"lib.posix": TOTAL, "lib.win32": TOTAL})
        self.says("lib", "conditional", "only platform variants")

    def test_a_unit_out_of_its_place(self):
        self.prepare(TOTAL, TOTAL)
        (self.folder / "new/lib.bc").rename(self.folder / "new/lib2.bc")
        self.refused()
        self.assertTrue(self.diff()["lib"]["breaking"])
        self.assertEqual(self.diff("old/lib.bc", "new/lib2.bc"), {})

    def test_malformed_code(self):
        unit = assembler.program("lib")
        self.write("old/lib.bc", unit.bytes())
        unit.functions[0].code = assembler.number(0) + assembler.instruction("return", 7)
        self.write("new/lib.bc", unit.bytes())
        self.call("langobjinfo", "--verify", "new", status=1)
        self.says("the library", "breaking", "new/lib.bc: ")

    def test_a_dependency_s_type_that_the_interface_names(self):
        lib = "import dep\npub fn origin() -> dep.Line { dep.Line(dep.Point(1)) }"
        dep = "pub record Line { end: Point }\npub record Point { x: int }\npub fn unused() {}"
        self.prepare({"lib": lib, "dep": dep}, {"lib": lib, "dep": dep.replace("x:", "y:").replace("unused", "other")},
                     "print(lib.origin().end.x)")
        self.refused()
        self.assertEqual(list(self.diff("old/lib.bc", "new/lib.bc")), ["dep.Point"])
        self.says("dep.Point", "breaking", "`x` is gone", "old/lib.bc", "new/lib.bc")


class Diamonds(Versions):
    def test_each_way_of_naming_a_type_twice(self):
        split = {**DIAMOND, "lib": OUTAGE + FETCH}
        for client, second in [("import disk", "disk.Outage"), ("import base", "base.Outage"),
                               ("import disk.{Outage}", "Outage"), ("import disk as d", "d.Outage")]:
            for names in ("lib.Outage", second), (second, "lib.Outage"):
                with self.subTest(names):
                    self.prepare(DIAMOND, split, "\n".join(f"print({name}())" for name in names), client)
                    self.refused()
        self.says("lib.Outage", "breaking", "no longer the same type as base.Outage", "old/lib.bc", "new/lib.bc")

    def test_the_second_name_is_gone(self):
        self.prepare(DIAMOND, {**DIAMOND, "disk": ""}, "print((lib.Outage(), disk.Outage()))", "import disk")
        self.call("langrun", "-L", "new", "app/app.bc", status=125,
                  stderr=["new/disk.bc has no disk.Outage", "is gone"])

    def test_a_name_that_is_always_in_scope(self):
        self.prepare("pub import std.core.{Overflow}", OUTAGE.replace("Outage", "Overflow"),
                     "try { print(1) } catch _: lib.Overflow {}\ntry { print(2) } catch _: Overflow {}")
        self.refused()
        self.says("lib.Overflow", "breaking", "std.core.Overflow")

    def test_a_unit_of_the_first_release(self):
        app = Path(__file__).parent / "first-release/app.bc"
        moved = {"lib": OUTAGE + FETCH + SHAPE, "disk": "pub import lib.{Outage}\n" + FETCH}
        labelled = DIAMOND["lib"].replace("{}", '{ fn label(self) -> string { "shape" } }')
        for version in DIAMOND, moved, {**DIAMOND, "lib": labelled}:
            self.build("new", version)
            self.call("langrun", "-L", "new", app, stdout="network\ndisk\nmine\n")
        for module in "lib", "disk":
            self.build("new", {**DIAMOND, module: OUTAGE + FETCH + SHAPE})
            self.call("langrun", "-L", "new", app, status=125, stdout="",
                      stderr=[f"new/{module}.bc has record {module}.Outage", "was the same type as"])

    def test_no_stamp_does_harm(self):
        self.build("new", DIAMOND)
        *sections, (tag, stamp) = assembler.unseal((Path(__file__).parent / "first-release/app.bc").read_bytes())
        self.assertEqual(tag, b"stmp")
        chance = random.Random(1)
        for _ in range(2000 if harness.ALL else 60):
            data = bytearray(stamp)
            for _ in range(chance.randint(1, 4)):
                at, other = chance.randrange(len(data) + 1), chance.randrange(len(stamp))
                data[at:at + chance.choice([0, 1, 1, 20, 999])] = chance.choice(
                    [b"", chance.randbytes(1), stamp[other:other + 40]])
            self.write("app.bc", assembler.seal([*sections, (tag, bytes(data))]))
            result = self.call("langrun", "-L", "new", "app.bc", status=None)
            self.assertIn((result.status, result.stdout), [(0, "network\ndisk\nmine\n"), (125, "")], result)

    def test_a_default_that_clashes_with_another_library_s(self):
        self.build("deps", {"labels": 'pub interface Labelled { fn label(self) -> string { "theirs" } }'})
        for listed in "lib.Shape, labels.Labelled", "labels.Labelled, lib.Shape":
            self.prepare(SHAPE, SHAPE.replace("{}", '{ fn label(self) -> string { "shape" } }'), "print(Dot().label())",
                         f"import labels\nrecord Dot: {listed} {{}}")
            self.call("langrun", "-L", "new", "-L", "deps", "app/app.bc", stdout="theirs\n")


class Abstraction(Versions):
    def test_the_linker_and_diff_agree(self):
        shape = "pub interface A { fn a(self) -> int }\npub interface B {}\n"
        both = "interface Both: lib.A, lib.B {}\nrecord R: Both { fn a(self) -> int { 1 } }\n"
        bounded = "fn f<T: lib.A + lib.B>(x: T) -> int { x.a() }"
        mine = "record R: lib.A { fn a(self) -> int { 1 } }"
        box = shape + "pub record Box<T: A> { item: T, fn get(self) -> T { self.item } }\n"
        sink = shape + "pub interface Sink<T: A>: B { fn put(self, x: T) }\n"
        sunk = mine + "\nrecord S: lib.Sink<R> { fn put(self, x: R) {} }"
        rival = shape.replace("B {}", "B { fn a(self) -> int { 2 } }")
        solid = shape + "pub interface C: A {}\n"
        for old, new, main, client, runs in [
            (shape, rival, "let x: Both = R(); assert(x.a() == 1)", both, True),
            (shape, rival, "assert(f(R()) == 1)", both + bounded, True),
            (box, box + TOTAL, "lib.Box(R()).get()", mine, True),
            (box, box.replace("T: A", "T"), "lib.Box(R()).get()", mine, True),
            (box, box.replace("T: A", "T: A + B"), "lib.Box(R())", mine, False),
            (box, box.replace("T: A", "T: A + Ord"), "lib.Box(R())", mine, False),
            (sink, sink + TOTAL, "S()", sunk, True),
            (sink, sink.replace("T: A", "T: B"), "S()", sunk, False),
            (solid, solid.replace("C: A", "C"), "", "pub fn g(c: lib.C) -> int { c.a() }", False),
            (solid, solid.replace("C: A", "C"), "", "pub fn g<T: lib.C>(c: T) -> int { c.a() }", False),
            (solid, solid.replace("C: A", "C: A, B"), "", "pub fn g<T: lib.C>(c: T) -> int { c.a() }", True),
            (solid, solid.replace("C: A", "C: A, Show"), "R()", mine.replace("lib.A", "lib.C"), False),
            ('pub fn f() -> int { fail("") }', 'pub fn f() -> never { fail("") }', "", "fn g() { lib.f() }", False),
        ]:
            with self.subTest(new):
                self.prepare(old, new, main, client)
                self.call("langrun", "-L", "new", "app/app.bc", status=0 if runs else 125)
                self.call("langobjinfo", "--diff", "old", "new", status=0 if runs else 1)


class Sources(Versions):
    def recompile(self, old, new, main, client=""):
        """What the source prints against the new version: False if that is as the compiled client does, and None if
        it does not compile."""
        self.prepare(old, new, main, client)
        compiled = self.call("langrun", "-L", "new", "app/app.bc").stdout
        again = self.call("lang", "run", "-I", "new", "app/app.src", status=None)
        return None if again.status else again.stdout != compiled and again.stdout

    def test_each_change_that_only_a_source_feels(self):
        pair = "pub fn f(a: int, b: int) -> int { a - b }"
        shape = 'pub interface S { fn a(self, x: int, y: int) -> int { x } }\n'
        named = 'pub interface N { fn name(self) -> string { "n" } }\n'
        own = 'record R: lib.S { fn name(self) -> string { "own" } }'
        enum = "pub enum E { A(x: int, y: int), B }"
        for old, new, main, client, outcome, word in [
            (pair, pair.replace("a: int, b", "b: int, a"), "print(lib.f(3, 1))", "", "-2\n", "has its type"),
            (pair, pair.replace("a: int", 'c: string = "", a: int'), "lib.f(3, 1)", "", None, "`a` has taken"),
            (pair, pair.replace("b: int", "b: int, c: int = 0"), "let f = lib.f; print(f(1, 2))", "", None,
             "value"),
            ("pub record P { x: int, y: int }", "pub record P { y: int, x: int }", "print(lib.P(1, 2).x)", "", "2\n",
             "builds or matches"),
            (enum, enum.replace("x: int, y", "y: int, x"),
             "match lib.E.A(x: 1, y: 2) { A(x) => print(x), B => {} }", "", "2\n", "`A.y`"),
            ("pub record P { x: int, y: int }", "pub record P { y: int, x: int }",
             "let lib.P(x, _) = lib.P(x: 1, y: 2); print(x)", "", "2\n", "builds or matches"),
            (enum, enum.replace("B", "B(z: int = 0)"), "print(lib.E.B)", "", None, "`()`"),
            (enum, enum.replace("enum", "open enum"), "match lib.E.B { A => {}, B => {} }", "", None, "now open"),
            (shape, shape.replace("x: int, y", "y: int, x"), "",
             "record R: lib.S { fn a(self, x: int, y: int) -> int { y } }", None, "implements it"),
            (shape, shape.replace("} }", "}, fn name(self) -> int { 0 } }"), "", own, None, "`name` may clash"),
            (shape, shape.replace("S", "S: N") + named, "", own.replace("(self)", "(self, x: int)"), None,
             "`name` may clash"),
            (named + "pub record R: N {}", named + "pub record R: N { private name: int = 0 }", "lib.R().name()", "",
             None, "hides a method"),
            (named + "pub record R: N {}", named + 'pub record R: N { name: fn() -> string = || "field" }',
             "print(lib.R().name())", "", "field\n", "hides a method"),
        ]:
            with self.subTest(new):
                self.assertEqual(self.recompile(old, new, main, client), outcome)
                said = self.call("langobjinfo", "--diff", "old", "new").stdout
                self.assertRegex(said, r"\n  source: .*" + re.escape(word))

    def test_a_function_that_comes_never_to_return(self):
        old = 'pub fn f() { fail("") }'
        for main in "let f: fn() = lib.f", "var f = lib.f; f = || {}", "try { print(lib.f()) } catch _ {}":
            with self.subTest(main):
                self.assertIs(self.recompile(old, old.replace("f()", "f() -> never"), main), False)
                self.assertEqual(self.diff()["lib.f"]["sources"], [])

    def test_changes_that_no_source_feels(self):
        old = "pub record P { x: int, fn f(self, a: int) -> int { a } }\npub enum E { A(x: int), B }"
        for new in (old.replace("x: int", "x: int, y: int = 0"), old.replace("a: int", "a: int, b: int = 0"),
                    old.replace("P { x", "P { private y: int = 0, x"), old.replace("A(x: int), B", "B, A(x: int)")):
            with self.subTest(new):
                self.assertIs(self.recompile(old, new, "print((lib.P(1).f(2), lib.E.A(3)))"), False)
                self.assertEqual([line for change in self.diff().values() for line in change["sources"]], [])
