"""What `langrun --profile` and `--folded` charge time to."""

import re

import harness

PHASES = """
import std.hash
import std.os
import std.time

record Link { next: Link? }

fn spin(rounds: int) -> int {
    var x = 0
    for i in 0..rounds { x = (x * 31 + i) % 1000 }
    x
}

fn count() -> int { spin(100_000) + 1 }

fn digest(text: string) -> int { hash.sha256(text).len() }

fn chain() -> int {
    var first = Link(None)
    for _ in 0..50_000 { first = Link(Some(first)) }
    if first.next.is_some() { 1 } else { 0 }
}

fn main() {
    let (text, seconds) = ("a".repeat(1 << 20), os.args()[0].to_float()!)
    for phase in [count, || digest(text), chain] {
        let end = time.monotonic() + seconds
        while time.monotonic() < end { assert(phase() > 0) }
    }
    print("done")
}
"""
# Inlined functions, primitives and the collector all have their own names, under their callers.
STACKS = [r"app.main;app.count;app.spin", r"app.main;app.digest;std.hash.sha256;\S*sha_append",
          r"app.main;app.chain;\(collector\)"]


class Profile(harness.Case):
    targets = (harness.NATIVE, harness.WINDOWS, "linux-aarch64")
    skip = ("stress",)

    def profile(self, seconds, *options):
        result = self.call("langrun", *options, "--profile", "--folded", "stacks", "app.bc", str(seconds),
                           stdout="done\n")
        folded = (self.folder / "stacks").read_text().replace("app.main;app.main;", "app.main;")
        return result.stderr, [stack for stack in STACKS if not re.search(rf"^{stack} \d+$", folded, re.MULTILINE)]

    def test_names(self):
        self.compile(PHASES)
        for options in (), ("--no-jit",):
            # Samples come by time, so a busy machine may need a longer run to take one of each kind.
            for seconds in 0.05, 0.25, 1, 5:
                table, missing = self.profile(seconds, *options)
                if not missing:
                    break
            self.assertEqual(missing, [])
            self.assertRegex(table, r"^ +self +ms +total +ms +function\n")
            self.assertRegex(table, r"\n +[\d.]+% +[\d.]+ +[\d.]+% +[\d.]+  app.spin\n")

    def test_a_file_that_cannot_be_written(self):
        self.compile("fn main() {}")
        self.call("langrun", "--folded", "absent/stacks", "app.bc", status=1, stderr="cannot write absent/stacks")
        self.write("app.src", "")
        for name in ("app.src", "app.bc"):
            self.call("langrun", "--folded", name, "app.bc", status=2, stderr="would pass for a source or a unit")


class Traces(harness.Case):
    def test_a_recursion_reads_the_same_under_the_profiler(self):
        self.compile("""
            fn f(n: int) -> int {
                if n == 0 { return 1 / n }
                [n].iter().map(|k| k).fold(0, |a, k| a + k) + [n].map(|k| f(k - 1))[0]
            }
            fn main() { print(f(20)) }""")
        plain = self.call("langrun", "app.bc", status=1, stderr="more times")
        profiled = self.call("langrun", "--folded", "stacks", "app.bc", status=1, env={"LANGRUN_JIT": "hasty"})
        self.assertEqual(profiled.stderr, plain.stderr)
