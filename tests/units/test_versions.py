"""A unit has the lowest format version that holds it, and units of either version link with each other."""

import harness

LIBRARY = """
pub interface Shape { fn area(self) -> int }
pub record Square: Shape { side: int, fn area(self) -> int { self.side * self.side } }
pub fn count<T>(items: [T]) -> int { items.len() }
pub fn stop() { fail("stopped") }
"""
LATER_LIBRARY = """
pub interface Named { fn name(self) -> string { "nameless" } }
pub interface Shape: Named { fn area(self) -> int }
pub record Square: Shape { side: int, private id: int = 7, fn area(self) -> int { self.side * self.side } }
pub fn count<T: Shape>(items: [T]) -> int { items.map(|item| item.name().len()).sum() }
pub fn stop() -> never { fail("stopped") }
"""


class Versions(harness.Case):
    def version(self, unit):
        return int.from_bytes(unit.read_bytes()[8:12], "little")

    def test_what_is_new_needs_version_2(self):
        for source in [
            "interface A {}\ninterface B: A {}",
            "interface A {}\nfn f<T: A>(x: T) {}",
            "interface A {}\nrecord R<T: A> {}",
            "interface A {}\nfn f() { try {} catch _: A {} }",
            "record P { x: int }\nfn f(p: P) -> P { P(..p) }",
            'fn f() -> never { fail("x") }',
            "fn f(g: fn() -> never) {}",
        ]:
            self.assertEqual(self.version(self.compile(source)), 2, source)

    def test_what_is_old_stays_in_version_1(self):
        self.compile("pub import std.os.{exit}", "again")
        unit = self.compile("""
            import again
            import std.fs
            import std.os
            import std.process
            fn largest<T: Ord>(a: T, b: T) -> T { if a < b { b } else { a } }
            fn pick(n: int) -> int {
                match n { 0 => fail("x"), 1 => os.exit(1), 2 => process.exec(["x"]), 3 => again.exit(1), _ => n }
            }
            fn main() {
                let held = (fail, os.exit, process.exec)
                let exec: fn([string], Map<string, string>?, string?) = held.2
                try { exec(["./absent"], None, None) } catch _ { print("no program") }
                try { fs.read_text("absent") } catch e: fs.NotFound { print(e.message().contains("absent")) }
                held.1(largest(3, pick(4)))
            }
        """)
        self.assertEqual(self.version(unit), 1)
        self.call("langrun", unit.name, status=4, stdout="no program\ntrue\n")

    def test_an_old_client_runs_on_a_new_library(self):
        self.compile(LIBRARY, "shapes")
        app = self.compile("""
            import shapes
            record Dot: shapes.Shape { fn area(self) -> int { 0 } }
            fn main() {
                let held = shapes.stop
                print([shapes.count([Dot()]), shapes.count([shapes.Square(2)])])
                try { shapes.stop() } catch e { print(e.message()) }
                try { held() } catch e { print(e.message()) }
            }
        """)
        self.assertEqual([self.version(app), self.version(self.compile(LATER_LIBRARY, "shapes"))], [1, 2])
        self.call("langrun", app.name, stdout="[8, 8]\nstopped\nstopped\n")

    def test_a_new_client_runs_on_an_old_library(self):
        library = self.compile(LIBRARY, "shapes")
        app = self.compile("""
            import shapes.{Shape, Square}
            interface Solid: Shape {}
            fn area<T: Shape>(item: T) -> int { item.area() }
            fn main() {
                let shape: Shape = Square(..Square(2), side: 3)
                print((area(Square(2)), match shape { _: Solid => 0, _ => area(shape) }))
            }
        """)
        self.assertEqual([self.version(app), self.version(library)], [2, 1])
        self.call("langrun", app.name, stdout="(4, 9)\n")
        self.compile(LATER_LIBRARY, "shapes")
        self.call("langrun", app.name, stdout="(4, 9)\n")

    def test_the_listing_shows_what_is_new(self):
        listing = self.call("langobjinfo", self.compile(LATER_LIBRARY, "shapes")).stdout
        for line in ["format     2", "interface Shape: Named", "record Square(side: int): Shape, Named",
                     "fn count<T: Shape>(items: [T]) -> int", "fn stop() -> never"]:
            self.assertIn(line + "\n", listing)
