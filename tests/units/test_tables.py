"""Each check of a unit's tables, and the rules of linking that no compiled unit can break."""

import harness
from assembler import Row, member, program
from specimen import Specimen, messages


def change(table, key, **fields):
    """Sets fields of the specimen's row of that name. A callable value is given the specimen."""
    def apply(unit):
        names = dict(types=unit.t, imports=unit.i, uses=unit.u, declarations=unit.d, functions=unit.f)
        row = getattr(unit, table)[key if isinstance(key, int) else getattr(names[table], key)]
        vars(row).update({name: value(unit) if callable(value) else value for name, value in fields.items()})
    return apply


def override(method, function):
    return change("declarations", "Point",
                  implementations=lambda u: [(u.t.Shape, [(getattr(u.i, method), getattr(u.f, function))])])


def parameters(function, *rows):
    return change("functions", function, parameters=lambda u: [
        member(name, getattr(u.t, type), getattr(u.f, fallback, None)) for name, type, fallback in rows])


CASES = {
    "has a bad name": [
        change("functions", "inc", name="\x1b[2J"), change("globals", 0, name=""), change("imports", "inc", name="\n"),
        lambda u: u.modules.append("../secret"), lambda u: u.modules.append("a..b"), lambda u: u.modules.append("C:x"),
    ],
    "has the name of another symbol": [change("functions", "inc", name="count"),
                                       change("functions", "inc", name="first")],
    "has a type parameter with a bad name": [change("declarations", "Box", generic_name="\r")],
    "has a member with a bad name": [parameters("inc", ("\0", "int", ""))],
    "has a member with a bad type": [parameters("inc", ("x", "T", "")), parameters("inc", ("x", "never", "")),
                                     change("imports", "inc", members=[member("x", 999)])],
    "has a member with a bad default": [
        parameters("inc", ("x", "float", "zero")), parameters("inc", ("x", "int", "area")),
        parameters("plain", ("x", "int", "zero")), change("functions", "inc", parameters=[member("x", 1, 999)]),
    ],
    "is not the unit's own": [lambda u: setattr(u, "name", "other")],
    "names no imported type": [change("types", "Point", index=999), change("types", "Point", index=lambda u: u.i.inc)],
    "has the wrong number of arguments": [change("types", name, arguments=[]) for name in ("ints", "fn", "Box")]
    + [change("types", "float", arguments=[0])],
    "names no module": [change("imports", "inc", module=2)],
    "has an owner that is no earlier type": [change("imports", "get_x", owner=999),
                                             change("imports", "get_x", owner=lambda u: u.i.new)],
    "has the wrong kind of owner": [change("imports", "get_x", owner=lambda u: u.i.Token),
                                    change("imports", "new", owner=None),
                                    change("imports", "copy", owner=lambda u: u.i.Token),
                                    change("imports", "hold_inc", owner=lambda u: u.i.Shape)],
    "has the wrong number of type parameters": [change("imports", "area", generics=1)],
    "has members, which its kind does not": [change("imports", "get_x", members=[member("x", 1)])],
    "has a bad type": [change("imports", "inc", type=None), change("globals", 0, type=lambda u: u.t.T),
                       change("globals", 0, type=lambda u: u.t.never),
                       change("imports", "get_x", type=lambda u: u.t.never)],
    "converts to something other than an interface": [change("imports", "to_shape", type=lambda u: u.t.Token)],
    "has a bad type argument": [change("uses", "first", arguments=[999]),
                                change("uses", "first", arguments=lambda u: [u.t.never])],
    "is not named after its owner": [change("functions", "area", name="Points.area")],
    "lacks its owner's type parameters": [lambda u: u.function("Box.make", u.t.int, owner=u.d.Box)],
    "is abstract outside an interface": [change("functions", name, kind="abstract") for name in ("inc", "area")],
    "is in an interface, but is no method of it": [
        parameters("abstract"), parameters("abstract", ("self", "Point", "")),
        change("functions", "abstract", generics=1)],
    "is in an interface, but has a default argument": [
        parameters("abstract", ("self", "Shape", ""), ("x", "int", "zero"))],
    "is exported, which its kind cannot be": [change("functions", "closure", flags=1)],
    "has parameters, which its kind does not": [parameters("zero", ("x", "int", ""))],
    "is an initialiser or test, but not of type fn()": [change("functions", "test", result=1)],
    "is one of two initialisers": [lambda u: [u.function(name, u.t.unit, kind="init") for name in "ab"]],
    "has a bad result type": [change("functions", "inc", result=999)],
    "is both extern and generic": [change("functions", "host", generics=1)],
    "has a bad C library or signature": [change("functions", "host", kind="c", library="z\0")],
    "lists something other than an interface": [
        change("declarations", "Point", implementations=lambda u: [(u.t.Token, [])])],
    "overrides something other than a method of the interface": [override("inc", "area")],
    "has an override that is no such method of its own": [override("area", "inc"), override("area", "compare"),
                                                          override("area", "abstract")],
    "lists Ord without a fitting `compare`": [change("declarations", "Point", compare=lambda u: u.f.area),
                                              change("functions", "compare", result=0)],
    "is a record, but has not exactly one unnamed case": [change("declarations", "Box", cases=[])],
    "is an interface, but has more than methods": [change("declarations", "Shape", cases=[("A", [])])],
    "is open, but is no enum": [change("declarations", "Box", flags=2)],
    "has a case with a bad name": [change("declarations", "Token", cases=[("\a", [])])],
    "has a bad bound": [
        change("functions", "measure", bounds=lambda u: [(1, u.t.Shape)]),
        change("functions", "measure", bounds=lambda u: [(0, u.t.Point)]),
        change("declarations", "Box", bounds=[(0, 999)]), change("uses", "measure_T", bounds=[(0, 999)]),
    ],
    "is an interface, but overrides a method": [
        change("declarations", "Solid", implementations=lambda u: [(u.t.Shape, [(u.i.area, u.f.area)])])],
    "has `never` elsewhere than as a function's result": [
        lambda u: u.type("list", u.t.never), lambda u: u.type("fn", u.t.never, u.t.int)],
    "names no other module": [lambda u: u.aliases.append(("again", 0))],
    "it has a bad module, platform or source name": [lambda u: setattr(u, "platform", "plan9"),
                                                     lambda u: setattr(u, "source", "\x1b")],
    "cannot be decoded": [
        change("types", "ints", arguments=lambda u: [u.t.ints]), change("types", "T", index=32),
        change("uses", "inc", imported=999), change("functions", "inc", owner=99),
        change("functions", "closure", captures=3), change("functions", "first", ordered=2),
        change("functions", "inc", flags=4),
    ],
}


