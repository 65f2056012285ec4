"""Formats, list and record patterns, labels and strings of several lines, each set against Python on seeded inputs."""

import itertools
import random
import re
import struct

import harness

ROUNDS = 4000 if harness.ALL else 600


class Notation(harness.Case):
    def output(self, source):
        return self.run_source(source).stdout.split("\n")[:-1]


class Formats(Notation):
    @staticmethod
    def real(dice):
        kind = dice.randrange(4)
        if kind == 0:
            return struct.unpack("d", struct.pack("Q", dice.getrandbits(64)))[0]
        if kind == 1:
            return dice.choice([0.0, -0.0, 5e-324, 9.5, 99.95, 999999.5, 1e22, 1e23, float("inf"), float("-inf")])
        return dice.randint(-(10**7), 10**7) / dice.choice([1, 2, 8, 64] if kind == 2 else [10, 1000, 7e9])

    def case(self, dice):
        """A value as source, a format, and what Python makes of them."""

        def maybe(*choices):
            return dice.choice(choices) if dice.random() < 0.5 else ""

        kind = dice.choice(["int", "float", "string"])
        align = maybe(*("<>^" if kind == "string" else "<>^="))
        spec = (maybe(*"0*é <+:,x$") if align else "") + align
        spec += ("" if kind == "string" else maybe("+")) + maybe("0")
        spec += maybe(str(dice.randint(1, 24)))
        if kind == "string":
            value = "".join(dice.choices("ab é😀", k=dice.randrange(6)))
            return f'"{value}"', spec, format(value, spec)
        if kind == "int":
            value = dice.choice([0, -(2**63), 2**63 - 1, *(dice.randint(-(2**n), 2**n) for n in (4, 10, 20, 40, 62))])
            spec += maybe(*",,xXobe", ".2e", ",.0e")
            return str(value), spec, format(value, spec)
        value = self.real(dice)
        precision, style = maybe(f".{dice.choice([0, 0, 1, 2, 3, 6, 17, 60])}"), maybe("e")
        # Python starts and spells a short float's exponent differently from `str`.
        if not precision and not 1e-4 <= abs(value) < 1e16:
            style = "e"
        spec += maybe(",") + precision + style
        special = {"inf": "1.0 / 0.0", "-inf": "-1.0 / 0.0", "nan": "0.0 / 0.0"}
        wanted = format(value, spec + ("f" if precision and not style else ""))
        return special.get(repr(value), repr(value)), spec, wanted

    def test_agree_with_python(self):
        dice = random.Random(12)
        cases = [case for case in (self.case(dice) for _ in range(ROUNDS)) if case[1]]
        lines = "".join(f'print("${{{value}:{spec}}}")\n' for value, spec, _ in cases)
        found = self.output(f"fn main() {{\n{lines}}}\n")
        self.assertEqual([(value, spec, text) for (value, spec, _), text in zip(cases, found)], cases)


