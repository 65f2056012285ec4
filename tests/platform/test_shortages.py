"""What happens when the system has too little to give: descriptors, threads, disk space or rights."""

import os
import resource
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import harness

HOG = """
import std.fs
import std.net
import std.os
import std.process
import std.task
import std.time

fn hog() -> [fs.File] {
    let files: [fs.File] = []
    try { while true { files.push(fs.open("/dev/null")) } } catch _ {}
    files
}
"""
FILES = """
import std.fs
import std.os

fn main() {
    let words = os.args()
    if words[0] == "copy" { fs.copy(words[1], words[2]) } else { fs.write_atomic(words[2], fs.read_text(words[1])) }
}
"""
OTHER = 65534


class Case(harness.Case):
    targets = (harness.NATIVE,)
    skip = ("win32",)

    def limited(self, program, *words, limits=(), ignored=(), user=None):
        """Runs a command with some limits lowered and some signals ignored."""
        def prepare():
            for kind, most in (resource.RLIMIT_CORE, 0), *limits:
                resource.setrlimit(kind, (most, most))
            for number in ignored:
                signal.signal(number, signal.SIG_IGN)
            if user is not None:
                os.setgroups([])
                os.setgid(user)
                os.setuid(user)

        command = self.target.command(program) if user is None else [f"./{program}"]
        return subprocess.run([*command, *words], cwd=self.folder, env=self.target.environment(), preexec_fn=prepare,
                              capture_output=True, text=True, timeout=harness.TIMEOUT_SECONDS)

    def names(self):
        return sorted(path.name for path in self.folder.iterdir() if not path.name.startswith(("app.", "langrun")))


class Descriptors(Case):
    skip = ("win32", "sanitized")  # the sanitizers need descriptors of their own

    def output(self, *words):
        result = self.limited("langrun", "app.bc", *words, limits=[(resource.RLIMIT_NOFILE, 40)])
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def test_each_number_of_spare_ones_gives_a_result_or_an_error(self):
        self.compile(HOG + """
            fn main() {
                let files = hog()
                let action: fn() = match os.args()[0] {
                    "run" => || process.run(["true"])
                    "listen" => || net.listen("127.0.0.1", 0)
                    _ => || task.spawn(|| time.sleep(0.001)).join()
                }
                while true {
                    try { return action() } catch e { print(e.message().split(": ").last()!) }
                    files.pop()!.close()
                }
            }""")
        for action in "run", "listen", "sleep":
            self.assertEqual(set(self.output(action).splitlines()), {"too many open files"})

    def test_a_client_waits_until_there_is_one(self):
        self.compile(HOG + """
            fn main() {
                let server = net.listen("127.0.0.1", 0)
                net.connect("127.0.0.1", server.address.port).write("still here\\n")
                let files = hog()
                try { server.accept() } catch e: net.Failed { print(e.code) }
                files.pop()!.close()
                print(server.accept().read_line()!)
            }""")
        self.assertEqual(self.output(), "EMFILE\nstill here\n")


class Refusals(Case):
    skip = ("win32", "sanitized", "static")

    def refusing(self, what, source, stdout):
        harness.need("cc")
        self.tool("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "shortage.so",
                  Path(__file__).with_name("shortage.c"))
        self.run_source(HOG + source, stdout=stdout, env={"LD_PRELOAD": self.folder / "shortage.so", "REFUSE": what})

    def test_without_threads_only_an_endless_wait_fails(self):
        self.refusing("threads", """
            fn main() {
                task.spawn(|| {
                    fs.write_text("file", "written")
                    print(fs.read_text("file"))
                    print(net.lookup("localhost").is_empty())
                    try { fs.lock("file").release() } catch e: fs.Failed { print(e.code) }
                }).join()
            }""", "written\nfalse\nEAGAIN\n")

    def test_without_threads_a_worker_cannot_start(self):
        self.refusing("threads", """
            import std.worker

            fn main() {
                try { worker.spawn(|| 1) } catch e: worker.Failed { print(e.message()) }
                try { worker.map([1, 2], |n| n) } catch _: worker.Failed { print("nor these") }
            }""", "a worker failed: cannot start it: resource temporarily unavailable\nnor these\n")

    def test_a_socket_that_takes_no_options_stops_no_listener(self):
        self.refusing("options", """
            fn main() {
                let server = net.listen("127.0.0.1", 0)
                for i in 0..2 {
                    net.connect("127.0.0.1", server.address.port).write("${i}\\n")
                    print(server.accept().read_line()!)
                }
            }""", "0\n1\n")


class Signals(Case):
    def test_a_child_ignores_what_its_parent_was_told_to(self):
        self.compile("""
            import std.process
            fn main() {
                for name in ["HUP", "PIPE", "TERM"] { print(process.run(process.shell("kill -${name} \\$\\$")).status) }
            }""")
        result = self.limited("langrun", "app.bc", ignored=[signal.SIGHUP, signal.SIGPIPE, signal.SIGCHLD])
        self.assertEqual(result.stdout, "0\n141\n143\n", result)