class Tables(harness.Case):
    def test_each_check_refuses_its_unit(self):
        cases = [(fault, spoil) for fault, spoilers in CASES.items() for spoil in spoilers]
        for index, (_, spoil) in enumerate(cases):
            unit = Specimen()
            spoil(unit)
            self.write(f"{index}.bc", unit.bytes())
        refused = self.call("langobjinfo", *(f"{index}.bc" for index in range(len(cases))), status=1)
        for (fault, _), line in zip(cases, refused.stderr.splitlines(), strict=True):
            self.assertTrue("malformed unit" in line and line.endswith(fault), f"{fault}\n{line}")

    def test_no_check_lacks_a_unit(self):
        checks = messages("check.c", pattern=r'(?:return|[?:])\s+"([a-z]+ [^"]+)"')
        self.assertGreater(len(checks), 30)
        self.assertEqual(checks - set(CASES), set())

    def test_version_1_holds_nothing_that_came_later(self):
        later = [lambda u: u.type("never"), lambda u: u.imported("copy", owner=u.i.Point),
                 lambda u: u.imported("test", owner=u.i.Shape),
                 lambda u: u.imported("convert", owner=u.i.Shape, type=u.t.Error),
                 change("declarations", "Shape", implementations=lambda u: [(u.t.Error, [])])]
        for add in later:
            unit = Specimen(version=1)
            add(unit)
            self.write("old.bc", unit.bytes())
            self.call("langobjinfo", "old.bc", status=1, stderr="holds what came with version 2")
            unit.version = 2
            self.write("new.bc", unit.bytes())
            self.call("langobjinfo", "new.bc")

    def test_a_false_hash_is_found_by_verify(self):
        unit = program()
        unit.globals.append(Row(name="exported", flags=1, type=0))
        self.write("app.bc", unit.bytes())
        self.call("langobjinfo", "--verify", "app.bc", status=1, stderr="hash")


