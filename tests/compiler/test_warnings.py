"""What the commands do with warnings, and with a failed `assert`. tests/language/warnings has the kinds."""

import itertools
import random
import re

import harness

CARELESS = 'fn main() {\n    let text = " a "\n    text.trim()\n    print(text)\n}\ntest "passes" {}\n'
WARNING = ("app.src:3:10: warning: the result of `trim` is unused, and the call changes nothing: "
           "assign the result, or remove the call\n    text.trim()\n         ^\n")


class Commands(harness.Case):
    def files(self):
        return sorted(path.name for path in self.folder.rglob("*"))

    def test_each_prints_them_and_succeeds(self):
        self.write("app.src", CARELESS)
        for command in (["lang", "check"], ["lang", "check", "app.src"], ["lang", "test"]):
            self.assertEqual(self.call(*command).stderr, WARNING)
        self.assertEqual(self.files(), ["app.src"])
        self.assertEqual(self.call("langc", "app.src").stderr, WARNING)
        self.call("langrun", "app.bc", stdout=" a \n")

    def test_run_is_silent(self):
        self.write("app.src", CARELESS)
        self.assertEqual(self.call("lang", "run", "app.src", stdout=" a \n").stderr, "")
        self.call("lang", "run", "--strict", "app.src", status=2)

    def test_strict_makes_errors_and_no_unit(self):
        self.write("app.src", CARELESS)
        for command in (["langc"], ["langc", "-c"], ["lang", "check"], ["lang", "test"]):
            result = self.call(*command, "--strict", "app.src", status=1)
            self.assertEqual(result.stderr, WARNING.replace("warning", "error"))
        self.assertEqual(self.files(), ["app.src"])

    def test_a_unit_that_is_up_to_date_is_judged_again_but_not_written(self):
        self.write("lib.src", "pub fn f() { let idle = 1 }")
        self.write("app.src", "import lib\nfn main() { lib.f() }")
        self.call("langc", "app.src", stderr="`idle`")
        before = (self.folder / "lib.bc").stat()
        self.call("langc", "app.src", stderr="`idle`")
        self.call("langc", "--strict", "app.src", status=1, stderr="`idle`")
        self.assertEqual(self.call("langc", "-c", "--strict", "app.src").stderr, "")
        self.assertEqual((self.folder / "lib.bc").stat().st_ino, before.st_ino)

    def test_a_change_to_a_body_alone_can_bring_a_warning(self):
        self.write("app.src", "import outer\nfn main() {\n    outer.f()\n}")
        self.write("outer.src", "import inner\npub fn f() -> int { inner.g() }")
        for body, status in [("print(1); 1", 0), ("1", 1), ("print(2); 1", 0)]:
            self.write("inner.src", f"pub fn g() -> int {{ {body} }}")
            self.call("langc", "--strict", "app.src", status=status)

    def test_the_primitives_of_an_optional_library(self):
        self.write("app.src", 'import std.unicode\nfn main() {\nunicode.lower("A")\nunicode.normalize("a")\n}')
        self.call("lang", "check", stderr=["`lower` is unused", "`normalize` is unused"])

    def test_a_library_without_sources(self):
        self.write("libs/lib.src", "pub fn pure(n: int) -> [int] { [n] }\npub fn loud() -> int { print(1); 1 }")
        self.write("libs/front.src", "pub import lib.{pure}")
        self.call("langc", "libs/front.src")
        for source in self.folder.glob("libs/*.src"):
            source.unlink()
        self.write("app.src", "import lib\nimport front\nfn main() {\nlib.pure(1)\nlib.loud()\nfront.pure(1)\n}")
        found = re.findall(r"app.src:(\d+):\d+: warning", self.call("langc", "-I", "libs", "app.src").stderr)
        self.assertEqual(found, ["4", "6"])

    def test_one_variant_does_not_speak_for_the_others(self):
        self.write("sys.src", "pub fn prepare(mode: int) -> bool { true }")
        self.write("sys.win32.src", "pub fn prepare(mode: int) -> bool { print(mode); true }")
        self.write("app.src", "import sys\nfn main() { sys.prepare(1) }")
        self.call("lang", "check", "--strict")

    def test_check_reads_tests_and_folders_and_tells_each_thing_once(self):
        self.write("src/lib.src", "pub fn f() { let idle = 1 }")
        for name in ("a", "b"):
            self.write(f"src/{name}.src", f'import lib\ntest "t" {{ lib.f(); let {name} = 1 }}')
        for command in ("check", "test"):
            found = re.findall(r"warning: `(\w+)`", self.call("lang", command, "src").stderr)
            self.assertEqual(found, ["idle", "a", "b"])
        self.write("src/c.src", 'test "t" { missing() }')
        self.call("lang", "check", "src", status=1, stderr="unknown name `missing`")
        self.call("lang", "check", "absent.src", status=1, stderr="absent.src")

    def test_compiling_the_tests_changes_no_verdict(self):
        source = self.write("unused.src", (harness.ROOT / "tests/language/warnings/unused.src").read_bytes())
        self.assertEqual(self.call("lang", "check", source).stderr, self.call("langc", source).stderr)

    def test_an_error_hides_them(self):
        self.write("app.src", "fn main() { let idle = 0755; missing() }")
        self.assertNotIn("warning", self.call("langc", "app.src", status=1).stderr)

    def test_long_chains_and_long_matches(self):
        count = 5000
        chain = "".join(f"fn f{i}() -> int {{ f{i + 1}() }}\n" for i in range(count))
        arms = "".join(f"{i % count} => {{}}\n" for i in range(count + 1))
        self.write("app.src", f"fn main() {{\nf0()\nmatch 1 {{\n{arms}_ => {{}}\n}}\n}}\n{chain}"
                              f"fn f{count}() -> int {{ 1 }}")
        found = re.findall(r"app.src:(\d+):\d+: warning", self.call("langc", "app.src").stderr)
        self.assertEqual(found, ["2", str(count + 4)])


