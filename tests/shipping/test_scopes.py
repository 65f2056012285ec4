"""Projects and their packages: what each module can see, as sources and once shipped."""

import shutil
import tarfile

import harness
import projects
import shipping
from projects import APP, STORE, output


class Apart(projects.Case):
    targets = harness.EVERYWHERE

    def both_ways(self, **checks):
        """Runs the project `app` from its sources, and then shipped."""
        self.lang("app", "run", on=harness.native, **checks)
        self.call("langrun", self.tarball("app"), **checks)

    def test_private_modules_and_assets_stay_with_their_package(self):
        self.project("store", "2.0.0", {"store.src": STORE}, [self.semver("1.4.0")])
        source = APP.replace("import util", "import store\nimport util").replace("semver.about", "store.about")
        self.project("app", "1.0.0", {"main.src": source}, ["store", "semver-1.4.0"])
        self.both_ways(stdout="app's util app, store store's util, semver 1.4.0 semver's util semver\n")

    def test_a_type_is_met_through_a_package_that_is_not_needed(self):
        self.project("store", "2.0.0", {"store.src": STORE}, [self.semver("1.4.0")])
        self.project("app", "1.0.0", {"main.src": """
import store
import util

fn main() {
    let theirs = store.latest()
    print("${theirs.show()} ${store.size(theirs)} ${util.Version(9).show()}")
}
"""}, ["store"])
        self.both_ways(stdout="v3 3 v9\n")

    def test_two_majors_run_side_by_side(self):
        self.project("store", "2.0.0", {"store.src": STORE}, [self.semver("1.4.0")])
        self.project("app", "1.0.0", {"main.src": """
import semver
import store

fn main() { print("${semver.about()}; ${store.about()}; ${store.latest().show()} ${semver.parse("a").show()}") }
"""}, ["store", self.semver("2.0.0")])
        self.both_ways(stdout="semver 2.0.0 semver's util semver; "
                              "store store's util, semver 1.4.0 semver's util semver; v3 v1\n")

    def test_a_catch_tells_namesakes_apart_and_a_trace_names_the_package(self):
        self.project("semver", "1.4.0", {"semver.src": "import util\npub fn fail_now() { throw util.Invalid() }\n"})
        self.project("app", "1.0.0", {"main.src": """
import semver
import util

fn main() {
    try { semver.fail_now() } catch error: util.Invalid { print("caught ${error.message()}") }
}
"""}, ["semver"])
        self.both_ways(status=1, stdout="",
                       stderr=["uncaught semver@1.util.Invalid", "(semver-1.4.0/semver.src:2)", "(main.src:6)"])

    def test_assets_follow_the_module_that_names_the_function(self):
        self.project("semver", "1.4.0", {"assets/big.txt": "x" * 40000, "semver.src": """
import std.assets

pub fn reader() -> fn(string) -> string { assets.text }
pub fn apply(read: fn(string) -> string) -> string { read("name.txt") }
pub fn names() -> [string] { assets.list() }
"""})
        self.project("app", "1.0.0", {"assets/only.txt": "", "main.src": """
import semver
import std.assets
import std.worker

fn main() {
    print("${semver.reader()("name.txt")} ${semver.apply(assets.text)} ${semver.names()} ${assets.list()}")
    try { semver.reader()("only.txt") } catch error: assets.NotFound { print(error.name) }
    print(worker.spawn(|| semver.reader()("big.txt").len()).join())
}
"""}, ["semver"])
        self.both_ways(stdout='semver app ["big.txt", "name.txt"] ["name.txt", "only.txt"]\nonly.txt\n40000\n')


