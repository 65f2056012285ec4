"""`lang repl` and `lang run -e`."""

import os
import random
import select
import termios
import time
from pathlib import Path

import children
import harness


class Piped(harness.Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_declarations_and_values_persist(self):
        shown = ['3: int', '16: int', '(20, ["é", "x"]): (int, [string])', '"é": string', r'"{\"x\":3}": string',
                 '0', '1', 'Some(true): bool?', r'"a\nb": string', '']
        self.call("lang", "repl", stdout="\n".join(shown), input="""\ufeff1 + 2
let name = "é"
var (count, seen) = (1, [name])
count += 1; seen.push("x")
record Point { x: int, private y: int = 7 }
fn far(p: Point) -> int {\r
    p.x * p.y +
        count
}
far(Point(x: 2))
let count = count * 10
(count, seen)
name
import std.json
json.encode(Point(3))
for i in 0..2 { print(i) }
fn far(p: Point) -> bool { p.x > 5 } // replaced
[Point(9)].map(far).first()
`a
b`
""")

    def test_a_line_may_continue_the_one_before(self):
        self.call("lang", "repl", stdout="[4]: [int]\n2: int\n3: int\n", input="""let xs = [1, 2]
    .map(|x| x * 2)

    // the large ones
    .filter(|x| x > 2)
xs
if xs.
    is_empty() { 1 }
else { 2 }
try { xs[1] }
catch _: Failure { 0 }
catch _ { 3 }
""")

    def test_a_failure_changes_nothing_and_names_its_place(self):
        result = self.call("lang", "repl", stdout="1: int\n1: int\n", input="""let x = 1
let x = [1][x]
x
fn f() -> int {
    xx
}
f()
import absent
x)
x
(x +
""")
        for piece in "uncaught IndexError", "entry:2:5: error", "    xx\n    ^", "`f`", "absent", "entry:1:2: error":
            self.assertIn(piece, result.stderr)
        self.assertNotIn("repl.", result.stderr)

    def test_text_on_the_command_line(self):
        self.call("lang", "run", "-e", "let x = 6; x * 7", stdout="42: int\n")
        self.call("lang", "run", "-e", "import std.os; print(os.args())", "a", "-b", stdout='["a", "-b"]\n')
        self.call("lang", "run", "-e", "fn main() -> int { print(x); 4 }; let x = 1", stdout="1\n", status=4)
        self.call("lang", "run", "-e", "import std.os; os.exit(5)", status=5)
        self.call("lang", "run", "-e", 'print(1); let y = 2; fail("no"); print(y)', stdout="1\n", status=1, stderr="no")
        self.call("lang", "run", "-e", "let y = 2; z", status=1, stderr="-e:1:12: error")
        self.call("lang", "run", "-e", "print(1 +", status=1, stderr="-e:1: error: the text ends before")


class Modules(harness.Case):
    def test_those_of_the_folder(self):
        self.write("util.src", "import deep\npub fn f() -> deep.Deep { deep.Deep(hidden()) }\nfn hidden() -> int { 4 }")
        self.write("lib/deep.src", "pub record Deep { n: int }")
        self.write("bad.src", "pub fn f() { oops }")
        result = self.call("lang", "repl", "-I", "lib", stdout="Deep(n: 4): Deep\n5: int\n",
                           input="import bad\nimport util\nutil.f()\nutil.hidden()\nimport util.{f}\nf().n + 1\n")
        self.assertRegex(result.stderr, r"(?s)bad.src:1:14: error.*`hidden` is private")

    def test_those_of_the_project_and_its_packages(self):
        self.write("log/lang.toml", 'name = "log"\nversion = "1.0.0"\n')
        self.write("log/log.src",
                   "import util\npub record Line { text: string }\npub fn line() -> Line { Line(util.who) }")
        self.write("log/util.src", 'pub let who: string = "log"')
        self.write("app/lang.toml", 'name = "app"\nversion = "1.0.0"\n[needs]\nlog = { path = "../log" }\n')
        self.write("app/util.src", 'pub let who: string = "app"')
        self.write("app/inner/note.txt", "")
        self.call("lang", "repl", cwd=self.folder / "app/inner", stdout='("app", Line(text: "log")): (string, Line)\n',
                  input="import util\nimport log\n(util.who, log.line())\n")

    def test_a_worker_has_the_values_and_repeats_no_statement(self):
        text = 'import std.worker\nlet n = 6\nprint("once")\nfn f() -> int { n * 7 }\nworker.spawn(f).join()\n'
        self.call("lang", "repl", input=text, stdout="once\n42: int\n")
        self.call("lang", "run", "-e", text, stdout="once\n42: int\n")

    def test_an_entry_reads_the_same_input(self):
        self.call("lang", "repl", input="import std.io\nio.read_line()\ndata\n2\n",
                  stdout='Some("data"): string?\n2: int\n')

    def test_any_tokens_leave_it_running(self):
        words = 'let var fn x y = ( ) 1 + ; record R { } : int , . | import as "a" if else x.y test open enum pub'
        chance = random.Random(1)
        lines = [" ".join(chance.choices(words.split(), k=chance.randrange(1, 9))) for _ in range(300)]
        # More closing brackets than can be open end each entry.
        result = self.call("lang", "repl", input="".join(f"{line}\n{')' * 9}\n" for line in lines) + "6 * 7\n")
        self.assertTrue(result.stdout.endswith("42: int\n"), result)


class Terminal(harness.Case):
    def start(self):
        self.ours, theirs = os.openpty()
        self.addCleanup(os.close, self.ours)
        self.shown = b""
        process = self.spawn(
            "lang", "repl", stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True,
            env={"TERM": "xterm", "XDG_DATA_HOME": self.folder, "LC_ALL": "C.UTF-8"},
            preexec_fn=children.adopt_terminal)
        os.close(theirs)
        self.expect(b"> ")
        return process

    def expect(self, text):
        while text not in self.shown:
            self.assertTrue(select.select([self.ours], [], [], harness.TIMEOUT_SECONDS)[0], self.shown)
            self.shown += os.read(self.ours, 65536)
        self.shown = self.shown.split(text, 1)[1]

    def type(self, keys, *expected):
        # The editor shows its prompt before it takes the terminal.
        deadline = time.monotonic() + harness.TIMEOUT_SECONDS
        while termios.tcgetattr(self.ours)[3] & termios.ICANON and keys != b"\x03":
            self.assertLess(time.monotonic(), deadline, "the line editor has not started: is libedit installed?")
            select.select([], [], [], 0.005)
        os.write(self.ours, keys)
        for text in expected:
            self.expect(text)

    def test_editing_and_history(self):
        process = self.start()
        self.type('"é".len( * 21\x02\x02\x02\x02\x02)\n'.encode(), b"42: int", b"> ")
        self.type(b"[1,\n", b". ")
        self.type(b"2]\n", b"[1, 2]: [int]", b"> ")
        self.type(b"try { 7 }\n", b". ")
        self.type(b"catch _ { 0 }\n", b"7: int", b"> ")
        self.type(b"\x04")
        self.assertEqual(process.wait(), 0)
        self.start()
        self.type(b"\x1b[A" * 5 + b"\n", b"42: int")

    def test_ctrl_c_stops_the_entry_and_not_the_repl(self):
        self.start()
        self.type(b"import std.time; var n = 0\n", b"> ")
        self.type(b'print("go" + "ing"); while true { n += 1 }\n', b"going")
        self.type(b"\x03", b"interrupted", b"> ")
        self.type(b'defer { print("tidy" + "ing") }; print("go" + "ing"); time.sleep(600.0)\n', b"going")
        self.type(b"\x03", b"tidying", b"interrupted", b"> ")
        self.type(b"n >= 0\n", b"true: bool", b"> ")

    def test_ctrl_c_drops_what_was_typed(self):
        if not Path("/proc/self/stat").exists():
            self.skipTest("there is no /proc to tell when the editor waits")
        process = self.start()
        self.type(b"(1 +\n", b". ")
        self.type(b"abc", b"abc")
        # The editor misses it unless that is asleep in its read.
        harness.wait_until(lambda: Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()[0] == "S")
        self.type(b"\x03", b"> ")
        self.type(b"5\n", b"5: int")
