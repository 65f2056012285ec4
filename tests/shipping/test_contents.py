"""Which files `lang pack` leaves out, and what it names its output."""

import os
import subprocess
import tarfile

import harness
import shipping
from shipping import OUTPUT

WAITING = """
import std.io
fn main() {
    print("started")
    io.flush()
    print(io.read_all())
}
"""


class Contents(shipping.Case):
    def setUp(self):
        super().setUp()
        self.sources()

    def test_leftovers_stay_out_and_dot_files_are_named(self):
        leftovers = ["assets/.DS_Store", "assets/a/.note.txt.swp", "assets/note~", "assets/#note#", "assets/Thumbs.db",
                     "native/x/.DS_Store"]
        for name in [*leftovers, "assets/.git/config", "assets/.git/HEAD", "assets/.well-known/a", "assets/.env"]:
            self.write(f"app/{name}", "x")
        report = self.pack("app/app.src", "-o", "app.tar").stdout
        for name in [*leftovers, "assets/.git"]:
            self.assertEqual(report.count(f"left out  {name}\n"), 1, report)
        for name in (".env", ".well-known"):
            self.assertIn(f"dot file  assets/{name}\n", report)
        with tarfile.open(self.folder / "app.tar") as archive:
            self.assertEqual(archive.getnames()[3:], ["assets/.env", "assets/.well-known/a", "assets/greeting.txt"])

    def test_the_output_is_never_packed(self):
        (self.folder / "dist").mkdir()
        (self.folder / "app/native").mkdir()
        (self.folder / "app/assets/link").symlink_to("../../dist")
        for name, *options in [("app/assets/app", "--exe"), ("app/native/../native/a.tar",), ("dist/app.tar.gz",)]:
            self.pack("app/app.src", *options, "-o", name)
            first = (self.folder / name).read_bytes()
            self.assertIn("left out", self.pack("app/app.src", *options, "-o", name).stdout)
            self.assertEqual((self.folder / name).read_bytes(), first)
            os.remove(self.folder / name)


class Names(shipping.Case):
    skip = ("win32",)

    def test_a_misleading_one_gets_a_warning(self):
        self.sources()
        for options, warning in [(["--exe", "-o", "app.exe"], "--runtime"), (["--exe", "-o", "A.EXE"], "Windows"),
                                 (["-o", "app.exe"], "--exe"), (["--exe", "-o", "app.tar.gz"], "not an archive"),
                                 (["-o", "app.zip"], "gzipped tarball")]:
            self.pack("app/app.src", *options, stderr=[f"warning: {options[-1]} ", warning])
        self.assertEqual(self.pack("app/app.src", "--exe", "-o", "app-1.0").stderr, "")


class Windows(shipping.Case):
    targets = (harness.WINDOWS,)

    def test_an_executable_gets_its_suffix(self):
        self.sources()
        self.assertIn("lang pack --exe\n", self.call("lang", "new", "demo").stdout)
        self.assertIn("wrote demo.exe,", self.call("lang", "pack", "--exe", cwd=self.folder / "demo").stdout)
        self.assertIn("wrote app.exe,", self.call("lang", "pack", "app/app.src", "--exe", "-o", "app").stdout)
        self.call(self.folder / "app.exe", stdout=OUTPUT)
        self.call("lang", "pack", "app/app.src", "--exe", "-o", "app-1.0", stderr="ends with .exe")


class Running(shipping.Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_a_program_is_packed_again_while_it_runs(self):
        self.write("assets/large", bytes(200000))
        for name, options in [("app.tar", []), ("app.exe", ["--exe"])]:
            self.call("lang", "pack", self.write("app.src", WAITING).name, *options, "-o", name)
            start = [self.folder / name] if options else ["langrun", name]
            with subprocess.Popen([*self.target.command(start[0]), *start[1:]], cwd=self.folder, text=True,
                                  env=self.target.environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as old:
                self.assertEqual(old.stdout.readline(), "started\n")
                self.write("app.src", 'fn main() { print("new") }')
                self.call("lang", "pack", "app.src", *options, "-o", name)
                self.call(*start, stdout="new\n")
                self.assertEqual(old.communicate("old")[0], "old\n")
