"""C functions: their types, where their libraries are found, and prelinking."""

import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import harness
import shipping

SAMPLE = ["-I", str(harness.ROOT), str(Path(__file__).with_name("sample.c"))]
INTEGERS = re.findall(r"^C_INTEGER\((\w+),", (harness.ROOT / "loader/unit/c_types.def").read_text(), re.MULTILINE)
VERSION = 'import std.c\nextern "sample" fn sample_version() -> c.int\nfn main() { print(sample_version()) }'

CRC = """
import std.c
extern "z" fn crc32(crc: c.ulong, data: Bytes, size: c.uint) -> c.ulong
fn main() { print(crc32(0, "hello".to_bytes(), 5)) }
"""
CRC_OUTPUT = f"{zlib.crc32(b'hello')}\n"

STANDARD = """
import std.c
extern "m" fn cbrt(x: c.double) -> c.double
extern "m" fn log2(x: c.double) -> c.double
extern "m" fn erf(x: c.double) -> c.double
extern "m" fn frexp(x: c.double, exponent: c.Ref<c.int>) -> c.double
extern "c" fn strtoll(text: string, end: c.Pointer?, base: c.int) -> c.longlong
fn main() {
    print("${cbrt(8.0) + 1.0} ${log2(8.0)} ${erf(0.0)} ${strtoll("5", None, 10)} ${frexp(48.0, c.Ref(0))}")
}
"""

OTHER_RUNTIME = """
import std.c
extern "ucrtbase" fn strtol(text: string, end: c.Pointer?, base: c.int) -> c.long
extern "ucrtbase" fn puts(text: string) -> c.int
fn main() {
    print("one")
    puts("two")
    print("three")
    for digits in ["99999999999999999999", "9"] {
        strtol(digits, None, 10)
        print(c.errno())
    }
}
"""

OPTIONAL = """
import std.c
extern? "lang_test_absent" fn first() -> c.int
extern? "sample" fn second() -> c.int
extern? "sample" fn sample_version() -> c.int

fn main() {
    for f in [first, second, sample_version] {
        print(try { str(f()) } catch e: c.Missing { "no ${e.symbol} in ${e.library}" })
    }
}
"""
OPTIONAL_OUTPUT = "no first in lang_test_absent\nno second in sample\n1\n"

# The width of each integer type comes from C, and its whole range must pass both ways, but nothing beyond it.
INTEGER = """
extern "sample" fn sample_invert_NAME(value: c.NAME) -> c.NAME
extern "sample" fn sample_swap_NAME(a: c.Ref<c.NAME>, b: c.Ref<c.NAME>) -> c.int

fn check_NAME() {
    let bits = sample_swap_NAME(c.Ref(0), c.Ref(0))
    let low = if sample_invert_NAME(0) < 0 { -1 << (bits - 1) } else { 0 }
    let high = if low < 0 { ~low } else { (1 << bits) - 1 }
    assert(sample_invert_NAME(low) == high && sample_invert_NAME(high) == low, "NAME")
    let (a, b) = (c.Ref(low), c.Ref(high))
    sample_swap_NAME(a, b)
    assert(a.value == high && b.value == low, "NAME *")
    if bits < 64 {
        assert(failure(|| sample_invert_NAME(low - 1)).contains("c.NAME,"), "below NAME")
        assert(failure(|| sample_swap_NAME(a, c.Ref(high + 1))).contains("`b`"), "above NAME")
    }
}
"""

