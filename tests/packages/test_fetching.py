"""Repositories that are damaged, forged or out of reach, and the cache."""

import hashlib
import os
import shutil
import subprocess
import threading

import harness
import repositories
import servers
from repositories import need


class Refusals(repositories.Case):
    def setUp(self):
        super().setUp()
        self.forge("a", "1.0.0", "package a 1.0.0\n")
        self.tarball = self.repo / "a-1.0.0.tar.gz"
        self.program()

    def cached(self):
        return list(self.cache.glob("files/*.tar.gz"))

    def test_a_wrong_digest(self):
        self.tarball.write_bytes(self.tarball.read_bytes() + b"\0")
        for source in "../repo", f"{self.serve().url}/repo":
            self.refused("add", "a", "--from", source, why="a-1.0.0.tar.gz has the wrong SHA-256 digest")
        self.assertEqual(self.cached(), [])

    def test_a_version_that_was_replaced_after_it_was_locked(self):
        self.lang("add", "a", "--from", "../repo")
        shutil.rmtree(self.cache)
        shutil.rmtree(self.repo)
        self.forge("a", "1.0.0", "package a 1.0.0\nother content\n")
        self.refused("get", why="a 1.0.0 has another SHA-256 digest than it was locked with")

    def test_a_cut_download(self):
        site = self.serve()
        site.pages["/repo/a-1.0.0.tar.gz"] = servers.file(self.tarball.read_bytes(), cut=40)
        self.refused("add", "a", "--from", f"{site.url}/repo", why=f"cannot fetch {site.url}/repo/a-1.0.0.tar.gz")
        self.assertEqual(self.cached(), [])

    def test_a_wrong_signature(self):
        key, other = (self.lang("key", name, at=".").stdout.strip() for name in ("secret", "other"))
        self.assertEqual(self.lang("key", "secret", at=".").stdout.strip(), key)
        self.assertEqual((self.folder / "secret").stat().st_mode & 0o077, 0)
        add = ["add", "a", "--from", "../repo", "--key"]
        self.refused(*add, key, why="has no signature")
        self.library("b", "1.0.0", "--sign", "../secret")
        self.refused(*add, other, why="has a wrong signature")
        self.project("b", "1.0.1", "")
        self.refused("publish", "../repo", at="b", why="is signed: give its secret key")
        self.refused("publish", "../repo", "--sign", "../other", at="b", why="was signed with another key")
        index = self.repo / "index.toml"
        signed = index.read_bytes()
        index.write_bytes(signed + b"\n")
        self.refused(*add, key, why="has a wrong signature")
        index.write_bytes(signed.replace(b"\n", b"\r\n"))
        self.lang(*add, f"\ufeff{key}\r")
        settings = self.app / "lang.toml"
        settings.write_text(settings.read_text().replace(key, other))
        self.refused("get", why="has a wrong signature")

    def test_the_cache_does_not_vouch_for_another_repository(self):
        self.lang("add", "a", "--from", "../repo")
        self.library("b", "1.0.0", to="../other")
        self.refused("add", "a@1.0.0", "--from", "../other", why="which ../other/index.toml does not list")

    def test_the_key_in_the_project_outranks_that_in_a_package(self):
        old, new = (self.lang("key", name, at=".").stdout.strip() for name in ("old", "new"))
        self.library("c", "1.0.0", "--sign", "../new", to="../other")
        self.library("d", "1.0.0", "--sign", "../new", to="../other")
        self.forge("b", "1.0.0", f"package b 1.0.0\nneed c 1.0.0 -\nfrom c 1 {old} ../other\n")
        self.refused("add", "b", "--from", "../repo", why="has a wrong signature")
        self.lang("add", "d", "--from", "../other", "--key", new)
        self.lang("add", "b", "--from", "../repo")
        self.assertNotIn(old, (self.app / "lang.lock").read_text())

    def test_names_that_are_paths(self):
        self.refused("add", "../x", "--from", "../repo", why="`../x` is not a package's name")
        self.refused("install", "../x", "--from", "../repo", why="`../x` is not a package's name")
        for name, lines, why in [
            ("b", "need ../x 1.0.0 -", "lang.manifest:2"),
            ("c", "need a 1.0.0/../x -", "lang.manifest:2"),
            ("d", f"need a 1.0.0 -\nfrom a 1 - {self.repo}", "which is outside that repository"),
            ("e", "need a 1.0.0 -\nfrom a 1 - x\x1b[2J", "\\x1b[2J"),
        ]:
            self.forge(name, "1.0.0", f"package {name} 1.0.0\n{lines}\n")
            self.refused("add", name, "--from", "../repo", why=why)
        index = self.repo / "index.toml"
        index.write_text(index.read_text().replace('"b"', '"../x"'))
        self.refused("add", "a", "--from", "../repo", why="index.toml:6: `../x` is not a package's name")

    def test_a_tarball_of_another_package(self):
        self.forge("b", "1.0.0", "package a 1.0.0\n")
        self.refused("add", "b", "--from", "../repo", why="b-1.0.0.tar.gz: it holds a 1.0.0")

    def test_what_is_not_there(self):
        self.refused("add", "aa", "--from", "../repo", why="lists no package `aa`; did you mean `a`?")
        self.refused("add", "a@1.2.0", "--from", "../repo", why="does not list; its newest: 1.0.0")
        self.refused("add", "a", "--from", f"{self.serve().url}/none", why="/none is not a repository")
        self.refused("get", at=".", why="there is no lang.toml")

    def test_a_password_stays_in_the_project_file(self):
        source = self.serve().url.replace("//", "//user:secret@")
        self.assertNotIn("secret", self.refused("add", "a", "--from", f"{source}/none", why="no index.toml").stderr)
        self.lang("add", "a", "--from", f"{source}/repo")
        self.lang("pack", "-o", "app.tar")
        for name in "lang.lock", "app.tar":
            self.assertNotIn(b"secret", (self.app / name).read_bytes())


