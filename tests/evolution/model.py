"""A random library, the changes that it can undergo, and random clients of it."""
# mypy: allow-untyped-defs

import itertools
from dataclasses import dataclass, field

VALUES = {
    "int": ["0", "7", "-12", "4000000000"],
    "float": ["0.5", "-3.0"],
    "bool": ["true", "false"],
    "string": ['"a"', '"é"', '""'],
    "[int]": ["[1, 2]", "[3]"],
    "int?": ["Some(4)", "None"],
    "(int, string)": ['(1, "x")', '(2, "y")'],
}


@dataclass(eq=False)
class Member:
    """A parameter or field."""
    name: str
    type: str
    default: str = ""
    var: bool = False
    private: bool = False

    def source(self):
        prefix = "private " * self.private + "var " * self.var
        return f"{prefix}{self.name}: {self.type}" + (f" = {self.default}" if self.default else "")


@dataclass(eq=False)
class Item:
    """A function, global, record, enum, interface, error, case or method."""
    kind: str
    name: str
    members: list = field(default_factory=list)
    parts: list = field(default_factory=list)  # cases or methods
    interfaces: list = field(default_factory=list)
    body: str = "first"  # a method without one is abstract
    type_parameter: str = ""
    bound: str = ""
    public: bool = True
    moved: bool = False
    traits: set = field(default_factory=set)  # Show and Key of a record; Trouble, never and split of an error

    def all_interfaces(self):
        """Those that it lists, and those that they list."""
        return list(dict.fromkeys(each for other in self.interfaces for each in [other, *other.all_interfaces()]))

    def all_methods(self):
        return [method for each in [self, *self.all_interfaces()] if each.kind == "interface" for method in each.parts]


def shown(members, prefix=""):
    return " ".join(f"{member.name}=${{{prefix}{member.name}}}" for member in sorted(members, key=lambda m: m.name))


def error_source(name, interfaces=""):
    return f'pub record {name}: Error{interfaces} {{ fn message(self) -> string {{ "{name}" }} }}\n'


def listed(members, *first):
    return ", ".join([*first, *(member.source() for member in members)])