TYPES = "import std.c\n" + "".join(INTEGER.replace("NAME", name) for name in INTEGERS) + """
extern "sample" fn sample_halve_float(a: c.float, b: c.Ref<c.float>) -> c.float
extern "sample" fn sample_halve_double(a: c.double, b: c.Ref<c.double>) -> c.double
extern "sample" fn sample_weigh(a: c.int8, b: c.float, cc: c.int64, d: c.double, e: c.uint16, f: c.float, g: c.int,
    h: c.double, i: c.long, j: c.int8, k: c.int64, l: c.uint8) -> c.double
extern "sample" fn sample_not(value: bool) -> bool
extern "sample" fn sample_tail(text: string?) -> string?
extern "sample" fn sample_fill(data: Bytes?, size: c.size_t)
extern "sample" fn sample_find(present: bool, place: c.Ref<c.Pointer?>, text: c.Ref<string?>)
extern "sample" fn sample_is_store(place: c.Pointer?) -> bool
extern "sample" fn sample_fail()
extern "sample" fn sample_say(text: string)
extern "sample" fn file_read() -> c.int
extern "c" fn strchr(text: string, byte: c.int) -> string
extern "m" fn ldexp(x: c.double, exponent: c.int = 3) -> c.double

fn failure<T>(f: fn() -> T) -> string { try { str(f()) } catch e: Failure { e.text } }

fn main() {
    """ + "; ".join(f"check_{name}()" for name in INTEGERS) + """
    let (single, double) = (c.Ref(0.1), c.Ref(0.1))
    print((sample_halve_float(3.0, single), single.value, sample_halve_double(-3.0, double), double.value))
    print(sample_weigh(-1, 0.5, 1 << 40, 0.25, 65535, 1.5, -7, 2.0, -9, -128, -3, 255))
    print((sample_not(true), sample_not(false), file_read(), ldexp(1.5)))
    print([Some("aé"), Some(""), None].map(sample_tail))
    let data = Bytes.filled(3, 0)
    sample_fill(Some(data), 2)
    sample_fill(None, 2)
    print(data)

    let (place, text) = (c.Ref<c.Pointer?>(None), c.Ref<string?>(None))
    sample_find(true, place, text)
    let store = place.value!
    store.write_bytes("St".to_bytes())
    print((store.read_text(), store.read_bytes(2), text.value, sample_is_store(place.value), sample_is_store(None)))
    sample_find(false, place, text)
    print((place.value, text.value))

    print(failure(|| strchr("abc", 'x')))
    print(failure(|| strchr("a\\0c", 'c')))
    sample_fail()
    print(c.errno())
    sample_say("from C, ")
    print("in order")
}
"""
TYPES_OUTPUT = """\
(1.5, 0.05000000074505806, -1.5, 0.05)
3298535212646.0
(false, true, 77, 12.0)
[Some("é"), None, None]
Bytes(255, 254, 0)
("Stored", Bytes(83, 116), Some("found"), true, false)
(None, None)
the result of the C function strchr is NULL; declare it as an option to allow that
`text` of the C function strchr holds a NUL, where C would stop reading; declare it as Bytes
2
from C, in order
"""

STRUCTS = """
import std.c

record Pair { tag: c.int8, weight: c.double }
record Point { x: c.float, y: c.float }
record Parcel { pair: Pair, point: Point, name: string, count: c.int64 }

extern "sample" fn sample_pack(pair: Pair, point: Point, name: string) -> Parcel
extern "sample" fn sample_relay(parcel: Parcel, convert: fn(Parcel, Pair, c.float, c.int8) -> Point) -> Point
extern "sample" fn sample_sum(small: fn() -> c.int8, single: fn() -> c.float, flag: (fn(bool) -> bool)?) -> c.double
extern "sample" fn sample_around(between: fn())
extern "sample" blocking fn sample_pack as pack_slowly(pair: Pair, point: Point, name: string) -> Parcel
extern "c" fn snprintf(buffer: Bytes, size: c.size_t, format: string, ..., a: c.int64, b: c.float) -> c.int

fn main() {
    let parcel = sample_pack(Pair(-1, 0.5), Point(1.0, 2.0), "box")
    print((parcel, parcel == pack_slowly(parcel.pair, parcel.point, "box")))
    print(sample_relay(parcel, |given, pair, single, small| {
        assert(given == parcel && pair == parcel.pair)
        Point(single, float(small))
    }))
    print((sample_sum(|| -5, || 0.25, Some(|flag| flag)), sample_sum(|| 0, || 0.0, None)))
    sample_around(|| print("between"))
    let room = Bytes.filled(30, 0)
    print(room[..snprintf(room, 30, "%lld %.1f", 1 << 40, 0.5)].to_string())
}
"""
STRUCTS_OUTPUT = """\
(Parcel(pair: Pair(tag: -1, weight: 0.5), point: Point(x: 1.0, y: 2.0), name: "box", count: -1), true)
Point(x: -3.0, y: 1.5)
(-3.75, 100.0)
before between
after 1099511627776 0.5
"""

