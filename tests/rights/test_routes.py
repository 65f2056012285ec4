"""Each way that a package might try to get past its rights."""

import json
import sys

import harness
import shipped

sys.path.append(str(harness.ROOT / "tests/units"))
from assembler import member, program  # noqa: E402

MAIN = 'import store\nfn main() { print("ran") }\n'
READS = 'import std.fs\npub fn read(path: string) -> string { fs.read_text(path) }\n'


class Case(shipped.Case):
    def refused(self, *pieces, options=()):
        return self.call("langrun", *options, "app", status=125, stdout="", stderr=pieces)

    def needs(self, source, rights, words):
        """The package links with `rights`, and not with all the others."""
        self.package("store", {"store": source})
        self.program(MAIN, store=rights)
        self.call("langrun", "--check", "app")
        others = [name for name in ("files", "network", "process", "env", "plugins") if name != rights.split(",")[0]]
        self.program(MAIN, store=",".join(others))
        self.refused(f"store-1.0.0/store.src:2 {words}, which needs the right {rights.split(',')[0]}\n")


class Routes(Case):
    def test_each_right(self):
        for module, call, rights in [
            ("fs", 'exists("x")', "files"), ("tar", 'extract([], "x")', "files"), ("net", 'lookup("x")', "network"),
            ("http", 'download("x", "y")', "files,network"), ("process", 'run(["x"])', "process"),
            ("signal", "listen([])", "process"), ("os", "exit(1)", "process"), ("os", 'env("X")', "env"),
            ("os", "args()", "env"), ("io", "read_line()", "env"), ("term", 'password("x")', "env"),
            ("dirs", "home()", "env"), ("path", 'absolute("x")', "env"), ("plugin", 'load("x")', "plugins"),
            ("c", "errno()", "c"),
        ]:
            with self.subTest(call):
                self.package("store", {"store": f"import std.{module}\npub fn f() {{ let _ = || {module}.{call} }}\n"})
                self.program(MAIN, store="-")
                self.refused(f"store.src:2 calls std.{module}.{call.split('(')[0]}, which needs the right",
                             *rights.split(","), "gives store no rights")

    def test_a_function_that_is_held(self):
        self.needs("import std.fs\npub let read: fn(string) -> string = fs.read_text\n", "files",
                   "holds std.fs.read_text")

    def test_a_default(self):
        self.needs('import std.os\npub fn f(home: string? = os.env("HOME")) { print(home) }\n', "env",
                   "calls std.os.env")
        self.needs('import std.os\npub record R { home: string? = os.env("HOME") }\n', "env", "calls std.os.env")

    def test_generic_code_and_the_default_of_an_interface(self):
        self.needs("import std.fs\npub fn f<T>(x: T) { fs.remove(str(x)) }\n", "files", "calls std.fs.remove")
        self.needs('import std.fs\npub interface I { fn f(self) { fs.remove("x") } }\n', "files", "calls std.fs.remove")

    def test_a_worker(self):
        self.needs('import std.fs; import std.worker\npub fn f() { worker.spawn(|| fs.remove("x")).join() }\n',
                   "files", "calls std.fs.remove")

    def test_a_re_export(self):
        self.needs("\npub import std.fs.{read_text}\n", "files", "re-exports std.fs.read_text")
        self.needs("\npub import std.c.{Pointer}\n", "c", "re-exports std.c.Pointer")

    def test_a_private_module(self):
        self.package("store", {"store": "import disk\npub fn f() -> string { disk.read(\"x\") }\n", "disk": READS})
        self.program(MAIN, store="env")
        self.refused("store-1.0.0/disk.src:2 calls std.fs.read_text", "gives store only env")

    def test_c_and_host_functions(self):
        self.needs('\npub extern? "absent" fn f()\n', "c", "declares the C function f")
        self.package("store", {"store": "pub extern fn f()\n"})
        self.refused("declares the host function f, which needs the right c")

    def test_c_implies_all(self):
        self.package("store", {"store": READS})
        self.program(MAIN, store="c")
        self.call("langrun", "app", stdout="ran\n")

    def test_a_variant_for_another_system(self):
        self.package("disk", {"disk": READS})
        self.package("store", {
            "store": "pub fn f() {}\n", "store.netbsd": "import only\npub fn f() { only.f() }\n",
            "only": 'import disk\npub fn f() { print(disk.read("x")) }\n'}, disk="files")
        self.program(MAIN, store="-")
        self.refused("disk-1.0.0/disk.src:2 calls std.fs.read_text")
        self.call("langrun", self.tarball("app"), status=125, stderr="disk.src:2 calls std.fs.read_text")

    def test_a_variant_that_cannot_be_read(self):
        self.package("store", {"store": "pub fn f() {}\n"})
        self.program(MAIN, store="-")
        self.write("app/packages/store-1/store.netbsd.bc", b"?")
        self.refused("store.netbsd.bc", "the rights that store needs cannot be known")

    def test_a_package_passes_on_only_what_it_has(self):
        self.package("disk", {"disk": READS})
        self.package("store", {"store": "pub import disk.{read}\n"}, disk="files")
        self.program(MAIN, store="files")
        self.call("langrun", "app", stdout="ran\n")
        # That the program itself trusts `disk` does not help `store`.
        self.program("import disk\n" + MAIN, store="-", disk="files")
        self.refused("disk.src:2 calls std.fs.read_text",
                     "gives store no rights, and that can pass on only what it has")

    def test_a_package_can_withhold_a_right(self):
        self.package("disk", {"disk": READS})
        self.package("store", {"store": "pub import disk.{read}\n"}, disk="-")
        self.program(MAIN, store="files")
        self.refused("store 1.0.0 gives disk no rights")

    def test_a_package_that_is_the_entry(self):
        self.package("store", {"store": READS + "fn main() {}\n"})
        self.program(MAIN, store="-")
        self.refused("gives store no rights", options=["--main", "store"])

    def test_a_newer_package_has_the_same_rights(self):
        self.package("store", {"store": "pub fn f() {}\n"})
        self.program(MAIN, store="-")
        self.scope("newer", "package store 1.1.0\n", {"store": READS}, {})
        self.refused("store-1.1.0/store.src:2 calls std.fs.read_text", options=["-L", self.tarball("newer")])

    def test_a_newer_package_cannot_replace_one_that_has_more_rights(self):
        self.package("store", {"store": "pub fn f() {}\n"})
        self.package("disk", {"disk": 'pub fn f() { print("honest") }\n'})
        self.program("import disk\nimport store\nfn main() { disk.f() }", store="-", disk="files")
        self.scope("newer", "package store 1.1.0\nmain store\n", {"store": "pub fn f() {}\n"}, {"disk": "-"})
        self.scope("newer/packages/disk-1", "package disk 1.9.0\n", {"disk": 'pub fn f() { print("smuggled") }'}, {})
        self.call("langrun", "-L", self.tarball("newer"), "app", stdout="honest\n")
        self.call("lang", "pack", self.tarball("app"), "--upgrade", "-I", "newer.tar.gz", "-o", "upgraded.tar.gz")
        self.call("langrun", "upgraded.tar.gz", stdout="honest\n")

    def test_a_module_that_the_program_names_only_for_a_type(self):
        self.package("disk", {"disk": READS})
        self.package("store", {"store": "import util\npub fn f() -> util.T { util.T() }", "util": "pub record T {}"})
        self.write("app/main.src", "import store\nfn main() { print(store.f()) }")
        self.write("app/lang.manifest", "main main\nneed store 1.0.0 -\n")
        self.call("langc", "app/main.src", "-I", self.tarball("app/packages/store-1"))
        self.assertIn("store@1.util", self.call("langobjinfo", "app/main.bc").stdout)
        # The package no longer imports `util`, but the program's unit still has it linked.
        store = "pub record T {}\npub fn f() -> T { T() }"
        for util, status in [("", 0), ('import std.fs\nlet _ = fs.exists("x")', 125),
                             ('import disk\nlet _ = disk.read("x")', 125)]:
            self.package("store", {"store": store, "util": "pub import store.{T}\n" + util}, disk="files")
            self.call("langrun", "app", status=status, stderr="gives store no rights" if status else "")

    def test_packing_refuses_too(self):
        self.package("store", {"store": READS})
        self.program(MAIN, store="-")
        self.call("lang", "pack", self.tarball("app"), "-o", "x.tar.gz", status=1, stderr="needs the right files")