class OurSources(harness.Case):
    """The build refuses a warning in the standard library, and test_docs.py one in the manual."""

    def test_have_none(self):
        folders = [harness.ROOT / name for name in ("examples", "bench", "tests/kit")]
        self.assertEqual(self.call("lang", "check", "--strict", *folders).stderr, "")
        self.call("lang", "new", "fresh")
        self.call("lang", "check", "--strict", "fresh")

    def test_the_boot_compiler_is_strict(self):
        if not self.target.path("langboot").exists():
            self.skipTest("this build has no boot compiler")
        self.write("part.src", "module std.part\nfn idle() {}\n")
        core = sorted((harness.ROOT / "stdlib/core").glob("core*.src"))
        self.call("langboot", "units", "part.src", "--using", *core, status=1, stdout="", stderr="`idle` is unused")


class Asserts(harness.Case):
    def failure(self, body, declarations=""):
        """The lines between the test's name and its trace."""
        self.write("app.src", f'{declarations}\ntest "t" {{\n{body}\n}}\n')
        lines = self.call("lang", "test", "app.src", status=1).stdout.splitlines()
        start = next(i for i, line in enumerate(lines) if line.startswith("FAIL"))
        return [line.strip() for line in lines[start + 1:-1] if not re.search(r"\.src:\d", line)]

    def test_each_comparison_shows_both_sides(self):
        for left, operator, right in [("1", "==", "2"), ('"a"', "!=", '"a"'), ("2.5", "<", "1.0"), ("[2]", "<=", "[1]"),
                                      ('(1, "a")', ">", '(1, "b")'), ("false", ">=", "true"),
                                      ("Some(1)", "==", "None"), ("R(n: 1)", "===", "R(n: 1)")]:
            source = f"assert({left} {operator} {right})"
            self.assertEqual(self.failure(source, "record R { n: int }"),
                             ["uncaught Failure: assertion failed", source, f"left:  {left}", f"right: {right}"])

    def test_any_other_shows_its_source_and_its_text(self):
        source = 'assert(["(", "${(1)}"].is_empty() && true, "why")'
        self.assertEqual(self.failure(source + " // note"), ["uncaught Failure: why", source])

    def test_operands_are_evaluated_once_and_in_order(self):
        source = "assert(text: str(next()), cond: calls == next() + next())"
        self.assertEqual(self.failure(source, "var calls = 0\nfn next() -> int { calls += 1; calls }"),
                         ["uncaught Failure: 1", source, "left:  1", "right: 5"])
        self.assertEqual(self.failure("var n = 1\nassert(n == { n += 1; n })")[2:], ["left:  1", "right: 2"])

    def test_in_a_generic_helper_of_another_module(self):
        self.write("lib.src", "pub fn same<T>(a: T, b: T) { assert(a == b) }")
        self.call("langc", "lib.src")
        self.assertEqual(self.failure('lib.same("x", "y")', "import lib")[1:],
                         ["assert(a == b)", 'left:  "x"', 'right: "y"'])

    def test_a_cyclic_operand(self):
        body = "let ring = Ring()\nring.next = Some(ring)\nassert(ring === Ring())"
        self.assertEqual(self.failure(body, "record Ring { var next: Ring? = None }")[2:],
                         ["left:  (cannot be shown: stack overflow)", "right: Ring(next: None)"])

    def test_a_program_sees_the_usual_failure(self):
        self.write("app.src", """fn main() { assert(1 == 2) }
test "t" {
    let caught: Failure? = try { main(); None } catch e: Failure { Some(e) }
    if caught != Some(Failure("assertion failed")) || caught!.message() != "assertion failed" { fail("changed") }
}""")
        self.call("lang", "test", "app.src")
        self.assertNotIn("left", self.call("lang", "run", "app.src", status=1).stderr)


