"""The two sizes that must not grow: a packed hello, and the machine code of the core.

They depend on the compiler and its flags, so they are judged only for the builds that the manual measures.
"""

import re
import unittest

import harness
import shipping

MUSL = "linux-x86_64-musl"
# libuv's assertions put the paths of its sources in the runtime, so a longer one could cost a page.
MEASURED_CACHE = "/root/.cache/lang-build"


def need_measured(target, flags):
    """Skips the test unless Debian 12's gcc for x86-64 made the build, with these CFLAGS and no other options."""
    harness.need("gcc", "size", "strip")
    settings = dict(re.findall(r"(?m)^(\w+) = ?(.*)$", (target.build / "Makefile").read_text(encoding="utf-8")))
    about = harness.execute(["gcc", "-v"]).stderr
    if not ("Target: x86_64-linux-gnu" in about and "(Debian 12.2.0-14" in about
            and settings["CC"] in ("gcc", "musl-gcc") and settings["CFLAGS"] == flags
            and not settings["CPPFLAGS"] + settings["LDFLAGS"]
            and not re.search("-DLANG_(CHECKS|STRESS)", " ".join(settings.values()))):
        raise unittest.SkipTest(f"the size is that of Debian 12's gcc for x86-64, with {flags}")


class Hello(shipping.Case):
    targets = (MUSL,)

    def test_packed_on_the_stripped_runtime(self):
        need_measured(self.target, "-O2")
        if len(str(harness.CACHE)) > len(MEASURED_CACHE):
            self.skipTest("the runtime holds longer paths than the one that is measured")
        self.tool("strip", "-o", "runtime", self.target.path("langrun"))
        self.pack(self.write("hello.src", 'fn main() { print("hello") }'), "--exe", "--runtime", "runtime", "-o", "app")
        self.call(self.folder / "app", stdout="hello\n")
        self.assertLessEqual((self.folder / "app").stat().st_size, 700_000)


class Core(shipping.Case):
    def test_machine_code(self):
        need_measured(self.target, "-g -O2")
        if not (self.target.build / ".libs/liblang.so").exists():
            self.skipTest("the core is measured as a shared library")
        archives = [self.target.build / f".libs/lib{name}.a" for name in ("core", "format")]
        self.tool("gcc", "-shared", "-Wl,--gc-sections", "-Wl,-u,lang_new", "-Wl,-u,lang_add", *archives, "-o", "core")
        sections = harness.execute(["size", "-A", self.folder / "core"]).stdout
        self.assertLessEqual(int(re.findall(r"(?m)^\.text +(\d+)", sections)[0]), 300_000)
