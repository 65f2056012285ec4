"""`lang lsp` in projects: their packages, and what would break the clients of a published one."""

import harness
import lsp_case
from editor import Refused

TALLY = """\
import util

/// Counts words.
pub fn count(text: string) -> util.Total { util.Total(text.words().len()) }

pub record Tally {
    n: int

    fn half(self) -> int { self.n / 2 }
}

pub enum Mode { Words, Lines }
"""
UTIL = "pub let one: int = 1\n"
MAIN = 'import tally\nimport util\n\nfn main() { print(tally.count("a b").value + util.one) }\n'


class Packages(lsp_case.Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def lang(self, folder, *arguments):
        self.call("lang", *arguments, cwd=self.folder / folder, env=self.environment)

    def setUp(self):
        super().setUp()
        self.write("tally/lang.toml", 'name = "tally"\nversion = "1.2.0"\n')
        self.write("tally/tally.src", TALLY)
        self.write("tally/util.src", "pub record Total { value: int }\n\npub fn spare() {}\n")
        self.lang("tally", "publish", "../repository")

    def test_a_project_sees_into_its_packages(self):
        self.write("app/lang.toml", 'name = "app"\nversion = "1.0.0"\nmain = "main"\n')
        self.lang("app", "add", "tally", "--from", "../repository")
        test = 'import tally\nimport util\n\ntest "one" { assert(tally.count("a").value == util.one) }\n'
        self.start({"app/main.src": MAIN, "app/util.src": UTIL, "app/tests/all.src": test}, root=None)
        uri = self.open("app/main.src")
        self.assertEqual((self.problems(uri), self.problems(self.open("app/tests/all.src"))), ([], []))
        self.assertIn("Counts words.", self.ask("hover", uri, "‸count")["contents"]["value"])
        found = self.ask("definition", uri, "‸value")
        self.assertEqual(self.line_at(found), ("util.src", "pub record Total { «value»: int }"))
        self.assertIn(".cache", found["uri"])
        inside = self.ask("definition", uri, "‸count")["uri"]
        self.editor.open(inside, self.text(inside))
        self.assertEqual((self.problems(inside), self.ask("definition", inside, "‸Total")["uri"]), ([], found["uri"]))
        with self.assertRaisesRegex(Refused, "not edited here"):
            self.ask("rename", uri, "‸count", newName="sum")
        offers = {item["label"] for item in self.ask("completion", uri, "import ‸tally")["items"]}
        self.assertEqual({name for name in offers if not name.startswith("std.")}, {"tally", "util"})

    def test_a_path_package_is_edited_with_the_project(self):
        settings = 'name = "app"\nversion = "1.0.0"\n\n[needs]\ntally = { path = "../tally" }\n'
        self.start({"app/lang.toml": settings.replace("path", "pth"), "app/util.src": UTIL}, root="app")
        uri = self.open("app/main.src", MAIN)
        self.assertIn("pth", self.problems(self.uri("app/lang.toml"), 1)[0][1])
        self.write("app/lang.toml", settings)
        self.editor.notify("textDocument/didSave", textDocument={"uri": uri})
        self.problems(self.uri("app/lang.toml"), 0)
        self.problems(uri, 0)
        self.assertEqual(len(self.ask("rename", uri, "‸value", newName="amount")["changes"]), 2)
        self.editor.replace(self.open("tally/tally.src"), "fn count", "fn sum")
        self.assertEqual(self.problems(uri, 1)[0][0], "count")

    def test_a_lang_toml_that_is_no_projects_is_passed_over(self):
        settings = 'name = "app"\nversion = "1.0.0"\n\n[needs]\ntally = { path = "../tally" }\n'
        self.start({"app/lang.toml": settings, "app/de/lang.toml": 'yes = "ja"\n', "app/de/util.src": UTIL}, root="app")
        self.assertEqual(self.problems(self.open("app/de/main.src", MAIN)), [])

    def test_changes_that_would_break_clients_are_marked(self):
        self.start(root="tally")
        uri = self.open("tally/tally.src")
        self.editor.replace(self.open("tally/util.src"), "spare", "other")
        self.editor.replace(uri, "text: string", "text: string, strict: bool = false")
        self.editor.replace(uri, "Lines", "Lines, Bytes")
        self.assertEqual(self.problems(uri, 1)[0][0], "Mode")
        self.editor.replace(uri, " = false", "")
        self.editor.replace(uri, "half", "part")
        marks = dict(self.problems(uri, 3))
        message, removed = marks["count"], marks["Tally"]
        self.assertIn("breaks clients of tally 1.2.0: `tally.count` has changed\nwas fn count(text: string)", message)
        self.assertIn("`strict` is new", message)
        self.assertIn("`tally.Tally.half` was removed", removed)
        self.write("tally/lang.toml", 'name = "tally"\nversion = "2.0.0"\n')
        self.editor.notify("textDocument/didSave", textDocument={"uri": uri})
        self.problems(uri, 0)

    def test_a_module_that_has_not_been_opened_is_never_taken_for_removed(self):
        self.write("tally/tally/extra.src", "module tally.extra\n\npub fn more() {}\n")
        self.write("tally/lang.toml", 'name = "tally"\nversion = "1.3.0"\n')
        self.lang("tally", "publish", "../repository")
        self.start(root=None)
        uri = self.open("tally/tally.src", TALLY.replace("half", "part"))
        self.assertEqual(len(self.editor.diagnostics(uri, bool)), 1)

    def test_a_library_that_needs_another_and_whose_own_test_breaks(self):
        source = "import tally\n\npub fn of(n: int) -> tally.Tally { tally.Tally(n) }\n\n"
        self.write("sums/sums.src", source + 'test "of" { assert(of(1).n == 1) }\n')
        self.write("sums/lang.toml", 'name = "sums"\nversion = "1.0.0"\n')
        self.lang("sums", "add", "tally", "--from", "../repository")
        self.lang("sums", "publish", "../repository")
        self.start(root="sums")
        uri = self.open("sums/sums.src")
        self.editor.replace(uri, "n: int", "n: int, m: int")
        (_, error), (name, mark) = self.problems(uri, 2)
        self.assertEqual(name, "of")
        self.assertTrue("missing an argument" in error and "breaks clients of sums 1.0.0" in mark, (error, mark))
        self.editor.replace(uri, ", m: int", ", m: int = 0")
        self.problems(uri, 0)
