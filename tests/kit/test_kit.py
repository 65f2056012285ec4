"""The kit passes on each target, with nothing on PATH but what starts that target's programs, and it can fail."""

import gzip
import os
import shutil
import sys
from pathlib import Path

import harness


class Case(harness.Case):
    def make_kit(self):
        self.tool(sys.executable, Path(__file__).with_name("make"), harness.native.build, self.folder / "kit.tar.gz")


class Everywhere(Case):
    targets = harness.EVERYWHERE
    # These builds run the same programs without it.
    skip = ["stress", "sanitized"]

    def test_it_passes(self):
        self.make_kit()
        if self.target.name != harness.NATIVE or harness.ALL:
            words = ["--trait", "emulated"] if "emulated" in self.target.traits else []
        else:
            words = ["evolution/", "frozen/", "language/errors/"]
        tools = self.folder / "bin"
        tools.mkdir()
        for word in self.target.runner[:1]:
            (tools / word).symlink_to(shutil.which(word))
        path = os.environ["PATH"] if self.target.windows else tools
        result = self.call("langrun", "kit.tar.gz", *words, env={"PATH": path}, timeout=900)
        self.assertRegex(result.stdout, r"\A\d\d+ passed, 0 failed\n\Z")


class Failing(Case):
    skip = ["stress", "sanitized"]

    def test_it_reports_a_wrong_output_and_a_wrong_status(self):
        self.make_kit()
        archive = gzip.decompress((self.folder / "kit.tar.gz").read_bytes())
        archive = archive.replace(b"start\\n2 1", b"start\\n1 2")
        self.write("kit.tar", archive.replace(b'"status": 125', b'"status": 124'))
        result = self.call("langrun", "kit.tar", "runs-type-moved", "refused-var-dropped", "frozen/units", status=1)
        self.assertIn('line 2 of standard output is Some("2 1"), expected Some("1 2")', result.stdout)
        self.assertIn("status 125, expected 124", result.stdout)
        self.assertTrue(result.stdout.endswith("\n1 passed, 2 failed\n"), result)