class Room(Case):
    def setUp(self):
        super().setUp()
        self.compile(FILES)
        self.write("new", "n" * 100_000)
        self.write("old", "old")

    def test_a_write_that_does_not_fit_leaves_the_old_content(self):
        for names in ["new", "old"], ["new", "old", "twin"]:
            if "twin" in names:
                os.link(self.folder / "old", self.folder / "twin")
            for how in "copy", "write":
                result = self.limited("langrun", "app.bc", how, "new", "old", ignored=[signal.SIGXFSZ],
                                      limits=[(resource.RLIMIT_FSIZE, 50_000)])
                self.assertIn("old: file too large", result.stderr)
                self.assertEqual((self.names(), (self.folder / "old").read_text()), (names, "old"))

    def test_nor_is_a_longer_file_half_overwritten(self):
        self.write("old", "o" * 200_000)
        result = self.limited("langrun", "app.bc", "copy", "new", "old", ignored=[signal.SIGXFSZ],
                              limits=[(resource.RLIMIT_FSIZE, 50_000)])
        self.assertIn("old: file too large", result.stderr)
        self.assertEqual(set((self.folder / "old").read_text()), {"o"})

    def test_an_entry_that_does_not_fit_leaves_the_old_file(self):
        self.compile("""
            import std.fs
            import std.tar
            fn main() { tar.extract([tar.Entry("old", fs.Kind.File, fs.read_bytes("new"), "", 0o644, 0.0)], ".") }""")
        result = self.limited("langrun", "app.bc", ignored=[signal.SIGXFSZ], limits=[(resource.RLIMIT_FSIZE, 50_000)])
        self.assertIn("old: file too large", result.stderr)
        self.assertEqual((self.names(), (self.folder / "old").read_text()), (["new", "old"], "old"))
        self.call("langrun", "app.bc")
        self.assertEqual((self.names(), (self.folder / "old").stat().st_size), (["new", "old"], 100_000))

    def test_what_a_killed_writer_leaves_goes_with_the_next(self):
        for how in "copy", "write":
            result = self.limited("langrun", "app.bc", how, "new", "old", limits=[(resource.RLIMIT_FSIZE, 50_000)])
            self.assertEqual((result.returncode, (self.folder / "old").read_text()), (-signal.SIGXFSZ, "old"))
        (self.folder / "app.bc").unlink()
        self.call("langc", "app.src")
        self.assertEqual(self.names(), ["new", "old"])

    def test_no_size_is_trusted(self):
        sources = [path for path in map(Path, ["/proc/version", "/sys/devices/system/cpu/online"]) if path.exists()]
        if not sources:
            self.skipTest("this system has no files that make up their size")
        for source in sources:
            for how in "copy", "write":
                self.call("langrun", "app.bc", how, source, "out")
                self.assertEqual((self.folder / "out").read_bytes(), source.read_bytes())
                (self.folder / "out").unlink()


class Owners(Case):
    def setUp(self):
        super().setUp()
        if os.geteuid() != 0:
            self.skipTest("only root can make another user's files")
        self.compile(FILES)
        self.folder.chmod(0o777)
        self.write("new", "new")

    def own(self, name, content, user, mode):
        path = self.write(name, content)
        os.chown(path, user, user)
        path.chmod(mode)

    def state(self, name):
        info = (self.folder / name).stat()
        return info.st_uid, info.st_gid, stat.S_IMODE(info.st_mode)

    def test_root_takes_no_file(self):
        for words in (["langrun", "app.bc", "write", "new", "out.src"], ["lang", "fmt", "out.src"],
                      ["lang", "pack", "app.src", "-o", "out.tar.gz"]):
            self.own(words[-1], "fn main( ){}", OTHER, 0o640)
            self.call(*words)
            self.assertNotEqual((self.folder / words[-1]).read_bytes(), b"fn main( ){}")
            self.assertEqual(self.state(words[-1]), (OTHER, OTHER, 0o640), words)

    def test_a_copy_does_not_run_as_the_copier(self):
        self.own("theirs", "", OTHER, 0o6755)
        self.call("langrun", "app.bc", "copy", "theirs", "ours")
        self.assertEqual(self.state("ours")[2], 0o755)

    def test_a_shared_file_stays_its_owners(self):
        shutil.copy(self.target.path("langrun"), self.folder)
        for how in "copy", "write":
            for mode, status, content in (0o666, 0, "new"), (0o644, 1, "the old"):
                self.own("shared", "the old", 0, mode)
                result = self.limited("langrun", "app.bc", how, "new", "shared", user=OTHER)
                self.assertEqual((result.returncode, (self.folder / "shared").read_text()), (status, content), result)
                self.assertEqual((self.state("shared"), self.names()), ((0, 0, mode), ["new", "shared"]))
