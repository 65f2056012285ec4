"""What a test needs to drive the commands: the builds under test, and a test case with a folder of its own.

    class Hello(harness.Case):
        targets = harness.EVERYWHERE

        def test_prints(self):
            self.write("app.src", 'fn main() { print("hi") }')
            self.call("langc", "app.src")
            self.call("langrun", "app.bc", stdout="hi\\n")
"""

import functools
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence, Union

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lang-build"
TIMEOUT_SECONDS = 120
# True under `tests/run --all`, where a test may take longer.
ALL = bool(os.environ.get("LANG_TEST_ALL"))
# Under `tests/run --memcheck`, what starts the native commands. It finds reads of uninitialised memory, which
# MemorySanitizer could only if libuv, zlib and libffi were built with it too.
MEMCHECK = ["valgrind", "--quiet", "--error-exitcode=99", "--vgdb=no"] if os.environ.get("LANG_TEST_MEMCHECK") else []

NATIVE = "native"
WINDOWS = "windows-x86_64"
# How this machine starts the programs of each target that it can run.
RUNNERS: dict[str, list[str]] = {
    NATIVE: MEMCHECK,
    "linux-x86_64-musl": [],
    "linux-i686": [],
    "linux-aarch64": ["qemu-aarch64"],
    "linux-s390x": ["qemu-s390x"],
    "linux-powerpc": ["qemu-ppc"],
    # Linux puts the heap of Wine's loader anywhere in a range that includes an address which Windows fixes, and Wine
    # cannot start when the two meet. So its addresses are not randomised.
    WINDOWS: ["setarch", "--addr-no-randomize", "wine"],
}
EVERYWHERE = tuple(RUNNERS)
POSIX = tuple(name for name in RUNNERS if name != WINDOWS)

Word = Union[str, bytes, Path]
Environment = Mapping[str, Union[str, Path, None]]


@dataclass(frozen=True)
class Result:
    """How a program ended. `out` and `err` are exact; `stdout` and `stderr` are their text."""

    status: int
    out: bytes
    err: bytes

    @property
    def stdout(self) -> str:
        return self.out.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.err.decode(errors="replace")

    def __str__(self) -> str:
        return f"status {self.status}\n--- stdout\n{self.stdout[-2000:]}\n--- stderr\n{self.stderr[:4000]}"


