"""What the programs in this folder cannot say in their comments."""

import random

import harness
import programs


class HeapLimit(harness.Case):
    skip = ("stress",)

    def check(self, source, limit, **checks):
        unit = self.compile(source).name
        for pace, options in programs.PACES:
            with self.subTest(pace=pace, options=options):
                self.call("langrun", "--max-heap", limit, *options, unit, env={"LANGRUN_JIT": pace},
                          timeout=30, **checks)

    def test_a_stack_that_overflowed_is_given_back(self):
        self.check("""
            fn down(n: int) -> int { down(n + 1) + 1 }
            fn main() {
                try { down(0) } catch e: StackOverflow { print("caught") }
                let kept = List.make(1000, |i| List.filled(5000, i))
                print(kept.len())
            }
        """, "60M", stdout="caught\n1000\n")

    def test_waiting_tasks_give_back_stack_that_they_have_left(self):
        self.check("""
            import std.task
            fn down(n: int) -> int { if n == 0 { 0 } else { down(n - 1) + 1 } }
            fn main() {
                let gate = task.Channel<int>(0)
                let all = List.make(40, |_| task.spawn(|| down(30000) + (gate.receive() ?? down(10))))
                task.spawn(|| 0).join()
                gate.close()
                print(all.map(|one| one.join()).sum())
            }""", "6M", stdout="1200400\n")

    def test_traces_of_caught_errors_are_collected(self):
        self.check("""
            enum Stop: Error { Now, fn message(self) -> string { "stop" } }
            var left = 0
            fn leave() { defer { left += 1 }; throw Stop.Now }
            fn main() {
                for _ in 0..200000 { try { leave() } catch _ { } }
                print(left)
            }""", "2M", stdout="200000\n")

    def test_garbage_does_not_count(self):
        self.check("""
            fn main() {
                var kept = [0]
                for i in 0..100 { kept = List.filled(if i % 2 == 0 { 100000 } else { 1000 }, i) }
                print(kept.len())
            }""", "4M", stdout="1000\n")

    def test_objects_and_stacks_count_and_the_end_cannot_be_caught(self):
        for growth in ("while true { chain = Link(Some(chain)) }",
                       "let items = [0]; while true { items.push(1) }",
                       "dive()"):
            self.check(f"""
                record Link {{ next: Link? }}
                var chain = Link(None)
                fn dive() -> int {{ dive() + 1 }}
                fn main() {{ try {{ {growth} }} catch _ {{ print("caught") }} }}
                """, "2M", status=1, stdout="", stderr="the heap has passed its limit")


class Hoisting(harness.Case):
    def test_an_option_that_is_read_back_is_tested_before_it_is_used(self):
        """Whether the stores in between make the compiler forget the tag, but not the value, is a matter of hashes."""
        fields, dice, count = [f"field{i}" for i in range(40)], random.Random(1), 60
        functions = "".join(f"""
            record Holder{i} {{ var pair: (string, int)? = None }}
            fn run{i}(pair: (string, int)?) -> int {{ f{i}([Holder{i}()], Other(), pair) }}
            fn f{i}(holders: [Holder{i}], other: Other, pair: (string, int)?) -> int {{
                var total = 0
                for holder in holders {{
                    holder.pair = pair
                    {"; ".join(f"other.{field} = total" for field in dice.sample(fields, 8))}
                    if let (text, _) = holder.pair {{ total += text.len() }}
                }}
                total
            }}""" for i in range(count))
        unit = self.compile(f"""
            record Other {{ {", ".join(f"var {field}: int = 0" for field in fields)} }}
            {functions}
            fn main() {{
                let all = [{", ".join(f"run{i}" for i in range(count))}]
                print(all.map(|f| f(Some(("a", 1))) + f(None)).sum())
            }}""").name
        for options in ([], ["--no-jit"]):
            self.call("langrun", *options, unit, env={"LANGRUN_JIT": "eager"}, stdout=f"{count}\n")


HOT = """
interface Shape { fn size(self) -> int }
record Square: Shape { side: int, fn size(self) -> int { self.side } }
record Word: Shape { text: string, fn size(self) -> int { self.text.len() } }

fn checked(n: int) -> int {
    var cleaned = 0
    defer { cleaned += 1 }
    [3, 3, 3][n % 4]
}

pub fn work(rounds: int) -> int {
    let shapes: [Shape] = []
    var total = 0
    for i in 0..rounds {
        shapes.push(Square(i))
        shapes.push(Word(str(i)))
        total += try { checked(i) } catch _: IndexError { 3 }
    }
    shapes.fold(total, |sum, shape| sum + shape.size())
}

pub fn spin() { while true { } }
pub fn spin_catching() { while true { try { checked(3) } catch _ { } } }

fn fork(depth: int) -> int { if depth == 0 { 1 } else { fork(depth - 1) + fork(depth - 1) } }
pub fn branch_out() -> int { fork(60) }
"""


class Compiling(harness.Case):
    """See compiling.c."""

    targets = (harness.NATIVE, harness.WINDOWS, "linux-aarch64", "linux-powerpc")

    def setUp(self):
        super().setUp()
        self.write("hot.src", HOT)
        self.call("langc", "-c", "hot.src", on=harness.native)

    def test_the_interpreter_serves_where_executable_memory_is_refused(self):
        self.call("tests/vm/compiling", "refusal")

    def test_a_budget_stops_compiled_code_and_lets_it_go_on(self):
        self.call("tests/vm/compiling", "budget")

    def test_any_allocation_may_fail(self):
        slowed = self.target.traits & {"emulated", "stress", "win32"}
        self.call("tests/vm/compiling", "allocation", "53" if slowed else "3" if harness.ALL else "17")
