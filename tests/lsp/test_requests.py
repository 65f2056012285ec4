"""What `lang lsp` answers about names, and the edits that it offers."""

import lsp_case
from editor import Refused, edited, excerpt, position

SHAPES = """\
/// Plane shapes.

pub interface Shape {
    /// The space inside.
    fn area(self, scale: float) -> float
    fn name(self) -> string { "shape" }
}

/// A round shape.
pub record Circle: Shape {
    /// From the middle to the edge.
    radius: float
    private var hits: int = 0

    fn unit() -> Circle { Circle(radius: 1.0) }
    fn area(self, scale: float) -> float { self.radius * self.radius * scale }
    private fn touch(self) { self.hits += 1 }
}

pub enum Token { Number(value: int, base: int = 10), End }

/// Keeps a number within bounds.
pub fn clamp(x: int, low: int = 0, high: int = 100) -> int { min(max(x, low), high) }

pub let limit: int = 7

fn hidden<T>(item: T) -> T { item }
"""
FRONT = "pub import shapes.{clamp}\n"
APP = """\
import front
import shapes
import shapes.{Circle, Token}
import std.json

fn size(token: Token) -> int {
    match token {
        Number(value: n, base: 2) | Number(value: n) => n
        End => shapes.limit
    }
}

fn main() {
    let circle = Circle(radius: 2.0)
    let count = [circle].len()
    fn twice(n: int) -> int { n * 2 }
    print(circle.area(scale: 1.0) + circle.radius)
    print(json.encode(circle.name()))
    print(front.clamp(twice(n: count), high: size(Token.End)))
    // more
}
"""


class Project(lsp_case.Case):
    def setUp(self):
        super().setUp()
        self.start({"shapes.src": SHAPES, "front.src": FRONT, "app.src": APP})
        self.app = self.open("app.src")

    def typing(self, line, method):
        """Asks at the cursor of a line that is put in `main`, or of a whole source."""
        text = line if "\n\n" in line else APP.replace("// more", line)
        self.open("app.src", text.replace("‸", ""))
        return self.editor.ask(method, self.app, text.index("‸"))


class Reading(Project):
    def test_hover(self):
        for place, shown in {
            "front.‸clamp": "fn clamp(x: int, low: int = 0, high: int = 100) -> int\n```\n\n"
            "Keeps a number within bounds.",
            "let cou‸nt": "let count: int\n```",
            "circle.‸area": "fn area(self, scale: float) -> float\n```\n\nThe space inside.",
            "= ‸Circle": "record Circle: Shape {\n    radius: float\n}\n```\n\nA round shape.",
            "(‸radius:": "radius: float\n```\n\nFrom the middle to the edge.",
            "‸shapes.limit": "module shapes\n```\n\nPlane shapes.",
            "shapes.limit‸": "let limit: int\n```",
            "‸len": "fn len(self) -> int\n```",
            "‸twice(n: count": "twice: fn(int) -> int\n```",
        }.items():
            with self.subTest(place):
                self.assertEqual(self.ask("hover", self.app, place)["contents"]["value"], "```lang\n" + shown)
        self.assertIn("Any value as text", self.ask("hover", self.app, "‸encode")["contents"]["value"])
        self.assertIsNone(self.ask("hover", self.app, "// mo‸re"))

    def test_definition(self):
        for place, (name, line) in {
            "front.‸clamp": ("shapes.src", "pub fn «clamp»("),
            "‸high:": ("shapes.src", "«high»: int"),
            "circle.‸name": ("shapes.src", "fn «name»(self)"),
            "‸End =>": ("shapes.src", "«End» }"),
            "‸base: 2": ("shapes.src", "«base»: int"),
            "=> ‸n": ("app.src", "Number(value: «n», base"),
            "(‸n: count": ("app.src", "fn twice(«n»: int)"),
            "import sh‸apes": ("shapes.src", "«»/// Plane"),
            "‸encode": ("json.src", "pub fn «encode»<T>"),
            "‸print": ("core.src", "pub fn «print»"),
        }.items():
            with self.subTest(place):
                found = self.line_at(self.ask("definition", self.app, place))
                self.assertEqual(found[0], name)
                self.assertIn(line, found[1])

    def test_the_sources_of_std_can_be_read_on(self):
        found = self.typing("[1].‸sorted()", "definition")
        self.assertEqual(self.line_at(found)[0], "core-sort.src")
        self.editor.open(found["uri"], self.text(found["uri"]))
        self.assertEqual(self.problems(found["uri"]), [])
        self.assertEqual(self.line_at(self.ask("definition", found["uri"], ".‸copy()"))[0], "core-list.src")

    def references(self, uri, place, declaration=True):
        found = self.ask("references", uri, place, context={"includeDeclaration": declaration})
        return sorted(f"{self.path(each['uri']).stem}:{each['range']['start']['line'] + 1}" for each in found)

    def test_references(self):
        shapes = self.open("shapes.src")
        self.assertEqual(self.references(shapes, "fn ‸clamp"), ["app:19", "front:1", "shapes:23"])
        self.assertEqual(self.references(shapes, "fn ‸clamp", False), ["app:19", "front:1"])
        self.assertEqual(self.references(self.app, "‸area"), ["app:17", "shapes:16", "shapes:5"])
        radius = ["app:14", "app:17", "shapes:12", "shapes:15", "shapes:16", "shapes:16"]
        self.assertEqual(self.references(self.app, "‸radius"), radius)
        self.assertEqual(self.references(self.app, "=> ‸n"), ["app:8"] * 3)
        self.assertEqual(self.references(shapes, "item: ‸T"), ["shapes:27"] * 3)
        self.assertEqual(len(self.ask("documentHighlight", self.app, "let ‸circle")), 5)

    def test_symbols(self):
        found = self.editor.request("textDocument/documentSymbol", textDocument={"uri": self.uri("shapes.src")})
        self.assertEqual([each["name"] for each in found], ["Shape", "Circle", "Token", "clamp", "limit", "hidden"])
        members = [(each["name"], each["kind"]) for each in found[1]["children"]]
        self.assertEqual(members, [("radius", 8), ("hits", 8), ("unit", 12), ("area", 6), ("touch", 6)])
        self.assertEqual(excerpt(SHAPES, found[4]["range"]), "pub let limit: int = 7")
        found = self.editor.request("workspace/symbol", query="circun")
        self.assertEqual([(each["containerName"], each["name"]) for each in found], [("Circle", "unit")])


