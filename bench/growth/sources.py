"""Sources that are large in one way each. A function takes the size, and gives files by name."""
from collections.abc import Callable

Files = dict[str, str]


def each(count: int, template: str) -> str:
    """Lines in which `#` counts from 1, and `@` is one less."""
    return "".join(template.replace("#", str(i)).replace("@", str(i - 1)) + "\n" for i in range(1, count + 1))


def app(declarations: str, body: str = "") -> Files:
    return {"app.src": f"{declarations}\npub fn main() {{\n{body}\n}}\ntest \"it links\" {{}}\n"}


def summing(declarations: str, statements: str) -> Files:
    return app(declarations, f"var s = 0\n{statements}\nprint(s)")


def matching(count: int, kind: str, constant: str) -> Files:
    """Each arm is taken 20 times."""
    return summing(f"fn f(x: {kind}) -> int {{\nmatch x {{\n{each(count, constant + ' => #')}_ => 0\n}}\n}}\n"
                   f"let all = [\n{each(count, constant.split('..')[0] + ',')}]",
                   "for _ in 0..20 { for x in all { s += f(x) } }")


SHAPE = "pub interface S { fn k(self) -> int }\n"
PROGRAMS: dict[str, tuple[int, Callable[[int], Files]]] = {
    "functions": (1000, lambda n: summing(each(n, "/// 1\npub fn f#(x: int) -> int { x + # }"), each(n, "s = f#(s)"))),
    "chain of calls": (1000, lambda n: app("fn f0() {}\n" + each(n, "fn f#() { f@() }"), f"f{n}()")),
    "chain of records": (500, lambda n: app("pub record R0 {}\n" + each(n, "pub record R# { r: R@? = None }"),
                                            f"print(R{n}() == R{n}())")),
    "methods": (500, lambda n: summing(f"pub record R {{\n{each(n, 'fn m#(self) -> int { # }')}}}",
                                       each(n, "s += R().m#()"))),
    "methods of an interface": (300, lambda n: summing(
        f"pub interface I {{\n{each(n, 'fn m#(self) -> int')}}}\n"
        f"pub record R: I {{\n{each(n, 'fn m#(self) -> int { # }')}}}", "let i: I = R()\n" + each(n, "s += i.m#()"))),
    "interfaces": (500, lambda n: summing(SHAPE + each(n, """pub interface I#: S { fn j(self) -> int { 1 } }
        pub record R#: I# { fn k(self) -> int { 1 } }
        fn f#(x: I#) -> int { x.k() + x.j() }"""), each(n, "s += f#(R#())"))),
    "interfaces of one type": (40, lambda n: summing(
        each(n, "pub interface I# { fn m#(self) -> int { # } }") + f"pub record R: {each(n, 'I#,')[:-2]} {{}}",
        each(n, "let v#: I# = R()\ns += v#.m#()"))),
    "implementers": (1000, lambda n: summing(
        SHAPE + each(n, "pub record R#: S { fn k(self) -> int { # } }") + f"let all: [S] = [\n{each(n, 'R#(),')}]",
        "for _ in 0..20 { for x in all { s += x.k() } }")),
    "cases": (1000, lambda n: summing(
        f"pub enum E {{\n{each(n, 'C#(x: int)')}}}\nfn f(e: E) -> int {{\nmatch e {{\n{each(n, 'C#(x) => x')}}}\n}}",
        each(n, "s += f(E.C#(1))"))),
    "match on strings": (400, lambda n: matching(n, "string", '"word#"')),
    "match on sparse ints": (400, lambda n: matching(n, "int", "#000")),
    "match on ranges": (400, lambda n: matching(n, "int", "#000..#500")),
    "globals": (1000, lambda n: app("let g0 = 0\n" + each(n, "pub let g#: int = g@ + 1"), f"print(g{n})")),
    "locals": (1000, lambda n: app("", "let v0 = 0\n" + each(n, "let v# = v@ + 1") + f"print(v{n})")),
    "branches": (1000, lambda n: summing("", each(n, "if s % 7 == # { s += 2 } else { s += 1 }"))),
    "chain of else": (500, lambda n: summing("", "if s < 0 {\n" + each(n, "} else if s == # {\ns += 1") + "}")),
    "loops": (300, lambda n: summing("", each(n, "for i in 0..300 { s += i % # }"))),
    "tries": (300, lambda n: summing("", each(n, "try { s += # / s } catch _ { s += 1 }"))),
    "closures": (500, lambda n: summing("", each(n, "s += [#].map(|x| x + s % 2)[0]"))),
    "lazy chains": (100, lambda n: summing("", each(n, "s += (0..#).iter().map(|x| x + 1).count()"))),
    "instances": (200, lambda n: summing(each(n, "record R# { x: int }"), each(n, "s += [R#(1)].to_set().len()"))),
    "long sum": (1000, lambda n: summing("", "s =\n" + each(n, "s * # +") + "1")),
    "map literal": (2000, lambda n: app("", "print([\n" + each(n, '"k#": #,') + "].len())")),
    "comments": (5000, lambda n: app(each(n, "// a comment"), each(n, "// another"))),
    "tests": (500, lambda n: app(each(n, 'test "t#" { assert(# > @) }'))),
    "imports": (100, lambda n: {**summing(each(n, "import m#"), each(n, "s += m#.f()")),
                                **{f"m{i + 1}.src": "pub fn f() -> int { 1 }\n" for i in range(n)}}),
    "chain of imports": (100, lambda n: {
        **app(f"import m{n}", f"m{n}.f()"), "m0.src": "pub fn f() {}\n",
        **{f"m{i + 1}.src": f"import m{i}\npub fn f() {{ m{i}.f() }}\n" for i in range(n)}}),
}
