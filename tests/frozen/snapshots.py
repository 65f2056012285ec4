"""What a build offers now, in the form in which this folder keeps it."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any, Callable, Iterator

import hosts

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def dump_standard_library(build: Path, folder: Path) -> None:
    """Lays the embedded units out in an empty folder, as a root."""
    subprocess.run([build / "tests/frozen/dump_std"], cwd=folder, check=True)
    for file in list(folder.iterdir()):
        module, platform = file.name.split("-")
        unit = folder / (module.replace(".", "/") + "." * bool(platform) + platform + ".bc")
        unit.parent.mkdir(parents=True, exist_ok=True)
        file.rename(unit)


def exported_symbols(build: Path) -> list[str]:
    """All that the shared library exports; or, in a build without one, the static library's public names."""
    shared = build / ".libs/liblang.so"
    words = ["-D", str(shared)] if shared.exists() else ["-g", str(build / ".libs/liblang.a")]
    listing = subprocess.run(["nm", "--defined-only", *words], capture_output=True, text=True, check=True).stdout
    return sorted(re.findall(r" [A-Z] (\w+)" if shared.exists() else r" [A-Z] (lang_\w+)", listing))


def header_facts(header: Path) -> list[str]:
    """What a program compiled with lang.h relies on: each signature, type, constant and macro, in one spelling."""
    text = re.sub(r"(?s)/\*.*?\*/", "", header.read_text(encoding="utf-8"))
    facts = re.findall(r"(?m)^#define LANG_\w+ .+", text)
    text = re.sub(r'(?m)^(#.*|extern "C" \{|\})$', "", text)
    for declaration in filter(str.strip, text.split(";")):
        if enum := re.search(r"(?s)enum \{(.*)\}(.*)", declaration):
            facts += [f"enum {enum[2]} {constant}" for constant in enum[1].split(",")]
        else:
            # The names of parameters are no part of a signature.
            facts.append(re.sub(r"(?<=[ *])\w+(?=[,)])", "", declaration))
    return [re.sub(r" (?=[,)])", "", " ".join(fact.split())) for fact in facts]


def command_facts(build: Path) -> list[str]:
    """Each command, and each flag that its help names, as in `lang pack --exe`."""

    def help_of(command: str) -> str:
        program, *words = command.split()
        return subprocess.check_output([build / program, *words, "--help"], encoding="utf-8")

    commands = ["lang", "langc", "langobjinfo", "langrun"]
    commands += [f"lang {word}" for word in re.findall(r"(?m)^  ([a-z]+) ", help_of("lang"))]
    facts = set(commands)
    for command in commands:
        # The summary of `lang` shows flags that are its commands'.
        text = re.sub(r"(?m)^  [a-z].*", "", help_of(command))
        facts.update(f"{command} {flag}" for flag in re.findall(r"(?<![\w-])(--[a-z][a-z-]*|-[a-zA-Z]\b)", text))
    return sorted(facts)


def report_facts(build: Path) -> list[str]:
    """The place and type of each value in langobjinfo's JSON, as in `.units[].name str`."""

    def places(place: str, value: Any) -> Iterator[str]:
        yield f"{place} {type(value).__name__}"
        if isinstance(value, (dict, list)):
            for key, inner in value.items() if isinstance(value, dict) else ((None, item) for item in value):
                yield from places(f"{place}.{key}" if key else f"{place}[]", inner)

    greet = [f"format2/made/repository/greet-{version}.tar.gz" for version in ("1.0.0", "2.0.0")]
    facts: set[str] = set()
    for kind, *words in [("unit", "--disasm", "units/externs.bc"), ("archive", "corpus.tar.gz"),
                         ("archive", "format2/made/app/app.tar.gz"), ("diff", "--diff", *greet)]:
        done = subprocess.run([build / "langobjinfo", "--json", *words], cwd=HERE, stdout=subprocess.PIPE)
        facts.update(places(kind, json.loads(done.stdout)))
    return sorted(facts)


def variable_facts() -> list[str]:
    """Lang's own environment variables: those that the manual names, and a source of the product quotes."""
    sources = [file for folder in ("bindings", "host", "platform", "tools") for file in (ROOT / folder).rglob("*")
               if file.suffix in (".c", ".src", ".py", ".rb", ".java", ".rs")]
    quoted = re.compile(rb"""["'](LANG(?:RUN)?_[A-Z_]+)["']""")
    used = {name.decode() for file in sources for name in quoted.findall(file.read_bytes())}
    return sorted(used & set(re.findall(r"\w+", hosts.read(ROOT, "docs/*.md"))))


def rights_facts() -> list[str]:
    """Each name of `std` that has a row in stated.def, and each portable module, followed by its rights."""
    text = (ROOT / "loader/link/stated.def").read_text(encoding="utf-8")
    facts = re.findall(r'(?m)^PORTABLE\("(.*)"\)', text)
    for module, stated, names in re.findall(r'(?m)^STATE\("(.*)", (.*), "(.*)"\)', text):
        facts += [" ".join([f"{module}.{name}", *re.findall(r"right_(\w+)", stated.lower())])
                  for name in names.split()]
    return facts


def demands_no_more(now: str, then: str) -> bool:
    """Compares two of rights_facts. `own` is no right, but frees a whole program from needing the others."""
    (name, *rights), (old_name, *old_rights) = now.split(), then.split()
    frees = "own" in rights or "own" not in old_rights or not rights
    return name == old_name and frees and ("c" in old_rights or set(rights) - {"own"} <= set(old_rights))


# Each file that has a fact on each line, and how to find the facts that hold in a build.
FACTS: dict[str, Callable[[Path], list[str]]] = {
    "bindings.txt": lambda _: hosts.facts(ROOT / "bindings"),
    "commands.txt": command_facts,
    "lang.h.txt": lambda _: header_facts(ROOT / "host/lang.h"),
    "liblang.symbols": exported_symbols,
    "reports.txt": report_facts,
    "rights.txt": lambda _: rights_facts(),
    "variables.txt": lambda _: variable_facts(),
}


def released(name: str) -> list[str]:
    return (HERE / name).read_text(encoding="utf-8").splitlines() if (HERE / name).exists() else []


def lost(name: str, now: list[str]) -> list[str]:
    """The facts of one of those files that no longer hold."""
    gone = [fact for fact in released(name) if fact not in now]
    if name == "rights.txt":
        return [fact for fact in gone if not any(demands_no_more(current, fact) for current in now)]
    return gone


def standard_libraries() -> list[Path]:
    """One for each release. A change that suits the clients of the last need not suit those of the first."""
    return sorted(HERE.glob("std*.tar.gz"))