class Writing(Project):
    def offers(self, line):
        return [item["textEdit"]["newText"] for item in self.typing(line, "completion")["items"]]

    def test_completion_after_a_dot(self):
        for line, offers in {
            "circle.‸": ["radius", "area", "name"],
            "circle.ra‸\n    print(1)": ["radius", "area", "name"],
            'print("${Some(circle)?.‸': ["radius", "area", "name"],
            "if [circle].any(|c| c.‸": ["radius", "area", "name"],
            "Circle.‸": ["unit"],
            "Token.‸": ["Number", "End"],
            "shapes.‸": ["Shape", "Circle", "Token", "clamp", "limit"],
            "let s: shapes.‸": ["Shape", "Circle", "Token"],
            "(1, circle).‸": ["0", "1"],
            "// circle.‸": [],
            'print("circle.‸")': [],
        }.items():
            with self.subTest(line):
                self.assertEqual(self.offers(line), offers)
        self.assertLessEqual({"len", "push", "map"}, set(self.offers("[count].‸")))
        item = self.typing("shapes.cl‸", "completion")["items"][3]
        self.assertEqual(excerpt(self.text(self.app), item["textEdit"]["range"]), "cl")
        self.assertEqual(item["detail"], "fn clamp(x: int, low: int = ..., high: int = ...) -> int")
        self.assertEqual(item["documentation"]["value"], "Keeps a number within bounds.")

    def test_completion_of_names_arguments_and_cases(self):
        names = self.offers("‸\n    let later = 1")
        self.assertEqual(names[:3], ["twice", "count", "circle"])
        self.assertLessEqual({"size", "json", "print", "Some", "while"}, set(names))
        self.assertFalse({"later", "token", "hidden", "Cell"} & set(names))
        self.assertEqual(self.offers("shapes.clamp(1, high: 2, ‸")[:2], ["low: ", "twice"])
        self.assertEqual(self.offers("size(‸)")[:3], ["Token.Number", "Token.End", "token: "])
        self.assertEqual(self.offers("match Token.End {\n        ‸\n    }"), ["Number", "End"])
        self.assertEqual(self.offers("match Token.End { Number(1, b‸) => 1 }"), ["base: "])
        types = self.offers("let c: ‸")
        self.assertTrue({"Circle", "int", "Map", "shapes"} <= set(types) and "print" not in types, types)
        self.assertIn("record", self.offers("re‸\n\nfn main() {}\n"))

    def test_completion_of_imports(self):
        modules = self.offers("import ‸\n\nfn main() {}\n")
        self.assertTrue({"shapes", "front", "std.json"} <= set(modules) and "app" not in modules, modules)
        modules = self.offers("import std.‸\n\nfn main() {}\n")
        self.assertTrue({"json", "fs"} <= set(modules) and not any("internal" in name for name in modules), modules)
        self.assertEqual(self.offers("import front.{‸}\n\nfn main() {}\n"), ["clamp"])

    def test_signature_help(self):
        clamp = "clamp(x: int, low: int = 0, high: int = 100) -> int"
        for line, expected in {
            "shapes.clamp(‸": (clamp, 0),
            "shapes.clamp([1, 2].fold(0, |a, b| a + b), ‸)": (clamp, 1),
            "shapes.clamp(1, high: ‸": (clamp, 2),
            "print(circle.area(‸))": ("area(scale: float) -> float", 0),
            "Token.Number(1, (2‸))": ("Number(value: int, base: int = 10)", 1),
            "twice(‸": ("twice(n: int) -> int", 0),
        }.items():
            with self.subTest(line):
                found = self.typing(line, "signatureHelp")
                self.assertEqual((found["signatures"][0]["label"], found["activeParameter"]), expected)
        self.assertIsNone(self.typing("twice(1)‸", "signatureHelp"))

    def test_rename_leaves_a_program_that_does_the_same(self):
        before = self.call("lang", "run", "app.src").stdout
        for place, name in [("‸radius", "r"), ("‸scale", "k"), ("‸area", "room"), ("‸clamp", "bound"), ("‸Token", "T")]:
            changes = self.ask("rename", self.app, place, newName=name)["changes"]
            for uri, edits in changes.items():
                self.path(uri).write_text(edited(self.text(uri), edits), encoding="utf-8")
            self.open("app.src")
            self.assertFalse([path for path in self.folder.glob("*.src") if place[1:] in path.read_text("utf-8")])
        self.call("lang", "run", "app.src", stdout=before)

    def test_rename_refuses(self):
        for place, name, reason in [
            ("let ‸count", "circle", "change what a name means"),
            ("fn ‸size", "print", "change what a name means"),
            ("‸Token", "token", "bring an error"),
            ("let ‸count", "while", "is not a name"),
            ("‸encode", "write", "standard library"),
            ("‸front.", "back", "named after its file"),
            ("// ‸more", "less", "no name here"),
        ]:
            with self.subTest(place), self.assertRaisesRegex(Refused, reason):
                self.ask("rename", self.app, place, newName=name)
        self.assertEqual(excerpt(APP, self.ask("prepareRename", self.app, "let cou‸nt")), "count")

    def test_an_extern_function_keeps_its_name(self):
        self.open("app.src", 'pub extern "c" fn labs(n: int) -> int\n')
        with self.assertRaisesRegex(Refused, "linked by that name"):
            self.ask("rename", self.app, "‸labs", newName="size")

    def test_edits_have_the_line_ends_of_the_file(self):
        text = "import std.os\r\nfn  main() { json.encode(os.args()) }\r\n"
        self.assertEqual(self.fixes(text)["Add `import std.json`"], text.replace("fn", "import std.json\r\nfn"))
        edits = self.editor.request("textDocument/formatting", textDocument={"uri": self.app})
        self.assertRegex(edited(text, edits), r"^([^\n]*\r\n)+\Z")

    def fixes(self, text):
        self.open("app.src", text)
        span = {"start": position(text, 0), "end": position(text, len(text))}
        context = {"diagnostics": self.editor.diagnostics(self.app)}
        document = {"uri": self.app}
        found = self.editor.request("textDocument/codeAction", textDocument=document, range=span, context=context)
        self.assertTrue(all(len(action["diagnostics"]) == 1 for action in found))
        return {action["title"]: edited(text, action["edit"]["changes"][self.app]) for action in found}

    def test_fixes(self):
        self.assertEqual(self.fixes("fn main() { prnt(1) }\n"), {"Change to `print`": "fn main() { print(1) }\n"})
        self.assertEqual(self.fixes("import std.jsno\n"), {"Change to `std.json`": "import std.json\n"})
        body = "fn main() { print(math.pi) }\n"
        self.assertEqual(self.fixes(body), {"Add `import std.math`": f"import std.math\n\n{body}"})
        body = "\nfn f(c: Circle) { print(c) }\n"
        fixed = f"import front\nimport shapes.{{Circle}}\n{body}"
        self.assertEqual(self.fixes(f"import front\n{body}"), {"Add `import shapes.{Circle}`": fixed})
        self.assertIn("Change to `shapes.limit`", self.fixes("import shapes\n\nlet n = limit\n"))

    def test_formatting(self):
        for text in ["fn a() {}\nfn  b( ){}\nfn c() {}\n", "fn a() {}", 'let s="😀";let t=1\n\n\n']:
            self.open("app.src", text)
            edits = self.editor.request("textDocument/formatting", textDocument={"uri": self.app})
            self.assertEqual(edited(text, edits), self.call("lang", "fmt", "-", input=text).stdout)
        self.open("app.src", "fn  a( {")
        self.assertEqual(self.editor.request("textDocument/formatting", textDocument={"uri": self.app}), [])