class Library:
    """The module `lib`, which re-exports what has moved to `inner`; and `also`, which re-exports its errors."""

    def __init__(self, random):
        self.random, self.numbers, self.items, self.dependency = random, itertools.count(), [], False
        for kind in ["interface", "fn", "global", "record", "enum", "error"] * 2:
            self.add(kind)

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def value(self, type):
        return self.random.choice(VALUES[type])

    def member(self, default=None, var=False):
        # Members of one type are the ones that a wrong order would swap unnoticed.
        type = self.random.choice(["int", "int", "string", *VALUES])
        default = self.random.random() < 0.4 if default is None else default
        return Member(self.name("m"), type, self.value(type) if default else "", var and self.random.random() < 0.5)

    def members(self, least=0, **options):
        return [self.member(**options) for _ in range(self.random.randint(least, 4))]

    def method(self, body):
        return Item("method", self.name("do"), self.members(default=False), body=body)

    def add(self, kind):
        item = Item(kind, self.name(kind if kind in ("fn", "global") else kind.title()))
        if kind == "fn":
            item.members, item.type_parameter = self.members(1), self.random.choice(["", "T"])
        elif kind == "global":
            item.members = [self.member(default=True, var=True)]
        elif kind == "record":
            item.members = self.members(1, var=True)
            item.interfaces = [other for other in self.of("interface") if self.random.random() < 0.5]
            item.traits = self.some("Show", "Key")
        elif kind == "error":
            item.traits = self.some("Trouble", "never")
        elif kind == "enum":
            item.parts = [Item("case", self.name("Case"), self.members()) for _ in range(self.random.randint(1, 4))]
        else:
            item.parts = [self.method(body) for body in ("", "first", self.random.choice(["", "first"]))]
            item.interfaces = [other for other in self.of("interface") if self.random.random() < 0.5]
            item.bound = f": {item.name}"
        self.items.insert(self.random.randint(0, len(self.items)), item)

    def some(self, *words):
        return {word for word in words if self.random.random() < 0.4}

    def add_parent(self, interface, *methods):
        """Has an interface list a new one."""
        parent = Item("interface", self.name("Parent"), parts=list(methods), moved=interface.moved)
        self.items.append(parent)
        interface.interfaces.append(parent)

    def of(self, *kinds):
        return [item for item in self.items if item.kind in kinds]

    @staticmethod
    def method_source(method, body):
        block = f' {{ "{method.name} {body} {shown(method.members)}" }}' if body else ""
        return f"    fn {method.name}({listed(method.members, 'self')}) -> string{block}\n"

    @staticmethod
    def sample(members):
        return "(" + ", ".join(f"{member.name}: {VALUES[member.type][0]}" for member in members) + ")"

    def declaration(self, item):
        """The item, and for a type a function that makes samples of it."""
        name, pub = item.name, "pub " * item.public
        if item.kind == "fn":
            generic = item.type_parameter
            head = f"{name}<{generic}{item.bound}>" if generic else name
            parameters = listed(item.members) + f", subject: {generic}" * bool(generic)
            text = f"{name} {item.body} {shown(item.members)}" + " ${subject}" * bool(generic)
            return f'{pub}fn {head}({parameters.removeprefix(", ")}) -> string {{ "{text}" }}\n'
        if item.kind == "global":
            value = item.members[0]
            return f"{pub}{'var' if value.var else 'let'} {name}: {value.type} = {value.default}\n"
        if item.kind == "error":
            listed_by_error = ", Trouble" * ("Trouble" in item.traits)
            result = " -> never" * ("never" in item.traits)
            return f"{error_source(name, listed_by_error)}pub fn throw_{name}(){result} {{ throw {name}() }}\n"
        names = [other.name for other in item.interfaces]
        names += [text for trait, text in (("Show", "Show"), ("Key", "Key<int>")) if trait in item.traits]
        interfaces = ": " * bool(names) + ", ".join(names)
        if item.kind == "interface":
            methods = "".join(self.method_source(method, method.body) for method in item.parts)
            calls = " ".join(f"${{it.{method.name}{self.sample(method.members)}}}"
                             for method in item.all_methods())
            return (f'pub interface {name}{interfaces} {{\n{methods}}}\n'
                    f'pub fn use_{name}(it: {name}) -> string {{ "{calls}" }}\n'
                    f'pub fn tag_{name}<T{item.bound}>(it: T) -> string {{ "tag ${{it}}" }}\n')
        if item.kind == "enum":
            cases = ", ".join(case.name + f"({listed(case.members)})" * bool(case.members) for case in item.parts)
            samples = ", ".join(f"{name}.{case.name}" + self.sample(case.members) * bool(case.members)
                                for case in item.parts)
            return f"pub enum {name} {{ {cases} }}\npub fn all_{name}() -> [{name}] {{ [{samples}] }}\n"
        methods = "".join(self.method_source(method, name) for method in item.all_methods() if not method.body)
        methods += f'    fn show(self) -> string {{ "shown {name}" }}\n' * ("Show" in item.traits)
        methods += "    fn key(self) -> int { 1 }\n" * ("Key" in item.traits)
        return (f"pub record {name}{interfaces} {{\n    {listed(item.members)}\n{methods}}}\n"
                f"pub fn make_{name}() -> {name} {{ {name}{self.sample(item.members)} }}\n")

    def sources(self):
        moved = [item for item in self.items if item.moved]
        helpers = dict(interface=["use_", "tag_"], enum=["all_"], record=["make_"], error=["throw_"])
        names = [prefix + item.name for item in moved if item.public for prefix in ["", *helpers.get(item.kind, [])]]
        head = f"pub import inner.{{{', '.join(sorted(names))}}}\n" if names else ""
        head += "import extra\n" * self.dependency + "pub import base.{Trouble}\n"
        files = {"lib.src": head + "".join(self.declaration(item) for item in self.items if not item.moved),
                 "base.src": "pub interface Trouble: Error {}\n", "also.src": self.also_source()}
        if moved:
            files["inner.src"] = "import base.{Trouble}\n" + "".join(map(self.declaration, moved))
        if self.dependency:
            files["extra.src"] = 'pub let ready: string = "extra"\n'
        return files

    def also_source(self):
        head, rest = "import lib\n", ""
        for error in self.of("error"):
            if "split" in error.traits:
                rest += f"{error_source(error.name)}pub fn throw_{error.name}() {{ throw {error.name}() }}\n"
            else:
                head += f"pub import lib.{{{error.name}, throw_{error.name}}}\n"
        return head + rest

    def move(self, item):
        for part in [item, *item.all_interfaces()]:
            part.moved = True

    def change_compatibly(self, client):
        """Makes one change of the kinds that run. True if it is one that no client at all can mind."""
        random = self.random
        item = random.choice(self.items)
        holder = random.choice(self.of("fn", "record") + [case for enum in self.of("enum") for case in enum.parts])
        interface, record, enum = (random.choice(self.of(kind)) for kind in ("interface", "record", "enum"))
        change = random.choice("body add shuffle member member reorder default var method gain move depend rename "
                               "trait never list unbound private required case abstract remove".split())

        def insert(items, new):
            items.insert(random.randint(0, len(items)), new)

        if change == "body":
            item.body = self.name("body")
        elif change == "add":
            self.add(item.kind)
        elif change == "shuffle":
            random.shuffle(self.items)
            random.shuffle(item.parts)
        elif change == "member":
            insert(holder.members, self.member(default=True))
        elif change == "reorder":
            random.shuffle(random.choice([holder, holder, *interface.parts]).members)
        elif change == "default":
            for member in random.choice([holder, *self.of("global")]).members:
                member.default = self.value(member.type)
        elif change == "var":
            random.choice(record.members).var = True
        elif change == "method":
            insert(interface.parts, self.method("added"))
        elif change == "gain" and interface not in record.interfaces:
            insert(record.interfaces, interface)
            if record.moved:
                self.move(interface)
        elif change == "move":
            self.move(item)
        elif change == "depend":
            self.dependency = True
        elif change == "rename" and item.type_parameter:
            item.type_parameter = self.name("T")
        elif change == "trait":
            record.traits.add(random.choice(["Show", "Key"]))
        elif change == "never":
            random.choice(self.of("error")).traits.add(random.choice(["never", "Trouble"]))
        elif change == "list":
            self.add_parent(interface, self.method("inherited"))
        elif change == "unbound":
            interface.bound = ""
        elif change == "private":
            insert(record.members, Member(self.name("m"), "int", "3", private=True))
        elif change == "required" and ("build", record) not in client.needs:
            insert(record.members, self.member(default=False))
            return False
        elif change == "case" and ("close", enum) not in client.needs:
            insert(enum.parts, Item("case", self.name("Case"), self.members()))
            return False
        elif change == "abstract" and not client.implements(interface):
            insert(interface.parts, self.method(""))
            return False
        elif change == "remove" and item.kind == "fn" and ("call", item) not in client.needs:
            self.items.remove(item)
            return False
        return True


