"""Writes units from docs/format.md alone, without any of the checks that the compiler makes."""
# mypy: allow-untyped-defs

import ctypes
import ctypes.util
import re
import struct
import unittest
from types import SimpleNamespace as Row

import harness

MAGIC = b"\x89LBC\r\n\x1a\n"
TYPE_KINDS = "bool int float string Bytes list option tuple fn named parameter never".split()
IMPORT_KINDS = ("type call hold get_global set_global get_field set_field construct match closed test convert "
                "implement copy").split()
DECLARATION_KINDS = ["record", "enum", "interface"]
FUNCTION_KINDS = "plain abstract host c closure default init test".split()
# (name, operands, since, meaning), by opcode.
INSTRUCTIONS = re.findall(r'^INSTRUCTION\(\w+, +"(\w+)", +"(\w*)", +(\d+), "(.*)"\)$',
                          (harness.ROOT / "loader/unit/instructions.def").read_text(encoding="utf-8"), re.MULTILINE)
OPCODES = {name: opcode for opcode, (name, *_) in enumerate(INSTRUCTIONS)}


def xxh3(data, cache=[]):
    if not cache:
        library = ctypes.util.find_library("xxhash")
        if not library:
            raise unittest.SkipTest("the shared library of xxHash is not installed")
        cache.append(ctypes.CDLL(library).XXH3_64bits)
        cache[0].restype = ctypes.c_uint64
    return struct.pack("<Q", cache[0](data, ctypes.c_size_t(len(data))))


