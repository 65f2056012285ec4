"""The platform modules as other processes see them: streams, arguments, the environment and children."""

import json
import os
import shutil
import stat
import subprocess
import time
from pathlib import Path

import harness

PROBE = Path(__file__).with_name("probe.src")
TEXT = "é日本😀"
MEBIBYTE = (b"x" * 63 + b"\n") * 16384
FLOATS = "-0.8522008497671888 1.3163822043342375 0.30000000000000004 1.5\n"


class Probe(harness.Case):
    targets = harness.EVERYWHERE

    def setUp(self):
        super().setUp()
        self.write("probe.bc", harness.unit_of(PROBE))

    def probe(self, *words, **checks):
        return self.call("langrun", "probe.bc", *words, **checks)

    def report(self, *words, **checks):
        return json.loads(self.probe(*words, **checks).out)

    def start(self, *words, **streams):
        return self.spawn("langrun", "probe.bc", *words, **streams)

    def finish(self, child):
        """Its status and standard error, with its input left open."""
        return child.wait(harness.TIMEOUT_SECONDS), child.stderr.read()

    def full_disk(self):
        if not os.path.exists("/dev/full"):
            self.skipTest("this system has no /dev/full")
        return open("/dev/full", "wb")


class Text(Probe):
    def test_arguments(self):
        words = [TEXT, "", "a b", "--help", "--", 'a"b', "*", "a\\"]
        self.assertEqual(self.report("args", *words), words)

    def test_environment(self):
        env = {"VALUE": TEXT, "LONG": "x" * 5000, "EMPTY": "", "UNSET": None}
        self.assertEqual(self.report("env", *env, env=env), list(env.values()))
        self.assertEqual(self.report("environment", env=env)["VALUE"], TEXT)

    def test_file_names(self):
        self.write(f"{TEXT}/{TEXT}.txt", TEXT)
        self.assertEqual(self.report("list", TEXT), [[TEXT + ".txt", TEXT]])
        self.probe("write", f"{TEXT}/new{TEXT}")
        self.assertEqual((self.folder / TEXT / f"new{TEXT}").read_text(), "text")

    def test_program_folder(self):
        self.write(f"{TEXT}/probe.bc", harness.unit_of(PROBE))
        self.call("langrun", f"{TEXT}/probe.bc", "args", stdout="[]\n")
        self.probe("cwd", cwd=self.folder / TEXT, stdout=TEXT + "\n")

    def test_floats(self):
        self.probe("floats", stdout=FLOATS)

    def test_system(self):
        family, name, cpu, executable = self.report("system")
        self.assertEqual(family, "win32" if self.target.windows else "posix")
        self.assertTrue(executable.endswith(self.target.path("langrun").name), executable)
        if self.target.name != harness.NATIVE:
            self.assertEqual([name, cpu], self.target.name.split("-")[:2])


class Streams(Probe):
    def test_bytes_pass_unchanged(self):
        data = (bytes(range(256)) + b"\r\n\x1a\n\r") * 1000
        for part in "cat", "slurp":
            self.assertEqual(self.probe(part, input=data).out, data)

    def test_lines(self):
        self.probe("lines", input=b"a\r\n\nb\rc\n\x1a\nlast", stdout='"a"\n""\n"b\\rc"\n"\\u001a"\n"last"\n')

    def test_a_slow_pipe_gets_every_byte(self):
        for part, status in ("exit", 3), ("throw", 1):
            child = self.start(part)
            received = b""
            while piece := child.stdout.read(65536):
                received += piece
                time.sleep(0.005)
            self.assertTrue(received == MEBIBYTE, f"{part}: {len(received)} bytes arrived")
            self.assertEqual(self.finish(child)[0], status)

    def test_a_reader_that_leaves_ends_it_quietly(self):
        for part in "yes", "yes-with-loop":
            child = self.start(part)
            self.assertEqual(child.stdout.readline(), b"y\n")
            child.stdout.close()
            status, complaint = self.finish(child)
            self.assertEqual(complaint, b"")
            self.assertIn(status, (141, -13))

    def test_a_full_disk_is_an_error(self):
        # While printing, at the end of main, and just before os.exit.
        for words in ["yes"], ["args"], ["exit"]:
            with self.full_disk() as disk:
                status, complaint = self.finish(self.start(*words, stdout=disk))
            self.assertEqual(status, 1, words)
            self.assertIn(b"no space left on device", complaint)

    def test_the_two_outputs_keep_their_order(self):
        child = self.start("both", stderr=subprocess.STDOUT)
        self.assertEqual(child.stdout.read(), b"out0 err0\nout1 err1\nout2 err2\n")

    def test_a_question_comes_before_its_answer(self):
        child = self.start("ask")
        self.assertEqual(child.stdout.read(6), b"name? ")
        self.assertEqual(child.communicate(b"you\n")[0], b"hello you\n")

    def test_neither_a_pipe_nor_the_null_device_is_a_terminal(self):
        self.assertEqual(self.start("terminals", stdin=subprocess.DEVNULL).stdout.read(), b"[false,false,false]\n")

    def test_a_task_that_waits_for_input_does_not_outlive_main(self):
        child = self.start("abandon")
        self.assertEqual((self.finish(child), child.stdout.read()), ((0, b""), b"done\n"))

    def test_an_open_file_is_flushed_at_the_end(self):
        self.probe("unclosed", "file")
        self.assertEqual((self.folder / "file").read_text(), "flushed")

    def test_a_lock_holds_back_another_process(self):
        holder = self.start("hold", "lock")
        self.assertEqual(holder.stdout.readline(), b"locked\n")
        self.probe("try-lock", "lock", stdout="false\n")
        holder.communicate()
        self.probe("try-lock", "lock", stdout="true\n")


