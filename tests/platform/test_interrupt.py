"""Signals, terminals and standard streams that do not move, as another process brings them about."""

import os
import select
import signal
import time
from pathlib import Path

import children
import harness


class Interrupted(harness.Case):
    def start(self, how, ignored=(), terminal=False, source="interrupt.src", **streams):
        def prepare():
            (children.adopt_terminal if terminal else children.heed_signals)()
            for number in ignored:
                signal.signal(number, signal.SIG_IGN)

        unit = self.write(Path(source).stem + ".bc", harness.unit_of(Path(__file__).parent / source))
        return self.spawn("langrun", unit.name, how, preexec_fn=prepare, start_new_session=True, **streams)

    def start_at_terminal(self, how):
        ours, theirs = os.openpty()
        keyboard = open(ours, "r+b", buffering=0)
        self.addCleanup(keyboard.close)
        child = self.start(how, terminal=True, stdin=theirs, stdout=theirs)
        os.close(theirs)
        self.hear(child, b"ready\n")
        return child, keyboard

    def hear(self, child, end):
        said = b""
        while not said.endswith(end):
            self.assertTrue(select.select([child.stderr], [], [], harness.TIMEOUT_SECONDS)[0], said)
            byte = os.read(child.stderr.fileno(), 1)
            self.assertTrue(byte, said)
            said += byte
        return said

    def check_end(self, child, status, cleaned=True):
        self.assertEqual(child.wait(harness.TIMEOUT_SECONDS), status)
        self.assertEqual(child.stderr.read(), b"cleaned\n" if cleaned else b"")
        self.assertFalse(cleaned and (self.folder / "partial").exists())

    def status_of(self, number):
        """Wine gives the low byte of STATUS_CONTROL_C_EXIT, and Windows has no SIGPIPE."""
        return {signal.SIGINT: 0x3A, signal.SIGPIPE: 141}[number] if self.target.windows else -number


class Everywhere(Interrupted):
    targets = harness.EVERYWHERE

    def test_ctrl_c_runs_defers(self):
        for how in ("sleep", "read", "check"):
            with self.subTest(how):
                child, keyboard = self.start_at_terminal(how)
                keyboard.write(b"\x03")
                self.check_end(child, self.status_of(signal.SIGINT))

    def test_a_second_ctrl_c_ends_it_at_once(self):
        child, keyboard = self.start_at_terminal("linger")
        keyboard.write(b"\x03")
        self.hear(child, b"lingering\n")
        keyboard.write(b"\x03")
        child.wait(4)  # or else it is the five seconds that have ended it
        self.check_end(child, self.status_of(signal.SIGINT), cleaned=False)

    def test_a_closed_output_runs_defers(self):
        for how in ("print", "print in a task", "print in a worker"):
            with self.subTest(how):
                child = self.start(how)
                self.hear(child, b"ready\n")
                child.stdout.readline()
                child.stdout.close()
                self.check_end(child, self.status_of(signal.SIGPIPE))
                self.assertFalse((self.folder / "share").exists())

    def test_a_blocked_output_holds_up_only_its_writer_and_loses_nothing(self):
        child = self.start("blocked")
        count = int(self.hear(child, b"\n"))
        self.assertEqual(child.stdout.read().split(), [b"%d" % n for n in range(1, count + 1)] + [b"end"])

    def test_a_cancelled_read_of_the_input_loses_nothing(self):
        child = self.start("input")
        child.stdin.write(b"half")
        child.stdin.flush()
        self.hear(child, b"ready\n")
        self.assertEqual(child.communicate(b" a line", harness.TIMEOUT_SECONDS)[0], b"half a line\n")

    def test_cancelled_waits_leave_nothing_behind(self):
        if not os.path.isdir("/proc/self/task"):
            self.skipTest("this system does not list what a process holds")
        child = self.start("rounds", source="../library/platform/task_waits.src")
        process, counts = Path("/proc", str(child.pid)), []
        for _ in range(2):
            self.hear(child, b"ready\n")
            # Wine gives pipes to each thread, and the pools may still be growing.
            held = [os.path.realpath(link) for link in (process / "fd").iterdir()]
            counts.append(sum("pipe:" not in name for name in held))
            self.assertEqual((process / "task" / str(child.pid) / "children").read_text(), "")
            self.assertLess(len(list((process / "task").iterdir())), 20)
            child.stdin.write(b"\n" if len(counts) == 1 else b"")
            child.stdin.flush()
        child.stdin.close()
        self.assertEqual(child.wait(harness.TIMEOUT_SECONDS), 0)
        self.assertLessEqual(counts[1], counts[0])


class Posix(Interrupted):
    targets = harness.POSIX

    def start_ready(self, how, **options):
        child = self.start(how, **options)
        self.hear(child, b"ready\n")
        return child

    def test_each_signal_ends_it_as_itself(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number):
                child = self.start_ready("sleep")
                child.send_signal(number)
                self.check_end(child, -number)
                self.assertEqual(child.stdout.read(), b"cleaning\n")

    def test_the_last_of_several_calls_ends_it(self):
        for how in ("main and a task", "main and a worker", "two workers", "in a worker too"):
            with self.subTest(how):
                child = self.start_ready(how)
                child.terminate()
                self.check_end(child, -signal.SIGTERM)

    def test_a_closed_output_reaches_past_the_call_in_a_worker(self):
        child = self.start_ready("print in a guarded worker")
        child.stdout.close()
        self.check_end(child, -signal.SIGPIPE)

    def test_a_closed_terminal_runs_defers(self):
        child, keyboard = self.start_at_terminal("sleep")
        keyboard.close()
        self.check_end(child, -signal.SIGHUP)

    def test_a_blocked_writer_is_cancelled(self):
        child = self.start_ready("print")
        child.stdout.readline()
        child.terminate()
        self.check_end(child, -signal.SIGTERM)

    def test_a_child_does_not_outlive_it(self):
        child = self.start_ready("child")
        child.terminate()
        self.check_end(child, -signal.SIGTERM)
        self.assertRaises(ProcessLookupError, os.kill, int((self.folder / "pid").read_text()), 0)

    def test_an_ignored_signal_stays_ignored(self):
        for how in ("sleep", "after"):
            with self.subTest(how):
                child = self.start_ready(how, ignored=[signal.SIGHUP])
                child.send_signal(signal.SIGHUP)
                child.terminate()
                self.check_end(child, -signal.SIGTERM, cleaned=how == "sleep")


class Grace(Interrupted):
    def test_a_program_that_never_waits_has_five_seconds(self):
        child = self.start("spin")
        self.hear(child, b"ready\n")
        start = time.monotonic()
        child.terminate()
        self.check_end(child, -signal.SIGTERM, cleaned=False)
        self.assertGreater(time.monotonic() - start, 4.9)
