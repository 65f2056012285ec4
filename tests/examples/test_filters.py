"""examples/filters, built as its README says."""

import shutil

import harness


class Filters(harness.Case):
    skip = ("win32", "stress")

    def test_plug_ins_under_an_executable(self):
        shutil.copytree(harness.ROOT / "examples/filters", self.folder, dirs_exist_ok=True)
        self.call("lang", "pack", "main.src", "--exe", "-o", "filters")
        for name in ("shout", "sign"):
            self.call("lang", "pack", f"{name}.src", "-o", f"{name}.tar.gz")
        tool = self.folder / "filters"
        self.call(tool, "shout.tar.gz", "sign.tar.gz=env", input="hello\n", env={"USER": "ada"}, stdout="ada: HELLO\n")
        self.call(tool, "sign.tar.gz", status=1, stdout="", stderr="calls std.os.env, which needs the right env")
