"""`lang fmt`: the style, what it must never change, and its files."""

import os
import random
import re
import stat

import harness

# Each pair is a source and its layout.
STYLE = {
    "spacing": (
        "fn  add ( a:int,b : int= - 1 )->int{a+b* - 2}\n"
        "let m:Map< string,[int ? ] >=[ : ]\n"
        "let nested:Map<int,Set<int>>=[:]\n"
        "let f:fn (int)->int? ?=None\n"
        "let g=xs . map (| x,y |x ! .0<y)[ 0 ]??Set<int> ( )\n"
        "let h=||! a||~ b>>2==(1 , 2)\n"
        "import net . feed . { a , b , }\n",
        "fn add(a: int, b: int = -1) -> int { a + b * -2 }\n"
        "let m: Map<string, [int?]> = [:]\n"
        "let nested: Map<int, Set<int>> = [:]\n"
        "let f: fn(int) -> int?? = None\n"
        "let g = xs.map(|x, y| x!.0 < y)[0] ?? Set<int>()\n"
        "let h = || !a || ~b >> 2 == (1, 2)\n"
        "import net.feed.{a, b}\n",
    ),
    "bounds, listed interfaces, copies and never": (
        "interface Solid :Shape,Key<int>{}\nfn f< T:Shape+Key<int>+Ord,U >(p:P)->never{g(P( .. p,y:3),P(..h(p)))}\n",
        "interface Solid: Shape, Key<int> {}\n"
        "fn f<T: Shape + Key<int> + Ord, U>(p: P) -> never { g(P(..p, y: 3), P(..h(p))) }\n",
    ),
    "blocks": (
        "fn main()\n{\n\n\tlet a = 1; let b = 2;\n\n\n\tif a<b { print(a)\n}\n else\n{\n}\n"
        "for i in 0 .. 3 {}\n{ print(1) }\n\n}\nfn other() {}",
        "fn main() {\n    let a = 1\n    let b = 2\n\n    if a < b {\n        print(a)\n    } else {}\n"
        "    for i in 0..3 {}\n    { print(1) }\n}\n\nfn other() {}\n",
    ),
    "members": (
        "enum A { X, Y, }\nenum B {\nX, Y(a:int),\n}\nfn f() { match x { 1=>a, -1 if b=>\n{ c }\n_=>d, } }\n",
        "enum A { X, Y }\nenum B {\n    X\n    Y(a: int)\n}\n\nfn f() {\n    match x {\n        1 => a\n"
        "        -1 if b => { c }\n        _ => d\n    }\n}\n",
    ),
    "lists": (
        "let a = f(\n1,\n2)\nlet b = (\n1 + 2\n)\nlet c = xs[\n0\n]\nlet d = f(1, [\n2, 3\n], |x| {\nx\n},)\n",
        "let a = f(\n    1,\n    2,\n)\nlet b = (\n    1 + 2\n)\nlet c = xs[\n    0\n]\n"
        "let d = f(1, [\n    2, 3,\n], |x| {\n    x\n})\n",
    ),
    "continued lines": (
        "fn f() {\nif a &&\nb {\nc\n}\nlet x = xs\n// why\n.map(|x| {\nx\n})\n.len()\nlet y =\n1\n}\n",
        "fn f() {\n    if a &&\n        b {\n        c\n    }\n    let x = xs\n        // why\n"
        "        .map(|x| {\n            x\n        })\n        .len()\n    let y =\n        1\n}\n",
    ),
    "comments": (
        "#!/usr/bin/env lang run\n\n\n  /// Doc.  \nfn f(a: int   // first\n) {  // opens\n//inside\n"
        "g();   // ends\nif a {}  // no\nelse {}\n   // last\n}\n// end",
        "#!/usr/bin/env lang run\n\n/// Doc.\nfn f(\n    a: int, // first\n) { // opens\n    //inside\n"
        "    g() // ends\n    if a {} // no\n    else {}\n    // last\n}\n\n// end\n",
    ),
    "strings": (
        'fn f() {\ng("a  ${ x+f( "${1}" ) } // b",`raw  \n\t  text`,\' \')\n}\n',
        'fn f() {\n    g("a  ${ x+f( "${1}" ) } // b", `raw  \n\t  text`, \' \')\n}\n',
    ),
    "ranges and options": (
        'fn f() {\nlet a = x [ 1 .. ] + x [ .. n ] + ( 0 ..= n ) . iter ( )\nlet b = x ?. y\n?. z("${n: >8}")\n}\n',
        'fn f() {\n    let a = x[1..] + x[..n] + (0..=n).iter()\n    let b = x?.y\n        ?.z("${n: >8}")\n}\n',
    ),
    "patterns": (
        "fn f() {\nlet P (x:a)=p\nif let[a,..]=x&&\nlet b=a{}\nmatch x {\n[ ]=>1\n[.. r,m . P(x:0),]=>2\n}\n}\n",
        "fn f() {\n    let P(x: a) = p\n    if let [a, ..] = x &&\n        let b = a {}\n"
        "    match x {\n        [] => 1\n        [..r, m.P(x: 0)] => 2\n    }\n}\n",
    ),
    "labels and local functions": (
        "fn f() {\nouter :for x in y {\nfn g (a:int)->int\n{ a }\nbreak  outer\n}\n}\n",
        "fn f() {\n    outer: for x in y {\n        fn g(a: int) -> int { a }\n        break outer\n    }\n}\n",
    ),
    "strings of several lines": (
        'fn f() {\nlet a = """ \n\tone ${ x }  \n \n\t  two\n\t""".len()\ng(\n"""\nb\n""", """\n ${`\n`}\n """)\n}\n',
        'fn f() {\n    let a = """\n        one ${ x }  \n\n          two\n        """.len()\n'
        '    g(\n        """\n        b\n        """, """\n ${`\n`}\n """,\n    )\n}\n',
    ),
    "wide block": (
        f"fn f() {{ if {'a' * 60} {{ {'b' * 60} }} else {{ c }} }}\n",
        f"fn f() {{\n    if {'a' * 60} {{\n        {'b' * 60}\n    }} else {{\n        c\n    }}\n}}\n",
    ),
    "wide call": (
        f"let x = f({'a' * 60}, g({'b' * 60}))\n",
        f"let x = f(\n    {'a' * 60},\n    g({'b' * 60}),\n)\n",
    ),
    "wide last item": (
        f"let x = f([{'a' * 60}, g({'b' * 60})])\nlet y = f(1, |x| {{ {'c' * 110} }})\n",
        f"let x = f([\n    {'a' * 60},\n    g({'b' * 60}),\n])\nlet y = f(1, |x| {{\n    {'c' * 110}\n}})\n",
    ),
    "branches": (
        "let x = if a { 1 } else if b {\n2 } else { 3 }\n",
        "let x = if a {\n    1\n} else if b {\n    2\n} else {\n    3\n}\n",
    ),
    "wide condition": (
        f"let x = {'a' * 50} && {'b' * 50} && {'c' * 50}\n",
        f"let x = {'a' * 50} && {'b' * 50} &&\n    {'c' * 50}\n",
    ),
    "wide table": (
        f"let x = [{'12345678, ' * 13}]\n",
        f"let x = [\n    {'12345678, ' * 10}12345678,\n    12345678, 12345678,\n]\n",
    ),
    "as Windows saves it": ("\ufefffn f() {\r\n    `a\r\nb`\r\n}\r\n", "fn f() {\n    `a\nb`\n}\n"),
    "nothing": ("\n\n", ""),
}