class Children(Probe):
    skip = ("emulated",)

    def child_report(self, *words, **checks):
        return json.loads(self.report(*words, **checks)["stdout"])

    def test_arguments_arrive_exactly(self):
        words = ['a"b', "a&b", "%PATH%", "", "a\\", "a b\\", '\\"', "$HOME", "a\nb", "^", TEXT]
        self.assertEqual(self.child_report("run-again", "args", *words), words)

    def test_status(self):
        self.assertEqual(self.report("run-again", "status", "7", input=MEBIBYTE),
                         {"status": 7, "stdout": "", "stderr": ""})

    def test_full_pipes_do_not_deadlock(self):
        wanted = {"status": 0, "stdout": "o" * 2**20 + "1048576\n", "stderr": "e" * 2**20}
        self.assertTrue(self.report("run-again", "flood", input=MEBIBYTE) == wanted)

    def test_a_killed_child_never_has_status_0(self):
        self.probe("kill", stdout="[143,143]\n[137,137]\n")

    def test_env_is_the_whole_environment(self):
        found = self.child_report("run-with", json.dumps({"ONLY": TEXT}), env={"OURS": "1"})
        self.assertEqual((found["ONLY"], found.get("OURS")), (TEXT, None))
        self.probe("run-with", '{"A=B": ""}', status=1, stderr="`A=B` cannot be in an environment")

    def test_folder(self):
        (self.folder / TEXT).mkdir()
        self.assertEqual(self.report("run-in", TEXT)["stdout"], TEXT + "\n")
        self.probe("run-in", "absent", status=1, stderr="there is no folder absent")

    def test_path_wins_over_the_working_folder(self):
        # One copy is the runtime, and the other would fail to start.
        name = "twin" + self.target.path("langrun").suffix
        self.write(name, "not a program").chmod(0o755)
        (self.folder / "bin").mkdir()
        shutil.copy(self.report("executable") if not self.target.runner else self.target.path("langrun"),
                    self.folder / "bin" / name)
        self.probe("run", "twin", status=1, stderr="cannot run twin: no such program")
        if self.target.runner:
            env = {"WINEPATH": ".;Z:" + str(self.folder / "bin").replace("/", "\\")}
        else:
            env = {"PATH": os.pathsep.join(["", ".", str(self.folder / "bin"), os.environ["PATH"]])}
        self.assertEqual(self.child_report("run", "twin", "probe.bc", "args", "ran", env=env), ["ran"])
        self.assertTrue(self.report("which", "twin", env=env).replace("\\", "/").endswith("/bin/" + name))

    def test_exec(self):
        self.probe("exec", "env", "HANDED", stdout='before\n["over"]\n')
        self.probe("exec", "status", "9", status=9)

    def test_streams(self):
        self.probe("converse", "one", "two", stdout='"one"\n"two"\n[0,0]\n')
        self.probe("inherit", input="unread", stdout='first\n["second"]\nthird\n')
        self.assertEqual(self.report("parallel", *"abc"), list("abc"))