ORDER = """
import std.c
extern "sample" fn sample_say(text: string)
extern "sample" fn sample_write(text: string)
extern "c" fn write(file: c.int, text: string, size: c.size_t) -> c.ssize_t
fn main() {
    for i in 0..1000 {
        print(i)
        sample_say("c ")
        if i % 3 == 0 { sample_write("own ") }
        if i % 7 == 0 { write(1, "often ", 6) }
    }
}
"""

WRITES = """
import std.c
import std.fs
extern "c" fn abs(value: c.int) -> c.int
fn main() {
    for i in 0..10000 { print(abs(i)) }
    eprint(fs.read_text("/proc/self/io").lines().find(|line| line.starts_with("syscw"))!.words()[1])
}
"""

THREADS = """
import std.c
extern "c" fn pthread_create(thread: c.Ref<c.uintptr_t>, attributes: c.Pointer?,
    start: c.Callback<fn(c.Pointer?) -> c.Pointer?>, argument: c.Pointer?) -> c.int
extern "c" fn pthread_join(thread: c.uintptr_t, result: c.Pointer?) -> c.int
fn main() {
    let thread = c.Ref(0)
    pthread_create(thread, None, c.Callback(|_: c.Pointer?| fail("it ran")), None)
    pthread_join(thread.value, None)
}
"""