class Refusals(projects.Case):
    def test_a_private_module_cannot_be_imported(self):
        self.project("app", "1.0.0", {"main.src": "import inner\nfn main() {}\n"},
                     [self.semver("1.4.0", inner_src="pub fn f() {}\n")])
        self.lang("app", "run", status=1, stderr=["main.src:1", "inner is private to the package semver 1.4.0"])

    def test_a_package_sees_neither_the_program_nor_what_it_does_not_need(self):
        self.project("app", "1.0.0", {"main.src": "import store\nfn main() {}\n", "secret.src": ""},
                     ["store", self.semver("1.4.0")])
        self.project("store", "2.0.0", {"store.src": "import secret\nimport semver\n"})
        self.lang("app", "run", status=1, stderr=[
            "cannot import `secret`", "semver is in the package semver 1.4.0, which store 2.0.0 does not list"])

    def test_a_module_cannot_take_the_name_of_a_package(self):
        self.project("app", "1.0.0", {"main.src": APP, "semver.src": ""}, [self.semver("1.4.0")])
        self.lang("app", "run", status=1, stderr="semver.src has a name that belongs to the package semver")

    def test_the_types_of_two_majors_cannot_meet_when_compiling(self):
        self.project("store", "2.0.0", {"store.src": STORE}, [self.semver("1.4.0")])
        source = 'import semver\nimport store\nfn main() { print(store.size(semver.parse("a"))) }\n'
        self.project("app", "1.0.0", {"main.src": source}, ["store", self.semver("2.0.0")])
        self.lang("app", "run", status=1, stderr=[
            "main.src:3", "of semver 1.4.0 and the second of semver 2.0.0", "two major versions cannot meet"])

    def test_the_types_of_two_majors_cannot_meet_when_linking(self):
        self.project("store-old", "2.0.0", {"store.src": STORE}, [self.semver("1.4.0")])
        self.project("store-new", "2.1.0", {"store.src": STORE}, [self.semver("2.0.0")])
        newer = ["-L", self.tarball("store-new"), "-L", self.tarball("semver-2.0.0")]
        for needs, source in (
            (["semver-1.4.0"], 'import semver\nimport store\nfn main() { print(store.size(semver.parse("a"))) }\n'),
            ([], "import store\nfn main() { print(store.latest().size) }\n"),
        ):
            self.project("app", "1.0.0", {"main.src": source}, ["store-old", *needs])
            self.call("langrun", *newer, self.tarball("app"), status=125,
                      stderr=["main.src:", "the types of two major versions cannot meet"])

    def test_the_linker_keeps_a_private_module_from_a_unit_that_was_compiled_elsewhere(self):
        self.project("app", "1.0.0", {"main.src": APP}, [self.semver("1.4.0", "import inner\n", inner_src="")])
        with tarfile.open(self.folder / self.tarball("app")) as archive:
            archive.extractall(self.folder / "shipped")
        self.write("loose/inner.src", "")
        shutil.copy(self.compile("import inner\nfn main() {}\n", "loose/main"), self.folder / "shipped")
        self.call("langrun", "shipped", status=125,
                  stderr=["main.src:1 imports inner", "inner is private to the package semver 1.4.0"])

    def test_a_bad_manifest_is_refused_at_its_line(self):
        self.compile("fn main() {}\n", "shipped/main")
        for line, cause in (("need ../x 1.0.0 -", "lower-case name"), ("need x 1.0 -", "a version"),
                            ("need x 1.0.0 fly", "a right that is none of"), ("need y 2.0.0 -", "needed twice")):
            self.write("shipped/lang.manifest", f"main main\nneed y 1.0.0 -\n{line}\n")
            self.call("langrun", "shipped", status=125, stderr=["lang.manifest:3: ", cause])
        self.write("shipped/lang.manifest", "main main\npackage My-App\nfrom someone\nneed nothing\n")
        self.call("langrun", "shipped")


