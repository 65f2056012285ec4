"""A sound unit with one of everything, for tests to spoil in one place at a time."""
# mypy: allow-untyped-defs

import re

import harness
from assembler import INSTRUCTIONS, OPCODES, Row, Unit, instruction, member, number, numbers


def messages(*sources, pattern):
    """The texts that the C sources give in the pattern's group."""
    code = "".join((harness.ROOT / "loader/unit" / source).read_text(encoding="utf-8") for source in sources)
    return set(re.findall(pattern, code))


class Specimen(Unit):
    """`t`, `i`, `d`, `f` and `u` give its types, imports, declarations, functions and uses by name."""

    def __init__(self, version=2):
        super().__init__()
        self.version, self.subject_bounds = version, []
        self.strings.append("text")
        self.add_types()
        self.add_declarations()
        self.add_uses()
        if version >= 2:
            self.add_second_version()

    def add_types(self):
        t = self.t = Row(**{kind: self.type(kind) for kind in ("bool", "int", "float", "string", "Bytes")})
        t.unit, t.T, t.U = self.type("tuple"), self.type("parameter"), self.type("parameter", index=1)
        t.ints, t.maybe = self.type("list", t.int), self.type("option", t.int)
        t.pair, t.fn = self.type("tuple", t.int, t.string), self.type("fn", t.int, t.int)
        t.floats, t.Ts = self.type("list", t.float), self.type("list", t.T)
        i = self.i = Row(Point=self.imported("type", "Point"), Box=self.imported("type", "Box", generics=1))
        i.Token = self.imported("type", "Token", declared="enum")
        i.Shape = self.imported("type", "Shape", declared="interface")
        i.Error = self.imported("type", "Error", declared="interface", module=1)
        for name in ("Point", "Token", "Shape", "Error"):
            setattr(t, name, self.type("named", index=getattr(i, name)))
        t.Box, t.FloatBox = self.type("named", t.int, index=i.Box), self.type("named", t.float, index=i.Box)

    def add_declarations(self):
        t, i = self.t, self.i
        d = self.d = Row(Point=0, Box=1, Token=2, Shape=3)
        f = self.f = Row(zero=self.function("zero", t.int, kind="default"))
        point = member("self", t.Point)
        f.area = self.function("Point.area", t.int, owner=d.Point, parameters=[point])
        f.compare = self.function("Point.compare", t.int, owner=d.Point, parameters=[point, member("other", t.Point)])
        f.abstract = self.function("Shape.area", t.int, kind="abstract", owner=d.Shape,
                                   parameters=[member("self", t.Shape)])
        f.inc = self.function("inc", t.int, parameters=[member("x", t.int, f.zero)])
        f.first = self.function("first", t.T, generics=1, parameters=[member("items", t.Ts)])
        captured = [member("x", t.int), member("label", t.string)]
        f.closure = self.function("closure", t.int, kind="closure", generics=1, parameters=captured, captures=1)
        f.bound = self.function("bound", t.int, kind="closure", generics=1, ordered=1, parameters=captured, captures=1)
        f.plain = self.function("plain", t.int, generics=1, parameters=captured[:1])
        f.bare = self.function("bare", t.int, kind="closure", generics=1, parameters=captured[:1])
        f.test = self.function("a test", t.unit, kind="test")
        f.host = self.function("lookup", t.int, kind="host")
        i.area = self.imported("implement", "area", owner=i.Shape, members=[member("self", t.Shape)], type=t.int)
        self.declaration("Point", "record", cases=[("", [member("x", t.int, flags=1)])],
                         implementations=[(t.Shape, [(i.area, f.area)])], compare=f.compare)
        self.declaration("Box", "record", generics=1, cases=[("", [member("item", t.T)])])
        self.declaration("Token", "enum", cases=[("Number", [member("value", t.int)]), ("End", [])])
        self.declaration("Shape", "interface")
        self.globals.append(Row(name="count", flags=2, type=t.int))

    def add_uses(self):
        t, i = self.t, self.i
        x = [member("x", t.int)]
        for name, row in dict(
            new=self.imported("construct", owner=i.Point, members=x),
            get_x=self.imported("get_field", "x", owner=i.Point, type=t.int),
            set_x=self.imported("set_field", "x", owner=i.Point, type=t.int),
            number=self.imported("match", "Number", owner=i.Token, members=[member("value", t.int)]),
            to_shape=self.imported("convert", owner=i.Point, type=t.Shape),
            is_point=self.imported("test", owner=i.Point),
            get_count=self.imported("get_global", "count", type=t.int),
            set_count=self.imported("set_global", "count", type=t.int),
            inc=self.imported("call", "inc", members=x, type=t.int),
            hold_inc=self.imported("hold", "inc", members=x, type=t.int),
        ).items():
            setattr(i, name, row)
        u = self.u = Row(**{name: self.use(row) for name, row in vars(i).items() if row > i.area})
        i.first = self.imported("call", "first", generics=1, members=[member("items", t.Ts)], type=t.T)
        i.item = self.imported("get_field", "item", owner=i.Box, generics=1, type=t.T)
        i.zeros = self.imported("call", "zeros", generics=1, type=t.int)
        self.function("zeros", t.int, generics=1)
        u.first, u.item = self.use(i.first, t.int), self.use(i.item, t.int)
        u.zeros_T, u.zeros_U = self.use(i.zeros, t.T), self.use(i.zeros, t.U)
        u.zeros_ordered = self.use(i.zeros, t.T, ordered=1)

    def add_second_version(self):
        """The subject's `T` has the bound Shape, and it has the parameter `bounded` of that type."""
        t, i, u, f = self.t, self.i, self.u, self.f
        t.never, t.bounded = self.type("never"), t.T
        i.Solid = self.imported("type", "Solid", declared="interface")
        t.Solid = self.type("named", index=i.Solid)
        self.d.Solid = self.declaration("Solid", "interface", implementations=[(t.Shape, [])])
        self.subject_bounds = [(0, t.Shape)]
        f.stop = self.function("stop", t.never)
        f.measure = self.function("measure", t.int, generics=1, bounds=[(0, t.Shape)])
        f.solid = self.function("solid", t.int, kind="closure", generics=1, bounds=[(0, t.Solid)],
                                parameters=[member("x", t.int)])
        i.copy = self.imported("copy", owner=i.Point, members=[member("x", t.int)])
        i.measure = self.imported("call", "measure", generics=1, type=t.int)
        u.copy, u.is_solid = self.use(i.copy), self.use(self.imported("test", owner=i.Solid))
        u.area = self.use(self.imported("call", "area", owner=i.Shape, members=[member("self", t.Shape)], type=t.int))
        u.measure_T = self.use(i.measure, t.T, bounds=[(0, t.Shape)])
        u.measure_solid = self.use(i.measure, t.T, bounds=[(0, t.Solid)])
        u.measure_point = self.use(i.measure, t.Point)

    def add_subject(self, code):
        """Adds `subject<T>`, or the initialiser if the code starts with `init:`.

        It has a parameter of each type, named as the type is, and the unwritten int `fresh`. Instructions are
        separated by `;`, a list is written `[a,b]`, and other names are those of uses and functions.
        """
        initialiser = code.startswith("init:")
        types = {name: row for name, row in vars(self.t).items() if name not in ("T", "U", "Ts", "never")}
        if initialiser:
            types.pop("bounded", None)
        registers = {name: position for position, name in enumerate([*types, "fresh"])}
        locals = [*types.values()] * initialiser + [self.t.int]
        data = number(len(locals)) + numbers(locals)
        for line in code.removeprefix("init:").split(";"):
            name, *words = line.split() or [""]
            letters = INSTRUCTIONS[OPCODES[name]][1] if name else ""
            names = [{"u": vars(self.u), "f": vars(self.f)}.get(letter, registers) for letter in letters]
            operands = [[known[item] for item in word[1:-1].split(",") if item] if word[0] == "[" else
                        known[word] if word in known else int(word) for word, known in zip(words, names)]
            data += instruction(name, *operands) if name else b""
        if initialiser:
            return self.function("subject", self.t.unit, kind="init", code=data)
        parameters = [member(name, row) for name, row in types.items()]
        return self.function("subject", self.t.unit, generics=1, bounds=self.subject_bounds, parameters=parameters,
                             code=data)
