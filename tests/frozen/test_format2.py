"""What was made with format 2 keeps working: units, a plug-in, a repository, a project and a shipped program."""

import json
import re
import shutil
import sys
import unittest
from pathlib import Path

import editor
import harness
import programs

HERE = Path(__file__).parent / "format2"
UPDATED = "welcome world!\nWELCOME WORLD!\ndear Ada and Grace: true\n"


def printed(name):
    return (HERE / f"made/{name}.txt").read_text(encoding="utf-8")


class Case(harness.Case):
    def lay_out(self, *parts):
        """Copies files and not modes, as a distributed tree may be read-only."""
        for part in parts:
            for file in (HERE / part).glob("**/*.*"):
                if file.is_file():
                    self.write(file.relative_to(HERE / part), file.read_bytes())

    def at(self, folder, *words, **checks):
        """Runs a command there. The test is skipped if the build lacks a library that this needs."""
        options = {"cwd": self.folder / folder, "env": {"LANG_CACHE": self.folder / "cache"}}
        try:
            return self.call(*words, **options, **checks)
        except self.failureException as failure:
            if programs.LEFT_OUT in str(failure):
                raise unittest.SkipTest("the build has left out an optional library") from None
            raise


class Programs(Case):
    targets = harness.EVERYWHERE

    def test_the_units_run_and_load_their_plug_in(self):
        self.lay_out("made")
        for name in "main", "optional":
            self.at("program", "langrun", f"{name}.bc", stdout=printed(f"program/{name}"))

    def test_the_shipped_program_runs_within_its_rights(self):
        self.lay_out("made")
        self.at("app", "langrun", "--may", "files", "app.tar.gz", stdout=printed("app/app"))
        self.at("app", "langrun", "--may", "-", "app.tar.gz", status=125, stderr="needs the right files")

    def test_all_verify(self):
        self.call("langobjinfo", "--verify", HERE / "made/program", *HERE.glob("made/*/*.tar.gz"))

    def test_the_sources_still_compile_and_mean_the_same(self):
        self.lay_out("src")
        self.at("program", "langc", "main.src", "optional.src")
        self.write("program/shout.tar.gz", (HERE / "made/program/shout.tar.gz").read_bytes())
        for name in "main", "optional":
            self.at("program", "langrun", f"{name}.bc", stdout=printed(f"program/{name}"))


class Tools(Case):
    skip = ["stress"]

    def setUp(self):
        super().setUp()
        self.lay_out("src", "made")

    def test_the_project_resolves_as_its_lock_says(self):
        lock = self.folder / "app/lang.lock"
        locked = lock.read_bytes()
        self.at("app", "lang", "run", stdout=printed("app/app"))
        self.assertEqual(lock.read_bytes(), locked)
        lock.unlink()
        self.at("app", "lang", "get")
        digests = re.compile(rb"sha256 = .*")
        self.assertEqual(digests.findall(lock.read_bytes()), digests.findall(locked))

    def test_the_project_updates(self):
        self.at("app", "lang", "update")
        self.at("app", "lang", "run", stdout=UPDATED)

    def test_the_shipped_program_updates(self):
        self.at("app", "langrun", "-L", "../repository/greet-1.1.0.tar.gz", "app.tar.gz", stdout=UPDATED)
        self.at("app", "lang", "update", "app.tar.gz")
        self.at("app", "langrun", "app.tar.gz", stdout=UPDATED)

    def test_the_signature_is_still_checked(self):
        index = self.folder / "repository/index.toml"
        index.write_bytes(index.read_bytes().replace(b"1.1.0", b"1.2.0"))
        self.at("app", "lang", "update", status=1, stderr="signature")

    def test_the_sources_of_the_packages_mean_the_same(self):
        shutil.rmtree(self.folder / "repository")
        for package in sorted(self.folder.glob("*-*")):
            self.at(package, "lang", "publish", "../repository")
            tarball = f"repository/{package.name}.tar.gz"
            changes = self.call("langobjinfo", "--diff", "--json", HERE / "made" / tarball, tarball).stdout
            self.assertEqual(json.loads(changes)["changes"], [])
        (self.folder / "app/lang.lock").unlink()
        settings = self.folder / "app/lang.toml"
        settings.write_bytes(re.sub(rb', key = "[^"]*"', b"", settings.read_bytes()))
        self.at("app", "lang", "run", stdout=printed("app/app"))

    def test_the_units_load_a_plug_in_that_is_compiled_now(self):
        self.at("shout", "lang", "pack", "shout.src", "-I", "../program", "-o", "../program/shout.tar.gz")
        self.at("program", "langrun", "main.bc", stdout=printed("program/main"))

    def test_the_debugger_reads_the_marks(self):
        source = self.folder / "program/main.src"
        line = source.read_text(encoding="utf-8").partition("// the debugger stops here")[0].count("\n") + 1
        adapter = editor.Editor(self.target.command("lang") + ["debug"], source.parent, self.target.environment())
        self.addCleanup(adapter.stop)

        def ask(command, until=None, **arguments):
            adapter.send(type="request", seq=1, command=command, arguments=arguments)
            while True:
                message = adapter.receive()
                self.assertTrue(message.get("success", True) and message.get("event") != "terminated", message)
                if message.get("event" if until else "command") == (until or command):
                    return message.get("body")

        ask("initialize", adapterID="lang")
        ask("launch", until="initialized", program="main.bc", cwd=str(source.parent))
        ask("setBreakpoints", source={"path": str(source)}, breakpoints=[{"line": line}])
        frame = ask("stackTrace", threadId=ask("configurationDone", until="stopped")["threadId"])["stackFrames"][0]
        self.assertEqual(frame["line"], line)
        scope = ask("scopes", frameId=frame["id"])["scopes"][0]
        variables = ask("variables", variablesReference=scope["variablesReference"])["variables"]
        self.assertEqual({variable["name"]: variable["value"] for variable in variables},
                         {"limit": "3", "plain": '"plain"', "shared": "6", "count": "<fn>"})
        ask("continue", until="exited", threadId=1)


class Making(harness.Case):
    def test_the_corpus_is_not_replaced_unasked(self):
        (self.folder / "made").mkdir()
        result = harness.execute([sys.executable, shutil.copy(HERE / "make", self.folder), self.target.build])
        self.assertEqual(result.status, 1)
        self.assertIn("give --replace", result.stderr)
