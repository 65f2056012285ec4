"""Very deep and very long sources: each compiles, or is refused with the limit, on a C stack of 128 KiB."""

from pathlib import Path

import harness

HEAD = """record Link { next: Link?, fn me(self) -> Link { self }, fn with(self, f: fn() -> int) -> int { f() } }
enum Tree { Leaf, Node(inner: Tree) }
fn id<T>(x: T) -> T { x }
"""

# What goes before and after the core, once for each level.
NESTINGS = {
    "parentheses": ("(", "1", ")"),
    "calls": ("id(", "1", ")"),
    "named arguments": ("id(x: 1 + ", "1", ")"),
    "negations": ("- ", "n", ""),
    "right operands": ("1 + (", "1", ")"),
    "conditions": ("n > 0 && (", "true", ")"),
    "defaults": ("maybe ?? ", "1", ""),
    "methods": ("", "link", ".me()"),
    "fields": ("", "link", ".next!"),
    "blocks": ("{ ", "1", " }"),
    "lets": ("{ let a = ", "1", "; a }"),
    "ifs": ("if n > 0 { ", "1", " } else { 0 }"),
    "loops": ("for i in 0..1 { ", "1", " }"),
    "matches": ("match n { _ => ", "1", " }"),
    "tries": ("try { ", "1", " } catch e { 0 }"),
    "closures": ("link.with(|| ", "1", ")"),
    "cases": ("Tree.Node(", "Tree.Leaf", ")"),
    "indexes": ("[0][", "0", "]"),
    "slices": ("[0][..", "0", "].len()"),
    "ranges": ("(0..", "1", ").iter().count()"),
    "optional chains": ("", "link.next", "?.next"),
    "optional arguments": ("link.next?.with(|| ", "1", ")!"),
    "let chains": ("if n > 0 && let a = Some(", "1", ") { 1 } else { 0 }"),
    "labels": ("{ a: for i in 0..1 { ", "break a", " } }"),
    "local functions": ("{ fn f() -> int { f(); ", "1", " }; f() }"),
}


def program(expression):
    start = "    let (n, link) = (1, Link(None))\n    let maybe = Some(1)\n"
    return f"{HEAD}fn main() {{\n{start}    if n == 0 {{ print({expression}) }}\n}}\n"


