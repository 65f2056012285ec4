"""`lang doc`, and the standard library's reference that it makes."""

import harness

SHAPES = """/// Plane shapes. They are flat.
///
///     shapes.unit()
module geo.shapes

pub import geo.units.{Metre}

/// How many sides.
pub let sides: int = 4

/// Has an area.
pub interface Shape {
    /// In square metres.
    fn area(self) -> float
    /// What it is called.
    fn name(self) -> string { "shape" }
}

/// A round one.
pub record Circle: Shape {
    /// From the centre,
    /// in metres.
    radius: float
    private var hits: int = 0
    /// As usual.
    fn area(self) -> float { 3.0 }
    private fn secret(self) {}
}

/// A way to draw.
pub open enum Pen {
    /// With a mark.
    Dotted(mark: string = "`")
}

/// Makes one.
pub fn unit<T: Ord>(
    scale: T, // not shown
    name: string = "a  b",
) -> Circle { Circle(1.0) }

/// Not public.
fn helper() {}
"""

PAGE = """# `geo.shapes`

Plane shapes. They are flat.

    shapes.unit()

## `Metre`

Exported from `geo.units`.

## `sides`

```
let sides: int
```

How many sides.

## `Shape`

```
interface Shape
```

Has an area.

### `Shape.area`

```
fn area(self) -> float
```

In square metres.

### `Shape.name`

```
fn name(self) -> string
```

What it is called.

It has a default body.

## `Circle`

```
record Circle: Shape
```

A round one.

- `radius: float`: From the centre,
  in metres.

### `Circle.area`

```
fn area(self) -> float
```

As usual.

## `Pen`

```
open enum Pen
```

A way to draw.

- `` Dotted(mark: string = "`") ``: With a mark.

## `unit`

```
fn unit<T: Ord>(scale: T, name: string = "a  b") -> Circle
```

Makes one.
"""


class Doc(harness.Case):
    def test_a_page_has_every_public_name_and_no_other(self):
        for text in (SHAPES, "\ufeff" + SHAPES.replace("\n", "\r\n")):
            self.write("geo/shapes.src", text)
            self.call("lang", "doc", "geo/shapes.src", stdout=PAGE)
            self.call("lang", "doc", "--check", stdout="")

    def test_a_folder_gives_a_page_for_each_module_and_an_index(self):
        self.write("lib/geo/shapes.src", SHAPES)
        self.write("lib/dirs.posix.src", "/// Homes.\n\n/// Yours.\npub fn home() {}")
        self.write("lib/dirs.win32.src", "pub fn home() {}")
        self.write("lib/index.src", "/// Of `find`.\npub fn find() {}")
        self.write("lib/main.src", "fn main() {}")
        self.call("lang", "doc", "lib", "-o", "out/api", stdout="")
        pages = {path.name: path.read_text() for path in (self.folder / "out/api").iterdir()}
        self.assertEqual(sorted(pages), ["dirs.md", "geo.shapes.md", "index-module.md", "index.md"])
        self.assertEqual(pages["geo.shapes.md"], PAGE)
        self.assertEqual(pages["index.md"].splitlines()[-3:], [
            "- [`dirs`](dirs.md): Homes.",
            "- [`geo.shapes`](geo.shapes.md): Plane shapes.",
            "- [`index`](index-module.md)",
        ])

    def test_a_blank_line_ends_a_comment_and_a_plain_comment_does_not(self):
        page = "# `a`\n\nModule.\n\n## `f`\n\n```\nfn f()\n```\n"
        self.write("a.src", "module a\n/// Module.\n\n/// Own.\n// Why.\npub fn f() {}\n/// Stray.")
        self.call("lang", "doc", stdout=page + "\nOwn.\n")
        self.write("a.src", "/// Module.\n  \npub fn f() {}")
        self.call("lang", "doc", stdout=page)

    def test_check_places_each_missing_comment(self):
        self.write("a.src", "pub fn f() {}\n/// R.\npub record R {\n    x: int\n    private y: int\n}\n")
        result = self.call("lang", "doc", "--check", status=1, stderr=["a.src:1:1:", "a.src:1:8:", "a.src:4:5:"])
        self.assertEqual(result.stderr.count("error:"), 3)

    def test_a_source_without_comments(self):
        # The vector of tokens is full at some of these sizes, so a sanitizer sees a read past its end.
        for count in range(1, 20):
            self.write(f"m{count}.src", "pub let a: int = 1" + ";" * count)
        self.write("empty.src", "")
        self.assertEqual(self.call("lang", "doc").stdout.count("## `a`"), 19)

    def test_control_characters_do_not_reach_the_terminal(self):
        self.write("a.src", "/// \x1b[2J.\npub fn f() {}")
        self.assertIn("\n?[2J.\n", self.call("lang", "doc").stdout)

    def test_bad_input_writes_nothing(self):
        self.write("a.src", "pub fn f() {}")
        self.write("b.src", "pub fn (")
        self.call("lang", "doc", "-o", "out", status=1, stderr="b.src:1:8: error")
        self.call("lang", "doc", "-o", "out", "none", status=1, stderr="cannot read none")
        self.assertFalse((self.folder / "out").exists())
        self.call("lang", "doc", "-o", status=2, stderr="-o")


class Reference(harness.Case):
    SOURCES = [harness.ROOT / "stdlib", harness.ROOT / "platform"]

    def test_every_public_name_has_a_comment(self):
        self.call("lang", "doc", "--check", *self.SOURCES)

    def test_is_built_in(self):
        for name, page in (("std", "index"), ("std.regex", "std.regex"), ("std.xml", "std.xml")):
            self.call("lang", "doc", name, stdout=(harness.ROOT / f"docs/library/{page}.md").read_text("utf-8"))
        self.call("lang", "doc", "std.none", status=1, stderr="there is no module std.none")

    def test_is_current(self):
        self.call("lang", "doc", "-o", ".", *self.SOURCES)
        made, kept = ({path.name: path.read_bytes() for path in folder.glob("*.md")}
                      for folder in (self.folder, harness.ROOT / "docs/library"))
        stale = sorted(name for name in made.keys() | kept.keys() if made.get(name) != kept.get(name))
        self.assertEqual(stale, [], "run `make reference`")
