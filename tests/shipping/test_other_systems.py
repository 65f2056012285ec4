"""What is only for the BSDs and macOS, as far as imitations of their calls can show it on Linux."""

import os
import sys
import unittest
from pathlib import Path

import harness
import shipping

# What each loader says of an absent file, and of a libfoo.so.1 that is there but cannot be loaded.
MESSAGES = {
    "@: cannot open shared object file: No such file or directory": [
        "libdep.so.2: cannot open shared object file: No such file or directory",
        "libfoo.so.12: cannot open shared object file: No such file or directory",
        "/lib/libc.so.6: version `GLIBC_9' not found (required by /lib/libfoo.so.1)",
        "libfoo.so.1: wrong ELF class: ELFCLASS32",
    ],
    "Error loading shared library @: No such file or directory": [
        "Error loading shared library libdep.so: No such file or directory (needed by /lib/libfoo.so.1)",
        "Error relocating /lib/libfoo.so.1: bar: symbol not found",
    ],
    'Shared object "@" not found, required by "langrun"': [
        'Shared object "libdep.so.2" not found, required by "libfoo.so.1"',
        "/lib/libc.so.7: version FBSD_9 required by /lib/libfoo.so.1 not found",
    ],
    'Shared object "@" not found': ['/lib/libfoo.so.1: Shared object "libdep.so.2" not found'],
    "File not found": ["Cannot load specified object", "File not an ELF object"],
}


@unittest.skipUnless(sys.platform == "linux", "the imitations are written for Linux")
class Imitated(shipping.Case):
    def build(self, system):
        self.write("sys/sysctl.h", "")
        base = [harness.ROOT / f"base/{name}.c" for name in ("text", "memory", "arena")]
        self.tool("cc", "-D_GNU_SOURCE", f"-DAS_{system}", "-I.", "-I", harness.ROOT, "-o", "mock",
                  Path(__file__).with_name("other_systems.c"), *base)

    def ask(self, *words, **env):
        return self.tool(self.folder / "mock", *words, env=env).stdout.strip()

    def test_netbsd(self):
        self.build("NETBSD")
        self.assertEqual(self.ask("jit"), "yes")
        for absent, causes in MESSAGES.items():
            self.assertEqual(self.ask("load", "foo", ABSENT=absent), "no")
            for cause in causes:
                said = self.ask("load", "foo", ABSENT=absent, BROKEN=" libfoo.so.1 ", CAUSE=cause)
                self.assertIn(cause, said)
                self.assertRegex(said, r"^no .*libfoo\.so\.1\b")

    def test_openbsd(self):
        self.build("OPENBSD")
        self.assertEqual([self.ask("jit"), self.ask("jit", NOBTCFI="")], ["no", "yes"])
        self.assertEqual(self.ask("jit", NO_IBT=""), "yes" if os.uname().machine == "x86_64" else "no")
        disk = " /bin/app /opt/app ./app "
        for name, path, found in [("/opt/app", "/bin", "yes /opt/app"), ("app", "/x:/opt:/bin", "yes /opt/app"),
                                  ("app", "/x:", "yes ./app"), ("app", "/x", "no"), ("", "/bin", "no")]:
            self.assertEqual(self.ask("self", ARGV0=name, PATH=path, ON_DISK=disk), found)
        self.assertEqual(self.ask("self", ARGV0="app", ON_DISK=disk), "yes /bin/app")
        self.assertEqual(self.ask("self", LOADED="/opt/app", ON_DISK=disk), "yes /opt/app")
        self.assertEqual(self.ask("self", LOADED="a.out", PATH="/bin", ON_DISK=" /bin/a.out "), "no")

    def test_macos(self):
        self.build("MACOS")
        self.assertEqual([self.ask("jit", SIGNING=flags) for flags in ("22020203", "22011311")], ["yes", "no"])
        system = {"ABSENT": "dlopen(@, 0x0006): tried: (no such file)", "ABORTING": " libcrypto.dylib libssl.dylib "}
        brew, old = "/opt/homebrew/lib/libssl.dylib", "/usr/lib/libssl.35.dylib"
        self.assertEqual(self.ask("load", "ssl", LOADABLE=f" {old} {brew} ", ON_DISK=f" {brew} ", **system),
                         f"yes {brew}")
        self.assertEqual(self.ask("load", "ssl", LOADABLE=f" {old} ", **system), f"yes {old}")
        for name in ("crypto", "libssl.dylib"):
            self.assertEqual(self.ask("load", name, **system), "no")
        self.assertIn("aborts", self.ask("load", "/usr/lib/libcrypto.dylib", **system))
        self.assertIn("No such file", self.ask("load", "/opt/libcrypto.dylib", **system))
        self.assertEqual(self.ask("load", "z", LOADABLE=" /usr/lib/libz.dylib ", **system), "yes /usr/lib/libz.dylib")
