"""examples/feeds against servers on loopback, with the real minisign and the real 0install."""

import os
import random
import select
import signal
import subprocess
import threading
import time
import zipfile

import children
import harness
import servers
from feeds_case import MODIFIED, Example, digest_of, tarball, xml

LIBRARY = {"lib/a b": b"one", "lib/tool*": b"two", "lib.txt": b"", "Z/\u00e9": b"three"}


class Site(Example):
    @classmethod
    def setUpClass(cls):
        harness.need("minisign")
        super().setUpClass()
        cls.authority = servers.Authority(cls.shared)
        cls.tls = cls.authority.issue()
        for name in ("publisher", "stranger"):
            cls.minisign("-G", "-W", "-p", f"{name}.pub", "-s", f"{name}.key")

    @classmethod
    def minisign(cls, *arguments):
        subprocess.run(["minisign", *arguments], cwd=cls.shared, check=True, capture_output=True)

    def setUp(self):
        super().setUp()
        self.site = servers.start(self, {}, self.tls)
        self.mirror = servers.start(self, {})
        self.own("trust", "localhost", self.shared / "publisher.pub")

    def own(self, *arguments, **checks):
        return self.feeds("--home", "home", *arguments, **checks)

    def publish(self, name, body, key="publisher", signed=2000, uri=None, site=None):
        site = site or self.site
        url = f"{site.url}/{name}"
        file = self.write(f"site/{name}", xml(body, uri or url))
        self.minisign("-S", "-s", f"{key}.key", "-t", f"timestamp:{signed}\tfile:{name}", "-m", file)
        site.pages[f"/{name}"] = servers.file(file.read_bytes())
        site.pages[f"/{name}.minisig"] = servers.file(file.with_name(f"{name}.minisig").read_bytes())
        return url

    def release(self, name, tree, inside="", version=1, compression="gz", digest=None, site=None):
        site = site or self.site
        data = tarball({f"top/{path}": content for path, content in tree.items()}, compression)
        path = f"/{name}.tar.{compression}".rstrip(".")
        site.pages[path] = servers.file(data)
        return f"""<implementation id="{name}" version="{version}" main="main">{inside}
            <manifest-digest sha256new="{(digest or digest_of(tree))[10:]}"/>
            <archive href="{site.url}{path}" size="{len(data)}" extract="top"/></implementation>"""

    def suite(self, trees):
        """A program that needs a library for each tree."""
        for n, tree in enumerate(trees):
            self.publish(f"lib{n}.xml", self.release(f"lib{n}", tree, site=self.mirror))
        needs = "".join(f'<requires interface="lib{n}.xml"/>' for n in range(len(trees)))
        return self.publish("app.xml", self.release("app", {"main": b""}, needs))

    def begin(self, *arguments, stderr=None):
        return self.spawn("langrun", "--safe", self.shared / "feeds.tar.gz", "--home", "home", *arguments,
                          env=self.variables(), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=stderr,
                          preexec_fn=children.heed_signals)

    def zeroinstall(self, *arguments):
        harness.need("0install")
        own = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "XDG_CACHE_HOME": str(self.folder / "home"),
               "XDG_CACHE_DIRS": str(self.folder / "none"), "XDG_CONFIG_DIRS": str(self.folder / "none")}
        return self.tool("0install", *arguments, env=own).stdout