class Arms(harness.Case):
    """Random matches over a type small enough to try every value."""

    LISTS = [items for size in range(6) for items in itertools.product((False, True), repeat=size)]
    VALUES = list(itertools.product([None, *range(-1, 6)], LISTS))

    def number(self, dice):
        low, high = sorted(dice.choices(range(5), k=2))
        return dice.choice([("_", lambda n: True), ("None", lambda n: n is None), ("Some(_)", lambda n: n is not None),
                            (f"Some({low})", lambda n: n == low),
                            (f"Some({low}..={high})", lambda n: n in range(low, high + 1)),
                            (f"Some({low} | {high})", lambda n: n in (low, high))])

    def flags(self, dice):
        before, after = (dice.choices(["true", "false", "_"], k=dice.randrange(3)) for _ in range(2))
        rest = dice.random() < 0.6

        def matches(items):
            gap = len(items) - len(before) - len(after)
            words = before + ["_"] * gap + after
            return (gap >= 0 if rest else gap == 0) and all(w in ("_", str(i).lower()) for w, i in zip(words, items))

        return f"[{', '.join(before + ['..'] * rest + after)}]", matches

    def test_exactly_the_unreachable_ones_are_reported(self):
        dice = random.Random(1)
        lines, dead = ["pub fn f(subject: (int?, [bool]), guard: bool) {"], []
        while len(dead) < 80:
            left = self.VALUES
            lines.append("match subject {")
            for _ in range(8):
                (first, takes_first), (second, takes_second) = self.number(dice), self.flags(dice)
                guarded = dice.random() < 0.1
                lines.append(f"({first}, {second}){' if guard' * guarded} => {{}}")
                missed = [value for value in left if not (takes_first(value[0]) and takes_second(value[1]))]
                dead += [len(lines)] * (len(missed) == len(left))
                left = left if guarded else missed
            lines.append("_ => {} }")
            dead += [len(lines)] * (not left)
        self.write("app.src", "\n".join(lines) + "}")
        found = re.findall(r"app.src:(\d+):\d+: warning", self.call("langc", "app.src").stderr)
        self.assertEqual([int(line) for line in found], dead)
