"""examples/linecount, against Python's own count."""

import random

import harness


class LineCount(harness.Case):
    targets = harness.EVERYWHERE

    def setUp(self):
        super().setUp()
        self.unit = self.compile((harness.ROOT / "examples/linecount/main.src").read_text(), "main").name

    def test_a_folder(self):
        chance, counts = random.Random(1), {}
        for number in range(30):
            text = "".join(chance.choices(["\n", "a\r\n", "é"], k=chance.choice([0, 1, 50, 100000])))
            self.write(f"tree/{number % 4}/{number}", text)
            counts[f"tree/{number % 4}/{number}"] = len(text.splitlines())
        lines = self.call("langrun", self.unit, "tree").stdout.replace("\\", "/").splitlines()
        self.assertEqual(lines, [f"{counts[name]:8} {name}" for name in sorted(counts)] +
                         [f"{sum(counts.values()):8} total"])

    def test_a_missing_file_stops_no_other(self):
        self.write("two", "a\nb")
        self.call("langrun", self.unit, "-t", "absent", "two", status=1, stdout="       2 total\n", stderr="absent")
