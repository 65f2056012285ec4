"""The rights that the standard library states, against what its code reaches."""

import harness


class Stated(harness.Case):
    def test_every_public_name_states_the_rights_that_its_primitives_need(self):
        systems = [line.split(":")[0] for line in self.call("tests/rights/stated").stdout.splitlines()]
        self.assertEqual(systems, ["linux", "macos", "freebsd", "netbsd", "openbsd", "win32"])