class Install(Site):
    def test_fetches_solves_installs_and_starts(self):
        unit = self.compile('import std.fs\nimport std.os\nfn main() -> int {\n'
                            'print("${fs.read_text(os.env("DATA")!)} ${os.args()}")\n3\n}', "main")
        runtime = self.target.path("langrun")
        runner = self.release("run", {f"{runtime.name}*": runtime.read_bytes()}, compression="")
        self.publish("run.xml", runner.replace('main="main"', f'main="{runtime.name}"'))
        plain = self.publish("lib.xml", self.release("lib1", LIBRARY, compression="xz", site=self.mirror) +
                             self.release("lib2", {"new": b""}, version=2), site=self.mirror)
        app = self.publish("app.xml", self.release("app", {"main.bc": unit.read_bytes()}, f"""
            <requires interface="{plain}" version="..!2"><environment name="DATA" insert="lib/a b" mode="replace"/>
            </requires><command name="run" path="main.bc"><runner interface="run.xml"/></command>"""))
        self.own("run", "--offline", app, status=1, stderr="no copy of it")
        self.own("run", app, "a b", status=3, stdout='one ["a b"]\n')
        self.assertEqual(len(self.sound_store()), 3)
        asked = len(self.site.log + self.mirror.log)
        self.own("run", app, status=3, stdout="one []\n")
        self.own("run", "--offline", app, status=3, stdout="one []\n")
        self.assertEqual(len(self.site.log + self.mirror.log), asked)

    def test_0install_accepts_the_digests_and_the_store(self):
        # What Wine leaves on this machine's disk has no executable bits for the real 0install to see.
        tree = {name.rstrip("*"): data for name, data in LIBRARY.items()} if self.target.windows else {
            **LIBRARY, "lib/link": "../lib.txt", "dangling": "/no/where"}
        self.own("install", self.publish("lib.xml", self.release("lib", tree)))
        [digest] = self.sound_store()
        self.assertEqual(digest, digest_of(tree))
        self.assertIn("OK", self.zeroinstall("store", "verify", self.store / digest))
        self.assertIn("Successfully verified implementations: 1\n", self.zeroinstall("store", "audit", self.store))
        self.own("digest", self.store / digest, stdout=digest + "\n")
        self.write("lib.tar.bz2", tarball(LIBRARY, "bz2"))
        with zipfile.ZipFile(self.folder / "lib.zip", "w") as archive:
            for name, mode in [("lib/tool", 0o100755), ("lib/text", 0o100644)]:
                entry = zipfile.ZipInfo(name, time.gmtime(MODIFIED)[:6])
                entry.external_attr = mode << 16
                archive.writestr(entry, name)
        harness.need("unzip", "bzip2")
        for arguments in [["lib.tar.bz2"], ["lib.tar.bz2", "lib"], ["lib.zip"]]:
            self.own("digest", *arguments, stdout=self.zeroinstall("digest", "--algorithm=sha256new", *arguments))

    def test_verify_finds_damage(self):
        self.own("install", self.publish("lib.xml", self.release("lib", LIBRARY)))
        self.own("verify", stdout="1 sound, 0 damaged\n")
        file = self.store / digest_of(LIBRARY) / "lib/tool"
        self.assertEqual(file.stat().st_mode & 0o222, 0)
        file.chmod(0o755)
        file.write_bytes(b"owt")
        os.utime(file, (MODIFIED, MODIFIED))
        self.own("verify", status=1, stdout="0 sound, 1 damaged\n", stderr="lib/tool has changed")

    def test_a_wrong_digest_or_size_installs_nothing(self):
        other = digest_of({**LIBRARY, "lib.txt": b"more"})
        self.own("install", self.publish("a.xml", self.release("a", LIBRARY, digest=other)), status=1,
                 stderr=f"its digest is {digest_of(LIBRARY)}, not {other}")
        for name, data, reason in [("b", b"short", "has 5 bytes"), ("c", b"long" * 9999, "has more than")]:
            url = self.publish(f"{name}.xml", self.release(name, LIBRARY))
            self.site.pages[f"/{name}.tar.gz"] = servers.file(data)
            self.own("install", url, status=1, stderr=reason)
        bare = '<implementation id="d" version="1" main="x"><archive href="a.tar.gz"/></implementation>'
        self.own("install", self.publish("d.xml", bare), status=1, stderr="has no sha256new digest")
        self.assertEqual(self.sound_store(), [])

    def test_a_second_archive_stands_in_for_the_first(self):
        body = self.release("lib", LIBRARY, '<archive href="gone.tar.gz" extract="top"/>')
        self.own("install", self.publish("lib.xml", body))
        self.assertEqual(self.sound_store(), [digest_of(LIBRARY)])

    def test_only_what_a_trusted_key_signed_is_read(self):
        body = self.release("lib", LIBRARY)
        self.own("install", self.publish("a.xml", body, key="stranger"), status=1, stderr="signature is wrong")
        url = self.publish("a.xml", body)
        self.site.pages["/a.xml"] = servers.file(xml(body + " ", url).encode())
        self.own("install", url, status=1, stderr="signature is wrong")
        del self.site.pages["/a.xml.minisig"]
        self.own("list", url, status=1, stdout="", stderr="is not signed")
        self.own("install", self.publish("a.xml", body, uri=url + "2"), status=1, stderr="its `uri` must be")
        local = '<implementation id="." version="1" main="x"/>'
        self.own("install", self.publish("b.xml", local), status=1, stderr="has a local path")
        self.own("select", self.publish("a.xml", body))
        self.own("select", "--refresh", self.publish("a.xml", body, signed=1999), status=1, stderr="is older than")
        self.own("trust", "--remove", "localhost", self.shared / "publisher.pub")
        self.own("trust", "example.org", self.shared / "publisher.pub")
        self.own("install", url, status=1, stderr="run `feeds trust localhost KEY`")
        self.assertEqual(self.sound_store(), [])
        self.assertNotIn("/lib.tar.gz", [path for _, path, _ in self.site.log])

    def test_downloads_overlap_and_two_installers_share_them(self):
        trees = [{"name": str(n).encode()} for n in range(3)]
        app = self.suite(trees)
        # No archive is served until all three are being asked for.
        together = threading.Barrier(3, timeout=60)
        for path, page in list(self.mirror.pages.items()):
            self.mirror.pages[path] = lambda request, page=page: (together.wait(), time.sleep(0.1), page(request))[2]
        children = [self.begin("install", app) for _ in range(2)]
        self.assertEqual([child.wait(harness.TIMEOUT_SECONDS) for child in children], [0, 0])
        self.assertEqual((len(self.sound_store()), len(self.mirror.log)), (4, 3))


