"""liblang, from C, Python and JavaScript."""

import json
import os
import re
import shutil
import sys
import tarfile
import unittest

import harness
import programs

HERE = harness.ROOT / "tests/embed"
EXAMPLES = harness.ROOT / "examples/embed"
SUITE = (HERE / "conformance.txt").read_bytes()
FINISHED = f"{len(SUITE.splitlines())} lines\n"
# The modules that a guest has only when it is granted the system.
PLATFORM = re.compile(rb"import std\.(c|dirs|fs|io|net|os|path|process|task|time|worker)\b")
POLICY = """\
owner edit plan allowed
reader read report allowed
audit: reader may not edit report: that needs the role editor
reader edit report refused
audit: reader may not read plan: it is a draft
reader read plan refused
root edit plan allowed
"""


class Guests(harness.Case):
    """The test's folder has the guests, compiled."""

    def setUp(self):
        super().setUp()
        names = sorted((path.name for path in (HERE / "guests").glob("*.src")), key=lambda name: name != "library.src")
        for name in names:
            shutil.copyfile(HERE / "guests" / name, self.folder / name)
        self.call("langc", "-c", *names, on=harness.native)

    def outside(self, *command, status=0, env=None, **options):
        """Runs a program that is not part of the build."""
        options.setdefault("cwd", self.folder)
        result = harness.execute(command, env=harness.native.environment(env), **options)
        self.assertEqual(result.status, status, result)
        return result

    def compile_language_programs(self, *, needing_system):
        chosen = [
            program for program in programs.find()
            if program.name.startswith("language/") and program.runs and program.suits(harness.native)
            and needing_system == any(PLATFORM.search(path.read_bytes()) or len(path.suffixes) > 1
                                      for path in program.sources)
        ]
        self.assertGreater(len(chosen), 5 if needing_system else 50)
        for program in chosen:
            self.assertEqual(program.compile(self.folder / program.name), "", program.name)
        return chosen

    def check_language_programs(self, *command, **options):
        chosen = self.compile_language_programs(needing_system=False)
        units = [self.folder / program.name / program.unit for program in chosen]
        results = json.loads(self.outside(*command, *units, **options).out)
        problems = {
            program.name: program.check(harness.Result(status, out.encode(), err.encode()))
            for program, (status, out, err) in zip(chosen, results, strict=True)
        }
        self.assertEqual({name: text for name, text in problems.items() if text}, {})

    def check_example_host(self, *command, **options):
        self.compile('import library\nfn main() -> int { print("é\\r"); library.inc(2) }')
        self.assertEqual(self.outside(*command, "app.bc", status=3, **options).stdout, "initialised\né\r\n")
        self.compile('fn main() { fail("boom") }')
        self.assertRegex(self.outside(*command, "app.bc", status=1, **options).stderr, r"Failure: boom\n.*app.src:1")
        self.compile('import std.fs\nfn main() { fs.write_text("made", "") }')
        self.assertIn("std.fs", self.outside(*command, "app.bc", status=125, **options).stderr)
        self.assertFalse((self.folder / "made").exists())


class FromC(Guests):
    def test_conformance(self):
        self.call("tests/embed/conformance", input=SUITE, stdout=FINISHED)

    def test_direct_calls_and_callbacks(self):
        self.call("tests/embed/api", "direct")

    def test_malformed_input(self):
        self.call("tests/embed/api", "malformed-json")

    def test_handles_that_have_ended_or_are_foreign(self):
        self.call("tests/embed/api", "handles")

    def test_calls_interleave(self):
        self.call("tests/embed/api", "interleaving")

    def test_grants(self):
        self.call("tests/embed/api", "grants")

    def test_c_callbacks_hold_back_events(self):
        if "static" in self.target.traits:
            self.skipTest("a static runtime cannot load libraries")
        self.call("tests/embed/api", "c-callbacks")

    def test_the_nth_allocation_fails(self):
        with tarfile.open(self.folder / "guests.tar", "w") as archive:
            for name in ("client.bc", "library.bc", "direct.bc", "objects.bc"):
                archive.add(self.folder / name, name)
        self.call("tests/embed/api", "allocation", "1" if harness.ALL else "5")

    def test_threads(self):
        self.call("tests/embed/api", "threads")

    def test_workers(self):
        self.call("tests/embed/api", "workers")

    def test_deep_nesting_on_a_small_c_stack(self):
        # A sanitizer makes every frame several times larger.
        self.call("tests/embed/api", "small-stack", "1024" if "sanitized" in self.target.traits else "128")

    def test_example_host(self):
        self.check_example_host(self.target.path("examples/embed/host"))


class ThreadSanitizer(Guests):
    slow = True

    def test_threads(self):
        self.outside(harness.built("threads").build / "tests/embed/api", "threads")

    def test_workers(self):
        self.outside(harness.built("threads").build / "tests/embed/api", "workers")


