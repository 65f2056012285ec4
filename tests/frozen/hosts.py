"""The public names and signatures of each binding, read from its sources, so that no toolchain is needed.

A fact is a declaration after those that hold it. What may be added to one without breaking a client, such as an
optional parameter or a derived trait, is a fact of its own.
"""

import ast
import re
from pathlib import Path
from typing import Iterator

COMMENT_OR_LITERAL = re.compile(r"""(//[^\n]*|/\*.*?\*/)|"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])'""", re.DOTALL)


def read(folder: Path, *patterns: str) -> str:
    files = [file for pattern in patterns for file in sorted(folder.glob(pattern)) if "_test" not in file.name]
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def pieces(text: str, marks: str, brackets: str) -> Iterator[tuple[str, str]]:
    """Splits at the marks that are outside brackets, and gives each piece with its mark."""
    depth = start = 0
    for found in re.finditer(f"{COMMENT_OR_LITERAL.pattern}|[=-]>|.", text, re.DOTALL):
        if len(found[0]) == 1 and found[0] in brackets:
            depth += -1 if brackets.index(found[0]) % 2 else 1
        elif len(found[0]) == 1 and found[0] in marks and not depth:
            yield " ".join(text[start:found.start()].split()), found[0]
            start = found.end()
    yield " ".join(text[start:].split()), ""


def items(text: str) -> list[str]:
    return [item for item, _ in pieces(text, ",", "()[]{}<>") if item]


def outline(text: str, ends: str = ";") -> Iterator[list[str]]:
    """Each declaration or statement of a language with braces, after the heads of the blocks that hold it."""
    heads: list[str] = []
    text = COMMENT_OR_LITERAL.sub(lambda found: "" if found[1] else found[0], text)
    for piece, mark in pieces(text, "{}" + ends, "()[]"):
        if piece:
            yield [*heads, re.sub(r"(?<=\() |,? (?=\))", "", piece)]
        heads = [*heads, piece] if mark == "{" else heads[:-1] if mark == "}" else heads


def with_options_apart(place: str, head: str, optional: str, named: str = "$^") -> Iterator[str]:
    """The patterns tell which parameters may be left out, and which of those have no position."""
    call = re.fullmatch(r"([^(]*)\(((?:[^()]|\([^()]*\))*)\)(.*)", head)
    if not call:
        yield place + head
        return
    parameters = items(call[2])
    yield f"{place}{call[1]}({', '.join(item for item in parameters if not re.search(optional, item))}){call[3]}"
    for position, item in enumerate(parameters, 1):
        if re.search(optional, item):
            yield f"{place}{call[1].rstrip(': ')} takes {item}" + f" as #{position}" * (not re.search(named, item))


def python(folder: Path) -> Iterator[str]:
    public = re.findall(r'(?m)^    "(\w+)",$', read(folder, "lang_vm/__init__.py"))
    for module in sorted(folder.glob("lang_vm/*.py")):
        for owner in ast.parse(module.read_text(encoding="utf-8")).body:
            if isinstance(owner, ast.ClassDef) and owner.name in public:
                yield from (f"{owner.name} is {ast.unparse(base)}" for base in owner.bases + owner.decorator_list)
                yield from (fact for member in owner.body for fact in python_member(owner.name + ".", member))


def python_member(place: str, member: ast.stmt) -> Iterator[str]:
    if isinstance(member, ast.FunctionDef) and not re.match("_[a-z]", member.name):
        for node in ast.walk(member):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr[0] != "_":
                yield place + node.attr
        named = "|".join(f"^{parameter.arg}=" for parameter in member.args.kwonlyargs) or "$^"
        parameters = re.sub(r"=[^,]*", "=", ast.unparse(member.args))
        yield from with_options_apart(place, f"{member.name}({parameters})", "=", named)
    elif isinstance(member, (ast.Assign, ast.AnnAssign)) and not ast.unparse(member).startswith("_"):
        yield place + ast.unparse(member)


def js(folder: Path) -> Iterator[str]:
    for *owners, head in outline(read(folder, "index.d.ts")):
        if not head.startswith("private "):
            place = "".join(re.findall(r"(?:class|interface) (\w+)", owner)[0] + "." for owner in owners)
            yield from with_options_apart(place, head, r"^\w+\?:")


def ruby(folder: Path) -> Iterator[str]:
    place = ""
    for line in re.sub(r",\n +", ", ", read(folder, "sig/*.rbs")).splitlines():
        if line.startswith("    "):
            yield from with_options_apart(place, line.strip(), r"^\?", r"^\?\w+:")
        elif line.startswith("  class "):
            place = re.findall(r"\w+", line)[1] + "."
            yield line.strip()


def java(folder: Path) -> Iterator[str]:
    for *owners, head in outline(re.sub(r"@\w+", "", read(folder, "lang/vm/*.java"))):
        types = [re.match(r"public .*?\b(class|interface|enum|record) (\w+)", owner) for owner in owners]
        place = "".join(found[2] + "." for found in types if found)
        kind = types[-1][1] if types and types[-1] else ""
        if not all(types):
            continue
        if kind == "enum" and re.match(r"[A-Z_]+\b", head):
            yield from (place + item.partition("(")[0] for item in items(head))
        elif head.startswith("public ") or kind == "interface":
            # Only a record's parameters have names that a client sees.
            head = head if " record " in head else re.sub(r"(?<=[\w>\].]) \w+(?=[,)])", "", head)
            yield place + re.sub("public |synchronized ", "", head)


def go(folder: Path) -> Iterator[str]:
    text = re.sub(r"(?ms)^(const|var) \($(.*?)^\)$", r"\1 {\2}", read(folder, "*.go"))
    for *owners, head in outline(text, "\n"):
        if not owners and re.match(r"(func( \(\w+ \*?[A-Z]\w*\))?|type|const|var) [A-Z]", head):
            yield re.sub(r"^func \(\w+ ", "func (", head)
        elif len(owners) == 1 and re.match("const$|var$|type [A-Z]", owners[0]) and head[0].isupper():
            yield f"{owners[0]}: {head.partition(' = errors.New')[0]}"


def rust(folder: Path) -> Iterator[str]:
    modules = dict(re.findall(r"pub use (\w+)::(.*);", read(folder, "src/lib.rs")))
    public = "|".join(re.findall(r"\w+", " ".join(modules.values())))
    for top, *members in outline(read(folder, *(f"src/{module}.rs" for module in modules))):
        head = re.sub(r"#!?\[.*?\] ", "", top)
        if head.startswith("conversions!"):
            yield from (f"impl From<{item.partition(' =>')[0]}> for Value" for item in items(head[13:-1]))
        elif not re.match(rf"(pub (struct|enum|trait|type)|impl(.* for)?) ({public})\b", head) or members[1:]:
            continue
        elif not members:
            yield head
            yield from (f"{head}: {trait}" for trait in items("".join(re.findall(r"derive\((.*?)\)", top))))
        elif head.startswith("pub enum"):
            # A new case breaks a client's `match`, unless the enum says that there may be more.
            cases = items(members[0]) if "non_exhaustive" in top else [", ".join(items(members[0]))]
            yield from (f"{head}: {case}" for case in cases)
        elif members[0].startswith("pub ") or head.startswith("pub trait"):
            yield f"{head}: " + re.sub(r"\b[a-z_]+: ", "", members[0])


def facts(bindings: Path) -> list[str]:
    return [f"{host.__name__} {fact}" for host in (python, js, ruby, java, go, rust)
            for fact in host(bindings / host.__name__)]