class Terminal(Site):
    skip = ("win32",)

    def variables(self):
        return {**super().variables(), "TERM": "xterm"}

    def test_each_download_has_a_bar(self):
        app = self.suite([LIBRARY, {"a": b""}])
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.assertEqual(self.begin("install", app, stderr=terminal).wait(harness.TIMEOUT_SECONDS), 0)
        shown = b""
        while select.select([screen], [], [], 0.1)[0]:
            shown += os.read(screen, 1 << 16)
        for name in ("app", "lib0", "lib1"):
            self.assertRegex(shown.decode(), rf"{name}\.tar\.gz[^\n]*100%")


class Interrupt(Site):
    def at_seeded_moments(self, number):
        chance = random.Random(number)
        trees = [{f"d{n % 5}/f{n}": chance.randbytes(2000) for n in range(40)} for _ in range(3)]
        app = self.suite(trees)
        asked = threading.Event()
        for path, page in list(self.mirror.pages.items()):
            self.mirror.pages[path] = lambda request, page=page: (asked.set(), page(request))[1]

        def start():
            # The saved feeds stay, and so does whatever the last round left unfinished.
            for done in self.store.glob("sha256new_*"):
                subprocess.run(["sh", "-c", 'chmod -R u+w "$0" && rm -r "$0"', done], check=True)
            asked.clear()
            child = self.begin("install", app)
            while child.poll() is None and not asked.wait(0.01):
                pass
            return child

        child, began = start(), time.monotonic()
        self.assertEqual(child.wait(harness.TIMEOUT_SECONDS), 0)
        whole, statuses = time.monotonic() - began, []
        for _ in range(100 if harness.ALL else 10):
            child = start()
            time.sleep(chance.random() ** 2 * whole)
            child.send_signal(number)
            statuses.append(child.wait(harness.TIMEOUT_SECONDS))
            self.sound_store(drafts=number == signal.SIGKILL)
        # Wine gives the low byte of STATUS_CONTROL_C_EXIT.
        self.assertEqual(set(statuses) - {0}, {0x3A if self.target.windows and number == signal.SIGINT else -number})
        self.own("install", app)
        self.assertEqual(len(self.sound_store()), 4)
        self.own("verify", stdout="4 sound, 0 damaged\n")
        self.assertIn("Corrupted or modified implementations: 0\n", self.zeroinstall("store", "audit", self.store))

    def test_kill(self):
        self.at_seeded_moments(signal.SIGKILL)

    def test_ctrl_c(self):
        self.at_seeded_moments(signal.SIGINT)

    def test_a_cut_download_is_resumed(self):
        tree = {"big": random.Random(1).randbytes(300_000)}
        url = self.publish("lib.xml", self.release("lib", tree, compression=""))
        self.site.pages["/lib.tar"] = servers.file(tarball({"top/big": tree["big"]}, ""), cut=200_000)
        self.own("install", url, status=1, stderr="cannot install")
        self.own("install", url)
        self.assertEqual((self.sound_store(), self.site.log[-1][2]["range"]), ([digest_of(tree)], "bytes=200000-"))