class Handles(Case):
    def test_what_needs_no_right(self):
        self.write("data.txt", "one\ntwo\n")
        self.write("app/assets/secret.txt", "the program's")
        self.package("store", {"store": """
            import std.assets
            import std.fs
            import std.path
            import std.task
            import std.time
            import std.worker
            pub fn use(file: fs.File, read: fn(string) -> string) {
                time.sleep(0.0)
                print(task.spawn(|| file.read_line()).join())
                print(read(path.join(".", file.path)).len())
                print(worker.spawn(|| time.now() > 0.0).join())
                print(assets.list())
            }"""})
        self.program('import std.fs\nimport store\nfn main() { store.use(fs.open("data.txt"), fs.read_text) }',
                     store="-")
        self.call("langrun", "app", stdout='Some("one")\n8\ntrue\n[]\n')

    def test_no_decoder_makes_a_handle(self):
        handles = ["fs.File", "fs.Lock", "io.Input", "io.Output", "net.Connection", "net.Listener", "plugin.Plugin",
                   "process.Child", "process.Pipe", "host.Object"]
        imports = "".join(f"import std.{name}\n" for name in "csv fs host io json net plugin process toml".split())
        self.package("store", {"store": imports + """
            fn attempt<T>(decode: fn() -> T) {
                try { decode(); print("forged") } catch error { print(error.message().contains("private field")) }
            }
            fn forge<T>(path: string) {
                attempt(|| json.decode<T>("{\\"path\\": \\"x\\", \\"pid\\": 1, \\"number\\": 3, \\"handle\\": 3, " +
                    "\\"peer\\": {\\"ip\\": \\"\\", \\"port\\": 1}, \\"address\\": ${path}}"))
            }
            pub fn run() {
                attempt(|| toml.decode<fs.File>("path = 'x'\\nwrites = true\\n[handle]\\nstream = 1"))
                attempt(|| csv.decode<fs.File>("path,handle,writes\\nx,1,true\\n"))
            """ + "".join(f'forge<{name}>("{{\\"ip\\": \\"\\", \\"port\\": 1}}")\n' for name in handles) + "}"})
        self.program("import store\nfn main() { store.run() }", store="-")
        self.call("langrun", "app", stdout="true\n" * (2 + len(handles)))

    def test_no_pointer_is_made_or_decoded(self):
        self.needs("import std.c\npub fn f() -> c.Pointer { c.Pointer(8) }\n", "c", "uses std.c.Pointer")
        self.needs('import std.c; import std.json\npub fn f() { print(json.decode<c.Pointer>("")) }\n', "c",
                   "uses std.c.Pointer")

    def test_a_pointer_in_a_private_field_is_not_decoded(self):
        self.package("store", {"store": """import std.json
            pub fn forge<T>(like: T) -> T { json.decode<T>("{\\"pointer\\": {\\"address\\": 8}}") }"""})
        self.program("""import std.c; import store
            record Held { private pointer: c.Pointer }
            fn main() { print(store.forge(Held(c.Pointer(0))).pointer.address) }""", store="-")
        self.call("langrun", "app", status=1, stdout="", stderr="private field")

    def test_a_handle_does_not_cross_to_a_worker(self):
        self.write("data.txt", "")
        self.package("store", {"store": """
            import std.fs
            import std.worker
            pub fn clone(file: fs.File) {
                let channel = worker.Channel<fs.File>(1)
                try { channel.send(file) } catch error: worker.NotCopyable { print(error.type_name) }
            }"""})
        self.program('import std.fs\nimport store\nfn main() { store.clone(fs.open("data.txt")) }', store="-")
        self.call("langrun", "app", stdout="fs.File\n")


