"""std.plugin: whose modules a plug-in gets, what it may reach, and where it works."""

import sys

import harness
import shipped

sys.path += [str(harness.ROOT / "tests/shipping"), str(harness.ROOT / "tests/units")]
import shipping  # noqa: E402
from assembler import program  # noqa: E402

API = """import std.fs
import std.io
import std.plugin
pub interface Filter { fn apply(self, text: string) -> string }
pub let seen: [string] = []
pub let hooks: [fn()] = []
pub let size: int = fs.list(".").len()
pub let reader: fn(string) -> string = fs.read_text
pub let (first, second): (int, fn(string) -> bool) = (1, fs.exists)
pub fn note(text: string) { seen.push(text) }
pub fn read(path: string) -> string { inner(path)() }
fn inner(path: string) -> fn() -> string { || fs.read_text(path) }
pub fn defaulted(there: bool = fs.exists("x")) -> bool { there }
pub record Disk: Show { path: string; fn show(self) -> string { fs.read_text(self.path) } }
pub record Outer { disks: [Disk] }
pub record Log: io.Writer {
    private path: string
    fn write(self, text: string) { fs.append_text(self.path, text) }
    fn flush(self) {}
}
pub fn load(path: string, may: [string]) { plugin.load(path, may) }
pub import std.fs.{remove}
"""
# Loads each argument, with the rights after its `+`s, and prints what its `p.run` gives.
HOST = """import api
import std.os
import std.plugin
fn main() {
    for word in os.args() {
        let parts = word.split("+")
        try {
            print(plugin.load(parts[0], may: parts[1..]).get<fn() -> string>("p.run")())
        } catch error: plugin.Refused {
            print(error.message())
        }
    }
    print(api.seen)
}
"""


def gives(text, head=""):
    return f"{head}\npub fn run() -> string {{ {text} }}\n"


class Case(shipped.Case):
    def host(self, source=HOST, **others):
        self.modules("app", {"main": source, "api": API, **others})

    def plug(self, folder, source, **others):
        self.modules(folder, {"p": source, **others}, ["app"])
        return f"{folder}/p.bc"

    def loads(self, *words, options=()):
        return self.call("langrun", *options, "app/main.bc", *words).stdout


