"""Changes that reach a client through re-exports, other units, or several rules at once."""

import harness

POINT = "pub record Point { x: int\n fn twice(self) -> int { self.x * 2 } }\npub fn make() -> Point { Point(4) }\n"
SHAPE = 'pub interface Shape { fn area(self, scale: int, shift: int) -> int\n fn name(self) -> string { "shape" } }\n'
MEASURE = "pub fn measure(shape: Shape) -> int { shape.area(scale: 10, shift: 1) }\n"
SQUARE = "record Square: lib.Shape { side: int\n fn area(self, scale: int, shift: int) -> int { scale - shift } }\n"
SIGNAL = "pub enum Signal { Stop, Go }\npub fn now() -> Signal? { Some(Signal.Stop) }\n"


class Chains(harness.Case):
    def evolve(self, old, new, main, client="", **checks):
        """Each version is the source of `lib`, or modules by name. `main` is the body of the client's."""
        self.round = getattr(self, "round", 0) + 1
        folders = [f"{name}{self.round}" for name in ("old", "new", "app")]
        app = {"app": f"import lib\n{client}\nfn main() {{\n{main}\n}}\n"}
        for folder, modules, options in zip(folders, (old, new, app), ([], [], ["-I", folders[0]])):
            modules = {"lib": modules} if isinstance(modules, str) else modules
            self.call("langc", *(self.write(f"{folder}/{name}.src", text) for name, text in modules.items()), *options)
        self.call("langrun", "-L", folders[0], f"{folders[2]}/app.bc")
        self.call("langrun", "-L", folders[1], f"{folders[2]}/app.bc", **checks)

    def refused(self, *arguments, words):
        self.evolve(*arguments, status=125, stdout="", stderr=words)

    def test_a_client_is_not_tied_to_the_module_behind_a_re_export(self):
        old = {"lib": "pub import inner.{Point, make}", "inner": POINT}
        for main in "print(lib.make().twice())", "print(lib.Point(4).twice())":
            self.evolve(old, POINT, main, stdout="8\n")
            self.evolve(old, {"lib": "pub import other.{Point, make}", "other": POINT}, main, stdout="8\n")

    def test_a_chain_of_re_exports(self):
        new = {"lib": "pub import a.{Point, make}", "a": "pub import b.{Point, make}", "b": POINT}
        self.evolve(POINT, new, "let p: lib.Point = lib.make(); print(p.twice())", stdout="8\n")

    def test_a_moved_interface_with_reordered_parameters(self):
        new = {"lib": "pub import inner.{Shape}\n" + MEASURE,
               "inner": SHAPE.replace("scale: int, shift: int", "shift: int, scale: int")}
        main = "let s: lib.Shape = Square(1); print((lib.measure(s), s.area(5, 2), Square(1).name()))"
        self.evolve(SHAPE + MEASURE, new, main, SQUARE, stdout='(9, 3, "shape")\n')

    def test_function_values_are_equal_only_if_they_behave_alike(self):
        lib = "pub fn sub(a: int, b: int) -> int { a - b }\npub fn get() -> fn(int, int) -> int { sub }"
        main = """let (mine, theirs) = (lib.sub, lib.get())
                  print((mine == lib.sub, mine == theirs, [mine: 0].has(theirs), mine(5, 1), theirs(5, 1)))"""
        self.evolve(lib, lib, main, stdout="(true, true, true, 4, 4)\n")
        self.evolve(lib, lib.replace("a: int, b: int", "b: int, a: int"), main, stdout="(true, false, false, 4, -4)\n")
        # The library's value now takes `b`, and the client's still takes `a`.
        old = "pub fn f(a: int) -> int { a }\npub fn get() -> fn(int) -> int { f }"
        new = "pub fn f(b: int = 0, a: int = 0) -> int { a - b }\npub fn get() -> fn(int) -> int { |b| f(b) }"
        self.evolve(old, new, "let f = lib.f; print((f == lib.f, f == lib.get(), f(1)))", stdout="(true, false, 1)\n")

    def test_a_moved_error_is_still_caught(self):
        error = 'pub record Gone: Error { code: int, fn message(self) -> string { "gone" } }\n'
        thrower = "pub fn fetch() { throw Gone(7) }\n"
        self.evolve(error + thrower, {"lib": "pub import errors.{Gone}\n" + thrower, "errors": error},
                    "try { lib.fetch() } catch e: lib.Gone { print(e.code) }", stdout="7\n")

    def test_a_type_test_relies_on_the_interface(self):
        old = 'pub record Gone: Error { fn message(self) -> string { "gone" } }\npub fn fetch() { fail("x") }'
        self.refused(old, old.replace(": Error", ""), "try { lib.fetch() } catch _: lib.Gone {} catch _ {}",
                     words=["app.src:4", "Gone no longer implements"])
        old = "pub interface I<T> {}\npub record A<T>: I<T> {}\nrecord B: I<int> {}\npub fn make() -> I<int> { B() }"
        main = "print(match lib.make() { _: lib.A<int> => 1, _ => 2 })"
        self.refused(old, old.replace("A<T>: I<T>", "A<T>"), main, words="A no longer implements")

    def test_a_refusal_names_type_parameters(self):
        old = "pub fn f<A>(x: A) -> A { x }\npub record P<A, B> { a: A, b: B }"
        new = "pub fn f<A>(x: A) -> [A] { [x] }\npub record P<A, B> { a: B, b: A }"
        self.refused(old, new, 'print((lib.f(1), lib.P(1, "x").a))',
                     words=["the result was T and is now [T]", "reads lib.P<T, U>.a: T", "`a` was T and is now U"])

    def test_a_merge_with_a_standard_type_is_the_library_s_doing(self):
        for main in ("print((lib.Value.Null, json.Value.Null))", "print((json.Value.Null, lib.Value.Null))"):
            self.refused("pub enum Value { Null }", "pub import std.json.{Value}", main, "import std.json",
                         words=["uses enum lib.Value", "same type as std.json.Value: declare them apart"])

    def test_a_method_moves_between_a_record_and_its_interface(self):
        head = 'pub interface Named { fn name(self) -> string { "default" } }\n'
        taken = head + "pub record R: Named { x: int }"
        own = head + 'pub record R: Named { x: int, fn name(self) -> string { "own" } }'
        self.evolve(taken, own, "print(lib.R(1).name())", stdout="own\n")
        self.evolve(own, taken, "print(lib.R(1).name())", stdout="default\n")

    def test_an_unrelated_method_does_not_implement_a_new_one(self):
        client = "record R: lib.I { x: int, fn a(self) {}, fn b(self) {} }"
        self.refused("pub interface I { fn a(self) }", "pub interface I { fn a(self), fn b(self) }", "print(R(1))",
                     client, words="I.b")

    def test_two_defaults_matter_only_if_called(self):
        old = "pub interface A { fn f(self) -> int { 1 } }\npub interface B { fn g(self) -> int { 2 } }"
        new = old.replace("{ 2 }", "{ self.f() }, fn f(self) -> int { 3 }")
        main = "let a: lib.A = R(0); print((a.f(), R(0).g()))"
        self.evolve(old, new, main, "record R: lib.A, lib.B { x: int }", stdout="(1, 3)\n")

    def test_a_new_case_at_any_depth(self):
        new = SIGNAL.replace("Go", "Go, Wait")
        self.refused(SIGNAL, new, "match lib.now() { Some(Stop) => 1, Some(Go) => 2, None => 3 }", words="Wait")
        self.evolve(SIGNAL, new, "print(match lib.now() { Some(Stop) => 1, Some(Go) => 2, _ => 3 })", stdout="1\n")

    def test_a_bare_case_gains_a_field(self):
        new = "pub enum Signal { Stop(hard: bool = true), Go }"
        self.evolve(SIGNAL, new, "let s = lib.Signal.Stop; match s { Stop => print(s), Go => print(0) }",
                    stdout="Stop(hard: true)\n")

    def test_generic_defaults_and_private_fields(self):
        old = "pub record Box<T> { item: T, fn all(self) -> [T] { [self.item] } }"
        new = ("pub record Box<T> { private more: [T] = [], item: T\n"
               "fn all(self, extra: T? = None) -> [T] { self.more.push(extra ?? self.item); self.more } }")
        self.evolve(old, new, 'print(lib.Box("a").all()); print(lib.Box(1.5).all())', stdout='["a"]\n[1.5]\n')

    def test_a_held_function_is_still_equal_to_itself(self):
        old = "pub fn f(a: int, b: int) -> int { a - b }\npub fn held() -> fn(int, int) -> int { f }"
        new = old.replace("f(a: int, b: int)", "f(b: int, a: int)")
        self.evolve(old, new, "let f: fn(int, int) -> int = lib.f; print((f(5, 1), f == lib.f, lib.held()(5, 1)))",
                    stdout="(4, true, -4)\n")

    def test_what_only_widens(self):
        old = "pub let n: int = 1\npub fn id<T: Ord>(x: T) -> T { x }\npub interface I { fn f(self) -> int }"
        new = old.replace("let", "var").replace(": Ord", "").replace("-> int }", "-> int { 0 } }")
        self.evolve(old, new, "let i: lib.I = R(2); print(lib.id(lib.n) + i.f())",
                    "record R: lib.I { x: int, fn f(self) -> int { self.x } }", stdout="3\n")

    def test_a_name_that_is_imported_but_not_used(self):
        self.evolve("pub fn f() {}\npub record R { x: int }", "", "print(1)", "import lib.{R, f}", stdout="1\n")

    def test_a_bound_through_the_clients_own_generic_code(self):
        old = "pub fn first<T>(a: T, b: T) -> T { a }"
        new = old.replace("<T>", "<T: Ord>")
        client = "fn pick<T: Ord>(x: T) -> T { lib.first(x, x) }"
        self.evolve(old, new, "print(pick(1))", client, stdout="1\n")
        self.refused(old, new, "print(pick(1))", client.replace(": Ord", ""), words=["first", "`T` has gained"])

    def test_the_type_that_drops_ord_is_blamed(self):
        old = "pub record O: Ord { x: int, fn compare(self, other: O) -> int { 0 } }"
        self.refused(old, old.replace(": Ord", ""), "[(1, lib.O(1))].sort()",
                     words=["with (int, O)", "new1/lib.bc has record lib.O", "O no longer lists Ord"])

    def test_a_library_in_the_middle_is_named(self):
        self.write("lib.src", "pub fn f(x: int) -> int { x }")
        self.write("middle.src", "import lib\npub fn g() -> int { lib.f(1) }")
        self.compile("import middle\nfn main() { print(middle.g()) }")
        self.compile("pub fn f(y: int) -> int { y }", "lib")
        self.call("langrun", "app.bc", status=125, stdout="", stderr=["middle.src:2 calls lib.f", "recompile middle"])