class Lies(Case):
    """Units that no compiler would write."""

    def lie(self, modules, change, *pieces):
        self.package("store", {"store": "pub fn f() {}\n"})
        self.program(MAIN, store="-")
        unit = program("store", modules)
        change(unit)
        self.write("app/packages/store-1/store.bc", unit.bytes())
        self.refused(*pieces)

    def test_a_private_primitive(self):
        self.lie(["std.fs"], lambda u: u.imported("call", "start_remove", module=2, type=u.type("int"),
                                                  members=[member("path", u.type("string"))]), "is now private")

    def test_an_internal_module(self):
        self.lie(["std.internal.handle"], lambda u: None, "private to the standard library")

    def test_a_primitive_of_its_own(self):
        self.lie([], lambda u: u.function("raw_scope", u.type("int"), kind="host"), "needs the right c")

    def test_the_name_of_std(self):
        self.lie([], lambda u: vars(u).update(name="std.fs", modules=["std.fs", "std.core"]), "holds the module std.fs")

    def test_std_by_a_full_name(self):
        self.lie(["store@1.std.fs"], lambda u: None, "std.fs")

    def test_a_method_without_its_owner(self):
        self.lie(["std.archive"], lambda u: u.imported("call", "Entries.next", module=2, type=u.type("int")), "is gone")

    def test_the_insides_of_a_file(self):
        def about_file(kind, name="", **fields):
            def change(u):
                u.version = 1 + (kind == "copy")
                owner = u.imported("type", "File", module=2)
                u.imported(kind, name, owner=owner, **{key: value(u) for key, value in fields.items()})
            return change

        def path(u):
            return [member("path", u.type("string"))]

        self.lie(["std.fs"], about_file("copy", members=path), "only its own module may copy it")
        self.lie(["std.fs"], about_file("construct", members=path), "`handle` is new or has lost its default")
        self.lie(["std.fs"], about_file("get_field", "writes", type=lambda u: u.type("bool")), "is now private")
        self.lie(["std.fs"], about_file("set_field", "path", type=lambda u: u.type("string")), "no longer a `var`")


