"""Packing for other systems, and one project on two of them."""

import shutil

import harness
import repositories
from repositories import need

MUSL = "linux-x86_64-musl"


class Runtimes(repositories.Case):
    def test_one_is_checked_and_cached(self):
        self.program()
        self.lang("publish", "../repo", "--runtime", self.target.path("langrun"), "--target", "this-one")
        self.refused("publish", "../repo", "--runtime", "main.src", "--target", "this-one", why="never replaced")
        pack = ["pack", "--exe", "-o", "tool", "--target"]
        self.refused(*pack, "this-one", why="give --from, or set LANG_RUNTIMES")
        self.refused(*pack, "this-one", why="`scripts/release DIR this-one`")
        site = self.serve()
        self.env["LANG_RUNTIMES"] = f"{site.url}/repo"
        self.refused(*pack, "other", why="for other: it has this-one")
        self.refused(*pack, "../x", why="is not a target's name")
        (runtime,) = self.repo.glob("langrun-*")
        runtime.write_text("damaged")
        self.refused(*pack, "this-one", why="wrong SHA-256")
        shutil.copy(self.target.path("langrun"), runtime)
        self.lang(*pack, "this-one")
        site.log.clear()
        self.lang(*pack, "this-one")
        self.assertEqual(site.log, [])
        self.call(self.app / "tool")


class Released(repositories.Case):
    slow = True

    def test_an_installed_lang_packs_for_windows_and_static_linux(self):
        windows, musl = harness.built(harness.WINDOWS), harness.built(MUSL)
        key = self.lang("key", "secret", at=".").stdout.strip()
        release = [harness.ROOT / "scripts/release", "--no-build", "--sign", "secret", "repo", windows.name, musl.name]
        tools = self.folder / "prefix/bin"
        install = ["make", "-C", self.target.build, "install-binPROGRAMS", f"bindir={tools}"]
        for command in release, release, install:
            self.tool(*command)

        source = f"{self.serve(secure=True).url}/repo"
        self.env.update(PATH=tools, CC="absent", LANG_RUNTIMES=source, LANG_RUNTIMES_KEY=key)
        self.library("a", "1.0.0", "--sign", "../secret")
        self.program(a=need("1.0.0", source))
        made = {windows: self.app / "app.exe", musl: self.app / "app"}
        for target, file in made.items():
            self.call(tools / "lang", "pack", "--exe", "--target", target.name, "-o", file, cwd=self.app, env=self.env)
            self.call(file, on=target, stdout="a 1.0.0\n")
        self.library("a", "1.0.1", "--sign", "../secret")
        for target, file in made.items():
            self.call(tools / "lang", "update", file, env=self.env)
            self.call(file, on=target, stdout="a 1.0.1\n")


class Windows(repositories.Case):
    targets = (harness.WINDOWS,)

    def test_makes_the_lock_and_the_tarball_that_linux_does(self):
        self.library("b", "1.0.0")
        self.library("a", "1.0.0", b="1.0.0")
        source = f"{self.serve(secure=True).url}/repo"
        made = []
        for system in harness.native, self.target:
            self.env["LANG_CACHE"] = self.cache / system.name
            self.program("a", "b")
            self.lang("add", "a", "--from", source, on=system)
            self.lang("add", "b", "--from", "../repo", on=system)
            self.lang("run", on=system, stdout="a 1.0.0(b 1.0.0)\nb 1.0.0\n")
            self.lang("pack", "-o", "app.tar", on=system)
            self.call("langrun", "app/app.tar", on=system, stdout="a 1.0.0(b 1.0.0)\nb 1.0.0\n")
            made.append([(self.app / name).read_bytes() for name in ("lang.toml", "lang.lock", "app.tar")])
        self.assertEqual(made[0], made[1])

    def test_installs_and_updates_an_executable(self):
        self.library("a", "1.0.0")
        self.program(a="1.0.0")
        self.lang("publish", "../repo")
        self.library("a", "1.0.1")
        self.addCleanup(self.lang, "install", "--remove", "app")
        self.lang("install", "app", "--from", "../repo")
        self.lang("update", "../bin/app.exe", stdout="updated a 1.0.0 -> 1.0.1\n")
        self.call(self.folder / "bin/app.exe", stdout="a 1.0.1\n")
