"""Packed executables, made on this machine for each target."""

import json
import os
import random
import re
import shutil
import subprocess
import sys

import harness
import shipping
from shipping import OUTPUT

ASSETS = """
import std.assets
import std.os

fn main() {
    for name in os.args() {
        print(try { str(assets.bytes(name).len()) } catch e: assets.NotFound { "none" })
    }
}
"""

ITSELF = """
import std.os
import std.process

fn main() {
    if os.args().is_empty() {
        print(process.run([os.executable(), "child"]).stdout.trim())
    } else {
        print("${os.args()} ${os.env("KEPT")}")
    }
}
"""


class Everywhere(shipping.Case):
    targets = harness.EVERYWHERE

    def setUp(self):
        super().setUp()
        self.sources()

    def forms(self):
        """The ways to start app/: loose, as a tarball and as an executable."""
        self.pack("app/app.src", "-o", "app.tar.gz")
        return [("langrun", "app/app.bc"), ("langrun", "app.tar.gz"), (self.pack_executable("app/app.src", "é日本"),)]

    def test_arguments(self):
        arguments = ["--help", "--", "", "a b", "-L", "--version", "é😀"]
        for form in self.forms():
            self.call(*form, *arguments, stdout=OUTPUT.replace("[]", json.dumps(arguments, ensure_ascii=False)))

    def test_assets(self):
        self.write("app/app.src", ASSETS)
        self.write("app/assets/é/large", random.Random(3).randbytes(200000))
        absent = ["../app.src", "Greeting.txt", "/greeting.txt", "./greeting.txt", "é", "é//large", "é\\large", ""]
        for form in self.forms():
            self.call(*form, "greeting.txt", "é/large", *absent, stdout="5\n200000\n" + "none\n" * len(absent))

    def test_modules_never_come_from_the_disk(self):
        program = self.pack_executable("app/app.src")
        self.write("app/net/feed.src", shipping.feed("two"))
        self.write("app/assets/greeting.txt", "changed")
        self.call("langc", "app/app.src", on=harness.native)
        moved = program.rename(self.folder / "app" / program.name)
        self.call(moved, cwd=moved.parent, env={"LANGRUN_PATH": moved.parent}, stdout=OUTPUT)

    def test_this_system_reads_it(self):
        program = self.pack_executable("app/app.src")
        self.call("langrun", program, on=harness.native, stdout=OUTPUT)
        self.assertIn("net.feed", self.call("langobjinfo", program, on=harness.native).stdout)
        self.call("langobjinfo", "--verify", program, on=harness.native)

    def test_cut_short_or_damaged(self):
        program = self.pack_executable("app/app.src")
        whole = program.read_bytes()
        for size in (len(whole) - 1, len(whole) - 2000):
            program.write_bytes(whole[:size])
            self.call(program, "app/app.bc", status=125, stdout="", stderr="its program is missing")
        at = whole.rindex(b"hello")
        program.write_bytes(whole[:at] + b"j" + whole[at + 1:])
        self.call(program, status=125, stdout="", stderr="damaged")

    def test_the_feeds_example(self):
        if self.target.name not in (harness.NATIVE, "linux-x86_64-musl", harness.WINDOWS):
            self.skipTest("this runtime is built without the optional libraries")
        self.copy_example("feeds")
        feed = self.write("feed.xml", """<interface xmlns="http://zero-install.sourceforge.net/2004/injector/interface">
            <name>Demo</name><implementation id="b" version="1.10"/><implementation id="a" version="1.9"/>
            </interface>""")
        program = self.pack_executable("feeds/feeds.src")
        own = {"XDG_CACHE_HOME": self.folder / "cache"}
        expected = self.call("langrun", "feeds/feeds.bc", "list", feed.name, on=harness.native, env=own).stdout
        self.assertIn("1.10", expected)
        self.call(program, "list", feed.name, env=own, stdout=expected)
        if self.target.name == "linux-x86_64-musl":
            (self.folder / "root").mkdir()
            shutil.copy(feed, self.folder / "root")
            self.assertEqual(self.run_in_empty_root(program, "list", feed.name).stdout, expected)


class StartsItself(shipping.Case):
    targets = harness.EVERYWHERE
    skip = ("emulated",)

    def test_as_a_child(self):
        program = self.pack_executable(self.write("itself.src", ITSELF))
        self.call(program, env={"KEPT": "yes"}, stdout='["child"] Some("yes")\n')


