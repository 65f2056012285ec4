"""std.unicode, and the Unicode classes of std.regex, beside Python's."""

import json
import random
import unicodedata

import harness

PROGRAM = r"""
import std.io
import std.json
import std.regex
import std.unicode
import std.unicode.{Form}

fn main() {
    let categories = ["Lu", "Ll", "Lo", "Mn", "Nd", "P", "S", "Z"].map(|name| regex.compile("\\P{${name}}"))
    print(json.encode(json.decode<[string]>(io.read_all()).map(|text| {
        assert(unicode.graphemes(text).join("") == text)
        [unicode.lower(text), unicode.upper(text), unicode.fold(text)] +
            [Form.NFC, Form.NFD, Form.NFKC, Form.NFKD].map(|form| unicode.normalize(text, form)) +
            categories.map(|others| others.replace(text, ""))
    })))
}
"""


def expected(text):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKC", "NFKD")]
    kept = ["".join(letter for letter in text if unicodedata.category(letter).startswith(name))
            for name in ("Lu", "Ll", "Lo", "Mn", "Nd", "P", "S", "Z")]
    return [text.lower(), text.upper(), text.casefold(), *forms, *kept]


def is_settled(letter):
    """Whether any version of Unicode that either side may have says the same of it."""
    old = unicodedata.ucd_3_2_0.category(letter)
    # These gained capitals in version 16 or 17.
    return old not in ("Cn", "Cs", "Co") and old == unicodedata.category(letter) and letter not in "ƛɤʕʂ"


class Unicode(harness.Case):
    skip = ("stress",)

    def agree(self, texts):
        results = json.loads(self.run_source(PROGRAM, input=json.dumps(texts)).stdout)
        self.assertEqual(len(results), len(texts))
        for text, result in zip(texts, results):
            self.assertEqual(result, expected(text), ascii(text))

    def test_every_character(self):
        codes = [*range(0x3400), *range(0xAC00, 0xAD00), *range(0xF900, 0x1E000)]
        letters = "".join(filter(is_settled, map(chr, codes)))
        self.agree([" ".join(letters[start:start + 16]) for start in range(0, len(letters), 16)])

    def test_random_mixtures(self):
        chance = random.Random(1)
        pool = "aeAΣΣσ .'\0ßİǅᾳé각\u1100\u1161\u11a7\u11a8\u0301\u0323\u0327\u0308\u0344\u0f73\u09c7\u09be\u212bﬁ"
        self.agree(["".join(chance.choices(pool, k=chance.randrange(9))) for _ in range(2000)])
