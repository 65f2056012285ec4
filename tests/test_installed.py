"""Uses the installation under LANG_TEST_PREFIX, which `scripts/test --all dist` makes."""

import os
import shutil
from pathlib import Path

import harness

PREFIX = Path(os.environ.get("LANG_TEST_PREFIX", ""))
COMMANDS = ["lang", "langc", "langobjinfo", "langrun"]

CHECKSUM = """
import std.c

extern "z" fn crc32(crc: c.ulong, data: Bytes, size: c.uint) -> c.ulong

fn main() { print(crc32(0, "123456789".to_bytes(), 9).hex()) }
"""


class Installed(harness.Case):
    targets = [harness.NATIVE] if PREFIX.name else []

    def use(self, command, *arguments, **checks):
        return self.call(PREFIX / "bin" / command, *arguments, **checks)

    def test_holds_the_commands_the_manual_and_the_library(self):
        self.assertEqual(sorted(os.listdir(PREFIX / "bin")), COMMANDS)
        self.assertEqual(sorted(os.listdir(PREFIX / "share/man/man1")), [f"{name}.1" for name in COMMANDS])
        for name in ["include/lang.h", "lib/liblang.a", "lib/liblang.so", "lib/pkgconfig/lang.pc"]:
            self.assertTrue((PREFIX / name).exists(), name)

    def test_compiles_packs_and_runs(self):
        self.write("app.src", CHECKSUM)
        self.use("langc", "app.src")
        self.use("langrun", "app.bc", stdout="cbf43926\n")
        self.use("lang", "pack", "app.src", "-o", "app.tar.gz")
        self.use("langrun", "app.tar.gz", stdout="cbf43926\n")
        for kind in ["exe", "static"]:
            self.use("lang", "pack", "app.src", f"--{kind}", "-o", kind)
            self.call(self.folder / kind, stdout="cbf43926\n")

    def test_packs_an_example(self):
        shutil.copytree(harness.ROOT / "examples/linediff", self.folder, dirs_exist_ok=True)
        self.use("lang", "pack", "main.src", "--static", "-o", "packed")
        self.assertIn("linediff", self.call(self.folder / "packed", "--help").stdout)

    def test_a_host_builds_with_pkg_config(self):
        env = {"PKG_CONFIG_PATH": PREFIX / "lib/pkgconfig", "LD_LIBRARY_PATH": PREFIX / "lib"}
        flags = self.call(Path("pkg-config"), "--cflags", "--libs", "lang", env=env).stdout.split()
        shutil.copy(harness.ROOT / "examples/embed/host.c", self.folder)
        self.call(Path("cc"), "-o", "host", "host.c", *flags)
        self.call(self.folder / "host", self.compile('fn main() { print("hosted") }'), env=env, stdout="hosted\n")
