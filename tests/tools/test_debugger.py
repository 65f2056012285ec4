"""`lang debug`, through the protocol's own test client. debugger.mjs has the scenarios."""

import json
import os
import random
import shlex
import shutil
import unittest
from pathlib import Path

import harness

HERE = Path(__file__).parent


class DebuggerCase(harness.Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(HERE / "debuggee", self.folder, dirs_exist_ok=True)
        self.write("broken.src", "fn main() { nothing }")

    def play(self, scenario, *program, env=None):
        harness.need("node")
        if not (harness.ROOT / "node_modules/@vscode/debugadapter-testsupport").exists():
            raise unittest.SkipTest("the test client is not installed; run npm ci")
        starter = self.write("lang", f'#!/bin/sh\nexec {shlex.join(map(str, self.target.command("lang")))} "$@"\n')
        starter.chmod(0o755)
        result = harness.execute(["node", HERE / "debugger.mjs", starter, self.folder, scenario, *program],
                                 env=self.target.environment(env))
        self.assertEqual((result.status, result.stdout), (0, ""), result)


class Sessions(DebuggerCase):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_breakpoints_steps_and_stacks(self):
        self.play("steps")

    def test_values_and_expressions(self):
        self.play("values")

    def test_an_uncaught_error_stops_where_it_was_thrown(self):
        self.play("errors")

    def test_a_program_that_waits_can_be_paused(self):
        self.play("pauseInWait")

    def test_arguments_folder_environment_and_output(self):
        self.play("arguments")


class Details(DebuggerCase):
    def test_conditions_in_hot_code(self):
        self.play("conditions")

    def test_a_defer_stops_on_each_way_out(self):
        self.play("defers")

    def test_an_editor_may_configure_before_it_launches(self):
        self.play("configuredFirst")

    def test_expressions_in_modules_that_no_source_could_import(self):
        self.write("log/lang.toml", 'name = "log"\nversion = "1.0.0"\n')
        self.write("log/log.src", "import util\npub fn line<T>(given: T) { util.make(given) }")
        self.write("log/deep.src", "pub let more: int = 1")
        self.write("log/util.src", 'import deep\nrecord Made { n: int }\nlet who = "log"\npub fn make<T>(given: T) {\n'
                   "let made = Made(2)\nprint((made, who, given, deep.more)) // @here\n}")
        self.write("app/lang.toml", 'name = "app"\nversion = "1.0.0"\n[needs]\nlog = { path = "../log" }\n')
        self.write("app/util.src", 'pub let who: string = "app"')
        self.write("app/my-tool.src", "import log\nimport util\nrecord Own { n: int }\nlet limit = 1\nfn main() {\n"
                   "let own = Own(7)\nlog.line(own)\nprint((util.who, limit)) // @here\n}")
        self.play("names", "app/my-tool.src")
        self.call("lang", "pack", "my-tool.src", "--debug", "-o", "../tool.tar", cwd=self.folder / "app")
        self.play("namesakes", "../tool.tar")

    def test_a_published_package_brings_its_sources(self):
        env = {"LANG_CACHE": self.folder / "cache"}
        self.write("log/lang.toml", 'name = "log"\nversion = "1.0.0"\n')
        self.write("log/log/inner.src",
                   "module log.inner\nimport std.json\npub fn line() {\nlet n = 2\nprint(json.encode(n)) // @last\n}")
        self.call("lang", "publish", "../repo", cwd=self.folder / "log", env=env)
        self.write("app/lang.toml",
                   'name = "app"\nversion = "1.0.0"\n[needs]\nlog = { version = "1.0.0", from = "../repo" }\n')
        self.write("app/main.src", "import log.inner\nfn main() {\ninner.line() // @call\n}")
        self.play("published", "app/main.src", env=env)

    def test_tasks_are_threads(self):
        self.play("tasks")

    def test_a_loop_can_be_paused_and_ended(self):
        self.play("pauseInLoop")

    def test_errors_need_not_stop(self):
        self.play("ignoredErrors")

    def test_bad_requests_are_refused_with_the_cause(self):
        self.play("refusals")

    def test_compiled_code_stops_too(self):
        for scenario in "steps", "errors":
            self.play(scenario, env={"LANGRUN_JIT": "eager"})

    def test_units_have_marks_and_tarballs_only_if_asked(self):
        self.call("langc", "main.src")
        self.play("steps", "main.bc")
        self.call("lang", "pack", "main.src", "-o", "plain.tar")
        self.assertNotIn(b"rounds", (self.folder / "plain.tar").read_bytes())
        self.play("unmarked", "plain.tar")
        self.call("lang", "pack", "main.src", "--debug", "-o", "marked.tar")
        self.play("steps", "marked.tar")

    def test_a_project_needs_only_its_folder(self):
        self.write("lang.toml", 'name = "app"\nversion = "1.0.0"\nmain = "main"\n')
        self.play("steps", ".")

    def test_a_person_at_a_terminal_is_told_that_there_is_no_prompt(self):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        process = self.spawn("lang", "debug", stdin=theirs)
        os.close(theirs)
        os.write(ours, b"\x04")
        self.assertIn(b"waits for an editor", process.communicate(timeout=harness.TIMEOUT_SECONDS)[1])

    def test_malformed_messages_get_an_error_and_the_adapter_lives(self):
        good = json.dumps({"seq": 1, "type": "request", "command": "stackTrace", "arguments": {"lines": [1]}})
        chance = random.Random(1)
        bodies = ["", "[]", "{", '{"seq": "x"}', "\x00"]
        for _ in range(200):
            at = chance.randrange(len(good))
            bodies.append(good[:at] + chance.choice(['"', "{", "]", "", "9" * 30, "null"]) + good[at + 1:])
        bodies.append(json.dumps({"seq": 7, "type": "request", "command": "initialize"}))
        framed = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
        output = self.call("lang", "debug", input=framed).stdout
        answers = [json.loads(piece.split("\r\n\r\n")[1]) for piece in output.split("Content-Length")[1:]]
        self.assertEqual([answer["success"] for answer in answers if answer["type"] == "response"],
                         [False] * (len(bodies) - 1) + [True])