class Patterns(Notation):
    HEAD = "record P { a: bool, b: bool }\n"
    ITEMS = list(itertools.product([False, True], repeat=2))

    def values(self, longest):
        return [value for n in range(longest + 1) for value in itertools.product(self.ITEMS, repeat=n)]

    @staticmethod
    def item(dice):
        fields = [dice.choice([None, None, None, False, True]) for _ in "ab"]
        named = [f"{name}: {str(field).lower()}" for name, field in zip("ab", fields) if field is not None]
        dice.shuffle(named)
        text = f"P({', '.join(named)})" if named or dice.random() < 0.5 else "_"
        return text, lambda value: all(field in (None, part) for field, part in zip(fields, value))

    def pattern(self, dice):
        rest = dice.random() < 0.6
        before = [self.item(dice) for _ in range(dice.randint(0, 2))]
        after = [self.item(dice) for _ in range(dice.randint(0 if before else 1, 2) if rest else 0)]

        def matches(value):
            count = len(before) + len(after)
            pairs = [*zip(before, value), *zip(reversed(after), reversed(value))]
            return (len(value) >= count if rest else len(value) == count) and all(p[1](part) for p, part in pairs)

        return f"[{', '.join([p[0] for p in before] + ['..'] * rest + [p[0] for p in after])}]", matches

    def test_exactly_the_complete_matches_compile_and_take_their_first_arm(self):
        dice = random.Random(12)
        # No pattern has more than two items on a side of its `..`, so longer lists bring nothing new.
        values, complete, partial = self.values(4), [], []
        for number in range(90):
            arms = [self.pattern(dice) for _ in range(dice.randint(2, 12))]
            text = ", ".join(f"{arm[0]} => {index}" for index, arm in enumerate(arms))
            covers = all(any(arm[1](value) for arm in arms) for value in values)
            group = complete if covers else partial
            group.append((f"fn f{number}(v: [P]) -> int {{ match v {{ {text} }} }}\n", arms))
        self.assertGreater(min(len(complete), len(partial)), 15)

        self.write("app.src", self.HEAD + "".join(text for text, _ in partial))
        errors = self.call("langc", "app.src", status=1).stderr
        self.assertEqual(len(re.findall("error: this `match` is not exhaustive", errors)), len(partial))

        values = self.values(2) + dice.sample(values, 20)
        table = ", ".join(f"[{', '.join('P' + str(item).lower() for item in value)}]" for value in values)
        calls = "".join(f"print(all.map({text[3 : text.index('(')]}))\n" for text, _ in complete)
        main = f"fn main() {{\nlet all: [[P]] = [{table}]\n{calls}}}\n"
        wanted = [str([[arm[1](value) for arm in arms].index(True) for value in values]) for _, arms in complete]
        self.assertEqual(self.output(self.HEAD + "".join(text for text, _ in complete) + main), wanted)


class Jump(Exception):
    """A `break` or a `continue`, with the depth of its loop."""


class Labels(Notation):
    def block(self, dice, loops, depth, log):
        """Statements as source, and as Python that adds the same to `log`."""
        if dice.random() < 0.15:
            return "", lambda: None
        kind, mark = dice.choice(["defer", "jump", "loop", "loop"] if depth else ["defer", "jump"]), dice.randrange(99)
        rest, run_rest = self.block(dice, loops, max(depth - 1, 0), log)
        if kind == "defer":

            def run_defer():
                try:
                    run_rest()
                finally:
                    log.append(mark)

            return f"defer {{ log.push({mark}) }}\n{rest}", run_defer
        if kind == "jump" and loops:
            word, target = dice.choice(["break", "continue"]), dice.randrange(loops)

            def run_jump():
                log.append(mark)
                if len(log) % 3 == 0:
                    raise Jump(word, target)
                run_rest()

            label = "" if target == loops - 1 and mark % 2 else f"l{target}"
            return f"log.push({mark})\nif log.len() % 3 == 0 {{ {word} {label} }}\n{rest}", run_jump
        body, run_body = self.block(dice, loops + 1, max(depth - 1, 0), log)

        def run_loop():
            for _ in range(2):
                try:
                    run_body()
                except Jump as jump:
                    if jump.args[1] != loops:
                        raise
                    if jump.args[0] == "break":
                        break
            run_rest()

        return f"l{loops}: for _ in 0..2 {{\n{body}}}\n{rest}", run_loop

    def test_jumps_run_each_defer_that_they_pass(self):
        dice, lines, wanted = random.Random(12), [], []
        for _ in range(ROUNDS // 15):
            log = []
            text, run = self.block(dice, 0, 4, log)
            run()
            lines.append(f"{{\nlet log: [int] = []\n{{\n{text}}}\nprint(log)\n}}\n")
            wanted.append(str(log))
        self.assertEqual(self.output(f"fn main() {{\n{''.join(lines)}}}\n"), wanted)


class SeveralLines(Notation):
    def test_line_ends_and_margins_change_nothing(self):
        source = 'fn main() {\nprint(["""\n@a ${1}\n\n@ b\n@"""])\n}\n'
        for margin, end in itertools.product(["", "  ", "\t"], ["\n", "\r\n"]):
            self.assertEqual(self.output(source.replace("@", margin).replace("\n", end)), [r'["a 1\n\n b"]'])

    def test_an_import_is_found_after_one_and_not_inside_it(self):
        self.write("other.src", "pub fn one() -> int { 1 }\n")
        source = 'fn main() {\nprint("""\nimport "missing ${other.one():/>{2}}\nimport missing\n""")\n}\nimport other\n'
        self.assertEqual(self.output(source), ['import "missing /1', "import missing"])
