"""std.term through a pseudo-terminal, and the other things that a program knows of its process."""

import fcntl
import os
import re
import select
import signal
import struct
import termios

import children
import harness

PROGRAM = r"""
import std.io
import std.os
import std.process
import std.task
import std.term
import std.time

fn bars() {
    let tasks = ["one", "日本\x1b[2J", "x".repeat(99)].map(|label| task.spawn(|| {
        let bar = term.progress(label, total: 3000, bytes: true)
        defer { bar.finish(keep: label != "one") }
        for step in 0..3 {
            time.sleep(0.01)
            bar.add(1000)
            if label == "one" {
                io.write("step ")
                time.sleep(0.01)
                print(step)
            }
        }
    }))
    for each in tasks { each.join() }
}

// Ends the program in some way while another task is reading a password.
fn meanwhile(end: fn()) {
    task.spawn(|| term.password("secret: "))
    time.sleep(0.05)
    end()
}

fn main() {
    match os.args()[0] {
        "looks" => {
            print(term.size())
            print(term.Style(color: term.Color.Red, bold: true).paint("a\x1bb"))
            print(term.table([["日本", "1"], ["e\u{301}", "2"]], style: |row, _| term.Style(underline: row == 1)))
        }
        "bars" => bars()
        "stalled" => {
            let all = List.make(30, |i| term.progress("bar ${i}", total: 10))
            all[0].add(5)
            time.sleep(600.0)
        }
        "child" => {
            let bar = term.progress("bar")
            process.spawn(process.shell("echo first; echo second")).wait()
            bar.add()
            bar.finish()
        }
        "questions" => {
            let bar = term.progress("bar")
            print((term.ask("name\r: "), term.password("secret: "), term.confirm("sure?"), term.ask("more: ")))
            bar.finish(keep: false)
        }
        "password" => print(term.password("secret: "))
        "interruptible" => task.interruptible(|| print(term.password("secret: ")))
        "shielded" => task.interruptible(|| task.shield(|| print(term.password("secret: "))))
        "cancelled" => {
            let asker = task.spawn(|| term.password("secret: "))
            time.sleep(0.05)
            asker.cancel()
            print(term.ask("name: "))
        }
        "return" => meanwhile(|| {})
        "throw" => meanwhile(|| fail("no"))
        "exit" => meanwhile(|| os.exit(3))
        "exec" => meanwhile(|| process.exec(["true"]))
        _ => print(os.program())
    }
}
"""


class Session:
    """A program whose controlling terminal is 60 by 10."""

    def __init__(self, case, *arguments, env=None):
        self.ours, self.theirs = os.openpty()
        case.addCleanup(os.close, self.ours)
        case.addCleanup(os.close, self.theirs)
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", 10, 60, 0, 0))
        self.modes = termios.tcgetattr(self.ours)
        self.shown = b""
        self.process = case.spawn(
            "langrun", case.compile(PROGRAM).name, *arguments, stdin=self.theirs, stdout=self.theirs,
            stderr=self.theirs, env={"TERM": "xterm", "NO_COLOR": None, **(env or {})}, start_new_session=True,
            preexec_fn=children.adopt_terminal)

    def read(self, seconds):
        ready = select.select([self.ours], [], [], seconds)[0]
        if ready:
            self.shown += os.read(self.ours, 65536)
        return ready

    def await_text(self, text, count=1):
        while self.shown.count(text) < count:
            assert self.read(harness.TIMEOUT_SECONDS), self.shown

    def answer(self, prompt, text, count=1):
        self.await_text(prompt, count)
        os.write(self.ours, text)

    def end(self):
        for _ in range(harness.TIMEOUT_SECONDS * 100):
            if self.process.poll() is None:
                self.read(0.01)
        while self.read(0.02):
            pass
        return self.process.poll()

    def is_restored(self):
        return termios.tcgetattr(self.ours) == self.modes

    def screen(self):
        """The lines that a terminal would be left with."""
        text = ""
        for index, piece in enumerate(re.split(r"\r\x1b\[(\d+)A\x1b\[J", self.shown.decode().replace("\r\n", "\n"))):
            if index % 2:
                text = "".join(line + "\n" for line in text.split("\n")[:-1 - int(piece)])
            else:
                text += piece
        return text.splitlines()


