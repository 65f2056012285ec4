"""Runs mutate.src on the modules of tools/project, in one process."""

import re
import shutil
from pathlib import Path

import harness


class Mutations(harness.Case):
    skip = ["stress"]

    def test_damaged_files_are_read_or_refused(self):
        shutil.copytree(harness.ROOT / "tools/project", self.folder / "project")
        shutil.copy(Path(__file__).with_name("mutate.src"), self.folder)
        host = self.folder / "project/host.src"
        host.write_text(re.sub(r"(?m)^pub extern (fn .*)", r'pub \1 { fail("no host") }', host.read_text()))
        self.call("lang", "run", "mutate.src", "20000" if harness.ALL else "2000")
