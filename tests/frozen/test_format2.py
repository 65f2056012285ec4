"""What was made with format 2 keeps working: units, a plug-in, a repository, a project and a shipped program."""

import hashlib
import json
import re
import shutil
import sys
import unittest
from pathlib import Path

import attached
import editor
import harness
import programs

HERE = Path(__file__).parent / "format2"
UPDATED = "welcome world!\nWELCOME WORLD!\ndear Ada and Grace: true\n"
# The first test vector of RFC 8032.
SECRET_KEY, PUBLIC_KEY = "nWGxne/9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A=", "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="


def printed(name):
    return (HERE / f"made/{name}.txt").read_text(encoding="utf-8")


class Case(harness.Case):
    def lay_out(self, *parts):
        """Copies files and not modes, as a distributed tree may be read-only."""
        for part in parts:
            for file in (HERE / part).glob("**/*.*"):
                if file.is_file():
                    self.write(file.relative_to(HERE / part), file.read_bytes())

    def at(self, folder, *words, env=(), **checks):
        """Runs a command there. The test is skipped if the build lacks a library that this needs."""
        options = {"cwd": self.folder / folder, "env": {"LANG_CACHE": self.folder / "cache", **dict(env)}}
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

    def test_the_executable_runs_updates_and_takes_a_new_runtime(self):
        old = attached.attach(self.target.path("langrun"), HERE / "made/app/packed.gz", self.folder / "app/old.exe")
        self.at("app", old, stdout=printed("app/app"))
        self.at("app", "lang", "pack", old, "--exe", "-o", "new.exe")
        self.at("app", self.folder / "app/new.exe", stdout=printed("app/app"))
        self.at("app", "lang", "update", old)
        self.at("app", old, stdout=UPDATED)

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


class Settings(Case):
    """The keys and variables that made/ cannot hold, as they name a version of Lang, a whole path or a secret."""

    skip = ["stress", "win32"]

    def setUp(self):
        super().setUp()
        self.lay_out("src", "made")

    def digest(self, name):
        return hashlib.sha256((self.folder / name).read_bytes()).hexdigest()

    def test_a_need_by_path(self):
        settings = self.folder / "app/lang.toml"
        settings.write_bytes(re.sub(rb"greet = .*", b'greet = { path = "../greet-1.1.0" }', settings.read_bytes()))
        self.at("app", "lang", "run", stdout=UPDATED)

    def test_a_held_version(self):
        lock = self.folder / "app/lang.lock"
        old, new = (self.digest(f"repository/greet-{version}.tar.gz") for version in ("1.0.0", "1.1.0"))
        lock.write_text(lock.read_text().replace("1.0.0", "1.1.0", 1).replace(f'{old}"', f'{new}"\nheld = true'))
        self.at("app", "lang", "run", stdout=UPDATED)
        self.assertTrue(any((self.folder / "cache").iterdir()))

    def test_a_repository_of_runtimes(self):
        version = self.call("langrun", "--version").stdout.split()[-1]
        name = f"runtimes/langrun-{version}-linux-x86_64-musl"
        self.write(name, self.target.path("langrun").read_bytes())
        self.write("runtimes/index.toml", '[[runtime]]\ntarget = "linux-x86_64-musl"\n'
                                          f'version = "{version}"\nsha256 = "{self.digest(name)}"\n')
        pack = "lang", "pack", "--exe", "--target", "linux-x86_64-musl", "-o", "../app.out"
        env = {"LANG_RUNTIMES": self.folder / "runtimes", "LANG_RUNTIMES_KEY": None}
        self.at("app", *pack, env=env)
        self.at("app", self.folder / "app.out", stdout=printed("app/app"))
        self.at("app", *pack, env={**env, "LANG_RUNTIMES_KEY": PUBLIC_KEY}, status=1, stderr="no signature")

    def test_a_secret_key(self):
        self.write("secret", f"Lang secret key: {SECRET_KEY}\n")
        self.at(".", "lang", "key", "secret", stdout=PUBLIC_KEY + "\n")

    def test_the_list_of_tools(self):
        env = {"XDG_DATA_HOME": self.folder / "data", "LANG_BIN": self.folder / "bin"}
        self.write("data/lang/tools.toml", '[[tool]]\nname = "notes"\nversion = "1.0.0"\n'
                                           f"from = '{self.folder}/repository'\nfile = '{self.folder}/old/notes'\n")
        self.at(".", "lang", "install", "--update", env=env)
        self.at(".", self.folder / "old/notes", stdout="dear Ada and Grace: true\n")
        self.at(".", "lang", "install", "notes", "--from", "repository", env=env)
        self.assertTrue((self.folder / "bin/notes").exists())


class Making(harness.Case):
    def test_the_corpus_is_not_replaced_unasked(self):
        (self.folder / "format2/made").mkdir(parents=True)
        shutil.copy(attached.__file__, self.folder)
        make = shutil.copy(HERE / "make", self.folder / "format2")
        result = harness.execute([sys.executable, make, self.target.build])
        self.assertEqual(result.status, 1)
        self.assertIn("give --replace", result.stderr)