class Terminal(harness.Case):
    targets = (harness.NATIVE, "linux-x86_64-musl")

    def test_styles_follow_the_terminal(self):
        plain = ["Some(Size(columns: 60, rows: 10))", r"a\x1bb", "日本  1", "e\u0301     2"]
        styled = [plain[0], "\x1b[1;31ma\\x1bb\x1b[0m", plain[2], "\x1b[4me\u0301\x1b[0m     \x1b[4m2\x1b[0m"]
        cases = ({}, styled), ({"NO_COLOR": ""}, styled), ({"NO_COLOR": "1"}, plain), ({"TERM": "dumb"}, plain)
        for env, lines in cases:
            session = Session(self, "looks", env=env)
            session.end()
            self.assertEqual(session.screen(), lines, env)

    def test_bars_stay_below_what_is_printed(self):
        session = Session(self, "bars")
        self.assertEqual(session.end(), 0)
        self.assertIn(b"one ", session.shown)
        self.assertEqual(sorted(session.screen()), [
            "step 0", "step 1", "step 2", "x" * 26 + "... 100% 3.0 kB/3.0 kB",
            "日本\\x1b[2J" + " " * 18 + " 100% 3.0 kB/3.0 kB"])

    def test_bars_fit_the_screen_and_show_a_last_change(self):
        session = Session(self, "stalled")
        session.await_text(b"5/10")
        # Ctrl-C makes the terminal drop what has not been read, so the whole frame must have come.
        session.await_text(b"and 22 more\r\n", session.shown.split(b"5/10")[0].count(b"and 22 more\r\n") + 1)
        os.write(session.ours, b"\x03")
        self.assertEqual(session.end(), -signal.SIGINT)
        lines = session.screen()
        self.assertEqual(lines[0], "bar 0 [##############--------------]  50% 5/10")
        self.assertEqual(lines[8], "and 22 more")

    def test_bars_erase_nothing_of_a_childs(self):
        session = Session(self, "child")
        session.end()
        self.assertEqual(session.screen(), ["first", "second", "bar 1"])

    def test_questions(self):
        session = Session(self, "questions")
        session.answer(b"name\\r: ", b"Ann\n")
        session.answer(b"secret: ", b"hunter3\x7f2\n")
        session.answer(b"sure?", b"what\n")
        session.answer(b"sure?", b"Y\n", count=2)
        session.answer(b"more: ", b"\x04")
        self.assertEqual(session.end(), 0)
        self.assertEqual(session.screen(), ["name\\r: Ann", "secret: ", "sure? [y/N] what", "sure? [y/N] Y", "more: ",
                                            '(Some("Ann"), Some("hunter2"), true, None)'])
        self.assertTrue(session.is_restored())

    def test_a_cancelled_password_leaves_the_next_line_to_the_next_question(self):
        session = Session(self, "cancelled")
        session.answer(b"name: ", b"Ann\n")
        session.end()
        self.assertEqual(session.screen(), ["secret: ", "name: Ann", 'Some("Ann")'])

    def test_echo_is_restored_however_the_program_ends(self):
        for how, status in ("return", 0), ("throw", 1), ("exit", 3), ("exec", 0):
            session = Session(self, how)
            self.assertEqual(session.end(), status, session.shown)
            self.assertTrue(b"secret: " in session.shown and session.is_restored(), how)

    def test_echo_is_restored_after_a_signal(self):
        for how in "password", "interruptible":
            for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
                session = Session(self, how)
                session.answer(b"secret: ", b"half")
                self.assertFalse(session.is_restored())
                session.process.send_signal(number)
                self.assertEqual(session.end(), -number)
                self.assertTrue(session.is_restored(), (how, number))

    def test_echo_is_restored_after_a_second_ctrl_c(self):
        session = Session(self, "shielded")
        session.await_text(b"secret: ")
        while session.process.poll() is None:
            os.write(session.ours, b"\x03")
            session.read(0.1)
        self.assertEqual(session.end(), -signal.SIGINT)
        self.assertTrue(session.is_restored())


class Console(harness.Case):
    targets = (harness.WINDOWS,)

    def test_a_password_is_not_shown(self):
        session = Session(self, "questions")
        # Wine makes the terminal a console only when it is first read.
        while termios.tcgetattr(session.ours)[3] & termios.ICANON and session.process.poll() is None:
            session.read(0.01)
        session.answer(b"name", b"Ann\r")
        session.answer(b"secret:", b"hunter2\r")
        session.answer(b"sure?", b"y\r")
        session.answer(b"more:", b"no\r")
        self.assertEqual(session.end(), 0)
        self.assertEqual((session.shown.count(b"hunter2"), session.shown.count(b'"hunter2"')), (1, 1), session.shown)


class WithoutTerminal(harness.Case):
    targets = harness.EVERYWHERE

    def test_a_pipe_supplies_the_answers(self):
        result = self.run_source(PROGRAM, "questions", input="\ufeffAnn\r\nhunter2\nwhat\n",
                                 stdout='(Some("Ann"), Some("hunter2"), false, None)\n')
        self.assertEqual(result.stderr, "name\\r: \nsecret: \nsure? [y/N] \nmore: \n")


class OwnPath(harness.Case):
    def test_is_that_of_the_program_and_not_the_runtime(self):
        self.run_source(PROGRAM, "path", stdout=f"{self.folder / 'app.bc'}\n")
        self.call("lang", "run", "app.src", "path", stdout=f"{self.folder / 'app.src'}\n")
        self.call("lang", "pack", "app.src", "-o", "app.tar.gz")
        (self.folder / "link").symlink_to("app.tar.gz")
        self.call("langrun", "link", "path", stdout=f"{self.folder / 'app.tar.gz'}\n")
        self.call("lang", "pack", "--exe", "app.src", "-o", "packed")
        self.call(self.folder / "packed", "path", stdout=f"{self.folder / 'packed'}\n")