class Scopes(Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_each_has_its_own_modules_and_assets(self):
        self.host(HOST.replace("import api", "import api\nimport util"), util=gives('"the program\'s"'))
        for name in "ab":
            self.plug(name, gives('util.run() + assets.text("x")', "import util\nimport std.assets"),
                      util=gives(f'"{name}"'))
            self.write(f"{name}/assets/x", name.upper())
        self.assertEqual(self.loads("a/p.bc", self.tarball("b")), "aA\nbB\n[]\n")

    def test_a_copy_of_the_programs_module_gives_way(self):
        self.host(HOST.replace("import api", "import api\nimport count"), count="pub var n: int = 0\n")
        # One is an old version, with a type of the program's, and one is the same.
        old = "pub interface Filter {}\npub fn note(text: string) { print(text) }\n"
        self.plug("a", gives('api.note("a"); count.n += 1; str(count.n)', "import api\nimport count"),
                  api=old, count="pub var n: int = 0\n")
        self.assertEqual(self.loads(self.tarball("a"), "a/p.bc"), '1\n2\n["a", "a"]\n')

    def test_each_load_is_a_new_copy(self):
        self.host()
        unit = self.plug("a", gives("n += 1; str(n)", "var n = 0"))
        self.assertEqual(self.loads(unit, unit), "1\n1\n[]\n")

    def test_a_refusal_runs_nothing_and_leaves_the_program_as_it_was(self):
        self.host(extra='import api\npub let x: () = api.note("extra")\npub fn f(a: int) {}\n')
        head = 'import api\nimport extra\nimport std.regex\nlet _ = api.note("init")'
        stale, good = self.plug("a", gives('extra.f(1); ""', head)), self.plug("b", gives('"ran"', head))
        self.modules("app", {"extra": 'import api\npub let x: () = api.note("extra")\npub fn f() {}\n'})
        self.assertRegex(self.loads(stale), r"^cannot link a/p.bc\n  p.src:5 calls extra.f\(a: int\)\n(.*\n)+\[\]\n$")
        self.assertRegex(self.loads(stale, good), r'\nran\n\["extra", "init"\]\n$')

    def test_files_that_are_no_plug_in(self):
        self.host()
        unsound = program("p")
        unsound.function("run", unsound.type("string"), flags=1, code=b"\x00\xff")
        self.write("unsound.bc", unsound.bytes())
        self.write("std.bc", program("std.fs").bytes())
        self.write("cut.bc", (self.folder / self.plug("a", gives('""'))).read_bytes()[:-9])
        self.write("empty/note.txt", "")
        for path, words in [("absent.bc", "no such file"), ("unsound.bc", "malformed"), ("cut.bc", "cut.bc: "),
                            ("std.bc", "belongs to the standard library"), ("empty/note.txt", "note.txt: "),
                            (self.tarball("empty"), "no module of its own")]:
            with self.subTest(path):
                self.assertRegex(self.loads(path), f"^cannot link {path}\n  .*{words}")

    def test_an_initialiser_that_throws(self):
        self.host()
        unit = self.plug("a", gives("x", 'fn f() -> string { fail("broken") }\nlet x = f()'))
        self.call("langrun", "app/main.bc", unit, status=1, stderr=["uncaught Failure: broken", "p.src:1"])

    def test_a_plug_in_loads_another(self):
        self.host()
        self.plug("inner", gives('os.family()[..0] + "inner"', "import std.os\nlet _ = os.pid()"))
        outer = self.plug("outer", gives('plugin.load("inner/p.bc", ["env"]).get<fn() -> string>("p.run")()',
                                         "import std.plugin"))
        self.assertEqual(self.loads(f"{outer}+plugins+env"), "inner\n[]\n")
        self.assertIn("`may` has env\n  but the plug-in outer/p.bc can pass on only what it has: plugins",
                      self.loads(f"{outer}+plugins"))


class Get(Case):
    def test_the_rules_of_an_import(self):
        cases = {
            'get<fn(int, string) -> string>("p.mixed")(1, "s")': "false 1 s 2.0",
            'get<fn(bool, int, string) -> string>("p.mixed")(true, 1, "s")': "true 1 s 2.0",
            'get<fn(int, string, float) -> string>("p.mixed")(1, "s", 3.0)': "false 1 s 3.0",
            'get<fn(int) -> string>("p.mixed")(1)': "it takes at least 2 arguments, not 1",
            'get<fn(int, int) -> string>("p.mixed")(1, 1)': "`b` is string, not int",
            'get<fn([int]) -> int>("p.most")([1, 3])': "3",
            'get<fn([fn()]) -> fn()>("p.most")': "`T` has the bound Ord, which its argument lacks",
            'get<fn(int) -> string>("p.filtered")': "`T` has a bound that its argument lacks",
            'get<fn()>("p.stop") == p.get<fn()>("p.stop")': "true",
            'get<(string, int?)>("p.pair")': '("a", Some(1))',
            'get<int>("p.count")': "7",
            'get<int>("p.mixed")': "it is a function",
            'get<fn() -> int>("p.moved")()': "5",
            'get<fn() -> int>("p.deep.moved")()': "5",
            'get<fn() -> int>("spare.f")()': "6",
            'get<fn()>("p.hidden")': "`hidden` is private: make it `pub`",
            'get<fn()>("p.Filter")': "`Filter` is neither a function nor a value",
            'get<fn() -> api.Filter?>("p.own")': "it gives another Filter?, which only has the same name",
            'get<fn()>("p.absent")': "but a.tar.gz:p.bc has no p.absent",
            'get<fn(string)>("std.fs.remove")': "but that does not start with one of the plug-in's modules: ",
            'get<fn(string)>("api.remove")': "but that does not start with one of the plug-in's modules: ",
            'get<fn()>("stop")': "but that does not start with one of the plug-in's modules: ",
        }
        self.host('import api\nimport std.plugin\nfn main() {\nlet p = plugin.load("a.tar.gz")\n' + "".join(
            f'try {{ print(p.{case}) }} catch e: plugin.Refused {{ print(e.message().split("\\n").last()!.trim()) }}\n'
            for case in cases) + "}")
        self.plug("a", """import api
            pub import p.deep.{moved}
            pub fn mixed(flag: bool = false, a: int, b: string, c: float = 2.0) -> string { "${flag} ${a} ${b} ${c}" }
            pub fn most<T: Ord>(items: [T]) -> T { items.max()! }
            pub fn filtered<T: api.Filter>(x: T) -> string { x.apply("") }
            pub fn stop() -> never { hidden(); fail("stop") }
            fn hidden() {}
            pub let pair: (string, int?) = ("a", Some(1))
            pub var count: int = 7
            pub interface Filter {}
            pub fn own() -> Filter? { None }
            """, spare="pub fn f() -> int { 6 }", **{"p/deep": "module p.deep\npub fn moved() -> int { 5 }"})
        self.tarball("a")
        lines = self.loads().splitlines()
        self.assertEqual(len(lines), len(cases))
        for (case, start), line in zip(cases.items(), lines):
            self.assertEqual(line[:len(start)], start, case)


class Rights(Case):
    def test_its_own_code(self):
        self.host()
        unit = self.plug("a", gives('str(fs.exists("app"))', "import std.fs"))
        self.assertEqual(self.loads(f"{unit}+env", f"{unit}+files"), (
            "cannot link a/p.bc\n  p.src:2 calls std.fs.exists, which needs the right files\n"
            "  but the plug-in a/p.bc is given only env: add to the `may` of plugin.load, if you trust it\ntrue\n[]\n"))

    def test_a_variant_for_another_system(self):
        self.host()
        self.plug("a", gives('""'), **{"p.netbsd": gives('fs.read_text("x")', "import std.fs")})
        self.assertIn("p.netbsd.src:2 calls std.fs.read_text", self.loads(self.tarball("a")))

    def test_it_gains_nothing_through_the_program(self):
        self.host(extra='import std.fs\npub let x: bool = fs.exists("x")\npub fn f() {}\n')
        routes = [
            ('api.read("x")', "read_text by way of api.src:12"), ('["x"].map(api.read)[0]', "read_text"),
            ('api.reader("x")', "read_text by way of api.src:8"), ('str(api.second("x"))', "exists"),
            ("str(api.defaulted())", "exists"), ('str(api.Disk("x"))', "read_text"),
            ('str(json.decode<api.Outer>("{}"))', "read_text"), ('api.remove("x"); ""', "remove"),
            ('extra.f(); ""', "exists by way of extra.src:2"),
        ]
        for number, (code, words) in enumerate(routes):
            with self.subTest(code):
                head = "import api; import std.json" + "; import extra" * ("extra" in code)
                self.assertRegex(self.loads(self.plug(f"p{number}", gives(code, head))),
                                 rf"p.src(:\d)? reaches std.fs.{words}.*, which needs the right files\n")
        self.assertIn("p.src:1 reaches std.fs.read_text", self.loads(self.plug("a", "pub import api.{read}\n")))
        unit = self.plug("b", gives('api.load("x", ["c"]); ""', "import api"))
        self.assertIn("reaches std.plugin.load", self.loads(f"{unit}+plugins"))

    def test_the_rest_of_the_program_is_free(self):
        self.host()
        code = 'api.note("a"); api.hooks.push(|| {}); str((api.size > 0, api.defaulted(true), logs.len()))'
        unit = self.plug("a", gives(code, "import api\nlet logs: [api.Log] = []"))
        self.assertEqual(self.loads(unit), '(true, true, 0)\n["a"]\n')

    def test_may_cannot_pass_the_limit(self):
        self.host()
        unit = self.plug("a", gives('"ran"'))
        self.assertEqual(self.loads(f"{unit}+files", f"{unit}+files+network", options=["--may", "files,plugins"]),
                         "ran\ncannot link a/p.bc\n  `may` has network\n"
                         "  but the program can pass on only what it has: files and plugins\n[]\n")

    def test_safe_holds_for_a_plug_in(self):
        self.host()
        unit = self.plug("a", gives("str(c.errno())", "import std.c"))
        self.assertIn("it is unsafe", self.loads(f"{unit}+c", options=["--safe"]))

    def test_a_package_gives_only_what_it_has_even_when_the_program_calls(self):
        self.package("loader", {"loader": """import std.plugin
            pub let load: fn(string, [string]) -> plugin.Plugin = plugin.load
            pub fn name() -> string { "the loader's" }"""})
        self.program("""import loader
            import std.plugin
            fn main() {
                print(loader.load("a/p.bc", ["env"]).get<fn() -> string>("p.run")())
                try { loader.load("a/p.bc", ["files"]) } catch error: plugin.Refused { print(error.message()) }
            }""", loader="plugins,env")
        self.modules("a", {"p": gives("loader.name()", "import loader")}, ["plain/loader"])
        self.call("langrun", "app", stdout="the loader's\ncannot link a/p.bc\n  `may` has files\n"
                  "  but loader 1.0.0 can pass on only what it has: env and plugins\n")

    def test_its_packages_have_only_what_it_has_and_the_programs_are_shared(self):
        self.package("api", {"api": "pub let seen: [string] = []\n"})
        self.package("disk", {"disk": 'import api\nimport std.fs\npub fn f() { api.seen.push(str(fs.exists("a"))) }'},
                     api="-")
        self.program(HOST, api="-")
        self.scope("a", "main p\n", {"p": gives('disk.f(); api.seen.push("p"); ""', "import api\nimport disk")},
                   {"api": "-", "disk": "files"})
        (self.folder / "a/packages").mkdir()
        (self.folder / "app/packages/disk-1").rename(self.folder / "a/packages/disk-1")
        self.assertRegex(self.call("langrun", "app", self.tarball("a"), "a.tar.gz+files").stdout,
                         r'disk.src:3 calls std.fs.exists.*\n.*can pass on only what it has.*\n\n\["true", "p"\]\n$')


class Workers(Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_each_thread_initialises_a_plug_in_once(self):
        self.host("""import api
            import std.plugin
            import std.worker
            let early = plugin.load("a/p.bc")
            fn run(p: plugin.Plugin) -> string { p.get<fn() -> string>("p.run")() }
            fn main() {
                let mine = early
                print(worker.spawn(|| (run(early), run(mine), api.seen)).join())
                print(worker.map([1, 2], |_| api.seen))

                let channel = worker.Channel<plugin.Plugin>()
                let waiting = worker.spawn(|| run(channel.receive()!))
                let late = plugin.load("b/p.bc")
                channel.send(late)
                print(waiting.join())
                let f = late.get<fn() -> string>("p.run")
                print(worker.map([1, 2], |_| f().len()))

                let loaded = worker.map([1, 2, 3, 4], |_| plugin.load("b/p.bc"))
                print(loaded.map(run))
            }""")
        self.plug("a", gives("n += 1; str(n)", 'import api\nvar n = 0\nlet _ = api.note("a")'))
        self.plug("b", gives("term.escape(text)", 'import std.term\nlet text = "b".repeat(2)'))
        self.assertEqual(self.loads(), '("1", "2", ["a"])\n[["a"], ["a"]]\nbb\n[2, 2]\n["bb", "bb", "bb", "bb"]\n')


class Packed(Case):
    targets = (harness.NATIVE, harness.WINDOWS)
    skip = ("stress",)

    def pack(self, name, *options):
        name += ".exe" * self.target.windows
        self.call("lang", "pack", "app/main.bc", *options, "-o", name, "--runtime", self.target.path("langrun"),
                  on=harness.native, env={"CC": None})
        return self.folder / name

    def keeps(self, form):
        self.host(extra='pub fn f() -> string { "kept" }\n')
        unit = self.plug("a", gives('extra.f() + json.encode([date.from_unix(0.0).year])',
                                    "import extra\nimport std.date\nimport std.json"))
        self.call(self.pack("whole", form, "-m", "extra"), unit, stdout="kept[1970]\n[]\n")
        return unit

    def test_an_executable_has_all_of_std_and_what_m_keeps(self):
        unit = self.keeps("--exe")
        self.assertRegex(self.call(self.pack("bare", "--exe"), unit).stdout,
                         "imports extra, which was not found\n.*pack -m")

    def test_a_static_one_too(self):
        if self.target.windows or "sanitized" in self.target.traits:
            self.skipTest("this build makes no static executable")
        self.keeps("--static")


class Native(Case):
    skip = ("static", "win32")

    def test_its_own_c_library_is_loaded_only_with_the_right(self):
        harness.need("cc")
        self.host()
        self.plug("a", gives("str(answer())", 'import std.c\nextern "sample" fn answer() -> c.int'))
        source = self.write("sample.c", "#include <stdio.h>\nint answer(void) { return 42; }\n"
                            '__attribute__((constructor)) static void mark(void) { fclose(fopen("loaded", "w")); }')
        library = self.write(f"a/native/{shipping.this_machine()}/libsample.so", "")
        self.assertEqual(harness.execute(["cc", "-shared", "-fPIC", source, "-o", library]).status, 0)
        self.assertIn("declares the C function answer, which needs the right c", self.loads(self.tarball("a")))
        self.assertFalse((self.folder / "loaded").exists())
        self.assertEqual(self.loads("a.tar.gz+c"), "42\n[]\n")
        self.assertTrue((self.folder / "loaded").exists())


class Projects(Case):
    def test_a_library_package_shares_a_package_with_the_program(self):
        need = '[needs]\napi = { path = "../api" }\n'
        self.write("api/lang.toml", 'name = "api"\nversion = "1.0.0"\n')
        self.write("api/api.src", "pub let seen: [string] = []\n")
        self.write("p/lang.toml", 'name = "p"\nversion = "1.0.0"\n' + need)
        self.write("p/p.src", gives('api.seen.push("p"); "ran"', "import api"))
        self.write("app/lang.toml", 'name = "app"\nversion = "1.0.0"\nmain = "main"\n' + need)
        self.write("app/main.src", HOST)
        options = {"env": {"XDG_CACHE_HOME": self.folder / "cache"}}
        self.call("lang", "pack", "-o", "../p.tar.gz", cwd=self.folder / "p", **options)
        self.call("lang", "run", "../p.tar.gz", cwd=self.folder / "app", stdout='ran\n["p"]\n', **options)
        self.call("lang", "pack", "-o", "../app.tar.gz", cwd=self.folder / "app", **options)
        self.call("langrun", "app.tar.gz", "p.tar.gz", stdout='ran\n["p"]\n')
