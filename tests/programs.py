"""Test programs: Lang sources whose comments say what they do.

    // expect: LINE     the next line of standard output
    // stderr: TEXT     standard error contains TEXT, after the earlier ones; with none, it must be empty
    // status: N        the exit status, if not 0
    // error: TEXT      compiling reports an error on this line that contains TEXT, and no unmarked line has one
    // warning: TEXT    likewise for a warning, but unmarked lines may have one unless the program has such a mark
    // skip: TRAIT...   not run on a build with one of these harness.Target.traits

A folder with a main.src is one program of several modules. A program under vm/ is run at each of the PACES.
"""

import difflib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

import harness

FOLDERS = ("language", "library", "vm")
# LANGRUN_JIT, which says when functions get better code, and langrun's options. That code is never made at `plain`.
PACES: list[tuple[str, list[str]]] = [("plain", [])]
PACES += [(pace, ["--no-jit"] * count) for pace in ("normal", "hasty", "eager") for count in (0, 1)]
DIRECTIVE = re.compile(r"// (expect|stderr|status|error|warning|skip):(?: (.*?))?\r?$")
# What a program says when it needs an optional C library that configure left out. It is then skipped.
LEFT_OUT = "this runtime was built without it"
DIAGNOSTIC = re.compile(r"^(.+?):(\d+):\d+: (error|warning): (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Program:
    """Its checks return what is wrong, or an empty string."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.relative_to(harness.ROOT / "tests").as_posix()

    @property
    def entry(self) -> Path:
        return self.path / "main.src" if self.path.is_dir() else self.path

    @property
    def unit(self) -> str:
        """The file to run, in the folder that the program was compiled in."""
        return self.entry.stem + ".bc"

    @property
    def sources(self) -> list[Path]:
        others = sorted(set(self.path.rglob("*.src")) - {self.entry}) if self.path.is_dir() else []
        return [self.entry, *others]

    def marks(self, kind: str) -> Iterator[tuple[str, int, str]]:
        """The file name, line number and text of each directive of one kind."""
        for source in self.sources:
            for number, line in enumerate(source.read_bytes().decode(errors="replace").split("\n"), 1):
                found = DIRECTIVE.search(line)
                if found and found[1] == kind:
                    yield source.name, number, found[2] or ""

    def texts(self, kind: str) -> list[str]:
        return [text for _, _, text in self.marks(kind)]

    @property
    def runs(self) -> bool:
        """False for a test of compile errors."""
        return not self.texts("error")

    def suits(self, target: harness.Target) -> bool:
        return not target.traits.intersection(" ".join(self.texts("skip")).split())

    def compare(self, kind: str, messages: str) -> list[str]:
        """Holds the compiler's errors, or its warnings, against the marks of that kind."""
        found = [(Path(file).name, int(line), text)
                 for file, line, word, text in DIAGNOSTIC.findall(messages) if word == kind]
        wanted = list(self.marks(kind))
        problems = [
            f"{file}:{line}: no {kind} with {text!r}"
            for file, line, text in wanted
            if not any(message[:2] == (file, line) and text in message[2] for message in found)
        ]
        marked = {mark[:2] for mark in wanted}
        return problems + [f"{file}:{line}: unexpected {kind}" for file, line, _ in found if (file, line) not in marked]

    def compile(self, folder: Path, target: harness.Target = harness.native) -> str:
        """Copies the program into `folder`, compiles it there, and checks the diagnostics."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.path.is_dir():
            shutil.copytree(self.path, folder, dirs_exist_ok=True, copy_function=shutil.copyfile,
                            ignore=shutil.ignore_patterns("*.bc"))
            # copytree gives folders the source's modes, and a distributed tree may be read-only.
            for copy in (folder, *folder.glob("**/")):
                copy.chmod(0o755)
        else:
            shutil.copyfile(self.path, folder / self.path.name)
        zone = "UTC0" if target.name == harness.NATIVE else "NPT-5:45"
        result = target.run("langc", self.entry.name, cwd=folder, env={"TZ": zone})
        problems = self.compare("error", result.stderr)
        if self.texts("warning"):
            problems += self.compare("warning", result.stderr)
        if result.status != (0 if self.runs else 1):
            problems.append(f"langc ended with status {result.status}")
        return "\n".join([*problems, result.stderr[:4000]]) if problems else ""

    def check(self, result: harness.Result) -> str:
        """Compares a run with the program's comments."""
        problems = []
        wanted = "".join(line + "\n" for line in self.texts("expect"))
        if result.stdout != wanted:
            lines = wanted.split("\n"), result.stdout.split("\n")
            problems += list(difflib.unified_diff(*lines, "expected", "printed", n=1, lineterm=""))[:60]
        status = int((self.texts("status") or ["0"])[0])
        if result.status != status:
            problems.append(f"status {result.status}, expected {status}")
        rest = result.stderr
        for text in self.texts("stderr"):
            if text not in rest:
                problems.append(f"standard error lacks {text!r}")
            rest = rest.split(text, 1)[-1]
        if result.stderr and not self.texts("stderr"):
            problems.append("standard error is not empty")
        return "\n".join([*problems, result.stderr[:4000]]) if problems else ""


def find() -> list[Program]:
    """Every test program, in name order."""

    def walk(folder: Path) -> Iterator[Program]:
        for path in sorted(folder.glob("*")):
            if path.suffix == ".src" or (path / "main.src").exists():
                yield Program(path)
            elif path.is_dir():
                yield from walk(path)

    return [program for folder in FOLDERS for program in walk(harness.ROOT / "tests" / folder)]
