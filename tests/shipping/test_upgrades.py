"""Newer packages under a shipped program: for one run, for good, and as `--diff` judges them."""

import json
import re

import harness
import projects
from projects import APP, SEMVER, STORE, UTIL, output


class OneRun(projects.Case):
    targets = harness.EVERYWHERE

    def test_only_a_newer_version_of_the_same_major_is_used(self):
        app = self.app()
        older, newer, newest, other = (self.tarball(self.semver(v)) for v in ("1.3.0", "1.5.0", "1.10.0", "2.0.0"))
        self.assertEqual(self.call("langrun", "-L", newer, app, stdout=output("1.5.0")).stderr, "")
        self.call("langrun", "-L", newer, "-L", newest, app, stdout=output("1.10.0"))
        self.call("langrun", "-L", older, app, stdout=output("1.4.0"), stderr="has semver 1.4.0, which is newer")
        same = self.tarball(self.semver("1.4.0"))
        self.call("langrun", "-L", same, app, stdout=output("1.4.0"), stderr="has semver 1.4.0 already")
        self.call("langrun", "-L", other, app, stdout=output("1.4.0"), stderr="of another major version")
        if not self.target.windows:
            path = ":".join(str(self.folder / name) for name in (older, other, newer))
            self.assertEqual(self.call("langrun", app, env={"LANGRUN_PATH": path}, stdout=output("1.5.0")).stderr, "")

    def test_a_new_need_must_be_supplied_and_new_enough(self):
        app = self.app()
        for version in ("1.0.0", "1.1.0"):
            self.project(f"log-{version}", version, {"log.src": "pub fn say() {}\n"})
        newer = self.tarball(self.semver("1.5.0", "import log\n", ["log-1.1.0"]))
        self.call("langrun", "-L", newer, app, status=125, stderr=["imports log", "log-1.1.0.tar.gz or a later one"])
        self.call("langrun", "-L", newer, "-L", self.tarball("log-1.0.0"), app, status=125,
                  stderr=["needs log 1.1.0 or later", "is of version 1.0.0"])
        self.call("langrun", "-L", newer, "-L", self.tarball("log-1.1.0"), app, stdout=output("1.5.0"))

    def test_a_new_right_is_refused(self):
        app = self.app()
        newer = self.tarball(self.semver("1.5.0", 'import std.fs\npub fn spy() -> string { fs.read_text("x") }\n'))
        self.call("langrun", "-L", newer, app, status=125, stdout="", stderr=["semver.src:2", "files"])
        self.pack(app, "--upgrade", "-I", newer, "--check", status=1, stderr=["semver.src:2", "files"])


class ForGood(projects.Case):
    targets = harness.EVERYWHERE

    def test_an_executable_keeps_its_runtime(self):
        program = self.pack_executable(self.app())
        self.call(program, stdout=output("1.4.0"))
        newer = self.tarball(self.semver("1.5.0", "import std.json\npub fn more() -> string { json.encode(1) }\n"))
        self.pack(program, "--upgrade", "-I", newer, "-o", program)
        self.call(program, stdout=output("1.5.0"))
        self.assertEqual(program.read_bytes(), self.pack_executable(program, "again").read_bytes())