class Client:
    """Two modules, `app` and `middle`. Each statement is kept twice: as first written, and all by name."""

    def __init__(self, library):
        self.library, self.random = library, library.random
        self.needs = set()
        self.breaks = []  # (a word of the refusal, the change that must bring it)
        self.clashes = []  # changes that the compiled client survives, but not its source
        self.modules = {}
        for module in "app", "middle":
            items = [self.random.choice(library.items) for _ in range(5)]
            self.modules[module] = [getattr(self, "use_" + item.kind)(item) for item in items]

    def sources(self, by_name):
        files = {}
        for module, uses in self.modules.items():
            imports, entry, last = ("import middle\n", "fn main", "middle.run()") if module == "app" else (
                "", "pub fn run", "")
            body = "".join(f"    if true {{\n        {use[by_name]}\n    }}\n" for use in uses)
            # A bare case that has gained fields links as it is, but its source needs parentheses.
            for case in (case for enum in self.library.of("enum") for case in enum.parts if case.members):
                body = body.replace(f".{case.name})", f".{case.name}())")
            types = "".join(str(use[2]) for use in uses)
            files[f"{module}.src"] = (f'import also\nimport lib\n{imports}{types}'
                                      f'{entry}() {{\n    print("start")\n{body}{last}\n}}\n')
        return files

    def some_break(self):
        """One of `breaks`, with the same chance for each kind, however many places it could strike."""
        kinds = {}
        for word, change in self.breaks:
            kinds.setdefault(change.__code__.co_firstlineno, []).append((word, change))
        return self.random.choice(self.random.choice(list(kinds.values())))

    def implements(self, interface):
        return any(need == "implement" and interface in [item, *item.all_interfaces()] for need, item in self.needs)

    def rely_on(self, members):
        for member in members:
            other = self.random.choice([type for type in VALUES if type != member.type])
            self.breaks += [
                (member.name, lambda m=member: setattr(m, "name", m.name + "_renamed")),
                (member.name, lambda m=member, t=other: vars(m).update(type=t, default=m.default and VALUES[t][0])),
            ]

    def arguments(self, holder, *more):
        """Some by position, the others by name in any order, and some with defaults left out."""
        members, random = [member for member in holder.members if not member.private], self.random
        count = random.randint(0, len(members))
        named = [member for member in members[count:] if not member.default or random.random() < 0.5]
        random.shuffle(named)
        passed = [(member, self.library.value(member.type)) for member in members[:count] + named]
        self.rely_on(member for member, _ in passed)
        self.breaks += [(member.name, lambda m=member: setattr(m, "default", ""))
                        for member in members[count:] if member not in named]
        self.breaks.append(("needed", lambda: holder.members.insert(0, Member("needed", "int"))))
        by_name = [f"{member.name}: {value}" for member, value in passed] + list(more)
        return ", ".join([value for _, value in passed[:count]] + by_name[count:]), ", ".join(by_name)

    def use_fn(self, item):
        self.needs.add(("call", item))
        self.breaks += [(item.name, lambda: setattr(item, "public", False)),
                        (item.name, lambda: self.library.items.remove(item))]
        if item.type_parameter:
            self.breaks += [(bound, lambda b=bound: setattr(item, "bound", f": {b}")) for bound in ("Ord", "Error")]
        elif self.random.random() < 0.5:
            self.rely_on(item.members)
            type = f"fn({', '.join(member.type for member in item.members)}) -> string"
            names = [member.name for member in item.members]
            closure = f"|{', '.join(names)}| lib.{item.name}({', '.join(f'{name}: {name}' for name in names)})"
            values = ", ".join(self.library.value(member.type) for member in item.members)
            return *(f"let f: {type} = {held}; print(f({values}))" for held in (f"lib.{item.name}", closure)), ""
        more = ["subject: Some(1.5)"] * bool(item.type_parameter)
        return *(f"print(lib.{item.name}({arguments}))" for arguments in self.arguments(item, *more)), ""

    def use_global(self, item):
        value, text = item.members[0], f"print(lib.{item.name})"
        self.breaks.append((item.name, lambda: setattr(item, "public", False)))
        if value.var:
            self.breaks.append((item.name, lambda: setattr(value, "var", False)))
            text += f"; lib.{item.name} = {self.library.value(value.type)}; {text}"
        return text, text, ""

    def use_record(self, item):
        makers = [f"lib.make_{item.name}()"] * 2
        if self.random.random() < 0.6:
            self.needs.add(("build", item))
            makers = [f"lib.{item.name}({arguments})" for arguments in self.arguments(item)]
        member = self.random.choice([member for member in item.members if not member.private])
        self.rely_on([member])
        self.breaks.append((member.name, lambda: setattr(member, "private", True)))
        value = self.library.value(member.type)
        use = self.random.choice([f"print(r.{member.name})", f"let lib.{item.name}({member.name}: x) = r; print(x)",
                                  f"print(lib.{item.name}(..r, {member.name}: {value}))"])
        use += f"; print(r); print(r == lib.make_{item.name}())"
        for trait, interface in ("Show", "Show"), ("Key", "Key<int>"):
            if trait in item.traits and self.random.random() < 0.5:
                self.breaks.append((trait, lambda t=trait: item.traits.remove(t)))
                use += f"; let it: {interface} = r; print(it.{trait.lower()}())"
        rests = [f"; {use}"] * 2
        if member.var:
            self.breaks.append((member.name, lambda: setattr(member, "var", False)))
            assignment = f"; r.{member.name} = {self.library.value(member.type)}; print(r)"
            rests = [rest + assignment for rest in rests]
        for interface in item.interfaces:
            self.breaks.append((interface.name, lambda i=interface: self.unlist(item, i)))
            method = self.random.choice(interface.all_methods())
            if method.body:
                self.clashes.append(lambda m=method: item.members.append(Member(m.name, "int", "0", private=True)))
            rests = [f"{rest}; print(lib.use_{interface.name}(r)); print(r.{method.name}({arguments}))"
                     for rest, arguments in zip(rests, self.arguments(method))]
        return *(f"let r = {maker}{rest}" for maker, rest in zip(makers, rests)), ""

    @staticmethod
    def unlist(item, interface):
        item.interfaces = [other for other in item.interfaces if interface not in [other, *other.all_interfaces()]]

    def use_error(self, item):
        """Catches it under the names of both modules, which are one type for now."""
        self.breaks.append((item.name, lambda: item.traits.add("split")))
        if "never" in item.traits:
            self.breaks.append(("never", lambda: item.traits.remove("never")))
        catches = [(module, f"{module}.{item.name}") for module in self.random.sample(["lib", "also"], 2)]
        text = "; ".join(f'try {{ {module}.throw_{item.name}() }} catch _: {type} {{ print("{type}") }} '
                         'catch _ { print("missed") }' for module, type in [*catches, ("lib", "lib.Trouble")])
        return text, text, ""

    def use_enum(self, item):
        closed = self.random.random() < 0.5
        built = self.random.choice(item.parts)
        values = [f"lib.{item.name}.{built.name}" + f"({arguments})" * bool(built.members)
                  for arguments in self.arguments(built)]
        arms = [[], []]
        for case in item.parts if closed else item.parts[:-1]:
            self.rely_on(case.members)
            self.breaks.append((case.name, lambda c=case: setattr(c, "name", c.name + "Renamed")))
            names = [member.name for member in case.members]
            for side, fields in zip(arms, (names, [f"{name}: {name}" for name in names])):
                pattern = case.name + f"({', '.join(fields)})" * bool(names)
                side.append(f'{pattern} => print("{case.name} {shown(case.members)}")')
        if closed:
            self.needs.add(("close", item))
            self.breaks.append(("Unknown", lambda: item.parts.append(Item("case", "Unknown"))))
        return *(f"let all = lib.all_{item.name}(); all.push({value}); "
                 f"for e in all {{ match e {{ {', '.join(side + ['_ => print(e)'] * (not closed))} }} }}"
                 for value, side in zip(values, arms)), ""

    def use_interface(self, item):
        library = self.library
        self.needs.add(("implement", item))
        self.breaks += [("unknown", lambda: item.parts.append(Item("method", "unknown", body=""))),
                        ("unknown", lambda: library.add_parent(item, Item("method", "unknown", body=""))),
                        ("Show", lambda: setattr(item, "bound", ": Show"))]
        self.breaks += [(parent.name, lambda p=parent: self.unlist(item, p)) for parent in item.interfaces]
        name = library.name("Own")
        own = [method for method in item.all_methods() if not method.body or self.random.random() < 0.5]
        self.breaks += [(method.name, lambda m=method: setattr(m, "body", "")) for method in item.all_methods()
                        if method not in own]
        self.breaks += [(method.name, lambda m=method: item.parts.remove(m)) for method in own if method in item.parts]
        for clash in Item("method", f"has_{name}"), Item("method", f"takes_{name}"):
            self.clashes += [lambda m=clash: item.parts.append(m), lambda m=clash: library.add_parent(item, m)]
        method = self.random.choice(item.all_methods())
        calls = [f"let own = {name}(1); let it: lib.{item.name} = own; print(lib.use_{item.name}(it)); "
                 f"print(own.{method.name}({arguments})); print(it.{method.name}({arguments})); "
                 f"print(lib.tag_{item.name}(own)); print(own.has_{name}() + own.takes_{name}())"
                 for arguments in self.arguments(method)]
        return *calls, Implementer(name, item, own)


@dataclass
class Implementer:
    """A client's record, which also lists an interface of the client's. Its source follows the order that the
    library's parameters have by then."""
    name: str
    interface: Item
    methods: list

    def __str__(self):
        name = self.name
        methods = "".join(Library.method_source(method, name) for method in self.methods)
        return (f'interface For{name} {{ fn takes_{name}(self) -> string {{ "taken" }} }}\n'
                f"record {name}: lib.{self.interface.name}, For{name} {{\n    id: int\n{methods}"
                f'    fn has_{name}(self) -> string {{ "had" }}\n}}\n')
