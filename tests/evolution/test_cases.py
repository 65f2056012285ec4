"""Runs the cases in this folder as `check` does, and holds `langobjinfo --diff` to each one's outcome."""

import json
import runpy
from pathlib import Path

import harness

FOLDER = Path(__file__).parent
CHECK = runpy.run_path(str(FOLDER / "check"))

# These run only because their client leaves the broken thing alone. --diff speaks for every client.
BREAKS_OTHER_CLIENTS = {
    "runs-interface-bound-met": ["lib.count"],
    "runs-method-moved-up": ["lib.Shape.name"],
    "runs-required-field-added": ["lib.Point"],
    "runs-required-method-added": ["lib.Shape", "lib.Shape.perimeter"],
    "runs-show-dropped": ["lib.Point", "lib.Point.show"],
    "runs-type-split-named-once": ["lib.Outage"],
    "runs-unused-changed": ["lib.Item"],
    "runs-unused-removed": ["lib.dec"],
}
# Here the client's own module closes the cycle, which the library alone can only make a condition.
WARNED = {"refused-import-cycle": "import cycle"}


class Cases(harness.Case):
    skip = ["win32"]

    def follow(self, case):
        work = self.folder / "run"
        work.mkdir()
        CHECK["check"](case, self.target.build, work)

        sections = CHECK["read_sections"](case)
        for source in [self.write(name, text) for name, text in sections.items() if name.startswith("v1/")]:
            self.call("langc", source)
        versions = [("v1", work / "v2")]
        if (work / "v2/lib.bc").exists():
            versions.append(("v1/lib.bc", work / "v2/lib.bc"))
        for old, new in versions:
            self.agree(case.stem, sections, self.call("langobjinfo", "--diff", "--json", old, new, status=None))

    def agree(self, name, sections, result):
        breaking = [change for change in json.loads(result.stdout)["changes"] if change["breaking"]]
        self.assertEqual(result.status, 1 if breaking else 0, result)
        if name in WARNED:
            self.assertIn(WARNED[name], result.stdout)
            self.assertEqual([change["verdict"] for change in json.loads(result.stdout)["changes"]
                              if change["name"] == "lib"], ["conditional"])
        elif "refused" in sections:
            for word in sections["refused"].split():
                self.assertIn(word, json.dumps(breaking), result)
        else:
            expected = BREAKS_OTHER_CLIENTS.get(name, [])
            self.assertEqual([change["name"] for change in breaking], expected, result)


for path in FOLDER.glob("*.case"):
    setattr(Cases, "test_" + path.stem.replace("-", "_"), lambda self, case=path: self.follow(case))