class Cache(repositories.Case):
    def setUp(self):
        super().setUp()
        self.library("a", "1.0.0")
        self.site = self.serve()
        self.program(a=need("1.0.0", f"{self.site.url}/repo"))

    def start(self, *words):
        return self.spawn("lang", *words, cwd=self.app, env=self.env, stderr=subprocess.DEVNULL)

    def test_serves_without_the_network(self):
        self.refused("run", "--offline", why="--offline forbids")
        self.assertEqual(self.site.log, [])
        self.lang("get", stderr="fetched a 1.0.0")
        self.site.log.clear()
        self.lang("run", stdout="a 1.0.0\n")
        self.assertEqual(self.site.log, [])
        shutil.rmtree(self.cache)
        self.refused("run", "--offline", why="a 1.0.0 is not in the cache")

    def test_lies_where_the_environment_says(self):
        self.env.update(LANG_CACHE=None, XDG_CACHE_HOME=self.folder / "xdg")
        self.lang("get")
        self.assertEqual(len(list(self.folder.glob("xdg/lang/files/*.tar.gz"))), 1)

    def test_a_damaged_file_is_fetched_again(self):
        self.lang("get")
        (file,) = self.cache.glob("files/*.tar.gz")
        whole = file.read_bytes()
        file.write_bytes(whole[:-1])
        self.lang("run", stdout="a 1.0.0\n")
        stamp = file.stat()
        file.write_bytes(bytes(len(whole)))
        os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
        self.lang("get", stderr="fetched a 1.0.0")
        self.assertEqual(file.read_bytes(), whole)

    def test_commands_fetch_one_file_at_once(self):
        together = threading.Barrier(3)
        whole = self.site.pages["*"]

        def page(request):
            together.wait(harness.TIMEOUT_SECONDS)
            whole(request)

        self.site.pages["/repo/a-1.0.0.tar.gz"] = page
        for process in [self.start("run") for _ in range(together.parties)]:
            self.assertEqual((process.stdout.read(), process.wait()), (b"a 1.0.0\n", 0))

    def test_a_killed_command_leaves_it_sound(self):
        content = (self.repo / "a-1.0.0.tar.gz").read_bytes()
        half_sent = threading.Event()

        def page(request):
            request.reply(content[:len(content) // 2], headers={"Content-Length": len(content)})
            half_sent.set()
            request.stall()

        self.site.pages["/repo/a-1.0.0.tar.gz"] = page
        process = self.start("add", "a")
        self.assertTrue(half_sent.wait(harness.TIMEOUT_SECONDS))
        process.kill()
        process.wait()
        self.refused("run", "--offline", why="a 1.0.0 is not in the cache")
        del self.site.pages["/repo/a-1.0.0.tar.gz"]
        self.lang("add", "a")
        (file,) = self.cache.glob("files/*.tar.gz")
        self.assertTrue(file.name.startswith(hashlib.sha256(content).hexdigest()[:32]))
        self.assertEqual(file.read_bytes(), content)
