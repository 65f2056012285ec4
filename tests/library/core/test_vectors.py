"""Vector code against its portable twin; see vectors.c."""

import harness


class Vectors(harness.Case):
    targets = (harness.NATIVE, harness.WINDOWS, "linux-aarch64")

    def test_each_gives_what_its_twin_does(self):
        self.call("tests/library/core/vectors")
