"""std.toml on the files of toml-test, each beside the values that it must give."""

import json
import re
import shutil

import harness

VERDICTS = """
import std.fs
import std.json
import std.toml

fn tagged(value: toml.Value) -> json.Value {
    let kind = match value {
        Array(items) => return json.Value.Array(items.map(tagged))
        Table(members) => return json.Value.Object(members.entries().map(|(key, x)| (key, tagged(x))).to_map())
        Bool(_) => "bool"
        Int(_) => "integer"
        Float(_) => "float"
        String(_) => "string"
        DateTime(_) => "datetime"
        LocalDateTime(_) => "datetime-local"
        LocalDate(_) => "date-local"
        LocalTime(_) => "time-local"
    }
    let text = value.as_string() ?? toml.encode(["x": value])[4..].trim()
    json.Value.Object(["type": json.Value.String(kind), "value": json.Value.String(text)])
}

fn main() {
    for entry in fs.walk_iter("data").filter(|entry| entry.name.ends_with(".toml")) {
        let value = try { toml.parse(fs.read_text(entry.path)) } catch _: toml.Invalid {
            print("${entry.relative} null")
            continue
        }
        print("${entry.relative} ${json.encode([value, toml.parse(toml.write(value))].map(tagged))}")
    }
}
"""


def canonical(node):
    """The same tree, with one spelling for each float and time."""
    if isinstance(node, list):
        return [canonical(item) for item in node]
    if not isinstance(node.get("type"), str):
        return {key: canonical(value) for key, value in node.items()}
    kind, text = node["type"], node["value"]
    if "time" in kind:
        text = re.sub(r"\.\d+", lambda fraction: fraction[0].rstrip("0").rstrip("."), text)
    return kind, repr(float(text)) if kind == "float" else text


class TestSuite(harness.Case):
    targets = harness.EVERYWHERE

    def test_verdicts_and_values_also_after_writing(self):
        data = self.folder / "data"
        shutil.copytree(harness.outside_data("toml"), data)
        printed = dict(line.split(" ", 1) for line in self.run_source(VERDICTS).stdout.split("\n")[:-1])
        self.assertEqual(sorted(printed), sorted(path.relative_to(data).as_posix() for path in data.rglob("*.toml")))
        for name, text in printed.items():
            if name.startswith("invalid/"):
                self.assertEqual(text, "null", name)
            else:
                self.assertNotEqual(text, "null", name)
                wanted = canonical(json.loads((data / name).with_suffix(".json").read_bytes()))
                self.assertEqual(canonical(json.loads(text)), [wanted, wanted], name)