class Style(harness.Case):
    def test_lays_out(self):
        for name, (source, wanted) in STYLE.items():
            with self.subTest(name):
                self.call("lang", "fmt", "-", input=source, stdout=wanted)
                self.call("lang", "fmt", "-", input=wanted, stdout=wanted)


class Meaning(harness.Case):
    """The language's test programs, as they are and with their white space disturbed."""

    def programs(self):
        paths = sorted((harness.ROOT / "tests/language").rglob("*.src")) + sorted(harness.ROOT.glob("bench/*/*.src"))
        for path in paths:
            text = path.read_bytes().decode(errors="replace")
            if "// error:" not in text and not re.search(r"^(pub )?(import (?!std\.)|module )", text, re.MULTILINE):
                yield text

    def code(self, folder, names):
        """The instructions of each program, without their line numbers."""
        self.call("langc", "-c", *(f"{folder}/{name}.src" for name in names))
        listings = [self.call("langobjinfo", "--disasm", f"{name}.bc", cwd=self.folder / folder) for name in names]
        return [re.sub(r" *(; )?line \d+|(?<=\.src):\d+", "", listing.stdout).split() for listing in listings]

    def test_is_kept_with_every_comment_and_a_second_run_changes_nothing(self):
        chance = random.Random(1)
        texts = list(self.programs())
        texts = texts if harness.ALL else chance.sample(texts, min(len(texts), 25))
        names = [f"p{number}" for number in range(len(texts))]

        def disturb(found):
            if found[0] not in "{(,":
                return found[0]
            return found[0] + chance.choice(["", "", "", "  ", "\n", "\n\n\t", " // added\n"])

        for name, text in zip(names, texts):
            # A line with an interpolation is left whole, as no break may fall inside a string.
            kept = r'''`[^`]*`|//.*|'(?:\\.|[^'\n])+'|"{3}[\s\S]*"{3}|"(?=.*\$\{).*|"(?:\\.|[^"\n])*"'''
            text = re.sub(kept + "|[{(,]", disturb, text)
            self.write(f"before/{name}.src", text)
            self.write(f"after/{name}.src", text)
        self.call("lang", "fmt", "after")
        self.call("lang", "fmt", "--check", "after", stdout="")
        for name, before, after in zip(names, self.code("before", names), self.code("after", names)):
            self.assertEqual(before, after, (self.folder / f"before/{name}.src").read_text())
            sources = [(self.folder / f"{side}/{name}.src").read_text() for side in ("before", "after")]
            self.assertEqual(*(re.sub(r"[\s,;\ufeff]", "", source) for source in sources))


