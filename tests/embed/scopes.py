"""Packages in an embedded VM. It runs in a folder that holds app.tar, with semver 1.4.0, and semver.tar, of 1.5.0."""

import unittest
from pathlib import Path

import lang_vm


class Packages(unittest.TestCase):
    def vm(self, *archives: str, supplied: bool = True) -> lang_vm.Vm:
        vm = lang_vm.Vm()
        self.addCleanup(vm.close)
        vm.define("util.ask", lambda: "the program's")
        if supplied:
            vm.define("semver@1.util.ask", lambda: "semver's")
        for name in archives:
            vm.add(Path(name).read_bytes(), name)
        return vm

    def test_a_program_brings_its_packages(self) -> None:
        self.assertEqual(self.vm("app.tar").call("main.both"), ["the program's", "semver's 1.4.0"])

    def test_a_newer_one_serves_whichever_is_added_first(self) -> None:
        for order in ("app.tar", "semver.tar"), ("semver.tar", "app.tar"):
            self.assertEqual(self.vm(*order).call("main.both"), ["the program's", "semver's 1.5.0"])

    def test_a_package_alone_offers_only_its_exports(self) -> None:
        vm = self.vm()
        vm.add_path("semver.tar")
        self.assertEqual(vm.call("semver.about"), "semver's 1.5.0")
        with self.assertRaisesRegex(lang_vm.Refused, "util is private to the package semver 1.5.0"):
            vm.call("util.ask")

    def test_a_package_cannot_take_the_host_function_of_a_namesake(self) -> None:
        with self.assertRaisesRegex(lang_vm.Refused, "the host function semver@1.util.ask"):
            self.vm("app.tar", supplied=False).call("main.both")


if __name__ == "__main__":
    unittest.main()
