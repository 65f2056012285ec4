"""lang.toml, the selection of versions, and lang.lock."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import harness
import repositories
from repositories import need


class Selection(repositories.Case):
    def test_takes_the_lowest_versions_that_satisfy_everyone(self):
        for version in "1.1.0", "1.2.0", "1.10.0", "2.0.0":
            self.library("c", version)
        self.library("a", "1.0.0", c="1.1.0")
        self.library("b", "1.0.0", c="1.2.0")
        self.program(a="1.0.0", b="1.0.0", c="2.0.0")
        self.lang("run", stdout="a 1.0.0(c 1.2.0)\nb 1.0.0(c 1.2.0)\nc 2.0.0\n")
        self.assertEqual(self.locked(), ["a 1.0.0", "b 1.0.0", "c 1.2.0", "c 2.0.0"])

    def test_a_version_that_loses_still_counts(self):
        self.forge("d", "1.0.0", "package d 1.0.0\n")
        self.forge("d", "1.5.0", "package d 1.5.0\n")
        self.forge("c", "1.0.0", "package c 1.0.0\nneed d 1.5.0 -\nfrom d 1 - .\n")
        self.forge("c", "1.1.0", "package c 1.1.0\nneed d 1.0.0 -\nfrom d 1 - .\n")
        self.forge("a", "1.0.0", "package a 1.0.0\nneed c 1.0.0 -\nfrom c 1 - .\n")
        self.program(a="1.0.0", c="1.1.0")
        self.lang("get")
        self.assertEqual(self.locked(), ["a 1.0.0", "c 1.1.0", "d 1.5.0"])
        shutil.rmtree(self.repo)
        self.lang("get", stdout="3 packages are in the cache\n")

    def test_the_lock_follows_the_project_file(self):
        for version in "1.0.0", "1.1.0":
            self.forge("a", version, f"package a {version}\n")
        settings = self.app / "lang.toml"
        self.program(a="1.0.0")
        for old, new in ("1.0.0", "1.1.0"), ("1.1.0", "1.0.0"):
            settings.write_text(settings.read_text().replace(need(old), need(new)))
            self.lang("get")
            self.assertEqual(self.locked(), [f"a {new}"])
        self.lang("add", "a@1.1.0")
        self.library("a", "1.0.1", to="../other")
        self.lang("add", "a", "--from", "../other", stdout="added a 1.0.1\n")
        self.lang("remove", "a", stdout="removed a\n")
        self.assertEqual(self.locked(), [])

    def test_the_lock_shows_the_rights_that_are_passed_on(self):
        self.forge("b", "1.0.0", "package b 1.0.0\n")
        self.forge("a", "1.0.0", "package a 1.0.0\nneed b 1.0.0 files,network\nfrom b 1 - .\n")
        self.program(a=need("1.0.0", more='may = ["env", "files"]'))
        self.lang("get")
        rights = [line for line in (self.app / "lang.lock").read_text().splitlines() if line.startswith("may")]
        self.assertEqual(rights, ['may = ["files", "env"]', 'may = ["files"]'])

    def test_a_folder_stands_in_for_every_version_of_its_major(self):
        self.library("b", "1.1.0")
        self.library("a", "1.0.0", b="1.1.0")
        self.project("b", "1.1.0", 'pub fn about() -> string { "mine" }')
        self.program(a="1.0.0", b='{ path = "../b" }')
        self.lang("run", stdout="a 1.0.0(mine)\nmine\n")
        self.project("b", "1.0.0", "")
        self.refused("run", why="a 1.0.0 needs b 1.1.0, but `path` gives b 1.0.0")

    def test_a_relative_location_starts_from_whoever_wrote_it(self):
        self.library("c", "1.0.0", to="../other")
        self.library("b", "1.0.0", c=need("1.0.0", "../other"))
        self.project("a", "1.0.0", "pub import b.{about}", {"b": need("1.0.0", "../../repo")})
        (self.folder / "libs").mkdir()
        (self.folder / "a").rename(self.folder / "libs/a")
        self.program(a='{ path = "../libs/a" }')
        self.lang("run", stdout="b 1.0.0(c 1.0.0)\n")
        site = self.serve()
        self.program(b=need("1.0.0", f"{site.url}/repo"))
        self.lang("get")
        self.assertIn(f'from = "{site.url}/other"', (self.app / "lang.lock").read_text())

    def test_one_name_from_two_repositories_is_for_the_project_to_settle(self):
        self.library("c", "1.0.0")
        self.library("c", "1.1.0", to="../other")
        self.library("a", "1.0.0", c="1.0.0")
        self.library("b", "1.0.0", c=need("1.1.0", "../other"))
        self.program(a="1.0.0", b="1.0.0")
        self.refused("get", why=["needs c", "../repo", "../other", "lang add c --from"])
        self.lang("add", "c", "--from", "../other")
        self.lang("run", stdout="a 1.0.0(c 1.1.0)\nb 1.0.0(c 1.1.0)\n")

    def test_a_cycle_is_refused(self):
        self.forge("a", "1.0.0", "package a 1.0.0\nneed b 1.0.0 -\nfrom b 1 - .\n")
        self.forge("b", "1.0.0", "package b 1.0.0\nneed a 1.0.0 -\nfrom a 1 - .\n")
        self.program()
        self.refused("add", "a", "--from", "../repo", why="in a cycle: a 1.0.0 -> b 1.0.0 -> a 1.0.0")
        self.project("c", "1.0.0", "", {"app": '{ path = "../app" }'})
        self.refused("add", "c", "--path", "../c", why="in a cycle: app 1.0.0 -> c 1.0.0 -> app 1.0.0")


class OldIndex(repositories.Case):
    def replay(self, publish, take):
        """Takes 1.1.0, and then puts back the index from before it."""
        publish("1.0.0")
        old = (self.repo / "index.toml").read_bytes()
        publish("1.1.0")
        take()
        (self.repo / "index.toml").write_bytes(old)

    def test_a_project_does_not_go_back_unless_it_is_told_to(self):
        self.program("a")
        self.replay(lambda version: self.library("a", version), lambda: self.lang("add", "a", "--from", "../repo"))
        self.refused("add", "a", why="ends at a 1.0.0, but 1.1.0 came from there")
        self.lang("update", stdout="nothing to update\n")
        self.lang("run", stdout="a 1.1.0\n")
        self.lang("add", "a@1.0.0")
        self.lang("run", stdout="a 1.0.0\n")

    def test_nor_does_a_tool(self):
        def publish(version):
            self.project("app", version, "fn main() {}")
            self.lang("publish", "../repo")

        self.replay(publish, lambda: self.lang("install", "app", "--from", "../repo"))
        self.refused("install", "app", "--from", "../repo", why="ends at app 1.0.0, but 1.1.0 came from there")
        self.refused("install", "--update", why="needs app 1.1.0, which")

    def test_nor_do_the_packages_of_a_tool(self):
        self.library("a", "1.0.0")
        self.program(a="1.0.0")
        self.lang("publish", "../repo")
        self.lang("install", "app", "--from", "../repo")
        old = (self.repo / "index.toml").read_bytes()
        self.library("a", "1.0.1")
        self.lang("install", "--update")
        (self.repo / "index.toml").write_bytes(old)
        self.refused("install", "--update", why="app holds a 1.0.1, which")
        (self.folder / "bin/app").unlink()
        self.lang("install", "--update", stdout="rebuilt app 1.0.0\n")


class Settings(repositories.Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_each_mistake_has_its_line(self):
        start = 'name = "app"\nversion = "1.0.0"\n'
        for text, why in [
            ('name = "app"\nverison = "1.0.0"', "lang.toml:2: there is no key `verison`; did you mean `version`?"),
            (start + "[need]", "lang.toml:3: there is no key `need`; did you mean `needs`?"),
            (start + '[needs.a]\n\nform = "x"', "lang.toml:5: there is no key `form`; did you mean `from`?"),
            (start + '[needs]\n"../x" = { path = "x" }', "lang.toml:4: `../x` is not a package's name"),
            (start + '[needs]\na = "1.0.0"', "lang.toml:4: `a` must be a table, as in a = { version"),
            (start + '[needs]\na = { version = "1.0.0" }', "lang.toml:4: a needs both a `version` and a `from`"),
            (start + '[needs]\na = { may = ["file"] }', "lang.toml:4: there is no right `file`; did you mean `files`?"),
            (start + '[needs]\na = { path = "none" }', "lang.toml:4: none is not a project"),
            (start + 'main = "main.src"', "lang.toml:3: name the module, not its file"),
            ('name = "app"\nversion = "1.0"', "lang.toml:2: `1.0` is not a version"),
            ('name = "app"', "lang.toml: `version` is missing"),
            (start.encode("utf-16"), "lang.toml:1: it is saved as UTF-16"),
            ('name: "app"\nversion: "1.0.0"', "lang.toml:1: expected"),
            (start + 'about = ""\nauthor = ""\nlicence = ""', "lang.toml:3: there is no key `about`"),
            (start + 'name = "app"', "lang.toml:3:"),
            (start + "[needs]\n[needs]", "lang.toml:4:"),
            (start + '[needs]\nmain = "main"', "lang.toml:4: `main` must be a table"),
            (start + 'main = "main" main', "lang.toml:3: expected the end of the line"),
            (start + 'main = ""', "lang.toml:3: `` is not a module's name"),
            (start + "# \x01", "lang.toml:3: a comment holds U+0001"),
            ('name = "nul"\nversion = "1.0.0"', "lang.toml:1: `nul` cannot name a file on Windows"),
            ('name = "app"\nversion = "1.00.0"', "lang.toml:2: `1.00.0` is not a version"),
        ]:
            with self.subTest(text):
                self.write("app/lang.toml", text)
                self.refused("check", why=why)

    def test_a_file_that_only_has_the_name_is_no_project(self):
        self.write("app/old/main.src", 'fn main() { print("old") }\ntest "it" { assert(true) }')
        for text in [
            "",
            'hello = "Hallo"\n',
            '[main]\nname = "Name"\nversion = "Version"\n',
            'name.first = "Vorname"\nmain.title = "Titel"\n',
            'name = "Deutsch"\n[words]\nyes = "ja"\n',
            b"\xff\x00[ not TOML",
        ]:
            with self.subTest(text):
                self.write("app/lang.toml", text)
                self.lang("run", "main.src", at="app/old", stdout="old\n")
        self.lang("test")
        self.lang("pack", "old/main.src", "-o", "old.tar.gz")
        self.refused("get", why="there is no lang.toml with a `name` and a `version`")
        self.write("lang.toml", 'name = "outer"\nversion = "1.0.0"\nmain = "main"\n')
        self.write("main.src", 'fn main() { print("outer") }')
        self.lang("run", stdout="outer\n")

    def test_plain_and_fancy_spellings_make_one_package(self):
        self.write("app/main.src", "fn main() {}")
        packed = set()
        for text in [
            'name = "app"\nversion = "1.2.3"\nmain = "main"',
            '# mine\r\n main="main" # entry\r\nversion\t= "1.2.3"\r\nname = "app"\r\n\r\n[needs] # none\r\n',
            '\ufeff"name" = \'app\'\nversion = "1.2.3" # \xe9\nmain = "\\u006dain"\nneeds = {}',
        ]:
            self.write("app/lang.toml", text)
            self.lang("pack")
            packed.add((self.app / "app.tar.gz").read_bytes())
        self.assertEqual(len(packed), 1)

    def test_edits_keep_what_was_written(self):
        for version in "1.0.0", "1.1.0":
            self.forge("a", version, f"package a {version}\n")
        text = '\ufeff# mine\r\nname = "app"\r\nversion = "1.0.0" # soon\r\n\r\n[needs]\r\n# none yet\r\n'
        settings = self.write("app/lang.toml", text)
        (self.app / "deep").mkdir()

        def with_need(version):
            line = "a = " + need(version, more='may = ["files", "env"]')
            return text.replace("[needs]\r\n", f"[needs]\r\n{line}\r\n").encode()

        self.lang("add", "a@1.0.0", "--from", "../../repo", "--may", "env,files", at="app/deep")
        self.assertEqual(settings.read_bytes(), with_need("1.0.0"))
        self.lang("add", "a", stdout="added a 1.1.0\n")
        self.assertEqual(settings.read_bytes(), with_need("1.1.0"))
        lock = self.write("app/lang.lock", (self.app / "lang.lock").read_bytes().replace(b"\n", b"\r\n"))
        self.lang("get")
        self.assertIn(b"\r\n", lock.read_bytes())
        self.refused("remove", "b", why="lang.toml has no need `b`")
        self.lang("remove", "a")
        self.assertEqual(settings.read_bytes(), text.encode())


class Own(repositories.Case):
    def test_a_new_project_has_a_name_that_it_can_be_published_under(self):
        for folder, options, name in ("My-Tool", [], "my_tool"), ("2d", ["--lib"], "d"), ("std", [], "app"):
            self.lang("new", *options, folder, at=".")
            self.lang("fmt", "--check", at=folder)
            self.lang("publish", "../repo", at=folder, stdout=f"published {name} 1.0.0 to ../repo\n")

    def test_a_project_at_the_top_of_the_file_system(self):
        if sys.platform != "linux" or self.target.traits != {"posix"}:
            raise unittest.SkipTest("only a plain build for Linux is known to run in a bare root")
        lang = self.target.path("lang")
        for file in lang, *re.findall(r"(/\S+) \(0x", harness.execute(["ldd", lang]).stdout):
            self.write(f"app/{file}", Path(file).read_bytes()).chmod(0o755)
        self.project("app", "1.0.0", 'fn main() { print("top") }')
        self.write("app/inner/most/note.txt", "")

        def enter():
            os.chroot(self.app)
            os.chdir("/inner/most")

        try:
            harness.execute([lang, "--version"], preexec_fn=enter)
        except subprocess.SubprocessError:
            raise unittest.SkipTest("this user cannot change the root") from None
        result = harness.execute([lang, "run"], preexec_fn=enter)
        self.assertEqual(result.stdout, "top\n", result)

    def test_the_modules_pass_their_own_tests(self):
        self.lang("test", "--strict", harness.ROOT / "tools/project", at=".")
