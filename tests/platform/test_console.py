"""The Windows console, which Wine makes of a terminal."""

import os
import select
import shutil
import subprocess

import harness

PROGRAM = """
import std.fs
import std.os
import std.process
import std.time

fn wait_for(name: string) {
    for _ in 0..3000 {
        if !fs.exists(name) { time.sleep(0.01) }
    }
}

fn main() {
    if os.args().is_empty() {
        process.spawn(process.shell("start /b langrun.exe app.bc second")).wait()
        return wait_for("begun")
    }
    fs.write_text("begun", "")
    wait_for("ended")
    print("café!")
}
"""


class Console(harness.Case):
    targets = (harness.WINDOWS,)

    def test_the_first_command_to_end_leaves_utf8_to_the_second(self):
        self.compile(PROGRAM)
        shutil.copy(self.target.path("langrun"), self.folder)
        self.write("both.bat", "@langrun.exe app.bc\r\n@echo.>ended\r\n@set /p line=\r\n")
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        shown = b""
        with subprocess.Popen([*self.target.runner, "cmd", "/c", "both.bat"], cwd=self.folder, stdin=theirs,
                              stdout=theirs, stderr=theirs, env=self.target.environment({"LC_ALL": "C.UTF-8"}),
                              start_new_session=True) as shell:
            while b"!" not in shown and select.select([ours], [], [], harness.TIMEOUT_SECONDS)[0]:
                shown += os.read(ours, 4096)
            shell.kill()
        self.assertIn("café!", shown.decode(errors="replace"))