class Linking(harness.Case):
    def link(self, spoil, **checks):
        unit = Specimen()
        unit.function("main", unit.t.unit)
        spoil(unit)
        self.write("app.bc", unit.bytes())
        self.call("langrun", "--check", "app.bc", **checks)

    def setUp(self):
        super().setUp()
        self.no_host = change("functions", "host", kind="plain")

    def refused(self, spoil, words):
        self.link(lambda u: (self.no_host(u), spoil(u)), status=125, stderr=words)

    def test_the_specimen_links(self):
        self.link(self.no_host)

    def test_a_unit_cannot_lie_about_itself(self):
        self.refused(change("imports", "get_x", type=lambda u: u.t.string), "`x` was string and is now int")
        self.refused(change("imports", "inc", type=lambda u: u.t.Point), "the result was Point and is now int")
        self.refused(change("imports", "Token", name="Point"), "declared with `record`")
        self.refused(change("functions", "area", result=lambda u: u.t.string), "the result was string")
        self.refused(change("declarations", "Box", generics=2),
                     "type parameters")

    def test_an_interface_method_is_not_reached_without_its_owner(self):
        self.refused(lambda u: u.imported("call", "Shape.area", members=[member("self", u.t.Shape)], type=u.t.int),
                     "Shape.area")

    def test_one_type_cannot_be_imported_as_two(self):
        self.refused(lambda u: u.imports.append(u.imports[u.i.Point]), "the same type")

    def test_a_method_cannot_be_left_out_or_given_twice(self):
        self.refused(change("declarations", "Point", implementations=lambda u: [(u.t.Shape, [])]), "not implemented")
        twice = change("declarations", "Point", implementations=lambda u: [(u.t.Shape, [(u.i.area, u.f.area)] * 2)])
        self.refused(twice, "twice")

    def test_the_private_parts_of_std_are_out_of_reach(self):
        self.refused(lambda u: u.imported("call", "throw_overflow", module=1, type=u.t.unit), "private")
        self.refused(lambda u: u.modules.append("std.internal.fiber"), "private to the standard library")

    def test_a_type_argument_meets_its_bound(self):
        for name in "Token", "int", "Error", "T":
            self.refused(lambda u: u.use(u.i.measure, getattr(u.t, name)), "has the bound Shape")
        self.refused(lambda u: u.use(u.i.measure, u.t.U, bounds=[(0, u.t.Shape)]), "has the bound Shape")
        self.refused(change("declarations", "Box", bounds=lambda u: [(0, u.t.Shape)]), "has the bound Shape")

    def test_an_interface_converts_only_to_what_it_lists(self):
        self.refused(lambda u: u.imported("convert", owner=u.i.Shape, type=u.t.Solid), "no longer lists")

    def test_a_type_has_the_methods_of_all_that_its_interfaces_list(self):
        self.refused(change("declarations", "Token", implementations=lambda u: [(u.t.Solid, [])]),
                     "`Shape.area` is not implemented")

    def test_interfaces_that_list_each_other_do_no_harm(self):
        self.link(lambda u: (self.no_host(u), change("declarations", "Shape", implementations=[(u.t.Solid, [])])(u)))

    def test_interfaces_cannot_multiply_without_end(self):
        def grow(u):
            named = u.imported("type", "Grow", declared="interface", generics=1)
            listed = [(u.type("named", u.type(kind, u.t.T), index=named), []) for kind in ("list", "option")]
            u.declaration("Grow", "interface", generics=1, implementations=listed)
        self.refused(grow, "pass the limit of 64")

    def test_never_stands_in_only_for_no_result(self):
        self.link(lambda u: (self.no_host(u), u.imported("hold", "stop", type=u.t.unit)))
        self.refused(lambda u: u.imported("call", "stop", type=u.t.int), "was int and is now never")
        self.refused(lambda u: u.imported("call", "main", type=u.t.never), "was never and is now ()")

    def test_the_insides_of_a_map_cannot_be_shared(self):
        self.refused(lambda u: u.imported("copy", generics=2, owner=u.imported("type", "Map", module=1, generics=2)),
                     "only its own module may copy it")

    def test_no_unit_is_named_as_std(self):
        self.write("app.bc", program("std.os").bytes())
        self.call("langrun", "app.bc", status=125, stderr="standard library")

    def test_safe_goes_by_what_a_unit_imports(self):
        unit = program(imports=["std.c"])
        self.write("app.bc", unit.bytes())
        self.call("langrun", "--safe", "app.bc")
        unit.aliases.append(("allocate", 2))
        self.write("app.bc", unit.bytes())
        self.call("langrun", "--safe", "app.bc", status=125, stderr="unsafe")