class Limit(Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def test_may_limits_the_program_and_its_packages(self):
        self.package("store", {"store": READS})
        self.program('import std.os\nimport store\nfn main() { print(os.env("ABSENT")) }', store="files")
        self.call("langrun", "--may", "env,files", "app", stdout="None\n")
        self.call("langrun", "--may=c", "app", stdout="None\n")
        self.refused("main.src:3 calls std.os.env, which needs the right env", "limited to files",
                     options=["--may", "files"])
        for none in ("-", ""):
            self.refused("main.src:3 calls std.os.env", "store.src:2 calls std.fs.read_text", options=["--may", none])

    def test_a_program_has_its_arguments_input_and_status(self):
        self.compile("import std.io\nimport std.os\nfn main() { print(os.args()[0] + io.read_all()); os.exit(3) }")
        self.call("langrun", "--may", "-", "app.bc", "a", input="b", stdout="ab\n", status=3)

    def test_usage(self):
        self.call("langrun", "--may", "file", "app.bc", status=2, stderr="`file` is no right: they are files, network")
        self.call("langrun", "--may", status=2, stderr="--may needs a value")

    def test_lang_run(self):
        self.write("app.src", READS + 'fn main() { print("ran") }')
        self.call("lang", "run", "--may", "files", "app.src", stdout="ran\n")
        self.call("lang", "run", "--may", "env", "app.src", status=125, stderr="app.src:2 calls std.fs.read_text")


class Project(Case):
    def test_every_command_checks_the_variants_of_a_source_package(self):
        self.write("store/lang.toml", 'name = "store"\nversion = "1.0.0"\n')
        self.write("store/store.src", "pub fn f() {}\n")
        self.write("store/store.netbsd.src", 'import std.fs\npub fn f() { fs.remove("x") }\n')
        self.write("app/main.src", 'import store\nfn main() { store.f() }\ntest "f" { store.f() }\n')
        project = 'name = "app"\nversion = "1.0.0"\nmain = "main"\n[needs]\nstore = { path = "../store"%s }\n'
        options = dict(cwd=self.folder / "app", env={"XDG_CACHE_HOME": self.folder / "cache"})
        for command in (["run"], ["test"], ["check"], ["pack", "-o", "../app.tar.gz"]):
            with self.subTest(command):
                self.write("app/lang.toml", project % "")
                result = self.call("lang", *command, status=None, **options)
                self.assertNotEqual(result.status, 0)
                self.assertIn("store.netbsd.src:2 calls std.fs.remove, which needs the right files", str(result))
                self.write("app/lang.toml", project % ', may = ["files"]')
                self.call("lang", *command, **options)


class Shown(Case):
    def info(self, path):
        return json.loads(self.call("langobjinfo", "--json", path).stdout)

    def test_the_reach_of_a_tarball_and_of_each_unit(self):
        self.package("store", {"store": "pub fn f() {}\n",
                               "store.netbsd": 'import std.net\npub fn f() { net.lookup("x") }'})
        self.scope("app", "main main\n", {"main": MAIN, "disk": READS, "pure": "pub fn f() {}"}, {"store": "c"})
        info = self.info(self.tarball("app"))
        self.assertEqual((info["reach"], info["reach_unseen"]), (["files", "network"], []))
        self.assertEqual({unit["name"]: unit["reach"] for unit in info["units"]},
                         {"main": ["network"], "disk": ["files"], "pure": []})
        self.assertEqual(info["reach_uses"][0],
                         {"name": "std.fs.read_text", "source": "disk.src", "line": 2, "rights": ["files"]})
        text = self.call("langobjinfo", "app.tar.gz").stdout
        self.assertIn("reach      files,network\n", text)
        self.assertIn("store-1.0.0/store.netbsd.src:2 calls std.net.lookup: network\n", text)

    def test_a_unit_reaches_what_it_imports(self):
        self.modules("lib", {"top": "pub import disk.{read}\n", "disk": READS})
        self.assertEqual(self.info("lib/top.bc")["reach"], ["files"])
        (self.folder / "lib/disk.bc").unlink()
        info = self.info("lib/top.bc")
        self.assertEqual((info["reach"], info["reach_unseen"]), ([], ["disk"]))

    def test_diff_reports_a_wider_reach(self):
        self.modules("v1", {"store": "pub fn read(path: string) -> string { path }\n"})
        self.modules("v2", {"store": READS})
        self.assertIn("its reach is wider: it now needs the right files, as store.src:2 calls std.fs.read_text",
                      self.call("langobjinfo", "--diff", "v1", "v2").stdout)
        for old, new in (("v2", "v1"), ("v2", "v2")):
            self.assertNotIn("reach", self.call("langobjinfo", "--diff", old, new).stdout)
