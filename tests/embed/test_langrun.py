"""langrun's own command line, and how it reports the end of a program."""

import os
import subprocess
import sys
from pathlib import Path

import harness

ARGUMENTS = "import std.os\nfn main() { print(os.args()) }"
BUSY = """
fn main() { print(spin(3_000_000)) }
fn spin(rounds: int) -> int {
    var x = 0
    for i in 0..rounds { x = (x * 31 + i) % 1000 }
    x * 0
}
"""


class Langrun(harness.Case):
    def test_everything_after_the_program_is_its_own(self):
        self.compile(ARGUMENTS)
        self.call("langrun", "--safe", "--", "app.bc", "--help", "--", "", "-L", stdout='["--help", "--", "", "-L"]\n')

    def test_bad_usage(self):
        for *words, message in [
            ("no program",),
            ("--fast", "app.bc", "no option --fast"),
            ("--max-heap", "needs a value"),
            ("--max-heap", "12x", "app.bc", "`12x`"),
            ("--max-heap=0", "app.bc", "`0`"),
            ("--max-heap", "99999999999999999999", "app.bc", "takes a size"),
            ("--check", "--platform", "amiga", "app.bc", "`amiga`"),
            ("--platform", "win32", "app.bc", "needs --check"),
        ]:
            self.call("langrun", *words, status=2, stdout="", stderr=message)

    def test_a_unit_runs_under_any_file_name(self):
        self.compile("fn main() -> int { 7 }").rename(self.folder / "other name")
        self.call("langrun", "other name", status=7)

    def test_nothing_runs_without_a_main_or_a_host_function(self):
        noisy = 'let x = print("ran")\n'
        self.run_source(noisy, status=125, stdout="", stderr="no `fn main`")
        self.run_source(noisy + "extern fn f()\nfn main() {}", status=125, stdout="", stderr=["app.src:2", "app.f"])

    def test_check_and_trace_link(self):
        self.compile("pub fn f() {}", "libs/lib")
        self.write("app.src", 'import lib\nlet x = print("ran")\nfn main() { lib.f() }')
        self.call("langc", "app.src", "-I", "libs")
        self.call("langrun", "--check", "app.bc", status=125, stderr=["cannot link app.bc\n", "app.src:1", "lib"])
        result = self.call("langrun", "--check", "--trace-link", "-Llibs", "app.bc", stdout="")
        self.assertRegex(result.stderr, r"std.core +built in\nlib +libs/lib.bc\napp +app.bc\n")

    def test_an_uncaught_error_has_its_type_message_and_trace(self):
        source = 'fn main() {\n print("before")\n [1].map(|i| f(i))\n}\nfn f(i: int) -> int {\n [0][i]\n}'
        result = self.run_source(source, status=1, stdout="before\n")
        self.assertRegex(result.stderr, r"^langrun: uncaught IndexError: index 1 .*\n  at app.f \(app.src:6\)\n"
                                        r"  at app.\S+ \(app.src:3\)\n  at app.main \(app.src:3\)\n$")

    def test_a_trace_shows_recursion_once(self):
        source = "fn f(n: int) -> int { g(n) + 1 }\nfn g(n: int) -> int { 1 / n + f(n - 1) }\nfn main() { f(%d) }"
        cycle = "  at app.g (app.src:2)\n  at app.f (app.src:1)\n"
        self.run_source(source % 9, status=1,
                        stderr=f"zero\n{cycle}  and the same 2 calls 9 more times\n  at app.main (app.src:3)\n")
        result = self.run_source(source % -1, status=1, stderr="StackOverflow")
        self.assertRegex(result.stderr, r"overflow\n(  at .*\n){2}  and \d{6,} more calls\n$")

    def test_max_heap(self):
        self.compile("fn main() {\n let all: [[int]] = []\n while true { all.push(List.filled(100, 0)) }\n}")
        self.call("langrun", "--max-heap", "8M", "app.bc", status=1, stderr="heap")

    def test_perf_map(self):
        if sys.platform != "linux":
            self.skipTest("perf is Linux's")
        self.compile(BUSY)
        with subprocess.Popen([self.target.path("langrun"), "app.bc"], cwd=self.folder, stdout=subprocess.DEVNULL,
                              env={**os.environ, "LANGRUN_PERF_MAP": "1"}) as process:
            names = Path(f"/tmp/perf-{process.pid}.map")
        self.addCleanup(names.unlink)
        if not (text := names.read_text()):
            self.skipTest("this build has no JIT")
        self.assertRegex(text, r"^[0-9a-f]+ [0-9a-f]+ lang.stubs\n([0-9a-f]+ [0-9a-f]+ app.spin\n)")