class Limits(harness.Case):
    # Sanitizers multiply the size of a frame.
    skip = ("sanitized",)

    def langc(self, source, **checks):
        self.write("app.src", source)
        script = 'ulimit -s 128 && exec "$0" app.src'
        return self.call(Path("sh"), "-c", script, self.target.build / "langc", timeout=20, **checks)

    def runs(self, source, output):
        self.langc(source)
        self.call("langrun", "app.bc", stdout=output)

    def test_the_deepest_nesting_that_is_allowed_fits_and_more_is_refused(self):
        for name, (before, core, after) in NESTINGS.items():
            with self.subTest(name):
                self.langc(program(before * 50000 + core + after * 50000), status=1, stderr="the limit is 200")
                for depth in (195, 97, 64, 48):
                    result = self.langc(program(before * depth + core + after * depth), status=None)
                    if "the limit is 200" not in result.stderr:
                        break
                self.assertEqual(result.status, 0, result)
                self.call("langrun", "app.bc")

    def test_an_if_let_costs_one_level_as_an_if_does(self):
        value = "if let _x = " * 190 + "o" + " { o } else { o }" * 190
        self.runs(f"fn main() {{\nlet o = Some(1)\nprint({value})\n}}\n", "Some(1)\n")

    def test_deep_patterns_types_and_strings(self):
        pattern = "Node(" * 140 + "Leaf" + ")" * 140
        self.runs(program(f"match Tree.Leaf {{ {pattern} => 1, _ => 2 }}"), "")
        fields = [f"f{i}" for i in range(140)]
        wide = f"enum Wide {{ All({', '.join(f'{field}: bool = true' for field in fields)}) }}\n"
        match = "match Wide.All() { " + ", ".join(f"All({field}: false) => 0" for field in fields)
        match += f", All({', '.join(['true'] * 140)}) => 1 }}"
        self.runs(wide + program("if n > 0 { " * 90 + match + " } else { 0 }" * 90), "")
        self.langc(program("match Tree.Leaf { " + "Node(" * 50000), status=1, stderr="limit")
        self.langc("fn f(x: " + "[" * 50000, status=1, stderr="limit")
        self.langc("fn f(x: int" + "?" * 50000 + ") {}", status=1, stderr="limit")
        self.langc(program("[" * 150 + "1" + "]" * 150), status=1, stderr="64 levels")
        self.langc(program('"${' * 50000), status=1, stderr="the limit is 16")
        self.langc(program("n" + "<n" * 50000), status=1, stderr="do not chain")
        self.langc("fn f() { " + "defer { " * 20 + "}" * 21, status=1, stderr="the limit is 8")

    def test_a_type_that_doubles_is_refused(self):
        steps = "".join(f"    let a{i + 1} = (a{i}, a{i})\n" for i in range(60))
        self.langc(f"fn main() {{\n    let a0 = 1\n{steps}}}\n", status=1, stderr="1024 parts")

    def test_flat_source_may_be_long(self):
        count = 3000
        numbers = [str(i) for i in range(count)]
        lines = [
            " + ".join(["n"] * count),
            "(" + " + ".join(['"ab"'] * count) + ").len()",
            '"' + "${n}" * count + '".len()',
            " && ".join(["n > 0"] * count),
            "[" + ", ".join(numbers) + "].len()",
            "[" + ", ".join(f"{i}: n" for i in numbers) + "].len()",
            " else ".join(f"if n + 2998 == {i} {{ {i} }}" for i in numbers) + " else { 0 }",
            "match n + 2998 { " + ", ".join(f"{i} => {i}" for i in numbers) + ", _ => 0 }",
        ]
        source = "".join(f"fn f{i}(n: int) {{ print({line}) }}\n" for i, line in enumerate(lines))
        source += "fn main() { " + "; ".join(f"f{i}(1)" for i in range(len(lines))) + " }\n"
        self.runs(source, "3000\n6000\n3000\ntrue\n3000\n3000\n2999\n2999\n")

    def test_globals_that_each_need_the_type_of_the_next(self):
        chain = "".join(f"let g{i} = || g{i + 1}()\n" for i in range(3000))
        self.runs(chain + "let g3000 = || 7\nfn main() { print(g2990()) }\n", "7\n")

    def test_counts(self):
        def items(form, count):
            return ", ".join(form.format(i) for i in range(count))

        for source, limit in [
            (f"fn f({items('a{}: int', 256)}) {{}}", "255"),
            (f"record R {{ {items('a{}: int', 1025)} }}", "1024"),
            (f"enum E {{ {items('C{}', 16385)} }}", "16384"),
            (f"fn f<{items('T{}', 33)}>() {{}}", "32"),
            (f"fn f() {{ let ({items('a{}', 256)}) = ({items('{}', 256)}); let g = || [{items('a{}', 256)}] }}", "255"),
            ("fn f() {\n" + "defer { f() }\n" * 1100 + "}", "2048"),
            ("fn f() {\n" + "f()\n" * 270000 + "}", "262144"),
        ]:
            with self.subTest(source[:20]):
                self.langc(source, status=1, stderr=f"the limit is {limit}")

    def test_a_match_that_is_too_hard_to_check_is_refused(self):
        # No two of nine pigeons share one of eight holes, which no value can satisfy.
        pigeons, holes = range(9), range(8)
        rows = [{(p, h): "false" for h in holes} for p in pigeons]
        rows += [{(p, h): "true", (q, h): "true"} for h in holes for p in pigeons for q in range(p)]
        cells = [", ".join(row.get((p, h), "_") for p in pigeons for h in holes) for row in rows]
        arms = "".join(f"({line}) => 0\n" for line in cells)
        subject = ", ".join(["b"] * 72)
        self.langc(f"fn f(b: bool) {{ match ({subject}) {{\n{arms}}} }}", status=1, stderr="add a `_` arm")

    def test_the_size_of_a_source(self):
        with self.write("app.src", "").open("wb") as file:
            file.truncate((64 << 20) + 1)
        self.call("langc", "app.src", status=1, stderr="app.src: it is larger than the limit of 64 MiB")

    def test_errors_stop_at_a_hundred(self):
        result = self.langc("fn f() {\n" + "    unknown()\n" * 50000 + "}\n", status=1, stderr="stopped after 100")
        self.assertEqual(result.stderr.count("error:"), 100)
