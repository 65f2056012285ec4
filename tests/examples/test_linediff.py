"""examples/linediff, packed as its README says, with its patches applied by `patch`."""

import random
import shutil

import harness


class LineDiff(harness.Case):
    skip = ("win32",)

    def setUp(self):
        super().setUp()
        for source in (harness.ROOT / "examples/linediff").glob("*.src"):
            self.write(f"tool/{source.name}", source.read_bytes())

    def test_its_own_tests_pass(self):
        sources = (harness.ROOT / "examples/linediff").glob("*.src")
        count = sum(source.read_text().count('\ntest "') for source in sources)
        self.assertGreater(count, 0)
        self.assertIn(f"\n{count} passed, 0 failed\n", self.call("lang", "test", "tool").stdout)

    def test_its_patch_turns_one_folder_into_the_other(self):
        self.call("lang", "pack", "tool/main.src", "--exe", "-o", "linediff")
        tool, chance = self.folder / "linediff", random.Random(1)
        self.write("a", "x  y\nz\n")
        self.write("b", "x y\r\n")
        self.call(tool, "-w", "--stat", "a", "b", status=1, stdout="b: +0 -1\n")
        self.call(tool, "a", "none", status=2, stderr="none")

        # The BSDs' own patch does not take all that GNU's takes.
        patcher = shutil.which("gpatch") or "patch"
        harness.need(patcher)
        if b"GNU patch" not in harness.execute([patcher, "--version"]).out:
            self.skipTest("GNU patch is not installed")
        for number in range(40):
            for side in chance.choice([["old"], ["new"]] + [["old", "new"]] * 4):
                text = "".join(chance.choices(["a\n", "a\n", "a\n", "é b\n", "\n", "c"], k=chance.randrange(1, 40)))
                self.write(f"{side}/in {number % 3}/{number}.txt", text)
        for context in ("1", "3"):
            shutil.copytree(self.folder / "old", self.folder / context)
            patch = self.call(tool, "-U", context, "old", "new", status=1).out
            self.tool(patcher, "-p1", "--fuzz=0", cwd=self.folder / context, input=patch)
            self.call(tool, context, "new", stdout="")
