"""What the tests of std.http share: a test case that runs fetch.src."""

import random
import shutil
import ssl
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import harness
import servers

CONTENT = random.Random(1).randbytes(700_000)
HELLO = servers.file(b"hello")


class Client(harness.Case):
    targets = (harness.NATIVE, "linux-x86_64-musl", harness.WINDOWS)
    program: Path
    authority: servers.Authority
    tls: ssl.SSLContext

    @classmethod
    def setUpClass(cls) -> None:
        home = Path(tempfile.mkdtemp(prefix="lang-test-"))
        cls.addClassCleanup(shutil.rmtree, home)
        cls.program = home / "fetch.bc"
        cls.program.write_bytes(harness.unit_of(Path(__file__).with_name("fetch.src")))
        cls.authority = servers.Authority(home)
        cls.tls = cls.authority.issue()
        refusal = cls.target.run("langrun", cls.program, env=servers.environment()).stderr
        if "built without it" in refusal:
            raise unittest.SkipTest("the runtime has no libcurl")

    def fetch(self, *arguments: harness.Word, env: Any = None, **options: Any) -> list[str]:
        env = {**servers.environment(self.authority), **(env or {})}
        return self.call("langrun", "--safe", self.program, *arguments, env=env, **options).stdout.splitlines()

    def start(self, *arguments: harness.Word, env: Any = None) -> "subprocess.Popen[str]":
        env = {**servers.environment(self.authority), **(env or {})}
        return self.spawn("langrun", self.program, *arguments, env=env, stderr=None, text=True)

    def until_pause(self, child: "subprocess.Popen[str]") -> list[str]:
        assert child.stdout
        lines: list[str] = []
        while (line := child.stdout.readline()) != "paused\n":
            self.assertTrue(line, lines)
            lines.append(line.strip())
        return lines

    def finish(self, child: "subprocess.Popen[str]") -> list[str]:
        output, _ = child.communicate("\n", timeout=harness.TIMEOUT_SECONDS)
        self.assertEqual(child.returncode, 0)
        return output.splitlines()

    def assert_lines(self, lines: list[str], *patterns: str) -> None:
        self.assertEqual(len(lines), len(patterns), lines)
        for line, pattern in zip(lines, patterns):
            self.assertRegex(line, pattern)
