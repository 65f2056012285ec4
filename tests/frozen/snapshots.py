"""What a build offers now, in the form in which this folder keeps it."""

import re
import subprocess
from pathlib import Path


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
