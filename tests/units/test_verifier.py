"""Each check of the verifier, with a unit that it refuses and a twin, one operand apart, that passes."""

import re

import harness
from assembler import OPCODES, instruction, number, numbers, program
from specimen import Specimen, messages

OWNER = "a register does not have the type that the use names"
VALUE = "the value has another type than the import gives"
UNWRITTEN = "it reads a register that may not have been written"
WRONG_USE = "the use is of the wrong kind of import"
MEMBER = "a register has another type than the import's member"
CONSTANT = "the register has another type than the constant"

# {sound|spoiled}. `return unit` follows unless the code ends with a full stop.
CASES = {
    "no such register": ["move int {int|99}", "move {int|99} int"],
    UNWRITTEN: [
        "move int {int|fresh}",
        "list ints [int,{int|fresh}]",
        "add fresh int {int|fresh}",
        "block; {int fresh 1|}; branch_if 0 bool; int fresh 1; end; move int fresh",
        "block; block; branch_if 0 bool; int fresh 1; branch 1; end; {int fresh 2|}; end; move int fresh",
        "loop; move int {int|fresh}; int fresh 1; branch_if 0 bool; end",
        "try; int fresh 1; catch Error; move int {int|fresh}; end",
        "try; int fresh 1; catch Error; {rethrow 0|}; end; move int fresh",
        "try; {int fresh 1|}; catch Error; int fresh 1; end; move int fresh",
        "block; unwrap 0 fresh maybe; {move int fresh; end|end; move int fresh}",
        "block; case 0 number Token [fresh]; {move int fresh; end|end; move int fresh}",
    ],
    "no such use": ["global int {get_count|99}"],
    "the use counts on a bound that the function lacks": ["call int {zeros_T|zeros_ordered} []"],
    "the use names a type parameter that the function lacks": ["call int {zeros_T|zeros_U} []"],
    "no such label": ["block; branch {0|1}; end"],
    "no such string": ["string string {0|1}"],
    "no such function": ["closure fn {bare|99} []"],
    "no such global": ["init: int int 1; init_global {0|1} int; unreachable."],
    "the registers differ in type": ["move int {int|float}", "move Box {Box|FloatBox}"],
    CONSTANT: ["bool {bool|int} 1", "int {int|string} 1", "float {float|int} 1", "string {string|Bytes} 0",
               "none {maybe|Point}"],
    "a bool is 0 or 1": ["bool bool {1|2}"],
    "the operands and the result differ in type": ["add int int {int|float}", "neg float {float|int}",
                                                   "xor {int|string} int int"],
    "it needs ints or floats": ["mul {float float float|string string string}"],
    "it needs an int or a bool": ["not {bool bool|float float}"],
    "it needs ints": ["{div|rem} float float float", "ushr {int int int|bool bool bool}"],
    "a comparison gives a bool": ["lt {bool|int} int int"],
    "it compares values of two types": ["eq bool int {int|float}", "same bool Shape {Shape|Error}"],
    "it needs records or interface values": ["same bool {Point Point|Token Token}"],
    "it needs bools, ints or floats": ["le bool {bool bool|string string}"],
    "it needs strings": ["concat string [string,{string|Bytes}]", "concat {string|Bytes} []"],
    "the result is not the tuple of the items": ["tuple pair [int,{string|int}]", "tuple pair [int{,string|}]",
                                                 "tuple {unit|int} []"],
    "the result is not a list of the items": ["list ints [int,{int|float}]", "list {ints|maybe} [int]"],
    "no such item of a tuple": ["item string pair {1|2}", "item int {pair|ints} 0"],
    "the result has another type than the item": ["item string pair {1|0}"],
    "the result is not an option of the value": ["some maybe {int|float}", "some {maybe|ints} int"],
    "it needs an option of the result": ["block; unwrap 0 {int|string} maybe; end"],
    "a length is an int": ["length {int|float} ints"],
    "it needs a list, a string or Bytes": ["length int {Bytes|pair}", "index int {string|maybe} int"],
    "an index is an int": ["index int ints {int|float}"],
    "the value has another type than the items": ["index {float|int} floats int", "set_index Bytes int {int|bool}"],
    "a string cannot be changed": ["set_index {Bytes|string} int int"],
    WRONG_USE: [
        "new Point {new|number} [int]", "field int {get_x|set_x} Point", "set_field {set_x|get_x} Point int",
        "block; case 0 {number Token|new Point} [int]; end", "convert Shape {to_shape|is_point} Point",
        "block; cast 0 Point {is_point|new} Shape; end", "global int {get_count|set_count}",
        "set_global {set_count|get_count} int", "call int {inc|hold_inc} [int]", "hold fn {hold_inc|inc}",
    ],
    OWNER: [
        "new {Point|Box} new [int]", "field int item {Box|FloatBox}", "set_field set_x {Point|Box} int",
        "block; case 0 number {Token|Point} [int]; end", "convert Shape to_shape {Point|Token}",
        "block; cast 0 {Point|Token} is_point Shape; end",
    ],
    VALUE: [
        "field {int|float} item Box", "set_field set_x Point {int|string}", "convert {Shape|Error} to_shape Point",
        "global {int|Point} get_count", "set_global set_count {int|float}", "call {int|float} first [ints]",
    ],
    "the import has another number of members": ["call int inc [int{|,int}]", "new Point new [{int|}]"],
    MEMBER: ["call int first [{ints|floats}]", "call int first [{ints|maybe}]", "new Point new [{int|float}]",
             "block; case 0 number Token [{int|string}]; end"],
    "it needs an interface value": ["block; cast 0 Point is_point {Error|Point}; end"],
    "the result has another type than the function": ["hold {fn|pair} hold_inc"],
    "it calls something other than a function": ["call_value int {fn|ints} [int]"],
    "the arguments do not fit the function": ["call_value int fn [{int|float}]", "call_value int fn [{int|}]"],
    "the result has another type than the function's": ["call_value {int|string} fn [int]"],
    "the function is no closure": ["closure fn {bare|plain} []"],
    "the closure has other type parameters than this function": [
        "closure fn {closure|bound} [string]", "{|init:} closure fn bare []; unreachable."],
    "the registers are not what the closure captures": ["closure fn closure [{string|int}]",
                                                        "closure fn closure [{string|}]"],
    "the result has another type than the closure": ["closure {fn|pair} bare []"],
    "it is outside the initialiser": ["{init:|} int int 1; init_global 0 int; unreachable."],
    "the value has another type than the global": [
        "init: {int int 1; init_global 0 int|float float 1; init_global 0 float}; unreachable."],
    "globals are initialised once each, in order": [
        "init: int int 1; init_global 0 int; {|init_global 0 int}; unreachable.",
        "init: int int 1; {block|loop}; init_global 0 int; end; unreachable."],
    "it needs an Error": ["throw {Error|Shape}", "try; catch {Error|Point}; end"],
    "a condition is a bool": ["block; branch_not 0 {bool|int}; end"],
    "the value has another type than the function's result": ["return {unit|int}", "return unit; return {unit|int}"],
    "blocks are nested past the limit": ["block;" * 2048 + "{|block; end};" + "end;" * 2048],
    "no `try` awaits a `catch`": ["{try|block}; catch Error; end", "try; catch Error; {|catch Error}; end"],
    "it needs a method of an interface": ["call_bound int {area|inc} [bounded]"],
    "`self` is not of a type parameter with that bound": ["call_bound int area [{bounded|Point}]",
                                                          "call_bound int area [{bounded|Shape}]"],
    "the value is not of a type parameter with that bound": ["widen {Shape|Solid} bounded",
                                                             "widen Shape {bounded|Point}"],
    "no block is open": ["{block|}; end"],
    "the `try` has no `catch`": ["try; {catch Error|}; end"],
    "the label is not of a `catch`": ["try; catch Error; block; rethrow {1|0}; end; end",
                                      "try; {|rethrow 0}; catch Error; end"],
    "a block is left open": ["loop; {end|}"],
    "control can run off its end": ["{return unit|}.", "loop; {branch 0|branch_if 0 bool}; end.",
                                    "block; {|branch_if 0 bool}; return unit; end.",
                                    "try; return unit; catch Error; {return unit|}; end."],
}