class Posix(shipping.Case):
    targets = (harness.NATIVE, "linux-x86_64-musl")
    skip = ("win32",)

    def setUp(self):
        super().setUp()
        self.sources()

    def test_however_it_is_started(self):
        (self.folder / "bin").mkdir()
        renamed = self.pack_executable("app/app.src").rename(self.folder / "bin/langrun")
        (self.folder / "link").symlink_to("bin/langrun")
        for command, options in [
            (["./link"], {}),
            (["langrun"], {"env": {"PATH": str(renamed.parent)}}),
            (["/bin/sh"], {"executable": renamed}),
            ([""], {"executable": renamed}),
        ]:
            # OpenBSD has only argv[0] to find the file by.
            lost = sys.platform.startswith("openbsd") and "executable" in options
            result = harness.execute(command, cwd=self.folder, **options)
            self.assertEqual((result.status, result.stdout), (125, "") if lost else (0, OUTPUT))

    def test_through_the_dynamic_loader(self):
        program = self.pack_executable("app/app.src", "a b")
        loader = re.search(rb"/lib[\w/-]*/ld-[\w.-]+", program.read_bytes()[:4096])
        if not loader or sys.platform != "linux":
            self.skipTest("there is no loader to start it with")
        self.assertEqual(self.tool(loader[0].decode(), "./a b").stdout, OUTPUT)
        self.tool(loader[0].decode(), self.target.path("lang"), "pack", "app/app.src", "--exe", "-o", "again")
        self.assertEqual((self.folder / "again").read_bytes(), program.read_bytes())

    def test_it_refuses_the_archive_of_another(self):
        if sys.platform == "darwin":
            self.skipTest("a signed runtime cannot be marked")
        large = self.write("app/assets/large", "x" * 100000)
        program = self.pack_executable("app/app.src")
        size = program.read_bytes().rindex(b"LANGSTD1")
        runtime = program.read_bytes()[:size]
        for change in (lambda: large.write_text("y" * 100000), lambda: large.rename(large.with_name("other")),
                       lambda: self.write("app/net/feed.src", shipping.feed("two"))):
            change()
            other = self.pack_executable("app/app.src").read_bytes()
            program.write_bytes(runtime + other[size:])
            self.call(program, status=125, stdout="", stderr="another program")
            runtime = other[:size]

    def test_a_runtime_without_a_tie_still_serves(self):
        whole = self.target.path("langrun").read_bytes()
        self.assertEqual(whole.count(b"packed: \0tied to:"), 1)
        self.write("old", whole.replace(b"packed: \0tied to:", b"packed: \0its data").replace(b", small: ", bytes(9)))
        self.pack("app/app.src", "--exe", "--runtime", "old", "-o", "program")
        self.assertIn(b"packed: \1its data" + bytes(8), (self.folder / "program").read_bytes())
        self.call(self.folder / "program", stdout=OUTPUT)

    def test_the_environment_is_untouched(self):
        source = 'import std.io\nimport std.process\nfn main() { io.write(process.run(["/usr/bin/env"]).stdout) }'
        program = self.pack_executable(self.write("env.src", source))
        self.assertEqual(harness.execute([program], env={"ONLY": "this"}).stdout, "ONLY=this\n")

    def test_stripped(self):
        program = self.pack_executable("app/app.src")
        self.tool("strip", program)
        self.call(program, "app/app.bc", status=125, stdout="", stderr="its program is missing")

    def test_a_packed_executable_serves_as_a_runtime(self):
        first = self.pack_executable("app/app.src")
        self.pack(first, "--exe", "--runtime", first, "-o", "second")
        self.assertEqual((self.folder / "second").read_bytes(), first.read_bytes())

    def test_a_damaged_asset_is_found_when_it_is_read(self):
        self.write("app/app.src", ASSETS)
        self.write("app/assets/large", b"x" * 100000)
        program = self.pack_executable("app/app.src")
        program.write_bytes(program.read_bytes().replace(b"x" * 100000, b"x" * 99999 + b"y"))
        self.call(program, "greeting.txt", "large", status=1, stdout="5\n", stderr=["assets/large", "damaged"])

    def test_32_first_runs_write_nothing(self):
        program = self.pack_executable("app/app.src")
        home = self.folder / "home"
        home.mkdir()
        own = {"HOME": str(home), "TMPDIR": str(self.folder / "absent")}
        runs = [subprocess.Popen([program], cwd=home, env=own, stdout=subprocess.PIPE, text=True) for _ in range(32)]
        self.assertEqual([(run.communicate()[0], run.returncode) for run in runs], [(OUTPUT, 0)] * 32)
        self.assertEqual(os.listdir(home), [])


class Windows(shipping.Case):
    targets = (harness.WINDOWS,)

    def test_signed_after_packing(self):
        self.sources()
        program = self.pack_executable("app/app.src")
        self.tool("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                  "-subj", "/CN=test", "-keyout", "key.pem", "-out", "certificate.pem")
        signed = self.folder / "signed.exe"
        self.tool("osslsigncode", "sign", "-certs", "certificate.pem", "-key", "key.pem",
                  "-in", program, "-out", signed)
        self.assertGreater(signed.stat().st_size, program.stat().st_size)
        self.call(signed, stdout=OUTPUT)
        self.call("langrun", signed, on=harness.native, stdout=OUTPUT)
        # As a runtime it loses its signature, which would no longer hold.
        self.pack("app/app.src", "--exe", "--runtime", signed, "-o", "again.exe")
        self.call(self.folder / "again.exe", stdout=OUTPUT)

    def test_the_program_must_have_variants_for_the_runtime(self):
        self.write("only.posix.src", "pub fn run() {}")
        self.write("app.src", "import only\nfn main() { only.run() }")
        self.pack("app.src", "--exe", "--runtime", self.target.path("langrun"), "-o", "x", status=1, stderr="variants")
