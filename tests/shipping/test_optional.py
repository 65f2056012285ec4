"""The optional C libraries are loaded only for a program that needs them, and are named when they are absent."""

import re
import sys
import unittest

import harness
import shipping

NEEDS = {
    "CURL": ("import std.http\nfn main() {}", "uses std.http, which needs the library libcurl"),
    "ARCHIVE": ("import std.archive\nfn main() {}", "uses std.archive, which needs the library libarchive"),
    "SODIUM": ("import std.crypto\nfn main() {}", "uses std.crypto, which needs the library libsodium"),
    "UTF8PROC": ("import std.unicode\nfn main() {}", "uses std.unicode, which needs the library utf8proc"),
}
SHA512 = 'import std.hash\nfn main() { print(hash.sha512("").slice(0, 4)) }'
UNICODE = 'import std.regex\nfn main() { print(regex.compile("(?u)^\\\\w$").is_match("é")) }'
OLD = """
import std.hash
import std.regex
fn main() {
    print(hash.sha256("").slice(0, 4))
    for _ in 0..300 { assert(regex.compile("(?i)^\\\\w\\\\b").is_match("A")) }
}
"""
ON_WORKERS = """
import std.regex
import std.worker
fn main() {
    let workers = List.make(8, |_| worker.spawn(|| regex.compile("(?u)^\\\\w$").is_match("é")))
    print(workers.all(|each| each.join()))
}
"""


class Case(shipping.Case):
    def need(self, *libraries):
        """Gives the files that this build loads those libraries from, and skips the test if it left one out."""
        flags = (self.target.build / "Makefile").read_text(encoding="utf-8")
        if not all(f"-DLANG_WITH_{library}=" in flags for library in libraries):
            self.skipTest("this build left out a library")
        return [name for library in libraries for name in re.findall(rf'-DLANG_{library}_FILE=\\"(.*?)\\"', flags)]


class Everywhere(Case):
    targets = harness.EVERYWHERE

    def test_each_links_under_safe_or_is_named(self):
        flags = (self.target.build / "Makefile").read_text(encoding="utf-8")
        for library, (source, refusal) in NEEDS.items():
            absent = {"status": 125, "stderr": [refusal, "this runtime was built without it"]}
            self.call("langrun", "--safe", self.compile(source), **({} if f"WITH_{library}=1" in flags else absent))

    def test_workers_load_one_at_the_same_time(self):
        self.need("UTF8PROC")
        self.run_source(ON_WORKERS, stdout="true\n")

    def test_packed(self):
        self.need("SODIUM", "UTF8PROC")
        self.call(self.pack_executable(self.write("app.src", SHA512)), stdout="cf83\n")
        self.call(self.pack_executable(self.write("app.src", UNICODE)), stdout="true\n")


@unittest.skipUnless(sys.platform == "linux", "other loaders pass over a file that is no library")
class Broken(Case):
    skip = ("static", "win32")

    def setUp(self):
        super().setUp()
        for name in self.need(*NEEDS):
            self.write(f"lib/{name}", "not a library")
        self.env = {"LD_LIBRARY_PATH": self.folder / "lib"}

    def test_each_is_named_with_the_line_that_needs_it(self):
        for source, refusal in NEEDS.values():
            self.run_source(source, env=self.env, status=125, stderr=[f"app.src:1 {refusal}", "cannot be loaded"])

    def test_old_programs_need_none(self):
        unit = self.compile(OLD)
        for pace in ("normal", "eager"):
            self.call("langrun", unit, env={**self.env, "LANGRUN_JIT": pace}, stdout="e3b0\n")

    def test_a_new_name_of_an_old_module_needs_one(self):
        self.run_source(SHA512, env=self.env, status=125, stderr="app.src:2 uses std.hash.sha512, which needs")
        self.write("digests.src", "pub import std.hash.{Sha512}")
        self.run_source("import digests\nfn main() { print(digests.Sha512().hex()) }", env=self.env, status=125,
                        stderr="std.hash.Sha512, which needs the library libsodium")

    def test_a_pattern_that_needs_one_throws(self):
        self.run_source(UNICODE, env=self.env, status=1, stderr=["needs utf8proc", "cannot be loaded"])

    def test_only_running_or_checking_here_needs_one(self):
        unit = self.compile(NEEDS["SODIUM"][0])
        self.call("langrun", "--check", unit, env=self.env, status=125, stderr="libsodium")
        self.call("langrun", "--check", "--platform", "linux", unit, env=self.env)
        self.call("lang", "pack", unit, "--exe", "-o", "program", env=self.env)
        self.call("langobjinfo", "--diff", unit, unit, env=self.env)

    def test_packages_need_one_only_for_a_url_or_a_key(self):
        env = {**self.env, "LANG_CACHE": self.folder / "cache"}
        self.call("lang", "new", "--lib", "a")
        self.call("lang", "new", "app")
        self.call("lang", "publish", "../repo", cwd=self.folder / "a", env=env)
        app = {"cwd": self.folder / "app", "env": env}
        self.call("lang", "add", "a", "--from", "../repo", **app)
        self.call("lang", "run", **app)
        self.call("lang", "add", "b", "--from", "https://localhost", status=1, stderr="libcurl", **app)
        self.call("lang", "key", "secret", status=1, stderr="libsodium", **app)

    def test_one_that_is_too_old(self):
        self.write("empty.c", "int nothing;")
        self.tool("cc", "-shared", "-fPIC", "-o", "lib/" + self.need("SODIUM")[0], "empty.c")
        self.run_source(SHA512, env=self.env, status=125, stderr=["lacks", "install a newer version"])


class Static(Case):
    targets = (harness.NATIVE, "linux-x86_64-musl")
    skip = ("sanitized", "win32")

    def test_only_what_is_used_is_linked_in(self):
        self.need("SODIUM", "UTF8PROC")
        for source, library, output in [(SHA512, "libsodium", "cf83\n"), (UNICODE, "utf8proc", "true\n")]:
            report = self.pack(self.write("app.src", source), "--static", "-o", "app",
                               "--runtime", self.target.path("langrun"), env={"CC": None}).stdout
            self.assertEqual(re.findall(r"prelinked  (\w+)", report), [library])
            self.call(self.folder / "app", stdout=output)