class FromPython(Guests):
    def setUp(self):
        self.library = harness.native.build / ".libs/liblang.so.0"
        if not self.library.exists():
            raise unittest.SkipTest("this build has no shared liblang")
        super().setUp()
        self.env = {
            "LANG_LIBRARY": self.library,
            "PYTHONPATH": harness.ROOT / "bindings/python",
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def test_conformance(self):
        result = self.outside(sys.executable, HERE / "conformance.py", input=SUITE, env=self.env)
        self.assertEqual(result.stdout, FINISHED)

    def test_binding(self):
        self.outside(sys.executable, HERE / "binding.py", env=self.env)

    def test_packages(self):
        self.write("app/lang.toml", 'name = "app"\nversion = "1.0.0"\nmain = "main"\n'
                                    '[needs]\nsemver = { path = "../semver", may = ["c"] }\n')
        self.write("app/main.src", "import semver\nimport util\nfn main() {}\n"
                                   "pub fn both() -> [string] { [util.ask(), semver.about()] }\n")
        self.write("semver/semver.src", "import std.assets\nimport util\n"
                                        'pub fn about() -> string { "${util.ask()} ${assets.text("version")}" }\n')
        for project in "app", "semver":
            self.write(f"{project}/util.src", "pub extern fn ask() -> string\n")
        for version, project, output in ("1.4.0", "app", "app.tar"), ("1.5.0", "semver", "semver.tar"):
            self.write("semver/lang.toml", f'name = "semver"\nversion = "{version}"\n')
            self.write("semver/assets/version", version)
            self.call("lang", "pack", "-o", self.folder / output, cwd=self.folder / project)
        self.outside(sys.executable, HERE / "scopes.py", env=self.env)

    def test_example_host(self):
        self.check_example_host(sys.executable, EXAMPLES / "host.py", env={**self.env, "PYTHONPATH": None})

    def test_the_library_exports_only_lang_h(self):
        harness.need("nm")
        exported = re.findall(r" [A-Z] (\w+)", self.outside("nm", "-D", "--defined-only", self.library).stdout)
        declared = re.findall(r"\b(lang_\w+)\(", (harness.ROOT / "host/lang.h").read_text())
        self.assertEqual(sorted(exported), sorted(declared))

    @unittest.skipUnless(harness.ALL, "slow")
    def test_language_programs(self):
        self.check_language_programs(sys.executable, HERE / "run_programs.py", env=self.env)

    @unittest.skipUnless(harness.ALL, "slow")
    def test_language_programs_that_need_the_system(self):
        for program in self.compile_language_programs(needing_system=True):
            result = harness.execute([sys.executable, HERE / "run_programs.py", "--grant", program.unit],
                                     cwd=self.folder / program.name, env=harness.native.environment(self.env))
            self.assertEqual(program.check(result), "", program.name)

    @unittest.skipUnless(harness.ALL, "slow")
    def test_installed_package_runs_the_policy(self):
        self.outside(sys.executable, "-m", "venv", "venv")
        self.outside("venv/bin/pip", "install", "--no-index", "--disable-pip-version-check",
                     harness.ROOT / "bindings/python", env={**self.env, "PYTHONPATH": None})
        shutil.copy(EXAMPLES / "policy/policy.py", self.folder)
        unit = self.compile((EXAMPLES / "policy/rules.src").read_text(), "rules")
        result = self.outside("venv/bin/python", "policy.py", unit, env={"LANG_LIBRARY": None, "PYTHONPATH": None})
        self.assertEqual(result.stdout, POLICY)


class FromJavaScript(Guests):
    slow = True

    def setUp(self):
        harness.need("node", "npm")
        self.wasm = harness.built("wasm32").build
        super().setUp()

    def test_conformance(self):
        result = self.outside("node", "--expose-gc", HERE / "conformance.mjs", self.wasm / "lang.wasm", input=SUITE)
        self.assertEqual(result.stdout, FINISHED)

    def test_binding(self):
        self.outside("node", HERE / "binding.mjs", self.wasm)

    def test_example_host(self):
        self.check_example_host("node", EXAMPLES / "host.mjs")

    def test_language_programs(self):
        self.check_language_programs("node", HERE / "run_programs.mjs", self.wasm / "lang.wasm")

    def test_installed_package_runs_the_policy(self):
        # Packing copies files into the package's folder, so it is done in a copy of the checkout's layout.
        shutil.copytree(harness.ROOT / "bindings/js", self.folder / "bindings/js")
        (self.folder / "build").mkdir()
        (self.folder / "build/wasm32").symlink_to(self.wasm)
        self.write("project/package.json", "{}")
        project = self.folder / "project"
        self.outside("npm", "pack", "--offline", "--pack-destination", project, cwd=self.folder / "bindings/js")
        self.outside("npm", "install", "--offline", "--no-audit", *project.glob("*.tgz"), cwd=project)
        shutil.copy(EXAMPLES / "policy/policy.mjs", project)
        unit = self.compile((EXAMPLES / "policy/rules.src").read_text(), "rules")
        self.assertEqual(self.outside("node", "policy.mjs", unit, cwd=project).stdout, POLICY)

    def use_playground(self, browser, program):
        harness.need(program)
        self.outside("node", HERE / "playground.mjs", browser, shutil.which(program), self.wasm / "playground.html",
                     os.environ.get("LANG_TEST_SCREENSHOTS") or self.folder, timeout=600)

    def test_playground_in_chromium(self):
        self.use_playground("chrome", "chromium")

    def test_playground_in_firefox(self):
        self.use_playground("firefox", "firefox-esr")
