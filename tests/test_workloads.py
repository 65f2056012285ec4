"""The programs that bench/peers times still give the output that their twins in Go and Rust do."""

import runpy

import harness

shrink = runpy.run_path(str(harness.ROOT / "bench/sizes.py"))["shrink"]


class Workloads(harness.Case):
    skip = ("stress",)

    def test_at_a_small_size(self):
        folders = sorted((harness.ROOT / "bench/workloads").iterdir())
        self.assertTrue(folders)
        for folder in folders:
            source = (folder / "main.src").read_text(encoding="utf-8")
            self.assertNotEqual(shrink(source), source)
            self.run_source(shrink(source), stdout=(folder / "small.txt").read_text(encoding="utf-8"))