for fault, template in [
    (OWNER, "copy {Point|Box} copy Point [int]"),
    (OWNER, "copy Point copy {Point|Box} [int]"),
    (MEMBER, "copy Point copy Point [{int|float}]"),
    (WRONG_USE, "copy Point {copy|new} Point [int]"),
    (WRONG_USE, "call_bound int {area|hold_inc} [bounded]"),
    (VALUE, "call_bound {int|float} area [bounded]"),
    (OWNER, "block; cast 0 {Solid|Shape} is_solid Error; end"),
    ("the import has another number of members", "call_bound int area [{bounded|}]"),
    ("the use counts on a bound that the function lacks", "call int {measure_T|measure_solid} []"),
    ("the closure has other type parameters than this function", "closure fn {bare|solid} []"),
]:
    CASES[fault].append(template)

TOO_NEW = "it came with a later version of the format than the unit has"
STOP = instruction("unreachable")
MOST = 1 << 18
EMPTY_BLOCK = instruction("block") + instruction("branch", 0) + instruction("end")
# Whole bodies of `main`, whose unit has the types `()` and a type parameter.
RAW_CASES = {
    "it has more registers than the limit": [(number(MOST) + bytes(MOST) + STOP,
                                              number(MOST + 1) + bytes(MOST + 1) + STOP)],
    "its registers are cut short": [(number(0) + STOP, b""), (numbers([1, 0]) + STOP, numbers([3, 0]) + STOP)],
    "a register has no such type": [(numbers([1, 0]) + STOP, numbers([1, 2]) + STOP)],
    "a register's type names a type parameter that the function lacks": [
        (numbers([1, 0]) + STOP, numbers([1, 1]) + STOP)],
    "an instruction cannot be decoded": [
        (number(0) + STOP, number(0) + STOP + number(len(OPCODES))),
        (number(0) + STOP, number(0) + STOP + number(OPCODES["return"])),
        (number(0) + STOP, numbers([1, 0]) + STOP + instruction("tuple", 0, [0] * 1025)),
    ],
    "the function takes more steps to verify than the limit": [
        (number(MOST) + bytes(MOST) + EMPTY_BLOCK * 100 + STOP,
         number(MOST) + bytes(MOST) + EMPTY_BLOCK * 30000 + STOP)],
}