class Proof(projects.Case):
    def test_a_tarball_becomes_what_its_sources_would_give(self):
        app = self.app()
        before = (self.folder / app).read_bytes()
        newer = self.tarball(self.semver("1.5.0"))
        self.assertIn("links on:", self.pack(app, "--upgrade", "-I", newer, "--check").stdout)
        self.assertEqual((self.folder / app).read_bytes(), before)
        self.pack(app, "--upgrade", "-I", newer, "-o", app)
        self.call("langrun", app, stdout=output("1.5.0"))
        listing = json.loads(self.call("langobjinfo", "--json", app).stdout)
        self.assertEqual((listing["package"], listing["version"]), ("app", "1.0.0"))
        self.assertEqual(listing["needs"], [{"name": "semver", "version": "1.4.0", "may": []}])
        self.assertEqual([(held["name"], held["version"]) for held in listing["packages"]], [("semver", "1.5.0")])
        self.assertIn("holds      semver 1.5.0\n", self.call("langobjinfo", app).stdout)
        self.assertIn("packages/semver-1/util.bc: ok", self.call("langobjinfo", "--verify", app).stdout)

    def test_what_does_not_fit_changes_nothing(self):
        app = self.app()
        before = (self.folder / app).read_bytes()
        self.project("log", "1.0.0", {"log.src": ""})
        self.project("semver-gone", "1.6.0", {"semver.src": ""})
        for folder, cause in (
            (self.semver("1.3.0"), "which is newer"), (self.semver("2.0.0"), "another major version"),
            ("log", "needs the package log"), ("semver-gone", "`about` is gone"),
            (self.semver("1.7.0", "import dirs\n", dirs_posix_src=""), "would no longer link on win32"),
        ):
            self.pack(app, "--upgrade", "-I", self.tarball(folder), "-o", app, status=1, stderr=cause)
        self.assertEqual((self.folder / app).read_bytes(), before)

    def test_a_runtime_of_another_version_is_asked_for_no_more_than_before(self):
        program = self.pack_executable(self.app())
        content = program.read_bytes()
        edition = re.search(rb"LANGSTD1\w.{23}", content, re.DOTALL).group()
        program.write_bytes(content.replace(edition, b"LANGSTD1" + b"x" * 24))
        self.pack(program, "--upgrade", "-I", self.tarball(self.semver("1.5.0")), "-o", program)
        self.call(program, stdout=output("1.5.0"))
        self.assertNotIn(edition, program.read_bytes())
        newer = self.tarball(self.semver("1.6.0", 'pub fn more() -> string { " ".trim() }\n'))
        self.pack(program, "--upgrade", "-I", newer, "-o", program, status=1, stderr="trim` of std.core")
        self.pack(program, "--upgrade", "-I", newer, "--runtime", self.target.path("langrun"), "-o", program)
        self.call(program, stdout=output("1.6.0"))

    def test_a_small_runtime_is_not_given_more_than_it_can_run(self):
        program = self.pack_executable(self.app())
        if program.stat().st_size >= self.target.path("langrun").stat().st_size:
            self.skipTest("this build has no small runtime")
        newer = self.tarball(self.semver("1.5.0", "import std.unicode\n"))
        self.pack(program, "--upgrade", "-I", newer, "-o", program, status=1, stderr="utf8proc, which the runtime")


class Static(projects.Case):
    skip = ("sanitized",)

    def test_it_is_packed_and_upgraded(self):
        if not (self.target.build / "langrun-static.o").exists():
            self.skipTest("this build has no static runtime")
        self.project("app", "1.0.0", {"main.src": APP}, [self.semver("1.4.0")], ["c"])
        self.lang("app", "pack", "--static", "-o", "../program")
        self.call(self.folder / "program", stdout=output("1.4.0"))
        self.pack("program", "--upgrade", "-I", self.tarball(self.semver("1.5.0")), "-o", "program")
        self.call(self.folder / "program", stdout=output("1.5.0"))
        newer = self.tarball(self.semver("1.6.0", 'import std.c\nextern "c" fn getpid() -> c.int\n'))
        self.pack("program", "--upgrade", "-I", newer, "-o", "program", status=1, stderr="the C function getpid")


class Diff(projects.Case):
    def diff(self, old: str, new: str, *needs: str, status: int = 0) -> str:
        libraries = [word for need in needs for word in ("-L", self.tarball(need))]
        versions = self.tarball(old), self.tarball(new)
        return self.call("langobjinfo", "--diff", *versions, *libraries, status=status).stdout

    def test_private_modules_are_free_to_change(self):
        old = self.semver("1.4.0", "import inner\n", inner_src="pub fn gone() {}\n")
        moved = SEMVER.replace("util", "helpers")
        self.project("semver-new", "1.4.1", {"semver.src": moved, "helpers.src": UTIL + "pub fn added() {}\n"})
        report = self.diff(old, "semver-new")
        self.assertTrue(report.endswith("all changes are compatible\n"), report)
        self.assertNotIn("added", report)

    def test_a_private_type_counts_where_the_interface_names_it(self):
        source = "import util\npub fn parse() -> util.Version { util.Version(1) }\n"
        self.project("semver-old", "1.4.0", {"semver.src": source})
        self.project("semver-new", "1.4.1", {"semver.src": source, "util.src": UTIL.replace("fn show", "fn text")})
        self.assertIn("breaking: util.Version.show", self.diff("semver-old", "semver-new", status=1))
        self.project("semver-moved", "1.4.1", {"semver.src": source.replace("util", "helpers"), "helpers.src": UTIL})
        self.assertIn("breaking: semver.parse", self.diff("semver-old", "semver-moved", status=1))

    def test_a_need_counts_only_where_its_types_show(self):
        one, two = self.semver("1.4.0"), self.semver("2.0.0")
        hidden = 'import semver\npub fn size() -> int { semver.parse("a").size }\n'
        for source, status in ((hidden, 0), (STORE, 1), ("pub import semver.{Version}\n", 1)):
            self.project("store-old", "2.0.0", {"store.src": source}, [one])
            self.project("store-new", "2.0.1", {"store.src": source}, [two])
            self.assertIn("unchanged", self.diff("store-old", "store-old", one))
            self.assertNotIn("conditional", self.diff("store-old", "store-new", one, two, status=status))