class Case(shipping.Case):
    @property
    def native_folder(self):
        return f"native/{harness.WINDOWS if self.target.windows else shipping.this_machine()}"

    def library(self, folder, version=1, name="libsample.so.3"):
        path = self.folder / folder / ("libsample-3.dll" if self.target.windows else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        compiler = "x86_64-w64-mingw32-gcc" if self.target.windows else "cc"
        self.tool(compiler, "-shared", "-fPIC", f"-DVERSION={version}", *SAMPLE, "-o", path)
        return path

    def installed(self, folder):
        """The environment in which the system finds libraries in a folder."""
        path = self.folder / folder
        return {"WINEPATH": f"Z:{path}"} if self.target.windows else {"LD_LIBRARY_PATH": path}


class Loaded(Case):
    targets = (harness.NATIVE, harness.WINDOWS)
    skip = ("static",)

    def test_types(self):
        self.library(self.native_folder)
        self.run_source(TYPES, stdout=TYPES_OUTPUT)

    def test_structs_and_callbacks(self):
        self.library(self.native_folder)
        self.run_source(STRUCTS, stdout=STRUCTS_OUTPUT)

    def test_a_struct_follows_its_library(self):
        def library(fields):
            self.write("shapes.src", f"import std.c\npub record Pair {{ {fields} }}")
            self.call("langc", "shapes.src")

        library("a: c.uint8, b: c.uint8")
        self.compile("""
            import std.c
            import shapes.{Pair}
            extern "c" fn memcpy(to: Bytes, from: c.Ref<Pair>, size: c.size_t)
            fn main() {
                let bytes = Bytes.filled(2, 0)
                memcpy(bytes, c.Ref(Pair(a: 1, b: 2)), 2)
                print(bytes)
            }""")
        self.call("langrun", "app.bc", stdout="Bytes(1, 2)\n")
        library("b: c.uint8, private tag: c.int8 = 7, a: c.long")
        self.call("langrun", "app.bc", stdout="Bytes(2, 7)\n")
        library("a: c.uint8, b: int")
        self.call("langrun", "app.bc", status=125, stdout="", stderr="`b` of shapes.Pair has no C type")

    def test_bundled_then_installed_but_never_the_working_folder(self):
        self.compile(VERSION, "app/app")
        self.library(".", 1, "libsample.so")
        self.call("langrun", "app/app.bc", status=125, stdout="", stderr=["app.src:2", "sample_version", '"sample"'])
        self.library("system", 2)
        self.call("langrun", "app/app.bc", env=self.installed("system"), stdout="2\n")
        self.library(f"app/{self.native_folder}", 3)
        self.call("langrun", "app/app.bc", env=self.installed("system"), stdout="3\n")

    def test_missing(self):
        library = self.library(self.native_folder)
        self.run_source(OPTIONAL, stdout=OPTIONAL_OUTPUT)
        self.run_source(OPTIONAL.replace("extern?", "extern"), status=125, stdout="",
                        stderr=["app.src:3", "lang_test_absent", "app.src:4", f"{library.name} has no such symbol"])
        self.call("langrun", "--check", "--platform", "freebsd", "app.bc")
        self.run_source(VERSION.replace('"sample"', f'"{self.native_folder}/{library.name}"'), status=125,
                        stderr="absolute")
        library.write_bytes(b"not a library" * 100)
        self.run_source(VERSION, status=125, stderr=["cannot be loaded", library.name])

    def test_the_standard_libraries(self):
        self.run_source(STANDARD, stdout="3.0 3.0 0.0 5 0.75\n")

    def test_a_library_whose_own_library_is_missing(self):
        compiler = "x86_64-w64-mingw32-gcc" if self.target.windows else "cc"
        suffix = ".dll" if self.target.windows else ".so"
        self.write("inner.c", "int inner(void) { return 1; }")
        self.write("outer.c", "int inner(void);\nint sample_version(void) { return inner(); }")
        self.tool(compiler, "-shared", "-fPIC", "inner.c", "-o", f"libinner{suffix}")
        (self.folder / "system").mkdir()
        self.tool(compiler, "-shared", "-fPIC", "outer.c", "-L.", "-linner", "-o", f"system/libsample{suffix}")
        os.remove(self.folder / f"libinner{suffix}")
        self.run_source(VERSION, env=self.installed("system"), status=125, stderr=["cannot be loaded", "libsample"])

    def test_safe(self):
        self.compile(CRC)
        self.call("langrun", "--safe", "app.bc", status=125, stdout="", stderr="unsafe")
        self.compile("import std.c\nfn main() { print(c.Pointer(8).read_text()) }")
        self.call("langrun", "--safe", "app.bc", status=125, stdout="", stderr="unsafe")

    def test_one_tarball_calls_zlib(self):
        dll = Path("/usr/x86_64-w64-mingw32/lib/zlib1.dll")
        if self.target.windows and not dll.exists():
            self.skipTest("libz-mingw-w64 is not installed")
        self.write("native/windows-x86_64/zlib1.dll", dll.read_bytes() if dll.exists() else b"")
        self.pack(self.write("app.src", CRC), "-o", "app.tar.gz")
        self.call("langrun", "app.tar.gz", stdout=CRC_OUTPUT)


class Posix(Case):
    skip = ("static", "win32")

    def test_the_order_of_much_output(self):
        self.library(self.native_folder)
        lines = [f"{i}\nc " + "own " * (i % 3 == 0) + "often " * (i % 7 == 0) for i in range(1000)]
        self.run_source(ORDER, stdout="".join(lines))

    def test_prints_between_calls_share_writes(self):
        if not Path("/proc/self/io").exists():
            self.skipTest("the system does not count writes")
        result = self.run_source(WRITES, stdout="".join(f"{i}\n" for i in range(10000)), stderr="\n")
        self.assertLess(int(result.stderr), 300)

    def test_a_callback_from_another_thread(self):
        self.run_source(THREADS, status=1, stderr="`start` of the C function pthread_create was called from another")


class OtherRuntime(Case):
    targets = (harness.WINDOWS,)

    def test_errno_and_the_order_of_output(self):
        self.assertEqual(self.run_source(OTHER_RUNTIME).stdout.split(), ["one", "two", "three", "34", "0"])


class Cache(Case):
    skip = ("static", "win32")

    def test_32_first_runs_at_once(self):
        library = self.library(f"app/{self.native_folder}")
        program = self.pack_executable(self.write("app/app.src", VERSION))
        own = {"HOME": str(self.folder / "home"), "TMPDIR": str(self.folder / "absent")}
        runs = [subprocess.Popen([program], env=own, stdout=subprocess.PIPE, text=True) for _ in range(32)]
        self.assertEqual([(run.communicate()[0], run.returncode) for run in runs], [("1\n", 0)] * 32)
        [copy] = [path for path in (self.folder / "home").rglob("*") if path.is_file()]
        self.assertEqual(copy.read_bytes(), library.read_bytes())
        self.assertEqual(copy.parent.stat().st_mode & 0o777, 0o700)

        shutil.copy(self.library("other", 2), copy)
        self.assertEqual(harness.execute([program], env=own).stdout, "1\n")
        self.call(program, env={"XDG_CACHE_HOME": program}, status=125, stderr=f"{program}/lang/native")


class StaticRuntime(Case):
    targets = harness.EVERYWHERE

    def test_it_says_that_it_cannot_load(self):
        expected = {"status": 125, "stderr": "--static"} if "static" in self.target.traits else {"stdout": "3\n"}
        self.run_source('extern "c" fn getenv(name: string) -> string?\nfn main() { print(getenv("N")!) }',
                        env={"N": "3"}, **expected)


class Prelinked(Case):
    targets = [target for target in harness.EVERYWHERE if target != harness.WINDOWS]
    skip = ("sanitized", "win32")

    def prelink(self, source, *arguments, **checks):
        path = self.write("app.src", source)
        runtime = [] if self.target.name == harness.NATIVE else ["--runtime", self.target.path("langrun")]
        return self.pack(path, "--static", "-o", "app", *runtime, *arguments, env={"CC": None}, **checks)

    def test_types(self):
        self.prelink(TYPES, "--", *SAMPLE)
        self.call(self.folder / "app", stdout=TYPES_OUTPUT)
        self.assertNotIn("NEEDED", self.tool("readelf", "-d", "app", env={"PATH": os.defpath}).stdout)

    def test_structs_and_callbacks(self):
        self.prelink(STRUCTS, "--", *SAMPLE)
        self.call(self.folder / "app", stdout=STRUCTS_OUTPUT)

    def test_optional_symbols_are_taken_from_an_archive_or_absent(self):
        recipe = (self.target.build / "langrun-static.link").read_text()
        self.tool(*re.findall("^cc (.*)", recipe, re.MULTILINE), "-c", *SAMPLE)
        self.tool("ar", "rcs", "libsample.a", "sample.o")
        report = self.prelink(OPTIONAL, "--", "-L", ".").stdout
        self.assertIn("absent  second (sample)", report)
        self.assertIn("prelinked  sample_version (sample)", report)
        self.call(self.folder / "app", stdout=OPTIONAL_OUTPUT)

    def test_a_header_redirects_a_symbol(self):
        self.write("other.h", 'int renamed(void) __asm__("sample_version");\n')
        source = VERSION.replace("sample_version", "renamed") + '\nextern "sample" fn sample_fail()'
        self.prelink(source, "--", *SAMPLE, status=1, stderr="renamed")
        self.assertFalse((self.folder / "app").exists())
        self.prelink(source, "--header", "other.h", "--", *SAMPLE)
        self.call(self.folder / "app", stdout="1\n")


class Sqlite(Case):
    skip = ("static", "sanitized", "win32")
    QUERY = [":memory:", "create table t(name, size); insert into t values (?, 1.5), ('b', null); select * from t", "é"]
    TABLE = "name  size\né     1.5\nb     NULL\n"

    def setUp(self):
        super().setUp()
        self.shared_library = shipping.system_library("sqlite3")
        self.copy_example("sqlite")

    def test_installed(self):
        self.call("lang", "run", "sqlite/main.src", *self.QUERY, stdout=self.TABLE)
        self.call("lang", "run", "sqlite/main.src", ":memory:", "selec", status=1, stderr="syntax error")
        self.call("lang", "run", "sqlite/main.src", ":memory:", "select 'abc' regexp 'b+c$' as m", stdout="m\n1\n")
        self.assertIn("3 passed", self.call("lang", "test", "sqlite").stdout)

    def test_bundled(self):
        # The copy is told from the system's by its version.
        program = self.pack_executable("sqlite/main.src")
        version = self.call(program, "--version").stdout.split()[-1].encode()
        marked = self.shared_library.read_bytes().replace(version + b"\0", b"9" + version[1:] + b"\0")
        self.write(f"sqlite/{self.native_folder}/libsqlite3.so.0", marked)
        self.pack_executable("sqlite/main.src")
        own = {"XDG_CACHE_HOME": self.folder / "cache"}
        self.assertIn("SQLite 9.", self.call(program, "--version", env=own).stdout)
        self.call(program, *self.QUERY, env=own, stdout=self.TABLE)

    def test_prelinked(self):
        self.pack("sqlite/main.src", "--static", "-o", "query", env={"CC": None})
        self.assertEqual(self.run_in_empty_root(self.folder / "query", *self.QUERY).stdout, self.TABLE)