@dataclass(frozen=True)
class Target:
    """A build folder, and the way to start what is in it."""

    name: str
    build: Path

    @property
    def windows(self) -> bool:
        return self.name == WINDOWS or (self.name == NATIVE and (self.build / "langrun.exe").exists())

    @property
    def runner(self) -> list[str]:
        return RUNNERS[self.name]

    @functools.cached_property
    def traits(self) -> frozenset[str]:
        """The words that a test may name to be skipped here."""
        makefile = self.build / "Makefile"
        flags = makefile.read_text(encoding="utf-8") if makefile.exists() else ""
        present = {
            "win32": self.windows,
            "posix": not self.windows,
            "emulated": bool(self.runner) and not self.windows,
            "stress": "-DLANG_STRESS" in flags,
            "sanitized": any(line.startswith("CFLAGS") and "-fsanitize=" in line for line in flags.split("\n")),
            "static": "-DLANG_STATIC_COMMANDS" in flags,
        }
        return frozenset(trait for trait, holds in present.items() if holds)

    def path(self, program: str) -> Path:
        """The file of a command, or of a test program such as `tests/embed/api`."""
        return self.build / (program + ".exe" if self.windows else program)

    def command(self, program: Union[str, Path]) -> list[Word]:
        """The words that start a program of this build, given by name, or a file for this target, by Path."""
        if isinstance(program, Path):
            return [*self.runner, program]
        no_jit = ["--no-jit"] if program == "langrun" and os.environ.get("LANG_TEST_NO_JIT") else []
        return [*self.runner, self.path(program), *no_jit]

    def environment(self, changes: Union[Environment, None] = None) -> dict[str, str]:
        """This process's environment with `changes`, in which None removes a name."""
        merged: dict[str, Union[str, Path, None]] = {**os.environ, "LANGRUN_PATH": None}
        # A sanitizer's usual status, 1, would pass for an error that a test expects.
        merged.setdefault("ASAN_OPTIONS", "exitcode=99")
        merged.setdefault("UBSAN_OPTIONS", "exitcode=99")
        if self.name == WINDOWS:
            # Wine converts file names by the locale, and would ask to install .NET and a browser.
            merged.update(WINEDEBUG="-all", WINEPREFIX=CACHE / "wine", LC_ALL="C.UTF-8")
            merged.update(WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=")
        merged.update(changes or {})
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run(self, program: Union[str, Path], *arguments: Word, **options: Any) -> Result:
        """Runs `command(program)`. The options are those of `execute`."""
        options["env"] = self.environment(options.get("env"))
        return execute([*self.command(program), *arguments], **options)


def execute(
    command: Sequence[Word],
    *,
    cwd: Union[Path, None] = None,
    env: Union[Mapping[str, str], None] = None,
    input: Union[str, bytes] = b"",
    timeout: float = TIMEOUT_SECONDS,
    **options: Any,
) -> Result:
    """Runs any program of this machine to its end."""
    data = input.encode() if isinstance(input, str) else input
    done = subprocess.run(command, cwd=cwd, env=env, input=data, capture_output=True, timeout=timeout, **options)
    return Result(done.returncode, done.stdout, done.stderr)


def find_target(name: str) -> Target:
    """The native build is the one that tests/run was given; the others are the folders of scripts/cross."""
    if name == NATIVE:
        return Target(name, Path(os.environ.get("LANG_TEST_BUILD") or ROOT / "build/native").resolve())
    return Target(name, ROOT / "build" / name)


native = find_target(NATIVE)


@functools.cache
def unit_of(source: Path) -> bytes:
    """The unit of a module that many tests run, which is compiled once."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(source, folder)
        result = native.run("langc", source.name, cwd=folder)
        assert result.status == 0, result
        return Path(folder, source.stem + ".bc").read_bytes()


def built(name: str) -> Target:
    """A cross target, for a slow test that needs its files. Unless it has been built, the test is skipped."""
    target = find_target(name)
    # examples/embed/run builds only a part of wasm32.
    if not (target.build / ("playground.html" if name == "wasm32" else "")).exists():
        raise unittest.SkipTest(f"{name} is not built; run scripts/cross {name}")
    return target


def outside_data(name: str) -> Path:
    """A folder of real files that the repository does not hold. Without it, the test is skipped."""
    folder = Path(os.environ.get("LANG_TEST_DATA") or ROOT.parent / "shared/data") / name
    if not folder.exists():
        raise unittest.SkipTest(f"{folder} is missing; LANG_TEST_DATA names the folder that holds {name}")
    return folder.resolve()


def need(*programs: str) -> None:
    """Skips the test unless these are on PATH."""
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


class Case(unittest.TestCase):
    """Each test starts in an empty folder, `self.folder`."""

    # The targets that these tests run on, and the traits of a build that they do not suit.
    targets: Sequence[str] = (NATIVE,)
    skip: Sequence[str] = ()
    # Whether only `tests/run --all` runs them.
    slow = False
    # The one under test now, which tests/run sets before setUpClass.
    target = native
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="lang-test-")).resolve()
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)

    def write(self, name: Union[str, Path], content: Union[str, bytes]) -> Path:
        """Saves exactly `content` under the test's folder."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def call(
        self,
        program: Union[str, Path],
        *arguments: Word,
        status: Union[int, None] = 0,
        stdout: Union[str, None] = None,
        stderr: Union[str, Sequence[str]] = (),
        on: Union[Target, None] = None,
        **options: Any,
    ) -> Result:
        """Runs a program of the target under test, or of `on`, in the test's folder.

        It must end with `status` unless that is None, print exactly `stdout` if that is given, and have each
        piece of `stderr` in its standard error. The options are `cwd`, `env`, `input` and `timeout`.
        """
        options.setdefault("cwd", self.folder)
        result = (on or self.target).run(program, *arguments, **options)
        context = f"\n{program} {arguments}: {result}"
        if status is not None:
            self.assertEqual(result.status, status, context)
        if stdout is not None:
            self.assertEqual(result.stdout, stdout, context)
        for piece in [stderr] if isinstance(stderr, str) else stderr:
            self.assertTrue(piece in result.stderr, f"standard error lacks {piece!r}{context}")
        return result

    def spawn(self, program: str, *arguments: Word, **options: Any) -> "subprocess.Popen[Any]":
        """Starts a program as `call` would, with a pipe for each stream that is not given. It ends with the test."""
        options = {"cwd": self.folder, **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE), **options}
        options["env"] = self.target.environment(options.get("env"))
        child = subprocess.Popen([*self.target.command(program), *arguments], **options)
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def tool(self, *command: Word, **options: Any) -> Result:
        """Runs a program of this machine in the test's folder. It must succeed. The options are those of `execute`."""
        options.setdefault("cwd", self.folder)
        result = execute(command, **options)
        self.assertEqual(result.status, 0, f"{command}: {result}")
        return result

    def compile(self, source: str, name: str = "app") -> Path:
        """Saves a module, compiles it with the native langc, and gives its unit."""
        path = self.write(f"{name}.src", source)
        self.call("langc", path, on=native)
        return path.with_suffix(".bc")

    def run_source(self, source: str, *arguments: Word, **checks: Any) -> Result:
        """Compiles a program and runs it on the target under test, as `call` does."""
        return self.call("langrun", self.compile(source).name, *arguments, **checks)