def number(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def numbers(values):
    return b"".join(map(number, values))


def optional(index):
    return number(0 if index is None else index + 1)


def text(value):
    data = value.encode() if isinstance(value, str) else value
    return number(len(data)) + data


def counted(items):
    return number(len(items)) + b"".join(items)


def seal(sections, version=1):
    """A whole file from (tag, content) pairs."""
    body = b"".join(tag + text(content) for tag, content in sections)
    head = MAGIC + struct.pack("<II", version, 16 + len(body) + 8) + body
    return head + xxh3(head)


def read_number(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def unseal(data):
    """The (tag, content) pairs of a file."""
    sections, at = [], 16
    while at < len(data) - 8:
        size, start = read_number(data, at + 4)
        sections.append((data[at:at + 4], data[start:start + size]))
        at = start + size
    return sections


def member(name, type, fallback=None, flags=0):
    return Row(name=name, type=type, fallback=fallback, flags=flags)


def instruction(name, *operands):
    """A list is a Python list."""
    data = number(OPCODES[name])
    for letter, operand in zip(INSTRUCTIONS[OPCODES[name]][1], operands):
        if letter in "DR":
            data += number(len(operand)) + numbers(operand)
        elif letter == "x":
            data += struct.pack("<d", operand)
        else:
            data += number(operand << 1 if letter == "i" else operand)
    return data


def bounds(row, version):
    """A row's `bounds` are (position, type) pairs."""
    return counted([numbers(pair) for pair in getattr(row, "bounds", [])]) if version >= 2 else b""


def generics(row, declared, version):
    if not row.generics:
        return number(0)
    names = text(getattr(row, "generic_name", "T")) * row.generics
    return numbers([row.generics, row.ordered]) + (names + bounds(row, version)) * declared


def members(rows, declared):
    return counted([text(row.name) + number(row.type) + (optional(row.fallback) + number(row.flags)) * declared
                    for row in rows])


def symbol(row):
    return text(row.name) + number(row.flags) + number(1) + bytes(8) * (row.flags & 1)


class Unit:
    """Tables of rows that a test may change at will. Each adding method gives the new row's index."""

    def __init__(self, name="app"):
        self.name, self.platform, self.source = name, "", f"{name}.src"
        self.modules = [name, "std.core"]
        self.version = 1
        self.types, self.imports, self.uses, self.declarations = [], [], [], []
        self.functions, self.globals, self.aliases, self.strings = [], [], [], []

    @staticmethod
    def add(table, defaults, **fields):
        row = Row(**{**defaults, **fields})
        if row not in table:
            table.append(row)
        return table.index(row)

    def type(self, kind, *arguments, index=0):
        return self.add(self.types, {}, kind=kind, arguments=list(arguments), index=index)

    def imported(self, kind, name="", **fields):
        defaults = dict(declared="record", owner=None, module=0, generics=0, ordered=0, members=[], type=None)
        return self.add(self.imports, defaults, kind=kind, name=name, **fields)

    def use(self, imported, *arguments, ordered=0, bounds=()):
        return self.add(self.uses, {}, imported=imported, arguments=list(arguments), ordered=ordered, bounds=bounds)

    def declaration(self, name, kind, **fields):
        defaults = dict(flags=0, generics=0, ordered=0, cases=[], implementations=[], compare=None)
        return self.add(self.declarations, defaults, name=name, kind=kind, **fields)

    def function(self, name, result, **fields):
        defaults = dict(kind="plain", flags=0, owner=None, generics=0, ordered=0, parameters=[], captures=0,
                        library="c", code=number(0) + instruction("unreachable"))
        return self.add(self.functions, defaults, name=name, result=result, **fields)

    def spell(self, index):
        row = self.types[index]
        parts = [self.spell(argument) for argument in row.arguments]
        if row.kind == "named":
            named = self.imports[row.index]
            return f"{self.modules[named.module]}.{named.name}" + (f"<{', '.join(parts)}>" if parts else "")
        if row.kind == "fn":
            return f"fn({', '.join(parts[:-1])})" + self.spell_result(row.arguments[-1])
        joined = ", ".join(parts)
        forms = dict(list=f"[{joined}]", option=f"{joined}?", tuple=f"({joined})", parameter=f"${row.index}")
        return forms.get(row.kind, row.kind)

    def spell_result(self, index):
        return "" if self.spell(index) == "()" else " -> " + self.spell(index)

    def canonical(self, row):
        path = [row] if row.owner is None else [self.imports[row.owner], row]
        name = ".".join(filter(None, [self.modules[path[0].module]] + [part.name for part in path]))
        parameters = [f"${i}" + ": Ord" * (row.ordered >> i & 1) for i in range(row.generics)]
        form = {"type": row.declared, "call": "fn"}.get(row.kind, row.kind) + " " + name
        form += f"<{', '.join(parameters)}>" if parameters else ""
        listed = "(" + ", ".join(f"{item.name}: {self.spell(item.type)}" for item in row.members) + ")"
        if row.kind in ("call", "hold", "implement"):
            return form + listed + self.spell_result(row.type)
        if row.kind in ("construct", "match", "copy"):
            return form + listed * bool(row.members or not row.name)
        return form if row.type is None else f"{form}: {self.spell(row.type)}"

    def write_type(self, row):
        index = number(row.index) if row.kind in ("named", "parameter") else b""
        return number(TYPE_KINDS.index(row.kind)) + index + counted([number(item) for item in row.arguments])

    def write_import(self, row):
        try:
            digest = xxh3(self.canonical(row).encode())
        except (IndexError, TypeError, RecursionError):
            digest = bytes(8)  # The row is malformed on purpose.
        return (number(IMPORT_KINDS.index(row.kind))
                + (number(DECLARATION_KINDS.index(row.declared)) if row.kind == "type" else b"")
                + optional(row.owner) + (number(row.module) if row.owner is None else b"") + text(row.name)
                + generics(row, False, self.version) + members(row.members, False) + optional(row.type) + number(1)
                + digest)

    def write_declaration(self, row):
        return (symbol(row) + number(DECLARATION_KINDS.index(row.kind)) + generics(row, True, self.version)
                + counted([text(name) + members(fields, True) for name, fields in row.cases])
                + counted([number(type) + counted([numbers(pair) for pair in overrides])
                           for type, overrides in row.implementations])
                + optional(row.compare))

    def write_function(self, row):
        body = {"abstract": b"", "host": b"", "c": text(row.library) + text("void()")}
        return (symbol(row) + number(FUNCTION_KINDS.index(row.kind)) + optional(row.owner)
                + generics(row, True, self.version) + members(row.parameters, True) + number(row.result)
                + (number(row.captures) if row.kind == "closure" else b"")
                + body.get(row.kind, text(row.code) + text(b"")))

    def sections(self):
        tables = {
            b"MODS": [text(name) + number(1) + number(1) for name in self.modules],
            b"TYPE": [self.write_type(row) for row in self.types],
            b"IMPT": [self.write_import(row) for row in self.imports],
            b"USES": [numbers([row.imported, *row.arguments, row.ordered, 1]) + bounds(row, self.version)
                      for row in self.uses],
            b"DECL": [self.write_declaration(row) for row in self.declarations],
            b"FUNC": [self.write_function(row) for row in self.functions],
            b"GLOB": [symbol(row) + number(row.type) for row in self.globals],
            b"ALIA": [text(name) + numbers([module, 1]) + bytes(8) for name, module in self.aliases],
            b"STRS": [text(value) for value in self.strings],
        }
        head = text(self.name) + text(self.platform) + text(self.source) + xxh3(b"")
        return [(b"UNIT", head)] + [(tag, counted(rows)) for tag, rows in tables.items() if rows]

    def bytes(self):
        return seal(self.sections(), self.version)


def program(name="app", imports=()):
    """The least unit that links and runs."""
    unit = Unit(name)
    unit.modules += imports
    nothing = unit.type("tuple")
    unit.function("main", nothing, code=numbers([1, nothing]) + instruction("tuple", 0, []) + instruction("return", 0))
    return unit
