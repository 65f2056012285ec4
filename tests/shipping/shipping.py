"""What the tests of tarballs, executables and C functions share."""

import os
import platform
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

import harness

APP = """
import std.assets
import std.os
import net.feed

fn main() {
    print(feed.title())
    for name in assets.list() { print("${name}=${assets.text(name)}") }
    print(os.args())
}
"""
OUTPUT = "one\ngreeting.txt=hello\n[]\n"


def feed(title: str) -> str:
    return f'module net.feed\npub fn title() -> string {{ "{title}" }}\n'


def this_machine() -> str:
    """The name of the folder under native/ that is for this machine."""
    system, cpu = platform.system().lower(), platform.machine().lower()
    cpu = {"amd64": "x86_64", "arm64": "aarch64", "i386": "i686", "ppc64le": "powerpc64le"}.get(cpu, cpu)
    musl = system == "linux" and platform.libc_ver()[0] != "glibc"
    return f"{system.replace('darwin', 'macos')}-{cpu}{'-musl' * musl}"


def gnu_tar() -> str:
    """The name of GNU tar, which is not `tar` on the BSDs. Without it, the test is skipped."""
    for name in ("gtar", "tar"):
        if shutil.which(name) and b"GNU tar" in harness.execute([name, "--version"]).out:
            return name
    raise unittest.SkipTest("GNU tar is not installed")


def system_library(name: str) -> Path:
    """The real file of one of this machine's shared libraries."""
    found = Path(subprocess.check_output(["cc", f"-print-file-name=lib{name}.so"], text=True).strip())
    if not found.is_absolute():
        raise unittest.SkipTest(f"lib{name} is not installed")
    return found.resolve()


class Case(harness.Case):
    def sources(self) -> None:
        """A program of two modules and an asset, in app/."""
        self.write("app/app.src", APP)
        self.write("app/net/feed.src", feed("one"))
        self.write("app/assets/greeting.txt", "hello")

    def units(self) -> None:
        self.sources()
        self.call("langc", "app/app.src", on=harness.native)

    def pack(self, *arguments: harness.Word, **checks: Any) -> harness.Result:
        return self.call("lang", "pack", *arguments, on=harness.native, **checks)

    def pack_executable(self, source: harness.Word, name: str = "program") -> Path:
        """Packs on this machine for the target under test."""
        path = self.folder / (name + ".exe" if self.target.windows else name)
        self.pack(source, "--exe", "--runtime", self.target.path("langrun"), "-o", path)
        return path

    def tool(self, *command: harness.Word, **options: Any) -> harness.Result:
        """Without the program, the test is skipped. `gtar` is GNU tar, whatever its name here."""
        program = gnu_tar() if command[0] == "gtar" else str(command[0])
        harness.need(program)
        return super().tool(program, *command[1:], **options)

    def copy_example(self, name: str) -> None:
        shutil.copytree(harness.ROOT / "examples" / name, self.folder / name, copy_function=shutil.copyfile,
                        ignore=shutil.ignore_patterns("*.bc"))
        os.chmod(self.folder / name, 0o755)

    def run_in_empty_root(self, program: Path, *arguments: str) -> harness.Result:
        """Runs a static executable where there is no other file, not even /proc."""
        root = self.folder / "root"
        root.mkdir(exist_ok=True)
        shutil.copy(program, root / "program")
        harness.need("unshare")
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        if harness.execute(["unshare", *user, "--root=/", "true"]).status:
            self.skipTest("this user may not change the root folder")
        return self.tool("unshare", *user, f"--root={root}", "/program", *arguments, env={"PATH": os.environ["PATH"]})
