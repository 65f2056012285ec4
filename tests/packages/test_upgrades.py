"""`lang publish`, `lang update` and `lang install`."""

import os
import shutil

import repositories
from repositories import need

ABOUT = 'pub fn about() -> string { "%s" }\n'
READS = 'import std.fs\npub fn about() -> string { fs.read_text("secret") }\n'


class Publishing(repositories.Case):
    def setUp(self):
        super().setUp()
        self.library("a", "1.2.0")

    def publish(self, version, source, why=None):
        self.project("a", version, source)
        if why:
            self.refused("publish", "../repo", at="a", why=why)
        else:
            self.lang("publish", "../repo", at="a")

    def test_the_number_is_held_to_the_change(self):
        more = ABOUT % "" + "pub fn more() {}"
        self.publish("1.2.0", ABOUT % "other", why="has a 1.2.0 already")
        self.publish("1.3.0", "pub fn about() -> int { 1 }", why=["breaks 1.2.0, so it must be 2.0.0", "a.about"])
        self.publish("1.2.1", more, why=["adds to 1.2.0, so it must be at least 1.3.0", "a.more"])
        self.publish("1.1.0", more, why="the later 1.2.0 lacks")
        self.publish("1.3.0", more)
        self.publish("1.2.1", ABOUT % "a fix for the older line")
        self.publish("2.0.0", "pub fn about() -> int { 1 }")

    def test_only_an_addition_needs_a_new_minor(self):
        base = "pub record R { a: int }\npub open enum E { A }\npub fn f<T>(x: T, a: int, b: int) {}\n"
        self.publish("2.0.0", base)
        for old, new in [
            ("a: int }", "a: int, b: int = 0 }"),
            ("a: int }", "var a: int }"),
            ("a: int }", "a: int\nfn m(self) {} }"),
            ("{ A }", "{ A, B }"),
            ("b: int)", "b: int = 0)"),
        ]:
            self.publish("2.0.1", base.replace(old, new), why="adds to 2.0.0")
        self.publish("2.0.1", base.replace("a: int, b: int", "b: int, a: int"), why="could change what a source")
        self.publish("2.0.1", base.replace("T", "U"))
        self.publish("2.0.2", base.replace("a: int }", "a: int, private b: int = 0 }"))
        self.publish("2.0.3", "import std.time\n" + base.replace("{}", "{ time.now() }"))
        self.publish("2.0.4", "import std.os\n" + base.replace("{}", '{ os.env("A") }'))

    def test_a_dot_file_is_named(self):
        self.project("a", "1.2.1", ABOUT % "")
        self.write("a/assets/.env", "TOKEN=1")
        self.lang("publish", "../repo", at="a", stderr="warning: a-1.2.1.tar.gz holds assets/.env")

    def test_private_modules_may_change_freely(self):
        for version, name in ("1.2.1", "old"), ("1.2.2", "new"):
            self.write("a/util.src", f'pub fn {name}() -> string {{ "" }}')
            self.publish(version, f"import util\npub fn about() -> string {{ util.{name}() }}")

    def test_what_its_users_could_not_build_is_refused(self):
        self.publish("1.2.1", "pub fn about() -> string { 1 }", why="a.src:1")
        self.project("b", "1.0.0", "pub import a.{about}", {"a": '{ path = "../a" }'})
        self.refused("publish", "../repo", at="b", why="lang.toml:4: a needs both a `version` and a `from`, since")
        self.project("b", "1.0.0", "pub import a.{about}", {"a": need("1.2.0", more='path = "../a"')})
        self.lang("publish", "../repo", at="b")