def assemble(template, side):
    code = re.sub(r"\{(.*?)\|(.*?)\}", lambda choice: choice[side], template).strip()
    unit = Specimen()
    unit.add_subject(code[:-1] if code.endswith(".") else code + "; return unit")
    return unit.bytes()


def with_main(code):
    unit = program()
    unit.type("parameter")
    unit.functions[0].code = code
    return unit.bytes()


class Verifier(harness.Case):
    def test_each_check_refuses_its_unit_and_passes_the_twin(self):
        pairs = [(fault, template, assemble(template, 1), assemble(template, 2))
                 for fault, templates in CASES.items() for template in templates]
        pairs += [(fault, "", with_main(sound), with_main(spoiled))
                  for fault, bodies in RAW_CASES.items() for sound, spoiled in bodies]
        for index, (_, _, sound, spoiled) in enumerate(pairs):
            self.write(f"sound/{index}.bc", sound)
            self.write(f"spoiled/{index}.bc", spoiled)
        self.call("langobjinfo", "--verify", *(f"sound/{index}.bc" for index in range(len(pairs))))
        refused = self.call("langobjinfo", "--verify", *(f"spoiled/{index}.bc" for index in range(len(pairs))),
                            status=1, stdout="")
        for (fault, template, _, _), line in zip(pairs, refused.stderr.splitlines(), strict=True):
            self.assertTrue(line.endswith(": " + fault), f"{template[:200]}\n{line}")

    def test_no_check_lacks_a_unit(self):
        checks = messages("verify.c", "verify_types.c", pattern=r'(?s)\brequire\(\s*v,.*?"([^"]+)"\)')
        self.assertEqual(checks, {*CASES, *RAW_CASES, TOO_NEW})

    def test_version_1_lacks_the_later_instructions(self):
        for code in "copy Point new Point [int]", "widen Shape Point", "call_bound int inc [int]":
            unit = Specimen(version=1)
            unit.add_subject(code + "; return unit")
            self.write("app.bc", unit.bytes())
            self.call("langobjinfo", "--verify", "app.bc", status=1, stderr=TOO_NEW)

    def test_malformed_code_can_be_disassembled(self):
        self.write("app.bc", assemble("global int {|99}; string string {|9}", 2))
        self.assertIn("global r1, u99\n", self.call("langobjinfo", "--disasm", "app.bc").stdout)


class Running(harness.Case):
    def test_malformed_code_ends_the_run(self):
        self.write("app.bc", with_main(numbers([1, 0]) + instruction("return", 0)))
        self.call("langrun", "app.bc", status=125, stderr=["app.src:1", "main", UNWRITTEN])

    def test_only_code_that_runs_is_verified(self):
        unit = program()
        unit.function("unused", 0, code=b"")
        self.write("app.bc", unit.bytes())
        self.call("langrun", "app.bc")
        self.call("langobjinfo", "--verify", "app.bc", status=1, stderr="unused")

    def test_reaching_unreachable_ends_the_run(self):
        self.write("app.bc", with_main(number(0) + STOP))
        self.call("langrun", "app.bc", status=125)
