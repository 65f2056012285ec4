"""`lang new`, and the tarballs that `lang pack` makes."""

import gzip
import os
import random
import shutil
import sys
import tarfile

import harness
import shipping
from shipping import OUTPUT

SYSTEMS = "linux, macos, freebsd, netbsd, openbsd, win32"


class New(shipping.Case):
    def test_the_project_runs_tests_and_packs(self):
        self.call("lang", "new", "my tool")
        project = self.folder / "my tool"
        self.call("lang", "run", "main.src", "you", cwd=project, stdout="Hello, you!\n")
        self.assertIn("1 passed", self.call("lang", "test", cwd=project).stdout)
        self.call("lang", "fmt", "--check", cwd=project)
        self.pack("--exe", cwd=project)
        self.call(project / "my_tool", stdout="Hello, world!\n")
        self.assertIn("\n/my_tool\n!/my_tool/\n", (project / ".gitignore").read_text())

    def test_it_overwrites_nothing(self):
        source = self.write("tool/main.src", "mine")
        self.call("lang", "new", "tool", status=1, stderr="tool already exists")
        self.call("lang", "new", source, status=1, stderr="already exists")
        self.assertEqual(source.read_text(), "mine")
        self.call("lang", "new", status=2)


class Tarball(shipping.Case):
    def setUp(self):
        super().setUp()
        self.sources()

    def names(self, *options, program="app/app.src"):
        self.pack(program, "-o", "app.tar.gz", *options)
        with tarfile.open(self.folder / "app.tar.gz") as archive:
            return archive.getnames()

    def variants(self, module, *tags, source='pub fn name() -> string {{ "{}" }}'):
        for tag in tags:
            self.write(f"app/{module}.{tag}.src", source.format(tag))

    def test_it_holds_what_is_reached(self):
        self.compile("pub fn unused() {}", "app/unused")
        self.write("app/native/linux-s390x/libx.so", "library")
        self.write("app/notes.txt", "private")
        self.assertEqual(self.names(), ["lang.manifest", "app.bc", "net/feed.bc", "native/linux-s390x/libx.so",
                                        "assets/greeting.txt"])
        report = self.pack("app/app.src", "--debug", "-o", "app.tar").stdout
        for line in (f"{(self.folder / 'app/app.bc').stat().st_size}  app.bc\n", "5  assets/ (1 file)\n", SYSTEMS,
                     f"wrote app.tar, {(self.folder / 'app.tar').stat().st_size} bytes\n"):
            self.assertIn(line, report)
        shutil.rmtree(self.folder / "app")
        self.call("langrun", "app.tar.gz", stdout=OUTPUT)
        self.call("langrun", "app.tar", stdout=OUTPUT)

    def test_the_names_of_locals_are_left_out_unless_they_were_asked_for(self):
        self.write("app/app.src", "fn main() {\n    let unmistakable = 1\n    print(unmistakable)\n}\n")
        for source, options, output, kept in (
            ("app/app.src", [], "plain.tar", False), ("app/app.src", ["--debug"], "debug.tar", True),
            ("debug.tar", [], "again.tar", True),
        ):
            self.pack(source, *options, "-o", output)
            self.assertEqual(b"unmistakable" in (self.folder / output).read_bytes(), kept, output)

    def test_it_is_reproducible(self):
        self.write("app/assets/large", random.Random(1).randbytes(50000))
        self.pack("app/app.src", "-o", "first.tar.gz")
        other = self.folder / "elsewhere/é"
        shutil.copytree(self.folder / "app", other, ignore=shutil.ignore_patterns("*.bc"))
        os.utime(other / "assets/large", (1, 1))
        os.chmod(other / "assets/large", 0o700)
        self.pack("app.src", "-o", self.folder / "second.tar.gz", cwd=other, env={"TZ": "Asia/Tokyo"})
        self.pack("first.tar.gz", "-o", "third.tar.gz")
        first, *others = ((self.folder / f"{name}.tar.gz").read_bytes() for name in ("first", "second", "third"))
        self.assertEqual(others, [first, first])

    def test_other_tools_extract_it(self):
        names = ["é日本😀", "n" * 93, "n" * 94, "d" * 200 + "/" + "e" * 200, "é" + "p" * 81, "é" + "p" * 82, "empty"]
        for name in names:
            self.write(f"app/assets/{name}", name.removeprefix("empty") * 50)
        self.pack("app/app.src", "-o", "app.tar.gz")
        expected = self.call("langrun", "app/app.bc").stdout
        self.call("langrun", "app.tar.gz", stdout=expected)
        for tool in ("gtar", "bsdtar"):
            (self.folder / tool).mkdir()
            self.tool(tool, "-xzf", "app.tar.gz", "-C", tool, env={**os.environ, "LC_ALL": "C.UTF-8"})
            self.call("langrun", f"{tool}/app.bc", stdout=expected)

    def test_every_variant_and_what_each_imports(self):
        self.write("app/app.src", "import which\nfn main() { print(which.name()) }")
        self.variants("which", "posix", "freebsd")
        self.write("app/which.win32.src", "import registry\npub fn name() -> string { registry.name() }")
        self.variants("registry", "win32")
        self.assertEqual(self.names()[1:-1],
                         ["app.bc", "registry.win32.bc", "which.freebsd.bc", "which.posix.bc", "which.win32.bc"])
        self.call("langrun", "app.tar.gz", stdout="freebsd\n" if sys.platform.startswith("freebsd") else "posix\n")

    def test_it_links_for_each_system_that_has_a_variant(self):
        self.write("app/app.src", "import a\nimport b\nfn main() { print(a.name() + b.name()) }")
        self.variants("a", "posix")
        self.variants("b", "linux", "macos")
        self.assertIn("links on: linux, macos\n", self.pack("app/app.src", "-o", "app.tar.gz").stdout)
        before = (self.folder / "app.tar.gz").read_bytes()
        self.variants("a", "win32")
        self.pack("app/app.src", "-o", "app.tar.gz", status=1, stdout="", stderr=["for win32", "b.bc"])
        self.assertEqual((self.folder / "app.tar.gz").read_bytes(), before)

    def test_a_stale_variant_for_another_system_is_refused(self):
        self.write("app/app.src", "import a\nfn main() { print(a.name()) }")
        self.variants("a", "posix")
        self.call("langc", "app/app.src")
        shutil.copy(self.compile("pub fn name() -> int { 1 }", "other/a.win32"), self.folder / "app")
        self.pack("app/app.bc", "-o", "app.tar.gz", status=1, stderr=["for win32", "-> int"])

    def test_a_unit_whose_source_has_gone_stays_out(self):
        self.write("app/app.src", "import a\nfn main() { print(a.name()) }")
        self.compile('pub fn name() -> string { "old" }', "app/a").with_suffix(".src").unlink()
        self.variants("a", "posix")
        self.call("langc", "app/app.src", stderr="warning: app/a.bc has no source")
        self.assertEqual(self.names()[1:-1], ["a.posix.bc", "app.bc"])

    def test_the_named_unit_is_the_one_packed(self):
        self.compile('fn main() { print("old") }', "app/app")
        self.compile('fn main() { print("old") }', "app/app.posix")
        self.write("new/app.src", 'fn main() { print("new") }')
        self.call("langc", "-c", "new/app.src", "-o", "app/release.bc")
        for stale in ("app.bc", "app.posix.bc", "app.src"):
            self.assertEqual(self.names(program="app/release.bc")[1:-1], ["app.bc"])
            self.call("langrun", "app.tar.gz", stdout="new\n")
            (self.folder / "app" / stale).unlink()

    def test_units_that_cannot_be_written(self):
        for unit in ("app/app.bc", "app/net/feed.bc"):
            (self.folder / unit).mkdir()
        self.pack("app/app.src", "-o", "app.tar.gz")
        self.call("langrun", "app.tar.gz", stdout=OUTPUT)

    def test_spaces_in_the_name_of_the_source(self):
        self.pack(self.write("my  tool.src", "fn main() { print(1) }"), "-o", "app.tar.gz")
        self.call("langrun", "app.tar.gz", stdout="1\n")
        self.pack(self.write("tool .src", "fn main() {}"), "-o", "x", status=1, stderr="ends with a space")

    def test_packing_again_keeps_added_modules(self):
        self.write("app/extra.src", 'import net.feed\nfn main() { print(feed.title()) }')
        self.pack("app/app.src", "-m", "extra", "-o", "first.tar.gz")
        self.write("more/net/feed.src", 'module net.feed\npub fn title() -> string { "hidden" }')
        self.write("more/late.src", 'import net.feed\nfn main() { print(feed.title()) }')
        self.pack("first.tar.gz", "-I", "more", "-m", "late", "-o", "app.tar.gz")
        for module in ("extra", "late"):
            self.call("langrun", "--main", module, "app.tar.gz", stdout="one\n")

    def test_added_and_external_modules(self):
        self.write("libs/base.src", "pub record Word { text: string }")
        self.compile('import base\npub fn word() -> base.Word { base.Word("far") }', "libs/words")
        self.write("app/app.src", "import words\nfn main() { print(words.word().text) }")
        self.write("app/tools/extra.src", 'module tools.extra\nfn main() { print("extra") }')
        self.assertEqual(self.names("-I", "libs", "-m", "tools.extra")[1:-1],
                         ["app.bc", "base.bc", "tools/extra.bc", "words.bc"])
        self.call("langrun", "--main", "tools.extra", "app.tar.gz", stdout="extra\n")
        self.assertEqual(self.names("-I", "libs", "--external", "words")[1:-1], ["app.bc"])
        self.call("langrun", "app.tar.gz", status=125, stderr="words")
        self.call("langrun", "-L", "libs", "app.tar.gz", stdout="far\n")
        self.pack("app/app.src", "-Ilibs", "-o", "x", "-m", "absent", status=1, stderr="absent")
        self.pack("app/app.src", "-Ilibs", "-o", "x", "--external=wrods", status=1, stderr="wrods")

    def test_large_assets_are_put_off_but_still_checked(self):
        self.write("app/app.src", 'import std.assets\nimport std.os\n'
                   'fn main() { print(os.args().map(|name| assets.bytes(name).len())) }')
        self.write("app/assets/large", random.Random(2).randbytes(200000))
        self.pack("app/app.src", "-o", "app.tar.gz")
        self.call("langrun", "app.tar.gz", "large", "greeting.txt", stdout="[200000, 5]\n")
        packed = (self.folder / "app.tar.gz").read_bytes()
        self.write("again.tar.gz", gzip.compress(gzip.decompress(packed)))
        self.call("langrun", "again.tar.gz", "large", stdout="[200000]\n")
        self.write("cut.tar.gz", packed[:-1000])
        self.call("langrun", "cut.tar.gz", status=125, stderr="cut short")
        self.write("damaged.tar.gz", packed[:-1000] + bytes(10) + packed[-990:])
        self.call("langrun", "damaged.tar.gz", stdout="[]\n")
        self.call("langrun", "damaged.tar.gz", "large", status=1, stderr="damaged")

    def test_failures(self):
        for options, text in [
            ([], "-o"), (["-o"], "needs a value"), (["-o", "app/app.src"], "source"), (["-o", "x", "y"], "second"),
            (["-o", "x", "--exe", "--external", "net.feed"], "--external"), (["-o", "x", "--runtime", "r"], "--exe"),
            (["-o", "x", "-m", "../x"], "module"), (["-o", "x", "--", "-lz"], "--static"), (["--bad"], "--bad"),
        ]:
            self.pack("app/app.src", *options, status=2, stderr=text)
        self.pack("absent.src", "-o", "x", status=1, stderr="absent.src")
        self.pack("app/assets/greeting.txt", "-o", "x", status=1, stderr="greeting.txt")
        self.pack("app/app.src", "-o", "absent/x", status=1, stderr="cannot write absent/x")
        self.pack("app/net/feed.src", "--exe", "-o", "x", status=1, stderr="`main`")
        self.pack("app/app.src", "--exe", "--runtime", "app/app.bc", "-o", "x", status=1, stderr="not a runtime")
        self.pack("app/app.src", "--exe", "--runtime", self.target.path("lang"), "-o", "x", status=1,
                  stderr="not a runtime")
        odd = self.write("app/assets/a\\b", "")
        self.pack("app/app.src", "-o", "x", status=1, stderr=["assets/a\\b", "backslash"])
        odd.unlink()
        with open(self.folder / "app/assets/huge", "wb") as huge:
            huge.truncate(600 << 20)
        self.pack("app/app.src", "-o", "x", status=1, stderr=["assets/huge", "512 MiB"])
        self.write("app/net/feed.src", "module net.feed\npub fn title() -> string { 1 }")
        self.pack("app/app.src", "-o", "x", status=1, stderr="feed.src:2:")
        self.assertEqual(os.listdir(self.folder), ["app"])

    def test_0install_runs_it(self):
        self.pack("app/app.src", "-o", "app.tar.gz")
        (self.folder / "langrun").symlink_to(self.target.path("langrun"))
        feed = ('<?xml version="1.0"?>\n<interface xmlns="http://zero-install.sourceforge.net/2004/injector/interface">'
                '<name>{}</name><summary>a test</summary><implementation id="." local-path="." version="1">'
                '<command name="run" path="{}">{}</command></implementation></interface>')
        runner = self.write("langrun.xml", feed.format("langrun", "langrun", ""))
        app = self.write("app.xml", feed.format("app", "app.tar.gz", f'<runner interface="{runner}"/>'))
        own = {"PATH": os.environ["PATH"], "HOME": str(self.folder / "home")}
        result = self.tool("0install", "run", "--offline", "--console", app, "a b", env=own)
        self.assertEqual(result.stdout, OUTPUT.replace("[]", '["a b"]'))


class EveryPacker(shipping.Case):
    targets = harness.EVERYWHERE[1:]

    def test_the_bytes_do_not_depend_on_the_system(self):
        self.sources()
        self.write("app/assets/é/large", random.Random(1).randbytes(50000))
        self.call("lang", "pack", "app/app.src", "-o", "there.tar.gz")
        self.pack("app/app.src", "-o", "here.tar.gz")
        self.assertEqual((self.folder / "there.tar.gz").read_bytes(), (self.folder / "here.tar.gz").read_bytes())
