"""What the programs beside this cannot state for themselves: limits, shortages, output and data races."""

import resource
from pathlib import Path

import harness

HERE = Path(__file__).parent


class Workers(harness.Case):
    targets = harness.EVERYWHERE

    def test_lines_do_not_mix(self):
        result = self.run_source("""
            import std.worker

            fn shout(letter: string) {
                for size in [3, 5000, 40000, 70000] {
                    for _ in 0..20 { print(letter.repeat(size)) }
                }
            }

            fn main() {
                let others = ["a", "b", "c"].map(|letter| worker.spawn(|| shout(letter)))
                shout("d")
                for other in others { other.join() }
            }""")
        wanted = [letter * size for letter in "abcd" for size in (3, 5000, 40000, 70000) for _ in range(20)]
        self.assertTrue(sorted(result.stdout.splitlines()) == wanted)

    def test_lines_that_are_written_in_pieces_do_not_mix(self):
        unit = self.compile("""
            import std.io
            import std.worker

            fn shout(letter: string) {
                io.write(letter.repeat(30))
                for _ in 0..5000 { io.write("${letter.repeat(40)}\\n${letter.repeat(30)}") }
                print(letter.repeat(40))
            }

            fn main() {
                let others = ["a", "b"].map(|letter| worker.spawn(|| shout(letter)))
                shout("c")
                for other in others { other.join() }
            }""")
        wanted = [letter * 70 for letter in "abc" for _ in range(5001)]
        for reader in "cat", "sleep 0.5; cat":
            command = ["sh", "-c", f'"$@" | ({reader})', "sh", *self.target.command("langrun"), unit.name]
            result = harness.execute(command, cwd=self.folder, env=self.target.environment())
            self.assertTrue(sorted(result.stdout.splitlines()) == wanted, reader)

    def test_the_heap_limit_ends_only_the_worker(self):
        unit = self.compile("""
            import std.worker

            fn main() {
                let hog = worker.spawn(|| {
                    let kept: [string] = []
                    while true { kept.push("x".repeat(1000)) }
                })
                try { hog.join() } catch e: worker.Failed { print(e.reason) }
            }""")
        self.call("langrun", "--max-heap", "4000000", unit.name,
                  stdout="out of memory: the heap has passed its limit of 4000000 bytes\n")

    def test_the_end_of_main_flushes_a_workers_files(self):
        self.run_source("""
            import std.fs
            import std.worker

            fn main() {
                let written = worker.Channel<()>(1)
                worker.spawn(|| {
                    fs.create("log").write("kept")
                    written.close()
                    while true {}
                })
                written.receive()
            }""")
        self.assertEqual((self.folder / "log").read_text(), "kept")


class System(harness.Case):
    skip = ("win32",)

    def test_assets_and_c_functions(self):
        self.write("assets/greeting", "hello")
        self.run_source("""
            import std.assets
            import std.c
            import std.worker

            extern? "c" fn abs(n: c.int) -> c.int

            fn size(n: int) -> int { try { abs(n) } catch _: c.Missing { -n } }

            fn main() {
                print(worker.map(List.make(200, |i| -i), |n| "${assets.text("greeting")} ${size(n)}").last())
            }""", stdout='Some("hello 199")\n')

    def test_running_out_of_descriptors_can_be_caught(self):
        unit = self.compile("""
            import std.time
            import std.worker

            fn main() {
                let hold = worker.Channel<()>()
                let all = List.make(40, |_| worker.spawn(|| hold.receive()))
                while !all.any(|one| one.is_done()) { time.sleep(0.001) }
                hold.close()
                let endings = all.map(|one| try { str(one.join()) } catch e: worker.Failed { e.reason })
                print(endings.to_set().to_list().sorted())
            }""")
        result = harness.execute(self.target.command("langrun") + [unit],
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)))
        self.assertEqual(result.stdout, '["None", "cannot start an event loop: too many open files"]\n', result)


class ThreadSanitizer(harness.Case):
    slow = True

    def test_no_program_here_has_a_race(self):
        langrun = harness.built("threads").build / "langrun"
        for source in sorted(HERE.glob("*.src")):
            with self.subTest(source.name):
                text = source.read_text()
                result = harness.execute([langrun, self.compile(text, source.stem)], timeout=300)
                self.assertNotIn("ThreadSanitizer", result.stderr)
                wanted = [line.split("// expect: ")[1] for line in text.splitlines() if "// expect: " in line]
                self.assertEqual(result.stdout.splitlines(), wanted, result)