class Commands(projects.Case):
    def test_they_need_no_source_from_any_folder_inside(self):
        source = "import std.os" + APP.replace("main() {", "main() { print(os.args());")
        self.project("app", "1.0.0", {"main.src": source, "notes.txt": ""}, [self.semver("1.4.0")])
        for folder, words, arguments in (
            ("app", [], "[]"), ("app/assets", ["--offline", "a", "-b"], '["a", "-b"]'),
            ("app", ["--", "-b"], '["-b"]'), ("app", ["notes.txt"], '["notes.txt"]'),
            ("app", ["main.src", "a"], '["a"]'), (".", ["app/main.src"], "[]"),
        ):
            self.lang(folder, "run", *words, stdout=f"{arguments}\n{output('1.4.0')}")
        self.lang("app/assets", "pack")
        self.lang("semver-1.4.0", "pack")
        self.assertEqual(list(self.folder.rglob("*.bc")), [])
        self.lang("app", "pack", "main.src", "-o", "../b.tar.gz")
        self.assertEqual((self.folder / "app/app.tar.gz").read_bytes(), (self.folder / "b.tar.gz").read_bytes())
        self.call("langrun", "-L", "semver-1.4.0/semver-1.4.0.tar.gz", "b.tar.gz", stdout=f"[]\n{output('1.4.0')}")
        self.write("app/util.src", "pub fn who() -> string { 1 }\n")
        self.lang("app/assets", "check", status=1, stderr="../util.src:1")

    def test_tests_import_the_project(self):
        test = 'import helper\nimport semver\nimport util\ntest "it" { assert(semver.about() == helper.about) }\n'
        folder = self.semver("1.4.0")
        self.write(f"{folder}/tests/helper.src", 'pub let about: string = "semver 1.4.0 semver\'s util semver"\n')
        self.write(f"{folder}/tests/semver.src", test)
        self.write(f"{folder}/tests/other.src", test)
        self.assertIn("2 passed, 0 failed", self.lang(f"{folder}/tests", "test").stdout)
        self.lang(folder, "check")
        self.lang(folder, "run", status=1, stderr="semver is a library")
        pages = self.lang(f"{folder}/assets", "doc").stdout
        self.assertEqual([line for line in pages.split("\n") if line.startswith("# ")], ["# `semver`"])

    def test_a_package_holds_its_exports_what_they_reach_and_their_sources(self):
        self.project("store", "2.0.0", {"store.src": STORE, "store/keys.posix.src": "module store.keys\n",
                                        "unused.src": "", "tests/t.src": ""}, [self.semver("1.4.0")], ["env"])
        with tarfile.open(self.folder / self.tarball("store")) as archive:
            self.assertEqual(archive.getnames(), [
                "lang.manifest", "store.bc", "store/keys.posix.bc", "util.bc",
                "store.src", "store/keys.posix.src", "util.src", "assets/name.txt"])
            manifest = archive.extractfile("lang.manifest").read()
        self.assertEqual(manifest, b"package store 2.0.0\nneed semver 1.4.0 env\n")

    def test_a_tool_is_made_of_its_package_and_those_that_it_needs(self):
        self.project("app", "1.0.0", {"main.src": APP}, [self.semver("1.4.0")])
        tool, semver = self.tarball("app", "--package"), self.tarball("semver-1.4.0")
        self.call("langrun", tool, status=125, stderr="semver-1.4.0.tar.gz or a later one with -L")
        self.pack(tool, "-I", semver, "--exe", "-o", "tool")
        self.call(self.folder / "tool", stdout=output("1.4.0"))
        self.write("plan", f"at {tool}\nmain main\nneed semver 1.4.0 -\nat {semver}\npackage semver 1.4.0\n")
        self.pack("--plan", "plan", "-o", "planned.tar")
        self.call("langrun", "planned.tar", stdout=output("1.4.0"))

    def test_a_package_is_apart_without_a_project_too(self):
        semver = self.tarball(self.semver("1.4.0"))
        self.project("loose", "1.0.0", {"main.src": APP, "assets/name.txt": "app"})
        (self.folder / "loose/lang.toml").unlink()
        expected = output("1.4.0").replace("app's", "loose's")
        self.call("langc", "-I", semver, "loose/main.src")
        self.call("langrun", "-L", semver, "loose/main.bc", stdout=expected)
        self.pack("loose/main.src", "-I", semver, "-o", "loose.tar.gz")
        self.call("langrun", "loose.tar.gz", stdout=expected)

    def test_a_package_can_be_left_to_the_user(self):
        self.app()
        self.call("langrun", self.tarball("app", "--external", "semver"), status=125, stderr="imports semver")
        self.call("langrun", "-L", self.tarball("semver-1.4.0"), "app.tar.gz", stdout=output("1.4.0"))

    def test_what_is_not_imported_is_not_read(self):
        self.project("spare", "1.0.0", {"spare.src": f'pub let text: string = "{"spare" * 5000}"\n'})
        self.project("app", "1.0.0", {"main.src": 'import semver\nfn main() { print(semver.parse("a").size) }\n'},
                     ["spare", self.semver("1.4.0")])
        tarball = self.folder / self.tarball("app")
        self.call("langrun", "--check", "--main", "spare", tarball)
        content = tarball.read_bytes()
        tarball.write_bytes(content[:-20] + bytes(20))
        self.call("langrun", tarball, stdout="1\n")
        self.call("langrun", "--check", "--main", "spare", tarball, status=125, stderr="invalid gzip data")


class Native(projects.Case):
    skip = ("static",)

    def test_each_scope_has_its_own_c_libraries(self):
        declaration = 'extern "mine" fn answer() -> c.int\n'
        library = f"import std.c\n{declaration}pub fn get() -> int {{ answer() }}\n"
        self.project("semver", "1.4.0", {"semver.src": library})
        self.project("app", "1.0.0", {
            "main.src": f"import semver\nimport std.c\n{declaration}fn main() {{ print([answer(), semver.get()]) }}\n",
        }, ["semver"], ["c"])
        for number, name in enumerate(("app", "semver")):
            path = f"{name}/native/{shipping.this_machine()}/mine.c"
            source = self.write(path, f"int answer(void) {{ return {number}; }}")
            self.tool("cc", "-shared", "-fPIC", "-o", source.with_name("libmine.so"), source)
        self.lang("app", "run", stdout="[0, 1]\n")
        self.call("langrun", self.tarball("app"), stdout="[0, 1]\n", env={"XDG_CACHE_HOME": self.folder / "cache"})