class Files(harness.Case):
    targets = (harness.NATIVE, harness.WINDOWS)
    MESSY, NEAT = "fn f( ){}", "fn f() {}\n"

    def test_a_folder_is_formatted_without_hidden_or_other_files(self):
        paths = [self.write(name, self.MESSY) for name in ("a.src", "é/b.src", ".git/c.src", "d.txt")]
        self.call("lang", "fmt", stdout="")
        self.assertEqual([path.read_text() for path in paths], [self.NEAT, self.NEAT, self.MESSY, self.MESSY])

    def test_check_names_what_would_change(self):
        messy = self.write("in/a.src", self.MESSY)
        self.write("in/b.src", self.NEAT)
        self.call("lang", "fmt", "--check", "in", status=1, stdout="in/a.src\n")
        self.assertEqual(messy.read_text(), self.MESSY)
        self.call("lang", "fmt", "--check", "in/b.src", stdout="")

    def test_a_bad_source_is_left_alone_and_the_rest_are_done(self):
        bad, good = self.write("a.src", "fn f( {"), self.write("b.src", self.MESSY)
        self.call("lang", "fmt", "a.src", "none.src", "b.src", status=1, stderr=["a.src:1:", "cannot read none.src"])
        self.assertEqual((bad.read_text(), good.read_text()), ("fn f( {", self.NEAT))

    def test_usage(self):
        self.assertIn("--check", self.call("lang", "fmt", "--help").stdout)
        self.call("lang", "fmt", "--width", status=2, stderr="there is no option --width")


class PosixFiles(harness.Case):
    skip = ("win32",)

    def test_permissions_and_links_are_kept(self):
        script, outside = self.write("in/a.src", Files.MESSY), self.write("out/b.src", Files.MESSY)
        script.chmod(0o750)
        os.symlink("a.src", self.folder / "in/link.src")
        os.symlink(".", self.folder / "in/circle")
        os.symlink("../out", self.folder / "in/out")
        self.call("lang", "fmt", "in")
        self.assertEqual((script.read_text(), stat.S_IMODE(script.stat().st_mode)), (Files.NEAT, 0o750))
        self.assertTrue((self.folder / "in/link.src").is_symlink())
        self.assertEqual(outside.read_text(), Files.MESSY)
