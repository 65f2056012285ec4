"""`lang test --coverage`."""

import harness

SIGN = """import std.worker

pub fn sign(n: int) -> string {
    if n < 0 {
        print("negative")

        return "-"
    }
    match n {
        0 => "0"
        _ => "+"
    }
}

pub fn sum(n: int) -> int {
    var total = 0
    for i in 0..n {
        total += i
    }
    total
}

test "sign" {
    assert([0].all(|n| {
        sign(n) == "0"
    }))
}

test "in a worker" {
    assert(worker.spawn(|| sum(100_000)).join() > 0)
}
"""


class Coverage(harness.Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def setUp(self):
        super().setUp()
        self.write("sign.src", SIGN)
        self.write("unused.src", "pub fn f() {\n    print(1)\n}\n")
        self.write("other.src", 'import sign\ntest "again" { assert(sign.sign(0) == "0") }\n')

    def test_lines_are_added_up_over_the_sources(self):
        self.assertEqual(self.call("lang", "test", "--coverage").stdout.splitlines()[3:], [
            " 70.0%      7/10     sign.src, not run: 5-7, 11",
            "  0.0%      0/1      unused.src, not run: 2",
            " 63.6%      7/11     of all lines have run",
            "3 passed, 0 failed"])

    def test_lcov(self):
        self.call("lang", "test", "--lcov", "out.info")
        sign, unused, _ = (self.folder / "out.info").read_text(encoding="utf-8").split("end_of_record\n")
        self.assertRegex(sign, r"^TN:\nSF:.+sign.src\nDA:4,2\nDA:5,0\nDA:7,0\nDA:9,2\nDA:10,2\nDA:11,0\nDA:16,1\n"
                               r"DA:17,100000\nDA:18,100000\nDA:20,1\nLF:10\nLH:7\n$")
        self.assertTrue(unused.endswith("unused.src\nDA:2,0\nLF:1\nLH:0\n"), unused)
        self.call("lang", "test", "--lcov", "absent/out.info", status=1, stderr="cannot write absent/out.info")
        self.call("lang", "test", "--lcov", "sign.src", status=2, stderr="sign.src")

    def test_it_says_when_there_are_no_tests(self):
        self.call("lang", "test", "unused.src", stdout="0 passed, 0 failed\n", stderr="found no tests")
        self.call("lang", "test", "--filter", "zzz", stderr="no test has `zzz` in its name")