class Posix(Probe):
    targets = harness.POSIX
    skip = ("win32",)

    def test_xdg(self):
        names = "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"
        self.assertEqual(self.report("dirs", env={"HOME": "/h", **dict(zip(names, ["/a", "/b", "/c"]))}),
                         ["/h", "/a", "/b", "/c"])
        self.assertEqual(self.report("dirs", env={"HOME": "/h", **dict(zip(names, [None, "", "relative"]))}),
                         ["/h", "/h/.config", "/h/.cache", "/h/.local/share"])

    def test_terminal(self):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.assertEqual(self.start("terminals", stdin=theirs, stderr=theirs).stdout.read(), b"[true,false,true]\n")

    def test_a_non_blocking_pipe_gets_every_byte(self):
        ours, theirs = os.pipe()
        os.set_blocking(theirs, False)
        self.start("exit", stdout=theirs)
        os.close(theirs)
        with open(ours, "rb") as pipe:
            pipe.peek()
            time.sleep(0.05)
            self.assertTrue(pipe.read() == MEBIBYTE)

    def test_a_named_pipe_holds_up_no_other_task(self):
        os.mkfifo(self.folder / "fifo")
        self.probe("abandon", *["fifo"] * 6, stdout="done\n")

    def test_copying_to_a_named_pipe_leaves_it_there(self):
        os.mkfifo(self.folder / "fifo")
        self.write("file", "text")
        child = self.start("copy", "file", "fifo")
        self.assertEqual((self.folder / "fifo").read_text(), "text")
        self.assertEqual(self.finish(child), (0, b""))
        self.assertTrue(stat.S_ISFIFO((self.folder / "fifo").stat().st_mode))

    def test_writing_a_file_to_a_full_disk(self):
        self.full_disk().close()
        self.probe("write", "/dev/full", status=1, stderr="cannot write /dev/full: no space left on device")
        self.probe("unclosed", "/dev/full", status=1, stderr="cannot write /dev/full: no space left on device")

    def test_shell(self):
        self.assertEqual(self.report("shell", "echo out >/dev/stdout; cat /dev/stdin; kill -9 $$"),
                         {"status": 137, "stdout": "out\n", "stderr": ""})

    def test_files_that_cannot_run(self):
        self.write("plain", "")
        self.probe("run", "./plain", status=1, stderr="cannot run ./plain: it is not an executable file")
        self.probe("run", "./absent", status=1, stderr="cannot run ./absent: no such program")

    def test_path_has_a_default(self):
        self.assertTrue(self.report("which", "sh", env={"PATH": None}).endswith("/bin/sh"))


class Costs(Probe):
    targets = (harness.NATIVE,)
    skip = ("win32", "sanitized")

    def test_without_tasks_there_is_no_loop_or_thread(self):
        harness.need("strace")
        harness.execute(["strace", "-o", "calls", *self.target.command("langrun"), "probe.bc", "alone"],
                        cwd=self.folder)
        calls = (self.folder / "calls").read_text()
        self.assertIn('"copy"', calls)
        self.assertNotRegex(calls, r"(?m)^(epoll|eventfd|clone|pipe)")


class Host(Probe):
    targets = (harness.NATIVE,)
    skip = ("win32",)

    def test_freeing_a_vm_ends_all_that_it_waits_for(self):
        unit = self.compile(Path(__file__).with_name("leave.src").read_text(), "leave")
        self.call("tests/platform/host", unit, stdout="false\n" * 3)
        self.assertEqual((self.folder / "unclosed").read_text(), "flushed")

    def test_a_decimal_comma_changes_no_float(self):
        harness.need("localedef")
        self.write("comma.def", 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
        harness.execute(["localedef", "-c", "-i", "comma.def", "./comma"], cwd=self.folder)
        if not (self.folder / "comma/LC_NUMERIC").exists():
            self.skipTest("this localedef cannot make a locale")
        env = {name: None for name in os.environ if name.startswith("LC_")}
        self.call("tests/platform/host", "probe.bc", "floats", stdout=FLOATS * 3, stderr="a half is 0,5 here",
                  env={**env, "LANG": "C", "LOCPATH": self.folder, "LC_NUMERIC": "comma"})


class Windows(Probe):
    targets = (harness.NATIVE, harness.WINDOWS)
    skip = ("posix",)

    def test_a_batch_file_needs_a_shell(self):
        for name in "script.bat", "SCRIPT2.CMD":
            self.write(name, "@echo ran %1\r\n")
        for name in "./script.bat", "./script", "./script2.cmd", "./script.bat. ":
            self.probe("run", name, "a&b", status=1, stderr="a batch file needs a shell")
        self.assertEqual(self.report("shell", '.\\script.bat "a b"')["stdout"], 'ran "a b"\r\n')

    def test_known_folders(self):
        home, config, cache, data = self.report("dirs", env={"XDG_CONFIG_HOME": "/ignored"})
        roaming, local = home + r"\AppData\Roaming", home + r"\AppData\Local"
        self.assertEqual([config, cache, data], [roaming, local, roaming])

    def test_variable_names_ignore_case(self):
        self.assertEqual(self.report("env", "mixed", env={"Mixed": "1"}), ["1"])
        output = self.report("run-with", '{"Twice": "old", "TWICE": "new"}')["stdout"]
        self.assertEqual(json.loads(output)["TWICE"], "new")


class Example(harness.Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_one_tarball_runs_everywhere(self):
        self.compile((harness.ROOT / "examples/portable/portable.src").read_text(), "portable")
        harness.execute(["tar", "czf", "portable.tar.gz", "portable.bc"], cwd=self.folder)
        (self.folder / "portable.bc").unlink()
        result = self.call("langrun", "--trace-link", "portable.tar.gz", env={"XDG_CONFIG_HOME": "/settings"})
        _, child, folder = result.stdout.splitlines()
        self.assertEqual(child, "The child said hello and ended with status 0")
        self.assertRegex(folder, r"\\AppData\\Roaming$" if self.target.windows else r": /settings$")
        self.assertRegex(result.stderr, r"std\.dirs.*" + ("win32" if self.target.windows else "posix"))
