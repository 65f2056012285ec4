"""std.regex beside Python's re, on random patterns and texts."""

import json
import random
import re

import harness

# For each pattern, prints the offsets of the groups of its first match in each text, or that it is invalid.
SEARCHER = """
import std.io
import std.json
import std.regex

record Trial { pattern: string, groups: int, texts: [string] }

fn main() {
    for trial in json.decode<[Trial]>(io.read_all()) {
        try {
            let pattern = regex.compile(trial.pattern)
            print(json.encode(trial.texts.map(|text| {
                let none: [int] = []
                let found = pattern.find(text) ?? return none
                List.make(trial.groups + 1, |group| found.span(group) ?? (-1, -1)).flat_map(|span| [span.0, span.1])
            })))
        } catch error: regex.Invalid {
            assert(error.offset >= 0 && error.offset <= trial.pattern.len())
            print("null")
        }
    }
}
"""

ROUNDS = 10000 if harness.ALL else 600
CHARACTERS = ["a", "a", "b", "b", "c", "A", ".", "é", "😀", r"\.", r"\n", " ", r"\d", r"\w", r"\W", r"\s", "[ab]",
              "[^a]", "[a-cé]", r"[^\d\n]", "[]a]", r"\x61"]


def random_pattern(chance, depth):
    """A pattern, and whether it can match nothing. Such a one is not repeated, as engines differ on that."""
    roll = chance.random()
    if depth == 0 or roll < 0.2:
        return chance.choice(["^", r"\b", r"\A", "(?m:$)"] if roll < 0.06 else CHARACTERS), roll < 0.06
    first, empty = random_pattern(chance, depth - 1)
    if roll < 0.65:
        second, also_empty = random_pattern(chance, depth - 1)
        if roll < 0.5:
            return first + second, empty and also_empty
        return f"(?:{first}|{second})", empty or also_empty
    if roll < 0.8 or empty:
        return f"({chance.choice(['', '', '', '?i:', '?s:', '?m:'])}{first})", empty
    count = chance.choice(["*", "+", "?", "{2}", "{1,3}", "{0,2}", "{2,}"])
    return f"(?:{first}){count}{chance.choice(['', '', '?'])}", count in ("*", "?", "{0,2}")


def offsets(pattern, text):
    found = pattern.search(text)
    return [len(text[:at].encode()) if at >= 0 else -1 for span in found.regs for at in span] if found else []


class Regex(harness.Case):
    targets = harness.EVERYWHERE

    def search(self, trials):
        lines = self.run_source(SEARCHER, input=json.dumps(trials)).stdout.splitlines()
        self.assertEqual(len(lines), len(trials))
        return map(json.loads, lines)

    def test_finds_the_same_groups(self):
        chance = random.Random(1)
        patterns = [re.compile(random_pattern(chance, 5)[0], re.ASCII) for _ in range(ROUNDS)]
        trials = [
            {"pattern": pattern.pattern, "groups": pattern.groups,
             "texts": ["".join(chance.choices("aaabbbcAB1 .\né😀", k=chance.randrange(14))) for _ in range(8)]}
            for pattern in patterns
        ]
        for pattern, trial, results in zip(patterns, trials, self.search(trials)):
            self.assertEqual(results, [offsets(pattern, text) for text in trial["texts"]], trial)

    def test_any_text_is_a_pattern_or_is_refused_with_a_place(self):
        chance = random.Random(2)
        trials = [
            {"pattern": "".join(chance.choices("()[]{}|*+?^$\\-:<>,PixupRL12aé", k=chance.randrange(9))), "groups": 0,
             "texts": ["", "a1é"]}
            for _ in range(ROUNDS)
        ]
        refused = list(self.search(trials)).count(None)
        self.assertTrue(ROUNDS / 10 < refused < ROUNDS * 9 / 10, refused)
