"""Random well-typed programs end the same way as machine code as they do in the plain interpreter."""

import shutil
from pathlib import Path

import harness

HERE = Path(__file__).parent


class Differential(harness.Case):
    targets = (harness.NATIVE, "linux-aarch64", "linux-powerpc")

    def compare(self, mode, command, few, many):
        for source in HERE.glob("*.src"):
            shutil.copy(source, self.folder)
        self.call("langc", "compare.src", on=harness.native)
        slowed = self.target.traits & {"emulated", "stress", "sanitized"}
        count = many if harness.ALL and not slowed else few
        self.call(
            "langrun",
            "compare.bc",
            mode,
            "0",
            str(count),
            harness.native.path("langc"),
            *self.target.runner,
            self.target.path(command),
            on=harness.native,
            stdout=f"{count} programs, 0 differences\n",
        )

    def test_no_program_differs(self):
        self.compare("alone", "langrun", 40, 300)

    def test_no_program_differs_when_other_calls_run_in_its_pauses(self):
        self.compare("interleaved", "tests/differential/interleave", 20, 100)