class Updating(repositories.Case):
    def setUp(self):
        super().setUp()
        self.library("b", "1.0.0")
        self.library("a", "1.0.0", b="1.0.0")
        self.program(a="1.0.0")

    def unchecked(self, name, version, files):
        """Lists a version that `lang publish` would refuse after the ones before it."""
        shutil.rmtree(self.folder / name)
        self.project(name, version, "")
        (self.folder / name / f"{name}.src").unlink()
        for file, source in files.items():
            self.write(f"{name}/{file}", source)
        self.lang("publish", f"../{version}", at=name)
        shutil.copy(self.folder / version / f"{name}-{version}.tar.gz", self.repo)
        with open(self.repo / "index.toml", "a") as index:
            index.write((self.folder / version / "index.toml").read_text())

    def publish_good_and_bad(self):
        self.library("b", "1.1.0")
        self.library("c", "1.0.0")
        self.library("c", "1.0.1")
        self.library("a", "1.1.0", b="1.0.0", c="1.0.0")
        self.unchecked("a", "1.2.0", {"a.src": READS})
        self.unchecked("a", "1.3.0", {"a.posix.src": ABOUT % "posix"})
        self.unchecked("a", "1.4.0", {"a.src": "pub fn other() {}"})
        self.unchecked("a", "2.0.0", {"a.src": ABOUT % "two"})

    def check_report(self, report):
        self.assertRegex(report, r"(?s)^updated a 1.0.0 -> 1.1.0\nupdated b 1.0.0 -> 1.1.0\nadded c 1.0.1\n"
                         r"passed over a 1.4.0:.*about.*passed over a 1.3.0:.*win32.*passed over a 1.2.0:.*files.*"
                         r"passed over a 2.0.0: it is of another major version\n$")

    def test_a_project(self):
        self.lang("update", stdout="nothing to update\n")
        self.publish_good_and_bad()
        self.lang("run", stdout="a 1.0.0(b 1.0.0)\n")
        self.lang("update", "b", stdout="updated b 1.0.0 -> 1.1.0\n")
        self.lang("run", stdout="a 1.0.0(b 1.1.0)\n")
        self.lang("add", "b@1.0.0", "--from", "../repo", stdout="added b 1.0.0\n")
        self.lang("remove", "b")
        self.check_report(self.lang("update").stdout)
        self.assertIn(need("1.1.0"), (self.app / "lang.toml").read_text())
        lock = (self.app / "lang.lock").read_bytes()
        self.lang("run", stdout="a 1.1.0(b 1.1.0)(c 1.0.1)\n")
        self.assertEqual((self.app / "lang.lock").read_bytes(), lock)
        self.refused("update", "z", why="no file or package `z`")

    def test_a_shipped_program(self):
        self.lang("pack", "-o", "app.tar.gz")
        self.lang("pack", "--exe", "-o", "../tool")
        for name in "main.src", "lang.toml", "lang.lock":
            (self.app / name).unlink()
        self.publish_good_and_bad()
        self.check_report(self.lang("update", "app/app.tar.gz", at=".").stdout)
        self.call("langrun", "app/app.tar.gz", stdout="a 1.1.0(b 1.1.0)(c 1.0.1)\n")
        shutil.rmtree(self.app)
        self.lang("update", "tool", "b", at=".", stdout="updated b 1.0.0 -> 1.1.0\n")
        self.call(self.folder / "tool", stdout="a 1.0.0(b 1.1.0)\n")
        self.repo.rename(self.folder / "moved")
        self.refused("update", "tool", at=".", why="from ../repo, which is not here: say where with --from")
        self.assertIn("updated a 1.0.0 -> 1.1.0", self.lang("update", "tool", "--from", "moved", at=".").stdout)

    def test_a_shipped_program_whose_folder_package_has_the_need(self):
        self.project("near", "1.0.0", "pub import b.{about}", {"b": need("1.0.0")})
        self.program(near='{ path = "../near" }')
        (self.app / "dist").mkdir()
        self.lang("pack", "-o", "dist/app.tar.gz")
        self.library("b", "1.0.1")
        self.lang("update", "app/dist/app.tar.gz", at=".", stdout="updated b 1.0.0 -> 1.0.1\n")
        self.call("langrun", "app/dist/app.tar.gz", stdout="b 1.0.1\n")

    def test_a_shipped_program_that_lacks_a_package(self):
        self.program(b="1.0.0")
        self.lang("pack", "--external", "b", "-o", "app.tar.gz")
        self.library("b", "1.0.1")
        self.refused("update", "app.tar.gz", why=["does not hold b 1.0.0", "lang pack app.tar.gz -I b-1.0.0.tar.gz"])
        self.lang("pack", "app.tar.gz", "-I", "../repo/b-1.0.0.tar.gz", "-o", "app.tar.gz")
        self.lang("update", "app.tar.gz", stdout="updated b 1.0.0 -> 1.0.1\n")

    def test_adding_tells_of_the_rights_that_a_package_lacks(self):
        self.unchecked("a", "1.1.0", {"a.src": READS})
        self.lang("add", "a", "--may", "env", stderr="add it with --may files,env")
        self.lang("run", status=125, stderr="needs the right files")

    def test_a_damaged_version_is_an_error_and_is_not_passed_over(self):
        self.lang("pack", "-o", "app.tar.gz")
        self.library("a", "1.0.1", b="1.0.0")
        self.library("b", "1.0.1")
        self.write("repo/b-1.0.1.tar.gz", "damaged")
        self.refused("update", why="wrong SHA-256")
        self.refused("update", "app.tar.gz", why="wrong SHA-256")


class Installing(repositories.Case):
    def test_a_tool_is_installed_listed_updated_and_removed(self):
        self.library("a", "1.0.0")
        self.program(a="1.0.0")
        self.lang("publish", "../repo")
        tool = self.write("bin/app", "mine")
        self.refused("install", "app", "--from", "repo", at=".", why="`lang install` did not make it")
        tool.unlink()
        self.refused("install", "a", "--from", "repo", at=".", why="is a library")
        self.lang("install", "app", "--from", "repo", at=".", stderr="is not on PATH")
        self.call(tool, stdout="a 1.0.0\n")
        self.assertEqual(self.lang("install", "--list").stdout.split(), ["app", "1.0.0", str(self.repo), str(tool)])
        self.lang("install", "--update", stdout="app 1.0.0 is up to date\n")

        self.library("a", "1.0.1")
        self.lang("update", tool, stdout="updated a 1.0.0 -> 1.0.1\n")
        self.project("app", "1.0.1", 'import a\nfn main() { print("new " + a.about()) }', {"a": need("1.0.0")})
        self.lang("publish", "../repo")
        self.assertIn("updated app 1.0.0 -> 1.0.1", self.lang("install", "--update", "app").stdout)
        self.call(tool, stdout="new a 1.0.1\n")

        self.lang("install", "--remove", "app")
        self.assertEqual(os.listdir(tool.parent), [])
        self.lang("install", "--list", stdout="")
        self.refused("install", "--remove", "app", why="`app` is not installed")
